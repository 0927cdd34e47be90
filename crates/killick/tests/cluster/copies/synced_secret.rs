use serde_json::json;

use crate::fixtures::{assert_mentions, message, uid};
use crate::harness::*;

fn consent(s: &Scenario, namespace: &str, senders: &str) {
    s.namespace_with(namespace, json!({"annotations": {"killick.dev/accept-from": senders}}));
}

#[test]
fn only_namespaces_that_consent_get_a_copy() {
    let s = Scenario::new();
    let _operator = s.start();
    consent(&s, "$ID-a", "other, $ID");
    consent(&s, "$ID-b", "t*");
    consent(&s, "$ID-c", "$ID-not, x$ID");
    s.tenants("d");
    s.set_source("one");
    s.synced_secret("share", json!({"namespaces": {"names": ["$ID*"]}}));
    let owner = s.wait_ready("SyncedSecret share");
    assert_eq!(owner["status"]["targets"], json!({"desired": 3, "synced": 3, "declined": 2}));
    assert!(!owner["status"].to_string().contains(&s.expand("$ID-c")));
    assert_eq!(&s.wait_token("$ID/copy", "one")["metadata"]["ownerReferences"][0]["uid"], uid(&owner));
    assert_eq!((s.get("Secret $ID-c/copy"), s.get("Secret $ID-d/copy")), (None, None));

    consent(&s, "$ID-d", "*");
    s.wait_token("$ID-d/copy", "one");
    s.namespace_with("$ID-a", json!({}));
    s.wait_gone("Secret $ID-a/copy");
    s.set_source("two");
    s.wait_token("$ID-b/copy", "two");
    s.delete("SyncedSecret share");
    for namespace in ["$ID", "$ID-b", "$ID-d"] {
        s.wait_gone(&format!("Secret {namespace}/copy"));
    }
    s.object("Secret source");
}

#[test]
fn p3_copies_of_one_deleted_unseen_go_after_the_grace_time_and_kept_ones_stay() {
    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    let mut operator = s.start();
    consent(&s, "$ID-a", "$ID");
    s.set_source("one");
    for (name, policy) in [("unseen", "Delete"), ("orphaned", "Delete"), ("retained", "Retain"), ("living", "Delete")] {
        s.synced_secret(name, json!({"name": name, "deletionPolicy": policy}));
        s.wait_ready(&format!("SyncedSecret {name}"));
    }
    assert_eq!(s.object("Secret $ID-a/unseen")["metadata"]["annotations"]["killick.dev/collect"], "true");
    s.delete("SyncedSecret orphaned?propagationPolicy=Orphan");
    s.wait_until("Secret $ID-a/orphaned", |copy| copy["metadata"]["annotations"]["killick.dev/collect"].is_null());
    operator.stop();
    s.delete("SyncedSecret unseen");
    s.delete("SyncedSecret retained");

    let mut operator = s.start();
    s.set_source("two");
    s.wait_token("$ID-a/living", "two");
    s.object("Secret $ID-a/unseen");
    operator.stop();
    let _operator = s.spawn(s.operator_command().arg("--orphan-grace=1s")).ready();
    s.wait_gone("Secret $ID-a/unseen");
    s.set_source("three");
    s.wait_token("$ID-a/living", "three");
    for kept in ["orphaned", "retained"] {
        s.wait_token(&format!("$ID-a/{kept}"), "one");
    }
}

#[test]
fn a_deletion_that_orphans_is_refused_until_retain_has_taken_effect() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({}));
        s.synced_secret("never-served", json!({}));
        s.delete("SyncedSecret never-served?propagationPolicy=Orphan");
        let mut operator = s.start();
        consent(&s, "$ID-a", "$ID");
        s.set_source("one");
        s.synced_secret("share", json!({}));
        s.wait_ready("SyncedSecret share");
        operator.stop();

        let orphan = || s.kubectl(&["delete", "syncedsecret", "share", "--cascade=orphan", "--wait=false"]);
        assert_mentions(&orphan().stderr, &["deletionPolicy to Retain"]);
        s.patch("SyncedSecret share", json!({"metadata": {"finalizers": ["orphan"]}}));
        for how in ["", "&orphanDependents=true"] {
            assert!(s.send("DELETE", &format!("SyncedSecret share?dryRun=All{how}"), &json!(null)).is_err(), "{how}");
        }
        // As the deletion of a namespace does it.
        s.delete("SyncedSecret share?dryRun=All&propagationPolicy=Background");
        s.synced_secret("share", json!({"deletionPolicy": "Retain"}));
        assert_mentions(&orphan().stderr, &["wait for Ready"]);

        let _operator = s.start();
        s.wait_ready("SyncedSecret share");
        orphan().ok();
        assert!(s.object("Secret $ID-a/copy")["metadata"]["annotations"]["killick.dev/collect"].is_null());
    }
}

