//! A CA that the user puts in the authority Secret, and one that is lost.

use std::time::Duration;

use serde_json::json;

use crate::harness::*;

const CERTIFICATE: &str = "WebhookCertificate hook";

/// Makes `ca.key` with these arguments of openssl, and `ca.crt` for it. Returns both.
fn make_ca(s: &Scenario, generate: &str, subject: &str) -> [String; 2] {
    s.tool(Tool::Openssl, &generate.split(' ').collect::<Vec<_>>()).ok();
    let extensions = ["-addext", "basicConstraints=critical,CA:TRUE", "-config", "/dev/null"];
    s.tool(
        Tool::Openssl,
        &[
            &["req", "-x509", "-key", "ca.key", "-out", "ca.crt", "-days", "3650", "-multivalue-rdn", "-subj", subject],
            &extensions[..],
        ]
        .concat(),
    )
    .ok();
    ["ca.crt", "ca.key"].map(|name| std::fs::read_to_string(s.folder.join(name)).unwrap())
}

fn wait_leaf_verifies(s: &Scenario) {
    eventually("the leaf to verify", || {
        s.write("tls.crt", bytes(&s.object("Secret hook"), "tls.crt"));
        s.tool(Tool::Openssl, &["verify", "-CAfile", "ca.crt", "tls.crt"]).code == 0
    });
}

fn start(s: &Scenario) -> Operator {
    let operator = s.start();
    let metadata = json!({"annotations": {"killick.dev/rotate": "long ago"}});
    s.put(CERTIFICATE, json!({"metadata": metadata, "spec": {"service": {"name": "hook"}, "lifetimes": {"settle": "1s", "drain": "1s"}}}));
    s.wait_ready(CERTIFICATE);
    operator
}

#[test]
fn a_supplied_ca_is_used_whatever_its_key_and_its_name() {
    let s = Scenario::new();
    let _operator = start(&s);
    for (generate, subject) in [
        ("ecparam -name prime256v1 -genkey -out ca.key", "/CN=with parameters"),
        ("ecparam -name secp384r1 -genkey -noout -out ca.key", "/DC=com/DC=example/CN=repeats"),
        ("genrsa -traditional -out ca.key 2048", "/O=a+OU=b/CN=two in one"),
    ] {
        let [certificate, key] = make_ca(&s, generate, subject);
        let data = json!({"active.crt": certificate, "active.key": key, "README": "ours"});
        s.patch("Secret hook-ca", json!({"stringData": data, "data": {"state.json": null}}));
        wait_leaf_verifies(&s);
        let stored =
            s.wait_until("Secret hook-ca", |it| text(it, "state.json") == r#"{"rotate":"long ago","version":1}"#);
        assert_eq!(["active.key", "next.key", "README"].map(|name| text(&stored, name)), [&key, "", "ours"]);
    }
}

#[test]
fn a_ca_that_is_staged_as_the_docs_say_takes_over_by_rotation() {
    let s = Scenario::new();
    let _operator = start(&s);
    let [_, key] = make_ca(&s, "genpkey -algorithm ed25519 -out ca.key", "/CN=staged");
    run(&mut s.shell(&docs_block("webhooks.md", "next.key").replace("greeter-tls", "hook").replace("-n greeter", "")))
        .ok();
    wait_leaf_verifies(&s);
    assert_eq!(text(&s.object("Secret hook-ca"), "active.key"), key);
}

#[test]
fn a_key_that_cannot_be_used_is_reported_and_left_and_a_lost_ca_is_a_warning() {
    let s = Scenario::new();
    let mut operator = start(&s);
    let [_, key] = make_ca(&s, "ecparam -name prime256v1 -genkey -out ca.key", "/CN=half");
    let patched = s.patch("Secret hook-ca", json!({"stringData": {"active.key": key}}));
    s.wait_condition(CERTIFICATE, "Ready", "InvalidAuthority");
    consistently("it stays", Duration::from_secs(1), || s.object("Secret hook-ca") == patched);
    assert_eq!(s.notes("hook", "AuthorityLost"), [""; 0]);

    s.delete("Secret hook-ca");
    s.wait_note("hook", "AuthorityLost", "Secret $ID/hook-ca");
    operator.stop();
    s.delete("Secret hook-ca");
    s.delete("Secret hook");
    let _operator = s.start();
    eventually("a second Warning", || {
        s.events("hook").iter().filter(|it| it["reason"] == "AuthorityLost" && it["type"] == "Warning").count() == 2
    });
    s.wait_note("hook", "Delivered", "tls.crt");
}
