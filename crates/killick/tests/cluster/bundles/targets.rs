use rcgen::SanType;
use serde_json::{Value, json};

use super::bundle;
use crate::fixtures::{assert_mentions, message, names, root, root_with, uid};
use crate::harness::*;

#[test]
fn the_default_roots_arrive_in_every_format_as_render_prints_them() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let keys = json!([
        {"key": "ca.pem"},
        {"key": "ca.jks", "format": "jks"},
        {"key": "ca.p12", "format": "pkcs12", "password": "secret", "profile": "LegacyDES"},
    ]);
    let target = json!({"name": "roots", "configMap": keys, "secret": keys, "metadata": {"labels": {"a": "b"}}});
    let manifest = bundle(&s, json!({"sources": [{"defaultCAs": {}}], "target": target}));
    let status = &s.wait_ready("ClusterBundle $ID")["status"];
    let count = killick_pki::default_roots().len();
    assert_eq!((&status["certificates"], &status["targets"]["synced"]), (&json!(count), &json!(2)));
    assert_eq!(status["defaultCAVersion"], killick_pki::DEFAULT_ROOTS_VERSION);

    s.write(
        "in.json",
        json!({"apiVersion": "v1", "kind": "List", "items": [manifest, s.object("Namespace $ID-a")]}).to_string(),
    );
    let rendered = s.killick(&["render", "-f", "in.json", "-o", "json"]).json();
    for (kind, rendered) in ["ConfigMap", "Secret"].into_iter().zip(rendered["items"].as_array().unwrap()) {
        let copy = s.object(&format!("{kind} $ID-a/roots"));
        for field in [
            "/kind",
            "/data",
            "/binaryData",
            "/type",
            "/metadata/labels",
            "/metadata/annotations",
            "/metadata/ownerReferences",
        ] {
            assert!(copy.pointer(field) == rendered.pointer(field), "{field} of the {kind} differs");
        }
        assert_eq!(status["digest"], killick_pki::sha256_hex(&bytes(&copy, "ca.pem")));
    }
    for (key, password) in [("ca.jks", "changeit"), ("ca.p12", "secret")] {
        s.write(key, bytes(&s.object("ConfigMap $ID-a/roots"), key));
        let listing = s.tool(Tool::Keytool, &["-list", "-keystore", key, "-storepass", password]).ok();
        assert_eq!(listing.matches("trustedCertEntry").count(), count);
    }

    s.patch("ClusterBundle $ID", json!({"spec": {"target": {"secret": null}}}));
    s.wait_gone("Secret $ID-a/roots");
    s.delete("ClusterBundle $ID");
    s.wait_gone("ConfigMap $ID-a/roots");
}

#[test]
fn a_trust_bundle_on_the_newest_kubernetes() {
    trust_bundle(&Cluster::shared(), "v1beta1");
}

#[test]
fn a_trust_bundle_on_the_oldest_kubernetes() {
    trust_bundle(&Cluster::oldest(), "v1alpha1");
}

