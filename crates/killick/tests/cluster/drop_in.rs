//! Other tools' objects, served in place.

mod cluster_secret;
mod handover;
mod real_secretgen;
mod real_tools;
mod secretgen;
mod secretgen_generators;
mod secretgen_sharing;
mod trust_manager;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::*;

const BUNDLE: &str = "trust.cert-manager.io/v1alpha1/Bundle";
const TEMPLATE: &str = "secretgen.carvel.dev/v1alpha1/SecretTemplate";
const CLUSTER_SECRET: &str = "clustersecret.io/v1/ClusterSecret";

/// Chart values with no native controller, so that a drop-in has no right but its own.
fn only(compat: Value) -> Value {
    let kinds = ["clusterBundle", "clusterSecret", "syncedSecret", "secretTemplate", "webhookCertificate"];
    json!({"controllers": BTreeMap::from(kinds.map(|kind| (kind, false))), "compat": compat})
}

fn certificate_file(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("crates/killick-pki/tests/certificates/{name}"))).unwrap()
}

fn controlled_by(owner: &Value) -> Value {
    let (metadata, api_version, kind) = (&owner["metadata"], &owner["apiVersion"], &owner["kind"]);
    json!([{
        "apiVersion": api_version, "kind": kind, "name": metadata["name"], "uid": metadata["uid"],
        "controller": true, "blockOwnerDeletion": true,
    }])
}

/// The copy is the same object with the same content, and took at most one request that writes.
#[track_caller]
fn assert_taken_over(s: &Scenario, old: &Value) -> Value {
    let [kind, namespace, name] =
        [&old["kind"], &old["metadata"]["namespace"], &old["metadata"]["name"]].map(|it| it.as_str().unwrap());
    let new = s.object(&format!("{kind} {namespace}/{name}"));
    for field in ["/metadata/uid", "/type", "/data", "/binaryData"] {
        assert_eq!(new.pointer(field), old.pointer(field), "{field} of {kind} {namespace}/{name}");
    }
    let resource = format!("{}s", kind.to_lowercase());
    let mut writes = s.operator().writes();
    writes.retain(|it| it.resource == resource && it.namespace == namespace && (it.name == name || it.name.is_empty()));
    assert!(writes.len() <= 1, "{writes:#?}");
    new
}

#[track_caller]
fn assert_restart_writes_nothing(s: &Scenario, operator: &mut Operator) {
    operator.stop();
    let before = s.operator().writes().len();
    *operator = s.start();
    s.wait_until(&format!("Lease killick-{}", s.id), |lease| {
        lease["spec"]["holderIdentity"].as_str().is_some_and(|holder| !holder.is_empty())
    });
    consistently("a restart writes nothing", std::time::Duration::from_secs(3), || {
        let writes = s.operator().writes().split_off(before);
        writes.is_empty().then_some(()).ok_or(format!("{writes:#?}"))
    });
}

#[test]
fn takes_over_the_cluster_that_the_real_tools_left() {
    let s = Scenario::bare(&Cluster::with_crds(|_| {}));
    s.cluster.load(&mut std::fs::read_to_string(real_tools::file("state.json")).unwrap().objects());
    real_tools::take_over(&s);
}

#[test]
fn takes_over_every_kind_that_the_real_secretgen_controller_left() {
    let s = Scenario::bare(&Cluster::with_crds(|_| {}));
    s.cluster.load(&mut std::fs::read_to_string(real_secretgen::file("state.json")).unwrap().objects());
    real_secretgen::take_over(&s);
}

