//! The drop-ins for reflector and replicator. A test with a number is that report of the tool's.

mod guards;
mod migration;
mod real_replicator;
mod reflector;
mod replicator;

use serde_json::{Value, json};

use crate::harness::*;

/// With both drop-ins on. `flags` adds to the chart's `compat`.
fn scenario(mut flags: Value) -> Scenario {
    (flags["reflector"], flags["replicator"]) = (json!(true), json!(true));
    flags.as_object_mut().unwrap().entry("pushFrom").or_insert(json!(["$ID"]));
    Scenario::with(json!({"policies": {"dropInAuthors": flags["allowAll"] == true}, "compat": flags}))
}

/// A Secret of the scenario's instance with exactly these annotations and keys.
fn secret(s: &Scenario, place: &str, annotations: Value, data: Value) -> Value {
    let encode = |(key, value): (&String, &Value)| {
        (key.clone(), base64::Engine::encode(&base64::prelude::BASE64_STANDARD, value.as_str().unwrap()))
    };
    let data: Value = data.as_object().unwrap().iter().map(encode).collect();
    let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": annotations});
    s.put(&format!("Secret {place}"), json!({"metadata": metadata, "data": data}))
}

fn token(value: &str) -> Value {
    json!({"token": value})
}

fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    object["metadata"]["annotations"][key].as_str().unwrap_or_default()
}

/// Waits until `killick status` gives the source of this name this reason, and returns its item.
#[track_caller]
fn wait_status(s: &Scenario, name: &str, reason: &str) -> Value {
    eventually(&format!("{name} to be {reason}"), || {
        let items = s.killick(&["status", "-n", "$ID", "-o", "json"]).json()["items"].take();
        let item = items.as_array().unwrap().iter().find(|it| it["name"] == name && it["apiVersion"] == "v1").cloned();
        item.clone().filter(|it| it["reason"] == reason).ok_or(format!("{item:?}"))
    })
}
