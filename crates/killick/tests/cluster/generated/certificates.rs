//! Certificates, as `openssl` judges them.

use killick_pki::Certificate;

use super::*;
use crate::fixtures::uid;

fn certificates(secret: &Value, key: &str) -> Vec<Certificate> {
    killick_pki::read(&bytes(secret, key)).map(|it| it.certificates).unwrap_or_default()
}

fn openssl(s: &Scenario, args: &str) -> Output {
    s.tool(Tool::Openssl, &args.split(' ').collect::<Vec<_>>())
}

/// Whether the certificate of `leaf` is good for `purpose`, to whoever trusts the `ca.crt` of `peer`.
fn verifies(s: &Scenario, leaf: &Value, peer: &Value, purpose: &str) -> bool {
    s.write("leaf.crt", bytes(leaf, "tls.crt"));
    s.write("trusted.crt", bytes(peer, "ca.crt"));
    openssl(s, &format!("verify -x509_strict -purpose {purpose} -CAfile trusted.crt -untrusted leaf.crt leaf.crt")).code
        == 0
}

/// A CA that `openssl` has made, with a key in its traditional form.
fn foreign_ca(s: &Scenario, name: &str, more: &str) -> Value {
    openssl(s, "ecparam -genkey -name secp384r1 -out ca.key").ok();
    openssl(s, &format!("req -x509 -key ca.key -subj /DC=com/DC=example/CN=Theirs -days 2 -out ca.crt -addext {more}"))
        .ok();
    let [certificate, key] = ["ca.crt", "ca.key"].map(|file| std::fs::read_to_string(s.folder.join(file)).unwrap());
    s.put(&format!("Secret {name}"), json!({"stringData": {"tls.crt": certificate, "tls.key": key}}))
}

#[test]
fn the_pages_example_gives_a_server_and_a_client_that_trust_each_other() {
    let s = Scenario::new();
    let _operator = s.start();
    s.apply(docs_block("generated.md", "name: shop-ca,").replace("namespace: shop", "namespace: $ID"));
    let [ca, server, client] = ["shop-ca", "api", "worker"].map(|name| {
        s.wait_ready(&format!("GeneratedSecret {name}"));
        s.object(&format!("Secret {name}"))
    });
    assert_eq!((&server["type"], keys(&server)), (&json!("kubernetes.io/tls"), vec!["ca.crt", "tls.crt", "tls.key"]));
    assert!(verifies(&s, &server, &client, "sslserver") && !verifies(&s, &server, &client, "sslclient"));
    assert!(!verifies(&s, &client, &server, "sslserver") && verifies(&s, &client, &server, "sslclient"));
    assert_mentions(&openssl(&s, "x509 -in leaf.crt -text").ok(), &["URI:spiffe://example.com/worker", "CA:FALSE"]);
    assert_mentions(&s.killick(&["certificates", "-n", "$ID"]).stdout, &["CN=api", "CN=shop-ca"]);

    // A leaf follows its spec, and is made again.
    let names = json!({"organizations": ["a", "b"], "ipAddresses": ["::1"], "issuer": {"secret": "shop-ca"}, "algorithm": "RSA", "bits": 2048});
    let edited = generate(&s, "api", json!({"certificate": names}));
    assert!(verifies(&s, &edited, &client, "sslserver") && keys(&edited).len() == 3);
    assert_mentions(
        &openssl(&s, "x509 -in leaf.crt -text -nameopt RFC2253").ok(),
        &["CN=api,O=b,O=a", "0:0:0:0:0:0:0:1", "2048 bit"],
    );
    s.delete("Secret api");
    assert!(verifies(&s, &s.wait_exists("Secret api"), &client, "sslserver"));

    // A CA keeps its key and subject, and is never made again.
    let renewed =
        generate(&s, "shop-ca", json!({"certificate": {"isCA": true, "commonName": "later", "lifetime": "9000h"}}));
    assert!(renewed["data"]["tls.key"] == ca["data"]["tls.key"] && renewed["data"]["tls.crt"] != ca["data"]["tls.crt"]);
    assert!(certificates(&renewed, "ca.crt").len() == 1 && verifies(&s, &client, &renewed, "sslclient"));
    let followed = s.wait_until("Secret worker", |it| it["data"]["ca.crt"] == renewed["data"]["ca.crt"]);
    assert_eq!(followed["data"]["tls.crt"], client["data"]["tls.crt"]);
    s.patch("GeneratedSecret shop-ca", json!({"spec": {"certificate": {"isCA": null}}}));
    assert_fails(&s, "shop-ca", "InvalidSpec", "holds a CA, which a leaf would replace");
    s.patch("GeneratedSecret shop-ca", json!({"spec": {"certificate": {"isCA": true}}}));
    s.patch("Secret shop-ca", json!({"data": {"tls.key": client["data"]["tls.key"]}}));
    assert_fails(&s, "shop-ca", "SecretLost", "tls.key");
    assert_fails(&s, "worker", "InvalidIssuer", "is not that of its first certificate");
    assert_eq!(s.object("Secret worker"), followed);
}

