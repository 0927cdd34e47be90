//! From drop-in to native, by the steps of `docs/migrate.md`.

use std::fs::read_to_string;

use serde_json::json;

use super::*;

#[test]
fn following_the_docs_no_copy_is_ever_deleted_or_empty() {
    let compat = json!({"trustManager": true, "secretgen": true, "clusterSecret": true, "trustNamespace": "$ID"});
    let s = Scenario::with(json!({"compat": compat}));
    s.namespace_with("$ID-team-a", json!({"labels": {"trust": "$ID"}}));
    // The examples, under names that no other test uses.
    let example = |name: &str| {
        let text = read_to_string(repository(&format!("examples/drop-in/{name}.yaml"))).unwrap();
        let text = text.replace("team-", "$ID-team-").replace("trust: enabled", "trust: $ID");
        text.replace("name: example-", "name: $ID-")
    };
    s.apply(
        "{apiVersion: v1, kind: Secret, metadata: {name: postgres, namespace: $ID-team-a}, stringData: {password: x}}",
    );
    s.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "company-roots"}, "data": {"ca.crt": certificate_file("clean.pem")}}));
    for name in ["trust-manager", "secretgen", "cluster-secret"] {
        s.apply(example(name));
    }
    let _operator = s.start();
    let copies = ["ConfigMap $ID-team-a/$ID-roots", "Secret $ID-team-a/$ID-database", "Secret $ID-team-a/$ID-token"];
    let before = copies.map(|copy| s.wait_exists(copy));
    for (kind, name) in [("Bundle", "$ID-roots"), ("SecretTemplate", "$ID-database"), ("ClusterSecret", "$ID-token")] {
        eventually("status to show it as ready", || {
            let table = s.killick(&["status"]).stdout;
            let row = table.lines().find(|row| row.contains(kind) && row.contains(&s.expand(name)));
            row.filter(|row| row.contains("Ready")).map(drop).ok_or(table.clone())
        });
    }
    let why = s.killick(&["why", "secret/$ID-token", "-n", "$ID-team-a"]).ok();
    assert!(why.contains(&s.expand("ClusterSecret.clustersecret.io $ID-token")), "{why}");
    let watches = ["ConfigMap $ID-team-a", "Secret $ID-team-a"].map(|kind| s.watch(kind));

    let old = [
        "bundles.trust.cert-manager.io/$ID-roots",
        "secrettemplates.secretgen.carvel.dev/$ID-database",
        "clustersecrets.clustersecret.io/$ID-token",
    ];
    let kubectl = |args: &[&[&str]]| s.kubectl(&args.concat()).ok();
    s.write("old.yaml", kubectl(&[&["get", "-n", "$ID-team-a", "-o", "yaml"], &old]));
    s.write("new.yaml", s.killick(&["migrate", "-f", "old.yaml", "--trust-namespace", "$ID", "-n", "$ID"]).ok());
    s.killick(&["lint", "-f", "new.yaml"]).ok();
    kubectl(&[&["apply", "-f", "new.yaml"]]);
    let new = ["ClusterBundle $ID-roots", "SecretTemplate $ID-team-a/$ID-database", "ClusterSecret $ID-token"];
    let owners = new.map(|owner| s.wait_ready(owner));
    for (copy, owner) in copies.iter().zip(&owners) {
        assert_eq!(s.object(copy)["metadata"]["ownerReferences"], controlled_by(owner), "{copy}");
    }

    // The old objects leave the copies alone, even when they change, and report no conflict.
    s.patch(&format!("{BUNDLE} $ID-roots"), json!({"spec": {"target": {"configMap": {"key": "unused.pem"}}}}));
    s.wait_condition(&format!("{BUNDLE} $ID-roots"), "Synced", "True");
    s.patch(
        &format!("{TEMPLATE} $ID-team-a/$ID-database"),
        json!({"spec": {"template": {"stringData": {"unused": ""}}}}),
    );
    s.wait_condition(&format!("{TEMPLATE} $ID-team-a/$ID-database"), "ReconcileSucceeded", "True");

    // A foreground deletion ends only when the garbage collector has dealt with all that the object owned.
    kubectl(&[&["delete", "-n", "$ID-team-a", "--cascade=foreground"], &old]);
    s.patch("ClusterBundle $ID-roots", json!({"spec": {"target": {"adoptPredecessor": null}}}));
    s.wait_ready("ClusterBundle $ID-roots");

    for (copy, before) in copies.iter().zip(&before) {
        let after = s.object(copy);
        assert_eq!(after["metadata"]["uid"], before["metadata"]["uid"]);
        assert_eq!(after["binaryData"], before["binaryData"]);
        for key in before["data"].as_object().unwrap().keys() {
            assert_eq!(text(&after, key).trim_end(), text(before, key).trim_end(), "{copy}");
        }
    }
    s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: last, namespace: $ID-team-a}}");
    s.apply("{apiVersion: v1, kind: Secret, metadata: {name: last, namespace: $ID-team-a}}");
    let until_last = |watch: std::sync::mpsc::Receiver<Value>| {
        watch.into_iter().take_while(|event| event["object"]["metadata"]["name"] != "last")
    };
    let events: Vec<_> = watches.into_iter().flat_map(until_last).collect();
    assert_eq!(events.len(), copies.len(), "one write a copy: {events:#?}");
    for event in events {
        assert!(event["type"] == "MODIFIED" && event["object"]["data"].is_object(), "{event}");
    }
    kubectl(&[&["delete", "-f", "new.yaml"]]);
}

