use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

#[test]
fn copies_follow_the_source_and_the_namespaces() {
    let s = Scenario::new();
    let _operator = s.start();
    let selected = json!({"labels": {"wants": "$ID"}});
    s.namespace_with("$ID-a", selected.clone());
    s.tenants("b");
    let metadata = json!({"labels": {"from": "source"}, "annotations": {"from": "source"}});
    let source = s.put("Secret source", json!({"metadata": metadata, "type": "example.com/t", "data": {"bytes": "AP+A/g==", "empty": "", "token": "b25l"}}));
    let name = format!("$ID-{}", "n".repeat(253 - s.id.len() - 1));
    let spec = json!({"source": {"namespace": "$ID", "name": "source"}, "target": {"namespaces": {"selector": {"matchLabels": {"wants": "$ID"}}}}});
    s.put(&format!("ClusterSecret {name}"), json!({"metadata": {"labels": {"argocd": "x"}}, "spec": spec}));
    let owner = s.wait_ready(&format!("ClusterSecret {name}"));
    assert_eq!(owner["status"]["sourceVersion"], source["metadata"]["resourceVersion"]);
    let copy = s.object(&format!("Secret $ID-a/{name}"));
    assert_eq!((&copy["data"], &copy["type"]), (&source["data"], &source["type"]));
    assert_eq!(
        copy["metadata"]["labels"],
        json!({"app.kubernetes.io/managed-by": "killick", "killick.dev/managed": "object", "killick.dev/instance": s.id})
    );
    assert_eq!(
        copy["metadata"]["annotations"],
        json!({
            "killick.dev/owner": s.expand(&format!("ClusterSecret//{name}/{name}")),
            "killick.dev/owner-uid": owner["metadata"]["uid"],
            "killick.dev/written-in": s.expand("$ID-a"),
        })
    );
    eventually("an Event about the long name", || !s.events(&name).is_empty());

    s.put("Secret source", json!({"type": "example.com/t", "data": {"token": "dHdv"}}));
    assert_eq!(s.wait_token(&format!("$ID-a/{name}"), "two")["data"], json!({"token": "dHdv"}));
    s.namespace_with("$ID-new", selected.clone());
    s.wait_token(&format!("$ID-new/{name}"), "two");
    s.namespace_with("$ID-b", selected);
    s.wait_token(&format!("$ID-b/{name}"), "two");
    s.namespace_with("$ID-a", json!({}));
    s.wait_gone(&format!("Secret $ID-a/{name}"));
}

#[test]
fn an_old_name_goes_only_once_the_new_one_exists() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"name": "old"}));
    s.wait_ready("ClusterSecret $ID");
    s.put("Secret $ID-b/new", json!({}));
    let events = s.watch("Secret $ID-a");
    s.cluster_secret("$ID", json!({"name": "new"}));
    let seen: Vec<_> = events
        .iter()
        .take(2)
        .map(|event| format!("{} {}", event["type"], event["object"]["metadata"]["name"]))
        .collect();
    assert_eq!(seen, [r#""ADDED" "new""#, r#""DELETED" "old""#]);
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
    s.object("Secret $ID-b/old");
    s.delete("Secret $ID-b/new");
    s.wait_gone("Secret $ID-b/old");
    s.wait_token("$ID-b/new", "one");
}

#[test]
fn a_missing_key_and_a_token_are_refused_by_name() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.put("Secret source", json!({"stringData": {"token": "one", "private": "x"}}));
    s.cluster_secret("$ID", json!({}));
    let refusal = |source: Value, reason: &str| {
        s.patch("ClusterSecret $ID", json!({"spec": {"source": source}}));
        message(&s.wait_condition("ClusterSecret $ID", "SourcesReady", reason), "Ready").to_owned()
    };
    refusal(json!({"keys": ["token"]}), "True");
    s.wait_ready("ClusterSecret $ID");
    let copy = s.object("Secret $ID-a/copy");
    assert_eq!(copy["data"], json!({"token": "b25l"}));
    assert_mentions(&refusal(json!({"keys": ["token", "absent"]}), "SourceKeyNotFound"), &["absent", "source"]);

    let annotations = json!({"kubernetes.io/service-account.name": "killick"});
    for (name, type_) in
        [("account", "kubernetes.io/service-account-token"), ("bootstrap", "bootstrap.kubernetes.io/token")]
    {
        s.put(&format!("Secret {name}"), json!({"metadata": {"annotations": annotations}, "type": type_}));
        assert_mentions(&refusal(json!({"name": name, "keys": null}), "ForbiddenSecretType"), &[type_, name]);
    }
    refusal(json!({"namespace": "$ID-a", "name": "copy"}), "SourceIsCopy");
    assert_eq!(s.object("Secret $ID-a/copy"), copy);
}