fn trust_bundle(cluster: &Cluster, version: &str) {
    let s = Scenario::on(cluster, json!({"signers": ["granted.example/*"]}));
    let mut operator = s.start();
    s.tenants("a");
    let at = |name: &str| format!("certificates.k8s.io/{version}/ClusterTrustBundle {name}");
    let held = |name: &str| names(s.object(&at(name))["spec"]["trustBundle"].as_str().unwrap());
    // Go cannot parse the last, and only the server can say so.
    let sources = json!([
        {"inline": root("good")},
        {"inline": root_with("leaf", |params| params.is_ca = rcgen::IsCa::NoCa)},
        {"inline": root_with("odd", |params| params.subject_alt_names = vec![SanType::URI("://".try_into().unwrap())])},
    ]);
    let apply = |target: Value| {
        let target =
            json!({"clusterTrustBundle": target, "configMap": [{"key": "ca.pem"}], "metadata": {"labels": {"a": "b"}}});
        bundle(&s, json!({"sources": sources, "target": target}))
    };
    let owner = apply(json!({}));
    let status = s.wait_ready("ClusterBundle $ID")["status"].clone();
    assert_eq!(held("$ID"), ["good"]);
    assert_eq!(names(&text(&s.object("ConfigMap $ID-a/$ID"), "ca.pem")), ["good", "leaf", "odd"]);
    let skipped = status["skipped"].as_array().unwrap().iter().map(|it| format!("{} {}", it["subject"], it["target"]));
    assert_eq!(skipped.collect::<Vec<_>>(), [r#""CN=odd" "ClusterTrustBundle""#, r#""CN=leaf" "ClusterTrustBundle""#]);
    let written = &s.object(&at("$ID"))["metadata"];
    assert_eq!((&written["labels"]["a"], &written["ownerReferences"][0]["uid"]), (&json!("b"), uid(&owner)));

    operator.stop();
    let _operator = s.start();
    s.patch(&at("$ID"), json!({"spec": {"trustBundle": root("intruder")}}));
    eventually("the repair", || held("$ID") == ["good"]);
    apply(json!({"signerName": "other.example/pki"}));
    assert_mentions(
        message(&s.wait_condition("ClusterBundle $ID", "Ready", "SignerNotGranted"), "Ready"),
        &["signers", "attest"],
    );
    assert_eq!(held("$ID"), ["good"]);
    for signer in ["one", "two"] {
        apply(json!({"signerName": format!("granted.example/{signer}")}));
        s.wait_ready("ClusterBundle $ID");
        assert_eq!(held(&format!("granted.example:{signer}:$ID")), ["good"]);
    }
    assert_eq!((s.get(&at("$ID")), s.get(&at("granted.example:one:$ID"))), (None, None));
    let refusals = s.operator().settled_requests().iter().filter(|request| request.code == 422).count();
    assert_eq!(refusals, 1, "what the server has refused is not sent again");
}

#[test]
fn the_example_and_the_readmes_bundle_work() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    // The cluster is shared, so the example is held to this test's namespaces.
    let example = std::fs::read_to_string(repository("examples/bundle.yaml")).unwrap();
    s.apply(example.replace("{exclude:", "{names: [$ID-*], exclude:"));
    s.wait_ready("ClusterBundle company-roots");
    let held = names(&text(&s.object("ConfigMap $ID-a/company-roots"), "bundle.pem"));
    assert!(held.contains(&"Example Root".to_owned()) && held.len() > 100);

    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let manifest = readme.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    s.apply(format!("{manifest}    namespaces: {{names: [$ID-*]}}"));
    s.wait_ready("ClusterBundle public-roots");
    let why = s.killick(&["why", "configmap/public-roots", "-n", "$ID-a"]).ok();
    assert_mentions(&why, &["ClusterBundle", "public-roots"]);
}

#[test]
fn capath_has_a_key_for_each_certificate_and_loses_it_with_the_certificate() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let deliver = |roots: &[&str], keys: Value| {
        let sources: Vec<_> = roots.iter().map(|name| json!({"inline": root(name)})).collect();
        bundle(&s, json!({"sources": sources, "target": {"configMap": keys, "secret": keys}}));
    };
    for roots in [&["one", "two"][..], &["two"]] {
        deliver(roots, json!([{"format": "capath"}]));
        s.wait_ready("ClusterBundle $ID");
        for kind in ["ConfigMap", "Secret"] {
            let copy = s.object(&format!("{kind} $ID-a/$ID"));
            let mut held = Vec::new();
            for key in copy["data"].as_object().unwrap().keys() {
                s.write("root.pem", text(&copy, key));
                let hash = s.tool(Tool::Openssl, &["x509", "-noout", "-hash", "-in", "root.pem"]).ok();
                assert_eq!(*key, format!("{}.0", hash.trim()));
                held.extend(names(&text(&copy, key)));
            }
            held.sort();
            assert_eq!(held, roots);
        }
        eventually("why to confirm the copy", || s.killick(&["why", "configmap/$ID", "-n", "$ID-a"]).code == 0);
    }
    deliver(&["two"], json!([{"format": "capath"}, {"key": "0123abcd.0"}]));
    let refused = s.wait_condition("ClusterBundle $ID", "Ready", "InvalidSpec");
    assert!(condition(&refused, "Ready")["message"].as_str().unwrap().contains("0123abcd.0 is named like"));
}
