//! Whose the two Secrets are, on the shared plane, where garbage is collected.

use std::time::Duration;

use serde_json::{Value, json};

use super::promises::assert_writes_stop;
use crate::harness::*;

fn certificate(s: &Scenario, name: &str, mut spec: Value) -> String {
    spec["dnsNames"] = json!(["hook.example.com"]);
    s.apply(json!({"apiVersion": "killick.dev/v1alpha1", "kind": "WebhookCertificate", "metadata": {"name": name}, "spec": spec}));
    format!("WebhookCertificate {name}")
}

#[test]
fn the_example_is_injected_rotated_by_the_command_and_collected() {
    let s = Scenario::new();
    let mut operator = s.start();
    // Under a name of this scenario's own.
    s.apply(
        std::fs::read_to_string(repository("examples/webhook-certificate.yaml")).unwrap().replace("greeter", "$ID-g"),
    );
    let (certificate, secret) = ("WebhookCertificate $ID-g/$ID-g", "Secret $ID-g/$ID-g-tls");
    s.patch(certificate, json!({"spec": {"ipAddresses": ["::1"], "lifetimes": {"settle": "1s", "drain": "1s"}}}));
    s.wait_ready(certificate);
    let injected = || {
        let ca = s.object(secret)["data"]["ca.crt"].take();
        s.wait_until("ValidatingWebhookConfiguration $ID-g", |live| {
            live["webhooks"][0]["clientConfig"]["caBundle"] == ca
        });
        ca
    };
    let first = injected();
    let stored = s.object(secret);
    assert_eq!(stored["type"], "kubernetes.io/tls");
    for key in ["tls.crt", "ca.crt"] {
        s.write(key, bytes(&stored, key));
    }
    s.tool(
        Tool::Openssl,
        &[
            "verify",
            "-verify_hostname",
            "$ID-g.$ID-g.svc.cluster.local",
            "-verify_ip",
            "::1",
            "-CAfile",
            "ca.crt",
            "tls.crt",
        ],
    )
    .ok();

    let followed = s.killick(&["rotate", "$ID-g", "-n", "$ID-g"]).ok();
    assert!(followed.ends_with("Steady    the old CA is gone\n"), "{followed}");
    assert_ne!(injected(), first);
    for (args, message) in
        [(["rotate", "absent"], "there is no WebhookCertificate"), (["rotate", "a/b"], "expected the name")]
    {
        let output = s.killick(&args);
        assert!(output.code == 2 && output.stderr.contains(message), "{output:?}");
    }

    assert_writes_stop(&s.operator());
    let writes = s.operator().writes().len();
    operator.stop();
    let reads = || {
        s.operator()
            .requests()
            .iter()
            .filter(|request| request.verb == "get" && request.name.ends_with("-tls-ca"))
            .count()
    };
    let before = reads();
    let _operator = s.start();
    eventually("the new leader to look", || reads() > before);
    consistently("a restart writes nothing", Duration::from_secs(2), || s.operator().writes().len() == writes);

    // A bundle of another CA is replaced at once, with a Warning.
    s.wait_ready(&self::certificate(&s, "other", json!({})));
    let foreign = s.object("Secret other")["data"]["ca.crt"].take();
    s.patch(
        "ValidatingWebhookConfiguration $ID-g",
        json!([{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": foreign}]),
    );
    injected();
    eventually("a Warning", || s.events("$ID-g").iter().any(|event| event["reason"] == "Replaced"));

    // A writer that keeps resetting a label is answered more and more slowly.
    let (label, mut resets) = ("killick.dev/managed", 0);
    eventually("the fight to be reported", || {
        if s.object(secret)["metadata"]["labels"][label] == "object" {
            s.patch(secret, json!({"metadata": {"labels": {label: null}}}));
            resets += 1;
        }
        condition(&s.object(certificate), "Ready")["reason"] == "Contested"
    });
    assert!(resets < 12, "{resets} repairs");
    s.wait_until(secret, |live| live["metadata"]["labels"][label] == "object");

    assert_eq!(s.object(secret)["metadata"]["ownerReferences"], Value::Null);
    s.patch(certificate, json!({"spec": {"deletionPolicy": "Delete"}}));
    s.wait_ready(certificate);
    s.delete(certificate);
    s.wait_gone(secret);
    s.wait_gone("Secret $ID-g/$ID-g-tls-ca");
}

#[test]
fn foreign_secrets_are_left_alone_and_retained_ones_can_be_adopted() {
    let s = Scenario::new();
    let _operator = s.start();
    for (name, secret, adopt) in [("plain", "plain", false), ("issuer", "issuer-ca", true)] {
        let theirs = s.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "stringData": {"tls.key": "theirs"}}));
        let reference = certificate(&s, name, json!({"adoptExisting": adopt}));
        s.wait_condition(&reference, "Ready", "TargetConflict");
        assert_eq!(s.object(&format!("Secret {secret}")), theirs);
        s.delete(&format!("Secret {secret}"));
        s.wait_ready(&reference);
    }

    let old = certificate(&s, "old", json!({"secretName": "kept"}));
    s.wait_ready(&old);
    let kept = s.object("Secret kept");
    assert_eq!(kept["metadata"]["ownerReferences"], Value::Null);
    let new = certificate(&s, "new", json!({"secretName": "kept", "adoptExisting": true, "deletionPolicy": "Delete"}));
    s.wait_condition(&new, "Ready", "TargetConflict");
    s.delete(&old);
    s.wait_ready(&new);
    for name in ["Secret kept", "Secret kept-ca"] {
        assert_eq!(s.object(name)["metadata"]["ownerReferences"][0]["name"], "new");
    }
    assert_eq!(s.object("Secret kept")["data"], kept["data"]);

    s.delete(&format!("{new}?propagationPolicy=Orphan"));
    s.wait_gone(&new);
    consistently("the Secrets are orphans", Duration::from_secs(1), || {
        ["Secret kept", "Secret kept-ca"].iter().all(|name| s.object(name)["metadata"]["ownerReferences"].is_null())
    });
    s.wait_condition(&certificate(&s, &"n".repeat(253), json!({})), "Ready", "InvalidSpec");
}
