//! 1,000 GeneratedSecrets, and a password beside another namespace's slow work.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::operator::Operator;
use super::rig::{Rig, in_parallel, is_ready, object, secrets, team};
use super::{heading, median, row};

const OBJECTS: usize = 1000;
const TEAMS: usize = 100;
const SLOW: usize = 200;
/// Longer than any of the operator's polls and watches.
const REST: Duration = Duration::from_secs(60);

pub(super) fn measure() -> anyhow::Result<()> {
    heading("1,000 GeneratedSecrets with a password, in 100 namespaces");
    let rig = Rig::start(true)?;
    rig.teams(0..TEAMS)?;
    let create = |namespace: &str, kind: &str, name: &str, spec: &Value| {
        rig.create(&collection(namespace, kind), &object(kind, name, spec)).map(drop)
    };
    in_parallel(0..OBJECTS, &|it| create(&team(it % TEAMS), "GeneratedSecret", &format!("db-{it}"), &password()))?;
    let counter = rig.await_ready("/apis/killick.dev/v1alpha1/generatedsecrets", OBJECTS)?;
    let mut operator = Operator::start(&rig, 0)?;
    let seconds = counter.join().ok().flatten().context("not all became Ready")?;
    row("From the operator's start until all are Ready", &format!("{seconds:.1} s"), "10 s");
    let requests = operator.requests()?;
    let each = |count: usize| count as f64 / OBJECTS as f64;
    row("Requests, and writes, for each", &format!("{:.1}, {:.1}", each(requests.all), each(requests.writes)), "");
    row("Peak memory", &format!("{:.1} MiB", operator.peak_memory()?), "");
    while operator.requests()?.writes > 0 {}
    drop(operator);
    let mut operator = Operator::start(&rig, OBJECTS)?;
    std::thread::sleep(REST);
    row("Writes by a new leader, in a minute", &operator.requests()?.writes.to_string(), "0");

    time_passwords(&rig, "alone")?;
    let key = json!({"values": [{"key": "key", "privateKey": {"algorithm": "RSA", "bits": 4096}}]});
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "input"}});
    let hash = json!({"inputResources": [input], "template": {"stringData": {"v": "$(.in.stringData.word | bcrypt)"}}});
    for (noisy, kind, spec) in [("hashes", "SecretTemplate", hash), ("keys", "GeneratedSecret", key)] {
        rig.namespace(noisy)?;
        rig.create(&secrets(noisy), &json!({"metadata": {"name": "input"}, "stringData": {"word": "word"}}))?;
        let counter = rig.await_ready(&collection(noisy, kind), SLOW)?;
        in_parallel(0..SLOW, &|number| create(noisy, kind, &format!("slow-{number}"), &spec))?;
        time_passwords(&rig, noisy)?;
        ensure!(!counter.is_finished(), "the {noisy} were made before the measurement ended");
        let seconds = counter.join().ok().flatten().context("not all became Ready")?;
        row(&format!("Until those {SLOW} {noisy} are made"), &format!("{seconds:.0} s"), "");
    }
    Ok(())
}

fn time_passwords(rig: &Rig, beside: &str) -> anyhow::Result<()> {
    let (path, mut times) = (collection(&team(0), "GeneratedSecret"), Vec::new());
    for name in (0..21).map(|number| format!("{beside}-{number}")) {
        let create = || rig.create(&path, &object("GeneratedSecret", &name, &password()));
        times.push(rig.time(&path, &name, &create, &|_, it| is_ready(it, 0))? * 1000.0);
    }
    let slowest = times.iter().copied().fold(0.0, f64::max);
    let measured = format!("{:.0}, {slowest:.0} ms", median(times));
    row(&format!("A new password, median and slowest of 21: {beside}"), &measured, "1000 ms");
    Ok(())
}

fn password() -> Value {
    json!({"values": [{"key": "password", "password": {}}]})
}

fn collection(namespace: &str, kind: &str) -> String {
    format!("/apis/killick.dev/v1alpha1/namespaces/{namespace}/{}s", kind.to_lowercase())
}
