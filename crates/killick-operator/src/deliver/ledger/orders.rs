//! What controllers tell the ledger: owners arrive, order and depart.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::Ledger;
use super::job::{Fate, Task};
use super::owner_state::{OwnerState, State};
use super::peers::List;
use super::queue::Lane;
use super::removals::Tally;
use crate::deliver::marks;
use crate::deliver::order::Order;
use crate::model::object::Key;
use crate::model::owner::OwnerId;

const INQUIRY_RETRY: Duration = Duration::from_secs(5);

/// Why an owner is no longer served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Departure {
    /// It has a `deletionTimestamp`, and finalizers still hold it.
    Deleting,
    /// It is deleted, or being deleted, with `--cascade=orphan` or `deletionPolicy: Retain`, so its copies stay.
    Orphaning,
    /// Its watch sent `DELETED`: it was deleted, or labelled for another instance.
    Seen,
    /// It is missing from a new list, so it went while its watch was down.
    Missed,
}

impl Ledger {
    /// A watch has started. Until it has listed, not all that matters is known.
    pub(in crate::deliver) fn await_list(&mut self, list: List) {
        self.peers.await_list(list);
    }

    /// Once for each [`Self::await_list`].
    pub(in crate::deliver) fn has_listed(&mut self, list: List, now: Instant) {
        self.peers.has_listed(list, now);
        if !self.peers.awaits(list) {
            self.unweighed.extend(self.owners.keys().cloned());
        }
    }

    /// Takes the sources that a spec names, which count until an order says otherwise. An invalid spec never has one.
    pub(in crate::deliver) fn name_sources(&mut self, owner: &OwnerId, sources: &BTreeSet<Key>) {
        if let Some((owner, _)) = self.owners.get_key_value(owner).filter(|(_, it)| it.subscriber.is_some()) {
            // Only those of its own namespace: naming a Secret takes no right, and must not stop an adoption elsewhere.
            let is_near = |key: &&Key| owner.can_own_at(&key.location);
            self.peers.set_sources(owner, &sources.iter().filter(is_near).cloned().collect());
        }
    }

    /// Starts serving an owner, with no order yet. The returned `Notify` fires whenever the owner's report may have
    /// changed. Each order must pass it back, which shows that it comes from the owner's current task.
    pub(in crate::deliver) fn arrive(&mut self, owner: &OwnerId, now: Instant) -> Arc<Notify> {
        let (owner, subscriber) = (self.open_owner(owner), Arc::new(Notify::new()));
        self.peers.arrive(&owner, now);
        self.reset(&owner, Some(subscriber.clone()), now);
        subscriber
    }

    /// `look_first` says that copies may exist which the cache does not show.
    pub(in crate::deliver) fn order(
        &mut self,
        owner: &OwnerId,
        subscriber: &Arc<Notify>,
        order: Option<Arc<Order>>,
        look_first: bool,
        now: Instant,
    ) {
        // Ignore an order from an old task: a plan can finish after its owner was deleted or recreated.
        let is_current = |current: &Arc<Notify>| Arc::ptr_eq(current, subscriber);
        let Some(owner_state) = self.owners.get_mut(owner).filter(|a| a.subscriber.as_ref().is_some_and(is_current))
        else {
            return;
        };
        if order.is_some() && owner_state.order == order {
            // A source may have become a copy.
            return self.announce_cycles(owner);
        }
        let versions = owner_state.order.as_ref().zip(order.as_ref());
        if versions.is_some_and(|(old, new)| old.owner != new.owner) {
            owner_state.changed_at = Some(now);
        }
        // Copies that another tool wrote lack killick's marks, so they are not in the cache.
        let look_first = look_first || order.as_ref().is_some_and(|order| order.foreign.is_some());
        owner_state.order.clone_from(&order);
        owner_state.declined = order.as_ref().map_or(0, |order| order.count_declined(self.namespaces.values()));
        let mut earlier: Vec<Key> = owner_state.keys().cloned().collect();
        let mut wanted = Vec::new();
        for output in order.iter().flat_map(|order| &order.outputs) {
            if let Some(location) = output.fixed_location() {
                wanted.push(output.key(location));
                continue;
            }
            let chosen = self.namespaces.values().filter(|it| output.makes_one_at(&it.location(), Some(it)));
            wanted.extend(chosen.map(|namespace| output.key(&namespace.location())));
        }
        for key in &earlier {
            owner_state.update(key, |slot| {
                (slot.output, slot.trouble, slot.failures, slot.last_job) = (None, None, 0, None);
                slot.was_right = false;
            });
        }
        let owner = self.open_owner(owner);
        self.unweighed.insert(owner.clone());
        self.peers.plan(&owner);
        order.iter().for_each(|order| self.peers.set_sources(&owner, &order.sources));
        self.announce_cycles(&owner);
        // Review the wanted keys first. A copy under an old name stays until its replacement is up to date, and would
        // be removed at once if the replacement had no slot yet.
        wanted.sort();
        earlier.retain(|key| wanted.binary_search(key).is_err());
        self.want(&owner, &wanted, look_first, now);
        for key in &earlier {
            self.review(&owner, key, Lane::Bulk, now);
        }
    }

    fn want(&mut self, owner: &Arc<OwnerId>, keys: &[Key], look_first: bool, now: Instant) {
        for key in keys {
            self.review(owner, key, Lane::Bulk, now);
            if let Some(owner_state) = self.owners.get_mut(owner).filter(|a| look_first && a.slot(key).is_some()) {
                let state = owner_state.update(key, |slot| {
                    slot.look_first = true;
                    slot.state
                });
                // Only that read can tell whether a write is due.
                if state == State::Suspended {
                    self.review(owner, key, Lane::Bulk, now);
                }
            }
        }
    }

