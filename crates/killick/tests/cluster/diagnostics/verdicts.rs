//! `killick why`, where an owner's `Ready` does not tell the truth about one copy.

use serde_json::json;

use super::why::why;
use crate::fixtures::root;
use crate::harness::*;

/// A user with the role `edit` in `$ID-a`.
fn tenant(s: &Scenario) -> Api {
    let tenant = s.account("tenant");
    s.kubectl(&["create", "rolebinding", "edit", "-n", "$ID-a", "--clusterrole=edit", "--serviceaccount=$ID:tenant"])
        .ok();
    eventually("the role", || {
        s.may(&tenant, &json!({"verb": "get", "resource": "secrets", "namespace": s.expand("$ID-a")}))
    });
    tenant
}

#[test]
fn past_the_listed_failures_it_goes_by_the_data_and_never_by_another_namespace() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("abcdefghijklm");
    for letter in "bcdefghijk".chars() {
        s.put(&format!("Secret $ID-{letter}/copy"), json!({}));
    }
    s.put("ResourceQuota $ID-m/none", json!({"spec": {"hard": {"secrets": "0"}}}));
    s.wait_until("ResourceQuota $ID-m/none", |quota| quota["status"]["used"]["secrets"] == "0");
    s.set_source("hunter2");
    s.cluster_secret("$ID", json!({}));
    s.wait_until("ClusterSecret $ID", |it| {
        it["status"]["targets"]["synced"] == 2 && it["status"]["targets"]["failures"][9].is_object()
    });
    assert_eq!(
        ["$ID-a", "$ID-b", "$ID-m"].map(|it| why(&s, "secret/copy", it)),
        ["Current", "TargetConflict", "Unconfirmed"]
    );
    assert_eq!(why(&s, "secret/source", "$ID"), "Source");

    let reader = tenant(&s);
    s.grant(&reader, "", "[{apiGroups: [killick.dev], resources: ['*'], verbs: [list]}]");
    assert_eq!(why(&reader, "secret/copy", "$ID-a"), "Unconfirmed");

    // It still holds the Lease.
    operator.pause();
    s.patch("Secret $ID-a/copy", json!({"stringData": {"token": "hunter3"}}));
    let said = s.killick(&["why", "secret/copy", "-n", "$ID-a"]).stdout;
    assert!(said.contains("Stale") && said.contains("in token") && !said.contains("hunter"), "{said}");
}

#[test]
fn a_deselected_copy_and_one_behind_a_broken_template_are_not_current() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    s.put("Secret input", json!({"stringData": {"token": "one"}}));
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "input"}});
    s.put(
        "SecretTemplate source",
        json!({"spec": {"inputResources": [input], "template": {"data": {"token": "$(.in.data.token)"}}}}),
    );
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    s.wait_ready("SecretTemplate source");
    assert_eq!(
        [("secret/copy", "$ID-a"), ("secret/source", "$ID"), ("secret/input", "$ID")].map(|(it, at)| why(&s, it, at)),
        ["Current", "Current Source", "Source"]
    );

    s.patch("Secret $ID-b/copy", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-a"]}}));
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(why(&s, "secret/copy", "$ID-b"), "NotSelected");
    assert!(s.killick(&["why", "secret/copy", "-n", "$ID-b"]).stdout.contains("example.com/hold"));

    s.patch("Secret input", json!({"data": {"token": null}, "stringData": {"renamed": "two"}}));
    s.wait_condition("SecretTemplate source", "Ready", "TemplateFailed");
    assert_eq!(why(&s, "secret/copy", "$ID-a"), "UpstreamStale");
    assert!(s.killick(&["why", "secret/copy", "-n", "$ID-a"]).stdout.contains("TemplateFailed"));
}

#[test]
fn a_tenant_learns_whether_their_copy_of_a_bundle_is_current() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    let tenant = tenant(&s);
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root("a")}}));
    let target =
        json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}], "secret": [{"key": "ca.jks"}]});
    s.put(
        "ClusterBundle $ID",
        json!({"spec": {"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}], "target": target}}),
    );
    let verdict_becomes =
        |object: &str, expected: &str| eventually(expected, || why(&tenant, object, "$ID-a") == expected);
    verdict_becomes("configmap/$ID", "Current");
    verdict_becomes("secret/$ID", "Current");
    assert_eq!(why(&tenant, "configmap/absent", "$ID-a"), "OwnerNotVisible");
    s.delete("ConfigMap roots");
    verdict_becomes("configmap/$ID", "UpstreamStale");

    operator.pause();
    tenant.patch("ConfigMap $ID-a/$ID", json!({"data": {"ca.pem": root("b")}}));
    assert_eq!(why(&tenant, "configmap/$ID", "$ID-a"), "Stale");
    operator.resume();
    operator.stop();
    assert_eq!(why(&tenant, "configmap/$ID", "$ID-a"), "NotServed");
}
