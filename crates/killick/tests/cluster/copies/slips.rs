//! A slip in a source or a spec neither spreads a Secret nor replaces it with nothing.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

const A_WHILE: Duration = Duration::from_secs(1);

#[test]
fn while_the_source_is_absent_or_empty_copies_stay_and_none_is_made() {
    let s = Scenario::with(json!({"compat": {"clusterSecret": true}}));
    let _operator = s.start();
    let tenant = |name: &str| s.namespace_with(name, json!({"annotations": {"killick.dev/accept-from": "$ID"}}));
    tenant("$ID-a");
    tenant("$ID-b");
    s.cluster_secret("$ID", json!({}));
    s.synced_secret("share", json!({"name": "shared"}));
    s.apply(json!({
        "apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "metadata": {"name": "$ID"},
        "matchNamespace": ["$ID-"], "data": {"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": "source"}}},
    }));
    let owners = ["ClusterSecret $ID", "SyncedSecret share", "clustersecret.io/v1/ClusterSecret $ID"];
    let copies = ["copy", "shared", "$ID"];
    for (index, data) in
        [None, Some(Value::Null), Some(json!({"token": ""})), Some(json!({"token": "Cg=="}))].iter().enumerate()
    {
        s.set_source("one");
        owners.iter().for_each(|owner| drop(s.wait_until(owner, |it| condition(it, "Ready")["status"] == "True")));
        let kept = copies.map(|copy| {
            (s.wait_token(&format!("$ID-b/{copy}"), "one"), s.wait_token(&format!("$ID-a/{copy}"), "one")).1
        });
        match data {
            Some(data) => drop(s.patch("Secret source", json!({"data": data}))),
            None => s.delete("Secret source"),
        }
        let reason = if data.is_some() { "SourceEmpty" } else { "SourceNotFound" };
        owners.iter().for_each(|owner| drop(s.wait_until(owner, |it| condition(it, "Ready")["reason"] == reason)));
        let new = format!("$ID-new{index}");
        tenant(&new);
        copies.iter().for_each(|copy| s.delete(&format!("Secret $ID-b/{copy}")));
        consistently("no copy is made", A_WHILE, || {
            ["$ID-b", &new].iter().all(|it| s.list(&format!("Secret {it}")).is_empty())
        });
        assert_eq!(copies.map(|copy| s.object(&format!("Secret $ID-a/{copy}"))), kept);
    }
}

#[test]
fn a_templates_secret_is_not_made_again_while_its_input_is_absent() {
    let s = Scenario::new();
    let _operator = s.start();
    s.set_source("one");
    let inputs = json!([{"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}]);
    let spec = json!({"inputResources": inputs, "template": {"data": {"token": "$(.in.data.token)"}}});
    s.put("SecretTemplate made", json!({"spec": spec}));
    s.wait_token("made", "one");
    s.set_source("");
    s.wait_token("made", "");
    s.delete("Secret source");
    s.wait_condition("SecretTemplate made", "Ready", "InputNotFound");
    s.delete("Secret made");
    consistently("it stays deleted", A_WHILE, || s.get("Secret made").is_none());
}

#[test]
fn a_part_of_a_tls_secret_is_opaque_and_a_blank_certificate_is_not_copied() {
    let s = Scenario::new();
    let _operator = s.start();
    let manifests = include_str!("../../fixtures/defaults/tls-source.yaml");
    s.apply(manifests.replace("certs", "$ID-certs").replace("shop", "$ID-shop").replace("site", "$ID-site"));
    assert_eq!(s.wait_exists("Secret $ID-shop/$ID-site-ca")["type"], "Opaque");
    s.patch("Secret $ID-certs/$ID-site", json!({"data": {"ca.crt": ""}}));
    let whole = s.wait_until("Secret $ID-shop/$ID-site", |copy| text(copy, "ca.crt").is_empty());
    assert_eq!(whole["type"], "kubernetes.io/tls");
    s.wait_condition("ClusterSecret $ID-site-ca", "Ready", "SourceEmpty");
    s.patch("Secret $ID-certs/$ID-site", json!({"data": {"tls.crt": ""}}));
    assert_mentions(
        message(&s.wait_condition("ClusterSecret $ID-site", "Ready", "SourceEmpty"), "Ready"),
        &["tls.crt"],
    );
    assert_eq!(s.object("Secret $ID-shop/$ID-site"), whole);
}

#[test]
fn with_no_policy_the_operator_refuses_a_misspelt_or_blank_field_by_name() {
    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    let (source, target) = (json!({"namespace": "$ID", "name": "source"}), json!({"namespaces": {"names": ["$ID-a"]}}));
    let with = |mut fields: Value, name: &str, value: Value| {
        fields[name] = value;
        fields
    };
    let cases = [
        (
            "ClusterSecret",
            json!({"spec": {"source": with(source.clone(), "key", json!(["a"])), "target": target}}),
            "spec.source.key",
        ),
        (
            "ClusterSecret",
            json!({"spec": {"source": with(source.clone(), "keys", Value::Null), "target": target}}),
            "spec.source.keys",
        ),
        ("ClusterSecret", json!({"spec": {"source": source, "target": target}, "keys": ["a"]}), "keys: unknown field"),
        (
            "SyncedSecret",
            json!({"spec": {"source": {"name": "source", "Keys": ["a"]}, "target": target}}),
            "write keys",
        ),
        ("SecretTemplate", json!({"spec": {"template": {"stringdata": {"a": "b"}}}}), "write stringData"),
        ("WebhookCertificate", json!({"spec": {"service": {"name": "a"}, "secret": "b"}}), "spec.secret"),
    ];
    for (index, (kind, mut object, named)) in cases.into_iter().enumerate() {
        let reference = format!("{kind} $ID-{index}");
        (object["apiVersion"], object["kind"]) = (json!(killick_api::API_VERSION), json!(kind));
        object["metadata"] = json!({"name": format!("$ID-{index}"), "labels": {"killick.dev/instance": "$ID"}});
        // As Helm creates it.
        s.send("POST", &format!("{reference}?fieldValidation=Ignore"), &object).unwrap();
        assert_mentions(message(&s.wait_condition(&reference, "Ready", "InvalidSpec"), "Ready"), &[named]);
    }
    assert_eq!((s.list("Secret $ID-a").len(), s.list("Secret $ID").len()), (0, 1));
}

#[test]
fn kubectl_apply_cannot_leave_a_field_blank() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let apply = |keys: &str, selector: &str| {
            let manifest = format!(
                "{{apiVersion: killick.dev/v1alpha1, kind: SyncedSecret, metadata: {{name: a}}, spec: \
                 {{source: {{name: a, keys: {keys}}}, target: {{namespaces: {{names: ['*'], selector: {selector}}}}}}}}}"
            );
            s.write("a.yaml", format!("---\n{manifest}"));
            s.kubectl(&["apply", "-f", "a.yaml"])
        };
        let (keys, selector) = ("[ca.crt]", "{matchLabels: {env: prod}}");
        // First as a creation, then as an update.
        for _ in 0..2 {
            for (keys, selector) in [("null", selector), (keys, "null"), (keys, "{matchLabels: {a: b, env: null}}")] {
                assert_mentions(&apply(keys, selector).stderr, &["has no value"]);
            }
            apply(keys, selector).ok();
        }
    }
}
