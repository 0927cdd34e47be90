//! One tenant's deliveries, alone and beside another who does their worst.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};

use super::noise::{self, set_secret, within};
use super::operator::Operator;
use super::rig::{CLUSTER_SECRETS, Rig, in_parallel, is_ready, object, secrets, wait};
use super::{heading, median, ratio_row, row};

const QUIET: &str = "quiet";
const OWNERS: &str = "/apis/killick.dev/v1alpha1/namespaces/quiet/syncedsecrets";
/// The quiet tenant's SyncedSecrets: name, targets and how many those are.
const DELIVERIES: [(&str, &str, usize); 2] = [("one", "friend-0", 1), ("many", "friend-*", 200)];
const ROUNDS: usize = 25;
/// Long enough that the quiet tenant's own changes are not spaced out.
const PAUSE: Duration = Duration::from_millis(1100);

type Span = std::ops::Range<Instant>;

struct Timings {
    /// For each of [`DELIVERIES`], each round, from a change of the source until Ready describes it.
    updates: [Vec<Span>; 2],
    bystander: Vec<Span>,
}

/// The worst that was seen of the operator.
#[derive(Default)]
struct Worst {
    memory: f64,
    descriptors: usize,
    probe: Duration,
}

pub(super) fn measure() -> anyhow::Result<()> {
    heading("A tenant's deliveries beside a noisy one, with 3,200 namespaces");
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    let rig = Rig::start(false)?;
    rig.teams(0..3000)?;
    noise::admission(&rig)?;
    let operator = Operator::start(&rig, 0)?;
    quiet_tenant(&rig)?;
    let (alone, memory_alone) = (deliveries(&rig)?, operator.memory_with_children()?);

    let is_done = AtomicBool::new(false);
    let (beside, worst, renewal) = std::thread::scope(|scope| {
        let worst = scope.spawn(|| observe(&operator, &is_done));
        let renewal = scope.spawn(|| longest_between_renewals(&rig, &is_done));
        let beside = noise::create(&rig).and_then(|owners| {
            let noise = scope.spawn(|| noise::keep_up(&rig, &operator.address, &is_done));
            let served = || Ok(operator.get("/metrics")?.matches("killick_object_ready{").count() >= owners);
            let beside =
                wait("the noise", &mut || served().map(|is: bool| is.then_some(()))).and_then(|()| deliveries(&rig));
            is_done.store(true, Ordering::Relaxed);
            noise.join().expect("it does not panic").and(beside)
        });
        is_done.store(true, Ordering::Relaxed);
        anyhow::Ok((beside?, worst.join().expect("it does not panic")?, renewal.join().expect("it does not panic")?))
    })?;
    for (((_, _, copies), alone), updates) in DELIVERIES.iter().zip(&alone.updates).zip(&beside.updates) {
        let slowest = updates.iter().max_by_key(|it| it.end - it.start).context("no update")?;
        let meanwhile = beside.bystander.iter().filter(|it| it.start < slowest.end && slowest.start < it.end);
        let slowest =
            format!("{:.0}, {:.0} ms", seconds(slowest) * 1e3, meanwhile.map(seconds).fold(0.0, f64::max) * 1e3);
        let [alone, beside] = [alone, updates].map(|spans| spans.iter().map(seconds).collect::<Vec<_>>());
        ratio_row(&format!("An update of {copies}, times as long as alone"), &beside, &alone, "2");
        row("  The slowest, and a bystander's slowest write meanwhile", &slowest, "");
        row(
            "  Median alone, and beside the noise",
            &format!("{:.0}, {:.0} ms", median(alone) * 1e3, median(beside) * 1e3),
            "",
        );
    }
    row("Peak memory of the operator", &format!("{:.0} MiB", operator.peak_memory()?), "512 MiB");
    row("With the ytt workers, sampled", &format!("{:.0} MiB", worst.memory), "1536 MiB");
    row("File descriptors, sampled", &worst.descriptors.to_string(), "1024");
    row("Longest time between renewals of the Lease", &format!("{:.1} s", renewal.as_secs_f64()), "3 s");
    let slowest = beside.bystander.iter().map(seconds).fold(0.0, f64::max);
    row("A bystander's slowest write", &format!("{slowest:.2} s"), "");
    row("Slowest answer of /healthz", &format!("{:.2} s", worst.probe.as_secs_f64()), "1 s");
    check_the_noise(&rig)?;
    for namespace in noise::NAMESPACES {
        for kind in ["syncedsecrets", "secrettemplates"] {
            rig.admin().send(
                "DELETE",
                &format!("/apis/killick.dev/v1alpha1/namespaces/{namespace}/{kind}"),
                &Value::Null,
            )?;
        }
    }
    rig.admin().send("DELETE", "/apis/killick.dev/v1alpha1/clusterbundles", &Value::Null)?;
    std::thread::sleep(Duration::from_secs(12));
    row(
        "Memory before the noise, and after its deletion",
        &format!("{memory_alone:.0}, {:.0} MiB", operator.memory_with_children()?),
        "",
    );
    refusals(&rig, &operator)
}

/// Fails unless each kind of noise has had its effect, without which the figures would mean nothing.
fn check_the_noise(rig: &Rig) -> anyhow::Result<()> {
    let statuses = || {
        let mut said = String::new();
        for kind in ["syncedsecrets", "secrettemplates", "clusterbundles"] {
            let list = rig.admin().get(&format!("/apis/killick.dev/v1alpha1/{kind}"))?;
            said.extend(list["items"].as_array().into_iter().flatten().map(|owner| owner["status"].to_string()));
        }
        anyhow::Ok(said)
    };
    for effect in [
        "failed calling webhook",
        "TargetRefused",
        "TargetAltered",
        "InputsTooLarge",
        "budget of watches",
        "256 MiB",
        "OutputTooLarge",
        "SourceCycle",
        r#""declined":30"#,
    ] {
        // The tenant has used up its share of requests, so its own statuses lag.
        wait(&format!("a status with {effect}"), &mut || {
            std::thread::sleep(PAUSE);
            Ok(statuses()?.contains(effect).then_some(()))
        })?;
    }
    Ok(())
}