#[test]
fn an_issuer_that_is_no_ca_or_has_expired_is_refused_and_changes_nothing() {
    let s = Scenario::new();
    let _operator = s.start();
    let ca = foreign_ca(&s, "theirs", "keyUsage=keyCertSign");
    let leaf = generate(&s, "leaf", json!({"certificate": {"issuer": {"secret": "theirs"}}}));
    assert_eq!(certificates(&leaf, "tls.crt")[0].not_after(), certificates(&ca, "tls.crt")[0].not_after());
    assert!(leaf["data"]["ca.crt"] == ca["data"]["tls.crt"] && verifies(&s, &leaf, &leaf, "sslserver"));

    let (key, mut params) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
    (params.is_ca, params.not_after) =
        (rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained), rcgen::date_time_ymd(2020, 1, 1));
    s.put(
        "Secret expired",
        json!({"stringData": {"tls.crt": params.self_signed(&key).unwrap().pem(), "tls.key": key.serialize_pem()}}),
    );
    s.put("Secret other", json!({"stringData": {"password": "a"}}));
    generate(&s, "plain", json!({"certificate": {}}));
    foreign_ca(&s, "no-signer", "keyUsage=digitalSignature");
    for (issuer, reason, words) in [
        ("expired", "InvalidIssuer", "it expired at 2020-01-01"),
        ("plain", "InvalidIssuer", "plain cannot be the issuer: its certificate is no CA's"),
        ("no-signer", "InvalidIssuer", "its certificate is no CA's"),
        ("other", "InvalidIssuer", "it has neither tls.crt"),
        ("absent", "SourceNotFound", "absent, does not exist"),
    ] {
        s.apply(manifest(
            "leaf",
            json!({"certificate": {"issuer": {"secret": issuer}}, "values": passwords(&["a"])["values"]}),
        ));
        assert_fails(&s, "leaf", reason, words);
        assert_eq!(s.object("Secret leaf"), leaf);
    }
}

