//! The one module that writes copies. `docs/delivery.md` has its promises.
//!
//! Controllers submit [`Order`]s, and watches submit events. The ledger turns both into jobs, and this file runs them.

mod audience;
mod brakes;
pub(crate) mod change;
mod claim;
pub(crate) mod compact;
mod content;
pub(crate) mod cycles;
mod decision;
mod foreign;
pub(crate) mod journal;
mod ledger;
pub(crate) mod links;
mod managed_keys;
pub(crate) mod managers;
pub(crate) mod marks;
mod order;
mod placeholder;
pub(crate) mod rehearsal;
mod scope;
mod seal;
mod shared_keys;
mod wire;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use killick_api::Removals;
use tokio::sync::Notify;
use tokio::task::JoinSet;

pub(crate) use self::brakes::{Brakes, is_suspended};
pub(crate) use self::claim::{Claim, Others, Readers, Right, claim, read_by, right};
pub(crate) use self::content::{Content, LARGEST_BODY, refuse_size, refuse_token_type};
pub(crate) use self::foreign::ForeignCopies;
use self::journal::{Batch, Journal, Line};
use self::ledger::job::{Outcome, Task, Trouble};
pub(crate) use self::ledger::owner_state::{Progress, Report};
pub(crate) use self::ledger::{Availability, Complaint, Departure, List, Sighting};
use self::ledger::{Ledger, Work};
pub(crate) use self::order::{Adoption, Order, Output, OwnSources};
pub(crate) use self::scope::{Choice, Chooser, Rule, Scope};
pub(crate) use self::seal::Seal;
pub(crate) use self::shared_keys::SharedKeys;
pub(crate) use self::write::owners::Owners;
pub(crate) use self::write::single::write_secret;
use self::write::strays;
use crate::client::requests::ApiClient;
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::owner::{Identity, OwnerId};
use crate::model::party::Party;
use crate::model::problem::Problem;
use crate::model::resource::Resource;
use crate::model::shared::Shared;
use crate::settings::Settings;
use crate::telemetry::metrics::Metrics;

pub(crate) struct Deliverer {
    ledger: Locked<Ledger>,
    has_work: Notify,
    has_listed: Notify,
    journal: Locked<Journal>,
    has_changes: Notify,
    /// The client with which each party's departed owners are read.
    inquirers: Shared<Party, ApiClient>,
    metrics: Metrics,
}

/// What an owner's task needs to submit orders. It lapses when the owner departs or is recreated, so a late order from
/// the old task is ignored.
pub(crate) struct Ticket {
    owner: OwnerId,
    news: Arc<Notify>,
}

/// See [`Deliverer::await_list`].
pub(crate) struct AwaitedList(Arc<Deliverer>, List);

impl Drop for AwaitedList {
    fn drop(&mut self) {
        self.0.change(|ledger, now| ledger.has_listed(self.1, now));
    }
}

impl Ticket {
    /// Returns once the report may have changed.
    pub(crate) async fn news(&self) {
        self.news.notified().await;
    }
}

impl Deliverer {
    pub(crate) fn new(settings: &Settings, metrics: Metrics) -> Self {
        Self {
            ledger: Locked::new(
                Ledger::new(
                    settings.instance().map(str::to_owned),
                    settings.orphan_grace.get(),
                    settings.concurrency.get().into(),
                )
                .serving(settings.annotated_kinds()),
            ),
            has_work: Notify::new(),
            has_listed: Notify::new(),
            journal: Locked::default(),
            has_changes: Notify::new(),
            inquirers: Shared::default(),
            metrics,
        }
    }

    pub(crate) async fn run(self: Arc<Self>, api: ApiClient, owners: Owners) {
        let shared = Arc::new((api, owners));
        let mut running = JoinSet::new();
        loop {
            let work = tokio::select! {
                biased;
                panic = first_panic(&mut running) => std::panic::resume_unwind(panic),
                work = self.next() => work,
            };
            if let Work::Job(_, waited) = &work {
                self.metrics.queued_for(*waited);
            }
            let (deliverer, shared) = (self.clone(), shared.clone());
            running.spawn(async move { deliverer.perform(work, &shared.0, &shared.1).await });
        }
    }

