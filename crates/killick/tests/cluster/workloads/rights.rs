//! What the operator's account can do to workloads and ServiceAccounts, on the oldest and the newest Kubernetes.

use serde_json::{Value, json};

use super::{RECORD, on};
use crate::harness::*;

/// Each case is a reference, a merge patch, and whether the operator may make it.
#[track_caller]
fn check(s: &Scenario, cases: &[(&str, Value, bool)]) {
    s.cluster.wait_for_policies();
    for (reference, patch, is_allowed) in cases {
        match s.operator().send("PATCH", &format!("{reference}?dryRun=All"), patch) {
            Ok(_) => assert!(is_allowed, "{reference} took {patch}"),
            Err(error) => {
                assert!(!is_allowed && error.to_string().contains("killick may"), "{reference}, {patch}: {error}");
            }
        }
    }
}

fn annotate(key: &str, value: impl Into<Value>) -> Value {
    json!({"metadata": {"annotations": {key: value.into()}}})
}

fn template(patch: Value) -> Value {
    json!({"spec": {"template": patch}})
}

/// The container of [`Api::workload`], with these fields changed.
fn container(mut fields: Value) -> Value {
    let given =
        [("name", json!("app")), ("image", json!("app")), ("envFrom", json!([{"secretRef": {"name": "source"}}]))];
    for (field, value) in given {
        fields.as_object_mut().unwrap().entry(field).or_insert(value);
    }
    template(json!({"spec": {"containers": [fields]}}))
}

#[test]
fn it_can_change_nothing_on_a_workload_but_the_marks_of_a_restart() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({"controllers": {"restart": true}, "compat": {"reloader": true}}));
        let auto = "reloader.stakater.com/auto";
        for (reference, annotations) in [
            ("Deployment native", on("*")),
            ("StatefulSet native", on("*")),
            ("DaemonSet native", on("*")),
            ("Deployment none", json!({})),
            ("Deployment off", json!({auto: "false"})),
            ("Deployment theirs", json!({auto: "true"})),
            ("Deployment pausing", json!({auto: "true", "deployment.reloader.stakater.com/pause-period": "1m"})),
        ] {
            s.apply(s.workload(reference, annotations));
        }
        let restart = template(annotate("killick.dev/restarted-at", "now"));
        let variable = |name: &str, value: &str| container(json!({"env": [{"name": name, "value": value}]}));
        let mark = variable("STAKATER_SOURCE_SECRET", "0a1b");
        let from_secret =
            json!({"name": "STAKATER_A_SECRET", "valueFrom": {"secretKeyRef": {"name": "a", "key": "a"}}});
        let mut cases = vec![
            ("Deployment native", annotate(RECORD, "{}"), true),
            ("Deployment native", restart.clone(), true),
            ("StatefulSet native", restart.clone(), true),
            ("DaemonSet native", restart.clone(), true),
            ("DaemonSet native", container(json!({"image": "other"})), false),
            ("Deployment native", annotate("killick.dev/restart-on", Value::Null), false),
            ("Deployment native", mark.clone(), false),
            ("Deployment none", annotate(RECORD, "{}"), false),
            ("Deployment none", annotate("killick.dev/restart-on", "*"), false),
            ("Deployment none", restart.clone(), false),
            ("Deployment off", mark.clone(), false),
            ("Deployment theirs", mark.clone(), true),
            ("Deployment theirs", restart, false),
            ("Deployment theirs", variable("LD_PRELOAD", "0a1b"), false),
            ("Deployment theirs", variable("STAKATER_SOURCE_SECRET", "$(TOKEN)"), false),
            ("Deployment theirs", container(json!({"env": [from_secret]})), false),
            ("Deployment theirs", template(annotate("reloader.stakater.com/last-reloaded-from", "{}")), false),
            ("Deployment pausing", json!({"spec": {"paused": true}}), true),
        ];
        for workload in ["Deployment native", "Deployment theirs"] {
            let patches = [
                container(json!({"image": "other"})),
                container(json!({"command": ["sh"]})),
                container(json!({"name": "other"})),
                json!({"spec": {"replicas": 7}}),
                json!({"spec": {"paused": true}}),
                json!({"metadata": {"labels": {"a": "b"}}}),
                json!({"metadata": {"finalizers": ["example.com/a"]}}),
                annotate("other", "b"),
                template(annotate("other", "b")),
                template(json!({"metadata": {"labels": {"a": "b"}}})),
                template(json!({"spec": {"serviceAccountName": "admin"}})),
                template(json!({"spec": {"initContainers": [{"name": "a", "image": "a"}]}})),
            ];
            cases.extend(patches.map(|patch| (workload, patch, false)));
        }
        check(&s, &cases);
        for (method, reference) in [("PATCH", "Deployment $ID/native/scale"), ("DELETE", "Deployment native")] {
            assert_eq!(s.operator().send(method, reference, &json!({})).unwrap_err().code(), Some(403));
        }

        s.install(json!({"compat": {"reloader": true}, "reloader": {"reloadStrategy": "annotations"}}));
        let annotation = template(annotate("reloader.stakater.com/last-reloaded-from", "{}"));
        check(
            &s,
            &[
                ("Deployment theirs", annotation, true),
                ("Deployment theirs", mark, false),
                ("Deployment native", annotate(RECORD, ""), false),
            ],
        );
    }
}

