//! Prometheus metrics. Labels name owners and never copies, so the number of series does not grow with the namespaces.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use killick_api::{Targets, metrics};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde::Deserialize;
use serde_json::Value;
use tower::util::BoxService;
use tower::{Layer, Service};

use crate::model::locked::Locked;
use crate::model::owner::OwnerId;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone)]
pub(crate) struct Metrics(Arc<Shared>);

struct Shared {
    requests: Family<Labels, Counter>,
    changes: Family<Labels, Counter>,
    queue_delay: Histogram,
    /// The key includes a serial number because a recreated owner's task can start before the old task is dropped, and
    /// that drop must not remove the new task's series.
    objects: Locked<std::collections::BTreeMap<(OwnerId, u64), Facts>>,
    serial: AtomicU64,
    restarts: Locked<Weak<RestartMetrics>>,
}

/// The series of the restart controller. They are served for as long as it keeps this.
#[derive(Default)]
pub(crate) struct RestartMetrics {
    /// How many workloads are in each state.
    pub(crate) workloads: std::collections::BTreeMap<String, usize>,
    /// Each cause whose restarts are halted, with how many workloads wait.
    pub(crate) halted: Vec<(OwnerId, usize)>,
}

struct Facts {
    is_ready: bool,
    counts: Counts,
    expiry: Option<i64>,
    own_expiry: Option<i64>,
    phase: Option<String>,
}

/// An owner's targets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) desired: usize,
    pub(crate) synced: usize,
    pub(crate) held: usize,
    pub(crate) failing: usize,
}

/// One owner's series. Dropping it removes them.
pub(crate) struct ObjectMetrics {
    metrics: Metrics,
    key: (OwnerId, u64),
}

impl Default for Metrics {
    fn default() -> Self {
        Self(Arc::new(Shared {
            requests: Family::default(),
            changes: Family::default(),
            queue_delay: Histogram::new(exponential_buckets(0.001, 4.0, 9)),
            objects: Locked::default(),
            serial: AtomicU64::default(),
            restarts: Locked::default(),
        }))
    }
}

impl Metrics {
    pub(crate) fn object(&self, id: &OwnerId) -> ObjectMetrics {
        ObjectMetrics { metrics: self.clone(), key: (id.clone(), self.0.serial.fetch_add(1, Ordering::Relaxed)) }
    }

    pub(crate) fn show_restarts(&self, restarts: &Arc<RestartMetrics>) {
        *self.0.restarts.lock() = Arc::downgrade(restarts);
    }

    pub(crate) fn queued_for(&self, delay: Duration) {
        self.0.queue_delay.observe(delay.as_secs_f64());
    }

    pub(crate) fn count_change(&self, action: &str) {
        self.0.changes.get_or_create(&vec![("action", action.to_owned())]).inc();
    }

    pub(crate) fn request_counter(&self) -> RequestCounter {
        RequestCounter(self.0.requests.clone())
    }

    /// In Prometheus' classic text format, which every scraper and `promtool` reads.
    pub(crate) fn text(&self, is_leader: bool) -> String {
        let [ready, desired, synced, held, failing, expiry, own_expiry, phase, workloads, halted] =
            std::array::from_fn(|_| Family::<Labels, Gauge>::default());
        for ((id, _), facts) in self.0.objects.lock().iter() {
            let mut labels = labels_of(id);
            ready.get_or_create(&labels).set(facts.is_ready.into());
            let counts = facts.counts;
            for (family, count) in
                [(&desired, counts.desired), (&synced, counts.synced), (&held, counts.held), (&failing, counts.failing)]
            {
                family.get_or_create(&labels).set(count.try_into().unwrap_or(i64::MAX));
            }
            if let Some(at) = facts.expiry {
                expiry.get_or_create(&labels).set(at);
            }
            if let Some(at) = facts.own_expiry {
                own_expiry.get_or_create(&labels).set(at);
            }
            if let Some(name) = &facts.phase {
                labels.push(("phase", name.clone()));
                phase.get_or_create(&labels).set(1);
            }
        }
        let restarts = self.0.restarts.lock().upgrade().unwrap_or_default();
        let states =
            restarts.workloads.iter().map(|(state, count)| (&workloads, vec![("state", state.clone())], *count));
        for (family, labels, count) in
            states.chain(restarts.halted.iter().map(|(id, count)| (&halted, labels_of(id), *count)))
        {
            family.get_or_create(&labels).set(count.try_into().unwrap_or(i64::MAX));
        }
        let leader: Gauge = Gauge::default();
        leader.set(is_leader.into());

        let mut registry = Registry::with_prefix("killick");
        registry.register("leader", "Whether this replica holds the Lease", leader);
        registry.register(metrics::READY, "Whether the object is Ready", ready);
        registry.register(metrics::DESIRED, "How many targets the object should have", desired);
        registry.register(metrics::SYNCED, "How many of them are up to date", synced);
        registry.register("object_held_targets", "How many of its copies the removal limit holds", held);
        registry.register(metrics::FAILING, "How many of the object's targets fail", failing);
        registry.register(metrics::EXPIRY, "When its first certificate expires", expiry);
        registry.register("object_own_expiry_timestamp_seconds", "The status.ownExpiry of a ClusterBundle", own_expiry);
        registry.register(metrics::PHASE, "The phase that a WebhookCertificate is in", phase);
        registry.register("workloads", "How many of the workloads that killick restarts are in this state", workloads);
        registry.register(
            "restarts_halted",
            "How many workloads wait behind the failed rollouts of this cause",
            halted,
        );
        registry.register("api_requests", "Requests to the API server", self.0.requests.clone());
        registry.register("changes", "Copies and certificates that were changed", self.0.changes.clone());
        registry.register("queue_delay_seconds", "How long a copy waited for its turn", self.0.queue_delay.clone());
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode_registry(&mut text, &registry);
        // The library writes OpenMetrics, which differs only in how a counter's HELP and TYPE lines name it.
        text.replace(" killick_api_requests ", " killick_api_requests_total ")
            .replace(" killick_changes ", " killick_changes_total ")
    }
}

