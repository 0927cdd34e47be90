//! Up to 100,000 copies, from many owners and from few.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::{Value, json};

use super::operator::Operator;
use super::plot::{self, Line, Point};
use super::rig::{CLUSTER_SECRETS, Rig, cluster_secret, in_parallel, is_ready, random_data, secrets, team};
use super::{heading, median, ratio_row, row};

const NEWCOMERS: usize = 9;

pub(super) fn measure(plot: Option<&Path>) -> anyhow::Result<()> {
    let mut lines = Vec::new();
    for (teams, owners) in [(1000, 100), (10_000, 10)] {
        let name = format!("{owners} owners in {teams} namespaces");
        heading(&format!("Secrets of 1 kB from {name}"));
        let rig = Rig::start(false)?;
        rig.teams(0..teams)?;
        let (operator, mut points, mut steps) = (Operator::start(&rig, 0)?, Vec::new(), Vec::new());
        // A tenth of the owners, then four tenths, then the rest.
        for numbers in [0..owners / 10, owners / 10..owners / 2, owners / 2..owners] {
            numbers.clone().try_for_each(|number| rig.set_source(&owner(number)).map(drop))?;
            let names: Vec<Value> = numbers.clone().map(|number| owner(number).into()).collect();
            let is_done = move |it: &Value| names.contains(&it["metadata"]["name"]) && is_ready(it, teams);
            let counter = rig.await_all(CLUSTER_SECRETS, numbers.len(), is_done)?;
            in_parallel(numbers.clone(), &|number| {
                rig.create(CLUSTER_SECRETS, &cluster_secret(&owner(number))).map(drop)
            })?;
            steps.push(counter.join().ok().flatten().context("not all became Ready")?);
            let point = Point {
                copies: (numbers.end * teams) as f64,
                seconds: steps.iter().sum(),
                memory: operator.peak_memory()?,
            };
            row(
                &format!("{} copies: time, and peak memory", point.copies),
                &format!("{:.0} s, {:.1} MiB", point.seconds, point.memory),
                "",
            );
            points.push(point);
        }
        let each = |point: &Point| point.seconds / point.copies;
        row("Time a copy, times that at 10,000", &format!("{:.2}", each(&points[2]) / each(&points[0])), "1.2");
        let first = operator.peak_memory()?;
        drop(operator);
        let start = Instant::now();
        let operator = Operator::start(&rig, owners)?.checked(owners)?;
        let (seconds, second) = (start.elapsed().as_secs_f64(), operator.peak_memory()?);
        row("A new leader: until all is Ready, and peak memory", &format!("{seconds:.0} s, {second:.1} MiB"), "");
        row("Peak memory, restart included", &format!("{:.1} MiB", first.max(second)), "64 MiB");
        if owners == 100 {
            newcomers(&rig, teams, owners)?;
        }
        lines.push(Line { name, points });
    }
    Ok(plot.map_or(Ok(()), |path| std::fs::write(path, plot::svg(&lines)))?)
}

fn owner(number: usize) -> String {
    format!("copy-{number}")
}

/// Times run from the namespace's creation until a watch has shown its last copy.
fn newcomers(rig: &Rig, teams: usize, owners: usize) -> anyhow::Result<()> {
    let (account, data) = (rig.admin().service_account("killick", "killick")?, random_data(1000));
    let marks = (0..owners).map(|it| rig.marks_of(&owner(it), &owner(it))).collect::<anyhow::Result<Vec<_>>>()?;
    let time = |namespace: &str, fill: &dyn Fn() -> anyhow::Result<()>| {
        let (mut copies, start) = (rig.watch(&secrets(namespace), "")?, Instant::now());
        let last = std::thread::spawn(move || copies.nth(owners - 1).map(|_| start.elapsed().as_secs_f64()));
        rig.namespace(namespace)?;
        fill()?;
        last.join().ok().flatten().context("the copies did not come")
    };
    let (mut own, mut bare) = (Vec::new(), Vec::new());
    for round in 0..NEWCOMERS {
        let statuses = rig.await_all(CLUSTER_SECRETS, owners, move |it| is_ready(it, teams + round + 1))?;
        own.push(time(&team(teams + round), &|| Ok(()))?);
        statuses.join().ok().flatten().context("not all became Ready")?;
        // For the Events to end.
        std::thread::sleep(Duration::from_secs(2));
        let namespace = format!("bare-{round}");
        let create = |number: usize| {
            Ok(account
                .send("POST", &secrets(&namespace), &json!({"metadata": marks[number], "data": data}))
                .map(drop)?)
        };
        bare.push(time(&namespace, &|| in_parallel(0..owners, &create).map(drop))?);
    }
    row("A new namespace until it has all its copies, median", &format!("{:.0} ms", median(own.clone()) * 1000.0), "");
    ratio_row("  times a bare client with the same marks", &own, &bare, "1.5");
    Ok(())
}
