//! A loopback proxy in front of the real API server, which can stall and cut watches and refuse requests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::prelude::*;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use crate::harness::{Api, Manifests, Operator, Scenario};

/// Given a request's first line, the status to answer with in place of the server, if any.
type Rule = Box<dyn FnMut(&str) -> Option<u16> + Send>;

/// In place of a status: the request is never answered.
pub(crate) const HANG: u16 = 0;

pub(crate) struct Proxy {
    /// The account's credentials, with the proxy as the server.
    pub(crate) kubeconfig: PathBuf,
    shared: Arc<Shared>,
    address: std::net::SocketAddr,
}

struct Shared {
    upstream: String,
    tls: Arc<ClientConfig>,
    rule: Mutex<Rule>,
    watches: Mutex<Vec<Watch>>,
    refused: AtomicU64,
    closed: AtomicBool,
}

struct Watch {
    line: String,
    stalled: Arc<AtomicBool>,
    client: TcpStream,
}

impl Proxy {
    pub(crate) fn start(account: &Api) -> Self {
        let mut config: Value = account.client.kubeconfig(&account.id).objects().remove(0);
        let cluster = &mut config["clusters"][0]["cluster"];
        let authority = BASE64_STANDARD.decode(cluster["certificate-authority-data"].as_str().unwrap()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(&authority).unwrap()).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        *cluster = json!({"server": format!("http://{address}")});

        let provider = rustls::crypto::aws_lc_rs::default_provider().into();
        let tls = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let shared = Arc::new(Shared {
            upstream: account.client.server().trim_start_matches("https://").to_owned(),
            tls: Arc::new(tls.unwrap().with_root_certificates(roots).with_no_client_auth()),
            rule: Mutex::new(Box::new(|_| None)),
            watches: Mutex::default(),
            refused: AtomicU64::default(),
            closed: AtomicBool::default(),
        });
        let serving = shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !serving.closed.load(SeqCst)) {
                let shared = serving.clone();
                thread::spawn(move || shared.serve(&client));
            }
        });
        Self {
            kubeconfig: account.write(&format!("proxy-{}.kubeconfig", address.port()), config.to_string()),
            shared,
            address,
        }
    }

    /// Starts a replica that reaches the API server only through this proxy.
    pub(crate) fn start_operator(&self, s: &Scenario) -> Operator {
        s.spawn(s.operator_command().env("KUBECONFIG", &self.kubeconfig)).ready()
    }

    pub(crate) fn refuse(&self, rule: impl FnMut(&str) -> Option<u16> + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    pub(crate) fn refused(&self) -> u64 {
        self.shared.refused.load(SeqCst)
    }

    /// The open watches whose request mentions `resource` stay open, and never deliver anything again.
    pub(crate) fn stall(&self, resource: &str) -> usize {
        let watches = self.shared.watches.lock().unwrap();
        watches
            .iter()
            .filter(|watch| watch.line.contains(resource))
            .map(|watch| watch.stalled.store(true, SeqCst))
            .count()
    }

    /// Closes every open watch.
    pub(crate) fn cut(&self) {
        for watch in self.shared.watches.lock().unwrap().drain(..) {
            let _ = watch.client.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.closed.store(true, SeqCst);
        self.cut();
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    /// One request a connection, so that replies need no parsing.
    fn serve(&self, mut client: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(client);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(line) = head.first() else { return Ok(()) };
        let length = head.iter().find_map(|header| header.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or_default()];
        reader.read_exact(&mut body)?;
        let refusal = self.rule.lock().unwrap()(line);
        if let Some(code) = refusal {
            self.refused.fetch_add(1, SeqCst);
            if code == HANG {
                return io::copy(&mut reader, &mut io::sink()).map(drop);
            }
            return write!(
                client,
                "HTTP/1.1 {code} Refused\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
            );
        }

        let stalled = Arc::new(AtomicBool::new(false));
        if line.contains("watch=true") {
            let watch = Watch { line: line.clone(), stalled: stalled.clone(), client: client.try_clone()? };
            self.watches.lock().unwrap().push(watch);
        }
        let tls = ClientConnection::new(self.tls.clone(), ServerName::try_from("127.0.0.1").unwrap()).unwrap();
        let relayed = TcpStream::connect(&self.upstream).and_then(|upstream| {
            upstream.set_nodelay(true)?;
            let mut server = StreamOwned::new(tls, upstream);
            server.write_all(&[head.join("\r\n").as_bytes(), b"\r\nconnection: close\r\n\r\n", &body].concat())?;
            let mut buffer = [0; 16 * 1024];
            loop {
                match server.read(&mut buffer)? {
                    0 => return Ok(()),
                    _ if stalled.load(SeqCst) => return Ok(()),
                    length => client.write_all(&buffer[..length])?,
                }
            }
        });
        if !stalled.load(SeqCst) {
            client.shutdown(Shutdown::Both)?;
        }
        relayed
    }
}