fn labels_of(id: &OwnerId) -> Labels {
    vec![("kind", id.kind.clone()), ("namespace", id.location.stored().to_owned()), ("name", id.name.clone())]
}

impl ObjectMetrics {
    /// `counts` are delivery's. Where the status has its own, as for a webhook's `caBundle`s, those count.
    pub(crate) fn set(&self, is_ready: bool, mut counts: Counts, status: &Value) {
        let time = |field: &str| status[field].as_str()?.parse().ok().map(Timestamp::as_second);
        let expiry = ["earliestExpiry", "certificateExpiry", "authorityExpiry"].into_iter().filter_map(time).min();
        if let Ok(Targets { desired, synced, held, failures, .. }) = Targets::deserialize(&status["targets"]) {
            counts =
                Counts { desired, synced, held: held.unwrap_or_default(), failing: counts.failing.max(failures.len()) };
        }
        let phase = status["phase"].as_str().map(str::to_owned);
        let facts = Facts { is_ready, counts, expiry, own_expiry: time("ownExpiry"), phase };
        self.metrics.0.objects.lock().insert(self.key.clone(), facts);
    }
}

impl Drop for ObjectMetrics {
    fn drop(&mut self) {
        self.metrics.0.objects.lock().remove(&self.key);
    }
}

/// A tower layer that counts requests. It is in kube's client and not in `ApiClient`, so that the requests of leader
/// election and of the webhook keeper count too.
pub(crate) struct RequestCounter(Family<Labels, Counter>);

type Client<B> = BoxService<http::Request<kube::client::Body>, http::Response<B>, tower::BoxError>;

impl<B: Send + 'static> Layer<Client<B>> for RequestCounter {
    type Service = Counted<B>;

    fn layer(&self, inner: Client<B>) -> Counted<B> {
        Counted { inner, requests: self.0.clone() }
    }
}

pub(crate) struct Counted<B> {
    inner: Client<B>,
    requests: Family<Labels, Counter>,
}

impl<B: Send + 'static> Service<http::Request<kube::client::Body>> for Counted<B> {
    type Response = http::Response<B>;
    type Error = tower::BoxError;
    type Future = futures::future::BoxFuture<'static, Result<Self::Response, Self::Error>>;

    fn poll_ready(&mut self, context: &mut std::task::Context<'_>) -> std::task::Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<kube::client::Body>) -> Self::Future {
        let mut tally = Tally { requests: self.requests.clone(), method: request.method().to_string(), code: None };
        let reply = self.inner.call(request);
        reply.inspect(move |result| tally.answered(result.as_ref().ok().map(http::Response::status))).boxed()
    }
}

/// Counts one request when it is dropped, so that one which is given up after a timeout counts too.
struct Tally {
    requests: Family<Labels, Counter>,
    method: String,
    code: Option<http::StatusCode>,
}

impl Tally {
    fn answered(&mut self, code: Option<http::StatusCode>) {
        self.code = code;
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let code = self.code.as_ref().map_or("none", http::StatusCode::as_str).to_owned();
        self.requests.get_or_create(&vec![("method", std::mem::take(&mut self.method)), ("code", code)]).inc();
    }
}
