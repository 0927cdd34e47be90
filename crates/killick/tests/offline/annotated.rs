//! Placeholders, and the annotations of reflector and replicator, with no cluster.

use killick_api::dialect::{reflector, replicator};
use serde_json::{Value, json};

use crate::command::killick;

fn source(annotations: &Value) -> String {
    let metadata = json!({"namespace": "infra", "name": "it", "annotations": annotations});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"a": "b"}}).to_string()
}

/// Where the objects that the manifests yield are, and their data.
fn rendered(args: &[&str], input: &str) -> Vec<String> {
    let output = killick(&[&["render", "-o", "json"], args].concat(), input);
    assert_eq!(output.code, 0, "{output:?}");
    let line = |it: &Value| {
        format!("{}/{} {}", it["metadata"]["namespace"], it["metadata"]["name"], it["data"]).replace('"', "")
    };
    let mut lines: Vec<_> = output.json()["items"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn the_examples_render_and_migrate_to_the_same_objects() {
    let placeholder = rendered(&["-f", "examples/placeholder.yaml"], "");
    assert_eq!(placeholder, ["shop-web/my-gateway {client-token:ZXhhbXBsZQ==,own:a2VwdA==}"]);
    for tool in ["reflector", "replicator"] {
        let file = format!("examples/drop-in/{tool}.yaml");
        let before = rendered(&["-f", &file], "");
        assert_eq!(before.len(), 3, "{before:?}");
        assert_eq!(rendered(&["-f", "-"], &killick(&["migrate", "-f", &file], "").stdout), before);
    }
}

#[test]
fn a_push_migrates_to_exactly_its_namespaces_or_not_at_all() {
    let pushing = |more: Value| {
        let mut annotations = json!({reflector::ALLOWED: "true", reflector::AUTO_ENABLED: "true"});
        annotations.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
        annotations
    };
    let selector = json!({"matchExpressions": [{"key": "k", "operator": "In", "values": ["v"]}]});
    for (annotations, expected) in [
        (pushing(json!({})), Ok(json!({"names": ["*"]}))),
        (
            pushing(json!({reflector::ALLOWED_NAMESPACES: "(dev|qa)-.*", reflector::AUTO_NAMESPACES: "qa-1,prod"})),
            Ok(json!({"names": ["qa-1"]})),
        ),
        (
            pushing(json!({reflector::ALLOWED_NAMESPACES: "a", reflector::AUTO_SELECTOR: "k=v"})),
            Ok(json!({"names": ["a"], "selector": selector})),
        ),
        (pushing(json!({reflector::AUTO_NAMESPACES: "app|app-dev"})), Err("no exact form")),
        (pushing(json!({reflector::AUTO_NAMESPACES: "(?!kube-).*"})), Err("no exact form")),
        (json!({replicator::TO: "a|b"}), Ok(json!({"names": ["*b", "a*"]}))),
        (json!({replicator::TO: "*"}), Ok(json!({"names": ["*"]}))),
        (json!({replicator::TO: "a", replicator::TO_MATCHING: ""}), Ok(json!({"names": ["*"]}))),
        (json!({replicator::TO: "a", replicator::TO_MATCHING: "k=v"}), Err("a list and a selector")),
        (json!({replicator::TO: "a", replicator::KEEP_OWNERS: "true"}), Err(replicator::KEEP_OWNERS)),
    ] {
        let output = killick(&["migrate", "-f", "-", "-o", "json"], source(&annotations));
        match expected {
            Ok(namespaces) => {
                assert_eq!(output.json()["items"][0]["spec"]["target"]["namespaces"], namespaces, "{annotations}");
            }
            Err(cause) => assert!(output.code == 1 && output.stderr.contains(cause), "{annotations}: {output:?}"),
        }
    }
    let output = killick(
        &["migrate", "-f", "-", "-o", "json", "--exclude-namespaces=^kube-,test"],
        source(&json!({replicator::TO: ".*"})),
    );
    assert_eq!(output.json()["items"][0]["spec"]["target"]["namespaces"]["exclude"], json!(["kube-*", "*test*"]));
}

#[test]
fn lint_names_the_annotation_at_fault() {
    for (annotations, key) in [
        (json!({"killick.dev/fill-from": "gateway"}), "killick.dev/fill-from"),
        (json!({reflector::REFLECTS: "bare"}), reflector::REFLECTS),
        (json!({reflector::ALLOWED: "true", reflector::ALLOWED_NAMESPACES: "*"}), reflector::ALLOWED_NAMESPACES),
        (json!({replicator::TO_MATCHING: "a<1"}), replicator::TO_MATCHING),
    ] {
        let output = killick(&["lint", "-f", "-"], source(&annotations));
        assert!(output.code == 1 && output.stdout.contains(key), "{output:?}");
    }
}

#[test]
fn flags_that_cannot_be_served_are_refused_by_name() {
    for (flag, message) in [
        ("--compat=reflector", "--push-from"),
        ("--replicate-roles", "only Secrets and ConfigMaps"),
        ("--replicate-role-bindings", "only Secrets and ConfigMaps"),
        ("--replicate-service-accounts", "only Secrets and ConfigMaps"),
    ] {
        let output = killick(&["run", flag], "");
        assert!(output.code == 2 && output.stderr.contains(message), "{output:?}");
    }
    assert!(
        killick(&["run", "--compat=replicator", "--push-from=", "--exclude-namespaces=("], "")
            .stderr
            .contains("--exclude-namespaces")
    );
    assert!(killick(&["run", "--compat=replicator", "--push-from="], "").stderr.contains("found no cluster"));
}
