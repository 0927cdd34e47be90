//! `killick doctor`, on faults planted in a cluster.

use std::time::{Duration, SystemTime};

use base64::prelude::*;
use serde_json::{Value, json};

use crate::harness::{Api, Cluster, KILLICK, Scenario, eventually, run};

const DAY: Duration = Duration::from_hours(24);

/// `REASON object` for each finding about the scenario's own objects, with `$ID` for its name.
pub(super) fn findings(user: &Api, args: &[&str]) -> Vec<String> {
    let output = user.killick(&[&["doctor", "-o", "json"], args].concat());
    let report = output.json();
    let all = report["findings"].as_array().unwrap();
    assert_eq!(output.code, i32::from(!all.is_empty()), "{output:?}");
    let line = |one: &Value| format!("{} {}", one["reason"].as_str().unwrap(), one["object"].as_str().unwrap_or("-"));
    let mut lines: Vec<_> = all.iter().map(|one| line(one).replace(&user.id, "$ID")).collect();
    lines.retain(|line| line.contains("$ID"));
    lines.sort();
    lines
}

/// The PEM of a CA that began a year ago.
fn authority(end: SystemTime) -> String {
    let mut params = rcgen::CertificateParams::default();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    (params.not_before, params.not_after) = ((SystemTime::now() - 365 * DAY).into(), end.into());
    params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem()
}

/// With no rules it is never called.
fn configuration(kind: &str, name: &str, pem: &str) -> Value {
    let mut client = json!({"service": {"namespace": "$ID", "name": "hook"}});
    if !pem.is_empty() {
        client["caBundle"] = BASE64_STANDARD.encode(pem).into();
    }
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": format!("{kind}WebhookConfiguration"),
        "metadata": {"name": format!("$ID-{name}")},
        "webhooks": [{"name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": client}],
    })
}

const SERVICE: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {type: ExternalName, externalName: localhost}}";

fn guard_secrets(configuration: &mut Value, namespace: &str) {
    let webhook = &mut configuration["webhooks"][0];
    webhook["rules"] =
        json!([{"apiGroups": [""], "apiVersions": ["*"], "resources": ["secrets"], "operations": ["UPDATE"]}]);
    webhook["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
}

#[test]
fn finds_bad_bundles_and_annotations_with_no_operator() {
    let s = Scenario::bare(&Cluster::shared());
    let now = SystemTime::now();
    let good = configuration("Validating", "good", &authority(now + 365 * DAY));
    s.apply(&good);
    assert_eq!(findings(&s, &[]), ["ServiceNotFound ValidatingWebhookConfiguration $ID-good"]);
    s.apply(SERVICE);
    assert_eq!(
        s.killick(&["doctor", "-n", "$ID"]).stdout.lines().last().unwrap().rsplit(" and ").next(),
        Some("1 caBundle")
    );
    assert_eq!(findings(&s, &[]), [""; 0]);

    s.apply(configuration("Mutating", "placeholder", "\n"));
    s.apply(configuration("Validating", "expired", &authority(now - DAY)));
    s.apply(configuration("Validating", "soon", &authority(now + 7 * DAY)));
    s.apply(configuration("Validating", "empty", ""));
    for (name, policy) in [("closed", "Fail"), ("open", "Ignore")] {
        let mut guard = configuration("Mutating", name, &authority(now + 365 * DAY));
        guard_secrets(&mut guard, "$ID");
        guard["webhooks"][0]["failurePolicy"] = policy.into();
        s.apply(guard);
    }
    let mut dangling = good;
    dangling["metadata"] = json!({"name": "$ID-dangling", "annotations": {"killick.dev/inject-ca-from": "$ID/absent"}});
    s.apply(dangling);
    s.apply(
        "
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: samples.$ID.example.com}
        spec:
          group: $ID.example.com
          scope: Cluster
          names: {plural: samples, kind: Sample}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion:
            strategy: Webhook
            webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: $ID, name: hook}, caBundle: Cg==}}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: SyncedSecret
        metadata: {name: lonely}
        spec: {source: {name: a}, target: {namespaces: {names: [$ID-*]}}}
        ",
    );
    let expected = [
        "CABundleExpired ValidatingWebhookConfiguration $ID-expired",
        "CABundleExpiresSoon ValidatingWebhookConfiguration $ID-soon",
        "DanglingAnnotation ValidatingWebhookConfiguration $ID-dangling",
        "MissingCABundle ValidatingWebhookConfiguration $ID-empty",
        "NotServed SyncedSecret $ID/lonely",
        "PlaceholderCABundle CustomResourceDefinition samples.$ID.example.com",
        "PlaceholderCABundle MutatingWebhookConfiguration $ID-placeholder",
        "WebhookBlocksOwnSecret MutatingWebhookConfiguration $ID-closed",
    ];
    assert_eq!(findings(&s, &[]), expected);
    assert_eq!(findings(&s, &["-n", "$ID"]), expected);
    assert_eq!(findings(&s, &["-n", "default"]), [""; 0]);

    let table = s.killick(&["doctor", "-n", "$ID"]).stdout;
    assert!(
        table.starts_with("SEVERITY") && table.contains("    remedy: omit the field") && !table.contains('\x1b'),
        "{table}"
    );
    let coloured = run(s.command(KILLICK, &["doctor"]).env("CLICOLOR_FORCE", "1"));
    assert!(coloured.stdout.contains("\x1b[31merror"), "{coloured:?}");
}

