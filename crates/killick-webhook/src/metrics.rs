//! Prometheus metrics. Those of the certificate have the operator's names, so that the same alerts cover both.

use std::sync::Arc;

use killick_api::{WebhookStatus, metrics};
use killick_keeper::Job;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio::time::Instant;

type Labels = Vec<(&'static str, String)>;

/// The metrics of a [`Webhook`](crate::Webhook). Cheap to clone.
#[derive(Clone, Debug)]
pub struct Metrics(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    certificate: watch::Sender<Option<(Labels, WebhookStatus, bool)>>,
}

/// Counts one review when it is dropped, so that one which the API server gives up on counts too.
pub(crate) struct Pending<'a> {
    metrics: &'a Metrics,
    path: String,
    began: Instant,
    pub(crate) result: &'static str,
}

impl Metrics {
    /// All series, in Prometheus' text format.
    pub fn text(&self) -> String {
        let [ready, desired, synced, failing, expiry, phase] =
            std::array::from_fn(|_| Family::<Labels, Gauge>::default());
        if let Some((mut labels, status, is_ready)) = self.0.certificate.borrow().clone() {
            ready.get_or_create(&labels).set(is_ready.into());
            let (all, good) = (status.targets.desired, status.targets.synced);
            for (family, count) in [(&desired, all), (&synced, good), (&failing, all.saturating_sub(good))] {
                family.get_or_create(&labels).set(count.try_into().unwrap_or(i64::MAX));
            }
            if let Some(at) = status.certificate_expiry.into_iter().chain(status.authority_expiry).min() {
                expiry.get_or_create(&labels).set(at.as_second());
            }
            if let Some(now) = status.phase {
                labels.push(("phase", now.name().into()));
                phase.get_or_create(&labels).set(1);
            }
        }
        let mut registry = Registry::with_prefix("killick");
        registry.register(metrics::READY, "Whether the certificate is issued, and every target has its CA", ready);
        registry.register(metrics::DESIRED, "How many targets want the CA", desired);
        registry.register(metrics::SYNCED, "How many of them are up to date", synced);
        registry.register(metrics::FAILING, "How many of them fail", failing);
        registry.register(metrics::EXPIRY, "When the certificate or its CA expires", expiry);
        registry.register(metrics::PHASE, "The phase that the CA's rotation is in", phase);
        registry.register("webhook_requests", "Reviews that have arrived", self.0.requests.clone());
        registry.register("webhook_request_duration_seconds", "How long a review took", self.0.durations.clone());
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode_registry(&mut text, &registry);
        // The library writes OpenMetrics, which differs only in how a counter's HELP and TYPE lines name it.
        text.replace(" killick_webhook_requests ", " killick_webhook_requests_total ")
    }

    pub(crate) fn new() -> Self {
        Self(Arc::new(Shared {
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 8))),
            certificate: watch::Sender::new(None),
        }))
    }

    pub(crate) fn show(&self, job: &Job, status: &WebhookStatus, is_ready: bool) {
        let labels = [("kind", WebhookStatus::KIND), ("namespace", &job.namespace), ("name", &job.secret)];
        let labels = labels.map(|(label, value)| (label, value.to_owned())).into();
        self.0.certificate.send_replace(Some((labels, status.clone(), is_ready)));
    }

    /// `path` must be a handler's, so that no client can add series.
    pub(crate) fn begin(&self, path: &str) -> Pending<'_> {
        Pending { metrics: self, path: path.into(), began: Instant::now(), result: "unanswered" }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let mut labels = vec![("path", std::mem::take(&mut self.path))];
        self.metrics.0.durations.get_or_create(&labels).observe(self.began.elapsed().as_secs_f64());
        labels.push(("result", self.result.into()));
        self.metrics.0.requests.get_or_create(&labels).inc();
    }
}
