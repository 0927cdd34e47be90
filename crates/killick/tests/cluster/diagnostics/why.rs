//! `killick why` and `killick status`, with a running operator.

use serde_json::{Value, json};

use super::doctor::findings;
use crate::harness::{Api, Cluster, KILLICK, Scenario, Tool, condition, eventually, run};

/// The verdicts' reasons, with spaces between.
pub(super) fn why(user: &Api, object: &str, namespace: &str) -> String {
    let output = user.killick(&["why", object, "-n", namespace, "-o", "json"]);
    let report = output.json();
    // Other tests' owners may have a target of the same name.
    let is_ours = |verdict: &&Value| verdict["owner"].as_str().is_none_or(|owner| owner.contains(&user.id));
    let verdicts = report["verdicts"].as_array().unwrap().iter().filter(is_ours);
    let reasons: Vec<_> = verdicts.map(|one| one["reason"].as_str().unwrap()).collect();
    let fine = ["Current", "Source", "Record", "NotManaged"].contains(&reasons[0]) && report["exists"] == true;
    assert_eq!(output.code, i32::from(!fine), "{output:?}");
    reasons.join(" ")
}

/// The cells of an object's row in `killick status`.
fn row(table: &str, kind: &str, name: &str) -> String {
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let found = rows.into_iter().find(|cells| cells.len() > 3 && cells[0] == kind && cells[2] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name} in\n{table}"))[3..].join(" ")
}

#[test]
fn explains_each_fate_of_a_copy() {
    let s = Scenario::new();
    let mut operator = s.start();
    let chosen = json!({"labels": {"tier": "$ID"}, "annotations": {"killick.dev/accept-from": "$ID"}});
    for name in ["$ID-fine", "$ID-taken", "$ID-old", "x-$ID"] {
        s.namespace_with(name, chosen.clone());
    }
    s.namespace_with("$ID-closed", json!({"labels": {"tier": "$ID"}}));
    s.namespace("$ID-plain");
    s.apply(
        "
        {apiVersion: v1, kind: Secret, metadata: {name: $ID}, stringData: {password: hunter2-marker}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: $ID, namespace: $ID-taken}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: theirs}}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: SyncedSecret
        metadata: {name: $ID}
        spec:
          source: {name: $ID}
          target: {namespaces: {names: [$ID-*], exclude: ['*-old'], selector: {matchLabels: {tier: $ID}}}}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: ClusterBundle
        metadata: {name: $ID}
        spec:
          sources: [{defaultCAs: {}}]
          target: {name: roots-$ID, namespaces: {names: [$ID-fine]}, configMap: [{key: ca.crt}], deletionPolicy: Retain}
        ",
    );
    s.wait_until("SyncedSecret $ID", |object| {
        let targets = &object["status"]["targets"];
        targets["synced"] == 1 && targets["declined"] == 2 && targets["failures"][0].is_object()
    });
    s.wait_ready("ClusterBundle $ID");
    for (object, namespace, expected) in [
        ("secret/$ID", "$ID-fine", "Current"),
        ("secret/$ID", "$ID", "Source"),
        ("secret/$ID", "$ID-taken", "TargetConflict"),
        ("secret/$ID", "$ID-closed", "NoConsent"),
        ("secret/$ID", "$ID-absent", "NoNamespace"),
        ("secret/theirs", "$ID", "NotManaged"),
        ("secret/roots-$ID", "$ID-fine", "NoOwner"),
        ("cm/roots-$ID", "$ID-fine", "Current"),
    ] {
        assert_eq!(why(&s, object, namespace), expected, "{object} in {namespace}");
    }
    for (namespace, part) in [("$ID-old", "exclude"), ("$ID-plain", "selector"), ("x-$ID", "names")] {
        let text = s.killick(&["why", "secret", "$ID", "-n", namespace]).stdout;
        let said = ["does not exist", "NotSelected", &format!("target.namespaces.{part}"), "remedy: "];
        assert!(said.iter().all(|words| text.contains(words)), "{text}");
    }
    assert_eq!(s.killick(&["why", "secret/../a?b"]).code, 2);

    let table = s.killick(&["status"]).ok();
    assert_eq!(row(&table, "SyncedSecret", &s.id), "TargetConflict 1/2 (2 declined) -");
    assert!(row(&table, "ClusterBundle", &s.id).starts_with("Ready 1/1 "), "{table}");
    let items = s.killick(&["status", "-o", "json"]).json()["items"].take();
    let item = items.as_array().unwrap().iter().find(|item| item["kind"] == "ClusterBundle" && item["name"] == *s.id);
    assert_eq!(item.unwrap()["expiry"], s.object("ClusterBundle $ID")["status"]["earliestExpiry"]);

    // A tenant sees their own namespace, and is told what they cannot see.
    let tenant = s.account("tenant");
    s.grant(&tenant, "$ID", "[{apiGroups: [killick.dev], resources: [syncedsecrets], verbs: [list]}]");
    let output = tenant.killick(&["status"]);
    assert!(output.stderr.contains("you may not list clusterbundles.killick.dev"), "{output:?}");
    assert!(row(&output.ok(), "SyncedSecret", &s.id).starts_with("TargetConflict"));
    assert!(tenant.killick(&["doctor"]).stdout.contains("NotChecked"));
    assert!(tenant.killick(&["why", "secret/$ID"]).stderr.contains("you may not get secrets"));

    s.delete("Secret $ID");
    s.wait_condition("SyncedSecret $ID", "SourcesReady", "False");
    let text = s.killick(&["why", "secret/$ID", "-n", "$ID-fine"]).stdout;
    assert!(text.contains("SourceNotFound") && text.contains("may be stale") && !text.contains("hunter2"), "{text}");
    s.delete("ClusterBundle $ID");
    assert_eq!(why(&s, "configmap/roots-$ID", "$ID-fine"), "Orphaned");
    operator.stop();
    assert_eq!(why(&s, "secret/$ID", "$ID-fine"), "NotServed");
}

