//! A webhook that makes a wrong rotation show: it closes the connection after each reply, and reloads late.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::*;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::outside::provider;

const RELOAD_DELAY: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Backend {
    pub(crate) port: u16,
    source: Mutex<Option<Arc<dyn ResolvesServerCert>>>,
    /// Each leaf, and when the source first had it.
    leaves: Mutex<Vec<(Instant, Arc<CertifiedKey>)>>,
    paths: Mutex<BTreeSet<String>>,
}

impl Backend {
    pub(crate) fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let backend =
            Arc::new(Self { port, source: Mutex::default(), leaves: Mutex::default(), paths: Mutex::default() });
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
        let mut config = builder.with_no_client_auth().with_cert_resolver(backend.clone());
        // A resumed session would not verify the certificate.
        config.send_tls13_tickets = 0;
        let (config, serving) = (Arc::new(config), backend.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (connection, backend) = (ServerConnection::new(config.clone()).unwrap(), serving.clone());
                std::thread::spawn(move || backend.answer(StreamOwned::new(connection, stream)));
            }
        });
        backend
    }

    pub(crate) fn follow(&self, source: Arc<dyn ResolvesServerCert>) {
        *self.source.lock().unwrap() = Some(source);
    }

    /// Follows a function that gives `tls.crt` and `tls.key`.
    pub(crate) fn follow_pem(&self, read: impl Fn() -> Option<[Vec<u8>; 2]> + Send + Sync + 'static) {
        self.follow(Arc::new(Pem(Box::new(read))));
    }

    /// How many leaves it has had, and from how many CAs.
    pub(crate) fn leaves_and_issuers(&self) -> (usize, usize) {
        let leaves = self.leaves.lock().unwrap();
        // The issuer's name follows the serial number and the algorithm, and precedes the validity.
        let issuer = |der: &[u8]| der.windows(27).find(|name| name.starts_with(b"killick CA ")).map(<[u8]>::to_vec);
        (leaves.len(), leaves.iter().map(|(_, key)| issuer(&key.cert[0])).collect::<BTreeSet<_>>().len())
    }

    pub(crate) fn was_called_at(&self, path: &str) -> bool {
        self.paths.lock().unwrap().contains(path)
    }

    fn answer(&self, stream: StreamOwned<ServerConnection, TcpStream>) -> io::Result<()> {
        stream.sock.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.split([' ', '?']).nth(1)) else { return Ok(()) };
        let mut body =
            vec![0; head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).unwrap_or(0)];
        reader.read_exact(&mut body)?;
        self.paths.lock().unwrap().insert(path.into());
        let (code, reply) = reply(path, serde_json::from_slice(&body).unwrap_or_default());
        let (reply, mut stream) = (reply.to_string(), reader.into_inner());
        let head = format!(
            "HTTP/1.1 {code} -\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
            reply.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{reply}").as_bytes())?;
        stream.conn.send_close_notify();
        stream.flush()
    }
}

fn reply(path: &str, mut review: Value) -> (u16, Value) {
    if let Some(group_version) = path.strip_prefix("/apis/") {
        return (
            200,
            json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": group_version, "resources": []}),
        );
    }
    let Some(mut request) = review.get_mut("request").map(Value::take) else { return (404, json!({})) };
    review["response"] = json!({"uid": request["uid"], "allowed": true});
    let add = |path: &str, value: Value| json!({"op": "add", "path": path, "value": value});
    let patch = match path {
        "/mutate" => Some(json!([add("/data", json!({"mutated": "yes"}))])),
        "/alter" => Some(json!([add("/data/token", json!("YWx0ZXJlZA=="))])),
        "/stamp" => Some(json!([
            add("/metadata/labels/app.kubernetes.io~1managed-by", json!("policy")),
            add("/metadata/annotations/stamp", request["uid"].clone())
        ])),
        "/relabel" => Some(json!([
            add("/metadata/labels", json!({"team": "a"})),
            add("/metadata/annotations/stamp", request["uid"].clone())
        ])),
        _ => None,
    };
    if let Some(patch) = patch {
        review["response"]["patchType"] = "JSONPatch".into();
        review["response"]["patch"] = BASE64_STANDARD.encode(patch.to_string()).into();
    } else if path == "/conflict" {
        review["response"]["allowed"] = false.into();
        review["response"]["status"] = json!({"code": 409, "message": "frozen"});
    } else if path == "/convert" {
        let mut objects = request["objects"].take();
        objects
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|object| object["apiVersion"] = request["desiredAPIVersion"].clone());
        review["response"] =
            json!({"uid": request["uid"], "result": {"status": "Success"}, "convertedObjects": objects});
    }
    (200, review)
}

impl ResolvesServerCert for Backend {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        // Held while the source is read, so that the leaves stay in their order.
        let mut leaves = self.leaves.lock().unwrap();
        let current = self.source.lock().unwrap().as_ref()?.resolve(hello);
        if let Some(key) = current.filter(|key| leaves.last().is_none_or(|(_, last)| last.cert != key.cert)) {
            leaves.push((Instant::now(), key));
        }
        let loaded = leaves.iter().rfind(|(since, _)| since.elapsed() >= RELOAD_DELAY).or(leaves.first());
        loaded.map(|(_, key)| key.clone())
    }
}

type ReadPem = Box<dyn Fn() -> Option<[Vec<u8>; 2]> + Send + Sync>;

struct Pem(ReadPem);

impl ResolvesServerCert for Pem {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let [certificate, key] = self.0()?;
        let chain = CertificateDer::pem_slice_iter(&certificate).flatten().collect();
        CertifiedKey::from_der(chain, PrivateKeyDer::from_pem_slice(&key).ok()?, &provider()).ok().map(Arc::new)
    }
}

impl fmt::Debug for Pem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pem")
    }
}
