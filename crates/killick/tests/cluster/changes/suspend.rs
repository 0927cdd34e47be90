//! `spec.suspend`, `target.onConflict` and `drop.fingerprints`.

use serde_json::{Value, json};

use super::{A_WHILE, native};
use crate::fixtures::{assert_mentions, message, names, root};
use crate::harness::*;

#[test]
fn a_suspended_owner_writes_nothing_but_says_what_is_due() {
    let s = Scenario::new();
    let mut operator = s.start();
    let consent = json!({"annotations": {"killick.dev/accept-from": "$ID"}});
    ["$ID-a", "$ID-b", "$ID-c"].iter().for_each(|name| s.namespace_with(name, consent.clone()));
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.synced_secret("shared", json!({"name": "shared"}));
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}});
    s.apply(native(
        "SecretTemplate",
        "built",
        json!({"inputResources": [input], "template": {"data": {"token": "$(.in.data.token)"}}}),
    ));
    let owners = [
        ("ClusterSecret $ID", "kcs/$ID"),
        ("SyncedSecret shared", "kss/shared"),
        ("SecretTemplate built", "kst/built"),
    ];
    for (reference, named) in owners {
        s.wait_ready(reference);
        s.killick(&["suspend", named]).ok();
        assert_eq!(s.wait_ready(reference)["spec"]["suspend"], true);
    }
    // An edit that needs no repair is nothing due.
    s.patch("Secret $ID-a/copy", json!({"metadata": {"labels": {"theirs": "a"}}}));
    consistently("it is Ready", A_WHILE, || condition(&s.object(owners[0].0), "Ready")["status"] == "True");

    let writes =
        || s.operator().settled_requests().iter().filter(|it| it.is_write() && it.resource == "secrets").count();
    let before = writes();
    s.delete("Secret $ID-b/copy");
    s.wait_until(owners[0].0, |it| message(it, "Ready").starts_with("1 write is due"));
    s.set_source("two");
    s.namespace("$ID-d");
    s.patch(owners[0].0, json!({"spec": {"target": {"namespaces": {"exclude": ["$ID-c"]}}}}));
    operator.stop();
    let _operator = s.start();
    for ((reference, _), due) in owners.into_iter().zip(["4 writes", "3 writes", "1 write"]) {
        s.wait_until(reference, |it| {
            condition(it, "Ready")["reason"] == "Suspended" && message(it, "Ready").starts_with(due)
        });
    }
    consistently("no Secret is written", A_WHILE, || writes() == before);
    s.namespace("$ID-a");
    s.wait_gone("Secret $ID-a/shared");

    for (_, named) in owners {
        s.killick(&["resume", named]).ok();
        s.killick(&["wait", named]).ok();
    }
    for place in ["$ID-b/copy", "$ID-d/copy", "$ID-b/shared", "built"] {
        assert_eq!(text(&s.object(&format!("Secret {place}")), "token"), "two");
    }
    assert!(s.get("Secret $ID-c/copy").is_none());
    s.put("WebhookCertificate hook", json!({"spec": {"service": {"name": "a"}}}));
    assert_mentions(&s.killick(&["suspend", "kwc/hook"]).stderr, &["cannot be suspended"]);
}

#[test]
fn retention_starts_when_a_suspended_bundle_is_resumed() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root("old")}}));
    let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}]});
    let sources = json!([{"configMap": {"namespace": "$ID", "name": "roots"}}]);
    s.apply(native("ClusterBundle", "$ID", json!({"sources": sources, "keepRemovedFor": "2s", "target": target})));
    s.wait_ready("ClusterBundle $ID");
    s.killick(&["suspend", "clusterbundle/$ID"]).ok();
    s.wait_ready("ClusterBundle $ID");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root("new")}}));
    s.wait_condition("ClusterBundle $ID", "Ready", "Suspended");
    consistently("the copy stays", A_WHILE * 2, || names(&text(&s.object("ConfigMap $ID-a/$ID"), "ca.pem")) == ["old"]);
    assert_eq!(s.notes("$ID", "CertificatesAdded").len(), 1);

    let updates = s.watch("ConfigMap $ID-a?fieldSelector=metadata.name=$ID");
    s.killick(&["resume", "clusterbundle/$ID"]).ok();
    let held: Vec<_> = updates.iter().take(2).map(|it| names(&text(&it["object"], "ca.pem"))).collect();
    assert_eq!(held, [&["new", "old"][..], &["new"]]);
}

