//! What the reads of all owners share during one term.

use std::sync::Arc;

use super::account::Account;
use super::discovery::Discovery;
use super::watch_budget::WatchBudget;
use super::watcher::Watcher;
use crate::client::requests::ApiClient;
use crate::deliver::Deliverer;
use crate::inputs::triggers::Triggers;
use crate::model::location::{Extent, Location};
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;
use crate::model::party::Party;
use crate::model::shared::Shared;
use crate::telemetry::tasks::Tasks;

pub(crate) struct Handles {
    /// With the operator's own rights.
    api: ApiClient,
    /// The same, within each party's share of the requests.
    shares: Shared<Party, ApiClient>,
    /// Readers wait on it for the first list of the operator's own watches.
    pub(super) deliverer: Arc<Deliverer>,
    /// Fired by the operator's own watches.
    pub(crate) triggers: Arc<Triggers>,
    /// Fired, with an [`offer_key`], for SecretExports and Namespaces, under `--compat secretgen`.
    pub(crate) offers: Arc<Triggers>,
    /// What the operator's own watches cover.
    pub(super) watched: Vec<Extent>,
    /// They end with the term.
    pub(super) tasks: Tasks,
    /// By namespace and name.
    pub(super) accounts: Shared<[String; 2], Account>,
    /// By the template's namespace and the `apiVersion`. If namespaces shared one, each would wait on another's requests.
    pub(super) discoveries: Shared<[String; 2], Discovery>,
    /// By the ServiceAccount's namespace and name, and the watch's URL.
    pub(super) watchers: Shared<[String; 3], Watcher>,
    pub(super) watch_budget: WatchBudget,
}

/// Stands for a SecretExport, or with [`Location::Cluster`] for a Namespace.
pub(crate) fn offer_key(location: &Location, name: &str) -> Key {
    Key::new(DataKind::Secret, location, name)
}

impl Handles {
    pub(crate) fn new(api: ApiClient, deliverer: Arc<Deliverer>, watched: Vec<Extent>, tasks: Tasks) -> Self {
        let (shares, accounts, discoveries, watchers, watch_budget) = Default::default();
        Self {
            api,
            shares,
            deliverer,
            triggers: Arc::default(),
            offers: Arc::default(),
            watched,
            tasks,
            accounts,
            discoveries,
            watchers,
            watch_budget,
        }
    }

    /// The client for all that is done for this owner, but for the writes of its copies.
    pub(crate) fn api_for(&self, owner: &OwnerId) -> Arc<ApiClient> {
        self.api_of(Party::of(&Arc::new(owner.clone())))
    }

    pub(crate) fn api_of(&self, party: Party) -> Arc<ApiClient> {
        self.shares.get(party, || self.api.with_share())
    }
}
