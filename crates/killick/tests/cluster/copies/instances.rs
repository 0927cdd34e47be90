use serde_json::json;

use crate::fixtures::uid;
use crate::harness::*;

#[test]
fn two_instances_keep_apart_and_an_object_moves_between_them() {
    let (s, other) = (Scenario::with(json!({"orphanGrace": "1s"})), Scenario::with(json!({"orphanGrace": "1s"})));
    let _operators = (s.start(), other.start());
    for namespace in ["$ID-a", "$ID-b"] {
        s.namespace_with(namespace, json!({"annotations": {"killick.dev/accept-from": "*"}}));
    }
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.synced_secret("share", json!({"name": "shared", "deletionPolicy": "Retain"}));
    let copies = ["$ID-a/copy", "$ID-a/shared"].map(|place| (place, s.wait_token(place, "one")));
    s.wait_token("$ID-b/shared", "one");

    other.set_source("theirs");
    other.cluster_secret("$ID", json!({"adoptExisting": true, "namespaces": {"names": [s.expand("$ID-a")]}}));
    other.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    other.delete("ClusterSecret $ID");
    let succeeded = |of: &Scenario| {
        let requests = of.operator().settled_requests().into_iter();
        requests.filter(|request| request.is_write() && request.resource == "secrets" && request.code < 300).count()
    };
    assert_eq!(succeeded(&other), 0);

    let before = succeeded(&s);
    let moved = json!({"labels": {"killick.dev/instance": other.id}});
    s.patch("ClusterSecret $ID", json!({"metadata": moved}));
    // The new instance never hears of the copy that the same edit deselects, until the old one passes it on.
    s.patch(
        "SyncedSecret share",
        json!({"metadata": moved, "spec": {"target": {"namespaces": {"exclude": ["$ID-b"]}}}}),
    );
    s.wait_gone("Secret $ID-b/shared");
    s.set_source("two");
    for (place, before) in copies {
        let after = s.wait_token(place, "two");
        assert_eq!(
            (uid(&after), &after["metadata"]["labels"]["killick.dev/instance"]),
            (uid(&before), &json!(other.id))
        );
    }
    // With so short a grace time, the old instance may be the one to relabel each of the SyncedSecret's and
    // ClusterSecret's four copies. It does nothing else.
    assert!(succeeded(&s) <= before + 4);
}
