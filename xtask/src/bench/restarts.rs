//! 2,000 Deployments, of which 500 opt in to restarts.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use killick_plane::Process;
use serde_json::{Value, json};

use super::operator::{Operator, memory};
use super::rig::{Rig, in_parallel, secrets, team, wait};
use super::{heading, row};

const DEPLOYMENTS: usize = 2000;
/// Every fourth.
const OPTED_IN: usize = 500;
const TEAMS: usize = 101;
/// Longer than any of the operator's polls and watches.
const REST: Duration = Duration::from_secs(60);

pub(super) fn measure(reloader: Option<&Path>) -> anyhow::Result<()> {
    heading("2,000 Deployments in 101 namespaces, each with a Secret and a ConfigMap, of which 500 opt in to restarts");
    let rig = Rig::with_values("controllers.restart=true")?;
    rig.teams(0..TEAMS)?;
    let idle = Operator::start(&rig, 0)?;
    std::thread::sleep(Duration::from_secs(10));
    let before = idle.peak_memory()?;
    drop(idle);
    in_parallel(0..DEPLOYMENTS, &|number| deployment(&rig, number))?;

    let (versions, start) = (rig.watch("/apis/apps/v1/deployments", "")?, Instant::now());
    let mut operator = Operator::start(&rig, 0)?;
    await_all(versions, &|it| it["metadata"]["annotations"]["killick.dev/restart-record"].is_string())?;
    row("From the operator's start until all have a record", &format!("{:.1} s", start.elapsed().as_secs_f64()), "");
    let first = operator.requests()?;
    row("Writes for each that opts in, at first sight", &format!("{:.2}", first.writes as f64 / OPTED_IN as f64), "1");
    let cpu = operator.cpu_seconds()?;
    std::thread::sleep(REST);
    let cores = (operator.cpu_seconds()? - cpu) / REST.as_secs_f64();
    row("Writes in the next minute", &operator.requests()?.writes.to_string(), "0");
    row("CPU in that minute, of one core", &format!("{:.2}%", cores * 100.0), "1%");
    let peak = operator.peak_memory()?;
    row("Peak memory", &format!("{peak:.1} MiB"), "");
    row("That, less the peak with no Deployment", &format!("{:.1} MiB", peak - before), "10 MiB");

    drop(operator);
    let mut operator = Operator::start(&rig, 0)?;
    let current = format!("killick_workloads{{state=\"Current\"}} {OPTED_IN}");
    wait("all to be checked", &mut || Ok(operator.get("/metrics")?.contains(&current).then_some(())))?;
    row("Writes by a new leader", &operator.requests()?.writes.to_string(), "0");
    change_all(&rig, &|it| it["spec"]["template"]["metadata"]["annotations"].is_object())?;
    row("Peak memory once 500 Secrets have changed", &format!("{:.1} MiB", operator.peak_memory()?), "");
    drop(operator);

    let Some(path) = reloader else {
        row("Reloader: not measured, since --reloader is not given", "", "");
        return Ok(());
    };
    let mut command = Command::new(path);
    command.env_clear().env("KUBECONFIG", rig.plane.kubeconfig()).stdout(Stdio::null()).stderr(Stdio::null());
    let process = Process::spawn(&mut command)?;
    let peak = || anyhow::Ok(format!("{:.1} MiB", memory(&process.id().to_string(), "VmHWM:")?));
    std::thread::sleep(REST);
    row("Reloader: peak memory after a minute", &peak()?, "");
    change_all(&rig, &|it| it.to_string().contains("STAKATER_"))?;
    row("Reloader: peak memory once 500 Secrets have changed", &peak()?, "");
    Ok(())
}

/// Changes the Secret of each that opts in, and waits until each `is_restarted`.
fn change_all(rig: &Rig, is_restarted: &dyn Fn(&Value) -> bool) -> anyhow::Result<()> {
    let (versions, patch) =
        (rig.watch("/apis/apps/v1/deployments", "")?, json!({"stringData": {"a": fastrand::u64(..).to_string()}}));
    let path = |number: usize| format!("{}/app-{number}", secrets(&team(number % TEAMS)));
    in_parallel(0..OPTED_IN, &|index| Ok(rig.admin().send("PATCH", &path(4 * index), &patch).map(drop)?))?;
    await_all(versions, is_restarted)
}

fn await_all(versions: impl Iterator<Item = Value>, is_done: &dyn Fn(&Value) -> bool) -> anyhow::Result<()> {
    let (mut done, mut uids) = (HashSet::new(), versions.filter(is_done).map(|it| it["metadata"]["uid"].to_string()));
    uids.any(|uid| done.insert(uid) && done.len() == OPTED_IN).then_some(()).context("not all got there in time")
}

/// About 5 kB as stored. It is scaled to zero, since no controller makes Pods here.
fn deployment(rig: &Rig, number: usize) -> anyhow::Result<()> {
    let (namespace, name) = (team(number % TEAMS), format!("app-{number}"));
    let data = json!({"a": "x".repeat(500), "b": "y".repeat(500)});
    rig.create(&secrets(&namespace), &json!({"metadata": {"name": name}, "stringData": data}))?;
    rig.create(
        &format!("/api/v1/namespaces/{namespace}/configmaps"),
        &json!({"metadata": {"name": name}, "data": data}),
    )?;
    let env: Vec<_> =
        (0..30).map(|it| json!({"name": format!("SETTING_{it}"), "value": "a value of usual length"})).collect();
    let from = json!([{"secretRef": {"name": name}}, {"configMapRef": {"name": name}}]);
    let pod = json!({"containers": [{"name": "app", "image": "registry.example/app:1", "env": env, "envFrom": from}]});
    let annotations =
        number.is_multiple_of(4).then(|| json!({"killick.dev/restart-on": "*", "reloader.stakater.com/auto": "true"}));
    let spec = json!({"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": pod}});
    let path = format!("/apis/apps/v1/namespaces/{namespace}/deployments");
    rig.create(&path, &json!({"metadata": {"name": name, "annotations": annotations}, "spec": spec})).map(drop)
}
