use killick_api::dialect::replicator::*;
use serde_json::{Value, json};

use super::{annotation, real_replicator, scenario, secret, token, wait_status};
use crate::fixtures::uid;
use crate::harness::*;

#[test]
fn a_push_is_merged_and_goes_as_replicators_would_73_91_356() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.tenants("abe");
    let label = |namespace, value| s.namespace_with(namespace, json!({"labels": {"to": value}}));
    label("$ID-c", "$ID");
    label("$ID-d", "$ID");
    s.put("Secret $ID-e/it", json!({}));
    let pushing = |list| json!({TO: list, TO_MATCHING: "to=$ID"});
    secret(&s, "it", pushing("$ID-a, $ID-b,$ID-e"), json!({"token": "one", "b": "x"}));
    s.patch("Secret it", json!({"metadata": {"labels": {"team": "a"}}}));
    let copy = s.wait_until("Secret $ID-a/it", |it| it["metadata"]["labels"]["team"] == "a");
    assert_eq!(annotation(&copy, KEYS), "b,token");
    assert!(annotation(&copy, TIME).ends_with('Z'));
    wait_status(&s, "it", "TargetConflict");
    s.delete("Secret $ID-e/it");
    s.wait_token("$ID-e/it", "one");

    s.patch("Secret $ID-a/it", json!({"stringData": {"own": "kept"}}));
    secret(&s, "it", pushing("$ID-a, $ID-b,$ID-e"), token("two"));
    s.patch("Secret it", json!({"metadata": {"annotations": {STRIP_LABELS: "false"}}}));
    for letter in ["a", "b", "c", "d"] {
        s.wait_until(&format!("Secret $ID-{letter}/it"), |it| {
            text(it, "token") == "two" && it["metadata"]["labels"]["team"].is_null()
        });
    }
    assert_eq!(s.object("Secret $ID-a/it")["data"], json!({"own": "a2VwdA==", "token": "dHdv"}));

    // A namespace whose labels change loses its copy. One that the list drops keeps it, with replicator's marks.
    label("$ID-d", "other");
    s.wait_gone("Secret $ID-d/it");
    secret(&s, "it", pushing("$ID-a,$ID-e"), token("three"));
    let stale = s.wait_until("Secret $ID-b/it", |it| annotation(it, "killick.dev/owner").is_empty());
    assert_eq!((text(&stale, "token"), annotation(&stale, KEYS)), ("two".into(), "token"));

    s.delete("Secret it");
    s.wait_gone("Secret $ID-c/it");
    let left = s.wait_until("Secret $ID-a/it", |it| annotation(it, KEYS).is_empty());
    assert_eq!((uid(&left), &left["data"]), (uid(&copy), &json!({"own": "a2VwdA=="})));
    assert_eq!(s.object("Secret $ID-b/it"), stale);
}

#[test]
fn a_pull_needs_consent_also_for_a_config_map_and_keeps_its_data() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.tenants("a");
    let config_map = |place: &str, annotations: Value, data: Value| {
        let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": annotations});
        s.put(&format!("ConfigMap {place}"), json!({"metadata": metadata, "data": data}))
    };
    config_map("it", json!({ALLOWED: "true"}), token("one"));
    let made = config_map("$ID-a/mine", json!({FROM: "$ID/it"}), json!({"own": "kept", "token": "old"}));
    s.wait_note("mine", "NotFilled", "");
    assert_eq!(s.object("ConfigMap $ID-a/mine"), made);
    config_map("it", json!({ALLOWED: "true", ALLOWED_NAMESPACES: "$ID-.*"}), token("one"));
    let filled = s.wait_until("ConfigMap $ID-a/mine", |it| it["data"] == json!({"own": "kept", "token": "one"}));
    assert_eq!(annotation(&filled, KEYS), "token");
    s.killick(&["why", "configmap/mine", "-n", "$ID-a"]).ok();
    config_map("it", json!({}), token("two"));
    assert_eq!(
        s.wait_until("ConfigMap $ID-a/mine", |it| annotation(it, "killick.dev/owner").is_empty())["data"],
        filled["data"]
    );
}

