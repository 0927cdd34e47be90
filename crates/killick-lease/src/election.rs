//! The loop that reads, claims, renews and releases the Lease.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{Api, ObjectMeta, PostParams};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::Leadership;
use crate::observer::{LEASE_SECONDS, Observer};

/// How long this replica leads after a renewal. Others wait the longer [`LEASE_SECONDS`] before they take over, which
/// lets writes that have already started finish.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const POLL_EVERY: Duration = Duration::from_secs(1);
/// Short enough for a second try within the renew deadline.
const ROUND_TIMEOUT: Duration = Duration::from_secs(4);

/// One replica's part in an election.
pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    observer: Observer,
    /// The Lease as this replica last wrote it, which saves a read before each renewal.
    written: Option<Lease>,
    until: watch::Sender<Option<Instant>>,
    reached: Arc<AtomicBool>,
    annotation: Option<(&'static str, Annotate)>,
    /// The Lease's resourceVersion when it was last seen.
    version: u64,
}

type Annotate = Box<dyn Fn(&str, Option<&str>) -> Option<String> + Send + Sync>;

impl Election {
    /// Prepares to compete for the named Lease, under an identity that no other process has.
    pub fn new(client: kube::Client, namespace: &str, lease_name: &str) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "replica".into());
        Self {
            api: Api::namespaced(client, namespace),
            name: lease_name.into(),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            observer: Observer::default(),
            written: None,
            until: watch::Sender::new(None),
            reached: Arc::default(),
            annotation: None,
            version: 0,
        }
    }

    /// Sets this annotation at each renewal. With `None`, `value` removes it. It is given this replica's identity and, when
    /// that takes over from another, the value that the other has left.
    pub fn annotate(
        &mut self,
        key: &'static str,
        value: impl Fn(&str, Option<&str>) -> Option<String> + Send + Sync + 'static,
    ) {
        self.annotation = Some((key, Box::new(value)));
    }

    /// A handle that tells whether this replica leads.
    pub fn leadership(&self) -> Leadership {
        Leadership { until: self.until.subscribe(), reached: self.reached.clone() }
    }

    /// Competes for the Lease, again after each loss, until `stop` is cancelled. Then releases the Lease and returns.
    ///
    /// Another replica may lead at once after that, so cancel `stop` only when this one's writes have finished.
    pub async fn run(mut self, stop: CancellationToken) {
        stop.run_until_cancelled(self.campaign()).await;
        self.until.send_replace(None);
        match timeout(ROUND_TIMEOUT, self.release()).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::warn!(lease = self.name, %error, "cannot release the Lease"),
            Err(_) => tracing::warn!(lease = self.name, "releasing the Lease timed out"),
        }
    }

    async fn campaign(&mut self) {
        let mut last_problem = None;
        loop {
            let problem = match timeout(ROUND_TIMEOUT, self.round()).await {
                Ok(Ok(())) => {
                    self.reached.store(true, Ordering::Release);
                    None
                }
                Ok(Err(error)) if lost_race(&error) => None,
                Ok(Err(kube::Error::Api(status))) => Some(status.message),
                Ok(Err(error)) => Some(error.to_string()),
                Err(_) => Some("the request timed out".into()),
            };
            if let Some(error) = problem.as_ref().filter(|_| problem != last_problem) {
                tracing::warn!(lease = self.name, error, "cannot read or write the Lease");
            }
            last_problem = problem;
            sleep(if self.written.is_some() { RENEW_EVERY } else { POLL_EVERY }).await;
        }
    }

    async fn round(&mut self) -> kube::Result<()> {
        let current = match self.written.take() {
            Some(lease) => Some(lease),
            None => self.api.get_opt(&self.name).await?,
        };
        if current.as_ref().is_some_and(|lease| self.step_down_if_rewound(lease)) {
            return Ok(());
        }
        let spec = current.as_ref().map(|lease| lease.spec.clone().unwrap_or_default());
        if !self.observer.may_claim(&self.identity, spec.as_ref(), Instant::now()) {
            if self.until.send_replace(None).is_some() {
                tracing::warn!(lease = self.name, "another replica took the Lease");
            }
            return Ok(());
        }
        // Other replicas time the Lease's expiry from when they see this write, which may be long before its reply
        // arrives. So count the renew deadline from before the request.
        let started = Instant::now();
        let written = match current {
            Some(lease) => self.api.replace(&self.name, &PostParams::default(), &self.claimed(lease)).await?,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&PostParams::default(), &self.claimed(Lease { metadata, spec: None })).await?
            }
        };
        if self.step_down_if_rewound(&written) {
            return Ok(());
        }
        self.written = Some(written);
        if self.until.send_replace(Some(started + RENEW_DEADLINE)).is_none_or(|until| until <= started) {
            tracing::info!(lease = self.name, identity = self.identity, "leading");
        }
        Ok(())
    }

    /// A resourceVersion goes back only when etcd is restored. A watch from before that can stay open and report nothing,
    /// so the leader stops leading for one round, and then starts afresh.
    fn step_down_if_rewound(&mut self, lease: &Lease) -> bool {
        let Some(version) = lease.metadata.resource_version.as_ref().and_then(|text| text.parse().ok()) else {
            return false;
        };
        let is_rewound = version < std::mem::replace(&mut self.version, version);
        if is_rewound && self.until.send_replace(None).is_some() {
            tracing::warn!(lease = self.name, "the cluster has gone back to an earlier state");
        }
        is_rewound
    }

    fn claimed(&self, mut lease: Lease) -> Lease {
        let now = MicroTime(jiff::Timestamp::now());
        let spec = lease.spec.get_or_insert_default();
        let takes_over = spec.holder_identity.as_ref() != Some(&self.identity);
        if takes_over {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.lease_duration_seconds = Some(LEASE_SECONDS);
        spec.renew_time = Some(now);
        if let Some((key, value)) = &self.annotation {
            let annotations = lease.metadata.annotations.get_or_insert_default();
            let left = annotations.remove(*key).filter(|_| takes_over);
            annotations.extend(value(&self.identity, left.as_deref()).map(|value| ((*key).to_owned(), value)));
        }
        lease
    }

    async fn release(&self) -> kube::Result<()> {
        // Retry on a conflict: a renewal that `stop` cut short can still land between this read and the write.
        while let Some(mut lease) = self.api.get_opt(&self.name).await? {
            if lease.spec.get_or_insert_default().holder_identity.take().as_ref() != Some(&self.identity) {
                break;
            }
            match self.api.replace(&self.name, &PostParams::default(), &lease).await {
                Err(error) if lost_race(&error) => {}
                result => return result.map(drop),
            }
        }
        Ok(())
    }
}

fn lost_race(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 409)
}
