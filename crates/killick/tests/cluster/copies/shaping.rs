//! `source.labels`, `source.annotations` and `target.rename`.

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

#[test]
fn metadata_is_copied_by_pattern_and_keys_are_renamed() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let labels = json!({"team": "a", "tier": "a", "app.kubernetes.io/instance": "x", "helm.sh/chart": "x"});
    let annotations = json!({
        "note": "a", "meta.helm.sh/release-name": "x", "killick.dev/rotate": "x",
        "replicator.v1.mittwald.de/replication-allowed": "true", "kubectl.kubernetes.io/last-applied-configuration": "{}",
    });
    let metadata = json!({"labels": labels, "annotations": annotations});
    s.put(
        "ConfigMap source",
        json!({"metadata": metadata, "data": {"a": "1", "b": "2", "c": "3"}, "binaryData": {"d": "/w=="}}),
    );
    let owner = |keys: Value, rename: Value| {
        let last = "kubectl.kubernetes.io/last-applied-configuration";
        let source = json!({"namespace": "$ID", "name": "source", "keys": keys, "labels": ["*", "helm.sh/chart"], "annotations": ["*", last]});
        let target = json!({"name": "copy", "namespaces": {"names": ["$ID-*"]}, "rename": rename, "metadata": {"labels": {"tier": "b"}}});
        json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterConfigMap", "metadata": {"name": "$ID"}, "spec": {"source": source, "target": target}})
    };
    s.apply(owner(json!(["a", "b", "d"]), json!({"a": "b", "b": "a", "d": "e"})));
    s.wait_ready("ClusterConfigMap $ID");
    let copy = s.object("ConfigMap $ID-a/copy");
    assert_eq!((&copy["data"], &copy["binaryData"]), (&json!({"a": "2", "b": "1"}), &json!({"e": "/w=="})));
    let annotations = &copy["metadata"]["annotations"];
    assert_eq!(
        [&annotations["killick.dev/labels"], &annotations["killick.dev/annotations"]],
        ["helm.sh/chart,team,tier", "note"]
    );
    assert_eq!(copy["metadata"]["labels"]["tier"], "b");

    s.patch("ConfigMap source", json!({"metadata": {"labels": {"team": null}}}));
    let copy = s.wait_until("ConfigMap $ID-a/copy", |it| it["metadata"]["labels"]["team"].is_null());

    assert_mentions(
        &s.try_apply(owner(json!(["a", "b"]), json!({"a": "x", "b": "x"}))).unwrap_err().to_string(),
        &["same name"],
    );
    for (rename, reason) in [(json!({"a": "b"}), "InvalidSpec"), (json!({"c": "x"}), "SourceKeyNotFound")] {
        s.apply(owner(json!(["a", "b"]), rename));
        assert_mentions(
            message(&s.wait_condition("ClusterConfigMap $ID", "Ready", reason), "Ready"),
            &["target.rename"],
        );
        assert_eq!(s.object("ConfigMap $ID-a/copy"), copy);
    }
}

#[test]
fn a_renamed_key_decides_the_type() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.put("Secret source", json!({"type": "kubernetes.io/tls", "stringData": {"tls.crt": "c", "tls.key": "k"}}));
    s.cluster_secret("$ID", json!({"rename": {"tls.key": "key.pem"}}));
    assert_eq!(s.wait_exists("Secret $ID-a/copy")["type"], "Opaque");
}
