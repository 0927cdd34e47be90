//! Drift, rest and replacement.

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, root, uid};
use crate::harness::*;

fn damage(s: &Scenario) {
    s.patch("Secret $ID-a/copy", json!({"stringData": {"token": "edited", "extra": "x"}}));
    s.patch("Secret $ID-b/copy", json!({"data": null}));
    s.patch("Secret $ID-c/copy", json!({"metadata": {"labels": null}, "stringData": {"token": "unlabelled"}}));
    s.patch("Secret $ID-d/copy", json!({"metadata": {"labels": null, "annotations": null}}));
    s.patch("Secret $ID-e/copy", json!({"metadata": {"ownerReferences": null}}));
    s.delete("Secret $ID-f/copy");
}

#[test]
fn p5_drift_is_repaired_also_if_it_happened_while_killick_was_down() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("abcdef");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"metadata": {"labels": {"ours": "1"}}}));
    s.wait_ready("ClusterSecret $ID");
    let essence = |copy: &Value| {
        ["/data", "/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences"]
            .map(|at| copy.pointer(at).cloned())
    };
    let copies: Vec<_> = "abcdef".chars().map(|letter| format!("Secret $ID-{letter}/copy")).collect();
    let right: Vec<_> = copies.iter().map(|copy| essence(&s.object(copy))).collect();
    let wait_repaired = || {
        for (copy, right) in copies.iter().zip(&right) {
            s.wait_until(copy, |copy| essence(copy) == *right);
        }
    };
    damage(&s);
    wait_repaired();
    operator.stop();
    damage(&s);
    let _operator = s.start();
    wait_repaired();
}

#[test]
fn p5_what_others_add_stays_and_what_leaves_the_spec_goes() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"metadata": {"labels": {"old": "1"}, "annotations": {"old": "1"}}}));
    s.wait_ready("ClusterSecret $ID");
    let friend = s.put("ConfigMap $ID-a/friend", json!({}));
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "friend", "uid": uid(&friend)});
    s.patch("Secret $ID-a/copy", json!([{"op": "add", "path": "/metadata/ownerReferences/-", "value": reference}]));
    s.patch("Secret $ID-a/copy", json!({"metadata": {"labels": {"theirs": "1"}, "finalizers": ["example.com/hold"]}}));
    let long = "x".repeat(5000);
    let theirs = s.patch("Secret $ID-b/copy", json!({"metadata": {"annotations": {"long": long, "short": "1"}}}));
    eventually("the operator to read the edit", || {
        s.operator()
            .requests()
            .iter()
            .any(|request| request.verb == "get" && request.namespace.ends_with("-b") && request.name == "copy")
    });
    assert_eq!(s.object("Secret $ID-b/copy"), theirs);

    s.cluster_secret("$ID", json!({"metadata": {"labels": {"new": "1"}}}));
    s.set_source("two");
    s.wait_ready("ClusterSecret $ID");
    let (a, b) = (&s.wait_token("$ID-a/copy", "two")["metadata"], &s.wait_token("$ID-b/copy", "two")["metadata"]);
    assert_eq!([&a["labels"]["theirs"], &a["labels"]["new"], &b["annotations"]["short"]], [&json!("1"); 3]);
    assert_eq!([&a["labels"]["old"], &a["annotations"]["old"]], [&Value::Null; 2]);
    assert_eq!((&a["finalizers"], &a["ownerReferences"][1]), (&json!(["example.com/hold"]), &reference));
    assert_eq!(b["annotations"]["long"], long);
}

#[test]
fn p6_a_copy_costs_one_request_and_a_restart_costs_no_write() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("abcdefgh");
    s.put("Secret $ID-h/copy", json!({}));
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.put("ClusterBundle $ID", json!({"spec": {"sources": [{"inline": root("A")}], "keepRemovedFor": "1h", "target": {
        "namespaces": {"names": ["$ID-*"]},
        "configMap": [{"key": "a.pem"}, {"key": "a.jks", "format": "jks"}, {"key": "a.p12", "format": "pkcs12", "password": "p"}],
        "clusterTrustBundle": {},
    }}}));
    s.wait_ready("ClusterBundle $ID");
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    let version = s.set_source("two")["metadata"]["resourceVersion"].clone();
    s.wait_until("ClusterSecret $ID", |owner| {
        owner["status"]["sourceVersion"] == version && owner["status"]["targets"]["synced"] == 7
    });
    operator.stop();
    let before = s.operator().settled_requests();
    let in_a = before.iter().filter(|request| request.namespace == s.expand("$ID-a") && request.resource == "secrets");
    assert_eq!(in_a.map(|request| &*request.verb).collect::<Vec<_>>(), ["create", "update"]);

    let mut operator = s.start();
    // An object has a series once its status has been judged, and so would have been written.
    eventually("both objects to be judged", || {
        operator.http("/metrics").1.matches("killick_object_ready{").count() == 2
    });
    consistently("no write at rest", std::time::Duration::from_secs(2), || {
        s.operator().writes().len() == before.iter().filter(|it| it.is_write()).count()
    });
    operator.stop();
    let after = s.operator().settled_requests().split_off(before.len());
    assert_eq!(after.iter().filter(|request| request.is_write()).collect::<Vec<_>>(), Vec::<&Request>::new());
    assert!(after.iter().all(|request| request.namespace != s.expand("$ID-a")), "a copy was read by itself");
}

#[test]
fn p7_what_cannot_be_updated_is_replaced_but_only_by_something_valid() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let frozen = s.patch("Secret $ID-a/copy", json!({"immutable": true}));
    s.set_source("two");
    let thawed = s.wait_token("$ID-a/copy", "two");
    assert_ne!(uid(&thawed), uid(&frozen));

    // A TLS Secret must have tls.crt and tls.key.
    s.cluster_secret("$ID", json!({"type": "kubernetes.io/tls"}));
    let owner = s.wait_condition("ClusterSecret $ID", "Ready", "TargetInvalid");
    assert_mentions(message(&owner, "Ready"), &["tls.crt"]);
    assert_eq!(s.object("Secret $ID-a/copy"), thawed);

    let in_b = s.object("Secret $ID-b/copy");
    s.put("ResourceQuota $ID-b/full", json!({"spec": {"hard": {"secrets": "1"}}}));
    s.wait_until("ResourceQuota $ID-b/full", |quota| quota["status"]["used"]["secrets"] == "1");
    s.cluster_secret("$ID", json!({"type": "example.com/other"}));
    s.wait_until("Secret $ID-a/copy", |copy| copy["type"] == "example.com/other");
    s.wait_condition("ClusterSecret $ID", "Ready", "QuotaExceeded");
    assert_eq!(s.object("Secret $ID-b/copy"), in_b);
    s.delete("ResourceQuota $ID-b/full");
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(s.object("Secret $ID-b/copy")["type"], "example.com/other");
}