#[test]
fn with_skip_a_namespace_keeps_its_own_object() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"name": "old"}));
    s.wait_ready("ClusterSecret $ID");
    let theirs = s.put("Secret $ID-b/copy", json!({"stringData": {"token": "theirs"}}));
    s.cluster_secret("$ID", json!({"onConflict": "Skip"}));
    assert_eq!(
        s.wait_ready("ClusterSecret $ID")["status"]["targets"],
        json!({"desired": 1, "synced": 1, "skipped": 1})
    );
    s.killick(&["wait", "kcs/$ID"]).ok();
    assert!(s.object("Secret $ID-b/copy") == theirs && s.get("Secret $ID-b/old").is_none());
    let why = s.killick(&["why", "secret/copy", "-n", "$ID-b", "-o", "json"]);
    assert_eq!((why.code, &why.json()["verdicts"][0]["reason"]), (0, &json!("Skipped")));

    s.killick(&["suspend", "kcs/$ID"]).ok();
    let suspended = s.wait_ready("ClusterSecret $ID");
    operator.stop();
    let _operator = s.start();
    consistently("a restart finds nothing due", A_WHILE, || s.object("ClusterSecret $ID") == suspended);
    s.killick(&["resume", "kcs/$ID"]).ok();
    s.delete("Secret $ID-b/copy");
    s.wait_token("$ID-b/copy", "one");
}

#[test]
fn a_listed_fingerprint_leaves_every_source_also_while_one_is_broken_and_after_a_restart() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    let [retained, broken, kept] = ["retained", "broken", "kept"].map(root);
    s.put("ConfigMap roots", json!({"data": {"ca.pem": format!("{retained}{broken}{kept}")}}));
    let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}]});
    let sources = json!([{"defaultCAs": {}}, {"configMap": {"namespace": "$ID", "name": "roots"}}]);
    s.apply(native("ClusterBundle", "$ID", json!({"sources": sources, "keepRemovedFor": "1h", "target": target})));
    s.wait_ready("ClusterBundle $ID");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": format!("{broken}{kept}")}}));
    s.wait_until("ClusterBundle $ID", |it| it["status"]["retained"][0].is_object());
    s.put("ConfigMap roots", json!({"data": {"ca.pem": "<html>"}}));
    s.wait_condition("ClusterBundle $ID", "Ready", "InvalidSource");
    operator.stop();

    let public = killick_pki::default_roots().iter().next().unwrap().pem();
    s.write("root.pem", &broken);
    let by_openssl = s.tool(Tool::Openssl, &["x509", "-in", "root.pem", "-noout", "-fingerprint", "-sha256"]).ok();
    let plain = |pem: &str| killick_pki::read(pem.as_bytes()).unwrap().certificates[0].fingerprint();
    let fingerprints = [by_openssl.trim().split_once('=').unwrap().1, &plain(&retained), &plain(&public)];
    s.patch("ClusterBundle $ID", json!({"spec": {"drop": {"fingerprints": fingerprints}}}));
    let _operator = s.start();
    let is_right = |copy: &Value| {
        let pem = text(copy, "ca.pem");
        names(&pem).len() == killick_pki::default_roots().len()
            && names(&pem).contains(&"kept".into())
            && !pem.contains(&public)
    };
    s.wait_until("ConfigMap $ID-a/$ID", is_right);
    s.put("ConfigMap roots", json!({"data": {"ca.pem": format!("{broken}{kept}")}}));
    let bundle = s.wait_ready("ClusterBundle $ID");
    assert!(is_right(&s.object("ConfigMap $ID-a/$ID")));
    assert_mentions(&bundle["status"]["skipped"].to_string(), &["CN=broken", "drop.fingerprints"]);
}
