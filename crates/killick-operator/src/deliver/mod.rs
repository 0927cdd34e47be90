//! The one module that writes Secrets, ConfigMaps and ClusterTrustBundles. `docs/delivery.md` has its promises.
//!
//! Controllers submit [`Order`]s, and watches submit events. The ledger turns both into jobs, and this file runs them.

pub(crate) mod change;
mod claim;
mod content;
mod foreign;
mod ledger;
pub(crate) mod managers;
pub(crate) mod marks;
mod order;
mod scope;
mod shared_keys;
mod wire;
mod write;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Notify;
use tokio::task::JoinSet;

pub(crate) use self::claim::{Claim, Right, claim};
pub(crate) use self::content::{Content, LARGEST_BODY, refuse_token_type};
pub(crate) use self::ledger::owner_state::Report;
pub(crate) use self::ledger::{Availability, Departure, Sighting};
use self::ledger::{Ledger, Work};
pub(crate) use self::order::{Adoption, Order, Output};
pub(crate) use self::scope::{Choice, Chooser, Rule, Scope};
pub(crate) use self::shared_keys::SharedKeys;
pub(crate) use self::write::owners::Owners;
use crate::client::limiter::Limiter;
use crate::client::requests::ApiClient;
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::settings::Settings;
use crate::telemetry::metrics::Metrics;

pub(crate) struct Deliverer {
    ledger: Locked<Ledger>,
    has_work: Notify,
    has_listed: Notify,
    concurrency: usize,
}

/// What an owner's task needs to submit orders. It lapses when the owner departs or is recreated, so a late order from
/// the old task is ignored.
pub(crate) struct Ticket {
    owner: OwnerId,
    news: Arc<Notify>,
}

impl Ticket {
    /// Returns once the report may have changed.
    pub(crate) async fn news(&self) {
        self.news.notified().await;
    }
}

impl Deliverer {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            ledger: Locked::new(Ledger::new(settings.instance().map(str::to_owned), settings.orphan_grace.get())),
            has_work: Notify::new(),
            has_listed: Notify::new(),
            concurrency: settings.concurrency.get().into(),
        }
    }

    pub(crate) async fn run(self: Arc<Self>, api: ApiClient, owners: Owners, metrics: Metrics) {
        let limiter = Limiter::new(self.concurrency);
        let shared = Arc::new((api.unmetered(), owners));
        let mut running = JoinSet::new();
        loop {
            let pass = limiter.enter().await;
            let work = self.next().await;
            while running.try_join_next().is_some() {}
            if let Work::Job(_, waited) = &work {
                metrics.queued_for(*waited);
            }
            let (deliverer, shared) = (self.clone(), shared.clone());
            running.spawn(async move { pass.during(deliverer.perform(work, &shared.0, &shared.1)).await });
        }
    }

    async fn next(&self) -> Work {
        loop {
            let timer = {
                let mut ledger = self.ledger.lock();
                if let Some(work) = ledger.next(self.concurrency * 2, Instant::now()) {
                    return work;
                }
                ledger.next_timer()
            };
            match timer {
                Some(at) => drop(tokio::time::timeout_at(at.into(), self.has_work.notified()).await),
                None => self.has_work.notified().await,
            }
        }
    }

    async fn perform(&self, work: Work, api: &ApiClient, owners: &Owners) {
        match work {
            Work::Job(job, _) => {
                let outcome = write::job::perform(&job, api, owners).await;
                match outcome.result.as_ref().map_err(|trouble| &trouble.problem) {
                    Err(Some(problem)) => tracing::debug!(owner = %job.owner, problem.reason, problem.message),
                    _ if let Some(change) = outcome.change => {
                        tracing::debug!(owner = %job.owner, target = %job.key, ?change, "wrote");
                    }
                    _ => {}
                }
                self.change(|ledger, now| ledger.finish(&job, outcome, now));
            }
            Work::Inquiry(owner) => {
                let fate = owners.fate(api, &owner).await.ok();
                self.change(|ledger, now| ledger.learn_fate(&owner, fate, now));
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Ledger, Instant) -> T) -> T {
        let result = change(&mut self.ledger.lock(), Instant::now());
        self.has_work.notify_one();
        result
    }

    pub(crate) fn arrive(&self, owner: &OwnerId) -> Ticket {
        Ticket { owner: owner.clone(), news: self.change(|ledger, now| ledger.arrive(owner, now)) }
    }

    /// Replaces the owner's order. `None` leaves every copy as it is. `look_first` reads each target before creating
    /// it, for an owner that was served before and whose copies may exist without being in the cache.
    pub(crate) fn order(&self, ticket: &Ticket, order: Option<Arc<Order>>, look_first: bool) {
        self.change(|ledger, now| ledger.order(&ticket.owner, &ticket.news, order, look_first, now));
    }

    pub(crate) fn depart(&self, owner: &OwnerId, departure: Departure) {
        self.change(|ledger, now| ledger.depart(owner, departure, now));
    }

    /// Takes time in proportion to the owner's targets.
    pub(crate) fn report(&self, ticket: &Ticket) -> Report {
        self.ledger.lock().owner_state(&ticket.owner).map(ledger::owner_state::OwnerState::report).unwrap_or_default()
    }

    /// Whether any of the owner's targets is still pending, and whether any job has written for the owner.
    pub(crate) fn progress(&self, ticket: &Ticket) -> (bool, bool) {
        let ledger = self.ledger.lock();
        ledger
            .owner_state(&ticket.owner)
            .map(|owner_state| (owner_state.pending() > 0, owner_state.wrote))
            .unwrap_or_default()
    }

    /// Waits for the first list of `kind` that covers `location`. From then on the watch misses no change there.
    pub(crate) async fn availability(&self, kind: DataKind, location: &Location) -> Availability {
        loop {
            let listed = self.has_listed.notified();
            if let Some(availability) = self.ledger.lock().availability(kind, location) {
                return availability.clone();
            }
            listed.await;
        }
    }

    pub(crate) fn see(&self, key: &Key, object: &Object, sighting: Sighting) {
        self.change(|ledger, now| ledger.see(key, object, sighting, now));
    }

    pub(crate) fn complete_list(
        &self,
        kind: DataKind,
        extent: &Extent,
        availability: Availability,
        listed: &HashSet<Key>,
    ) {
        self.change(|ledger, now| ledger.complete_list(kind, extent, availability, listed, now));
        self.has_listed.notify_waiters();
    }

    pub(crate) fn see_namespace(&self, name: &Arc<str>, namespace: Option<Namespace>) {
        self.change(|ledger, now| ledger.see_namespace(name, namespace, now));
    }

    pub(crate) fn keep_namespaces(&self, listed: &HashSet<Arc<str>>) {
        self.change(|ledger, now| ledger.keep_namespaces(listed, now));
    }
}
