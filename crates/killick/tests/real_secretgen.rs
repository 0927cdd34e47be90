//! Runs secretgen-controller before and after killick on one cluster, and saves what it first leaves as
//! `cluster/drop_in/real_secretgen/state.json`. `SECRETGEN_CONTROLLER` is the path of its binary, and `SECRETGEN_CRDS` has the
//! paths of the files with its CRDs, with colons between.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/drop_in/real_secretgen.rs"]
mod real_secretgen;

use std::time::Duration;

use serde_json::Value;

use self::harness::*;
use self::real_secretgen::{KINDS, change_password, file, secrets, take_over, wait_for_success};

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

#[test]
fn killick_takes_over_from_the_real_secretgen_controller_and_hands_back() {
    let mut crds = run(std::process::Command::new(KILLICK).arg("crds")).ok().objects();
    crds.extend(
        variable("SECRETGEN_CRDS").split(':').flat_map(|path| std::fs::read_to_string(path).unwrap().objects()),
    );
    let s = Scenario::bare(&Cluster::empty(|options| options.crds = crds));
    let start = || s.spawn(&mut s.command(variable("SECRETGEN_CONTROLLER"), &["--metrics-bind-address=0"]));
    ["team-a", "team-b"].into_iter().for_each(|name| s.namespace(name));
    s.kubectl(&["create", "-f", file("objects.yaml").to_str().unwrap()]).ok();
    let tool = start();
    wait_for_success(&s);
    s.wait_until("Secret team-b/pull", |it| text(it, ".dockerconfigjson").contains("r.example"));
    drop(tool);
    record(&s);

    take_over(&s);

    let (before, made_by_killick) = (secrets(&s), s.list("Secret team-c"));
    let _tool = start();
    consistently("the Secrets stay", Duration::from_secs(8), || {
        secrets(&s) == before && s.list("Secret team-c") == made_by_killick
    });
    change_password(&s, "again");
    // It signs with a CA that killick has made.
    s.apply(
        "{apiVersion: secretgen.k14s.io/v1alpha1, kind: Certificate, metadata: {name: late, namespace: team-c}, spec: {caRef: {name: ca}}}",
    );
    wait_for_success(&s);
    ["ca", "late"]
        .into_iter()
        .for_each(|name| drop(s.write(name, bytes(&s.object(&format!("Secret team-c/{name}")), "crt.pem"))));
    s.tool(Tool::Openssl, &["verify", "-CAfile", "ca", "late"]).ok();
}

/// Owners come before what they own, or the garbage collector would act while the state is being loaded.
fn record(s: &Scenario) {
    let list = s
        .kubectl(&[
            "get",
            &format!("namespaces,{KINDS},secrets"),
            "--all-namespaces",
            "--show-managed-fields",
            "-o",
            "json",
        ])
        .json();
    let is_recorded = |object: &&Value| {
        object["metadata"][if object["kind"] == "Namespace" { "name" } else { "namespace" }]
            .to_string()
            .starts_with("\"team-")
    };
    let lines: Vec<_> = list["items"].as_array().unwrap().iter().filter(is_recorded).map(Value::to_string).collect();
    std::fs::write(file("state.json"), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}