#[test]
fn a_new_issuer_is_trusted_before_it_signs_and_intermediates_are_sent() {
    let s = Scenario::new();
    let _operator = s.start();
    let root = generate(&s, "root", json!({"certificate": {"isCA": true, "algorithm": "Ed25519"}}));
    generate(&s, "middle", json!({"certificate": {"isCA": true, "bits": 521, "issuer": {"secret": "root"}}}));
    foreign_ca(&s, "theirs", "keyUsage=keyCertSign");
    let old = generate(&s, "leaf", json!({"certificate": {"issuer": {"secret": "theirs"}}}));

    let waiting = generate(&s, "leaf", json!({"certificate": {"issuer": {"secret": "middle"}}}));
    assert_eq!((&waiting["data"]["tls.crt"], certificates(&waiting, "ca.crt").len()), (&old["data"]["tls.crt"], 2));
    assert_mentions(message(&s.object("GeneratedSecret leaf"), "Ready"), &["A new issuer is trusted, and signs from"]);
    s.patch("GeneratedSecret leaf", json!({"spec": {"certificate": {"dnsNames": ["a.example"]}}}));
    assert_fails(&s, "leaf", "Delivering", "only trusted until");

    s.patch("GeneratedSecret leaf", json!({"spec": {"certificate": {"issuer": {"settle": "1s"}}}}));
    let new = s.wait_until("Secret leaf", |it| it["data"]["ca.crt"] == root["data"]["ca.crt"]);
    assert!(certificates(&new, "tls.crt").len() == 2 && uid(&new) == uid(&old));
    assert!(verifies(&s, &new, &waiting, "sslserver") && verifies(&s, &new, &root, "sslserver"));

    s.patch("GeneratedSecret root", json!({"spec": {"certificate": {"issuer": {"secret": "middle"}}}}));
    assert_fails(&s, "root", "InvalidIssuer", "this CA has issued it");
    assert_eq!(s.object("Secret root"), root);
}

#[test]
fn an_adopted_pair_is_not_lost_to_a_short_lifetime_new_key_names_or_a_key_that_cannot_be_read() {
    let s = Scenario::new();
    let _operator = s.start();
    let limits =
        "-addext basicConstraints=critical,CA:TRUE,pathlen:0 -addext nameConstraints=critical,permitted;DNS:shop.svc";
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=theirs -keyout key -out crt";
    openssl(&s, &format!("{request} {limits}")).ok();
    let [certificate, key] = ["crt", "key"].map(|name| std::fs::read_to_string(s.folder.join(name)).unwrap());
    let broken = s.put("Secret ca", json!({"stringData": {"tls.crt": certificate, "tls.key": "encrypted"}}));
    let mut spec = json!({"certificate": {"isCA": true, "lifetime": "3s"}, "target": {"adoptExisting": true}});
    s.apply(manifest("ca", spec.clone()));
    assert_fails(&s, "ca", "TargetInvalid", "its private key must be");
    assert_eq!(s.object("Secret ca"), broken);

    s.patch("Secret ca", json!({"stringData": {"tls.key": key}}));
    s.wait_ready("GeneratedSecret ca");
    consistently("it lasts its own life", std::time::Duration::from_secs(3), || {
        text(&s.object("Secret ca"), "tls.crt") == certificate
    });
    spec["certificate"]["keys"] = json!({"certificate": "crt.pem", "privateKey": "key.pem"});
    let moved = generate(&s, "ca", spec.clone());
    assert_eq!(keys(&moved), ["ca.crt", "crt.pem", "key.pem"]);
    assert_eq!([text(&moved, "crt.pem"), text(&moved, "key.pem")], [certificate.clone(), key.clone()]);

    spec["certificate"]["lifetime"] = json!("1h");
    let renewed = generate(&s, "ca", spec);
    assert_eq!([text(&renewed, "crt.pem.previous"), text(&renewed, "key.pem")], [certificate, key]);
    s.write("renewed", text(&renewed, "crt.pem"));
    assert_mentions(&openssl(&s, "x509 -text -noout -in renewed").ok(), &["pathlen:0", "DNS:shop.svc"]);
}

#[test]
fn keys_that_wait_their_turn_show_in_status_and_hold_up_no_adoption() {
    let s = Scenario::new();
    let _operator = s.start();
    let key = |number| json!({"key": format!("k{number}"), "privateKey": {"algorithm": "RSA", "bits": 4096}});
    s.apply(manifest("slow", json!({"values": (0..64).map(key).collect::<Value>()})));
    assert_fails(&s, "slow", "Delivering", "its RSA keys are being made");
    s.set_source("1");
    s.put("Secret copy", json!({"stringData": {"token": "old"}}));
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID"]}, "adoptExisting": true}));
    s.wait_ready("ClusterSecret $ID");
    assert!(s.get("Secret slow").is_none());
}
