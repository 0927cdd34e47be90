//! `Ready` and the metrics say only what is so.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;
use crate::proxy::{HANG, Proxy};

fn metric(operator: &Operator, name: &str, label: &str) -> Option<u64> {
    let text = operator.http("/metrics").1;
    text.lines().find(|line| line.starts_with(name) && line.contains(label))?.rsplit(' ').next()?.parse().ok()
}

#[test]
fn a_new_leader_whose_writes_hang_withdraws_ready_and_counts_what_times_out() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    operator.stop();
    s.set_source("two");

    let proxy = Proxy::start(&s.operator());
    proxy.refuse(|line| (line.starts_with("PUT") && line.contains("/secrets/")).then_some(HANG));
    let operator = proxy.start_operator(&s);
    // A write that has timed out would be `TargetUnreachable`, so this reason shows that it did not wait for that.
    s.wait_condition("ClusterSecret $ID", "Ready", "Delivering");
    assert_eq!(metric(&operator, "killick_object_ready", "ClusterSecret"), Some(0));
    proxy.refuse(|_| Some(HANG));
    eventually("a timeout to be counted", || metric(&operator, "killick_api_requests_total", r#"code="none""#));
}

#[test]
fn data_that_a_webhook_changes_is_not_called_current() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("ab");
    s.secret_webhook("Mutating", "/alter");
    for token in ["small".to_owned(), "large".repeat(20_000)] {
        s.set_source(&token);
        s.cluster_secret("$ID", json!({}));
        s.wait_token("$ID-b/copy", &token);
        let owner = s.wait_until("ClusterSecret $ID", |it| {
            condition(it, "Ready")["reason"] == "TargetAltered"
                && it["status"]["sourceVersion"] == s.object("Secret source")["metadata"]["resourceVersion"]
        });
        assert_eq!(
            (&owner["status"]["targets"]["synced"], &owner["status"]["targets"]["desired"]),
            (&json!(1), &json!(2))
        );
    }
    let requests = s.operator().settled_requests();
    assert!(
        !requests.iter().any(|it| it.verb == "get" && it.name == "copy" && it.namespace.ends_with("-b")),
        "it read a copy back"
    );
    operator.stop();
    let _operator = s.start();
    consistently("it is not Ready", Duration::from_secs(3), || {
        condition(&s.object("ClusterSecret $ID"), "Ready")["status"] == "False"
    });
    s.delete("MutatingWebhookConfiguration $ID");
    s.wait_ready("ClusterSecret $ID");
}

#[test]
fn data_that_a_webhook_changes_in_a_write_of_marks_is_repaired() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    // A leader that has never read the source can write only marks.
    operator.stop();
    s.delete("Secret source");
    s.secret_webhook("Mutating", "/alter");
    s.patch("ClusterSecret $ID", json!({"spec": {"target": {"deletionPolicy": "Retain"}}}));
    let _operator = s.start();
    s.wait_token("$ID-a/copy", "altered");

    s.delete("MutatingWebhookConfiguration $ID");
    s.set_source("one");
    s.wait_token("$ID-a/copy", "one");
}

/// Flux and Helm call an object finished unless its `observedGeneration` exists and differs from its generation.
#[test]
fn a_new_object_has_a_status_that_says_it_is_not_served_yet() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        assert_eq!(s.cluster_secret("$ID", json!({}))["status"], json!({"observedGeneration": -1}));
        assert_eq!(s.synced_secret("new", json!({}))["status"], json!({"observedGeneration": -1}));
        s.delete("SyncedSecret new?propagationPolicy=Orphan");
    }
}

#[test]
fn p8_a_restore_of_etcd_is_noticed() {
    let cluster = Cluster::with_crds(|_| {});
    let s = Scenario::on(&cluster, json!({}));
    let operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let [snapshot, data] =
        ["snapshot", "restored"].map(|name| cluster.plane().folder().join(name).display().to_string());
    cluster.etcdctl(&["snapshot", "save", &snapshot]).ok();
    cluster.etcdctl(&["snapshot", "restore", &snapshot, "--data-dir", &data]).ok();
    // The watches get so far ahead that the restored cluster would not reach them within this test.
    (0..400).for_each(|number| drop(s.put("Secret noise", json!({"stringData": {"a": number.to_string()}}))));
    s.set_source("lost");
    s.wait_token("$ID-a/copy", "lost");

    cluster.plane().switch_data("restored").unwrap();
    assert_eq!(text(&s.object("Secret source"), "token"), "one");
    s.set_source("two");
    s.wait_token("$ID-a/copy", "two");
    assert_eq!(operator.http("/healthz").0, 200);
}

