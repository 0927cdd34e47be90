//! What the reads of all owners share during one term.

use std::sync::Arc;

use super::account::Account;
use super::discovery::Discovery;
use super::watcher::Watcher;
use crate::client::requests::ApiClient;
use crate::deliver::Deliverer;
use crate::inputs::triggers::Triggers;
use crate::model::location::Extent;
use crate::model::shared::Shared;
use crate::telemetry::tasks::Tasks;

pub(crate) struct Handles {
    /// With the operator's own rights.
    pub(super) api: ApiClient,
    /// Readers wait on it for the first list of the operator's own watches.
    pub(super) deliverer: Arc<Deliverer>,
    /// Fired by the operator's own watches.
    pub(crate) triggers: Arc<Triggers>,
    /// What those watches cover.
    pub(super) watched: Vec<Extent>,
    /// They end with the term.
    pub(super) tasks: Tasks,
    /// By namespace and name.
    pub(super) accounts: Shared<[String; 2], Account>,
    /// By `apiVersion`.
    pub(super) discoveries: Shared<String, Discovery>,
    /// By the ServiceAccount's namespace and name, and the watch's URL.
    pub(super) watchers: Shared<[String; 3], Watcher>,
}

impl Handles {
    pub(crate) fn new(api: ApiClient, deliverer: Arc<Deliverer>, watched: Vec<Extent>, tasks: Tasks) -> Self {
        let (accounts, discoveries, watchers) = Default::default();
        Self { api, deliverer, triggers: Arc::default(), watched, tasks, accounts, discoveries, watchers }
    }
}
