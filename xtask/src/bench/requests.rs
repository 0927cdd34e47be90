//! Placeholders, and the pushes and pulls of reflector and replicator.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};

use super::operator::Operator;
use super::rig::{CLUSTER_SECRETS, Rig, in_parallel, object, secrets, team};
use super::{heading, row};

const TEAMS: usize = 1000;
const REFLECTOR: &str = "reflector.v1.k8s.emberstack.com";
const REPLICATOR: &str = "replicator.v1.mittwald.de";
/// Longer than any of the operator's timers but the hourly one.
const REST: Duration = Duration::from_secs(50);

pub(super) fn measure() -> anyhow::Result<()> {
    heading("One Secret of 1 kB to 1,000 namespaces, in each of five ways");
    let rig = Rig::with_values("compat.reflector=true,compat.replicator=true,compat.pushFrom={default}")?;
    rig.teams(0..TEAMS)?;
    let mut operator = Operator::start(&rig, 0)?;
    let spec = json!({"source": {"namespace": "default", "name": "native"}, "target": {"onRequest": true, "namespaces": {"names": ["*"]}}});
    rig.create(CLUSTER_SECRETS, &object("ClusterSecret", "native", &spec))?;
    let [reflector, replicator] = [REFLECTOR, REPLICATOR].map(|domain| move |name: &str| format!("{domain}/{name}"));
    let allowed = reflector("reflection-allowed");
    for (name, offer, request) in [
        ("native", json!({}), json!({"killick.dev/fill-from": "ClusterSecret/native"})),
        (
            "reflector-push",
            json!({&allowed: "true", reflector("reflection-auto-enabled"): "true", reflector("reflection-auto-namespaces"): "team-.*"}),
            Value::Null,
        ),
        ("reflector-pull", json!({&allowed: "true"}), json!({reflector("reflects"): "default/reflector-pull"})),
        ("replicator-push", json!({replicator("replicate-to"): "team-.*"}), Value::Null),
        (
            "replicator-pull",
            json!({replicator("replication-allowed"): "true", replicator("replication-allowed-namespaces"): "team-.*"}),
            json!({replicator("replicate-from"): "default/replicator-pull"}),
        ),
    ] {
        rig.set_source(name)?;
        let versions = rig.watch(
            "/api/v1/secrets",
            &format!("fieldSelector=metadata.name={name}&labelSelector=killick.dev/managed"),
        )?;
        rig.admin().send(
            "PATCH",
            &format!("{}/{name}", secrets("default")),
            &json!({"metadata": {"annotations": offer}}),
        )?;
        if !request.is_null() {
            let placeholder = json!({"metadata": {"name": name, "annotations": request}});
            in_parallel(0..TEAMS, &|number| rig.create(&secrets(&team(number)), &placeholder).map(drop))?;
        }
        let (mut done, mut uids) = (HashSet::new(), versions.map(|it| it["metadata"]["uid"].to_string()));
        uids.any(|uid| done.insert(uid) && done.len() == TEAMS).then_some(()).context("not all got there in time")?;
        // Its last Event and status come a moment later.
        std::thread::sleep(Duration::from_secs(3));
        row(
            &format!("Writes for each copy: {name}"),
            &format!("{:.3}", operator.requests()?.writes as f64 / TEAMS as f64),
            "1.05",
        );
    }
    drop(operator);
    let mut operator = Operator::start(&rig, 5)?;
    std::thread::sleep(REST);
    row("Writes by a new leader, in 50 s", &operator.requests()?.writes.to_string(), "0");
    let base = operator.peak_memory()?;
    row("Its peak memory", &format!("{base:.1} MiB"), "");

    let other =
        |number: usize| json!({"metadata": {"name": format!("other-{number}")}, "stringData": {"a": "x".repeat(1000)}});
    in_parallel(0..20_000, &|number| rig.create(&secrets(&team(number % TEAMS)), &other(number)).map(drop))?;
    let watching = operator.peak_memory()?;
    drop(operator);
    let operator = Operator::start(&rig, 5)?;
    std::thread::sleep(Duration::from_secs(5));
    let peak = watching.max(operator.peak_memory()?);
    row(
        &format!("Beside 20,000 other Secrets: {peak:.1} MiB"),
        &format!("{:+.1}%", (peak / base - 1.0) * 100.0),
        "+10%",
    );
    Ok(())
}