#[test]
fn knows_templates_and_certificates_and_runs_as_a_kubectl_plugin() {
    let s = Scenario::new();
    let _operator = s.start();
    s.apply(
        "
        {apiVersion: killick.dev/v1alpha1, kind: WebhookCertificate, metadata: {name: hook}, spec: {service: {name: a}, secretName: tls}}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: SecretTemplate
        metadata: {name: computed}
        spec: {ytt: \"metadata:\\n  name: #@ 'd' + 'b'\\nstringData: {a: b}\"}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: SecretTemplate
        metadata: {name: waiting}
        spec:
          inputResources: [{name: a, ref: {apiVersion: v1, kind: Secret, name: absent-input}}]
          template: {stringData: {a: $(.a.type)}}
        ",
    );
    s.wait_ready("WebhookCertificate hook");
    s.wait_ready("SecretTemplate computed");
    s.wait_condition("SecretTemplate waiting", "Ready", "False");
    for (name, expected) in [("tls", "Current"), ("tls-ca", "Current"), ("db", "Current"), ("computed", "NoOwner")] {
        assert_eq!(why(&s, &format!("secret/{name}"), "$ID"), expected, "{name}");
    }
    assert!(s.killick(&["why", "secret/waiting"]).stdout.contains("absent-input"));

    std::os::unix::fs::symlink(KILLICK, s.folder.join("kubectl-killick")).unwrap();
    let kubectl = Tool::Kubectl(s.cluster.version()).path().unwrap();
    let table = run(s.command(kubectl, &["killick", "status", "-n", "$ID"]).env("PATH", &s.folder)).ok();
    assert_eq!(row(&table, "WebhookCertificate", "hook"), "Ready 0/0 in 89d");
    assert_eq!(row(&table, "SecretTemplate", "computed"), "Ready - -");

    let columns = eventually("kubectl to know the short name", || {
        Some(s.kubectl(&["get", "kwc", "hook"])).filter(|output| output.code == 0)
    });
    let words: Vec<_> = columns.stdout.split_whitespace().collect();
    assert_eq!((&words[..3], &words[7..10]), (&["NAME", "READY", "PHASE"][..], &["hook", "True", "Steady"][..]));
}

#[test]
fn knows_the_drop_in_kinds() {
    let s = Scenario::with(json!({"compat": {"trustManager": true, "secretgen": true, "clusterSecret": true}}));
    s.namespace_with("$ID-in", json!({"labels": {"tier": "$ID"}}));
    s.apply(
        "
        apiVersion: trust.cert-manager.io/v1alpha1
        kind: Bundle
        metadata: {name: $ID}
        spec: {sources: [{useDefaultCAs: true}], target: {configMap: {key: a}, namespaceSelector: {matchLabels: {tier: $ID}}}}
        ---
        {apiVersion: clustersecret.io/v1, kind: ClusterSecret, metadata: {name: $ID}, matchNamespace: [$ID-i], data: {a: Yg==}}
        ---
        apiVersion: secretgen.carvel.dev/v1alpha1
        kind: SecretTemplate
        metadata: {name: waiting}
        spec:
          inputResources: [{name: a, ref: {apiVersion: v1, kind: Secret, name: absent-input}}]
          template: {stringData: {a: $(.a.type)}}
        ",
    );
    let unserved = findings(&s, &[]);
    assert_eq!(unserved.len(), 3, "{unserved:?}");
    let _operator = s.start();
    s.wait_condition("trust.cert-manager.io/v1alpha1/Bundle $ID", "Synced", "True");
    s.wait_until("clustersecret.io/v1/ClusterSecret $ID", |object| condition(object, "Ready")["status"] == "True");
    s.wait_condition("secretgen.carvel.dev/v1alpha1/SecretTemplate waiting", "ReconcileFailed", "True");
    for object in ["configmap/$ID", "secret/$ID"] {
        assert_eq!((why(&s, object, "$ID-in"), why(&s, object, "$ID")), ("Current".into(), "NotSelected".into()));
    }
    assert!(s.killick(&["why", "secret/waiting"]).stdout.contains("absent-input"));
    let table = s.killick(&["status", "-n", "$ID"]).ok();
    assert_eq!(row(&table, "Bundle.trust.cert-manager.io", &s.id), "Ready - -");
    assert_eq!(row(&table, "ClusterSecret.clustersecret.io", &s.id), "Ready - -");
    assert_eq!(findings(&s, &[]), ["ReconcileFailed SecretTemplate.secretgen.carvel.dev $ID/waiting"]);

    s.apply(
        "
        apiVersion: killick.dev/v1alpha1
        kind: ClusterBundle
        metadata: {name: $ID}
        spec: {sources: [{defaultCAs: {}}], target: {namespaces: {names: [$ID-in]}, configMap: [{key: a}], adoptExisting: true}}
        ",
    );
    s.wait_ready("ClusterBundle $ID");
    assert_eq!(why(&s, "configmap/$ID", "$ID-in"), "Current HandedOver");
}

#[test]
fn a_bundles_record_is_called_a_record() {
    let s = Scenario::with(json!({"compat": {"trustManager": true}}));
    let _operator = s.start();
    s.apply(
        "
        apiVersion: killick.dev/v1alpha1
        kind: ClusterBundle
        metadata: {name: native-$ID}
        spec: {sources: [{defaultCAs: {}}], target: {namespaces: {names: [none]}, configMap: [{key: a}]}}
        ---
        apiVersion: trust.cert-manager.io/v1alpha1
        kind: Bundle
        metadata: {name: $ID}
        spec: {sources: [{useDefaultCAs: true}], target: {configMap: {key: a}, namespaceSelector: {matchLabels: {tier: $ID}}}}
        ",
    );
    s.wait_ready("ClusterBundle native-$ID");
    s.wait_condition("trust.cert-manager.io/v1alpha1/Bundle $ID", "Synced", "True");
    let mut records = s.list("ConfigMap");
    records
        .retain(|it| it["metadata"]["namespace"] == s.id && it["metadata"]["labels"]["killick.dev/record"] == "true");
    assert_eq!(records.len(), 2);
    for record in records {
        assert_eq!(why(&s, &format!("configmap/{}", record["metadata"]["name"].as_str().unwrap()), "$ID"), "Record");
    }
}

#[test]
fn an_owner_whose_spec_is_refused_answers_for_its_own_targets_and_no_others() {
    let s = Scenario::on(&Cluster::unguarded(), json!({"compat": {"trustManager": true}}));
    let _operator = s.start();
    s.put("Secret $ID", json!({}));
    s.apply(
        "
        apiVersion: trust.cert-manager.io/v1alpha1
        kind: Bundle
        metadata: {name: $ID}
        spec: {sources: [{useDefaultCAs: false}], target: {configMap: {key: a}}}
        ---
        apiVersion: killick.dev/v1alpha1
        kind: WebhookCertificate
        metadata: {name: hook}
        spec: {service: {name: hook}, secretName: serving, misspelt: true}
        ",
    );
    s.wait_condition("trust.cert-manager.io/v1alpha1/Bundle $ID", "Synced", "False");
    s.wait_condition("WebhookCertificate hook", "Ready", "False");
    let verdicts = ["configmap/$ID", "secret/$ID", "secret/serving-ca"].map(|object| why(&s, object, "$ID"));
    assert_eq!(verdicts, ["SourceBuildError", "NotManaged", "InvalidSpec"]);
}
