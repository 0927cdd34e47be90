//! Slips that must cost no data.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, uid};
use crate::harness::*;
use crate::proxy::Proxy;

const A_WHILE: Duration = Duration::from_secs(2);

#[test]
fn p3_a_deletion_is_refused_until_retain_has_taken_effect() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({}));
        let mut operator = s.start();
        s.tenants("ab");
        s.set_source("one");
        s.cluster_secret("$ID", json!({}));
        s.cluster_secret("$ID-born", json!({"name": "born", "deletionPolicy": "Retain"}));
        let certificate = json!({"spec": {"service": {"name": "a"}, "deletionPolicy": "Delete"}});
        let certificates = ["WebhookCertificate hook", "WebhookCertificate $ID-b/hook"];
        certificates.iter().for_each(|it| drop(s.put(it, certificate.clone())));
        ["ClusterSecret $ID", "ClusterSecret $ID-born"]
            .iter()
            .chain(&certificates)
            .for_each(|it| drop(s.wait_ready(it)));

        operator.stop();
        s.cluster_secret("$ID", json!({"deletionPolicy": "Retain"}));
        certificates.iter().for_each(|it| drop(s.patch(it, json!({"spec": {"deletionPolicy": null}}))));
        let refusals = ["ClusterSecret $ID", certificates[0]]
            .map(|it| s.send("DELETE", it, &Value::Null).unwrap_err().to_string());
        // What was always Retain, what was never served, and a whole namespace can all go with no operator.
        s.cluster_secret("$ID-born", json!({"name": "edited", "deletionPolicy": "Retain"}));
        s.delete("ClusterSecret $ID-born");
        s.cluster_secret("$ID-new", json!({"name": "new"}));
        s.cluster_secret("$ID-new", json!({"name": "new", "deletionPolicy": "Retain"}));
        s.delete("ClusterSecret $ID-new");
        s.delete("Namespace $ID-b");
        s.wait_gone(certificates[1]);

        let _operator = s.start();
        for (owner, refusal) in ["ClusterSecret $ID", certificates[0]].into_iter().zip(refusals) {
            let remedy = refusal.split_once("First run: ").unwrap().1.split_once(". If").unwrap().0;
            run(&mut s.shell(&format!("{remedy} --timeout=2m"))).ok();
            s.delete(owner);
        }
        consistently("every copy stays", A_WHILE, || {
            ["$ID-a/copy", "$ID-a/born", "hook", "hook-ca"]
                .iter()
                .all(|it| s.object(&format!("Secret {it}"))["metadata"]["ownerReferences"].is_null())
        });
    }
}

#[test]
fn p3_no_copy_is_tied_to_an_owner_whose_status_says_retain() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"deletionPolicy": "Retain"}));
    s.wait_ready("ClusterSecret $ID");
    proxy.refuse(|line| line.contains("/status").then_some(500));
    s.cluster_secret("$ID", json!({"metadata": {"labels": {"edited": "yes"}}}));
    let copy = s.wait_until("Secret $ID-a/copy", |copy| copy["metadata"]["labels"]["edited"] == "yes");
    assert!(copy["metadata"]["ownerReferences"].is_null());
    proxy.refuse(|_| None);
    s.wait_until("Secret $ID-a/copy", |copy| copy["metadata"]["ownerReferences"].is_array());
}

#[test]
fn p1_the_source_of_an_owner_with_an_invalid_spec_is_not_adopted() {
    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    s.tenants("a");
    s.set_source("one");
    s.put("Secret $ID-a/copy", json!({"stringData": {"token": "precious"}}));
    let target = json!({"name": "other", "namespaces": {"names": ["$ID"]}, "misspelt": true});
    s.put("SyncedSecret $ID-a/reader", json!({"spec": {"source": {"name": "copy"}, "target": target}}));
    s.cluster_secret("$ID", json!({"adoptExisting": true}));
    let _operator = s.start();
    s.wait_condition("SyncedSecret $ID-a/reader", "Ready", "InvalidSpec");
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict");
}

