//! GeneratedSecret.

mod certificates;
mod commands;
mod faults;
mod mutual_tls;
mod values;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

const ROTATE: &str = "killick.dev/rotate";

fn manifest(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "killick.dev/v1alpha1", "kind": "GeneratedSecret", "metadata": {"name": name}, "spec": spec})
}

fn passwords(keys: &[&str]) -> Value {
    json!({"values": keys.iter().map(|key| json!({"key": key, "password": {}})).collect::<Value>()})
}

/// Applies it, and returns the Secret of its name once it is Ready.
#[track_caller]
fn generate(s: &Scenario, name: &str, spec: Value) -> Value {
    s.apply(manifest(name, spec));
    s.wait_ready(&format!("GeneratedSecret {name}"));
    s.object(&format!("Secret {name}"))
}

/// Returns its Secret once the request has been dealt with.
#[track_caller]
fn rotate(s: &Scenario, name: &str, request: &str) -> Value {
    let reference = format!("GeneratedSecret {name}");
    s.patch(&reference, json!({"metadata": {"annotations": {ROTATE: request}}}));
    s.wait_until(&reference, |it| it["status"]["observedRotate"] == request);
    s.object(&format!("Secret {name}"))
}

#[track_caller]
fn assert_fails(s: &Scenario, name: &str, reason: &str, words: &str) {
    s.wait_until(&format!("GeneratedSecret {name}"), |it| {
        let ready = condition(it, "Ready");
        ready["reason"] == reason
            && ready["observedGeneration"] == it["metadata"]["generation"]
            && message(it, "Ready").contains(words)
    });
}

fn keys(secret: &Value) -> Vec<&str> {
    secret["data"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect()
}

/// As a back-up tool brings it back: with no UID and no status.
fn restore(s: &Scenario, saved: &Value) {
    let mut object = saved.clone();
    object["status"].take();
    object["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|field, _| ["name", "labels", "annotations"].contains(&field.as_str()));
    s.send("POST", &format!("{} -", saved["kind"].as_str().unwrap()), &killick_api::without_nulls(object)).unwrap();
}
