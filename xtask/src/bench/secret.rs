//! One Secret to 1,000 namespaces, beside 2,000 unrelated Secrets.

use std::sync::OnceLock;

use killick_plane::Client;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::operator::Operator;
use super::rig::{CLUSTER_SECRETS, Rig, Total, cluster_secret, in_parallel, is_ready, random_data, secrets, team};
use super::{heading, median, ratio_row, row};

const TEAMS: usize = 1000;
const ROUNDS: usize = 10;
const WARM: usize = 32;
const SAMPLES: usize = 51;
/// Long enough for the operator to give back the memory of its start.
const REST: std::time::Duration = std::time::Duration::from_secs(6);

pub(super) fn measure() -> anyhow::Result<()> {
    heading("One Secret of 1 kB to 1,000 namespaces, beside 2,000 unrelated Secrets of 50 kB");
    let rig = prepare(false)?;
    let account = rig.admin().service_account("killick", "killick")?;

    let [mut floor, mut first, mut update, mut marked, mut replaced] = std::array::from_fn(|_| Total::default());
    let (mut memory, mut own_cpu) = (0.0_f64, 0.0);
    for round in 0..ROUNDS {
        let name = format!("copy-{round}");
        let data = &rig.set_source(&name)?["data"];
        rig.meter(&mut floor, &|| rig.floor(rig.admin(), TEAMS, data, &json!({"name": format!("floor-{round}")})))?;

        let mut bare = |copy: &str| {
            let metadata = rig.marks_of(copy, &format!("marked-{round}"))?;
            create_and_update(&rig, &account, &metadata, &mut marked, &mut replaced)
        };
        // They take turns to go first.
        if round % 2 == 1 {
            bare(&format!("copy-{}", round - 1))?;
        }

        let operator = Operator::start(&rig, 0)?;
        // An operator at work has its connections open and its lists behind it, as the bare client has.
        warm_up(&rig, round)?;
        let at_start = operator.cpu_seconds()?;
        rig.meter(&mut first, &|| rig.deliver_secret(&name, TEAMS))?;
        own_cpu += operator.cpu_seconds()? - at_start;
        let has = |source: &Value, owner: &Value| {
            is_ready(owner, TEAMS) && owner["status"]["sourceVersion"] == source["metadata"]["resourceVersion"]
        };
        rig.meter(&mut update, &|| rig.time(CLUSTER_SECRETS, &name, &|| rig.set_source(&name), &has))?;
        // Measure memory in the first round only: later operators also cache the copies from earlier rounds.
        if round == 0 {
            memory = operator.peak_memory()?;
        }
        drop(operator);
        if round % 2 == 0 {
            bare(&name)?;
        }
        // Label the ClusterSecret for another instance, so that later operators ignore it. Deleting it would make the
        // garbage collector delete its copies during the next round.
        let retire = json!({"metadata": {"labels": {"killick.dev/instance": "retired"}}});
        rig.admin().send("PATCH", &format!("{CLUSTER_SECRETS}/{name}"), &retire)?;
    }
    row("The floor: a bare client's POSTs", &format!("{:.2} s", median(floor.seconds.clone())), "");
    ratio_row("The same with killick's account and marks", &marked.seconds, &floor.seconds, "");
    ratio_row("First delivery, times that", &first.seconds, &marked.seconds, "1.10");
    ratio_row("Update, times that client's updates", &update.seconds, &replaced.seconds, "1.10");
    for (whose, cpu) in [
        ("The API server's CPU a copy: the floor", floor.server_cpu),
        ("  with killick's account and marks", marked.server_cpu),
        ("  killick's first delivery", first.server_cpu),
        ("  the bare client's update", replaced.server_cpu),
        ("  killick's update", update.server_cpu),
        ("killick's own CPU a copy", own_cpu),
    ] {
        row(whose, &format!("{:.2} ms", cpu * 1000.0 / (ROUNDS * TEAMS) as f64), "");
    }

    // The rest needs the audit log, and none of the earlier rounds' copies in the operator's cache.
    drop(rig);
    let rig = prepare(true)?;
    let name = "copy";
    rig.set_source(name)?;
    let mut operator = Operator::start(&rig, 0)?;
    std::thread::sleep(REST);
    row("Memory at rest, with no object", &format!("{:.1} MiB", operator.memory_with_children()?), "25 MiB");
    operator.requests()?;
    rig.deliver_secret(name, TEAMS)?;
    row("Requests a copy", &format!("{:.3}", operator.requests()?.all as f64 / TEAMS as f64), "1.05");
    drop(operator);
    let mut operator = Operator::start(&rig, 1)?;
    let restart_writes = operator.requests()?.writes;
    let mut copies = rig.watch("/api/v1/secrets", &format!("fieldSelector=metadata.name={name}"))?;
    let mut latency = |act: &dyn Fn(&str) -> anyhow::Result<()>, numbers: std::ops::Range<usize>| {
        let one = |namespace: String| {
            let start = std::time::Instant::now();
            act(&namespace)?;
            let is_right =
                |copy: &Value| copy["metadata"]["namespace"] == namespace && copy["data"]["value"].is_string();
            anyhow::ensure!(copies.any(|copy| is_right(&copy)), "no copy came to {namespace}");
            Ok(start.elapsed().as_secs_f64() * 1000.0)
        };
        numbers.map(team).map(one).collect::<anyhow::Result<_>>().map(|times| format!("{:.1} ms", median(times)))
    };
    row(
        "New namespace to its copy, median",
        &latency(&|namespace| rig.namespace(namespace), TEAMS..TEAMS + SAMPLES)?,
        "25 ms",
    );
    let empty = |namespace: &str| {
        Ok(rig.admin().send("PATCH", &format!("{}/{name}", secrets(namespace)), &json!({"data": null})).map(drop)?)
    };
    row("Repair of an edited copy, median", &latency(&empty, 0..SAMPLES)?, "100 ms");
    row("Peak memory", &format!("{:.1} MiB", memory.max(operator.peak_memory()?)), "40 MiB");
    row("Writes on restart", &restart_writes.to_string(), "0");
    let (operator, after_stop) = operator.hand_over(&rig, Signal::TERM)?;
    row("A standby leads after SIGTERM", &format!("{after_stop:.1} s"), "2 s");
    row("A standby leads after SIGKILL", &format!("{:.1} s", operator.hand_over(&rig, Signal::KILL)?.1), "20 s");
    Ok(())
}

