//! secretgen-controller's Password, RSAKey, SSHKey and Certificate.

use std::time::Duration;

use super::*;
use crate::fixtures::{assert_mentions, message, uid};

fn manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "secretgen.k14s.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

#[track_caller]
fn made(s: &Scenario, kind: &str, name: &str, spec: Value) -> Value {
    s.apply(killick_api::without_nulls(manifest(kind, name, spec)));
    s.wait_condition(&format!("{kind} {name}"), "ReconcileSucceeded", "True");
    s.object(&format!("Secret {name}"))
}

#[track_caller]
fn assert_fails(s: &Scenario, reference: &str, words: &str) {
    s.wait_until(reference, |it| message(it, "ReconcileFailed").contains(words));
}

#[test]
fn a_password_is_made_once_and_its_loss_is_reported() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    let mut operator = s.start();
    let plain = made(&s, "Password", "plain", Value::Null);
    assert!(plain["type"] == "kubernetes.io/basic-auth" && text(&plain, "password").len() == 40);
    assert_eq!(plain["metadata"]["ownerReferences"], controlled_by(&s.object("Password plain")));
    let template = json!({"type": "Opaque", "metadata": {"labels": {"a": "b"}}, "stringData": {"url": "$$(value):$(value):$(other)"}});
    let shaped = made(
        &s,
        "Password",
        "shaped",
        json!({"length": 2, "symbols": 3, "symbolCharSet": "!", "secretTemplate": template}),
    );
    assert_eq!(
        (text(&shaped, "url").as_str(), &shaped["metadata"]["labels"]["a"]),
        ("$(value):!!!:$(other)", &json!("b"))
    );
    let foreign = s.put("Secret foreign", json!({"stringData": {"a": "b"}}));
    assert_eq!(made(&s, "Password", "foreign", json!({})), foreign);
    s.apply(manifest("Password", "impossible", json!({"symbols": 1, "symbolCharSet": ""})));
    assert_fails(&s, "Password impossible", "spec.symbolCharSet");

    // secretgen-controller#91
    s.patch("Password plain", json!({"metadata": {"labels": {"new": "label"}}, "spec": {"length": 8}}));
    s.wait_condition("Password plain", "ReconcileSucceeded", "True");
    assert_eq!(s.object("Secret plain"), plain);
    operator.stop();
    s.delete("Secret plain");
    for _ in 0..2 {
        let mut operator = s.start();
        assert_fails(&s, "Password plain", "The Secret was deleted");
        consistently("it stays gone", Duration::from_secs(1), || s.get("Secret plain").is_none());
        operator.stop();
    }
    let _operator = s.start();
    s.delete("Password plain");
    let second = made(&s, "Password", "plain", json!({}));
    assert_ne!(second["data"], plain["data"]);

    // The finalizer stands for a garbage collector that is slower than the new object.
    s.patch("Secret plain", json!({"metadata": {"finalizers": ["example.com/slow"]}}));
    s.delete("Password plain");
    s.apply(manifest("Password", "plain", json!({})));
    consistently("it waits", Duration::from_secs(1), || s.object("Password plain")["status"].is_null());
    s.patch("Secret plain", json!({"metadata": {"finalizers": null}}));
    s.wait_until("Secret plain", |it| it["data"] != second["data"]);
}

