//! What lasts as long as the process, through any number of terms.

use killick_lease::Leadership;

use crate::client::requests::ApiClient;
use crate::settings::Settings;
use crate::telemetry::health::Health;
use crate::telemetry::metrics::Metrics;

pub(crate) struct Replica {
    pub(crate) settings: Settings,
    /// The operator's own.
    pub(crate) namespace: String,
    /// For libraries. It does not check the Lease before a write, as `server` does.
    pub(crate) client: kube::Client,
    pub(crate) api: ApiClient,
    pub(crate) leadership: Leadership,
    pub(crate) health: Health,
    pub(crate) metrics: Metrics,
}

/// The Lease that the replicas of an instance share, in their own namespace.
pub fn lease_name(instance: Option<&str>) -> String {
    instance.map_or_else(|| "killick".to_owned(), |instance| format!("killick-{instance}"))
}
