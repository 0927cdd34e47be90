use killick_api::dialect::reflector::*;
use serde_json::{Value, json};

use super::{annotation, scenario, secret, token, wait_status};
use crate::fixtures::{assert_mentions, uid};
use crate::harness::*;

fn pushing(namespaces: &str) -> Value {
    json!({ALLOWED: "true", AUTO_ENABLED: "true", AUTO_NAMESPACES: namespaces})
}

#[test]
fn a_push_has_reflectors_marks_and_leaves_others_objects_238_295_560() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.tenants("abcd");
    let unmarked = s.put("Secret $ID-c/it", json!({"stringData": token("theirs")}));
    let pulling =
        ["b", "d"].map(|it| secret(&s, &format!("$ID-{it}/it"), json!({REFLECTS: "$ID/it"}), json!({"old": "x"})));
    let source = secret(&s, "it", pushing("$ID-[abc]"), token("one"));
    let copy = s.wait_token("$ID-a/it", "one");
    assert_eq!([REFLECTS, AUTO_REFLECTS].map(|it| annotation(&copy, it)), [&s.expand("$ID/it"), "True"]);
    assert_eq!(source["metadata"]["resourceVersion"], annotation(&copy, VERSION));
    assert!(annotation(&copy, TIME).parse::<jiff::Timestamp>().is_ok());
    for namespace in ["$ID-b", "$ID-d"] {
        let pulled = s.wait_token(&format!("{namespace}/it"), "one");
        assert_eq!((annotation(&pulled, AUTO_REFLECTS), &pulled["data"]), ("False", &source["data"]));
    }
    assert_eq!(wait_status(&s, "it", "TargetConflict")["targets"]["synced"], 3);
    s.delete("Secret $ID-a/it");
    s.wait_token("$ID-a/it", "one");
    s.patch("Secret $ID-a/it", json!({"metadata": {"annotations": {VERSION: ""}}}));
    s.wait_until("Secret $ID-a/it", |it| annotation(it, VERSION) == annotation(&copy, VERSION));

    s.patch("Secret it", json!({"metadata": {"annotations": {AUTO_ENABLED: "false"}}}));
    s.wait_gone("Secret $ID-a/it");
    wait_status(&s, "it", "Ready");
    eventually("the stored status to go", || {
        s.list("ConfigMap $ID?labelSelector=killick.dev/status")
            .iter()
            .all(|it| !it.to_string().contains("TargetConflict"))
    });
    s.delete("Secret it");
    for made in pulling {
        let reference = format!("Secret {}/it", made["metadata"]["namespace"].as_str().unwrap());
        let left = s.wait_until(&reference, |it| annotation(it, "killick.dev/owner").is_empty());
        assert_eq!((uid(&left), text(&left, "token")), (uid(&made), "one".into()));
    }
    assert_eq!(s.object("Secret $ID-c/it"), unmarked);
}

#[test]
fn a_bad_pattern_fails_its_source_alone_and_removes_nothing_423() {
    let s = scenario(json!({}));
    let operator = s.start();
    let long = format!("$ID-{}", "a".repeat(50));
    s.namespace(&long);
    for name in ["bad", "good"] {
        secret(&s, name, pushing("(?=$ID-).*"), token("one"));
        s.wait_token(&format!("{long}/{name}"), "one");
    }
    for (step, bad) in
        [(AUTO_NAMESPACES, "*"), (AUTO_NAMESPACES, "$ID-((?=a)a+)+b"), (AUTO_SELECTOR, "a b")].into_iter().enumerate()
    {
        let mut annotations = pushing("none");
        annotations[bad.0] = json!(bad.1);
        secret(&s, "bad", annotations, token("two"));
        eventually("the fault", || {
            wait_status(&s, "bad", "InvalidAnnotation")["message"].to_string().contains(&s.expand(bad.1))
        });
        secret(&s, "good", pushing("$ID-.*"), token(&step.to_string()));
        s.wait_token(&format!("{long}/good"), &step.to_string());
        assert_eq!(text(&s.object(&format!("Secret {long}/bad")), "token"), "one");
    }
    s.wait_note("bad", "InvalidAnnotation", AUTO_NAMESPACES);
    let is_failing =
        |line: &str| line.starts_with("killick_object_ready{") && line.contains("name=\"bad\"") && line.ends_with(" 0");
    assert!(operator.http("/metrics").1.lines().any(is_failing));
}

