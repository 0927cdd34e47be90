//! What the chart makes of its values.

use serde_json::{Value, json};

use crate::harness::*;

fn render(values: Value) -> Vec<Value> {
    render_chart("killick", "killick", &[&json!({"crds": {"install": false}}), &values]).ok().objects()
}

fn of_kind<'a>(objects: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |object| object["kind"] == kind)
}

fn pod(objects: &[Value]) -> &Value {
    &of_kind(objects, "Deployment").next().unwrap()["spec"]["template"]
}

#[test]
fn bad_values_are_refused_by_name() {
    for (values, words) in [
        (json!({"controlers": {}}), "controlers"),
        (json!({"instance": "Not a label"}), "instance"),
        (json!({"signers": ["*"]}), "signers"),
        (json!({"orphanGrace": "1 hour"}), "orphanGrace"),
        (json!({"acceptFrom": ["a=b"]}), "goes with `namespaces`"),
        (json!({"namespaces": ["a"], "compat": {"trustManager": true}}), "cluster-wide"),
        (
            json!({"namespaces": ["a"], "controllers": {"syncedSecret": false, "secretTemplate": false}}),
            "nothing to serve",
        ),
    ] {
        let output = render_chart("killick", "killick", &[&values]);
        assert!(output.code != 0 && output.stderr.contains(words), "{values}: {}", output.stderr);
    }
}

#[test]
fn a_controller_that_is_off_has_no_rights() {
    let off = json!({"clusterBundle": false, "clusterSecret": false, "secretTemplate": false,
        "webhookCertificate": false, "syncedConfigMap": false, "syncedBundle": false});
    let objects = render(json!({"controllers": off}));
    let bound: Vec<_> = of_kind(&objects, "ClusterRoleBinding").map(|binding| &binding["roleRef"]["name"]).collect();
    assert_eq!(json!(bound), json!(["killick-synced-secret", "killick-lease-readers", "killick-events"]));
    assert_eq!(pod(&objects)["spec"]["containers"][0]["args"][1], "--controllers=synced-secret");
}

#[test]
fn a_tenant_can_install_it_with_nothing_cluster_scoped() {
    let policies = json!({"authors": false, "operatorIdentity": false});
    let objects = render(json!({"namespaces": ["a", "b"], "policies": policies, "aggregatedRoles": false}));
    assert!(objects.iter().all(|object| object["metadata"]["namespace"].is_string()), "{objects:#?}");
    assert_eq!(of_kind(&render(json!({"namespaces": ["a"]})), "ClusterRoleBinding").count(), 0);
}

#[test]
fn the_image_can_come_from_a_mirror() {
    let digest = format!("sha256:{}", "0".repeat(64));
    for (image, wanted) in [
        (json!({}), format!("localhost/killick:{}", env!("CARGO_PKG_VERSION"))),
        (
            json!({"registry": "mirror.example:5000", "repository": "a/b", "tag": "1"}),
            "mirror.example:5000/a/b:1".to_owned(),
        ),
        (json!({"registry": "", "digest": digest}), format!("killick@{digest}")),
    ] {
        assert_eq!(pod(&render(json!({"image": image})))["spec"]["containers"][0]["image"], wanted);
    }
}