#[test]
fn copies_go_back_to_the_old_object_once_the_native_one_is_deleted_and_leaves_them() {
    let s = Scenario::with(json!({"compat": {"clusterSecret": true}}));
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.apply(json!({
        "apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "metadata": {"name": "$ID"},
        "matchNamespace": ["$ID-a"], "data": {"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": "source"}}},
    }));
    let before = s.wait_token("$ID-a/$ID", "one");
    s.cluster_secret("$ID", json!({"name": "$ID", "adoptExisting": true, "deletionPolicy": "Retain"}));
    s.wait_ready("ClusterSecret $ID");
    s.delete("ClusterSecret $ID");
    s.set_source("two");
    assert_eq!(s.wait_token("$ID-a/$ID", "two")["metadata"]["uid"], before["metadata"]["uid"]);
}

#[test]
fn a_migrated_object_takes_only_the_old_tools_copies_and_none_that_holds_others_keys() {
    let s = Scenario::new();
    s.tenants("abcd");
    let pem = certificate_file("clean.pem");
    let copy = |kind: &str, namespace: &str, metadata: &Value, data: Value| {
        let field = if kind == "Secret" { "stringData" } else { "data" };
        s.put(&format!("{kind} $ID-{namespace}/$ID"), json!({"metadata": metadata, field: data}))
    };
    let annotated = json!({"annotations": {"clustersecret.io/created-by": "ClusterSecrets"}});
    let labelled = |bundle: &str| json!({"labels": {"trust.cert-manager.io/bundle": bundle}});
    let taken = [
        copy("Secret", "a", &annotated, json!({"token": "old"})),
        copy("ConfigMap", "a", &labelled("$ID"), json!({"ca.pem": "old"})),
    ];
    let left = [
        copy("Secret", "b", &json!({}), json!({"token": "a tenant's"})),
        copy("Secret", "c", &annotated, json!({"token": "old", "added": "a tenant's"})),
        copy("ConfigMap", "b", &json!({}), json!({"ca.pem": "a tenant's"})),
        copy("ConfigMap", "c", &labelled("$ID"), json!({"ca.pem": "old", "added": "a tenant's"})),
        copy("ConfigMap", "d", &labelled("another"), json!({"ca.pem": "another Bundle's"})),
    ];
    let metadata = json!({"name": "$ID", "labels": {"killick.dev/instance": "$ID"}});
    let old = json!([
        {"apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "metadata": metadata, "matchNamespace": ["$ID-"], "data": {"token": "bmV3"}},
        {"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": metadata,
         "spec": {"sources": [{"inLine": pem}], "target": {"configMap": {"key": "ca.pem"}}}},
    ]);
    s.write("old.json", s.expand(&json!({"apiVersion": "v1", "kind": "List", "items": old}).to_string()));
    s.apply(s.killick(&["migrate", "-f", "old.json", "-n", "$ID", "--target-namespaces=$ID-a,$ID-b,$ID-c,$ID-d"]).ok());
    let _operator = s.start();

    for (owner, conflicts) in [("ClusterSecret $ID", 2), ("ClusterBundle $ID", 3)] {
        let owner = s.wait_until(owner, |it| {
            it["status"]["targets"]["failures"].as_array().is_some_and(|all| all.len() == conflicts)
        });
        let failure = &owner["status"]["targets"]["failures"][1];
        assert!(failure["reason"] == "TargetConflict" && failure.to_string().contains("the key added"), "{failure}");
    }
    let place =
        |it: &Value| format!("{} {}/$ID", it["kind"].as_str().unwrap(), it["metadata"]["namespace"].as_str().unwrap());
    for old in &taken {
        let new = s.wait_until(&place(old), |new| new["data"] != old["data"]);
        assert_eq!(new["metadata"]["uid"], old["metadata"]["uid"]);
    }
    left.iter().for_each(|old| assert_eq!(s.object(&place(old)), *old));
    s.patch("Secret $ID-c/$ID", json!({"data": {"added": null}}));
    s.wait_token("$ID-c/$ID", "new");
}
