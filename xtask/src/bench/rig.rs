//! A control plane with the chart installed, and a bare client to compare with.

use std::collections::HashSet;
use std::ops::Range;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use base64::prelude::*;
use killick_plane::{Client, Options, Plane, Tool};
use serde_json::{Value, json};

use super::watch::Watch;

/// How many requests the bare client sends at once. The same as the operator's default.
const CONCURRENCY: usize = 16;
pub(super) const INSTALL: &str = include_str!("../../../deploy/install.yaml");
pub(super) const CLUSTER_SECRETS: &str = "/apis/killick.dev/v1alpha1/clustersecrets";

pub(super) struct Rig {
    pub(super) plane: Plane,
    /// The operator's arguments, from the chart's Deployment.
    pub(super) args: Vec<String>,
}

/// The measurements of one kind of work: the seconds of each round, and the API server's CPU seconds over all rounds.
#[derive(Default)]
pub(super) struct Total {
    pub(super) seconds: Vec<f64>,
    pub(super) server_cpu: f64,
}

impl Rig {
    /// `audit` turns on the audit log. It records only ServiceAccounts, so it slows killick and not the bare client,
    /// and would skew a comparison of the two.
    pub(super) fn start(audit: bool) -> anyhow::Result<Self> {
        Self::install(INSTALL, audit)
    }

    /// With the audit log, and the chart rendered with these values, as `--set` takes them.
    pub(super) fn with_values(values: &str) -> anyhow::Result<Self> {
        let mut helm = Command::new(Tool::Helm.path()?);
        helm.args(["template", "killick", "--namespace=killick", "--kube-version=1.34.0", "--set", values]);
        let output = helm.env_clear().arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/chart")).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: killick}}";
        Self::install(&format!("{namespace}\n{}", str::from_utf8(&output.stdout)?), true)
    }

    pub(super) fn install(manifests: &str, audit: bool) -> anyhow::Result<Self> {
        let install: Vec<Value> = serde_saphyr::from_multiple(manifests)?;
        let (crds, release): (Vec<_>, Vec<_>) =
            install.into_iter().filter(Value::is_object).partition(|it| it["kind"] == "CustomResourceDefinition");
        let plane = Plane::start(Options { crds, audit, ..Options::default() })?;
        for object in &release {
            plane.client().apply(object)?;
        }
        let deployment = release.iter().find(|object| object["kind"] == "Deployment").context("no Deployment")?;
        let args = serde_json::from_value(deployment["spec"]["template"]["spec"]["containers"][0]["args"].clone())?;
        Ok(Self { plane, args })
    }

    pub(super) fn admin(&self) -> &Client {
        self.plane.client()
    }

    /// Runs `work`, and adds its seconds and the API server's CPU seconds to `total`.
    pub(super) fn meter(&self, total: &mut Total, work: &dyn Fn() -> anyhow::Result<f64>) -> anyhow::Result<()> {
        // Has the server collect its garbage, so that no work pays for what came before it.
        self.admin().get("/debug/pprof/heap?gc=1")?;
        let cpu = || self.metric("process_cpu_seconds_total", &[]);
        let before = cpu()?;
        total.seconds.push(work()?);
        total.server_cpu += cpu()? - before;
        Ok(())
    }

    /// The sum of the API server's series of this name that have all these labels.
    pub(super) fn metric(&self, name: &str, labels: &[&str]) -> anyhow::Result<f64> {
        let metrics = self.admin().get("/metrics")?;
        let series = metrics.as_str().unwrap_or_default().lines().filter_map(|line| line.rsplit_once(' '));
        let chosen = series.filter(|(series, _)| {
            series.split('{').next() == Some(name) && labels.iter().all(|it| series.contains(it))
        });
        let values = chosen.map(|(_, value)| value.parse::<f64>()).collect::<Result<Vec<_>, _>>()?;
        ensure!(!values.is_empty(), "the API server has no metric {name}");
        Ok(values.iter().sum())
    }

    /// The labels, annotations and ownerReferences of a copy, under another name. They are labelled for an instance that does
    /// not run, so that no operator acts on them.
    pub(super) fn marks_of(&self, copy: &str, name: &str) -> anyhow::Result<Value> {
        let mut marks = self.admin().get(&format!("{}/{copy}", secrets(&team(0))))?["metadata"].take();
        marks["labels"]["killick.dev/instance"] = "retired".into();
        Ok(
            json!({"name": name, "labels": marks["labels"], "annotations": marks["annotations"], "ownerReferences": marks["ownerReferences"]}),
        )
    }

    pub(super) fn create(&self, path: &str, object: &Value) -> anyhow::Result<Value> {
        Ok(self.admin().send("POST", path, object)?)
    }

