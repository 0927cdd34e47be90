//! Everything that delivery knows, as a state machine with no I/O: orders and events go in, jobs come out.
//!
//! A *place* is a key at which a copy exists or is wanted, or a placeholder asks for one. An owner has a *slot* for each of its places, which holds
//! the state of its work there. Each input calls [`Ledger::review`] on the places that it can affect, and no others.

mod adoption;
pub(super) mod copies;
mod cycles;
mod events;
mod handover;
pub(super) mod job;
mod jobs;
mod limit;
mod load;
mod need;
mod orders;
pub(super) mod owner_state;
mod peers;
mod place;
mod queue;
mod removals;
mod requests;
mod rota;
mod seals;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use killick_api::kinds::OwnerKind;
use killick_api::{Consent, reasons};

use self::copies::{CachedCopy, Sharing};
pub(crate) use self::events::Sighting;
use self::job::Task;
pub(super) use self::jobs::Work;
use self::load::Load;
use self::need::Need;
pub(crate) use self::orders::Departure;
use self::owner_state::{OwnerState, Progress, Report, State};
pub(crate) use self::peers::List;
use self::peers::Peers;
use self::place::Place;
use self::queue::{Lane, Queue};
pub(crate) use self::requests::Complaint;
use super::marks;
use super::order::Order;
use crate::model::clock::Clock;
use crate::model::location::{Extent, Location};
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// After this many jobs in quick succession on one copy, another writer is taken to be undoing them. Each further job
/// then waits for [`STREAK_PAUSE`], and status reports `TargetContested`.
const LONGEST_STREAK: u8 = 30;
const STREAK_PAUSE: Duration = Duration::from_secs(1);
/// How often a removal that waits is looked at again.
const WAIT_STEP: Duration = Duration::from_millis(250);

/// The resource under which the API server serves a kind, or why the operator cannot use the kind.
pub(crate) type Availability = Result<Resource, Problem>;

#[derive(Default)]
pub(super) struct Ledger {
    instance: Option<String>,
    orphan_grace: Duration,
    namespaces: BTreeMap<Arc<str>, Namespace>,
    /// The kinds and extents whose first list has ended.
    listed: HashMap<DataKind, HashMap<Extent, Availability>>,
    /// Boxed, as the slots are, since half of a map is empty room.
    places: HashMap<Key, Box<Place>>,
    owners: HashMap<Arc<OwnerId>, OwnerState>,
    queue: Queue,
    load: Load,
    sharing: Sharing,
    peers: Peers,
    /// The owners whose removals have changed since [`Ledger::weigh`] last ran.
    unweighed: BTreeSet<Arc<OwnerId>>,
    /// The bundles that have been told of a cycle, and what of it.
    in_cycles: HashMap<OwnerId, Problem>,
    /// The kinds of annotated source that are served.
    annotated: Vec<OwnerKind>,
    /// The placeholders whose request may have come to fail, and when to look.
    doubts: BTreeMap<Key, Instant>,
    clock: Clock,
}

impl Ledger {
    pub(super) fn new(instance: Option<String>, orphan_grace: Duration, concurrency: usize) -> Self {
        Self { instance, orphan_grace, load: Load::new(concurrency), ..Self::default() }
    }

    /// `None` until the kind has been listed there.
    pub(super) fn availability(&self, kind: DataKind, location: &Location) -> Option<&Availability> {
        let lists = self.listed.get(&kind)?;
        lists.get(&Extent::Everywhere).or_else(|| lists.get(&location.extent()))
    }

    pub(super) fn progress(&self, owner: &OwnerId) -> Progress {
        self.owners.get(owner).map(OwnerState::progress).unwrap_or_default()
    }

