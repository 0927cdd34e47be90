//! What lasts as long as the process, through any number of terms.

use std::time::Instant;

use killick_lease::Leadership;

use super::board::Board;
use crate::client::requests::ApiClient;
use crate::deliver::Seal;
use crate::model::locked::Locked;
use crate::settings::Settings;
use crate::telemetry::health::Health;
use crate::telemetry::metrics::Metrics;
use crate::telemetry::probes::Probed;
use crate::telemetry::tasks::Tasks;

pub(crate) struct Replica {
    pub(crate) settings: Settings,
    /// The namespace that the operator runs in.
    pub(crate) namespace: String,
    /// For libraries that need kube's own client. Unlike `api`, it does not check the Lease before a write.
    pub(crate) client: kube::Client,
    pub(crate) api: ApiClient,
    pub(crate) leadership: Leadership,
    pub(crate) health: Health,
    pub(crate) metrics: Metrics,
    pub(crate) board: Board,
    /// The seals that were on the Lease when this replica last took it.
    pub(crate) inherited_seals: Locked<Vec<Seal>>,
    pub(crate) tasks: Tasks,
}

impl Probed for Replica {
    fn health(&self) -> Result<(), String> {
        refuse_any("these watches keep failing", &self.health.dead(Instant::now()))
    }

    fn readiness(&self) -> Result<(), String> {
        if !self.leadership.has_reached_lease() {
            return Err("the Lease has not been reached yet".to_owned());
        }
        refuse_any("these watches have not caught up yet", &self.health.cold())
    }

    fn metrics(&self) -> Option<String> {
        Some(self.metrics.text(self.leadership.is_leader()))
    }
}

fn refuse_any(what: &str, watches: &[String]) -> Result<(), String> {
    if watches.is_empty() { Ok(()) } else { Err(format!("{what}: {}", watches.join(", "))) }
}

/// The Lease that the replicas of an instance share, in their own namespace.
pub fn lease_name(instance: Option<&str>) -> String {
    instance.map_or_else(|| "killick".to_owned(), |instance| format!("killick-{instance}"))
}
