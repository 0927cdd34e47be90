//! Seeing a change first, holding a bad one, and knowing when it is done.

mod certificates;
mod diff;
mod limit;
mod prediction;
mod suspend;
mod wait;
mod walkthrough;

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::*;

const A_WHILE: Duration = Duration::from_secs(2);

/// Makes `$ID-00`, `$ID-01` and so on, with the label `team: $ID`.
fn teams(s: &Scenario, count: usize) -> Vec<String> {
    let names: Vec<_> = (0..count).map(|number| s.expand(&format!("$ID-{number:02}"))).collect();
    names.iter().for_each(|name| s.namespace_with(name, json!({"labels": {"team": "$ID"}})));
    names
}

fn selecting(team: &str) -> Value {
    json!({"selector": {"matchLabels": {"team": team}}})
}

/// This scenario's copies of one kind and name.
fn copies(s: &Scenario, kind: &str, name: &str) -> Vec<Value> {
    s.list(&format!("{kind}?labelSelector=killick.dev/instance=$ID&fieldSelector=metadata.name={name}"))
}

/// A manifest that this scenario's operator would serve.
fn owner(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (json!(api_version), json!(kind));
    fields["metadata"] = json!({"name": name, "labels": {"killick.dev/instance": "$ID"}});
    fields
}

fn native(kind: &str, name: &str, spec: Value) -> Value {
    owner("killick.dev/v1alpha1", kind, name, json!({"spec": spec}))
}

/// `killick diff` with these manifests, if any, and further arguments.
fn diff(user: &Api, manifests: &[&Value], args: &[&str]) -> Output {
    user.write("edit.json", user.expand(&json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string()));
    let files: &[&str] = if manifests.is_empty() { &[] } else { &["-f", "edit.json"] };
    user.killick(&[&["diff"], files, args].concat())
}