#[test]
fn the_pod_meets_the_restricted_profile() {
    let s = Scenario::bare(&Cluster::shared());
    s.namespace_with("$ID", json!({"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}));
    let scheduling =
        json!({"tolerations": [{"operator": "Exists"}], "podLabels": {"a": "b"}, "podAnnotations": {"a": "b"}});
    let objects = s.install(scheduling);
    assert_eq!(of_kind(&objects, "Deployment").next().unwrap()["spec"]["replicas"], 2);
    assert_eq!(of_kind(&objects, "PodDisruptionBudget").count(), 1);

    let mut pod = pod(&objects).clone();
    pod["metadata"]["name"] = json!("killick");
    s.send("POST", "Pod killick?dryRun=All", &pod).unwrap();
    pod["spec"]["containers"][0]["securityContext"].take();
    assert!(s.send("POST", "Pod killick?dryRun=All", &pod).unwrap_err().to_string().contains("restricted"));
}

#[test]
fn the_operator_takes_the_flag_of_every_value() {
    let s = Scenario::bare(&Cluster::shared());
    let roots = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();
    let package = json!({"name": "roots", "version": "1", "bundle": roots});
    s.install(json!({
        "concurrency": 3,
        "orphanGrace": "90s",
        "logFormat": "json",
        "defaultCAs": s.write("roots.pem", &roots),
        "compat": {
            "trustManager": true,
            "secretgen": true,
            "clusterSecret": true,
            "trustNamespace": "$ID",
            "filterExpiredCertificates": true,
            "filterNonCACerts": true,
            "targetNamespaces": ["$ID", "$ID-a"],
            "defaultPackageLocation": s.write("package.json", package.to_string()),
            "replaceExisting": true,
        },
    }));
    assert_eq!(s.operator_command().get_args().count(), 14);
    let log = s.start().log();
    serde_json::from_str::<Value>(log.lines().next().unwrap()).unwrap();
}

#[test]
fn a_second_release_checks_the_authors_of_its_own_drop_ins() {
    let mut values = docs_block("install.md", "instance: blue").objects().remove(0);
    (values["compat"], values["namespaces"]) = (json!({"secretgen": true}), json!(["a"]));
    let objects = render(values);
    let names = of_kind(&objects, "ValidatingAdmissionPolicy").map(|it| it["metadata"]["name"].as_str().unwrap());
    let authors: Vec<_> = names.filter_map(|name| name.split_once("authors-of-")).map(|(_, kind)| kind).collect();
    assert!(authors.len() == 7 && authors.iter().all(|kind| kind.contains(".secretgen.")), "{authors:?}");
}

#[test]
fn a_pod_can_have_init_containers_and_leave_its_user_to_open_shift() {
    let copier = json!({"name": "package", "image": "registry.example/package"});
    let objects = render(json!({"openShift": true, "initContainers": [copier]}));
    let spec = &pod(&objects)["spec"];
    assert_eq!(spec["securityContext"], json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}));
    assert_eq!(spec["initContainers"][0]["image"], copier["image"]);
    assert_eq!(spec["initContainers"][0]["securityContext"], spec["containers"][0]["securityContext"]);
    assert_eq!(pod(&render(json!({})))["spec"]["securityContext"]["runAsUser"], 65532);
}

#[test]
fn every_name_of_a_release_gives_valid_objects() {
    let s = Scenario::bare(&Cluster::shared());
    for release in ["my.app", "1st", &"9".repeat(53)] {
        let values = json!({"crds": {"install": false}, "serviceMonitor": {"enabled": true}});
        let objects = render_chart(release, &s.id, &[&values]).ok().objects();
        for object in objects.iter().filter(|it| it["metadata"]["namespace"] == s.id && it["kind"] != "ServiceMonitor")
        {
            let kind = [&object["apiVersion"], &object["kind"]].map(|it| it.as_str().unwrap()).join("/");
            s.send("POST", &format!("{kind} -?dryRun=All"), object).unwrap();
        }
        assert_eq!(of_kind(&objects, "Service").count(), 1);
    }
}

/// buildah does not guess a registry.
#[test]
fn the_containerfile_names_its_images_in_full() {
    let file = std::fs::read_to_string(repository("Containerfile")).unwrap();
    let images: Vec<_> =
        file.lines().filter_map(|line| line.strip_prefix("FROM ")).filter(|it| *it != "scratch").collect();
    assert!(
        !images.is_empty() && images.iter().all(|it| it.split_once('/').is_some_and(|(host, _)| host.contains('.')))
    );
}
