//! A webhook that knows nothing of killick: it reads its certificate from controller-runtime's usual folder.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

const FOLDER: &str = "/tmp/k8s-webhook-server/serving-certs";
pub(crate) const WARNING: &str = "seen by the webhook Pod";

pub(crate) fn serve() {
    let certificate = CertificateDer::from_pem_file(format!("{FOLDER}/tls.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(format!("{FOLDER}/tls.key")).unwrap();
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![certificate], key).unwrap());
    for socket in TcpListener::bind("127.0.0.1:443").unwrap().incoming() {
        let stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket.unwrap());
        std::thread::spawn(move || answer(&mut BufReader::new(stream)).inspect_err(|error| eprintln!("{error}")));
    }
}

fn answer(stream: &mut BufReader<impl Read + Write>) -> io::Result<()> {
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).unwrap_or(0);
    let review: Value = serde_json::from_reader(stream.take(length))?;
    let response = json!({"uid": review["request"]["uid"], "allowed": true, "warnings": [WARNING]});
    let body =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string();
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
    write!(stream.get_mut(), "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    stream.get_mut().flush()
}