#[test]
fn a_deleted_source_takes_its_copies_within_the_limit_also_after_downtime_485() {
    let s = scenario(json!({}));
    let mut operator = s.start();
    s.tenants("abcdefghijkl");
    secret(&s, "many", pushing("$ID-.*"), token("one"));
    secret(&s, "few", pushing("$ID-a"), token("one"));
    s.killick(&["wait", "secret/many"]).ok();
    s.wait_token("$ID-a/few", "one");
    let copies = || s.list("Secret?fieldSelector=metadata.name=many&labelSelector=killick.dev/instance=$ID").len();
    s.write("many.json", json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "many"}}).to_string());
    assert_mentions(&s.killick(&["diff", "--delete", "-f", "many.json"]).stdout, &["remove", "held"]);
    operator.stop();
    s.delete("Secret many");
    s.delete("Secret few");
    let _operator = s.start();
    s.wait_gone("Secret $ID-a/few");
    assert_eq!((wait_status(&s, "many", "RemovalHeld")["targets"]["held"].as_u64(), copies()), (Some(12), 12));
    s.killick(&["approve", "secret/many", "--yes"]).ok();
    eventually("all to go", || copies() == 0 && s.list("ConfigMap $ID?labelSelector=killick.dev/status").is_empty());
}

#[test]
fn excluded_namespaces_and_helm_releases_are_not_watched() {
    let s = scenario(json!({"excludedNamespaces": ["*-X?"], "pushFrom": ["$ID*"]}));
    let _operator = s.start();
    s.namespace("$ID-x1");
    s.tenants("a");
    let pulling = secret(&s, "$ID-x1/pulling", json!({REFLECTS: "$ID/it"}), json!({}));
    secret(&s, "$ID-x1/excluded", pushing("$ID-a"), token("one"));
    let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": pushing("$ID-a")});
    s.put("Secret release", json!({"metadata": metadata, "type": "helm.sh/release.v1", "stringData": token("one")}));
    secret(&s, "it", pushing("$ID-.*"), token("one"));
    s.wait_token("$ID-x1/it", "one");
    s.wait_note("pulling", "NotFilled", "");
    assert_eq!(s.object("Secret $ID-x1/pulling"), pulling);
    assert_eq!((s.get("Secret $ID-a/excluded"), s.get("Secret $ID-a/release")), (None, None));
}

/// With no instance, and so on a control plane of its own.
#[test]
fn reflectors_copies_are_taken_over_and_new_namespaces_get_one_478() {
    let compat = json!({"reflector": true, "pushFrom": ["*"]});
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"instance": "", "compat": compat}));
    s.tenants("ab");
    let annotated = |annotations: Value| json!({"metadata": {"annotations": annotations}, "stringData": token("one")});
    let pushed = |source: &str| {
        annotated(
            json!({REFLECTS: source, AUTO_REFLECTS: "True", VERSION: "1", TIME: "\"2026-08-04T21:27:29.12+00:00\""}),
        )
    };
    s.put("Secret it", annotated(pushing("")));
    let old = s.put("Secret $ID-a/it", pushed("$ID/it"));
    s.put("Secret $ID-a/orphan", pushed("$ID/orphan"));
    let renamed = s.put("Secret $ID-b/renamed", pushed("$ID/orphan"));
    let _operator = s.start();
    s.wait_gone("Secret $ID-a/orphan");
    let new = s.wait_until("Secret $ID-a/it", |it| !annotation(it, "killick.dev/owner").is_empty());
    assert_eq!((uid(&new), &new["data"]), (uid(&old), &old["data"]));
    assert_eq!(s.object("Secret $ID-b/renamed"), renamed);
    s.tenants("c");
    s.wait_token("$ID-c/it", "one");
}

#[test]
fn two_that_pull_from_each_other_come_to_rest() {
    let s = scenario(json!({}));
    let _operator = s.start();
    for (name, other) in [("one", "two"), ("two", "one")] {
        secret(&s, name, json!({ALLOWED: "true", REFLECTS: format!("$ID/{other}")}), token("same"));
    }
    let both =
        || ["Secret one", "Secret two"].map(|it| s.wait_until(it, |it| annotation(it, AUTO_REFLECTS) == "False"));
    let before = both();
    consistently("neither changes", std::time::Duration::from_secs(2), || both() == before);
}