#[test]
fn an_invalid_template_stops_no_adoption_in_another_namespace() {
    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.put("Secret $ID-a/copy", json!({"stringData": {"token": "old"}}));
    let input =
        json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "namespace": "$ID-a", "name": "copy"}});
    s.put(
        "SecretTemplate nosy",
        json!({"spec": {"serviceAccountName": "a", "inputResources": [input], "template": {}, "misspelt": true}}),
    );
    s.wait_condition("SecretTemplate nosy", "Ready", "InvalidSpec");
    s.cluster_secret("$ID", json!({"adoptExisting": true}));
    s.wait_token("$ID-a/copy", "one");
}

#[test]
fn p1_a_template_that_comes_to_read_its_own_secret_never_deletes_it() {
    let s = Scenario::new();
    let _operator = s.start();
    for (name, value) in [("typo", "$(.in.data.tokn)"), ("right", "$(.in.data.token)")] {
        let (template, secret) = (format!("SecretTemplate {name}"), format!("Secret {name}"));
        s.put(&template, json!({"spec": {"template": {"stringData": {"token": "precious"}}}}));
        let first = s.wait_token(name, "precious");
        let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": name}});
        let output = json!({"metadata": {"name": format!("{name}-b")}, "data": {"token": value}});
        s.put(&template, json!({"spec": {"inputResources": [input], "template": output}}));
        s.wait_condition(&template, "Ready", if name == "typo" { "TemplateFailed" } else { "True" });
        s.wait_note(name, "Released", "1 object");
        s.delete(&template);
        s.wait_gone(&format!("{secret}-b"));
        consistently("the input stays", A_WHILE, || uid(&s.object(&secret)) == uid(&first));
    }
}

#[test]
fn p1_nothing_that_any_owner_reads_is_adopted() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("abc");
    let sources = ["a", "b"].map(|it| s.put(&format!("Secret $ID-{it}/copy"), json!({"stringData": {"token": it}})));
    for (from, to) in [("a", "b"), ("b", "a")] {
        let target = json!({"name": "copy", "namespaces": {"names": [format!("$ID-{to}")]}, "adoptExisting": true});
        s.put(
            &format!("ClusterSecret $ID-{from}"),
            json!({"spec": {"source": {"namespace": format!("$ID-{from}"), "name": "copy"}, "target": target}}),
        );
    }
    s.put(
        "WebhookCertificate $ID-a/hook",
        json!({"spec": {"service": {"name": "a"}, "secretName": "copy", "adoptExisting": true}}),
    );
    for owner in ["ClusterSecret $ID-a", "ClusterSecret $ID-b", "WebhookCertificate $ID-a/hook"] {
        assert_mentions(
            message(&s.wait_condition(owner, "Ready", "TargetConflict"), "Ready"),
            &["is a source of ClusterSecret"],
        );
    }
    operator.stop();
    let _operator = s.start();
    consistently("both sources stay", A_WHILE * 2, || {
        ["a", "b"].map(|it| s.object(&format!("Secret $ID-{it}/copy"))) == sources
    });
}

#[test]
fn p1_a_clone_of_a_copy_is_its_makers() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-a"]}}));
    let mut clone = s.wait_token("$ID-a/copy", "one");
    clone["metadata"]["namespace"] = json!("$ID-b");
    clone["metadata"]["resourceVersion"].take();
    let clone = s.send("POST", "Secret $ID-b/copy", &clone).unwrap();
    s.set_source("two");
    s.wait_token("$ID-a/copy", "two");
    operator.stop();
    let _operator = s.start();
    consistently("the clone stays as it is", A_WHILE, || s.object("Secret $ID-b/copy") == clone);
    s.cluster_secret("$ID", json!({}));
    assert_mentions(message(&s.wait_condition("ClusterSecret $ID", "Ready", "TargetConflict"), "Ready"), &["clone"]);
}

