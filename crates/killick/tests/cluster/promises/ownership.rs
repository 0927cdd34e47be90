//! What is killick's, and what becomes of it.

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, uid};
use crate::harness::*;
use crate::proxy::Proxy;

#[test]
fn p1_a_foreign_object_a_clone_and_the_source_are_never_touched() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("abc");
    let foreign = s.put("Secret $ID-a/source", json!({"stringData": {"token": "the tenant's own"}}));
    s.set_source("one");
    // The target names the source itself too.
    let target = |names: &[&str]| json!({"name": "source", "namespaces": {"names": names}});
    s.cluster_secret("$ID", target(&["$ID*"]));
    let owner = s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    let targets = &owner["status"]["targets"];
    assert_eq!((&targets["desired"], &targets["synced"]), (&json!(3), &json!(2)));
    assert_eq!(targets["failures"][0]["namespace"], s.expand("$ID-a"));
    assert_mentions(message(&owner, "Ready"), &[&s.expand("Secret $ID-a/source"), "adoptExisting"]);
    assert_eq!(condition(&owner, "SourcesReady")["status"], "True");

    let copy = s.wait_token("$ID-b/source", "one");
    let marks = json!({"labels": copy["metadata"]["labels"], "annotations": copy["metadata"]["annotations"]});
    let clone = s.put("Secret $ID-b/clone", json!({"metadata": marks, "data": copy["data"]}));
    let source = s.set_source("two");
    s.wait_token("$ID-b/source", "two");
    s.cluster_secret("$ID", target(&["$ID-c"]));
    s.wait_gone("Secret $ID-b/source");
    s.wait_ready("ClusterSecret $ID");
    s.cluster_secret("$ID", target(&["$ID*"]));
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    s.delete("ClusterSecret $ID");
    s.wait_gone("Secret $ID-c/source");
    assert_eq!(s.object("Secret $ID-a/source"), foreign);
    assert_eq!(s.object("Secret $ID-b/clone"), clone);
    assert_eq!(s.object("Secret source"), source);

    s.cluster_secret("$ID", target(&["$ID*"]));
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    s.delete("Secret $ID-a/source");
    s.wait_token("$ID-a/source", "two");
    s.wait_ready("ClusterSecret $ID");
    eventually("the Events", || {
        let events = s.events("$ID");
        let has =
            |kind: &str, reason: &str| events.iter().any(|event| event["type"] == kind && event["reason"] == reason);
        has("Warning", "TargetConflict") && has("Normal", "Synced")
    });
}

#[test]
fn p1_adoption_is_in_place_and_takes_nothing_that_another_owner_claims() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("abcd");
    s.set_source("one");
    let keeper = s.put("ConfigMap $ID-b/keeper", json!({}));
    let controller =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "keeper", "uid": uid(&keeper), "controller": true}]);
    let free = s.put("Secret $ID-a/copy", json!({"metadata": {"labels": {"team": "a"}}, "stringData": {"old": "x"}}));
    let controlled = s.put("Secret $ID-b/copy", json!({"metadata": {"ownerReferences": controller}}));
    let other_type = s.put("Secret $ID-c/copy", json!({"type": "example.com/other"}));
    s.cluster_secret("$ID-keeps", json!({"namespaces": {"names": ["$ID-d"]}, "deletionPolicy": "Retain"}));
    let retained = s.wait_token("$ID-d/copy", "one");

    let owner = s.cluster_secret("$ID", json!({"adoptExisting": true}));
    let adopted = s.wait_token("$ID-a/copy", "one");
    assert_eq!(uid(&adopted), uid(&free));
    assert_eq!(&adopted["metadata"]["ownerReferences"][0]["uid"], uid(&owner));
    assert_eq!((&adopted["metadata"]["labels"]["team"], &adopted["data"]["old"]), (&json!("a"), &Value::Null));
    let failing =
        |count| move |owner: &Value| owner["status"]["targets"]["failures"].as_array().map(Vec::len) == Some(count);
    s.wait_until("ClusterSecret $ID", failing(3));
    assert_eq!(s.object("Secret $ID-d/copy"), retained);

    s.delete("ClusterSecret $ID-keeps");
    s.wait_until("ClusterSecret $ID", failing(2));
    assert_eq!(uid(&s.object("Secret $ID-d/copy")), uid(&retained));
    assert_eq!(s.object("Secret $ID-b/copy"), controlled);
    assert_eq!(s.object("Secret $ID-c/copy"), other_type);
}

#[test]
fn p1_of_two_owners_one_holds_the_name_and_the_other_says_so() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID-first", json!({"adoptExisting": true}));
    let held = s.wait_token("$ID-a/copy", "one");
    s.cluster_secret("$ID-second", json!({"adoptExisting": true}));
    let second = s.wait_condition("ClusterSecret $ID-second", "Ready", "TargetConflict");
    assert_mentions(message(&second, "Ready"), &[&s.expand("ClusterSecret $ID-first")]);
    s.wait_ready("ClusterSecret $ID-first");
    assert_eq!(s.object("Secret $ID-a/copy"), held);

    s.delete("ClusterSecret $ID-first");
    let second = s.wait_ready("ClusterSecret $ID-second");
    assert_eq!(&s.object("Secret $ID-a/copy")["metadata"]["ownerReferences"][0]["uid"], uid(&second));
}

