//! Secrets and ConfigMaps as the real replicator left them. `tests/real_replicator.rs` runs it, and writes the file.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

pub(crate) const KINDS: [&str; 2] = ["Secret", "ConfigMap"];
/// Pushed by the list, pushed by the selector, and pulled.
pub(crate) const TARGETS: [&str; 3] = ["$ID-a/source", "$ID-b/source", "$ID-c/pulling"];

pub(crate) fn file() -> PathBuf {
    repository("crates/killick/tests/cluster/annotated/real_replicator.json")
}

/// On a control plane of its own, since the sources have no instance label.
pub(crate) fn scenario() -> Scenario {
    let compat = json!({"replicator": true, "pushFrom": ["$ID"]});
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"instance": "", "compat": compat}));
    s.namespace("$ID-a");
    s.namespace_with("$ID-b", json!({"labels": {"selected": "yes"}}));
    s.namespace("$ID-c");
    s
}

pub(crate) fn targets(s: &Scenario) -> Vec<Value> {
    KINDS.iter().flat_map(|kind| TARGETS.map(|it| s.object(&format!("{kind} {it}")))).collect()
}

/// What must be the same after a switch.
pub(crate) fn essence(object: &Value) -> [Option<Value>; 6] {
    let keys = "/metadata/annotations/replicator.v1.mittwald.de~1replicated-keys";
    ["/metadata/uid", "/data", "/binaryData", "/type", "/metadata/labels/team", keys]
        .map(|at| object.pointer(at).cloned())
}

/// Sets the sources' key `token`, and waits until every target has it.
pub(crate) fn rotate(s: &Scenario, token: &str) {
    for (kind, field) in KINDS.into_iter().zip(["stringData", "data"]) {
        s.patch(&format!("{kind} source"), json!({field: {"token": token}}));
        TARGETS.iter().for_each(|it| drop(s.wait_until(&format!("{kind} {it}"), |it| text(it, "token") == token)));
    }
}

/// Has killick serve them through one change, and stops it.
pub(crate) fn take_over(s: &Scenario) {
    let before = targets(s);
    let mut operator = s.start();
    eventually("every target to be marked", || {
        targets(s).iter().all(|it| it["metadata"]["labels"]["killick.dev/managed"].is_string())
    });
    assert_eq!(targets(s).iter().map(essence).collect::<Vec<_>>(), before.iter().map(essence).collect::<Vec<_>>());
    rotate(s, "from killick");
    assert!(targets(s).chunks(3).all(|it| text(&it[0], "own") == "kept" && text(&it[2], "own") == "kept"));
    operator.stop();
}
