//! Runs an earlier release, and saves the cluster that it leaves as the upgrade test's `state.json`:
//!
//! ```sh
//! OLD_KILLICK=/path/to/killick cargo test --workspace --test record_release
//! ```
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/upgrade/release.rs"]
mod release;

use serde_json::{Value, json};

use crate::harness::*;

const SERVED: &str =
    "killick,bundles.trust.cert-manager.io,secrettemplates.secretgen.carvel.dev,clustersecrets.clustersecret.io";
const WRITTEN: &str = "validatingwebhookconfigurations,clustertrustbundles,secrets,configmaps";

#[test]
fn record() {
    let program = std::env::var("OLD_KILLICK").expect("OLD_KILLICK is the path of the release's binary");
    let s = release::install(|_| {});
    let apply = |name: &str| s.kubectl(&["apply", "-o", "json", "-f", release::file(name).to_str().unwrap()]).json();
    let get = |kinds: &str| -> Vec<Value> {
        let mut list = s.kubectl(&["get", kinds, "--all-namespaces", "--show-managed-fields", "-o", "json"]).json();
        serde_json::from_value(list["items"].take()).unwrap()
    };

    let mut applied: Vec<Value> = serde_json::from_value(apply("objects.yaml")["items"].take()).unwrap();
    let processes = release::start(&s, &program);
    eventually("every object to be Ready", || {
        let status = s.killick(&["status", "-o", "json"]).json();
        status["items"].as_array().unwrap().iter().all(|item| item["ready"] == true).then_some(()).ok_or(status)
    });
    s.wait_exists("ValidatingWebhookConfiguration sidecar");

    apply("edits.yaml");
    s.wait_until("ClusterBundle roots", |it| it["status"]["retained"].is_array());
    s.wait_ready("ClusterBundle roots");
    s.wait_condition("ClusterBundle broken", "Ready", "InvalidSource");
    s.wait_ready("WebhookCertificate hooks/renamed");
    s.wait_until("WebhookCertificate hooks/settling", |it| it["status"]["phase"] == "Settling");
    s.wait_until("Secret hooks/draining-ca", |it| text(it, "state.json").contains("drainingSince"));
    s.wait_until("Secret hooks/settling", |it| text(it, "ca.crt").matches("BEGIN").count() == 2);
    processes.into_iter().for_each(|mut process| process.stop());

    // Owners come before what they own, or the garbage collector would act while the state is being loaded.
    applied.retain(|object| {
        ["Namespace", "ServiceAccount", "Role", "RoleBinding"].contains(&object["kind"].as_str().unwrap())
    });
    let mut state = [applied, get(SERVED), get(WRITTEN)].concat();
    state.retain(|object| object["type"] != "helm.sh/release.v1" && object["metadata"]["namespace"] != "kube-system");
    let lines: Vec<_> = state.iter().map(|object| json!(object).to_string()).collect();
    std::fs::write(release::file("state.json"), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}