/// An APIService that does not answer spoils discovery for everyone, and these CRDs would show in others' findings.
#[test]
fn finds_an_api_service_and_what_secretgen_left_in_a_cluster_without_killick() {
    let s = Scenario::bare(&Cluster::empty(|_| {}));
    assert_eq!(s.killick(&["doctor"]).ok(), "0 findings in 0 killick objects and 0 caBundles\n");
    assert!(s.killick(&["status"]).stderr.contains("CRDs are not installed"));
    s.apply(
        "
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: passwords.secretgen.k14s.io}
        spec:
          group: secretgen.k14s.io
          scope: Namespaced
          names: {plural: passwords, kind: Password}
          versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
        ---
        apiVersion: secretgen.k14s.io/v1alpha1
        kind: Password
        metadata: {name: db}
        status: {observedGeneration: 1, conditions: [{type: ReconcileSucceeded, status: 'True'}]}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: secretgen-controller}
        spec:
          selector: {matchLabels: {a: b}}
          template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: none}]}}
        ---
        apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1.$ID.example.com}
        spec:
          {group: $ID.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, caBundle: Cg==, service: {namespace: $ID, name: absent}}
        ",
    );
    s.apply(SERVICE.replace("hook", "absent"));
    let placeholder = "PlaceholderCABundle APIService v1.$ID.example.com";
    assert_eq!(findings(&s, &[]), [placeholder]);
    s.patch("Deployment secretgen-controller", json!({"spec": {"replicas": 0}}));
    assert_eq!(findings(&s, &[]), [placeholder, "UnsupportedKind Password.secretgen.k14s.io $ID/db"]);

    s.cluster.plane().stop_api_server();
    let output = s.killick(&["doctor"]);
    assert!(output.code == 2 && output.stderr.starts_with("error: cannot reach https://127.0.0.1:"), "{output:?}");
}

#[test]
fn finds_what_is_broken_or_about_to_be_under_a_running_operator() {
    let s = Scenario::with(json!({"controllers": {"syncedSecret": false}}));
    let mut operator = s.start();
    s.apply("{apiVersion: killick.dev/v1alpha1, kind: WebhookCertificate, metadata: {name: hook}, spec: {service: {name: hook}}}");
    s.wait_exists("Secret hook");
    s.apply(SERVICE);
    let mut guard = configuration("Validating", "guard", "");
    guard["metadata"]["annotations"] = json!({"killick.dev/inject-ca-from": "$ID/hook"});
    guard_secrets(&mut guard, "$ID-other");
    s.apply(&guard);
    s.wait_until("WebhookCertificate hook", |object| object["status"]["targets"]["synced"] == 1);
    eventually("a healthy certificate", || findings(&s, &[]).is_empty());

    guard_secrets(&mut guard, "$ID");
    s.apply(&guard);
    let bundle = |name: &str, source: Value| {
        let target = json!({"namespaces": {"names": ["$ID"]}, "configMap": [{"key": "ca.crt"}]});
        let spec = json!({"sources": [source], "target": target});
        s.apply(json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": {"name": name}, "spec": spec}));
    };
    bundle("$ID-fine", json!({"inline": authority(SystemTime::now() + 365 * DAY)}));
    bundle("$ID-soon", json!({"inline": authority(SystemTime::now() + DAY)}));
    bundle("$ID-broken", json!({"configMap": {"namespace": "$ID", "name": "absent"}}));
    s.wait_ready("ClusterBundle $ID-fine");
    s.wait_ready("ClusterBundle $ID-soon");
    s.wait_condition("ClusterBundle $ID-broken", "Ready", "False");
    // Its instance runs, with this controller switched off.
    s.apply("{apiVersion: killick.dev/v1alpha1, kind: SyncedSecret, metadata: {name: idle}, spec: {source: {name: a}, target: {namespaces: {names: [$ID-*]}}}}");
    let found = findings(&s, &[]);
    let expected = [
        "CertificateExpiresSoon ClusterBundle $ID-soon",
        "NotServed SyncedSecret $ID/idle",
        "SourceNotFound ClusterBundle $ID-broken",
        "WebhookBlocksOwnSecret ValidatingWebhookConfiguration $ID-guard",
    ];
    assert_eq!(found, expected);

    // The operator leaves Ready behind when it goes.
    operator.stop();
    assert!(findings(&s, &[]).contains(&"NotServed ClusterBundle $ID-fine".into()));
}

#[test]
fn finds_what_is_ready_and_still_a_slip() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID-gone", json!({"name": "kept", "deletionPolicy": "Retain"}));
    s.cluster_secret("$ID-typo", json!({"namespaces": {"names": ["$ID-typo"]}}));
    s.synced_secret("unwelcome", json!({}));
    for (name, days) in [("$ID-soon", 7), ("$ID-fine", 365)] {
        let sources = json!([{"defaultCAs": {}}, {"inline": authority(SystemTime::now() + days * DAY)}]);
        let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.crt"}]});
        s.put(&format!("ClusterBundle {name}"), json!({"spec": {"sources": sources, "target": target}}));
        s.wait_ready(&format!("ClusterBundle {name}"));
    }
    ["ClusterSecret $ID-gone", "ClusterSecret $ID-typo", "SyncedSecret unwelcome"]
        .iter()
        .for_each(|it| drop(s.wait_ready(it)));
    s.delete("ClusterSecret $ID-gone");
    let expected = [
        "AllDeclined SyncedSecret $ID/unwelcome",
        "CertificateExpiresSoon ClusterBundle $ID-soon",
        "NoTargets ClusterSecret $ID-typo",
        "OrphanedCopies ClusterSecret $ID-gone",
    ];
    assert_eq!(findings(&s, &[]), expected);
}
