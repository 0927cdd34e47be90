//! Objects of the receiver's that ask to be filled.

use std::fs;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, names, root, uid};
use crate::harness::*;

const FILL_FROM: &str = "killick.dev/fill-from";

/// It has the scenario's instance label, by which that instance tells it when it is not served.
fn ask(s: &Scenario, reference: &str, owner: &str, mut fields: Value) -> Value {
    fields["metadata"] = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": {FILL_FROM: owner}});
    s.put(reference, fields)
}

fn offer(s: &Scenario, names: &[&str]) {
    s.synced_secret("gateway", json!({"onRequest": true, "namespaces": {"names": names}}));
}

const OWNER: &str = "SyncedSecret/$ID/gateway";

fn is_unmarked(object: &Value) -> bool {
    let metadata = &object["metadata"];
    metadata["labels"]["killick.dev/managed"].is_null() && metadata["annotations"]["killick.dev/owner"].is_null()
}

#[test]
fn only_killicks_keys_come_and_go_and_the_object_stays() {
    let s = Scenario::new();
    s.tenants("abc");
    s.set_source("one");
    // It is there before any operator watches.
    let made = ask(&s, "Secret $ID-a/mine", OWNER, json!({"stringData": {"own": "kept"}}));
    let mut operator = s.start();
    offer(&s, &["$ID-a", "$ID-b", "$ID-c"]);
    assert_eq!(s.wait_ready("SyncedSecret gateway")["status"]["targets"]["synced"], 1);
    let filled = s.wait_token("$ID-a/mine", "one");
    assert_eq!(filled["metadata"]["annotations"]["killick.dev/keys"], "token");
    assert_eq!((&filled["metadata"]["ownerReferences"], s.get("Secret $ID-a/copy")), (&Value::Null, None));
    assert_mentions(&s.killick(&["why", "secret/mine", "-n", "$ID-a"]).ok(), &["Current"]);

    s.patch(
        "Secret $ID-a/mine",
        json!({"metadata": {"labels": null}, "stringData": {"token": "edited", "own": "changed"}}),
    );
    assert_eq!(text(&s.wait_token("$ID-a/mine", "one"), "own"), "changed");
    for namespace in ["b", "c"] {
        ask(&s, &format!("Secret $ID-{namespace}/mine"), OWNER, json!({}));
        s.wait_token(&format!("$ID-{namespace}/mine"), "one");
    }
    s.put("Secret source", json!({"stringData": {"token": "two", "extra": "x"}}));
    s.killick(&["wait", "syncedsecret/gateway"]).ok();
    assert_eq!(text(&s.object("Secret $ID-a/mine"), "extra"), "x");
    assert!(
        s.notes("gateway", "Delivered").iter().chain(&s.notes("gateway", "Repaired")).all(|note| !note.contains("own"))
    );

    // While no operator runs, one receiver withdraws, one is deselected, and the source loses a key.
    operator.stop();
    s.patch("Secret $ID-b/mine", json!({"metadata": {"annotations": {FILL_FROM: null}}}));
    offer(&s, &["$ID-a", "$ID-b"]);
    s.patch("Secret source", json!({"data": {"extra": null}}));
    assert_mentions(&s.killick(&["diff", "--all"]).stdout, &[&s.expand("$ID-c")]);
    let _operator = s.start();
    assert_eq!(text(&s.wait_until("Secret $ID-b/mine", is_unmarked), "token"), "two");
    assert_eq!(s.wait_until("Secret $ID-c/mine", is_unmarked)["data"], Value::Null);
    s.wait_until("Secret $ID-a/mine", |it| it["data"]["extra"].is_null());

    s.delete("SyncedSecret gateway");
    let left = s.wait_until("Secret $ID-a/mine", is_unmarked);
    assert_eq!((uid(&left), &left["data"]), (uid(&made), &json!({"own": "Y2hhbmdlZA=="})));
    assert!(s.operator().settled_requests().iter().all(|request| request.verb != "delete"));
}

