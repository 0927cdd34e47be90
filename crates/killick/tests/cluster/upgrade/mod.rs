//! What f486d01 stored opens whole: a cluster as that release left it is upgraded by the steps of `docs/install.md`.

mod release;

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{names, root, uid};
use crate::harness::*;

#[test]
fn a_cluster_of_the_first_release_opens_whole_on_the_newest_kubernetes() {
    upgrade(Version::NEWEST);
}

#[test]
fn a_cluster_of_the_first_release_opens_whole_on_the_oldest_kubernetes() {
    upgrade(Version::OLDEST);
}

fn upgrade(version: Version) {
    let s = release::install(|options| options.version = version);
    let before = load_state(&s);
    let watches = ["Secret", "ConfigMap"].map(|kind| s.watch(kind));

    let chart = repository("deploy/chart");
    for namespace in release::NAMESPACES {
        let args = ["upgrade", "killick", chart.to_str().unwrap(), "-n", namespace, "--reset-then-reuse-values"];
        s.tool(Tool::Helm, &args).ok();
    }
    let _processes = release::start(&s, KILLICK);

    new_namespaces_are_served(&s, &before);
    consistently("every object is as it was", Duration::from_secs(3), || {
        before.iter().try_for_each(|old| is_whole(old, &s.object(&reference(old))))
    });
    // Not even for a moment.
    for event in watches.iter().flat_map(|watch| watch.try_iter()) {
        if let Some(old) = before.iter().find(|old| uid(old) == uid(&event["object"])) {
            assert_ne!(event["type"], "DELETED", "{}", reference(old));
            is_whole(old, &event["object"]).unwrap();
        }
    }
    copies_follow_their_sources(&s);
    rotations_finish_with_the_stored_keys(&s);
}

/// Writes straight to etcd, since the API server would give each object a new UID, and rewrite its `managedFields`.
fn load_state(s: &Scenario) -> Vec<Value> {
    let mut state = std::fs::read_to_string(release::file("state.json")).unwrap().objects();
    // It was recorded in a version of its API that the oldest Kubernetes lacks.
    state.retain(|object| object["kind"] != "ClusterTrustBundle" || s.cluster.version() == Version::NEWEST);
    for object in &mut state {
        object["metadata"].as_object_mut().unwrap().remove("resourceVersion");
        let [api_version, kind] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap());
        // The keys of custom resources have their group.
        let group = api_version.rsplit_once('/').map(|(group, _)| group).filter(|group| !group.ends_with(".k8s.io"));
        let plural = format!("{}s", kind.to_lowercase());
        let place = ["namespace", "name"].map(|field| object["metadata"][field].as_str());
        let key: Vec<_> = [Some("/registry"), group, Some(&plural)].into_iter().chain(place).flatten().collect();
        s.cluster.etcdctl(&["put", &key.join("/"), &object.to_string()]).ok();
    }
    s.apply("{apiVersion: v1, kind: Service, metadata: {name: sidecar, namespace: hooks}, spec: {type: ExternalName, externalName: localhost}}");
    state
}

/// How the harness refers to an object.
fn reference(object: &Value) -> String {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let place = format!("{}/{}", text("/metadata/namespace"), text("/metadata/name"));
    format!("{}/{} {}", text("/apiVersion"), text("/kind"), place.trim_start_matches('/'))
}

fn is_whole(old: &Value, new: &Value) -> Result<(), String> {
    let fields = ["/metadata/uid", "/type", "/immutable", "/data", "/binaryData", "/spec", "/webhooks"];
    let marks = ["/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences"];
    match fields.iter().chain(&marks).find(|field| old.pointer(field) != new.pointer(field)) {
        Some(field) => Err(format!("{field} of {} has changed to {:?}", reference(old), new.pointer(field))),
        None => Ok(()),
    }
}

/// Each status was Ready before the new operator started, so this is also what shows that it has been through them.
fn new_namespaces_are_served(s: &Scenario, before: &[Value]) {
    let consent = json!({"killick.dev/accept-from": "infra"});
    s.namespace_with("team-new", json!({"labels": {"trust": "enabled"}, "annotations": consent}));
    let copies = [
        "ConfigMap roots",
        "Secret roots",
        "ConfigMap plain",
        "ConfigMap drop-in",
        "Secret registry",
        "Secret migrated",
        "Secret blue",
        "Secret shared",
        "Secret drop-in",
    ];
    for copy in copies {
        let old = before.iter().find(|old| reference(old) == format!("v1/{}", copy.replace(' ', " team-a/"))).unwrap();
        let new = s.wait_exists(&copy.replace(' ', " team-new/"));
        assert_eq!((&new["data"], &new["binaryData"]), (&old["data"], &old["binaryData"]), "{copy}");
    }
    let old = before.iter().find(|old| reference(old).ends_with("/ClusterBundle roots")).unwrap();
    let new = s.wait_until("ClusterBundle roots", |it| it["status"]["targets"] != old["status"]["targets"]);
    assert_eq!(new["status"]["retained"], old["status"]["retained"]);
    assert_eq!(new["status"]["retained"][0]["subject"], "CN=retained");
}

fn copies_follow_their_sources(s: &Scenario) {
    s.patch("Secret infra/source", json!({"stringData": {"token": "two"}}));
    for copy in ["team-a/registry", "team-a/blue", "team-a/shared", "team-a/drop-in"] {
        s.wait_token(copy, "two");
    }
    for templated in ["infra/jsonpath", "infra/ytt", "infra/secretgen"] {
        s.wait_token(templated, "two");
    }
    s.patch("ConfigMap pki/roots", json!({"data": {"root.crt": root("next")}}));
    let expected = ["current", "default", "from secret", "inline", "next", "retained"];
    s.wait_until("ConfigMap team-a/roots", |copy| names(&text(copy, "ca.pem")) == expected);
    s.delete("SyncedSecret infra/shared");
    s.wait_gone("Secret team-a/shared");
}

fn rotations_finish_with_the_stored_keys(s: &Scenario) {
    for (name, signer) in [("settling", "next.crt"), ("draining", "active.crt")] {
        let ca = text(&s.object(&format!("Secret hooks/{name}-ca")), signer);
        // A further name calls for a new certificate, which the stored key must sign.
        let change = json!({"dnsNames": ["new.example.com"], "lifetimes": {"settle": "1s", "drain": "1s"}});
        s.patch(&format!("WebhookCertificate hooks/{name}"), json!({"spec": change}));
        s.wait_until(&format!("Secret hooks/{name}"), |secret| text(secret, "ca.crt") == ca);
        s.wait_ready(&format!("WebhookCertificate hooks/{name}"));
        let serving = s.object(&format!("Secret hooks/{name}"));
        s.write("ca.crt", &ca);
        s.write("tls.crt", text(&serving, "tls.crt"));
        s.tool(Tool::Openssl, &["verify", "-CAfile", "ca.crt", "-verify_hostname", "new.example.com", "tls.crt"]).ok();
        s.wait_until(&format!("ValidatingWebhookConfiguration {name}"), |it| {
            it["webhooks"][0]["clientConfig"]["caBundle"] == serving["data"]["ca.crt"]
        });
    }
}