    pub(super) fn namespace(&self, name: &str) -> anyhow::Result<()> {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}})).map(drop)
    }

    /// Makes `team-N` for each N.
    pub(super) fn teams(&self, numbers: Range<usize>) -> anyhow::Result<()> {
        in_parallel(numbers, &|number| self.namespace(&team(number))).map(drop)
    }

    /// Creates Secrets of 50 kB that killick does not manage, spread over the first 1,000 `team-N` namespaces.
    pub(super) fn unrelated_secrets(&self, numbers: Range<usize>) -> anyhow::Result<()> {
        let data = random_data(50_000);
        let create = |number: usize| {
            let secret = json!({"metadata": {"name": format!("unrelated-{number}")}, "data": data});
            self.create(&secrets(&team(number % 1000)), &secret).map(drop)
        };
        in_parallel(numbers, &create).map(drop)
    }

    /// Sets `default/NAME` to new data of 1 kB, and returns it.
    pub(super) fn set_source(&self, name: &str) -> anyhow::Result<Value> {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": random_data(1000)});
        Ok(self.admin().apply(&secret)?)
    }

    /// The baseline: the seconds that `client` takes to POST a Secret with this data and metadata to each of the first
    /// `teams` namespaces.
    pub(super) fn floor(&self, client: &Client, teams: usize, data: &Value, metadata: &Value) -> anyhow::Result<f64> {
        let secret = json!({"metadata": metadata, "data": data});
        in_parallel(0..teams, &|number| Ok(client.send("POST", &secrets(&team(number)), &secret).map(drop)?))
    }

    /// The seconds from creating a ClusterSecret for `default/NAME` until it is Ready.
    pub(super) fn deliver_secret(&self, name: &str, teams: usize) -> anyhow::Result<f64> {
        let owner = cluster_secret(name);
        self.time(CLUSTER_SECRETS, name, &|| self.create(CLUSTER_SECRETS, &owner), &|_, owner| is_ready(owner, teams))
    }

    /// The seconds from the start of `act` until a watch on the objects of that name shows one that is `done`, which is
    /// also given what `act` returned.
    pub(super) fn time(
        &self,
        collection: &str,
        name: &str,
        act: &dyn Fn() -> anyhow::Result<Value>,
        done: &dyn Fn(&Value, &Value) -> bool,
    ) -> anyhow::Result<f64> {
        let mut events = self.watch(collection, &format!("fieldSelector=metadata.name={name}"))?;
        let start = Instant::now();
        let acted = act()?;
        events.find(|object| done(&acted, object)).with_context(|| format!("{name} did not get there in time"))?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// Returns a thread that ends when `count` objects of the collection have become Ready, with the seconds since this call.
    pub(super) fn await_ready(&self, collection: &str, count: usize) -> anyhow::Result<JoinHandle<Option<f64>>> {
        self.await_all(collection, count, |it| is_ready(it, 0))
    }

    pub(super) fn await_all(
        &self,
        collection: &str,
        count: usize,
        is_done: impl Fn(&Value) -> bool + Send + 'static,
    ) -> anyhow::Result<JoinHandle<Option<f64>>> {
        let (versions, start, mut ready) = (self.watch(collection, "")?, Instant::now(), HashSet::new());
        let mut uids = versions.filter(is_done).map(|it| it["metadata"]["uid"].to_string());
        Ok(std::thread::spawn(move || {
            uids.any(|uid| ready.insert(uid) && ready.len() == count).then(|| start.elapsed().as_secs_f64())
        }))
    }

    pub(super) fn watch(&self, collection: &str, query: &str) -> anyhow::Result<Watch> {
        Watch::open(self.admin(), self.admin().clone(), collection, query)
    }
}

pub(super) fn team(number: usize) -> String {
    format!("team-{number}")
}

pub(super) fn secrets(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/secrets")
}

pub(super) fn object(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "killick.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// It copies `default/NAME` to every `team-*`.
pub(super) fn cluster_secret(name: &str) -> Value {
    let spec =
        json!({"source": {"namespace": "default", "name": name}, "target": {"namespaces": {"names": ["team-*"]}}});
    object("ClusterSecret", name, &spec)
}

pub(super) fn is_ready(owner: &Value, at_least: usize) -> bool {
    let mut conditions = owner["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
        && owner["status"]["targets"]["synced"].as_u64().unwrap_or_default() >= at_least as u64
}

/// Calls `each` for every number, on `CONCURRENCY` threads. Returns the seconds that it took.
pub(super) fn in_parallel(
    numbers: Range<usize>,
    each: &(dyn Fn(usize) -> anyhow::Result<()> + Sync),
) -> anyhow::Result<f64> {
    let (next, start) = (AtomicUsize::new(numbers.start), Instant::now());
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|n| *n < numbers.end)
            .try_for_each(each)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..CONCURRENCY).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
    Ok(start.elapsed().as_secs_f64())
}

pub(super) fn wait<T>(what: &str, check: &mut dyn FnMut() -> anyhow::Result<Option<T>>) -> anyhow::Result<T> {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        if let Some(found) = check()? {
            return Ok(found);
        }
        ensure!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub(super) fn random_data(length: usize) -> Value {
    json!({"value": BASE64_STANDARD.encode(std::iter::repeat_with(|| fastrand::u8(..)).take(length).collect::<Vec<_>>())})
}
