//! What surrounds any webhook: its Service, its rights, another tool's certificate, and a client.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rustls::StreamOwned;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::harness::*;

/// A Service through which the API server reaches this machine's loopback.
pub(crate) fn external_name(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"type": "ExternalName", "externalName": "localhost"}})
}

/// Applies printed RBAC, and waits until it holds.
pub(crate) fn grant(s: &Scenario, account: &Api, manifests: Vec<Value>) {
    s.apply(json!(manifests));
    for role in manifests.iter().filter(|object| object["rules"].is_array()) {
        let rule = &role["rules"][0];
        let right = json!({
            "namespace": role["metadata"]["namespace"],
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule["resourceNames"][0],
        });
        eventually("RBAC to take effect", || s.may(account, &right));
    }
}

/// The CA, the leaf and the key as a Helm hook makes them: RSA, PKCS#1, and only the short name of the Service.
pub(crate) fn other_tools_certificate(s: &Scenario, service: &str) -> [String; 3] {
    for arguments in [
        "req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=other-ca",
        "genrsa -traditional -out tls.key 2048",
        "req -x509 -key tls.key -CA ca.crt -CAkey ca.key -out tls.crt -subj /CN=hook \
         -addext subjectAltName=DNS:$SERVICE.$ID.svc -addext basicConstraints=CA:FALSE",
    ] {
        s.tool(Tool::Openssl, &arguments.replace("$SERVICE", service).split(' ').collect::<Vec<_>>()).ok();
    }
    ["ca.crt", "tls.crt", "tls.key"].map(|name| std::fs::read_to_string(s.folder.join(name)).unwrap())
}

pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::aws_lc_rs::default_provider().into()
}

/// The status and the rest of the reply to one request to loopback, verified as `host`.
pub(crate) fn https(port: u16, host: &str, ca: &[u8], request: &str, body: &str) -> Option<(u16, String)> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca).flatten());
    let builder =
        rustls::ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let config = builder.with_root_certificates(roots).with_no_client_auth();
    let connection = rustls::ClientConnection::new(config.into(), host.to_owned().try_into().unwrap()).unwrap();
    let mut stream = StreamOwned::new(connection, TcpStream::connect(("127.0.0.1", port)).ok()?);
    let head = format!("{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {}", body.len());
    write!(stream, "{head}\r\n\r\n{body}").ok()?;
    let mut reply = String::new();
    // A server that leaves a body unread may reset the connection after its reply.
    drop(stream.read_to_string(&mut reply));
    Some((reply.get(9..12)?.parse().ok()?, reply))
}