    /// Brings one owner's slot for `key` in line with its order and the cache: creates it, drops it, or queues its job.
    fn review(&mut self, owner: &Arc<OwnerId>, key: &Key, lane: Lane, now: Instant) {
        let key = &self.known_key(key).unwrap_or(key).clone();
        self.doubt(key, now);
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        let namespace = key.location.namespace().and_then(|name| self.namespaces.get(name));
        let existing = self.places.get(key).and_then(|place| Some(&*place.copy.as_ref()?.metadata));
        let output = owner_state.order.as_ref().and_then(|order| order.output_for(key, namespace, existing));
        let state = owner_state.slot(key).map(|slot| slot.state);
        if let Some(State::Running { is_retry, gone_at, .. }) = state {
            let state = State::Running { is_retry, gone_at, again: true };
            owner_state.update(key, |slot| (slot.output, slot.state) = (output, state));
            // It must count at once, or a typo during a delivery would seem to remove only the copies that are idle. It
            // stops counting only when the job ends, since the event of a removal can come before its reply.
            if self.counted_removal(owner, key).is_some() {
                self.update_tally(owner, key);
            }
            return;
        }
        let owned = self.places.get(key).is_some_and(|place| place.owner.as_ref() == Some(owner));
        if output.is_none() && !owned && !self.places.get(key).is_some_and(|place| place.asks(owner)) {
            if state.is_some() {
                self.drop_slot(owner, key, now);
            }
            return;
        }
        let copy = self.places.get(key).filter(|_| owned).and_then(|place| place.copy.as_ref());
        let has_copy = copy.is_some_and(|copy| !marks::is_record(&copy.metadata));
        owner_state.update(key, |slot| {
            slot.was_right &= slot.output == output;
            (slot.output, slot.has_copy) = (output, has_copy);
        });
        if state.is_none() {
            self.places.entry(key.clone()).or_default().owners.push(owner.clone());
        }
        // Not again on this slot's own timer, or a taker whose write has failed would be started over and over.
        if output.is_none() && !matches!(state, Some(State::Waiting(_))) {
            self.offer(owner, key, now);
        }
        self.update_tally(owner, key);
        match self.need(owner, key, now) {
            Some(Need::Suspended) => self.rest(owner, key, State::Suspended, None, now),
            Some(Need::Wait) => {
                self.rest(owner, key, State::Waiting(now + WAIT_STEP), None, now);
                self.queue.set_timer(now + WAIT_STEP, owner, Some(key));
            }
            Some(Need::Work(_)) => self.enqueue(owner, key, lane, now),
            Some(Need::Right) => self.rest(owner, key, State::Right, None, now),
            Some(Need::Idle) => self.rest(owner, key, State::Idle, None, now),
            Some(Need::Blocked(problem)) => self.rest(owner, key, State::Idle, Some(problem), now),
            None => self.rest(owner, key, State::Cold, None, now),
        }
    }

    /// `None` while the kind has not been listed.
    fn need(&self, owner: &OwnerId, key: &Key, now: Instant) -> Option<Need> {
        let (owner_state, need) = (self.owners.get(owner)?, self.need_unless_suspended(owner, key, now)?);
        // Ahead of the order and the brakes, or a sender could keep its labels there by pausing or breaking its object.
        let has_metadata =
            self.places.get(key)?.copy.as_ref().is_some_and(|copy| marks::has_spec_metadata(&copy.metadata));
        if has_metadata && !matches!(need, Need::Blocked(_)) && self.consent_to(owner, key) == Some(Consent::Broad) {
            return Some(Need::Work(Task::Strip));
        }
        let Some(order) = owner_state.order.as_ref().filter(|order| order.brakes.suspended) else { return Some(need) };
        let (slot, copy) = (owner_state.slot(key)?, self.places.get(key)?.copy.as_ref());
        // The cache cannot tell whether such a place needs a write, so a job reads it and goes no further.
        let must_read = slot.output.is_some() && copy.map_or(slot.look_first, |copy| copy.holds.is_none());
        Some(match need {
            Need::Work(Task::Remove(_))
                if copy.is_some_and(|it| order.is_declined_at(key, &it.metadata, self.namespace_of(key))) =>
            {
                need
            }
            Need::Work(Task::Disown) if copy.is_some_and(|it| it.metadata.is_filled()) => need,
            Need::Work(Task::Write(..)) if must_read => need,
            Need::Work(_) => Need::Suspended,
            _ => need,
        })
    }

    fn need_unless_suspended(&self, owner: &OwnerId, key: &Key, now: Instant) -> Option<Need> {
        if let Err(problem) = self.availability(key.kind, &key.location)? {
            return Some(Need::Blocked(problem.clone()));
        }
        if let Some(need) = self.need_of_placeholder(owner, key) {
            return Some(need);
        }
        let owner_state = self.owners.get(owner)?;
        let (slot, place) = (owner_state.slot(key)?, self.places.get(key)?);
        let Some(order) = &owner_state.order else {
            let Some(copy) = &place.copy else { return Some(Need::Idle) };

            return Some(match slot.ending.as_deref().map_or(Need::Idle, |ending| need::orphaned(copy, ending)) {
                Need::Idle if self.consent_to(owner, key) == Some(Consent::None) => Need::Work(Task::Revoke),
                need => need,
            });
        };
        let own = place.copy.as_ref().filter(|_| place.owner.as_deref() == Some(owner));
        if let Some(need) =
            own.filter(|_| order.sources.contains(key)).and_then(|copy| need::own_source(key, copy, order))
        {
            return Some(need);
        }
        Some(match slot.output {
            Some(index) if self.giver(owner, key).is_some() => Need::Work(Task::Write(order.clone(), Some(index))),
            Some(index) => need::wanted(key, place.copy.as_ref(), order, index),
            None => self.need_within_limit(owner, key, now)?,
        })
    }