    pub(in crate::deliver) fn depart(&mut self, owner: &OwnerId, departure: Departure, now: Instant) {
        let owner = self.open_owner(owner);
        self.peers.depart(&owner);
        self.announce_cycles(&owner);
        self.reset(&owner, None, now);
        if let Some(owner_state) = self.owners.get_mut(&owner) {
            owner_state.keeps_copies = departure == Departure::Orphaning;
        }
        match departure {
            Departure::Deleting => {}
            Departure::Orphaning => {
                self.set_ending(&owner, Some(&Task::Release), now);
                // A `DELETED` event can also mean that the owner was labelled for another instance, so read it.
                self.inquire_at(&owner, now);
            }
            Departure::Seen => self.inquire_at(&owner, now),
            Departure::Missed => self.inquire_at(&owner, now + self.orphan_grace),
        }
        self.forget_owner_if_empty(&owner);
    }

    /// Takes the result of an inquiry into an owner that this instance does not serve. `None` if the read failed.
    pub(in crate::deliver) fn learn_fate(&mut self, owner: &Arc<OwnerId>, fate: Option<Fate>, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(owner).filter(|owner_state| owner_state.subscriber.is_none())
        else {
            return;
        };
        let has_moved = matches!(&fate, Some(Fate::Exists { instance, .. }) if *instance != self.instance);
        if fate == Some(Fate::Gone) || has_moved {
            owner_state.living = None;
            if owner_state.keys().next().is_none() {
                return self.forget_owner_if_empty(owner);
            }
        }
        match fate {
            None => self.inquire_at(owner, now + INQUIRY_RETRY),
            Some(Fate::Gone) if owner_state.keeps_copies => {
                let is_record = |key: &Key| {
                    let copy = self.places.get(key).and_then(|place| place.copy.as_ref());
                    copy.is_some_and(|copy| marks::is_record(&copy.metadata))
                };
                let (records, copies): (Vec<Key>, Vec<Key>) = owner_state.keys().cloned().partition(is_record);
                // Release again: a copy whose create was in flight when the owner departed missed the first release.
                self.set_ending_of(owner, &copies, Some(&Task::Release), now);
                self.set_ending_of(owner, &records, Some(&Task::Collect), now);
            }
            Some(Fate::Gone) => self.set_ending(owner, Some(&Task::Collect), now),
            // The new instance relabels the copies that it wants, and cannot see the others. After the grace time, hand
            // over those that are left, so that it can remove them.
            Some(Fate::Exists { uid, instance, is_served }) if has_moved => {
                let has_waited = std::mem::replace(&mut owner_state.has_moved, true);
                if has_waited && is_served {
                    return self.set_ending(owner, Some(&Task::HandOver(instance)), now);
                }
                // A sender's copies are handed only to an instance that runs. Nobody else would act on a withdrawal of consent.
                let pause = if has_waited { self.orphan_grace.max(INQUIRY_RETRY) } else { self.orphan_grace };
                self.inquire_at(owner, now + pause);
                self.vouch(owner, &uid, now);
            }
            Some(Fate::Exists { .. } | Fate::Unknown) => {}
        }
    }

    /// Takes that an owner which gives no order exists, with this UID. Its copies then still go where consent is withdrawn.
    pub(in crate::deliver) fn vouch(&mut self, owner: &OwnerId, uid: &str, now: Instant) {
        // Its copies may not have been listed yet.
        let owner = self.open_owner(owner);
        let Some(owner_state) = self.owners.get_mut(&owner) else { return };
        owner_state.living = Some(uid.into());
        let keys: Vec<Key> = owner_state.keys().cloned().collect();
        keys.iter().for_each(|key| self.review(&owner, key, Lane::Bulk, now));
    }

    pub(super) fn inquire_at(&mut self, owner: &Arc<OwnerId>, at: Instant) {
        if let Some(owner_state) = self.owners.get_mut(owner) {
            owner_state.inquiry = Some(at);
            self.queue.set_timer(at, owner, None);
        }
    }

    fn reset(&mut self, owner: &Arc<OwnerId>, subscriber: Option<Arc<Notify>>, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        (owner_state.subscriber, owner_state.order, owner_state.inquiry, owner_state.has_moved) =
            (subscriber, None, None, false);
        (owner_state.wrote, owner_state.changed_at) = (false, Some(now));
        owner_state.tally = Tally::default();
        (owner_state.declined, owner_state.living) = (0, None);
        self.set_ending(owner, None, now);
    }

    /// Sets what happens to the copies that are known now. One that appears later, as in a restore from backup, waits
    /// for a new grace time, since its owner may be restored too.
    fn set_ending(&mut self, owner: &Arc<OwnerId>, ending: Option<&Task>, now: Instant) {
        let keys: Vec<Key> = self.owners.get(owner).into_iter().flat_map(OwnerState::keys).cloned().collect();
        self.set_ending_of(owner, &keys, ending, now);
    }

    fn set_ending_of(&mut self, owner: &Arc<OwnerId>, keys: &[Key], ending: Option<&Task>, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        let ending = ending.cloned().map(Arc::new);
        for key in keys {
            owner_state.update(key, |slot| slot.ending.clone_from(&ending));
        }
        for key in keys {
            self.review(owner, key, Lane::Bulk, now);
        }
    }
}
