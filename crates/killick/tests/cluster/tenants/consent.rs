//! What a namespace agrees to when it accepts a sender, and what it does not.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, names, root, uid};
use crate::harness::*;

const ARGO: &str = "argocd.argoproj.io/secret-type";

fn consent(s: &Scenario, namespace: &str, entries: &str) {
    s.namespace_with(namespace, json!({"annotations": {"killick.dev/accept-from": entries}}));
}

#[test]
fn narrow_consent_admits_only_its_names() {
    let s = Scenario::new();
    let _operator = s.start();
    consent(&s, "$ID-a", "$ID/secret/db-*, other/secret/*, $ID/configmap/*, $ID/tls");
    s.set_source("one");
    for name in ["db-main", "tls"] {
        s.synced_secret(name, json!({"name": name, "removalLimit": 0}));
    }
    s.wait_token("$ID-a/db-main", "one");
    assert_eq!(
        s.wait_ready("SyncedSecret tls")["status"]["targets"],
        json!({"desired": 0, "synced": 0, "declined": 1})
    );
    assert_mentions(
        &s.killick(&["why", "secret/tls", "-n", "$ID-a"]).stdout,
        &["NoConsent", &s.expand("$ID/secret/tls")],
    );

    consent(&s, "$ID-a", "*/*/tls");
    s.wait_token("$ID-a/tls", "one");
    s.wait_gone("Secret $ID-a/db-main");
}

#[test]
fn the_flag_takes_narrow_consent_too() {
    let s = Scenario::with(json!({"namespaces": ["$ID", "$ID-a"], "acceptFrom": ["$ID-a=$ID/secret/copy"]}));
    let _operator = s.start();
    s.set_source("one");
    s.synced_secret("share", json!({"metadata": {"labels": {ARGO: "cluster"}}}));
    s.synced_secret("other", json!({"name": "other"}));
    assert_eq!(s.wait_token("$ID-a/copy", "one")["metadata"]["labels"][ARGO], "cluster");
    assert_eq!(s.wait_ready("SyncedSecret other")["status"]["targets"]["declined"], 1);
}

#[test]
fn only_consent_that_names_the_copy_admits_metadata() {
    let s = Scenario::new();
    let _operator = s.start();
    consent(&s, "$ID-a", "$ID, $ID/secret/cop*");
    consent(&s, "$ID-b", "$ID/secret/copy");
    s.set_source("one");
    let metadata = json!({"labels": {ARGO: "cluster"}, "annotations": {"note": "planted"}});
    s.synced_secret("share", json!({"metadata": metadata, "namespaces": {"names": ["$ID*"]}}));
    let has_metadata = |copy: &Value| {
        [&copy["metadata"]["labels"][ARGO], &copy["metadata"]["annotations"]["note"]].map(Value::is_string)
    };
    let owner = s.wait_condition("SyncedSecret share", "Ready", "ConsentTooBroad");
    assert_mentions(message(&owner, "Ready"), &[&s.expand("Secret $ID-a/copy"), &s.expand("$ID/secret/copy")]);
    for (place, expected) in [("$ID/copy", true), ("$ID-a/copy", false), ("$ID-b/copy", true)] {
        assert_eq!(has_metadata(&s.wait_token(place, "one")), [expected; 2], "{place}");
    }

    let before = s.object("Secret $ID-b/copy");
    consent(&s, "$ID-b", "$ID");
    assert_eq!(uid(&s.wait_until("Secret $ID-b/copy", |copy| has_metadata(copy) == [false; 2])), uid(&before));
    s.set_source("two");
    assert_eq!(has_metadata(&s.wait_token("$ID-b/copy", "two")), [false; 2]);

    for namespace in ["$ID-a", "$ID-b"] {
        consent(&s, namespace, "$ID/secret/copy");
    }
    s.wait_ready("SyncedSecret share");
    assert_eq!(has_metadata(&s.object("Secret $ID-a/copy")), [true; 2]);
}

#[test]
fn only_consent_that_names_the_copy_admits_another_type_and_no_copy_goes_for_it() {
    const HELM: &str = "helm.sh/release.v1";
    let s = Scenario::new();
    let _operator = s.start();
    consent(&s, "$ID-a", "$ID");
    consent(&s, "$ID-b", "$ID/secret/copy");
    s.set_source("one");
    s.synced_secret("share", json!({}));
    s.wait_ready("SyncedSecret share");
    let opaque = s.object("Secret $ID-a/copy");

    s.synced_secret("share", json!({"type": HELM}));
    let typed = s.wait_until("Secret $ID-b/copy", |copy| copy["type"] == HELM);
    consent(&s, "$ID-b", "$ID");
    consent(&s, "$ID-c", "$ID");
    s.wait_until("SyncedSecret share", |owner| {
        let failures = owner["status"]["targets"]["failures"].as_array().into_iter().flatten();
        failures.filter(|failure| failure["reason"] == "ConsentTooBroad").count() == 3
    });
    s.set_source("two");
    assert_eq!(uid(&s.wait_token("$ID-b/copy", "two")), uid(&typed));
    assert_eq!((s.object("Secret $ID-a/copy"), s.get("Secret $ID-c/copy")), (opaque, None));
}

