//! clustersecret.io's ClusterSecret.

use serde_json::{Value, json};

use super::*;

const FINALIZER: &str = "kopf.zalando.org/KopfFinalizerMarker";

fn apply(s: &Scenario, name: &str, mut object: Value) -> Value {
    object["apiVersion"] = "clustersecret.io/v1".into();
    object["kind"] = "ClusterSecret".into();
    object["metadata"]["name"] = name.into();
    s.apply(object)
}

/// The kind has no status subresource, so there is no generation to wait for.
#[track_caller]
fn wait_synced(s: &Scenario, name: &str, reason: &str, namespaces: &[&str]) -> Value {
    let namespaces: Value = namespaces.iter().map(|name| s.expand(name)).collect();
    s.wait_until(&format!("{CLUSTER_SECRET} {name}"), |object| {
        object["status"]["create_fn"]["syncedns"] == namespaces && condition(object, "Ready")["reason"] == reason
    })
}

#[test]
fn takes_over_what_the_old_controller_left() {
    let s = Scenario::with(only(json!({"clusterSecret": true})));
    for namespace in ["$ID-prod", "$ID-production", "$ID-prod-old", "$ID-prod-foreign", "x-$ID-prod"] {
        s.namespace(namespace);
    }
    let kept_back = ["kopf.zalando.org/a", "kubectl.kubernetes.io/a", "argocd.argoproj.io/a", "meta.helm.sh/a"];
    let mut annotations = json!(BTreeMap::from(kept_back.map(|key| (key, "x"))));
    annotations["note"] = "passed on".into();
    let owner = apply(
        &s,
        "$ID",
        json!({
            "metadata": {"labels": {"team": "x", "app.kubernetes.io/name": "x"}, "annotations": annotations},
            "matchNamespace": ["$ID-prod"], "avoidNamespaces": [".*-old"], "type": "example.com/token",
            "data": {"token": "TUFS\nS0VS\n"},
        }),
    );
    s.patch(
        &format!("{CLUSTER_SECRET} $ID"),
        json!({
            "metadata": {"finalizers": [FINALIZER, "example.com/other"]},
            "status": {"create_fn": {"syncedns": ["$ID-prod", "$ID-prod-foreign"]}, "kopf": {"progress": {}}},
        }),
    );
    let old = s.apply(
        "
        apiVersion: v1
        kind: Secret
        metadata:
          name: $ID
          namespace: $ID-prod
          labels: {clustersecret.io: 'true', team: x}
          annotations: {clustersecret.io/created-by: ClusterSecrets, clustersecret.io/version: 0.0.14, note: passed on}
        type: example.com/token
        stringData: {token: MARKER}
        ",
    );
    let foreign = s.apply(
        "{apiVersion: v1, kind: Secret, metadata: {name: $ID, namespace: $ID-prod-foreign}, stringData: {a: b}}",
    );

    let mut operator = s.start();
    wait_synced(&s, "$ID", "TargetConflict", &["$ID-prod", "$ID-production"]);
    s.wait_until(&format!("{CLUSTER_SECRET} $ID"), |it| it["metadata"]["finalizers"] == json!(["example.com/other"]));
    assert_eq!(assert_taken_over(&s, &old)["metadata"]["ownerReferences"], controlled_by(&owner));
    assert_eq!(s.object("Secret $ID-prod-foreign/$ID"), foreign);
    let fresh = s.object("Secret $ID-production/$ID");
    let (labels, annotations) = (&fresh["metadata"]["labels"], &fresh["metadata"]["annotations"]);
    assert_eq!((&fresh["type"], &fresh["data"]), (&old["type"], &old["data"]));
    assert_eq!(
        [&labels["clustersecret.io"], &labels["team"], &labels["app.kubernetes.io/name"]],
        [&json!("true"), &json!("x"), &Value::Null]
    );
    assert_eq!([&annotations["clustersecret.io/created-by"], &annotations["note"]], ["ClusterSecrets", "passed on"]);
    assert!(kept_back.iter().all(|key| annotations.get(key).is_none()), "{annotations}");

    s.delete("Secret $ID-prod-foreign/$ID");
    let all = ["$ID-prod", "$ID-prod-foreign", "$ID-production"];
    wait_synced(&s, "$ID", "Synced", &all);
    eventually("the Event", || s.events("$ID").iter().any(|event| event["reason"] == "Synced"));
    assert_restart_writes_nothing(&s, &mut operator);

    let change = |patch: Value| s.patch(&format!("{CLUSTER_SECRET} $ID"), patch);
    change(json!({"metadata": {"labels": {"team": "y"}}}));
    s.wait_until("Secret $ID-prod/$ID", |copy| copy["metadata"]["labels"]["team"] == "y");
    change(json!({"matchNamespace": ["*"]}));
    let status = wait_synced(&s, "$ID", "InvalidSpec", &all);
    assert!(condition(&status, "Ready")["message"].as_str().unwrap().contains("matchNamespace"), "{status}");
    assert_eq!(s.list("Secret?fieldSelector=metadata.name=$ID").len(), 3);

    // This one is valid, but backtracks too much to say whether it matches a long name.
    let long = format!("$ID-prod-{}", "a".repeat(40));
    s.namespace(&long);
    change(json!({"matchNamespace": ["$ID-prod-a"]}));
    wait_synced(&s, "$ID", "Synced", &[&long]);
    change(json!({"matchNamespace": ["$ID-prod$", r"$ID-prod-(a|aa|(?=a)a)*\1x"]}));
    wait_synced(&s, "$ID", "Synced", &["$ID-prod"]);
    s.object(&format!("Secret {long}/$ID"));

    change(json!({"matchNamespace": ["$ID-(?!prod$|prod-[fa])"], "avoidNamespaces": null}));
    wait_synced(&s, "$ID", "Synced", &["$ID-prod-old", "$ID-production"]);
    s.wait_gone("Secret $ID-prod/$ID");
    change(json!({"data": {"token": "MARKER!"}}));
    let status = wait_synced(&s, "$ID", "InvalidSpec", &["$ID-prod-old", "$ID-production"]);
    assert!(!status["status"].to_string().contains("MARKER") && !operator.log().contains("MARKER"));
    change(json!({"matchNamespace": [], "data": {"token": "YQ=="}}));
    wait_synced(&s, "$ID", "Synced", &[]);
    s.wait_gone("Secret $ID-production/$ID");
    change(json!({"metadata": {"finalizers": null}}));
}