#[test]
fn p2_a_missing_source_keeps_the_copies_and_no_copy_becomes_an_input() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let kept = s.object("Secret $ID-a/copy");
    s.delete("Secret source");
    let owner = s.wait_condition("ClusterSecret $ID", "SourcesReady", "SourceNotFound");
    assert_eq!(condition(&owner, "Ready")["status"], "False");
    s.tenants("c");
    let before = s.wait_until("ClusterSecret $ID", |owner| owner["status"]["targets"]["desired"] == 3);
    assert_eq!((&before["status"]["targets"]["synced"], s.get("Secret $ID-c/copy")), (&json!(2), None));

    operator.stop();
    let operator = s.start();
    eventually("the object to be judged", || operator.http("/metrics").1.contains("killick_object_ready{"));
    consistently("no new status", std::time::Duration::from_millis(500), || s.object("ClusterSecret $ID") == before);
    s.tenants("d");
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-*"], "exclude": ["$ID-b"]}}));
    s.wait_gone("Secret $ID-b/copy");
    s.wait_condition("ClusterSecret $ID", "Ready", "SourceNotFound");
    assert_eq!(s.get("Secret $ID-d/copy"), None);
    assert_eq!(s.object("Secret $ID-a/copy"), kept);

    s.set_source("two");
    s.wait_token("$ID-d/copy", "two");
    // Whoever names another source does not get the one before it, although that is still in memory.
    s.patch(
        "ClusterSecret $ID",
        json!({"spec": {"source": {"name": "absent"}, "target": {"namespaces": {"exclude": null}}}}),
    );
    s.wait_condition("ClusterSecret $ID", "Ready", "SourceNotFound");
    assert_eq!(s.get("Secret $ID-b/copy"), None);
}

#[test]
fn p2_a_cache_that_is_behind_deletes_nothing() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let copy = s.object("Secret $ID-a/copy");

    // The operator hears of the new selector, and not of the label that keeps the namespace selected.
    assert_eq!(proxy.stall("/namespaces?"), 1);
    s.namespace_with("$ID-a", json!({"labels": {"keep": "$ID"}}));
    s.cluster_secret("$ID", json!({"namespaces": {"selector": {"matchLabels": {"keep": "$ID"}}}}));
    s.wait_gone("Secret $ID-b/copy");
    s.wait_condition("ClusterSecret $ID", "Ready", "Delivering");
    proxy.cut();
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(s.object("Secret $ID-a/copy"), copy);

    proxy.refuse(|line| line.contains("/secrets/source").then_some(500));
    s.set_source("two");
    s.wait_condition("ClusterSecret $ID", "SourcesReady", "SourceUnreadable");
    assert_eq!(s.object("Secret $ID-a/copy"), copy);
    proxy.refuse(|_| None);
    s.wait_token("$ID-a/copy", "two");
}

#[test]
fn p3_kubernetes_collects_copies_unless_they_are_orphaned_or_retained() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    for name in ["background", "foreground", "orphan", "retain"] {
        s.cluster_secret(&format!("$ID-{name}"), json!({"name": name}));
        s.wait_ready(&format!("ClusterSecret $ID-{name}"));
    }
    s.cluster_secret("$ID-retain", json!({"name": "retain", "deletionPolicy": "Retain"}));
    s.wait_ready("ClusterSecret $ID-retain");
    let before = ["orphan", "retain"].map(|name| s.object(&format!("Secret $ID-a/{name}")));

    s.delete("ClusterSecret $ID-retain");
    s.delete("ClusterSecret $ID-orphan?propagationPolicy=Orphan");
    s.wait_gone("ClusterSecret $ID-orphan");
    s.delete("ClusterSecret $ID-foreground?propagationPolicy=Foreground");
    s.delete("ClusterSecret $ID-background");
    for gone in [
        "ClusterSecret $ID-foreground",
        "Secret $ID-a/foreground",
        "Secret $ID-a/background",
        "Secret $ID-b/background",
    ] {
        s.wait_gone(gone);
    }
    for (name, before) in ["orphan", "retain"].into_iter().zip(before) {
        let after = s.object(&format!("Secret $ID-a/{name}"));
        assert_eq!((uid(&after), &after["metadata"]["ownerReferences"]), (uid(&before), &Value::Null));
        // As after a restore from backup: a new UID, copies with no reference, and no adoptExisting.
        let owner = s.cluster_secret(&format!("$ID-{name}"), json!({"name": name}));
        s.wait_ready(&format!("ClusterSecret $ID-{name}"));
        let again = s.object(&format!("Secret $ID-a/{name}"));
        assert_eq!((uid(&again), &again["metadata"]["ownerReferences"][0]["uid"]), (uid(&before), uid(&owner)));
    }
    assert!(s.operator().settled_requests().iter().all(|request| request.verb != "delete"));
}

/// The marks are a stored format. These are the first release's, spelled out.
#[test]
fn p3_copies_marked_by_the_first_release_are_recognised() {
    let s = Scenario::new();
    s.tenants("a");
    s.set_source("one");
    let copy = s.put("Secret $ID-a/copy", json!({"stringData": {"token": "old"}, "metadata": {
        "labels": {"app.kubernetes.io/managed-by": "killick", "killick.dev/instance": "$ID", "from-spec": "x", "theirs": "x"},
        "annotations": {
            "killick.dev/owner": "ClusterSecret//$ID/copy",
            "killick.dev/labels": "from-spec", "killick.dev/annotations": "note", "note": "x",
        },
    }}));
    s.cluster_secret("$ID", json!({}));
    let _operator = s.start();
    let after = s.wait_token("$ID-a/copy", "one");
    assert_eq!(uid(&after), uid(&copy));
    assert_eq!(
        after["metadata"]["labels"],
        json!({"app.kubernetes.io/managed-by": "killick", "killick.dev/managed": "object", "killick.dev/instance": s.id, "theirs": "x"})
    );
    assert_eq!(
        after["metadata"]["annotations"],
        json!({
            "killick.dev/owner": s.expand("ClusterSecret//$ID/copy"),
            "killick.dev/owner-uid": uid(&s.object("ClusterSecret $ID")),
            "killick.dev/written-in": s.expand("$ID-a"),
        })
    );
}
