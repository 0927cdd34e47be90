//! SyncedBundle.

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, names, root};
use crate::harness::*;

fn bundle(s: &Scenario, namespace: &str, sources: &Value, namespaces: &Value) -> String {
    let target = killick_api::without_nulls(json!({"configMap": [{"key": "ca.crt"}], "namespaces": namespaces}));
    let reference = format!("SyncedBundle {namespace}/roots");
    s.put(&reference, json!({"spec": {"sources": sources, "keepRemovedFor": "1h", "target": target}}));
    reference
}

#[track_caller]
fn wait_roots(s: &Scenario, namespace: &str, wanted: &[&str]) {
    s.wait_until(&format!("ConfigMap {namespace}/roots"), |it| names(&text(it, "ca.crt")) == wanted);
}

#[test]
fn two_of_one_name_read_their_own_namespaces_and_retain_their_own_roots() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("ab");
    s.apply(json!({
        "apiVersion": "certificates.k8s.io/v1beta1", "kind": "ClusterTrustBundle",
        "metadata": {"name": "$ID"}, "spec": {"trustBundle": root("platform")},
    }));
    let sources = json!([{"configMap": {"name": "partner"}}, {"clusterTrustBundle": {"name": "$ID"}}]);
    let set = |letter: &str, name: &str| {
        s.put(&format!("ConfigMap $ID-{letter}/partner"), json!({"data": {"ca": root(name)}}))
    };
    for letter in ["a", "b"] {
        set(letter, &format!("{letter}1"));
        let owner = s.wait_ready(&bundle(&s, &format!("$ID-{letter}"), &sources, &Value::Null));
        assert_eq!(owner["status"]["targets"]["desired"], 1);
    }
    assert!(!s.object("Lease killick-$ID").to_string().contains("roots"));
    operator.stop();
    set("a", "a2");
    set("b", "b2");
    let _operator = s.start();
    wait_roots(&s, "$ID-a", &["a1", "a2", "platform"]);
    wait_roots(&s, "$ID-b", &["b1", "b2", "platform"]);
    assert_eq!(s.list("ConfigMap $ID-a?labelSelector=killick.dev/record").len(), 1);
}

#[test]
fn a_source_in_another_namespace_is_refused_with_and_without_the_policies() {
    let elsewhere = json!({"sources": [{"secret": {"namespace": "$ID-a", "name": "source", "key": "ca"}}], "target": {"secret": [{"key": "ca"}]}});
    let owner = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SyncedBundle", "metadata": {"name": "roots"}, "spec": elsewhere});
    let refusal = Scenario::bare(&Cluster::shared()).try_apply(&owner).unwrap_err().to_string();
    assert_mentions(&refusal, &["namespace: unknown field"]);

    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.put("Secret $ID-a/source", json!({"stringData": {"ca": root("theirs")}}));
    s.apply(&owner);
    s.wait_condition("SyncedBundle roots", "Ready", "InvalidSpec");
    assert!(s.operator().settled_requests().iter().all(|request| request.namespace != s.expand("$ID-a")));
}

#[test]
fn a_bare_sender_lets_in_no_config_map() {
    let s = Scenario::new();
    let _operator = s.start();
    let consent =
        |namespace, entry| s.namespace_with(namespace, json!({"annotations": {"killick.dev/accept-from": entry}}));
    consent("$ID-a", "$ID");
    consent("$ID-b", "$ID/configmap/*");
    let namespaces = json!({"names": ["$ID-*"]});
    s.put("ConfigMap source", json!({"data": {"a": "b"}}));
    s.put(
        "SyncedConfigMap settings",
        json!({"spec": {"source": {"name": "source"}, "target": {"namespaces": namespaces}}}),
    );
    for owner in [&bundle(&s, "$ID", &json!([{"inline": root("A")}]), &namespaces), "SyncedConfigMap settings"] {
        assert_eq!(s.wait_ready(owner)["status"]["targets"], json!({"desired": 1, "synced": 1, "declined": 1}));
    }
    assert_eq!((s.get("ConfigMap $ID-a/roots"), s.get("ConfigMap $ID-a/settings")), (None, None));
    assert_mentions(
        &s.killick(&["why", "cm/settings", "-n", "$ID-a"]).stdout,
        &["NoConsent", &s.expand("$ID,$ID/configmap/settings")],
    );
    consent("$ID-b", "$ID");
    s.wait_gone("ConfigMap $ID-b/roots");
    s.wait_gone("ConfigMap $ID-b/settings");
}

#[test]
fn a_tenant_may_use_only_what_they_could_read_and_write() {
    let s = Scenario::bare(&Cluster::shared());
    let tenant = s.account("tenant");
    s.grant(&tenant, "$ID", "{apiGroups: [killick.dev], resources: ['*'], verbs: ['*']}");
    let owner = |kind, spec| json!({"apiVersion": "killick.dev/v1alpha1", "kind": kind, "metadata": {"name": "it"}, "spec": spec});
    let bundle = |source| owner("SyncedBundle", json!({"sources": [source], "target": {"configMap": [{"key": "a"}]}}));
    let copy = owner("SyncedConfigMap", json!({"source": {"name": "a"}, "target": {"namespaces": {"names": ["$ID"]}}}));
    let refusal = |object: &Value| tenant.try_apply(object).unwrap_err().to_string();
    assert_mentions(&refusal(&bundle(json!({"defaultCAs": {}}))), &["create ConfigMaps"]);
    s.grant(&tenant, "$ID", "{apiGroups: [''], resources: [configmaps], verbs: [create]}");
    eventually("the right", || tenant.try_apply(bundle(json!({"defaultCAs": {}}))));
    assert_mentions(&refusal(&bundle(json!({"secret": {"name": "a", "key": "a"}}))), &["get Secrets"]);
    assert_mentions(&refusal(&copy), &["get its source ConfigMap"]);
}
