//! A retained root outlives the loss of the record.

use serde_json::{Value, json};

use super::retention::record;
use super::{bundle, wait_copy, wait_roots};
use crate::fixtures::root;
use crate::harness::*;

fn set(s: &Scenario, name: &str) {
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root(name)}}));
}

/// Leaves the root `old` retained beside `new`, and returns the running operator and `status.retained`.
fn rotated(s: &Scenario, key: Value) -> (Operator, Value) {
    let operator = s.start();
    s.tenants("ab");
    set(s, "old");
    bundle(
        s,
        json!({"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}], "keepRemovedFor": "1h", "target": {"configMap": [key]}}),
    );
    s.wait_ready("ClusterBundle $ID");
    set(s, "new");
    let mut bundle = s.wait_until("ClusterBundle $ID", |it| {
        it["status"]["certificates"] == 2 && condition(it, "Ready")["status"] == "True"
    });
    (operator, bundle["status"]["retained"].take())
}

#[test]
fn the_copies_give_back_what_status_vouches_for_and_nothing_else() {
    let s = Scenario::new();
    let (mut operator, retained) = rotated(&s, json!({"key": "ca.pem"}));
    operator.stop();
    s.delete(&record(&s));
    s.patch("ConfigMap $ID-a/$ID", json!({"data": {"ca.pem": root("old")}}));
    set(&s, "newest");
    let _operator = s.start();
    let status = wait_roots(&s, &["new", "newest", "old"]);
    assert!(status["retained"].as_array().unwrap().contains(&retained[0]), "{status}");
}

#[test]
fn a_truststore_gives_them_back_too_and_an_encrypted_one_stops_the_bundle() {
    for (key, is_open) in [(json!({"key": "ca.jks"}), true), (json!({"key": "ca.p12", "password": "changeit"}), false)]
    {
        let s = Scenario::new();
        let (mut operator, retained) = rotated(&s, key);
        operator.stop();
        let (copy, mut saved) = (s.object("ConfigMap $ID-a/$ID"), s.object(&record(&s)));
        s.delete(&record(&s));
        let _operator = s.start();
        if !is_open {
            s.wait_condition("ClusterBundle $ID", "Ready", "RetainedUnreadable");
            saved["metadata"]["resourceVersion"].take();
            s.send("POST", &record(&s), &saved).unwrap();
        }
        s.wait_exists(&record(&s));
        assert_eq!(s.wait_ready("ClusterBundle $ID")["status"]["retained"], retained);
        assert_eq!(s.object("ConfigMap $ID-a/$ID"), copy);
    }
}

#[test]
fn a_root_that_is_nowhere_left_is_a_warning_and_a_restored_record_brings_it_back() {
    let s = Scenario::new();
    let (mut operator, retained) = rotated(&s, json!({"key": "ca.pem"}));
    operator.stop();
    s.write("record.yaml", s.kubectl(&["get", "configmaps", "--selector=killick.dev/record", "-o", "yaml"]).ok());
    [&record(&s), "ConfigMap $ID-a/$ID", "ConfigMap $ID-b/$ID"].iter().for_each(|it| s.delete(it));
    let _operator = s.start();
    wait_roots(&s, &["new"]);
    s.wait_note("$ID", "RetainedLost", "CN=old");
    assert!(s.events("$ID").iter().any(|it| it["reason"] == "RetainedLost" && it["type"] == "Warning"));

    run(&mut s.shell(&docs_block("operations.md", "kubectl replace").replace("records.yaml", "record.yaml"))).ok();
    wait_copy(&s, "b", &["new", "old"]);
    assert_eq!(wait_roots(&s, &["new", "old"])["retained"], retained);
}
