//! Runs replicator before and after killick, in push and pull mode, and saves what it first leaves in
//! `cluster/annotated/real_replicator.json`. The variable `REPLICATOR` has the path of its binary.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/annotated/real_replicator.rs"]
mod real_replicator;

use killick_api::dialect::replicator::*;
use serde_json::json;

use self::harness::*;
use self::real_replicator::{KINDS, TARGETS, essence, file, rotate, scenario, take_over, targets};

fn start_replicator(s: &Scenario) -> Operator {
    let path = std::env::var("REPLICATOR").expect("REPLICATOR is not set");
    s.spawn(&mut s.command(path, &["-kubeconfig", s.kubeconfig.to_str().unwrap(), "-status-addr", "127.0.0.1:0"]))
}

#[test]
fn killick_takes_over_from_replicator_and_hands_back() {
    let s = scenario();
    let offers = json!({TO: "$ID-a", TO_MATCHING: "selected=yes", ALLOWED: "true", ALLOWED_NAMESPACES: "$ID-c"});
    for (kind, field, binary) in [("Secret", "stringData", "data"), ("ConfigMap", "data", "binaryData")] {
        let metadata = json!({"name": "source", "labels": {"team": "a"}, "annotations": offers});
        s.apply(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: {"token": "first"}, binary: {"bytes": "AP8="}}));
        let pulling = json!({"namespace": "$ID-c", "name": "pulling", "annotations": {FROM: "$ID/source"}});
        for metadata in [pulling, json!({"namespace": "$ID-a", "name": "source"})] {
            s.apply(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: {"own": "kept"}}));
        }
    }
    let replicator = start_replicator(&s);
    rotate(&s, "from replicator");
    drop(replicator);
    record(&s);

    take_over(&s);

    let before: Vec<_> = targets(&s).iter().map(essence).collect();
    let replicator = start_replicator(&s);
    rotate(&s, "from replicator again");
    rotate(&s, "from killick");
    assert_eq!(targets(&s).iter().map(essence).collect::<Vec<_>>(), before);
    drop(replicator);
    take_over(&s);
}

/// Leaves out what the server sets, so that the objects can be applied in another cluster.
fn record(s: &Scenario) {
    let line = |reference: String| {
        let mut object = s.object(&reference);
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|field, _| ["namespace", "name", "labels", "annotations"].contains(&field.as_str()));
        object.to_string().replace(&s.id, "$ID")
    };
    let references =
        KINDS.iter().flat_map(|kind| ["source"].iter().chain(&TARGETS).map(move |it| format!("{kind} {it}")));
    std::fs::write(file(), format!("[\n{}\n]\n", references.map(line).collect::<Vec<_>>().join(",\n"))).unwrap();
}
