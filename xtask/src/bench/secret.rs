//! One Secret to 1,000 namespaces, beside 2,000 unrelated Secrets.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::operator::Operator;
use super::rig::{CLUSTER_SECRETS, Rig, is_ready, secrets, team};
use super::{heading, median, ratio_row, row};

const TEAMS: usize = 1000;
const ROUNDS: usize = 5;
const SAMPLES: usize = 51;

pub(super) fn measure() -> anyhow::Result<()> {
    heading("One Secret of 1 kB to 1,000 namespaces, beside 2,000 unrelated Secrets of 50 kB");
    let rig = Rig::start()?;
    rig.teams(0..TEAMS)?;
    rig.unrelated_secrets(0..2000)?;
    let account = rig.admin().service_account("killick", "killick")?;

    let [mut floors, mut firsts, mut updates, mut marked, mut requests] = [const { Vec::new() }; 5];
    let mut memory = 0.0_f64;
    for round in 0..ROUNDS {
        let name = format!("copy-{round}");
        let data = &rig.set_source(&name)?["data"];
        let floor = rig.floor(rig.admin(), TEAMS, data, &json!({"name": format!("floor-{round}")}))?;

        let mut operator = Operator::start(&rig, 0)?;
        operator.requests()?;
        firsts.push(rig.deliver_secret(&name, TEAMS)? / floor);
        requests.push(operator.requests()?.all as f64 / TEAMS as f64);
        let has = |source: &Value, owner: &Value| {
            is_ready(owner, TEAMS) && owner["status"]["sourceVersion"] == source["metadata"]["resourceVersion"]
        };
        updates.push(rig.time(CLUSTER_SECRETS, &name, &|| rig.set_source(&name), &has)? / floor);
        memory = memory.max(operator.peak_memory()?);
        drop(operator);

        // The same bare client with the operator's account and marks, but a label that keeps them out of its cache.
        let mut marks = rig.admin().get(&format!("{}/{name}", secrets(&team(0))))?["metadata"].take();
        marks["labels"]["killick.dev/instance"] = json!("floor");
        let metadata = json!({
            "name": format!("marked-{round}"), "labels": marks["labels"], "annotations": marks["annotations"],
            "ownerReferences": marks["ownerReferences"],
        });
        marked.push(rig.floor(&account, TEAMS, data, &metadata)? / floor);
        floors.push(floor);
        if round + 1 < ROUNDS {
            // Deleting it would set the garbage collector to work during the next round.
            let retire = json!({"metadata": {"labels": {"killick.dev/instance": "retired"}}});
            rig.admin().send("PATCH", &format!("{CLUSTER_SECRETS}/{name}"), &retire)?;
        }
    }
    row("The floor: a bare client's POSTs", &format!("{:.2} s", median(floors)), "");
    ratio_row("The same with killick's account and marks", marked, "");
    ratio_row("First delivery, times the floor", firsts, "1.3");
    ratio_row("Update, times the floor", updates, "1.75");
    row("Requests a copy", &format!("{:.3}", median(requests)), "1.05");

    let mut operator = Operator::start(&rig, 1)?;
    let restart_writes = operator.requests()?.writes;
    let name = format!("copy-{}", ROUNDS - 1);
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