/// The bare client with the operator's ServiceAccount and a copy's labels, annotations and ownerReferences, to show what
/// those alone cost the API server.
fn create_and_update(
    rig: &Rig,
    account: &Client,
    metadata: &Value,
    created: &mut Total,
    updated: &mut Total,
) -> anyhow::Result<()> {
    let (versions, data) = ([const { OnceLock::new() }; TEAMS], random_data(1000));
    let create = |number: usize| {
        let mut made = account.send("POST", &secrets(&team(number)), &json!({"metadata": metadata, "data": data}))?;
        versions[number].get_or_init(|| made["metadata"]["resourceVersion"].take());
        Ok(())
    };
    rig.meter(created, &|| in_parallel(0..TEAMS, &create))?;
    let (name, data) = (metadata["name"].as_str().unwrap_or_default(), random_data(1000));
    let replace = |number: usize| {
        let mut secret = json!({"metadata": metadata, "data": data});
        secret["metadata"]["resourceVersion"] = json!(versions[number].get());
        Ok(account.send("PUT", &format!("{}/{name}", secrets(&team(number))), &secret).map(drop)?)
    };
    rig.meter(updated, &|| in_parallel(0..TEAMS, &replace))
}

/// Has the operator fill a few namespaces.
fn warm_up(rig: &Rig, round: usize) -> anyhow::Result<()> {
    let name = format!("warm-{round}");
    rig.set_source(&name)?;
    let mut owner = cluster_secret(&name);
    owner["spec"]["target"]["namespaces"]["names"] = (0..WARM).map(team).collect();
    rig.time(CLUSTER_SECRETS, &name, &|| rig.create(CLUSTER_SECRETS, &owner), &|_, it| is_ready(it, WARM)).map(drop)
}

fn prepare(audit: bool) -> anyhow::Result<Rig> {
    let rig = Rig::start(audit)?;
    rig.teams(0..TEAMS)?;
    rig.unrelated_secrets(0..2000)?;
    Ok(rig)
}
