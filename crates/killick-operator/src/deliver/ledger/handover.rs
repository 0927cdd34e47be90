//! A copy that one owner gives up and another wants changes hands in place.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Ledger;
use super::job::Task;
use super::need::Need;
use super::queue::Lane;
use crate::deliver::marks;
use crate::deliver::order::Order;
use crate::model::object::Key;
use crate::model::owner::OwnerId;

/// A removal waits at most this long for other owners' first plans, one of which may want the copy.
const LONGEST_WAIT_FOR_PEERS: Duration = Duration::from_secs(10);

/// An annotated source may be deleted only to be made anew, or lose its annotations to an owner that is applied with it.
const WAIT_FOR_A_SOURCE: Duration = Duration::from_secs(2);

impl Ledger {
    /// Wakes the owners that want the place of a copy which its `holder` no longer wants.
    pub(super) fn offer(&mut self, holder: &Arc<OwnerId>, key: &Key, now: Instant) {
        let is_blocked = |owner: &&Arc<OwnerId>| {
            let slot = self.owners.get(*owner).and_then(|owner_state| owner_state.slot(key));
            *owner != holder && slot.is_some_and(|slot| slot.output.is_some() && !slot.is_pending())
        };
        let blocked: Vec<_> =
            self.places.get(key).iter().flat_map(|place| &place.owners).filter(is_blocked).cloned().collect();
        for owner in blocked.iter().filter(|owner| self.giver(owner, key).is_some()).cloned().collect::<Vec<_>>() {
            self.review(&owner, key, Lane::Namespace, now);
        }
    }

    /// The order of another owner that is about to remove its copy at `key`, if `taker` can take that over in place.
    pub(super) fn giver(&self, taker: &OwnerId, key: &Key) -> Option<&Arc<Order>> {
        let place = self.places.get(key)?;
        let holder = place.owner.as_deref().filter(|holder| *holder != taker)?;
        place.copy.as_ref().filter(|copy| !marks::is_the_receivers(key, &copy.metadata))?;
        let (giving, taking) = (self.owners.get(holder)?.order.as_ref()?, self.owners.get(taker)?.order.as_ref()?);
        let wanted_by =
            |order: &Order| order.outputs.iter().find(|output| output.wants(key, self.namespace_of(key))).cloned();
        let can_take = wanted_by(taking).is_some_and(|output| output.creates && output.content.is_some())
            && !taking.sources.contains(key)
            && !taking.brakes.suspended
            && !giving.brakes.suspended
            // Otherwise the keys that others keep in it would be lost.
            && (giving.shared_keys.is_none() || taking.shared_keys.is_some());
        let is_given_up = || {
            wanted_by(giving).is_none()
                && matches!(self.need_of_unwanted(holder, key), Some(Need::Work(Task::Remove(_))))
        };
        (can_take && is_given_up()).then_some(giving)
    }

    pub(super) fn is_being_taken(&self, key: &Key) -> bool {
        let is_taking = |other: &Arc<OwnerId>| {
            let slot = self.owners.get(other).and_then(|owner_state| owner_state.slot(key));
            slot.is_some_and(|slot| slot.is_pending()) && self.giver(other, key).is_some()
        };
        self.places.get(key).is_some_and(|place| place.owners.iter().any(is_taking))
    }

    /// Whether another owner is taking the copy over, or may still turn out to want it.
    pub(super) fn may_change_hands(&self, holder: &OwnerId, key: &Key, now: Instant) -> bool {
        // No plan can end before the first lists have, however slow those are.
        let since = self.changed_at(holder, now);
        let since = self.peers.listed_at.map_or(since, |at| at.max(since));
        let may_return = holder.dialect().is_some() && now < since + WAIT_FOR_A_SOURCE;
        may_return
            || self.is_being_taken(key)
            || (now < since + LONGEST_WAIT_FOR_PEERS && !self.peers.are_known(since, holder))
    }

    pub(super) fn changed_at(&self, owner: &OwnerId, now: Instant) -> Instant {
        self.owners.get(owner).and_then(|owner_state| owner_state.changed_at).unwrap_or(now)
    }
}