#[test]
fn a_crd_that_is_absent_or_arrives_later_is_no_error() {
    let cluster = Cluster::empty(|_| {});
    let s = Scenario::on(&cluster, only(json!({"trustManager": true, "secretgen": true, "clusterSecret": true})));
    let started = std::time::Instant::now();
    let operator = s.start();
    s.apply(include_str!("crds/drop-ins.yaml"));
    s.apply(json!([
        {"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": {"name": "roots"},
         "spec": {"sources": [{"inLine": certificate_file("clean.pem")}], "target": {"configMap": {"key": "ca.crt"}}}},
        {"apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "built"},
         "spec": {"inputResources": [], "template": {"stringData": {"a": "b"}}}},
        {"apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "metadata": {"name": "copied"}, "data": {"a": "Yg=="}},
    ]));
    for copy in ["ConfigMap roots", "Secret built", "Secret copied"] {
        s.wait_exists(copy);
    }
    assert!(!operator.log().contains("ERROR") && !operator.log().contains("WARN"), "{}", operator.log());
    // With no selector and no pattern, every namespace has a copy.
    s.wait_exists("ConfigMap kube-system/roots");
    s.wait_exists("Secret kube-system/copied");

    // All three kinds share one watch on each resource. It is renewed when its time is up.
    let requests = s.operator().requests();
    for resource in ["namespaces", "secrets", "configmaps"] {
        let watches: Vec<_> = requests.iter().filter(|it| it.verb == "watch" && it.resource == resource).collect();
        let timeout = watches[0].uri.split(['?', '&']).find_map(|it| it.strip_prefix("timeoutSeconds=")).unwrap();
        let renewals = started.elapsed().as_secs() / timeout.parse::<u64>().unwrap();
        assert!(watches.len() as u64 <= 1 + renewals, "{watches:#?}");
    }
}

#[test]
fn authors_need_the_rights_that_the_old_controllers_would_lend_them() {
    let s = Scenario::bare(&Cluster::shared());
    let author = s.account("author");
    let groups = ["trust.cert-manager.io", "secretgen.carvel.dev", "clustersecret.io"];
    s.grant(&author, "", json!([{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]));
    let objects = [
        json!({"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": {"name": "$ID"},
               "spec": {"sources": [{"secret": {"name": "ca", "key": "ca.crt"}}], "target": {"secret": {"key": "ca.crt"}}}}),
        json!({"apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "$ID"},
               "spec": {"inputResources": [{"name": "a", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "a"}}], "template": {}}}),
        json!({"apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "metadata": {"name": "$ID"},
               "data": {"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": "a"}}}}),
    ];
    let assert_refused = || {
        for object in &objects {
            let error = author.try_apply(object).unwrap_err().to_string();
            assert!(error.contains("ValidatingAdmissionPolicy"), "{error}");
        }
    };
    assert_refused();
    s.grant(&author, "", "[{apiGroups: [''], resources: [secrets], verbs: [create, update]}]");
    assert_refused();

    s.apply(&objects[2]);
    let change = |patch| author.send("PATCH", &format!("{CLUSTER_SECRET} $ID"), &patch);
    change(json!({"status": {"create_fn": {"syncedns": []}}})).unwrap();
    let other_source = json!({"data": {"valueFrom": {"secretKeyRef": {"name": "b"}}}});
    for patch in
        [json!({"matchNamespace": ["a"]}), json!({"avoidNamespaces": ["a"]}), json!({"type": "a"}), other_source]
    {
        assert!(change(patch.clone()).is_err(), "{patch}");
    }

    s.grant(&author, "", "[{apiGroups: [''], resources: [secrets], verbs: [get]}]");
    for object in &objects {
        author.apply(object);
    }
}

/// The files are named for what `Certificate::trust_anchor_problem` says of them.
#[test]
fn the_api_server_refuses_the_trust_anchors_that_killick_leaves_out() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let mut disagreements = Vec::new();
        for file in std::fs::read_dir(repository("crates/killick-pki/tests/anchors")).unwrap() {
            let path = file.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            let bundle =
                json!({"metadata": {"name": name}, "spec": {"trustBundle": std::fs::read_to_string(&path).unwrap()}});
            let verdict = s.send("POST", "ClusterTrustBundle -?dryRun=All", &bundle).map_err(|error| error.code());
            assert!(matches!(verdict, Ok(_) | Err(Some(422))), "{name}: {verdict:?}");
            // An older Go is more lenient, and leaving out what a newer one refuses does no harm there.
            let lenient = verdict.is_ok() && cluster.version() == Version::OLDEST;
            if verdict.is_ok() != name.starts_with("accepted-") && !lenient {
                disagreements.push(name.to_owned());
            }
        }
        assert!(disagreements.is_empty(), "{:?}: {disagreements:?}", cluster.version());
    }
}