fn quiet_tenant(rig: &Rig) -> anyhow::Result<()> {
    rig.namespace(QUIET)?;
    in_parallel(0..DELIVERIES[1].2, &|number| {
        let metadata = json!({"name": format!("friend-{number}"), "annotations": {"killick.dev/accept-from": QUIET}});
        rig.create("/api/v1/namespaces", &json!({"metadata": metadata})).map(drop)
    })?;
    for (name, targets, copies) in DELIVERIES {
        set_secret(rig, QUIET, name, 1000)?;
        let spec = json!({"source": {"name": name}, "target": {"namespaces": {"names": [targets]}}});
        let owner = within(QUIET, object("SyncedSecret", name, &spec));
        rig.time(OWNERS, name, &|| rig.create(OWNERS, &owner), &|_, owner| is_ready(owner, copies))?;
    }
    Ok(())
}

fn deliveries(rig: &Rig) -> anyhow::Result<Timings> {
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let bystander = scope.spawn(|| bystander(rig, &is_done));
        let updates = updates(rig);
        is_done.store(true, Ordering::Relaxed);
        Ok(Timings { updates: updates?, bystander: bystander.join().expect("it does not panic")? })
    })
}

fn updates(rig: &Rig) -> anyhow::Result<[Vec<Span>; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for ((name, _, copies), times) in DELIVERIES.iter().zip(&mut times) {
            std::thread::sleep(PAUSE);
            let is_there = |source: &Value, owner: &Value| {
                is_ready(owner, *copies) && owner["status"]["sourceVersion"] == source["metadata"]["resourceVersion"]
            };
            let taken = rig.time(OWNERS, name, &|| set_secret(rig, QUIET, name, 1000), &is_there)?;
            let end = Instant::now();
            times.push(end - Duration::from_secs_f64(taken)..end);
        }
    }
    Ok(times)
}

fn seconds(span: &Span) -> f64 {
    (span.end - span.start).as_secs_f64()
}

/// Writes a Secret that no owner reads 20 times a second, each until a watch shows it. Where that is slow, the control
/// plane is slow for every client.
fn bystander(rig: &Rig, is_done: &AtomicBool) -> anyhow::Result<Vec<Span>> {
    let (mut versions, mut writes) = (rig.watch(&secrets(QUIET), "fieldSelector=metadata.name=bystander")?, Vec::new());
    while !is_done.load(Ordering::Relaxed) {
        let start = Instant::now();
        set_secret(rig, QUIET, "bystander", 20)?;
        versions.next().context("the bystander's write was not seen")?;
        writes.push(start..Instant::now());
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(writes)
}

/// Apart from [`observe`], whose wait for a slow probe would count as a late renewal.
fn longest_between_renewals(rig: &Rig, is_done: &AtomicBool) -> anyhow::Result<Duration> {
    let renewals = rig.watch("/apis/coordination.k8s.io/v1/namespaces/killick/leases", "")?;
    let (mut last, mut longest) = (Instant::now(), Duration::ZERO);
    for _ in renewals {
        (longest, last) = (longest.max(last.elapsed()), Instant::now());
        if is_done.load(Ordering::Relaxed) {
            return Ok(longest);
        }
    }
    anyhow::bail!("the Lease is no longer renewed")
}

fn observe(operator: &Operator, is_done: &AtomicBool) -> anyhow::Result<Worst> {
    let mut worst = Worst::default();
    while !is_done.load(Ordering::Relaxed) {
        let asked = Instant::now();
        anyhow::ensure!(operator.get("/healthz")?.contains(" 200 OK"), "/healthz failed");
        worst.probe = worst.probe.max(asked.elapsed());
        worst.memory = worst.memory.max(operator.memory_with_children()?);
        worst.descriptors = worst.descriptors.max(operator.descriptors()?);
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(worst)
}

/// The operator's processor time for a copy of 900 kB that a policy refuses, and for one that it lets in.
fn refusals(rig: &Rig, operator: &Operator) -> anyhow::Result<()> {
    set_secret(rig, "default", "large", 900_000)?;
    let cost = |noise: &str, code: u16| {
        let series = format!("killick_api_requests_total{{method=\"POST\",code=\"{code}\"}} ");
        let count = || {
            anyhow::Ok(
                operator
                    .get("/metrics")?
                    .lines()
                    .find_map(|line| line.strip_prefix(&series)?.parse().ok())
                    .unwrap_or(0.0),
            )
        };
        let (cpu, before) = (operator.cpu_seconds()?, count()?);
        let target = json!({"namespaces": {"names": ["friend-*"]}, "metadata": {"labels": {"noise": noise}}});
        rig.create(
            CLUSTER_SECRETS,
            &object(
                "ClusterSecret",
                noise,
                &json!({"source": {"namespace": "default", "name": "large"}, "target": target}),
            ),
        )?;
        let sent = wait("the writes", &mut || {
            std::thread::sleep(Duration::from_millis(500));
            Ok(Some(count()? - before).filter(|sent| *sent >= DELIVERIES[1].2 as f64))
        });
        anyhow::Ok((operator.cpu_seconds()? - cpu) / sent.context("no count of requests")? * 1e3)
    };
    row(
        "Processor time for a write of 900 kB, and for a refusal",
        &format!("{:.1}, {:.1} ms", cost("none", 201)?, cost("refuse", 422)?),
        "",
    );
    Ok(())
}
