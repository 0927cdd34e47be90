//! The system's CA roots to 1,000 namespaces, against server-side apply.

use std::time::Instant;

use anyhow::Context;
use serde_json::{Value, json};

use super::operator::{LEASE, Operator};
use super::rig::{Rig, in_parallel, is_ready, object, team, wait};
use super::{heading, median, ratio_row, row};

const TEAMS: usize = 1000;
const ROUNDS: usize = 4;
/// Namespaces that are made one after another while the fan-out runs.
const NEWCOMERS: usize = 5;
pub(super) const BUNDLES: &str = "/apis/killick.dev/v1alpha1/clusterbundles";
pub(super) const SYSTEM_ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";

pub(super) fn measure() -> anyhow::Result<()> {
    let pem = std::fs::read_to_string(SYSTEM_ROOTS).with_context(|| format!("cannot read {SYSTEM_ROOTS}"))?;
    heading(&format!("The system's roots ({} kB) to 1,000 namespaces", pem.len() / 1000));
    let [mut applies, mut deliveries, mut requests, mut arrivals, mut stores, mut reads] = [const { Vec::new() }; 6];
    let (mut memory, mut restart_writes) = (0.0_f64, 0);
    // Each round has a new control plane, since it leaves 450 MB in etcd. killick and the bare client take turns to go
    // first.
    for round in 0..ROUNDS {
        let rig = Rig::start(true)?;
        rig.teams(0..TEAMS)?;
        let config_map = |namespace: &str, name: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": {"ca.pem": pem}});
        rig.admin().apply(&config_map("default", "source"))?;
        let apply = || {
            in_parallel(0..TEAMS, &|number| Ok(rig.admin().apply(&config_map(&team(number), "applied")).map(drop)?))
        };
        let applied_first = (round % 2 == 0).then(apply).transpose()?;

        let mut operator = Operator::start(&rig, 0)?;
        operator.requests()?;
        let mut early = rig.watch(&config_maps("team-10"), "")?;
        let newcomers = (0..NEWCOMERS).map(|number| format!("team-new-{number}"));
        let newcomers = newcomers.map(|name| Ok((rig.watch(&config_maps(&name), "")?, name)));
        let newcomers = newcomers.collect::<anyhow::Result<Vec<_>>>()?;
        let mut versions = rig.watch(BUNDLES, "")?;
        let start = Instant::now();
        rig.create(BUNDLES, &bundle())?;
        early.next().context("the fan-out did not begin")?;
        for (mut copies, name) in newcomers {
            let asked = Instant::now();
            rig.namespace(&name)?;
            // Time both a GET and a watch: a GET reads etcd, but a watch goes through the API server's cache, which can
            // be far behind.
            wait("the copy", &mut || Ok(rig.admin().get(&format!("{}/roots", config_maps(&name))).ok()))?;
            let stored = asked.elapsed();
            copies.next().context("the new namespace got no copy")?;
            arrivals.push(asked.elapsed().as_secs_f64() * 1000.0);
            stores.push(stored.as_secs_f64() * 1000.0);
        }
        versions.find(|bundle| is_ready(bundle, TEAMS + NEWCOMERS)).context("the bundle did not become Ready")?;
        let delivered = start.elapsed().as_secs_f64();
        requests.push(operator.requests()?.all as f64 / (TEAMS + NEWCOMERS) as f64);
        memory = memory.max(operator.peak_memory()?);
        await_renewal(&rig)?;
        drop(operator);
        let applied = applied_first.map_or_else(apply, Ok)?;
        applies.push(applied);
        deliveries.push(delivered);

        // A watch is counted when it ends. The new leader's goes on, and any that ends meanwhile is another client's.
        let sent_for = |verb: &str| rig.metric("apiserver_response_sizes_sum", &[r#"resource="configmaps""#, verb]);
        let sent = || anyhow::Ok(sent_for(r#"verb="GET""#)? + sent_for(r#"verb="LIST""#)?);
        let before = sent()?;
        let mut operator = Operator::start(&rig, 1)?.checked(1)?;
        reads.push(sent()? - before);
        restart_writes += operator.requests()?.writes;
        memory = memory.max(operator.peak_memory()?);
    }
    row("A bare client's server-side apply", &format!("{:.2} s", median(applies.clone())), "");
    ratio_row("killick, times as fast", &applies, &deliveries, "2.5");
    row("Requests a copy", &format!("{:.3}", median(requests)), "about 1");
    let spread =
        |times: Vec<f64>| format!("{:.0}, {:.0} ms", median(times.clone()), times.into_iter().fold(0.0, f64::max));
    row("New namespace to its copy meanwhile: median, slowest", &spread(stores), "1000 ms");
    row("  until a watch shows that copy", &spread(arrivals), "");
    ratio_row(
        "What a new leader reads, times its copies",
        &reads,
        &[(pem.len() * (TEAMS + NEWCOMERS)) as f64; ROUNDS],
        "0.05",
    );
    row("Peak memory, restart included", &format!("{memory:.1} MiB"), "48 MiB");
    row("Writes on restart", &restart_writes.to_string(), "0");
    Ok(())
}

/// It copies the ConfigMap `default/source` to every `team-*`.
pub(super) fn bundle() -> Value {
    let target = json!({"namespaces": {"names": ["team-*"]}, "configMap": [{"key": "ca.pem"}]});
    let spec = json!({"sources": [{"configMap": {"namespace": "default", "name": "source"}}], "target": target});
    object("ClusterBundle", "roots", &spec)
}

fn await_renewal(rig: &Rig) -> anyhow::Result<()> {
    let before = rig.admin().get(LEASE)?;
    wait("the Lease's renewal", &mut || Ok((rig.admin().get(LEASE)? != before).then_some(())))
}

fn config_maps(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/configmaps")
}