#[test]
fn a_certificate_waits_for_its_ca_and_an_expired_one_is_reported() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    let _operator = s.start();
    for (spec, words) in [
        (json!({}), "Missing required CA name"),
        (
            json!({"caRef": {"name": "ca"}, "extendedKeyUsage": ["code_signing"]}),
            "Unsupported extended key usage value: code_signing",
        ),
        (json!({"caRef": {"name": "ca"}}), "does not exist"),
    ] {
        s.apply(manifest("Certificate", "leaf", spec));
        assert_fails(&s, "Certificate leaf", words);
    }
    // secretgen-controller#84
    let mut generated = manifest("Certificate", "", json!({"isCA": true}));
    generated["metadata"] = json!({"generateName": "ca-", "labels": {"killick.dev/instance": "$ID"}});
    s.wait_exists(&format!(
        "Secret {}",
        s.send("POST", "Certificate -", &generated).unwrap()["metadata"]["name"].as_str().unwrap()
    ));

    s.write("ca.crt", bytes(&made(&s, "Certificate", "ca", json!({"isCA": true, "commonName": "ca"})), "crt.pem"));
    s.write("leaf.crt", bytes(&s.wait_exists("Secret leaf"), "crt.pem"));
    s.tool(Tool::Openssl, &["verify", "-purpose", "sslserver", "-CAfile", "ca.crt", "leaf.crt"]).ok();
    let file = killick_pki::read(certificate_file("expired.pem").as_bytes()).unwrap().certificates;
    let oldest = file.iter().min_by_key(|it| it.not_after()).unwrap();
    let expired = s.patch("Secret leaf", json!({"stringData": {"crt.pem": oldest.pem()}}));
    assert_fails(&s, "Certificate leaf", "The certificate expired at");
    assert_eq!(s.object("Secret leaf"), expired);
    s.delete("Secret leaf");
    assert_fails(&s, "Certificate leaf", "The Secret was deleted");
}

#[test]
fn migrating_keeps_every_secret_and_value() {
    let s = Scenario::with(json!({"compat": {"secretgen": true}}));
    let _operator = s.start();
    s.namespace("$ID-b");
    let leaf =
        manifest("Certificate", "leaf", json!({"caRef": {"name": "root"}, "alternativeNames": ["a.example", "::1"]}));
    let example = std::fs::read_to_string(repository("examples/drop-in/secretgen-kinds.yaml")).unwrap();
    let old = s.expand(&format!("{example}---\n{leaf}").replace("team-a", "$ID").replace("team-b", "$ID-b"));
    s.apply(&old);
    let places = ["admin", "signing", "deploy", "root", "leaf", "$ID-b/admin"].map(|it| format!("Secret {it}"));
    let before = places.each_ref().map(|it| s.wait_exists(it));

    s.write("old.yaml", &old);
    let migrated = s.killick(&["migrate", "-f", "old.yaml"]);
    assert_mentions(&migrated.stderr, &["--cascade=orphan", "PKCS#8"]);
    let (placeholders, owners): (Vec<_>, Vec<_>) =
        migrated.ok().objects().into_iter().partition(|it| it["kind"] == "Secret");
    s.apply(json!(owners));
    for owner in &owners {
        s.wait_ready(&format!("{} {}", owner["kind"].as_str().unwrap(), owner["metadata"]["name"].as_str().unwrap()));
    }
    s.delete("SecretImport $ID-b/admin?propagationPolicy=Orphan");
    s.wait_gone("SecretImport $ID-b/admin");
    s.apply(json!(placeholders));
    s.wait_until("Secret $ID-b/admin", |it| it["metadata"]["labels"]["killick.dev/managed"] == "keys");
    for old in [
        "Password admin",
        "RSAKey signing",
        "SSHKey deploy",
        "Certificate root",
        "Certificate leaf",
        "SecretExport admin",
    ] {
        s.delete(&format!("{old}?propagationPolicy=Foreground"));
        s.wait_gone(old);
    }
    for (place, old) in places.iter().zip(&before) {
        let mut new = s.object(place);
        new["data"].as_object_mut().unwrap().remove("ca.crt");
        assert_eq!((uid(&new), &new["type"], &new["data"]), (uid(old), &old["type"], &old["data"]), "{place}");
    }

    s.killick(&["rotate", "generatedsecret/admin"]).ok();
    s.wait_until("Secret $ID-b/admin", |it| {
        text(it, "password").len() == 24 && it["data"]["password"] != before[0]["data"]["password"]
    });
    // A renewed CA still verifies what it signed under secretgen.
    s.patch("GeneratedSecret root", json!({"spec": {"certificate": {"lifetime": "9000h"}}}));
    s.write(
        "ca.crt",
        bytes(&s.wait_until("Secret root", |it| it["data"]["crt.pem"] != before[3]["data"]["crt.pem"]), "crt.pem"),
    );
    s.write("leaf.crt", bytes(&before[4], "crt.pem"));
    s.tool(Tool::Openssl, &["verify", "-CAfile", "ca.crt", "leaf.crt"]).ok();
}
