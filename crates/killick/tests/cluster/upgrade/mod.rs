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

    let mut concerned = vec![
        "AdoptExisting ClusterSecret migrated",
        "AuthorityNotRetained WebhookCertificate hooks/draining",
        "EmptySelector ClusterBundle any-source",
        "EmptySelector ClusterSecret any-namespace",
        "FormatChanges ClusterBundle java",
    ];
    assert_eq!(upgrade_findings(&s), concerned);
    s.synced_secret("labelling", json!({"metadata": {"labels": {"a": "b"}}}));
    assert!(upgrade_findings(&s).contains(&s.expand("ConsentTooBroad SyncedSecret $ID/labelling")));
    s.delete("SyncedSecret labelling");

    let chart = repository("deploy/chart");
    for namespace in release::NAMESPACES {
        let args = ["upgrade", "killick", chart.to_str().unwrap(), "-n", namespace, "--reset-then-reuse-values"];
        s.tool(Tool::Helm, &args).ok();
    }
    let deselected = plant_deselected_copy(&s, &before);
    let _processes = release::start(&s, KILLICK);
    s.wait_gone(deselected);

    new_namespaces_are_served(&s, &before);
    the_changelog_comes_true(&s, &before);
    concerned.pop();
    assert_eq!(upgrade_findings(&s), concerned);
    consistently("every object is as it was", Duration::from_secs(3), || {
        before.iter().try_for_each(|old| is_whole(old, &s.object(&reference(old))))
    });
    // Not even for a moment.
    let events: Vec<_> = watches.iter().flat_map(|watch| watch.try_iter()).collect();
    marks_are_migrated(&s, &before, &events);
    for event in events {
        if let Some(old) = before.iter().find(|old| uid(old) == uid(&event["object"])) {
            assert_ne!(event["type"], "DELETED", "{}", reference(old));
            is_whole(old, &event["object"]).unwrap();
        }
    }
    copies_follow_their_sources(&s);
    rotations_finish_with_the_stored_keys(&s);
    empty_selectors_can_be_corrected(&s);
}

/// A copy with version 1 of the marks, in a namespace that its owner stopped selecting while no operator ran.
fn plant_deselected_copy(s: &Scenario, before: &[Value]) -> &'static str {
    let mut copy = before.iter().find(|old| reference(old) == "v1/Secret team-a/registry").unwrap().clone();
    s.namespace("deselected");
    copy["metadata"]["namespace"] = json!("deselected");
    s.send("POST", "Secret deselected/registry", &copy).unwrap();
    "Secret deselected/registry"
}

fn upgrade_findings(s: &Scenario) -> Vec<String> {
    let report = s.killick(&["doctor", "-o", "json"]).json();
    let reasons =
        ["AdoptExisting", "AuthorityNotRetained", "ConsentTooBroad", "EmptySelector", "FormatChanges", "InvalidSpec"];
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|it| reasons.iter().any(|reason| it["reason"] == *reason));
    let mut lines: Vec<_> = findings.map(|it| format!("{} {}", it["reason"], it["object"]).replace('"', "")).collect();
    lines.sort();
    lines
}

fn load_state(s: &Scenario) -> Vec<Value> {
    let mut state = std::fs::read_to_string(release::file("state.json")).unwrap().objects();
    // It was recorded in a version of its API that the oldest Kubernetes lacks.
    state.retain(|object| object["kind"] != "ClusterTrustBundle" || s.cluster.version() == Version::NEWEST);
    s.cluster.load(&mut state);
    s.apply("{apiVersion: v1, kind: Service, metadata: {name: sidecar, namespace: hooks}, spec: {type: ExternalName, externalName: localhost}}");
    state
}

/// How the harness refers to an object.
fn reference(object: &Value) -> String {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let place = format!("{}/{}", text("/metadata/namespace"), text("/metadata/name"));
    format!("{}/{} {}", text("/apiVersion"), text("/kind"), place.trim_start_matches('/'))
}

fn is_record(object: &Value) -> bool {
    object["data"]["removed.json"].is_string()
}

/// The Secrets of a WebhookCertificate that left `deletionPolicy` to its default.
fn is_now_retained(object: &Value) -> bool {
    let owner = &object["metadata"]["ownerReferences"][0];
    owner["kind"] == "WebhookCertificate" && owner["name"] != "draining"
}

/// Everything is as it was, but for what [`the_changelog_comes_true`] checks.
fn is_whole(old: &Value, new: &Value) -> Result<(), String> {
    let changing: &[&str] = match reference(old).as_str() {
        "v1/ConfigMap team-a/java" => &["/data", "/binaryData"],
        _ if is_record(old) => &["/data", "/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences"],
        _ if is_now_retained(old) => &["/metadata/ownerReferences"],
        _ => &[],
    };
    let fields =
        ["/metadata/uid", "/type", "/immutable", "/data", "/data/removed.json", "/binaryData", "/spec", "/webhooks"];
    let marks = ["/metadata/labels", "/metadata/annotations", "/metadata/ownerReferences"];
    let new = &without_new_marks(new);
    match fields
        .iter()
        .chain(&marks)
        .find(|field| !changing.contains(field) && old.pointer(field) != new.pointer(field))
    {
        Some(field) => Err(format!("{field} of {} has changed to {:?}", reference(old), new.pointer(field))),
        None => Ok(()),
    }
}

