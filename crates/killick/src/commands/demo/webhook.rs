//! The API server calls a real webhook all through a rotation of its CA.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::*;
use killick_plane::Client;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::stage::{Stage, text};

const SECRET: &str = "/api/v1/namespaces/greeter/secrets/greeter-tls";

pub(super) fn play(stage: &Stage) -> anyhow::Result<()> {
    stage.heading("WebhookCertificate: a new CA, and no failed request");
    let client = stage.client();
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let [_, certificate, configuration] = &stage.apply(include_str!("examples/webhook-certificate.yaml"))?[..] else {
        anyhow::bail!("the example has changed");
    };
    // This cluster runs no Pods, so an ExternalName Service leads to this process. `settle` and `drain` are shortened,
    // since by default a rotation takes half an hour.
    stage.apply("{apiVersion: v1, kind: Service, metadata: {namespace: greeter, name: greeter}, spec: {type: ExternalName, externalName: localhost}}")?;
    let port =
        json!([{"op": "add", "path": "/webhooks/0/clientConfig/service/port", "value": listener.local_addr()?.port()}]);
    client.send("PATCH", &client.path_of(configuration)?, &port)?;
    client.send(
        "PATCH",
        &client.path_of(certificate)?,
        &json!({"spec": {"lifetimes": {"settle": "3s", "drain": "3s"}}}),
    )?;
    stage.wait_ready(certificate)?;

    let reader = client.clone();
    // Errors are dropped here, because each also fails the request in `call`, where it is counted.
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(&reader, stream))));
    stage.wait("the webhook to be called", &mut || Ok(call(client).ok()))?;
    stage.say("The API server is calling the webhook `greeter`, with a new TLS handshake each time.");
    stage.say("$ killick rotate greeter -n greeter");

    let done = AtomicBool::new(false);
    let (rotated, replies) = std::thread::scope(|scope| {
        let calls = scope.spawn(|| {
            let pause = || std::thread::sleep(Duration::from_millis(20));
            std::iter::from_fn(|| (!done.load(Ordering::Relaxed)).then(|| call(client)))
                .inspect(|_| pause())
                .collect::<Vec<_>>()
        });
        let rotated = stage.killick(&["rotate", "greeter", "-n", "greeter", "--timeout", "3m"]);
        done.store(true, Ordering::Relaxed);
        (rotated, calls.join().unwrap_or_default())
    });
    rotated?;
    let failures: Vec<_> = replies.iter().filter_map(|reply| reply.as_ref().err()).collect();
    let certificates: BTreeSet<_> = replies.iter().flatten().collect();
    let row = [replies.len(), certificates.len(), failures.len()].map(|count| count.to_string());
    stage.table(&["CALLS", "CERTIFICATES", "FAILED"], vec![row.into()]);
    ensure!(failures.is_empty(), "a call failed: {}", failures[0]);
    Ok(())
}

/// Makes the API server call the webhook, and returns the SHA-256 of the certificate that the webhook served.
///
/// The webhook denies every request, because the denial's message carries that digest back to the client.
fn call(client: &Client) -> Result<String, String> {
    let probe = json!({"metadata": {"name": "hello", "labels": {"example.com/greet": "true"}}});
    let reply = client.send("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", &probe);
    let refusal = reply.err().ok_or("the webhook was not called")?.to_string();
    refusal.split_once("greetings from ").map(|(_, certificate)| certificate.to_owned()).ok_or(refusal)
}

/// Answers one AdmissionReview with the certificate that is in the Secret now, and closes the connection.
fn answer(client: &Client, stream: TcpStream) -> anyhow::Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    stream.set_nodelay(true)?;
    let secret = client.get(SECRET)?;
    let pem = |key: &str| BASE64_STANDARD.decode(text(&secret["data"][key]));
    let (leaf, key) =
        (CertificateDer::from_pem_slice(&pem("tls.crt")?)?, PrivateKeyDer::from_pem_slice(&pem("tls.key")?)?);
    let status = json!({"message": format!("greetings from {}", killick_pki::sha256_hex(&leaf))});
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config =
        builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(vec![leaf], key)?;

    let mut reader = BufReader::new(StreamOwned::new(ServerConnection::new(config.into())?, stream));
    reader.by_ref().lines().map_while(Result::ok).find(String::is_empty).context("no request")?;
    let review: Value =
        serde_json::Deserializer::from_reader(&mut reader).into_iter().next().context("no review")??;
    let response = json!({"uid": review["request"]["uid"], "allowed": false, "status": status});
    let body = json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}).to_string();
    let head = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
        body.len()
    );
    Ok(reader.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes())?)
}
