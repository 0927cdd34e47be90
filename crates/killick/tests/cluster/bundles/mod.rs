//! ClusterBundle.

mod recovery;
mod retention;
mod sources;
mod stopped;
mod synced;
mod targets;

use serde_json::{Value, json};

use crate::fixtures::names;
use crate::harness::*;

/// Applies the ClusterBundle `$ID`. Unless `spec` says otherwise it goes to `ca.pem` of the ConfigMap `$ID-a/$ID`.
fn bundle(s: &Scenario, mut spec: Value) -> Value {
    if spec["target"].is_null() {
        spec["target"] = json!({"configMap": [{"key": "ca.pem"}]});
    }
    spec["target"].as_object_mut().unwrap().entry("namespaces").or_insert(json!({"names": ["$ID-*"]}));
    s.put("ClusterBundle $ID", json!({"spec": spec}))
}

/// Waits until the copy in `$ID-namespace` holds the certificates of these names.
#[track_caller]
fn wait_copy(s: &Scenario, namespace: &str, expected: &[&str]) -> Value {
    s.wait_until(&format!("ConfigMap $ID-{namespace}/$ID"), |copy| names(&text(copy, "ca.pem")) == expected)
}

/// Waits until the copy holds the certificates of these names, and status describes exactly that.
#[track_caller]
fn wait_roots(s: &Scenario, expected: &[&str]) -> Value {
    let copy = wait_copy(s, "a", expected);
    let digest = killick_pki::sha256_hex(&bytes(&copy, "ca.pem"));
    let described = |it: &Value| {
        it["status"]["digest"] == digest && it["status"]["observedGeneration"] == it["metadata"]["generation"]
    };
    let bundle = s.wait_until("ClusterBundle $ID", |it| described(it) && condition(it, "Ready")["status"] == "True");
    assert_eq!(bundle["status"]["certificates"], expected.len());
    bundle["status"].clone()
}