#[test]
fn a_request_that_is_not_served_tells_nothing_and_fails_no_owner() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    offer(&s, &["$ID-a"]);
    s.cluster_secret("$ID", json!({}));
    let requests =
        [("b", "stranger", OWNER), ("b", "absent", "SyncedSecret/$ID/gateway2"), ("a", "pushing", "ClusterSecret/$ID")];
    let made =
        requests.map(|(namespace, name, owner)| ask(&s, &format!("Secret $ID-{namespace}/{name}"), owner, json!({})));
    ask(&s, "ConfigMap $ID-a/other-kind", OWNER, json!({}));
    ask(&s, "Secret $ID-a/malformed", "gateway", json!({}));
    let [stranger, absent, ..] =
        ["stranger", "absent", "pushing", "other-kind"].map(|name| s.wait_note(name, "NotFilled", ""));
    assert_eq!(stranger, absent.replace("gateway2", "gateway"));
    s.wait_note("malformed", "InvalidAnnotation", FILL_FROM);
    for ((namespace, name, _), made) in requests.into_iter().zip(made) {
        assert_eq!(s.object(&format!("Secret $ID-{namespace}/{name}")), made);
    }
    assert_eq!(s.wait_ready("SyncedSecret gateway")["status"]["targets"]["desired"], 0);
    s.wait_ready("ClusterSecret $ID");

    let why = |who: &Api, namespace, name| who.killick(&["why", &format!("secret/{name}"), "-n", namespace]).stdout;
    assert_mentions(&why(&s, "$ID-b", "stranger"), &["NotSelected"]);
    assert_mentions(&why(&s, "$ID-b", "absent"), &["there is no SyncedSecret"]);
    assert_mentions(&why(&s, "$ID-a", "pushing"), &["no target.onRequest"]);
    let tenant = s.account("$ID-b/tenant");
    s.grant(&tenant, "$ID-b", "{apiGroups: [''], resources: [secrets], verbs: [get]}");
    assert_eq!(
        why(&tenant, "$ID-b", "stranger").replace("stranger", "absent"),
        why(&tenant, "$ID-b", "absent").replace("gateway2", "gateway")
    );
}

#[test]
fn the_receivers_value_and_type_are_respected() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.put("Secret source", json!({"stringData": {".dockerconfigjson": r#"{"auths": {"a": {}}}"#, "token": "one"}}));
    offer(&s, &["$ID-a"]);
    let theirs = ask(&s, "Secret $ID-a/taken", OWNER, json!({"stringData": {"token": "theirs"}}));
    s.wait_note("taken", "TargetConflict", "token");
    s.wait_condition("SyncedSecret gateway", "Ready", "TargetConflict");
    assert_eq!(s.object("Secret $ID-a/taken"), theirs);
    s.patch("Secret $ID-a/taken", json!({"stringData": {"token": ""}}));
    s.wait_token("$ID-a/taken", "one");

    ask(&s, "Secret $ID-a/frozen", OWNER, json!({"immutable": true}));
    s.wait_note("frozen", "TargetInvalid", "immutable");
    s.delete("Secret $ID-a/frozen");

    let typed = json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "{}"}});
    ask(&s, "Secret $ID-a/typed", OWNER, typed.clone());
    let filled = s.wait_token("$ID-a/typed", "one");
    assert_eq!(filled["type"], typed["type"]);
    s.patch("Secret source", json!({"stringData": {".dockerconfigjson": "no JSON"}}));
    let owner = s.wait_until("SyncedSecret gateway", |it| it["status"]["targets"]["failures"][0]["name"] == "typed");
    assert_mentions(message(&owner, "Ready"), &["JSON object"]);
    assert_eq!(s.object("Secret $ID-a/typed"), filled);
    assert!(s.operator().writes().iter().all(|write| write.code != 422));
    offer(&s, &["none"]);
    assert_eq!(s.wait_until("Secret $ID-a/typed", is_unmarked)["data"], json!({".dockerconfigjson": "e30="}));
}

#[test]
fn taking_keys_back_is_held_by_the_limit_and_retain_leaves_them() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    for name in ["one", "two"] {
        ask(&s, &format!("Secret $ID-a/{name}"), "ClusterSecret/$ID", json!({}));
    }
    s.cluster_secret("$ID", json!({"onRequest": true, "removalLimit": 1}));
    s.wait_ready("ClusterSecret $ID");
    s.cluster_secret("$ID", json!({"onRequest": true, "removalLimit": 1, "namespaces": {"names": ["typo"]}}));
    assert_eq!(s.wait_condition("ClusterSecret $ID", "Ready", "RemovalHeld")["status"]["targets"]["held"], 2);
    s.cluster_secret("$ID", json!({"onRequest": true, "deletionPolicy": "Retain"}));
    s.wait_until("ClusterSecret $ID", |it| it["status"]["deletionPolicy"] == "Retain");
    s.delete("ClusterSecret $ID");

    // The one that is pointed at another owner changes its keys in one write.
    s.put("Secret other", json!({"stringData": {"password": "x"}}));
    s.put(
        "SyncedSecret gateway",
        json!({"spec": {"source": {"name": "other"}, "target": {"onRequest": true, "namespaces": {"names": ["*"]}}}}),
    );
    ask(&s, "Secret $ID-a/two", OWNER, json!({}));
    s.wait_until("Secret $ID-a/two", |it| it["data"] == json!({"password": "eA=="}));
    assert_eq!(text(&s.object("Secret $ID-a/one"), "token"), "one");
}