fn without_new_marks(object: &Value) -> Value {
    let mut object = object.clone();
    for (map, key) in [
        ("labels", "managed"),
        ("annotations", "owner-uid"),
        ("annotations", "written-in"),
        ("annotations", "status-json"),
    ] {
        object
            .pointer_mut(&format!("/metadata/{map}"))
            .and_then(Value::as_object_mut)
            .map(|it| it.remove(&format!("killick.dev/{key}")));
    }
    // A sidecar labels its serving Secret, which had no labels before.
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.retain(|_, value| *value != json!({"killick.dev/webhook": "true"}));
    }
    object
}

/// Every copy has version 2 of the marks, after one write.
fn marks_are_migrated(s: &Scenario, before: &[Value], events: &[Value]) {
    let is_copy = |it: &&Value| {
        it["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "killick" && it["kind"] != "ClusterTrustBundle"
    };
    let copies: Vec<_> = before
        .iter()
        .filter(is_copy)
        .filter(|it| it["metadata"]["namespace"].as_str().is_some_and(|it| it.starts_with("team-")))
        .collect();
    assert!(copies.len() > 20, "{}", copies.len());
    for old in copies {
        let marks = s.object(&reference(old))["metadata"].take();
        assert_eq!(
            (&marks["labels"]["killick.dev/managed"], &marks["annotations"]["killick.dev/written-in"]),
            (&json!("object"), &marks["namespace"]),
            "{}",
            reference(old)
        );
        // A second write hands the keys of a Bundle's copy to trust-manager's field manager.
        let writes = if marks["labels"]["trust.cert-manager.io/bundle"].is_string() { 2 } else { 1 };
        assert_eq!(
            events.iter().filter(|event| uid(&event["object"]) == uid(old)).count(),
            writes,
            "{}",
            reference(old)
        );
    }
}

fn the_changelog_comes_true(s: &Scenario, before: &[Value]) {
    let unowned: Vec<_> = before.iter().filter(|old| is_record(old) || is_now_retained(old)).collect();
    assert_eq!(unowned.len(), 2 + 6, "two records, and the Secrets of `settling` and of both names of `renamed`");
    for old in unowned {
        let is_migrated = |new: &Value| !is_record(new) || text(new, "sources.json").contains(r#""version":2"#);
        let new = s.wait_until(&reference(old), |new| new["metadata"]["ownerReferences"].is_null() && is_migrated(new));
        if is_record(old) {
            let (was, is) = (names(&text(old, "certificates.pem")), names(&text(&new, "certificates.pem")));
            assert!(was.iter().all(|name| is.contains(name)), "{was:?} became {is:?}");
        }
    }
    let java = s.wait_until("ConfigMap team-a/java", |copy| copy["data"].is_null());
    s.write("truststore.jks", bytes(&java, "truststore.jks"));
    let listing = s.tool(Tool::Keytool, &["-list", "-keystore", "truststore.jks", "-storepass", "changeit"]).ok();
    assert!(listing.contains("cn=default"), "{listing}");
    for (owner, copy) in [("ClusterSecret any-namespace", "Secret"), ("ClusterBundle any-source", "ConfigMap")] {
        let is_counted = |it: &Value| it["status"]["targets"] == json!({"desired": 3, "synced": 2});
        let owner = s.wait_until(owner, |it| condition(it, "Ready")["reason"] == "InvalidSpec" && is_counted(it));
        assert_eq!(s.get(&format!("{copy} team-new/{}", owner["metadata"]["name"].as_str().unwrap())), None);
    }
}

fn empty_selectors_can_be_corrected(s: &Scenario) {
    s.wait_token("team-a/any-namespace", "one");
    s.patch("ClusterSecret any-namespace", json!({"spec": {"target": {"namespaces": {"selector": null}}}}));
    s.wait_token("team-new/any-namespace", "two");
    let sources = json!([{"configMap": {"namespace": "loose", "name": "any"}}]);
    s.patch("ClusterBundle any-source", json!({"spec": {"sources": sources}}));
    s.wait_exists("ConfigMap team-new/any-source");
}

/// Each status was Ready before the new operator started, so this is also what shows that it has been through them.
fn new_namespaces_are_served(s: &Scenario, before: &[Value]) {
    let consent = json!({"killick.dev/accept-from": "infra"});
    s.namespace_with("team-new", json!({"labels": {"trust": "enabled"}, "annotations": consent}));
    let copies = [
        "ConfigMap roots",
        "Secret roots",
        "ConfigMap plain",
        "ConfigMap broken",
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