    /// See [`need::consent_to`]. `None` too unless the owner is known to exist.
    fn consent_to(&self, owner: &OwnerId, key: &Key) -> Option<Consent> {
        let (owner_state, place) =
            (self.owners.get(owner).filter(|_| owner.sends_to(&key.location))?, self.places.get(key)?);
        let uid = owner_state.order.as_ref().map(|order| order.owner.uid.as_str()).or(owner_state.living.as_deref())?;
        let copy = place.copy.as_ref().filter(|_| place.owner.as_deref() == Some(owner))?;
        need::consent_to(key, copy, uid, self.namespace_of(key))
    }

    fn need_of_unwanted(&self, holder: &OwnerId, key: &Key) -> Option<Need> {
        let (owner_state, copy) = (self.owners.get(holder)?, self.places.get(key)?.copy.as_ref()?);
        Some(need::unwanted(
            key,
            copy,
            owner_state.order.as_ref()?,
            self.namespace_of(key),
            owner_state.has_replaced(key),
        ))
    }

    fn namespace_of(&self, key: &Key) -> Option<&Namespace> {
        self.namespaces.get(key.location.namespace()?)
    }

    /// Takes time in proportion to the owner's targets.
    pub(super) fn report(&self, owner: &OwnerId) -> Report {
        let Some(owner_state) = self.owners.get(owner) else { return Report::default() };
        let is_at_risk = |(key, copy): (&Key, &CachedCopy)| {
            marks::is_tied(&copy.metadata) && !copy.deleting && self.namespace_of(key).is_none_or(|it| !it.terminating)
        };
        let is_retained = owner_state.order.as_ref().is_some_and(|order| order.retain && self.has_seen_copies(order))
            && !owner_state.progress().is_pending
            && !self.copies_of(owner).any(is_at_risk);
        let declined = OwnerKind::of_marked(&owner.kind).is_some_and(OwnerKind::sends).then_some(owner_state.declined);
        let fault =
            self.cycle_of(owner).map(|(_, problem)| problem).or_else(|| owner_state.order.as_ref()?.rule_fault());
        Report { is_retained, declined, fault, ..owner_state.report() }
    }

    /// Whether every kind of copy that the order may have has been listed. Secrets always count, since an order may not
    /// know its outputs.
    fn has_seen_copies(&self, order: &Order) -> bool {
        let mut kinds = order.outputs.iter().map(|output| output.kind).chain([DataKind::Secret]);
        !kinds.any(|kind| self.peers.awaits(List::Copies(kind)))
    }

    pub(super) fn take_displaced_record(&mut self, owner: &OwnerId) -> Option<Arc<Body>> {
        self.owners.get_mut(owner)?.displaced_record.take()
    }

    /// Every place of the owner's that fails, but for those that it skips, and a source that closes a cycle.
    pub(super) fn failures(&self, owner: &OwnerId) -> Vec<(Key, Problem)> {
        self.cycle_of(owner)
            .into_iter()
            .chain(self.owners.get(owner).into_iter().flat_map(OwnerState::failures))
            .collect()
    }

    /// Whether any of this instance's copies, or a placeholder, is at `key`.
    pub(super) fn has_copy(&self, key: &Key) -> bool {
        self.places.get(key).is_some_and(|place| place.copy.is_some())
    }

    /// The ledger's own key, if it has this place. Keeping that one takes no more memory.
    pub(super) fn known_key(&self, key: &Key) -> Option<&Key> {
        Some(self.places.get_key_value(key)?.0)
    }

    pub(super) fn holder(&self, key: &Key) -> Option<Option<Arc<OwnerId>>> {
        self.places.get(key).map(|place| place.owner.clone().filter(|_| place.copy.is_some()))
    }

    pub(super) fn announce(&self, owner: &OwnerId) {
        self.owners.get(owner).into_iter().for_each(OwnerState::announce);
    }

    pub(super) fn order_of(&self, owner: &OwnerId) -> Option<&Order> {
        self.owners.get(owner)?.order.as_deref()
    }

