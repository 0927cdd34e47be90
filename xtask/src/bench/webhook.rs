//! A mutating webhook on loopback, for the noisy tenant.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use anyhow::Context;
use base64::prelude::*;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

/// Returns its `clientConfig`. It never answers for an object with the label `noise: hang`. Of any other it replaces the
/// labels, and stamps it. It runs until the process ends.
pub(super) fn start() -> anyhow::Result<Value> {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![issued.cert.der().clone()], key)?);
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("https://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let config = config.clone();
            std::thread::spawn(move || answer(config, stream));
        }
    });
    Ok(json!({"url": url, "caBundle": BASE64_STANDARD.encode(issued.cert.pem())}))
}

fn answer(config: Arc<ServerConfig>, stream: TcpStream) -> anyhow::Result<()> {
    let mut reader = BufReader::new(StreamOwned::new(ServerConnection::new(config)?, stream));
    reader.by_ref().lines().map_while(Result::ok).find(String::is_empty);
    let mut review: Value =
        serde_json::Deserializer::from_reader(&mut reader).into_iter().next().context("no review")??;
    let request = review["request"].take();
    if request["object"]["metadata"]["labels"]["noise"] == "hang" {
        return Ok(std::io::copy(&mut reader, &mut std::io::sink()).map(drop)?);
    }
    let patch = json!([
        {"op": "add", "path": "/metadata/labels", "value": {"team": "noisy"}},
        {"op": "add", "path": "/metadata/annotations/stamp", "value": request["uid"]},
    ]);
    let patch = BASE64_STANDARD.encode(patch.to_string());
    review["response"] = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    let body = review.to_string();
    let head = format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", body.len());
    Ok(reader.get_mut().write_all(format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}").as_bytes())?)
}