fn with_reference(s: &Scenario, size: usize) -> Result<Value, killick_plane::Error> {
    let reference = json!({"apiVersion": "example.com/v1", "kind": "Unknown", "name": "n".repeat(size), "uid": "1"});
    s.send("PATCH", "ClusterSecret $ID", &json!({"metadata": {"ownerReferences": [reference]}}))
}

#[test]
fn p9_an_owner_that_leaves_no_room_for_its_status_is_refused_or_reported() {
    let guarded = Scenario::bare(&Cluster::shared());
    guarded.cluster_secret("$ID", json!({}));
    assert_mentions(&with_reference(&guarded, 1_500_000).unwrap_err().to_string(), &["metadata.ownerReferences"]);

    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    assert!((0..).any(|step| with_reference(&s, (3 << 19) - step * 100).is_ok()));
    let operator = s.start();
    s.wait_token("$ID-a/copy", "one");
    s.wait_note("$ID", "ObjectTooLarge", "metadata");
    assert_eq!(metric(&operator, "killick_object_ready", "ClusterSecret"), Some(0));
    assert_eq!(
        s.killick(&["why", "secret/copy", "-n", "$ID-a", "-o", "json"]).json()["verdicts"][0]["reason"],
        "ObjectTooLarge"
    );
    s.patch("ClusterSecret $ID", json!({"metadata": {"ownerReferences": null}}));
    s.wait_ready("ClusterSecret $ID");
}

#[test]
fn a_terminating_namespace_and_etcds_limit_are_called_by_their_names() {
    let s = Scenario::with(json!({"namespaces": ["$ID", "$ID-a"], "acceptFrom": ["$ID-a=$ID"]}));
    let _operator = s.start();
    // With no right on Namespaces, only the refusal tells the operator.
    s.grant(&s.operator(), "", "[{apiGroups: [''], resources: [secrets], verbs: [create, get, list, watch]}]");
    s.patch("Namespace $ID-a", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    s.delete("Namespace $ID-a");
    s.set_source("one");
    s.synced_secret("shared", json!({}));
    let owner = s.wait_condition("SyncedSecret shared", "Ready", "NamespaceTerminating");
    assert!(!message(&owner, "Ready").contains("RBAC"));

    // Keys do not count towards the limit of 1 MiB, and annotations come on top.
    let data: Value = (0..1700).map(|number| (format!("{number:0250}"), json!("v".repeat(600)))).collect();
    s.send("POST", "Secret large", &json!({"metadata": {"name": "large"}, "stringData": data})).unwrap();
    let target = json!({"name": "larger", "namespaces": {"names": ["$ID"]}, "metadata": {"annotations": {"a": "a".repeat(200_000)}}});
    s.put("SyncedSecret large", json!({"spec": {"source": {"name": "large"}, "target": target}}));
    assert_mentions(
        message(&s.wait_condition("SyncedSecret large", "Ready", "OutputTooLarge"), "Ready"),
        &["too large"],
    );
}

#[test]
fn a_templates_missing_rights_come_at_once_as_the_narrowest_role() {
    let s = Scenario::new();
    let _operator = s.start();
    let reader = s.account("reader");
    s.set_source("one");
    s.put("ConfigMap settings", json!({"data": {"host": "db"}}));
    let input = |name: &str, kind: &str, object: &str| json!({"name": name, "ref": {"apiVersion": "v1", "kind": kind, "name": object}});
    let inputs =
        [input("a", "Secret", "source"), input("b", "ConfigMap", "settings"), input("c", "ServiceAccount", "reader")];
    s.put("SecretTemplate built", json!({"spec": {"serviceAccountName": "reader", "inputResources": inputs, "template": {"data": {"token": "$(.a.data.token)"}}}}));
    let refused = s.wait_condition("SecretTemplate built", "Ready", "InputForbidden");
    let rules = message(&refused, "Ready").split_once(&s.expand("a Role in $ID with the rules ")).unwrap().1;
    let rule = |resource: &str, name: &str, verbs: &[&str]| json!({"apiGroups": [""], "resources": [resource], "resourceNames": [name], "verbs": verbs});
    assert_eq!(
        rules.objects(),
        [
            rule("configmaps", "settings", &["get"]),
            rule("secrets", "source", &["get"]),
            rule("serviceaccounts", "reader", &["get", "watch"])
        ]
    );
    s.grant(&reader, "$ID", rules);
    s.wait_token("built", "one");
}