#[test]
fn a_copy_becomes_a_placeholder_in_place() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let before = s.patch("Secret $ID-a/copy", json!({"metadata": {"annotations": {FILL_FROM: "ClusterSecret/$ID"}}}));
    s.cluster_secret("$ID", json!({"onRequest": true}));
    s.wait_gone("Secret $ID-b/copy");
    let after = s.wait_until("Secret $ID-a/copy", |it| it["metadata"]["ownerReferences"].is_null());
    assert_eq!((uid(&after), &after["data"]), (uid(&before), &before["data"]));
}

#[test]
fn neither_helm_nor_kubectl_empties_one() {
    let s = Scenario::new();
    let mut operator = s.start();
    let target = json!({"onRequest": true, "namespaces": {"names": ["$ID"]}, "configMap": [{"key": "git.example"}]});
    s.put("ClusterBundle $ID", json!({"spec": {"sources": [{"inline": root("A")}], "target": target}}));
    let manifest = |name: &str, own: &str| {
        let metadata = json!({"name": name, "annotations": {FILL_FROM: s.expand("ClusterBundle/$ID")}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"own": own}}).to_string()
    };
    fs::create_dir_all(s.folder.join("chart/templates")).unwrap();
    s.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    let apply = |own: &str| {
        s.write("chart/templates/certs.yaml", manifest("helm", own));
        s.tool(Tool::Helm, &["upgrade", "--install", "release", "./chart"]).ok();
        for (name, flag) in [("client", "--server-side=false"), ("server", "--server-side")] {
            s.write("certs.json", manifest(name, own));
            s.kubectl(&["apply", flag, "-f", "certs.json"]).ok();
        }
    };
    let is_filled = |it: &Value| names(&text(it, "git.example")) == ["A"];
    let all = ["ConfigMap helm", "ConfigMap client", "ConfigMap server"];
    apply("1");
    all.iter().for_each(|it| drop(s.wait_until(it, is_filled)));
    s.wait_ready("ClusterBundle $ID");
    s.killick(&["why", "configmap/helm"]).ok();
    // With no operator, nothing could fill them again.
    operator.stop();
    apply("2");
    assert!(all.map(|it| s.object(it)).iter().all(|it| is_filled(it) && text(it, "own") == "2"));
}

#[test]
fn random_edits_and_kills_delete_none_and_change_no_key_of_theirs() {
    let (s, mut random) = (Scenario::new(), fastrand::Rng::with_seed(18));
    let mut operator = s.start();
    s.tenants("abc");
    s.set_source("0");
    let places = ["a", "b", "c"].map(|it| format!("Secret $ID-{it}/copy"));
    let events = s.watch("Secret?labelSelector=of=$ID");
    for place in &places {
        s.put(place, json!({"metadata": {"labels": {"of": "$ID"}}, "stringData": {"own": "kept"}}));
    }
    for step in 0..60 {
        let place = &places[random.usize(..3)];
        match random.u8(..12) {
            0..=2 => drop(s.patch(place, json!({"metadata": {"annotations": {FILL_FROM: "ClusterSecret/$ID"}}}))),
            3 => drop(s.patch(place, json!({"metadata": {"annotations": {FILL_FROM: null}}, "data": {"token": null}}))),
            4..=7 => {
                let names = [["$ID-*"], ["$ID-*"], ["$ID-a"]][random.usize(..3)];
                s.cluster_secret("$ID", json!({"onRequest": random.u8(..4) > 0, "namespaces": {"names": names}}));
            }
            8 => drop(s.send("DELETE", "ClusterSecret $ID", &Value::Null)),
            9 => {
                operator.kill();
                drop(s.send("DELETE", "Lease killick-$ID", &Value::Null));
                operator = s.start();
                eventually("it to lead", || crate::fixtures::leads(&operator));
            }
            _ => drop(s.set_source(&step.to_string())),
        }
    }
    s.cluster_secret("$ID", json!({"onRequest": true}));
    s.set_source("last");
    for place in &places {
        s.patch(place, json!({"metadata": {"annotations": {FILL_FROM: "ClusterSecret/$ID"}}, "data": {"token": null}}));
        s.wait_until(place, |it| text(it, "token") == "last");
    }
    let seen: Vec<_> = events.try_iter().collect();
    assert!(seen.len() > 20 && seen.iter().all(|it| it["type"] != "DELETED" && text(&it["object"], "own") == "kept"));
}