    async fn next(&self) -> Work {
        loop {
            let timer = {
                let (mut ledger, now) = (self.ledger.lock(), Instant::now());
                if let Some(work) = ledger.next(now) {
                    return work;
                }
                ledger.next_timer(now)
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
                // A job that never finished would keep its copy from being written again, with nothing reported.
                let performed =
                    AssertUnwindSafe(write::job::perform(&job, &api.unmetered(), owners)).catch_unwind().await;
                let outcome = performed.unwrap_or_else(|_| Outcome::failed(Problem::of_panic(&job.key).into()));
                if let Err(Trouble { problem: Some(problem), .. }) = &outcome.result {
                    tracing::debug!(owner = %job.owner, problem.reason, problem.message);
                }
                if let Some(line) = &outcome.change {
                    tracing::debug!(owner = %job.owner, target = %job.key, action = line.action.reason(), "wrote");
                    if !job.is_for_a_record() {
                        self.record(&job.owner, job.owner_uid(), line.clone());
                    }
                }
                self.change(|ledger, now| ledger.finish(&job, outcome, now));
            }
            Work::Inquiry(owner) => {
                let api = self.inquirers.get(Party::of(&owner), || api.with_share());
                let fate = owners.fate(&api, &owner).await.ok();
                self.change(|ledger, now| ledger.learn_fate(&owner, fate, now));
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Ledger, Instant) -> T) -> T {
        let (mut ledger, now) = (self.ledger.lock(), Instant::now());
        let result = change(&mut ledger, now);
        ledger.weigh(now);
        self.has_work.notify_one();
        result
    }

    /// Whether a panic has cut a change to the ledger short. Nothing that it says can be trusted then.
    pub(crate) fn is_damaged(&self) -> bool {
        self.ledger.is_poisoned()
    }

    pub(crate) fn arrive(&self, owner: &OwnerId) -> Ticket {
        Ticket { owner: owner.clone(), news: self.change(|ledger, now| ledger.arrive(owner, now)) }
    }

    /// Replaces the owner's order. `None` leaves every copy as it is. `look_first` reads each target before creating
    /// it, for an owner that was served before and whose copies may exist without being in the cache.
    pub(crate) fn order(&self, ticket: &Ticket, order: Option<Arc<Order>>, look_first: bool) {
        self.change(|ledger, now| ledger.order(&ticket.owner, &ticket.news, order, look_first, now));
    }

    /// Tells what the owner reads, before it has an order that says so.
    pub(crate) fn name_sources(&self, ticket: &Ticket, sources: &BTreeSet<Key>) {
        self.change(|ledger, _| ledger.name_sources(&ticket.owner, sources));
    }

    /// Tells what was stored for the removal limit. Until then, no removal that counts towards it is made.
    pub(crate) fn remember(&self, ticket: &Ticket, removals: Removals) {
        self.change(|ledger, _| ledger.remember(&ticket.owner, removals));
    }

    /// Tells that an owner which gives no order exists. Its copies then still go where consent is withdrawn.
    pub(crate) fn vouch(&self, owner: &Identity) {
        self.change(|ledger, now| ledger.vouch(&owner.id, &owner.uid, now));
    }

    pub(crate) fn depart(&self, owner: &OwnerId, departure: Departure) {
        self.change(|ledger, now| ledger.depart(owner, departure, now));
    }

    /// Takes time in proportion to the owner's targets.
    pub(crate) fn report(&self, ticket: &Ticket) -> Report {
        self.ledger.lock().report(&ticket.owner)
    }

    /// Takes time in proportion to the copies, if there is anything to seal.
    pub(crate) fn seals(&self, ticket: &Ticket) -> Vec<Seal> {
        self.ledger.lock().seals(&ticket.owner)
    }

    /// Reads one of the copies that are still sealed, to learn what all of them hold. If that fails, each is read by its job.
    /// Call it once they are listed, and before the list is completed.
    pub(crate) async fn fill_from_seal(&self, api: &ApiClient, kind: DataKind, seal: &Seal) {
        let samples: Vec<Key> = self.ledger.lock().sealed(seal, kind).into_iter().take(3).collect();
        for key in samples {
            let read = api.get::<Object>(Resource::new("v1", kind.plural()).object(&key.location, &key.name)).await;
            if read.ok().flatten().is_some_and(|sample| self.ledger.lock().fill_from_seal(seal, kind, &sample)) {
                return;
            }
        }
    }

    /// What someone has put in place of the owner's record since the last call, as in a restore from a back-up.
    pub(crate) fn take_displaced_record(&self, ticket: &Ticket) -> Option<Arc<Body>> {
        self.ledger.lock().take_displaced_record(&ticket.owner)
    }

    pub(crate) fn progress(&self, ticket: &Ticket) -> Progress {
        self.ledger.lock().progress(&ticket.owner)
    }

    /// For an owner that writes without an order: what it must know of the others before it adopts the object at `key`.
    pub(crate) fn others(&self, owner: &OwnerId, key: &Key) -> Others {
        self.ledger.lock().others(owner, key, Instant::now())
    }

    /// The owner's UID, if its order has content for `key`.
    pub(crate) fn uid_if_it_delivers(&self, owner: &OwnerId, key: &Key) -> Option<String> {
        let ledger = self.ledger.lock();
        ledger.order_of(owner).filter(|_| ledger.delivers(owner, key)).map(|order| order.owner.uid.clone())
    }

    /// Whether this instance serves the owner, and the object at `key` is none of its copies.
    pub(crate) fn disowns(&self, owner: &OwnerId, key: &Key) -> bool {
        let ledger = self.ledger.lock();
        ledger.order_of(owner).is_some()
            && !ledger.delivers(owner, key)
            && ledger.holder(key).flatten().as_deref() != Some(owner)
    }

    /// `None` if no owner has or wants a copy at `key`. Otherwise whose copy is there, if any.
    pub(crate) fn holder(&self, key: &Key) -> Option<Option<Arc<OwnerId>>> {
        self.ledger.lock().holder(key)
    }

    /// Has the owner's task look at its status again.
    pub(crate) fn announce(&self, owner: &OwnerId) {
        self.ledger.lock().announce(owner);
    }

    /// Where the copies with the owner's mark are.
    pub(crate) fn copies_of(&self, owner: &OwnerId) -> Vec<Key> {
        self.ledger.lock().copies_of(owner).map(|(key, _)| key.clone()).collect()
    }

    /// The places in these namespaces at which the owner's Secret has no mark of killick's, or is absent.
    pub(crate) async fn unmarked(&self, order: &Order, namespaces: &[String]) -> Vec<Key> {
        if let Some(namespace) = namespaces.first() {
            let _ = self.availability(DataKind::Secret, &Location::within(namespace)).await;
        }
        let ledger = self.ledger.lock();
        strays::places(order, namespaces).filter(|key| !ledger.has_copy(key)).collect()
    }

    /// Marks the [`strays`] that the order, once submitted, will not write. They are then removed like any copy that is no
    /// longer wanted, within the limit. `namespaces` is where the other tool says that it has copies.
    pub(crate) async fn mark_strays(
        &self,
        api: &ApiClient,
        order: &Arc<Order>,
        namespaces: &[String],
    ) -> Result<(), Problem> {
        let is_left = |key: &Key| !self.ledger.lock().delivers(&order.owner.id, key);
        let mut places = self.unmarked(order, namespaces).await;
        places.retain(is_left);
        let mut result = Ok(());
        for stray in strays::find(api, order, &places).await?.into_iter().filter(|(key, _)| is_left(key)) {
            result = result.and(strays::treat(api, order, stray, Task::Write(order.clone(), None)).await.map(drop));
        }
        result
    }

    /// Deletes the [`strays`] of an owner that is being deleted.
    pub(crate) async fn remove_strays(
        &self,
        api: &ApiClient,
        order: Order,
        namespaces: &[String],
    ) -> Result<(), Problem> {
        for stray in strays::find(api, &order, &self.unmarked(&order, namespaces).await).await? {
            let line = strays::treat(api, &order, stray, Task::Collect).await?;
            line.into_iter().for_each(|line| self.record(&order.owner.id, &order.owner.uid, line));
        }
        Ok(())
    }

    /// Tells that a watch has started. Drop the result once it has listed.
    pub(crate) fn await_list(self: &Arc<Self>, list: List) -> AwaitedList {
        self.change(|ledger, _| ledger.await_list(list));
        AwaitedList(self.clone(), list)
    }

    /// Counts a change, and adds it to the owner's next Event.
    pub(crate) fn record(&self, owner: &OwnerId, uid: &str, line: Line) {
        self.metrics.count_change(line.action.reason());
        self.journal.lock().record(owner, uid, line, Instant::now());
        self.has_changes.notify_one();
    }

    /// Waits until some batch of changes has ended.
    pub(crate) async fn next_batches(&self) -> Vec<Batch> {
        loop {
            if self.journal.lock().is_empty() {
                self.has_changes.notified().await;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
            let is_busy = |owner: &OwnerId| self.ledger.lock().progress(owner).is_pending;
            let due = self.journal.lock().take_due(&is_busy, Instant::now());
            if !due.is_empty() {
                return due;
            }
        }
    }

    /// Every batch, ended or not.
    pub(crate) fn last_batches(&self) -> Vec<Batch> {
        self.journal.lock().take_all()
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

    /// Returns the ledger's key, if it has an object there from then on.
    pub(crate) fn see(&self, key: &Key, object: &Object, sighting: Sighting) -> Option<Key> {
        self.change(|ledger, now| {
            ledger.see(key, object, sighting, now);
            ledger.known_key(key).filter(|_| ledger.has_copy(key)).cloned()
        })
    }

    /// Whether any object is the owner's copy or, with `or_asks`, asks to be filled by it.
    pub(crate) fn is_named(&self, owner: &OwnerId, or_asks: bool) -> bool {
        self.ledger.lock().is_named(owner, or_asks)
    }

    /// What there is to tell the placeholders that are not filled, once each.
    pub(crate) fn take_complaints(&self) -> Vec<Complaint> {
        self.ledger.lock().take_complaints(Instant::now())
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

/// Clears out the jobs that have ended, and returns only if one has panicked in the ledger.
async fn first_panic(running: &mut JoinSet<()>) -> Box<dyn std::any::Any + Send> {
    while let Some(joined) = running.join_next().await {
        if let Some(panic) = joined.err().and_then(|error| error.try_into_panic().ok()) {
            return panic;
        }
    }
    std::future::pending().await
}