#[test]
fn a_copy_that_two_sources_could_have_made_is_adopted_by_neither() {
    let s = scenario(json!({"pushFrom": ["$ID*"]}));
    s.tenants("ab");
    let old = s.put(
        "Secret $ID-b/it",
        json!({"metadata": {"annotations": {KEYS: "token", VERSION: "1"}}, "stringData": token("old")}),
    );
    secret(&s, "it", json!({TO: "$ID-b"}), token("one"));
    secret(&s, "$ID-a/it", json!({TO: "$ID-b"}), token("other"));
    let _operator = s.start();
    wait_status(&s, "it", "TargetConflict");
    assert_eq!(s.object("Secret $ID-b/it"), old);
    s.delete("Secret $ID-a/it");
    assert_eq!(uid(&s.wait_token("$ID-b/it", "one")), uid(&old));
}

#[test]
fn flags_spare_namespaces_and_kinds_and_only_cluster_scoped_owners_are_kept() {
    let s = scenario(json!({"excludeNamespaces": ["-b"], "replicateConfigmaps": false}));
    let _operator = s
        .spawn(s.operator_command().args(["--sync-by-content", "--resync-period=30m", "--replicate-roles=false"]))
        .ready();
    s.tenants("ab");
    let labels = json!({"killick.dev/instance": "$ID"});
    let map = s.put(
        "ConfigMap it",
        json!({"metadata": {"labels": labels, "annotations": {TO: "$ID-a"}}, "data": token("one")}),
    );
    let owners = [&map, &s.object("Namespace $ID")]
        .map(|it| json!({"apiVersion": "v1", "kind": it["kind"], "name": it["metadata"]["name"], "uid": uid(it)}));
    let metadata =
        json!({"labels": labels, "ownerReferences": owners, "annotations": {TO: "$ID-.*", KEEP_OWNERS: "true"}});
    s.put("Secret it", json!({"metadata": metadata, "stringData": token("one")}));
    assert_eq!(s.wait_token("$ID-a/it", "one")["metadata"]["ownerReferences"], json!([owners[1]]));
    assert_eq!(wait_status(&s, "it", "Ready")["targets"]["desired"], 1);
    assert_eq!((s.get("Secret $ID-b/it"), s.get("ConfigMap $ID-a/it")), (None, None));
}

#[test]
fn a_restart_midway_through_an_approved_removal_leaves_none_357() {
    let s = scenario(json!({}));
    let mut operator = s.spawn(s.operator_command().arg("--concurrency=1")).ready();
    (0..100).for_each(|number| s.namespace(&format!("$ID-{number}")));
    secret(&s, "it", json!({TO: "$ID-.*"}), token("one"));
    let query = "Secret?fieldSelector=metadata.name=it&labelSelector=killick.dev/managed,killick.dev/instance=$ID";
    eventually("the copies", || s.list(query).len() == 100);
    s.delete("Secret it");
    wait_status(&s, "it", "RemovalHeld");
    let removals = s.watch(query);
    operator.pause();
    s.killick(&["approve", "secret/it", "--yes"]).ok();
    operator.resume();
    removals.recv().unwrap();
    operator.kill();
    assert!(!s.list(query).is_empty());
    s.delete("Lease killick-$ID");
    let _operator = s.start();
    eventually("all to go", || s.list(query).is_empty());
}

#[test]
fn what_the_real_replicator_left_is_taken_over_unchanged() {
    let s = real_replicator::scenario();
    s.apply(std::fs::read_to_string(real_replicator::file()).unwrap());
    real_replicator::take_over(&s);
}

#[test]
fn a_held_removal_outlasts_an_edit_of_the_source_and_blanks_what_the_type_requires() {
    let compat = json!({"replicator": true, "pushFrom": ["$ID"]});
    let s = Scenario::with(json!({"compat": compat, "removalLimit": 0}));
    let _operator = s.start();
    s.namespace_with("$ID-a", json!({"labels": {"to": "$ID"}}));
    let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": {TO_MATCHING: "to=$ID"}});
    s.put(
        "Secret it",
        json!({"metadata": metadata, "type": "kubernetes.io/tls", "stringData": {"tls.crt": "c", "tls.key": "k"}}),
    );
    s.wait_exists("Secret $ID-a/it");
    s.patch("Secret $ID-a/it", json!({"stringData": {"own": "kept"}}));
    s.namespace("$ID-a");
    let message = wait_status(&s, "it", "RemovalHeld")["message"].take();
    let token = message.as_str().unwrap().rsplit('=').next();
    s.patch("Secret it", json!({"metadata": {"annotations": {"killick.dev/approve-removal": token}}}));
    s.wait_until("Secret $ID-a/it", |it| it["data"] == json!({"own": "a2VwdA==", "tls.crt": "", "tls.key": ""}));
}
