//! `killick wait`.

use serde_json::{Value, json};

use super::{A_WHILE, copies, native, owner};
use crate::fixtures::{assert_mentions, root};
use crate::harness::*;

fn template(name: &str, input: &str) -> Value {
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": input}});
    native(
        "SecretTemplate",
        name,
        json!({"inputResources": [input], "template": {"data": {"token": "$(.in.data.token)"}}}),
    )
}

#[test]
fn it_never_returns_while_a_copy_is_old_in_200_rounds() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({}));
    let _operator = s.start();
    s.tenants("abcdefgh");
    let set = |name: &str, token: &str| drop(s.put(&format!("Secret {name}"), json!({"stringData": {"token": token}})));
    set("plain", "first");
    set("input", "first");
    s.apply(template("source", "input"));
    s.cluster_secret("$ID-built", json!({}));
    let target = json!({"name": "direct", "namespaces": {"names": ["$ID-*"]}});
    s.apply(native(
        "ClusterSecret",
        "$ID-plain",
        json!({"source": {"namespace": "$ID", "name": "plain"}, "target": target}),
    ));
    for round in 0..200 {
        // Every round goes through the template and a copy of its Secret, and some also take a shorter way.
        let ways = [
            ("plain", "kcs/$ID-plain", "direct", 8),
            ("input", "kst/source", "source", 1),
            ("input", "kcs/$ID-built", "copy", 8),
        ];
        for (number, (source, named, copy, count)) in
            ways.into_iter().enumerate().filter(|(it, _)| *it == 2 || *it == round % 10)
        {
            let token = format!("{round}-{number}");
            set(source, &token);
            s.killick(&["wait", named]).ok();
            let held: Vec<_> = copies(&s, "Secret", copy).iter().map(|it| text(it, "token")).collect();
            assert_eq!(held, vec![token; count], "{named}");
        }
    }
}

#[test]
fn it_waits_for_a_stopped_operator_and_says_what_is_left() {
    let s = Scenario::with(json!({"compat": {"trustManager": true, "clusterSecret": true}}));
    let mut operator = s.start();
    s.tenants("a");
    let set = |version: &str| {
        s.put("Secret input", json!({"stringData": {"token": version}}));
        s.put("Secret plain", json!({"stringData": {"token": version}}));
        s.put("ConfigMap roots", json!({"data": {"ca.pem": root(version)}}));
    };
    set("one");
    s.apply(template("source", "input"));
    s.cluster_secret("$ID", json!({}));
    let target = json!({"name": "bundle", "namespaces": {"names": ["$ID-*"]}, "configMap": [{"key": "ca.jks"}]});
    s.apply(native(
        "ClusterBundle",
        "$ID",
        json!({"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}], "target": target}),
    ));
    let data = json!({"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": "plain"}}});
    s.apply(owner("clustersecret.io/v1", "ClusterSecret", "$ID", json!({"matchNamespace": ["$ID-.*"], "data": data})));
    let all = [
        ("kcs/$ID", "upstream, has yet to write"),
        ("kcb/$ID", "ConfigMap $ID-a/bundle"),
        ("csec/$ID", "Secret $ID-a/$ID"),
    ];
    all.iter().for_each(|(named, _)| drop(s.killick(&["wait", named]).ok()));

    operator.pause();
    s.tenants("b");
    assert_mentions(&s.killick(&["wait", "kcs/$ID", "--timeout=0"]).stderr, &[&s.expand("1 left: Secret $ID-b/copy")]);
    set("two");
    for (named, left) in all {
        let output = s.killick(&["wait", named, "--timeout=0"]);
        assert!(output.code == 1 && output.stderr.contains(&s.expand(left)), "{output:?}");
    }
    let mut waiting = s.spawn(&mut s.command(KILLICK, &["wait", "kcs/$ID"]));
    consistently("it waits", A_WHILE, || waiting.is_running());
    operator.resume();
    assert_eq!(waiting.wait_exit(), 0);
    assert_eq!(text(&s.object("Secret $ID-b/copy"), "token"), "two");

    // Its own copies match its source, which is no longer what it should be.
    s.patch("Secret input", json!({"data": {"token": null, "other": "YQ=="}}));
    assert_mentions(&s.killick(&["wait", "kcs/$ID", "--timeout=0"]).stderr, &["upstream: TemplateFailed"]);
}

#[test]
fn a_tenant_who_cannot_read_the_copies_can_wait_for_them() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.namespace_with("$ID-a", json!({"annotations": {"killick.dev/accept-from": "$ID"}}));
    let tenant = s.account("tenant");
    s.grant(
        &tenant,
        "$ID",
        "[{apiGroups: ['', killick.dev], resources: [secrets, syncedsecrets, secrettemplates], verbs: [get, list]}]",
    );
    s.put("Secret input", json!({"stringData": {"token": "one"}}));
    s.apply(template("source", "input"));
    s.synced_secret("shared", json!({}));
    tenant.killick(&["wait", "syncedsecret/shared"]).ok();
    s.killick(&["suspend", "kst/source"]).ok();
    s.wait_ready("SecretTemplate source");
    s.put("Secret input", json!({"stringData": {"token": "two"}}));
    assert_mentions(&tenant.killick(&["wait", "kss/shared", "--timeout=0"]).stderr, &["is suspended"]);
    s.killick(&["resume", "kst/source"]).ok();
    tenant.killick(&["wait", "kss/shared"]).ok();
    assert_eq!(text(&s.object("Secret $ID-a/copy"), "token"), "two");

    s.cluster_secret("$ID", json!({"name": "central", "namespaces": {"names": ["$ID"]}}));
    s.apply(template("downstream", "central"));
    s.killick(&["wait", "kst/downstream"]).ok();
    let output = tenant.killick(&["wait", "kst/downstream"]);
    assert!(output.code == 2 && output.stderr.contains("which you may not list"), "{output:?}");

    operator.pause();
    ["input", "source"]
        .iter()
        .for_each(|it| drop(s.patch(&format!("Secret {it}"), json!({"stringData": {"token": "three"}}))));
    assert_mentions(&tenant.killick(&["wait", "kss/shared", "--timeout=0"]).stderr, &["has not arrived"]);
}