#[test]
fn it_can_change_nothing_on_a_service_account_but_its_own_pull_secrets() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({"controllers": {"serviceAccount": true}}));
        let account = |names: &[&str], added: &str| {
            let mut patch = annotate("killick.dev/pull-secrets", added);
            patch["imagePullSecrets"] = names.iter().map(|name| json!({"name": name})).collect();
            patch
        };
        s.account("app");
        s.patch("ServiceAccount app", account(&["theirs", "ours"], "ours"));
        let cases = [
            (account(&["theirs", "ours", "new"], "new,ours"), true),
            (account(&["theirs"], ""), true),
            (account(&["ours"], "ours"), false),
            (account(&["theirs", "ours"], "ours,theirs"), false),
            (account(&["theirs", "ours", "new"], "ours"), false),
            (annotate("eks.amazonaws.com/role-arn", "admin"), false),
            (json!({"metadata": {"labels": {"a": "b"}}}), false),
            (json!({"automountServiceAccountToken": true}), false),
            (json!({"secrets": [{"name": "a"}]}), false),
        ];
        check(&s, &cases.map(|(patch, is_allowed)| ("ServiceAccount app", patch, is_allowed)));
        let created = s.operator().send("POST", "ServiceAccount new", &json!({"metadata": {"name": "new"}}));
        assert_eq!(created.unwrap_err().code(), Some(403));
    }
}

#[test]
fn whoever_names_service_accounts_must_be_able_to_update_them() {
    let s = Scenario::new();
    let author = s.user("$ID-author", &[]);
    s.grant(
        &author,
        "",
        "{apiGroups: ['', killick.dev], resources: [secrets, clustersecrets], verbs: [get, create, patch]}",
    );
    let spec = json!({"source": {"namespace": "$ID", "name": "a"}, "target": {"namespaces": {"names": ["$ID"]}}});
    author.put("ClusterSecret $ID", json!({"spec": spec}));
    let link = || {
        author.send("PATCH", "ClusterSecret $ID", &json!({"spec": {"target": {"serviceAccounts": {"names": ["*"]}}}}))
    };
    assert!(link().unwrap_err().to_string().contains("update ServiceAccounts in all namespaces"));
    s.grant(&author, "", "{apiGroups: [''], resources: [serviceaccounts], verbs: [update]}");
    link().unwrap();
}

/// As `install::rbac` does for the kinds of owner.
#[test]
fn every_right_of_these_controllers_is_used() {
    let reloader = json!({"isArgoRollouts": true, "namespaceSelector": "kubernetes.io/metadata.name=$ID"});
    for (role, values) in [
        ("restart", json!({"controllers": {"restart": true}})),
        ("reloader", json!({"compat": {"reloader": true}, "reloader": reloader})),
        ("service-account", json!({"controllers": {"serviceAccount": true, "clusterSecret": true}})),
    ] {
        let (s, mut values) = (Scenario::bare(&Cluster::running()), values);
        for name in ["clusterBundle", "clusterSecret", "syncedSecret", "secretTemplate", "webhookCertificate"] {
            values["controllers"][name] = json!(values["controllers"][name] == true);
        }
        let mut granted = std::collections::BTreeSet::new();
        let is_its = |it: &&Value| {
            [role, "restart-key"].iter().any(|end| it["metadata"]["name"].as_str().unwrap().ends_with(end))
        };
        for rule in s.install(values).iter().filter(is_its).filter_map(|it| it["rules"].as_array()).flatten() {
            let names = |field: &str| serde_json::from_value::<Vec<String>>(rule[field].clone()).unwrap();
            granted.extend(
                names("verbs")
                    .iter()
                    .flat_map(|verb| names("resources").into_iter().map(move |it| format!("{verb} {it}"))),
            );
        }
        assert!(!granted.is_empty());
        let _operator = s.start();
        let set = |config: &str| {
            s.put("Secret source", json!({"type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": config}}))
        };
        set(r#"{"a": {}}"#);
        s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID"]}, "serviceAccounts": {"names": ["default"]}}));
        let mut annotations = on("*, configmap/a, clustertrustbundle/a");
        annotations["reloader.stakater.com/auto"] = json!("true");
        annotations["configmap.reloader.stakater.com/reload"] = json!("a");
        for workload in ["Deployment a", "StatefulSet a", "DaemonSet a", "Rollout a"] {
            s.apply(s.workload(workload, annotations.clone()));
            (role != "service-account").then(|| s.wait_record(workload));
        }
        set(r#"{"b": {}}"#);
        eventually(&format!("{role} to use all its rights"), || {
            let requests = s.operator().requests();
            assert!(requests.iter().all(|it| it.code != 403), "{role} lacks a right: {requests:?}");
            let used = requests.iter().map(|it| format!("{} {}", it.verb, it.resource)).collect();
            let unused: Vec<_> = granted.difference(&used).collect();
            if unused.is_empty() { Ok(()) } else { Err(format!("unused: {unused:?}")) }
        });
    }
}