#[test]
fn a_sender_that_is_paused_or_broken_keeps_neither_its_labels_nor_an_old_name() {
    let s = Scenario::new();
    let _operator = s.start();
    let names = ["paused", "sourceless", "retyped", "renamed"];
    consent(&s, "$ID-a", &names.map(|name| format!("$ID/secret/{name}")).join(","));
    s.set_source("one");
    for name in names {
        s.synced_secret(name, json!({"name": name, "metadata": {"labels": {ARGO: "cluster"}}}));
        s.wait_ready(&format!("SyncedSecret {name}"));
    }
    let (absent, target) = (json!({"name": "absent"}), json!({"name": "new"}));
    let edits = [
        json!({"suspend": true}),
        json!({"source": absent}),
        json!({"target": {"type": "example.com/a"}}),
        json!({"source": absent, "target": target}),
    ];
    consent(&s, "$ID-a", "$ID/secret/paused,$ID/secret/sourceless,$ID/secret/renamed,$ID/secret/new,$ID/secret/ret*");
    for (name, spec) in names.iter().zip(edits) {
        s.patch(&format!("SyncedSecret {name}"), json!({"spec": spec}));
        s.wait_until(&format!("SyncedSecret {name}"), |owner| owner["status"]["observedGeneration"] == 2);
    }
    consent(&s, "$ID-a", "$ID/secret/p*,$ID/secret/s*,$ID/secret/ret*,$ID/secret/new");
    s.wait_gone("Secret $ID-a/renamed");
    for name in &names[..3] {
        assert_eq!(
            s.wait_until(&format!("Secret $ID-a/{name}"), |copy| copy["metadata"]["labels"][ARGO].is_null())["type"],
            "Opaque"
        );
    }
}

#[test]
fn no_copy_is_handed_to_an_instance_that_cannot_see_it() {
    let s = Scenario::with(json!({"orphanGrace": "1s"}));
    let confined = Scenario::with(json!({"namespaces": [s.id]}));
    let _operators = (s.start(), confined.start());
    consent(&s, "$ID-a", "$ID");
    s.set_source("one");
    s.synced_secret("share", json!({}));
    assert_eq!(s.wait_ready("SyncedSecret share")["status"]["instance"], s.id);
    s.patch("SyncedSecret share", json!({"metadata": {"labels": {"killick.dev/instance": confined.id}}}));
    s.wait_until("SyncedSecret share", |owner| owner["status"]["instance"].is_null());
    consistently("the copy stays with the first", Duration::from_secs(7), || {
        s.object("Secret $ID-a/copy")["metadata"]["labels"]["killick.dev/instance"] == s.id
    });
    s.namespace_with("$ID-a", json!({}));
    s.wait_gone("Secret $ID-a/copy");
}

#[test]
fn no_selector_takes_a_copy_that_another_namespace_sent() {
    let s = Scenario::new();
    let _operator = s.start();
    consent(&s, "$ID-a", "$ID/secret/copy");
    let labels = json!({"trust": "yes"});
    s.put("Secret $ID-a/own", json!({"metadata": {"labels": labels}, "stringData": {"token": root("Platform")}}));
    s.set_source(&root("Tenant"));
    s.synced_secret("share", json!({"metadata": {"labels": labels}}));
    s.wait_ready("SyncedSecret share");

    let selector = json!({"matchLabels": labels});
    let bundle = |source: Value| {
        let target = json!({"configMap": [{"key": "ca.pem"}], "namespaces": {"names": ["$ID"]}});
        s.put("ClusterBundle $ID", json!({"spec": {"sources": [{"secret": source}], "target": target}}));
        (s.wait_ready("ClusterBundle $ID")["status"].take(), names(&text(&s.object("ConfigMap $ID"), "ca.pem")))
    };
    let (status, roots) = bundle(json!({"namespace": "$ID-a", "selector": selector, "key": "token"}));
    assert_eq!(roots, ["Platform"]);
    assert_mentions(&status["skipped"].to_string(), &[&s.expand("Secret $ID-a/copy"), "another namespace sent it"]);
    assert_eq!(bundle(json!({"namespace": "$ID-a", "name": "copy", "key": "token"})).1, ["Tenant"]);

    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "selector": selector}});
    let template = json!({"stringData": {"token": "$(.in.metadata.name)"}});
    s.put("SecretTemplate $ID-a/built", json!({"spec": {"inputResources": [input], "template": template}}));
    assert_mentions(message(&s.wait_ready("SecretTemplate $ID-a/built"), "InputResourcesFound"), &["copy is skipped"]);
    s.delete("Secret $ID-a/own");
    assert_mentions(
        message(&s.wait_condition("SecretTemplate $ID-a/built", "Ready", "InputNotFound"), "Ready"),
        &["copy is skipped"],
    );
    s.wait_token("$ID-a/built", "own");
}