#[test]
fn follows_a_source_replaces_on_request_and_does_not_hold_up_a_deletion() {
    let s = Scenario::with(only(json!({"clusterSecret": true, "replaceExisting": true})));
    s.namespace("$ID-a");
    s.namespace("$ID-b");
    let foreign =
        s.apply("{apiVersion: v1, kind: Secret, metadata: {name: $ID, namespace: $ID-a}, stringData: {mine: x}}");
    s.apply("{apiVersion: v1, kind: Secret, metadata: {name: $ID, namespace: $ID-b}, type: example.com/other}");
    let reference = json!({"namespace": "$ID", "name": "$ID", "keys": ["a", "unknown"]});
    apply(&s, "$ID", json!({"matchNamespace": ["$ID"], "data": {"valueFrom": {"secretKeyRef": reference}}}));

    // Deleted while no controller ran: the finalizer holds it, and its old copy has no ownerReference.
    apply(&s, "$ID-deleted", json!({"matchNamespace": ["$ID-a"], "data": {"a": "YQ=="}}));
    s.patch(&format!("{CLUSTER_SECRET} $ID-deleted"), json!({"metadata": {"finalizers": [FINALIZER]}}));
    s.delete(&format!("{CLUSTER_SECRET} $ID-deleted"));

    let _operator = s.start();
    s.wait_gone(&format!("{CLUSTER_SECRET} $ID-deleted"));
    wait_synced(&s, "$ID", "SourceNotFound", &[]);
    let source = s.apply(
        "{apiVersion: v1, kind: Secret, metadata: {name: $ID}, type: example.com/source, stringData: {a: one, b: two}}",
    );
    wait_synced(&s, "$ID", "Synced", &["$ID-a", "$ID-b"]);
    for copy in ["Secret $ID-a/$ID", "Secret $ID-b/$ID"].map(|copy| s.object(copy)) {
        assert_eq!((&copy["type"], &copy["data"]), (&json!("Opaque"), &json!({"a": "b25l"})));
    }
    assert_eq!(s.object("Secret $ID-a/$ID")["metadata"]["uid"], foreign["metadata"]["uid"]);
    assert_eq!(s.object("Secret $ID/$ID"), source);

    s.patch("Secret $ID/$ID", json!({"stringData": {"a": "changed"}}));
    s.wait_until("Secret $ID-a/$ID", |copy| text(copy, "a") == "changed");
    s.patch(&format!("{CLUSTER_SECRET} $ID"), json!({"data": {"valueFrom": {"secretKeyRef": {"keys": null}}}}));
    s.wait_until("Secret $ID-a/$ID", |copy| text(copy, "b") == "two");
    s.delete(&format!("{CLUSTER_SECRET} $ID"));
    s.wait_gone("Secret $ID-a/$ID");
}

