//! Failing targets, dead watches and malformed objects.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message, root, uid};
use crate::harness::*;
use crate::proxy::Proxy;

#[test]
fn p4_a_quota_a_refusal_and_a_slow_namespace_delay_no_other() {
    // With a single lane, the slow namespace, whose name sorts first, would hold up all the rest.
    let s = Scenario::with(json!({"concurrency": 1}));
    let mut command = s.operator_command();
    let operator = s.spawn(command.env("RUST_LOG", "trace")).ready();
    s.tenants("abcde");
    s.put("ResourceQuota $ID-b/none", json!({"spec": {"hard": {"secrets": "0"}}}));
    s.wait_until("ResourceQuota $ID-b/none", |quota| quota["status"]["used"]["secrets"] == "0");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    s.apply(format!(
        "
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {{name: $ID}}
        webhooks:
          - name: slow.example.com
            clientConfig: {{url: 'https://{}'}}
            namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $ID-a}}}}
            rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}}]
            timeoutSeconds: 30
            sideEffects: None
            admissionReviewVersions: [v1]
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {{name: $ID}}
        spec:
          matchConstraints:
            namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $ID-c}}}}
            resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}}]
          validations: [{{expression: 'false', messageExpression: \"'not here: ' + object.data.token\"}}]
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {{name: $ID}}
        spec: {{policyName: $ID, validationActions: [Deny]}}
        ",
        silent.local_addr().unwrap()
    ));
    s.cluster.wait_for_policies();
    s.patch("Namespace $ID-d", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    s.delete("Namespace $ID-d");

    s.set_source("a value that is secret");
    s.cluster_secret("$ID", json!({}));
    s.wait_token("$ID-e/copy", "a value that is secret");
    assert!(
        s.operator().writes().iter().all(|write| write.namespace != s.expand("$ID-a")),
        "it waited for the slow one"
    );
    let reasons = |owner: &Value| {
        let failures = owner["status"]["targets"]["failures"].as_array().cloned().unwrap_or_default();
        failures.iter().map(|failure| failure["reason"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let owner = s.wait_until("ClusterSecret $ID", |owner| {
        reasons(owner).ends_with(&["QuotaExceeded".into(), "TargetRefused".into()])
    });
    assert_eq!(owner["status"]["targets"]["desired"], 4, "the terminating namespace is skipped");
    assert_eq!(condition(&owner, "SourcesReady")["status"], "True");
    let said = format!("{owner} {:?} {}", s.events("$ID"), operator.log());
    assert_mentions(&said, &["not here: ***"]);
    assert!(!said.contains("YSB2YWx1ZSB0") && !said.contains("a value that"));

    s.delete("ValidatingWebhookConfiguration $ID");
    drop(silent);
    s.delete("ValidatingAdmissionPolicyBinding $ID");
    s.delete("ResourceQuota $ID-b/none");
    s.wait_ready("ClusterSecret $ID");
}

#[test]
fn p4_a_busy_server_is_given_the_time_that_it_asks_for() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    let (sender, tries) = std::sync::mpsc::channel();
    let mut left = 4;
    proxy.refuse(move |line| {
        let refuses = line.starts_with("POST")
            && line.contains("/secrets")
            && sender.send(std::time::Instant::now()).is_ok()
            && left > 0;
        left -= usize::from(refuses);
        refuses.then_some(429)
    });
    s.cluster_secret("$ID", json!({}));
    s.wait_token("$ID-a/copy", "one");
    let tries: Vec<_> = tries.try_iter().collect();
    assert_eq!(tries.len(), 5);
    assert!(tries.windows(2).all(|pair| (pair[1] - pair[0]).as_millis() >= 1000), "Retry-After was 1");
}

/// Both take the best part of a minute, so they share it.
#[test]
fn p8_a_silent_watch_is_caught_up_and_one_that_cannot_be_fails_healthz() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");

    proxy.refuse(|line| line.contains("/configmaps").then_some(500));
    let watches = || s.operator().requests().iter().filter(|it| it.verb == "watch" && it.resource == "secrets").count();
    let before = watches();
    proxy.cut();
    eventually("a new watch", || watches() > before);
    assert!(proxy.stall("/secrets?") > 0);
    s.set_source("two");
    assert_eq!(operator.http("/healthz").0, 200);
    s.wait_token("$ID-a/copy", "two");
    let why = eventually("/healthz to fail", || Some(operator.http("/healthz")).filter(|(code, _)| *code == 503)).1;
    assert!(why.contains("configmaps") && !why.contains("secrets"), "{why}");
    proxy.refuse(|_| None);
    eventually("/healthz to pass", || operator.http("/healthz").0 == 200);
}

#[test]
fn p8_a_watch_that_is_too_old_is_listed_again() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("abc");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");

    // Until then every list and watch is refused, so only a new list can show these changes.
    proxy.refuse(|line| (line.contains("watch=") || line.contains("limit=")).then_some(410));
    proxy.cut();
    eventually("the watches to be refused", || proxy.refused() > 20);
    s.patch("Secret $ID-a/copy", json!({"data": null}));
    s.delete("Secret $ID-b/copy");
    s.tenants("d");
    s.set_source("two");
    proxy.refuse(|_| None);
    for letter in "abcd".chars() {
        s.wait_token(&format!("$ID-{letter}/copy"), "two");
    }
}

/// On a plane of its own, since it takes the schema away. So it also serves for a cluster without ClusterTrustBundle,
/// and for the restart of the API server that switches it on.
#[test]
fn p9_a_malformed_object_stalls_nothing_and_p8_a_restart_brings_the_missing_api() {
    let cluster = Cluster::with_crds(|options| options.trust_bundles = false);
    let s = Scenario::on(&cluster, json!({}));
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    s.patch(
        "CustomResourceDefinition clustersecrets.killick.dev",
        json!([{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": anything}]),
    );
    let bad = |name: &str, spec: Value| json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterSecret", "metadata": {"name": name}, "spec": spec});
    let source = json!({"namespace": "$ID", "name": "source"});
    eventually("the schema to go", || {
        s.try_apply(bad("a-listed", json!({"source": source, "target": {"namespaces": 7}})))
    });
    let operator = s.start();
    s.apply(bad("b-watched", json!({"source": source, "target": {"namespaces": {"selector": {"matchExpressions": [{"key": "a", "operator": "Near"}]}}}})));
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("good", json!({}));
    s.wait_ready("ClusterSecret good");
    s.wait_condition("ClusterSecret a-listed", "Ready", "InvalidSpec");
    s.wait_condition("ClusterSecret b-watched", "Ready", "InvalidSpec");

    let sources = json!([{"inline": root("A")}, {"clusterTrustBundle": {"name": "later"}, "optional": true}]);
    let target = json!({"configMap": [{"key": "ca.pem"}], "clusterTrustBundle": {}});
    s.put("ClusterBundle roots", json!({"spec": {"sources": sources, "target": target}}));
    let bundle = s.wait_condition("ClusterBundle roots", "Ready", "ClusterTrustBundleUnavailable");
    assert_mentions(message(&bundle, "Ready"), &["--feature-gates=ClusterTrustBundle=true", "--runtime-config"]);
    s.wait_exists("ConfigMap $ID-a/roots");

    cluster.compact();
    cluster.plane().restart_api_server(|options| options.trust_bundles = true).unwrap();
    s.set_source("two");
    s.wait_token("$ID-a/copy", "two");
    s.wait_ready("ClusterBundle roots");
    assert!(s.object("ClusterTrustBundle roots")["spec"]["trustBundle"].is_string());
    assert_eq!(operator.http("/healthz").0, 200);
}

#[test]
fn a_webhooks_409_is_reported_as_a_refusal_and_costs_no_copy() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    let copy = s.wait_token("$ID-a/copy", "one");

    s.secret_webhook("Validating", "/conflict");
    s.set_source("two");
    let owner = s.wait_until("ClusterSecret $ID", |owner| condition(owner, "Ready")["reason"] == "TargetRefused");
    assert_mentions(message(&owner, "Ready"), &["guard.example.com"]);

    // Another type takes a deletion and a create. The dry run before them must not take the 409 for "already exists".
    s.cluster_secret("$ID", json!({"type": "example.com/other"}));
    let owner = s.wait_condition("ClusterSecret $ID", "Ready", "False");
    assert_eq!(condition(&owner, "Ready")["reason"], "TargetRefused");
    assert_eq!(uid(&s.object("Secret $ID-a/copy")), uid(&copy));
    s.delete("ValidatingWebhookConfiguration $ID");
    assert_eq!(s.wait_token("$ID-a/copy", "two")["type"], "example.com/other");
}

#[test]
fn a_kind_with_no_crd_leaves_the_operator_healthy_and_is_served_once_it_has_one() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({}));
    let mut crd = s.object("CustomResourceDefinition syncedsecrets.killick.dev");
    s.delete("CustomResourceDefinition syncedsecrets.killick.dev");
    s.wait_gone("CustomResourceDefinition syncedsecrets.killick.dev");
    let operator = s.start();
    operator.wait_log("its CRD is not installed");
    // A watch that counts as failing keeps a leader from being ready at once, and fails `/healthz` a minute later.
    eventually("the leader to be ready", || operator.http("/readyz").0 == 200);
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_token("$ID-a/copy", "one");

    crd["metadata"] = json!({"name": crd["metadata"]["name"]});
    s.apply(crd);
    s.wait_until("CustomResourceDefinition syncedsecrets.killick.dev", |crd| {
        condition(crd, "Established")["status"] == "True"
    });
    s.synced_secret("late", json!({"name": "late", "namespaces": {"names": ["$ID"]}}));
    s.wait_token("$ID/late", "one");
    assert_eq!((operator.http("/healthz").0, operator.log().matches("its CRD is not installed").count()), (200, 1));
}
