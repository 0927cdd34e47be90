//! Mutual TLS between two programs that load their Secrets late, and at different moments.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};

use super::*;

/// How often the server and the client load their Secrets. Both are well below `settle`.
const RELOADS: [Duration; 2] = [Duration::from_millis(1100), Duration::from_millis(700)];

fn load(secret: &Value) -> (Arc<RootCertStore>, Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
    let certificates =
        |key| CertificateDer::pem_slice_iter(&bytes(secret, key)).map(Result::unwrap).collect::<Vec<_>>();
    let mut roots = RootCertStore::empty();
    certificates("ca.crt").into_iter().for_each(|it| roots.add(it).unwrap());
    (roots.into(), certificates("tls.crt"), PrivateKeyDer::from_pem_slice(&bytes(secret, "tls.key")).unwrap())
}

fn handshake(server: &Value, client: &Value) -> Result<(), rustls::Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let (roots, chain, key) = load(server);
    let verifier = WebPkiClientVerifier::builder_with_provider(roots, provider.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let server =
        ServerConnection::new(config.with_client_cert_verifier(verifier).with_single_cert(chain, key)?.into())?;
    let (roots, chain, key) = load(client);
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let config = config.with_root_certificates(roots).with_client_auth_cert(chain, key)?;
    let mut sides: [Connection; 2] =
        [ClientConnection::new(config.into(), "api.example".try_into().unwrap())?.into(), server.into()];
    while sides.iter().any(|side| side.is_handshaking()) {
        let mut flight = Vec::new();
        while sides[0].wants_write() {
            sides[0].write_tls(&mut flight).unwrap();
        }
        let mut rest = &flight[..];
        while !rest.is_empty() {
            sides[1].read_tls(&mut rest).unwrap();
            sides[1].process_new_packets()?;
        }
        sides.swap(0, 1);
    }
    Ok(())
}

/// Ends the traffic also when the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn no_handshake_fails_through_renewals_and_two_rotations_of_the_ca() {
    let s = Scenario::new();
    let _operator = s.start();
    let first = generate(&s, "ca", json!({"certificate": {"isCA": true, "lifetime": "36s"}, "keepPreviousFor": "6s"}));
    let issuer = json!({"secret": "ca", "settle": "4s"});
    generate(&s, "server", json!({"certificate": {"dnsNames": ["api.example"], "lifetime": "27s", "issuer": issuer}}));
    generate(&s, "client", json!({"certificate": {"usages": ["client"], "lifetime": "30s", "issuer": issuer}}));
    let (read, is_over) = (|| ["Secret server", "Secret client"].map(|it| s.object(it)), AtomicBool::new(false));

    let traffic = || {
        let (mut loaded, mut loaded_at, mut seen) = (read(), [Instant::now(); 2], [BTreeSet::new(), BTreeSet::new()]);
        while !is_over.load(Ordering::Relaxed) {
            for (side, name) in ["Secret server", "Secret client"].into_iter().enumerate() {
                if loaded_at[side].elapsed() >= RELOADS[side] {
                    (loaded[side], loaded_at[side]) = (s.object(name), Instant::now());
                }
                seen[side].insert(text(&loaded[side], "tls.crt"));
            }
            handshake(&loaded[0], &loaded[1]).unwrap();
            std::thread::sleep(Duration::from_millis(50));
        }
        seen.map(|it| it.len())
    };
    let [early_server, _] = read();
    let seen = std::thread::scope(|scope| {
        let (traffic, stop) = (scope.spawn(traffic), Stop(&is_over));
        let renewed = s.wait_until("Secret ca", |it| it["data"]["tls.crt"] != first["data"]["tls.crt"]);
        assert_eq!(renewed["data"]["tls.key"], first["data"]["tls.key"]);
        for request in ["1", "2"] {
            let rotated = rotate(&s, "ca", request);
            assert_eq!(text(&rotated, "ca.crt").matches("BEGIN").count(), 2);
            eventually("both sides to trust only the new CA", || {
                read().iter().all(|it| it["data"]["ca.crt"] == rotated["data"]["tls.crt"])
            });
        }
        drop(stop);
        traffic.join().unwrap()
    });
    assert!(seen.iter().all(|certificates| *certificates >= 4), "{seen:?}");
    let [server, client] = read();
    assert!(handshake(&server, &client).is_ok() && handshake(&early_server, &client).is_err());
    assert_eq!(keys(&s.object("Secret ca")), ["ca.crt", "tls.crt", "tls.key"]);
}