#[test]
fn old_copies_go_where_the_old_controller_would_have_removed_them() {
    let s = Scenario::with(only(json!({"clusterSecret": true, "blockedLabels": ["team"]})));
    s.tenants("abcd");
    let metadata = json!({"labels": {"team": "x", "app.kubernetes.io/name": "x"}, "finalizers": [FINALIZER]});
    let status = json!({"create_fn": {"syncedns": ["$ID-a", "$ID-b", "$ID-c"]}});
    // The source of the last is missing, so none of its copies is written.
    let absent = json!({"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": "absent"}}});
    for (name, data) in
        [("$ID-narrowed", json!({"a": "YQ=="})), ("$ID-deleted", json!({"a": "YQ=="})), ("$ID-broken", absent)]
    {
        apply(&s, name, json!({"metadata": metadata, "matchNamespace": ["$ID-a"], "data": data, "status": status}));
        let marks = json!({"annotations": {"clustersecret.io/created-by": "ClusterSecrets"}});
        // In `c` is someone's own Secret, and in `d` a clone that the old controller never wrote.
        for (letter, metadata) in [("a", &marks), ("b", &marks), ("c", &json!({})), ("d", &marks)] {
            s.put(&format!("Secret $ID-{letter}/{name}"), json!({"metadata": metadata, "data": {"a": "YQ=="}}));
        }
    }
    s.delete(&format!("{CLUSTER_SECRET} $ID-deleted"));
    let _operator = s.start();
    let assert_left = |name: &str, letters: &str| {
        eventually(name, || {
            let copies = s.list(&format!("Secret?fieldSelector=metadata.name={name}"));
            let left: String =
                copies.iter().filter_map(|it| it["metadata"]["namespace"].as_str()?.chars().last()).collect();
            (left == letters).then_some(()).ok_or(left)
        });
    };
    assert_left("$ID-narrowed", "acd");
    assert_left("$ID-deleted", "cd");
    assert_left("$ID-broken", "acd");
    s.wait_gone(&format!("{CLUSTER_SECRET} $ID-deleted"));
    s.delete(&format!("{CLUSTER_SECRET} $ID-broken"));
    assert_left("$ID-broken", "cd");
    s.wait_until(&format!("{CLUSTER_SECRET} $ID-narrowed"), |it| it["metadata"]["finalizers"].is_null());
    let labels = &s.object("Secret $ID-a/$ID-narrowed")["metadata"]["labels"];
    assert!(labels["team"].is_null() && labels["app.kubernetes.io/name"] == "x", "{labels}");
}
