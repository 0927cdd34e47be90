//! Runs the tools that killick replaces before and after it on one cluster, and saves what they first leave as
//! `cluster/drop_in/real_tools/state.json`. It takes these paths from the environment:
//!
//! | Variable | Path |
//! |---|---|
//! | `TRUST_MANAGER`, `SECRETGEN_CONTROLLER` | Their binaries |
//! | `KOPF`, `CLUSTER_SECRET_HANDLERS` | The program that runs ClusterSecret's operator, and its `handlers.py` |
//! | `TOOLS_CRDS` | A folder with the CRDs of all three |
//!
//! trust-manager listens on every interface, so run this in a network namespace that has only loopback.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/drop_in/real_tools.rs"]
mod real_tools;

use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

use self::harness::*;
use self::real_tools::{TOKEN, assert_same, copies, file};

const BUNDLE: &str = "trust.cert-manager.io/v1alpha1/Bundle roots";
const RECORDED: &str = "namespaces,bundles.trust.cert-manager.io,secrettemplates.secretgen.carvel.dev,\
                        clustersecrets.clustersecret.io,secrets,configmaps";

fn path(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set"))
}

fn start_tools(s: &Scenario) -> [Operator; 3] {
    let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    s.write("tls.crt", issued.cert.pem());
    s.write("tls.key", issued.signing_key.serialize_pem());
    let flags =
        "--leader-elect=false --secret-targets-enabled --trust-namespace=cert-manager --webhook-certificate-dir=.";
    [
        s.command(path("TRUST_MANAGER"), &flags.split(' ').collect::<Vec<_>>()),
        s.command(path("SECRETGEN_CONTROLLER"), &["--metrics-bind-address=0"]),
        s.command(path("KOPF"), &["run", "--standalone", "--all-namespaces", &path("CLUSTER_SECRET_HANDLERS")]),
    ]
    .map(|mut command| s.spawn(&mut command))
}

#[test]
fn killick_takes_over_from_the_real_tools_and_hands_back() {
    let mut crds = run(std::process::Command::new(KILLICK).arg("crds")).ok().objects();
    for entry in std::fs::read_dir(path("TOOLS_CRDS")).unwrap().map(|entry| entry.unwrap().path()) {
        if entry.extension().is_some_and(|extension| extension == "yaml") {
            crds.extend(std::fs::read_to_string(entry).unwrap().objects());
        }
    }
    let s = Scenario::bare(&Cluster::empty(|options| options.crds = crds));
    s.namespace("cert-manager");
    for name in ["team-a", "team-b"] {
        s.namespace_with(name, json!({"labels": {"trust": "enabled"}}));
    }
    let root = |name| std::fs::read_to_string(repository("crates/killick-pki/tests/certificates").join(name)).unwrap();
    let other = include_str!("fixtures/ordinary/empty-source.yaml").objects()[0]["data"]["own.crt"].take();
    s.apply(json!([
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "cert-manager", "name": "source"},
         "data": {"ca.crt": root("clean.pem"), "empty.crt": ""}, "binaryData": {"binary.crt": BASE64_STANDARD.encode(other.as_str().unwrap())}},
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "team-a", "name": "login"}, "stringData": {"password": "made-up"}},
    ]));
    s.kubectl(&["apply", "--server-side", "-f", file("objects.yaml").to_str().unwrap()]).ok();

    let tools = start_tools(&s);
    copies(&s);
    s.wait_condition(BUNDLE, "Synced", "True");
    s.wait_condition("secretgen.carvel.dev/v1alpha1/SecretTemplate team-a/built", "ReconcileSucceeded", "True");
    for owner in [TOKEN, "clustersecret.io/v1/ClusterSecret retired"] {
        s.wait_until(owner, |it| {
            let is_handled = it["metadata"]["annotations"]["kopf.zalando.org/last-handled-configuration"].is_string();
            is_handled && it["status"]["create_fn"]["syncedns"] == json!(["team-a", "team-b"])
        });
    }
    drop(tools);
    record(&s);

    real_tools::take_over(&s);

    let before = copies(&s);
    let _tools = start_tools(&s);
    s.wait_until(TOKEN, |it| it["metadata"]["finalizers"].is_array());
    // The stores are left out: trust-manager up to v0.24.0 has another hash for a profile, and makes them anew.
    let without_stores = |mut copies: [Value; 4]| {
        copies[0]["binaryData"].take();
        copies[1]["data"].as_object_mut().unwrap().retain(|key, _| key == "ca.pem");
        copies
    };
    consistently("the copies stay", Duration::from_secs(5), || {
        assert_same(&without_stores(before.clone()), &without_stores(copies(&s)));
        true
    });
    s.patch(BUNDLE, json!({"spec": {"target": {"configMap": {"key": "renamed.crt"}}}}));
    s.wait_until("ConfigMap team-a/roots", |it| it["data"].as_object().unwrap().keys().eq(["renamed.crt"]));
    s.patch("Secret team-a/login", json!({"stringData": {"password": "again"}}));
    s.wait_until("Secret team-a/built", |it| text(it, "password") == "again");
    s.patch(TOKEN, json!({"data": {"token": "YWdhaW4="}}));
    s.wait_until("Secret team-a/token", |it| text(it, "token") == "again");
    s.delete(TOKEN);
    s.wait_gone("Secret team-a/token");
}

/// Owners come before what they own, or the garbage collector would act while the state is being loaded.
fn record(s: &Scenario) {
    let list = s.kubectl(&["get", RECORDED, "--all-namespaces", "--show-managed-fields", "-o", "json"]).json();
    let is_recorded = |object: &&Value| {
        let home = &object["metadata"][if object["kind"] == "Namespace" { "name" } else { "namespace" }];
        home.as_str().is_none_or(|name| name.starts_with("team-") || name == "cert-manager")
    };
    let lines: Vec<_> = list["items"].as_array().unwrap().iter().filter(is_recorded).map(Value::to_string).collect();
    std::fs::write(file("state.json"), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}
