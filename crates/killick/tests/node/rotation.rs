//! A TLS server that can move to another root, and a client that reads its roots only when it starts.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use crate::harness::eventually;

pub(crate) struct Server {
    pub(crate) address: String,
    /// As PEM. It starts under the first.
    pub(crate) roots: [String; 2],
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    root: AtomicUsize,
    calls: AtomicUsize,
    /// The handshakes that a client has refused. One that is killed in mid-call sends no alert.
    failures: AtomicUsize,
}

impl Server {
    pub(crate) fn start() -> Self {
        let [(first, old), (second, new)] = ["old root", "new root"].map(identity);
        let (listener, counts) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Counts>::default());
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            roots: [first, second],
            counts: counts.clone(),
        };
        std::thread::spawn(move || {
            for socket in listener.incoming() {
                let config = [&old, &new][counts.root.load(SeqCst)].clone();
                match StreamOwned::new(ServerConnection::new(config).unwrap(), socket.unwrap()).write_all(b"!") {
                    Ok(()) => counts.calls.fetch_add(1, SeqCst),
                    Err(error) => counts.failures.fetch_add(error.to_string().contains("alert").into(), SeqCst),
                };
            }
        });
        server
    }

    pub(crate) fn move_to_the_second_root(&self) {
        self.counts.root.store(1, SeqCst);
    }

    pub(crate) fn wait_for_calls(&self, more: usize) {
        let before = self.counts.calls.load(SeqCst);
        eventually("calls", || self.counts.calls.load(SeqCst) >= before + more);
    }

    pub(crate) fn failures(&self) -> usize {
        self.counts.failures.load(SeqCst)
    }
}

/// A root, and a server that it has signed for.
fn identity(name: &str) -> (String, Arc<ServerConfig>) {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let (root, key) =
        (CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap(), KeyPair::generate().unwrap());
    let leaf = CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &root).unwrap();
    let builder =
        ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    (root.pem(), Arc::new(builder.with_no_client_auth().with_single_cert(vec![leaf.der().clone()], key).unwrap()))
}

/// Calls the address in its second argument, trusting what `SSL_CERT_FILE` held at the start.
pub(crate) fn call_for_ever() {
    let (address, mut roots) = (std::env::args().nth(2).unwrap(), RootCertStore::empty());
    roots.add_parsable_certificates(
        CertificateDer::pem_file_iter(std::env::var("SSL_CERT_FILE").unwrap()).unwrap().flatten(),
    );
    let builder =
        ClientConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions().unwrap();
    let mut config = builder.with_root_certificates(roots).with_no_client_auth();
    // A resumed session checks no certificate.
    config.resumption = rustls::client::Resumption::disabled();
    let config = Arc::new(config);
    loop {
        let connection = ClientConnection::new(config.clone(), "localhost".try_into().unwrap()).unwrap();
        if let Err(error) = StreamOwned::new(connection, TcpStream::connect(&address).unwrap()).read_exact(&mut [0]) {
            eprintln!("{error}");
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
