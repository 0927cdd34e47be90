//! 1,000 SecretTemplates, half of them ytt.

use std::time::Duration;

use anyhow::Context;
use serde_json::json;

use super::operator::Operator;
use super::rig::{Rig, in_parallel, object, secrets, team};
use super::{heading, row};

const TEMPLATES: usize = 1000;
const TEAMS: usize = 100;
/// Longer than any of the operator's polls and watches.
const REST: Duration = Duration::from_secs(60);
const YTT: &str = "#@ load('@ytt:data', 'data')\nstringData:\n  url: #@ 'db://app:' + data.values.db.stringData.password + '@' + data.values.at.data.host\n";

pub(super) fn measure() -> anyhow::Result<()> {
    heading(
        "1,000 SecretTemplates in 100 namespaces, half of them ytt, each reading a Secret and a ConfigMap as a ServiceAccount",
    );
    let rig = Rig::start(true)?;
    rig.teams(0..TEAMS)?;
    in_parallel(0..TEAMS, &|number| reader(&rig, &team(number)))?;
    in_parallel(0..TEMPLATES, &|number| template(&rig, number))?;

    let counter = rig.await_ready("/apis/killick.dev/v1alpha1/secrettemplates", TEMPLATES)?;
    let mut operator = Operator::start(&rig, 0)?;
    let mut with_children = 0.0_f64;
    while !counter.is_finished() {
        with_children = with_children.max(operator.memory_with_children()?);
        std::thread::sleep(Duration::from_millis(25));
    }
    let seconds = counter.join().ok().flatten().context("not all became Ready")?;
    row("From the operator's start until all are Ready", &format!("{seconds:.1} s"), "30 s");

    while operator.requests()?.writes > 0 {}
    let before = operator.cpu_seconds()?;
    std::thread::sleep(REST);
    let cores = (operator.cpu_seconds()? - before) / REST.as_secs_f64();
    row("Peak memory", &format!("{:.1} MiB", operator.peak_memory()?), "64 MiB");
    row("With the ytt workers, sampled every 25 ms", &format!("{with_children:.1} MiB"), "64 MiB");
    row("Writes in the next minute", &operator.requests()?.writes.to_string(), "0");
    row("CPU in that minute, of one core", &format!("{:.2}%", cores * 100.0), "1%");
    for (language, numbers) in [("ytt", 0..20), ("JSONPath", TEMPLATES - 20..TEMPLATES)] {
        let times = numbers.map(|number| change_input(&rig, number)).collect::<anyhow::Result<Vec<_>>>()?;
        let slowest = times.into_iter().fold(0.0, f64::max) * 1000.0;
        row(
            &format!("A changed input to its Secret, {language}, slowest of 20"),
            &format!("{slowest:.0} ms"),
            "1000 ms",
        );
    }
    Ok(())
}

fn change_input(rig: &Rig, number: usize) -> anyhow::Result<f64> {
    let (secrets, patch) = (secrets(&team(number % TEAMS)), json!({"stringData": {"password": "new"}}));
    let change = || Ok(rig.admin().send("PATCH", &format!("{secrets}/input-{number}"), &patch)?);
    rig.time(&secrets, &format!("output-{number}"), &change, &|_, _| true)
}

fn reader(rig: &Rig, namespace: &str) -> anyhow::Result<()> {
    let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": "reader", "namespace": namespace}));
    let rules = json!([{"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["get"]}]);
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "reader"});
    let subjects = json!([{"kind": "ServiceAccount", "name": "reader"}]);
    for object in [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"host": "db.example"}}),
        json!({"apiVersion": rbac, "kind": "Role", "metadata": metadata, "rules": rules}),
        json!({"apiVersion": rbac, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}),
    ] {
        rig.admin().apply(&object)?;
    }
    Ok(())
}

fn template(rig: &Rig, number: usize) -> anyhow::Result<()> {
    let (namespace, input) = (team(number % TEAMS), format!("input-{number}"));
    let password = fastrand::u64(..).to_string();
    rig.create(&secrets(&namespace), &json!({"metadata": {"name": input}, "stringData": {"password": password}}))?;
    let mut spec = json!({"serviceAccountName": "reader", "inputResources": [
        {"name": "db", "ref": {"apiVersion": "v1", "kind": "Secret", "name": input}},
        {"name": "at", "ref": {"apiVersion": "v1", "kind": "ConfigMap", "name": "reader"}},
    ]});
    if number < TEMPLATES / 2 {
        spec["ytt"] = json!(YTT);
    } else {
        spec["template"] = json!({"stringData": {"url": "db://app:$(.db.stringData.password | url)@$(.at.data.host)"}});
    }
    let path = format!("/apis/killick.dev/v1alpha1/namespaces/{namespace}/secrettemplates");
    rig.create(&path, &object("SecretTemplate", &format!("output-{number}"), &spec)).map(drop)
}
