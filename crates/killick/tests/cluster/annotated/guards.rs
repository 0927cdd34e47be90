//! Who may push and pull.

use killick_api::dialect::{reflector, replicator};
use serde_json::{Value, json};

use super::{scenario, secret, token, wait_status};
use crate::fixtures::assert_mentions;
use crate::harness::*;

#[test]
fn only_the_listed_namespaces_push_and_no_token_is_copied() {
    let s = scenario(json!({"pushFrom": ["$ID-a"]}));
    let _operator = s.start();
    s.tenants("ab");
    let old = s.put(
        "Secret $ID-b/it",
        json!({"metadata": {"annotations": {replicator::KEYS: "token", replicator::VERSION: "1"}}}),
    );
    let pushing =
        json!({replicator::TO: "$ID-b", replicator::ALLOWED: "true", replicator::ALLOWED_NAMESPACES: "$ID-b"});
    secret(&s, "it", pushing.clone(), token("one"));
    secret(&s, "$ID-b/pulling", json!({replicator::FROM: "$ID/it"}), json!({}));
    s.wait_token("$ID-b/pulling", "one");
    assert_mentions(wait_status(&s, "it", "PushNotAllowed")["message"].as_str().unwrap(), &["compat.pushFrom"]);
    assert_eq!(s.object("Secret $ID-b/it"), old);

    let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": pushing});
    s.put(
        "Secret $ID-a/identity",
        json!({"metadata": metadata, "type": "bootstrap.kubernetes.io/token", "stringData": token("one")}),
    );
    s.wait_note("identity", "ForbiddenSecretType", "");
    assert_eq!(s.get("Secret $ID-b/identity"), None);
    let push_from = s.killick(&["doctor", "-o", "json"]).json()["pushFrom"].take();
    assert!(
        ["$ID", "$ID-a"].iter().all(|it| push_from.as_array().unwrap().contains(&json!(s.expand(it)))),
        "{push_from}"
    );
}

#[test]
fn the_policies_lend_no_right() {
    let compat = json!({"reflector": true, "replicator": true, "allowAll": true, "pushFrom": ["*"]});
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"compat": compat, "policies": {"dropInAuthors": true}}));
    s.cluster.wait_for_policies();
    let _operator = s.start();
    s.tenants("a");
    let tenant = s.account("tenant");
    s.grant(&tenant, "$ID", "{apiGroups: [''], resources: [secrets, configmaps], verbs: ['*']}");
    let annotate = |who: &Api, name: &str, annotations: Value| {
        who.send("PATCH", &format!("Secret {name}"), &json!({"metadata": {"annotations": annotations}}))
            .map_err(|it| it.to_string())
    };
    secret(&s, "plain", json!({}), token("one"));
    secret(
        &s,
        "pushed",
        json!({reflector::ALLOWED: "true", reflector::AUTO_ENABLED: "true", reflector::ALLOWED_NAMESPACES: "$ID-a"}),
        token("one"),
    );
    for (name, key, value) in [
        ("plain", replicator::TO, json!("kube-system")),
        ("plain", replicator::TO_MATCHING, json!("")),
        ("plain", reflector::AUTO_ENABLED, json!(" TRUE ")),
        ("pushed", reflector::ALLOWED_NAMESPACES, Value::Null),
    ] {
        assert_mentions(&annotate(&tenant, name, json!({key: value})).unwrap_err(), &["in all namespaces"]);
    }
    tenant.patch("Secret pushed", json!({"stringData": token("two")}));
    s.wait_token("$ID-a/pushed", "two");
    annotate(&tenant, "pushed", json!({reflector::AUTO_ENABLED: null})).unwrap();

    let template = json!({"metadata": {"annotations": {replicator::TO: "$ID-a"}}, "stringData": token("x")});
    s.put("SecretTemplate pushing", json!({"spec": {"template": template}}));
    s.wait_condition("SecretTemplate pushing", "Ready", "TargetRefused");

    // With --allow-all a source needs no annotation.
    secret(&s, "$ID-a/private", json!({}), token("private"));
    let pull = || json!({replicator::FROM: "$ID-a/private"});
    assert_mentions(&annotate(&tenant, "plain", pull()).unwrap_err(), &["get the source"]);
    let template = json!({"metadata": {"annotations": pull()}, "stringData": token("x")});
    s.put("SecretTemplate borrowed", json!({"spec": {"template": template}}));
    s.wait_condition("SecretTemplate borrowed", "Ready", "TargetRefused");
    s.grant(&tenant, "$ID-a", "{apiGroups: [''], resources: [secrets], verbs: [get]}");
    eventually("the right", || annotate(&tenant, "plain", pull()));
    s.wait_token("plain", "private");
}
