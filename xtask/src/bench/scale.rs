//! Up to 100,000 copies, from many owners and from few.

use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::{Value, json};

use super::operator::Operator;
use super::plot::{self, Line, Point};
use super::rig::{CLUSTER_SECRETS, Rig, cluster_secret, in_parallel, is_ready, random_data, secrets, team};
use super::{heading, median, ratio_row, row, spread_row};

const NEWCOMERS: usize = 9;

/// What one control plane gave.
struct Round {
    /// After each of the three steps.
    points: [Point; 3],
    /// The seconds until a new leader has all Ready.
    restart: f64,
    /// The higher peak of the two leaders.
    memory: f64,
}

pub(super) fn measure(plot: Option<&Path>, rounds: usize) -> anyhow::Result<()> {
    let mut lines = Vec::new();
    for (teams, owners) in [(1000, 100), (10_000, 10)] {
        let name = format!("{owners} owners in {teams} namespaces");
        heading(&format!("Secrets of 1 kB from {name}"));
        let mut done = Vec::new();
        for round in 1..=rounds {
            let rig = Rig::start(false)?;
            rig.teams(0..teams)?;
            let points = deliver(&rig, teams, owners)?;
            let start = Instant::now();
            let operator = Operator::start(&rig, owners)?.checked(owners)?;
            let (restart, memory) = (start.elapsed().as_secs_f64(), operator.peak_memory()?.max(points[2].memory));
            done.push(Round { points, restart, memory });
            if owners == 100 && round == rounds {
                newcomers(&rig, teams, owners)?;
            }
        }
        let all = |figure: &dyn Fn(&Round) -> f64| done.iter().map(figure).collect::<Vec<_>>();
        let mut points = Vec::new();
        for (step, Point { copies, .. }) in done[0].points.iter().enumerate() {
            let (seconds, memory) = (all(&|it| it.points[step].seconds), all(&|it| it.points[step].memory));
            spread_row(&format!("{copies} copies: time"), &seconds, "s");
            spread_row("  peak memory", &memory, "MiB");
            points.push(Point { copies: *copies, seconds: median(seconds), memory: median(memory) });
        }
        let each = |step: usize| all(&|it| it.points[step].seconds / it.points[step].copies);
        ratio_row("Time a copy, times that at 10,000", &each(2), &each(0), "1.2");
        spread_row("A new leader, until all is Ready", &all(&|it| it.restart), "s");
        let memory = all(&|it| it.memory).into_iter().fold(0.0, f64::max);
        row("Peak memory of any round, restart included", &format!("{memory:.1} MiB"), "64 MiB");
        lines.push(Line { name, points });
    }
    Ok(plot.map_or(Ok(()), |path| std::fs::write(path, plot::svg(&lines)))?)
}

/// Has a new operator deliver for a tenth of the owners, then for four tenths, then for the rest.
fn deliver(rig: &Rig, teams: usize, owners: usize) -> anyhow::Result<[Point; 3]> {
    let (operator, mut seconds) = (Operator::start(rig, 0)?, 0.0);
    let mut step = |numbers: Range<usize>| {
        numbers.clone().try_for_each(|number| rig.set_source(&owner(number)).map(drop))?;
        let names: Vec<Value> = numbers.clone().map(|number| owner(number).into()).collect();
        let is_done = move |it: &Value| names.contains(&it["metadata"]["name"]) && is_ready(it, teams);
        let counter = rig.await_all(CLUSTER_SECRETS, numbers.len(), is_done)?;
        in_parallel(numbers.clone(), &|number| rig.create(CLUSTER_SECRETS, &cluster_secret(&owner(number))).map(drop))?;
        seconds += counter.join().ok().flatten().context("not all became Ready")?;
        anyhow::Ok(Point { copies: (numbers.end * teams) as f64, seconds, memory: operator.peak_memory()? })
    };
    Ok([step(0..owners / 10)?, step(owners / 10..owners / 2)?, step(owners / 2..owners)?])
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