#[test]
fn a_cluster_scoped_owner_wins_a_name_from_a_sent_copy_and_from_no_other() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("t");
    consent(&s, "$ID-a", "$ID-t");
    consent(&s, "$ID-b", "$ID-t");
    s.put("Secret $ID-t/source", json!({"stringData": {"token": "tenant", "password": "p"}}));
    for (name, to, kind) in
        [("a", "$ID-a", "Opaque"), ("b", "$ID-b", "kubernetes.io/basic-auth"), ("t", "$ID-t", "Opaque")]
    {
        s.synced_secret(
            &format!("$ID-t/{name}"),
            json!({"type": kind, "deletionPolicy": "Retain", "namespaces": {"names": [to]}}),
        );
        s.wait_token(&format!("{to}/copy"), "tenant");
    }
    // As someone cloned a template's Secret while version 1 of the marks was written.
    s.tenants("c");
    let marks = json!({"annotations": {"killick.dev/owner": "SecretTemplate/$ID-t/built/copy"}});
    s.put("Secret $ID-c/copy", json!({"metadata": marks, "stringData": {"token": "clone"}}));
    s.set_source("platform");
    s.cluster_secret("$ID", json!({"deletionPolicy": "Retain"}));
    for name in ["a", "b"] {
        assert_eq!(text(&s.wait_token(&format!("$ID-{name}/copy"), "platform"), "password"), "");
        s.wait_condition(&format!("SyncedSecret $ID-t/{name}"), "Ready", "TargetConflict");
    }
    s.wait_until("ClusterSecret $ID", |owner| {
        owner["status"]["targets"]["failures"].as_array().is_some_and(|it| it.len() == 2)
    });
    s.wait_token("$ID-c/copy", "clone");
    s.wait_token("$ID-t/copy", "tenant");
}

#[test]
fn withdrawal_removes_the_copy_of_a_sender_that_gives_no_order() {
    let s = Scenario::on(&Cluster::unguarded(), json!({"orphanGrace": "1s"}));
    let mut operator = s.start();
    consent(&s, "$ID-a", "$ID");
    consent(&s, "$ID-b", "$ID");
    s.set_source("one");
    let senders = ["elsewhere", "retaining", "invalid", "deleting"];
    for name in senders.iter().chain(&["gone"]) {
        let policy = if matches!(*name, "retaining" | "gone") { "Retain" } else { "Delete" };
        s.synced_secret(name, json!({"name": name, "deletionPolicy": policy}));
        s.wait_ready(&format!("SyncedSecret {name}"));
    }
    for name in ["elsewhere", "retaining"] {
        s.patch(&format!("SyncedSecret {name}"), json!({"metadata": {"labels": {"killick.dev/instance": "nobody"}}}));
    }
    s.patch("SyncedSecret invalid", json!({"spec": {"target": {"misspelt": true}}}));
    s.wait_condition("SyncedSecret invalid", "Ready", "InvalidSpec");
    s.patch("SyncedSecret deleting", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    s.delete("SyncedSecret deleting");
    s.delete("SyncedSecret gone");
    consistently("the copies stay with the instance that runs", Duration::from_secs(3), || {
        senders
            .iter()
            .all(|name| s.object(&format!("Secret $ID-a/{name}"))["metadata"]["labels"]["killick.dev/instance"] == s.id)
    });

    s.namespace_with("$ID-a", json!({}));
    senders.iter().for_each(|name| s.wait_gone(&format!("Secret $ID-a/{name}")));
    senders.iter().for_each(|name| drop(s.object(&format!("Secret $ID-b/{name}"))));
    operator.stop();
    s.namespace_with("$ID-b", json!({}));
    let _operator = s.start();
    senders.iter().for_each(|name| s.wait_gone(&format!("Secret $ID-b/{name}")));
    for namespace in ["$ID-a", "$ID-b"] {
        s.object(&format!("Secret {namespace}/gone"));
    }
    s.patch("SyncedSecret deleting", json!({"metadata": {"finalizers": null}}));
}