#[test]
fn p3_a_retained_copy_is_not_removed_by_a_later_owner_of_the_same_name() {
    let s = Scenario::new();
    let _operator = s.start();
    let consent = json!({"annotations": {"killick.dev/accept-from": "$ID"}});
    ["$ID-a", "$ID-b"].iter().for_each(|name| s.namespace_with(name, consent.clone()));
    s.set_source("one");
    s.synced_secret("shared", json!({"deletionPolicy": "Retain"}));
    s.wait_ready("SyncedSecret shared");
    s.delete("SyncedSecret shared");
    s.namespace("$ID-b");
    let kept = s.object("Secret $ID-b/copy");
    s.set_source("two");
    s.synced_secret("shared", json!({"deletionPolicy": "Retain"}));
    s.wait_token("$ID-a/copy", "two");
    s.wait_ready("SyncedSecret shared");
    consistently("it stays as it is", A_WHILE, || s.object("Secret $ID-b/copy") == kept);
    // What it has taken back is its own again.
    s.namespace("$ID-a");
    s.wait_gone("Secret $ID-a/copy");
}

#[test]
fn p7_a_copy_changes_hands_in_place() {
    let s = Scenario::new();
    let _operator = s.start();
    for (team, name) in [("red", "$ID-red"), ("blue", "$ID-blue")] {
        s.put(&format!("Secret {team}"), json!({"stringData": {"token": team}}));
        let target = json!({"name": "copy", "namespaces": {"selector": {"matchLabels": {"team": name}}}});
        s.put(
            &format!("ClusterSecret {name}"),
            json!({"spec": {"source": {"namespace": "$ID", "name": team}, "target": target}}),
        );
    }
    s.namespace_with("$ID-a", json!({"labels": {"team": "$ID-red"}}));
    let first = s.wait_token("$ID-a/copy", "red");
    for team in ["blue", "red", "blue"] {
        s.namespace_with("$ID-a", json!({"labels": {"team": format!("$ID-{team}")}}));
        let copy = s.wait_token("$ID-a/copy", team);
        assert_eq!(uid(&copy), uid(&first));
        let owner = s.object(&format!("ClusterSecret $ID-{team}"));
        assert_eq!(
            copy["metadata"]["ownerReferences"].as_array().unwrap().iter().map(|it| &it["uid"]).collect::<Vec<_>>(),
            [uid(&owner)]
        );
    }
}

#[test]
fn an_owner_is_renamed_with_no_gap_as_the_docs_say() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.set_source("one");
    let mut renamed = s.cluster_secret("$ID-old", json!({}));
    s.wait_ready("ClusterSecret $ID-old");
    let events = s.watch("Secret?fieldSelector=metadata.name=copy&labelSelector=killick.dev/instance=$ID");
    renamed["metadata"] = json!({"name": s.expand("$ID-new"), "labels": renamed["metadata"]["labels"]});
    s.write("renamed.yaml", renamed.to_string());
    let script = docs_block("operations.md", "renamed.yaml")
        .replace("/registry", "/$ID-old")
        .replace("/pull-secret", "/$ID-new");
    run(&mut s.shell(&script)).ok();
    s.set_source("two");
    s.wait_token("$ID-b/copy", "two");
    assert!(events.try_iter().all(|event| event["type"] == "MODIFIED"));
    s.delete("ClusterSecret $ID-new");
}

#[test]
fn p5_the_shared_label_is_never_fought_over() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.secret_webhook("Mutating", "/stamp");
    s.put("Secret $ID-b/copy", json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}}));
    s.set_source("one");
    s.cluster_secret("$ID", json!({"adoptExisting": true}));
    s.put("WebhookCertificate $ID-a/hook", json!({"spec": {"service": {"name": "a"}}}));
    s.wait_ready("ClusterSecret $ID");
    s.wait_ready("WebhookCertificate $ID-a/hook");
    s.set_source("two");
    for (copy, manager) in [("$ID-a/copy", "policy"), ("$ID-b/copy", "Helm")] {
        assert_eq!(s.wait_token(copy, "two")["metadata"]["labels"]["app.kubernetes.io/managed-by"], manager);
    }
    let stamped = || ["copy", "hook", "hook-ca"].map(|name| s.object(&format!("Secret $ID-a/{name}")));
    let before = stamped();
    consistently("nothing is written again", A_WHILE, || stamped() == before);
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-b"]}}));
    s.wait_gone("Secret $ID-a/copy");
}