#[test]
fn with_roles_alone_consent_comes_from_flags() {
    let s = Scenario::with(json!({"namespaces": ["$ID", "$ID-a", "$ID-b"], "acceptFrom": ["$ID-a=$ID"]}));
    let _operator = s.start();
    assert!(!s.may(&s.operator(), &json!({"verb": "list", "resource": "namespaces"})));
    assert!(!s.may(&s.operator(), &json!({"verb": "get", "resource": "secrets", "namespace": "default"})));
    consent(&s, "$ID-b", "*");
    s.set_source("one");
    s.synced_secret("share", json!({}));
    assert_eq!(
        s.wait_ready("SyncedSecret share")["status"]["targets"],
        json!({"desired": 1, "synced": 1, "declined": 1})
    );
    s.set_source("two");
    s.wait_token("$ID-a/copy", "two");
    s.synced_secret("share", json!({"name": "renamed"}));
    s.wait_gone("Secret $ID-a/copy");

    s.synced_secret("share", json!({"namespaces": {"selector": {"matchLabels": {"a": "b"}}}}));
    assert_mentions(
        message(&s.wait_condition("SyncedSecret share", "Ready", "SelectorUnsupported"), "Ready"),
        &["--namespaces"],
    );
    s.object("Secret $ID-a/renamed");
    s.delete("SyncedSecret share");
    s.wait_gone("Secret $ID-a/renamed");
    let refused: Vec<_> = s.operator().requests().into_iter().filter(|request| request.code == 403).collect();
    assert_eq!(refused, []);
}

#[test]
fn a_listed_namespace_with_no_role_holds_up_no_other() {
    let s = Scenario::with(json!({"namespaces": ["$ID", "$ID-a", "$ID-b"], "acceptFrom": ["*=$ID"]}));
    for binding in s.list("RoleBinding $ID-a") {
        s.delete(&format!("RoleBinding $ID-a/{}", binding["metadata"]["name"].as_str().unwrap()));
    }
    eventually("the Role to go", || {
        !s.may(&s.operator(), &json!({"verb": "list", "resource": "secrets", "namespace": "$ID-a"}))
    });
    let _operator = s.start();
    s.set_source("one");
    s.synced_secret("share", json!({}));
    s.wait_token("$ID-b/copy", "one");
    assert_mentions(
        message(&s.wait_condition("SyncedSecret share", "Ready", "TargetForbidden"), "Ready"),
        &["--namespaces"],
    );
    s.install(json!({"namespaces": ["$ID", "$ID-a", "$ID-b"], "acceptFrom": ["*=$ID"]}));
    s.wait_ready("SyncedSecret share");
}

#[test]
fn declined_tells_nothing_of_labels_and_is_written_at_most_once_a_minute() {
    let s = Scenario::new();
    let _operator = s.start();
    s.namespace_with("$ID-closed", json!({"labels": {"customer": "acme"}}));
    s.set_source("one");
    for guess in ["acme", "wrong"] {
        let selector = json!({"matchLabels": {"customer": guess}});
        s.synced_secret("probe", json!({"namespaces": {"names": ["$ID-*"], "selector": selector}}));
        assert_eq!(s.wait_ready("SyncedSecret probe")["status"]["targets"]["declined"], 1);
    }
    let writes = || s.operator().settled_requests().iter().filter(|it| it.resource == "syncedsecrets/status").count();
    let before = writes();
    for (letter, declined) in [("a", 2), ("bcdefgh", 9)] {
        s.tenants(letter);
        s.wait_until("SyncedSecret probe", |it| it["status"]["targets"]["declined"] == declined);
    }
    eventually("two writes", || writes() == before + 2);
}