    /// Whether the owner's order has content for `key`.
    pub(super) fn delivers(&self, owner: &OwnerId, key: &Key) -> bool {
        let output = |it: &OwnerState| Some(it.order.as_ref()?.outputs[it.slot(key)?.output?].content.is_some());
        self.owners.get(owner).and_then(output).unwrap_or_default()
    }

    /// The copies that bear the owner's mark.
    pub(super) fn copies_of<'a>(&'a self, owner: &'a OwnerId) -> impl Iterator<Item = (&'a Key, &'a CachedCopy)> {
        self.owners.get(owner).into_iter().flat_map(OwnerState::keys).filter_map(move |key| {
            let place = self.places.get(key).filter(|place| place.owner.as_deref() == Some(owner))?;
            Some((key, place.copy.as_ref()?))
        })
    }

    fn enqueue(&mut self, owner: &Arc<OwnerId>, key: &Key, lane: Lane, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        let (queue, is_retry) = (&mut self.queue, lane == Lane::Retry);
        owner_state.update(key, |slot| match (slot.state, slot.last_job.filter(|_| slot.streak >= LONGEST_STREAK)) {
            (State::Queued { is_retry: false, .. }, _) if lane == Lane::Bulk => {}
            (_, Some(last)) if now < last + STREAK_PAUSE => {
                let message = format!("{key} keeps changing. Stop whatever else writes it");
                slot.trouble.get_or_insert_with(|| Box::new(Problem::new(reasons::TARGET_CONTESTED, message).into()));
                slot.state = State::Waiting(last + STREAK_PAUSE);
                queue.set_timer(last + STREAK_PAUSE, owner, Some(key));
            }
            _ => {
                slot.state = State::Queued { since: now, is_retry };
                queue.push(lane, owner, key);
            }
        });
    }

    fn rest(&mut self, owner: &Arc<OwnerId>, key: &Key, state: State, problem: Option<Problem>, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        let was = owner_state.update(key, |slot| {
            (slot.trouble, slot.failures) = (problem.map(|problem| Box::new(problem.into())), 0);
            slot.was_right |= state == State::Right;
            std::mem::replace(&mut slot.state, state)
        });
        if (state == State::Right && was != State::Right) || owner_state.is_skipped(key) {
            self.review_old_names(owner, key, now);
        }
    }

    /// After a target is renamed, the old copy is removed only once the new one is up to date. This reviews the old
    /// copies that may have been waiting for the one at `key`.
    fn review_old_names(&mut self, owner: &Arc<OwnerId>, key: &Key, now: Instant) {
        let Some(owner_state) = self.owners.get(owner) else { return };
        let waiting = owner_state
            .at(&key.location)
            .filter(|(other, slot)| other.kind == key.kind && slot.output.is_none() && slot.state == State::Idle);
        for old in waiting.map(|(old, _)| old.clone()).collect::<Vec<_>>() {
            self.review(owner, &old, Lane::Bulk, now);
        }
    }

    fn drop_slot(&mut self, owner: &Arc<OwnerId>, key: &Key, now: Instant) {
        if let Some(place) = self.places.get_mut(key) {
            place.owners.retain(|other| other != owner);
        }
        if let Some(owner_state) = self.owners.get_mut(owner) {
            owner_state.remove(key);
        }
        self.update_tally(owner, key);
        self.review_old_names(owner, key, now);
        // It may have been the second source that kept another from adopting the object.
        if owner.dialect().is_some() {
            self.review_place(key, None, Lane::Bulk, now);
        }
        self.forget_place_if_empty(key);
        self.forget_owner_if_empty(owner);
    }

    fn forget_place_if_empty(&mut self, key: &Key) {
        if self.places.get(key).is_some_and(|place| place.copy.is_none() && place.owners.is_empty()) {
            self.places.remove(key);
        }
    }

    fn forget_owner_if_empty(&mut self, owner: &OwnerId) {
        if self.owners.get(owner).is_some_and(|owner_state| {
            owner_state.subscriber.is_none() && owner_state.living.is_none() && owner_state.keys().next().is_none()
        }) {
            self.owners.remove(owner);
        }
    }

    /// Returns the owner's ID as the one `Arc` that all places and queue entries share. Creates its `OwnerState` if
    /// needed.
    fn open_owner(&mut self, owner: &OwnerId) -> Arc<OwnerId> {
        if let Some((shared, _)) = self.owners.get_key_value(owner) {
            return shared.clone();
        }
        let shared = Arc::new(owner.clone());
        self.owners.insert(shared.clone(), OwnerState::default());
        shared
    }
}
