//! Applies the removal limit: which removals count towards it, and what a copy needs that it holds.

use std::sync::Arc;
use std::time::Instant;

use killick_api::{Removals, annotations};

use super::Ledger;
use super::job::Task;
use super::need::{self, Need};
use super::queue::Lane;
use super::removals::Verdict;
use crate::deliver::brakes::Limit;
use crate::deliver::marks;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::uid::Uid;

impl Ledger {
    /// Takes what was stored of the owner's removals. Until then, none that counts is made.
    pub(in crate::deliver) fn remember(&mut self, owner: &OwnerId, removals: Removals) {
        if let Some((shared, _)) = self.owners.get_key_value(owner) {
            self.unweighed.insert(shared.clone());
        }
        if let Some(owner_state) = self.owners.get_mut(owner) {
            owner_state.tally.remember(removals);
        }
    }

    /// Begins or ends the holds of the owners whose removals have changed. Call it after each whole input: one that
    /// deselects many copies must be judged as one.
    pub(in crate::deliver) fn weigh(&mut self, now: Instant) {
        while let Some(owner) = self.unweighed.pop_first() {
            let Some(owner_state) = self.owners.get(&owner) else { continue };
            let is_known = |order: &_| self.has_seen_copies(order) && !owner_state.is_cold();
            let order = owner_state.order.clone().filter(|order| order.complete && is_known(order));
            let time = self.clock.time(now);
            let Some(owner_state) = self.owners.get_mut(&owner) else { continue };
            let copies = owner_state.copies();
            let changed = owner_state.tally.weigh(order.as_deref(), copies, time);
            owner_state.announce();
            changed.iter().for_each(|key| self.review(&owner, key, Lane::Bulk, now));
        }
    }

    /// Brings the owner's tally in line with the slot for `key`, or with its absence.
    pub(super) fn update_tally(&mut self, owner: &Arc<OwnerId>, key: &Key) {
        let uid = self.counted_removal(owner, key).map(Uid::to_string);
        if self.owners.get_mut(owner).is_some_and(|it| it.tally.set_due(key, uid.as_deref())) {
            self.unweighed.insert(owner.clone());
        }
    }

    /// The copy's UID, if it is due to go and that counts towards the limit. One under an old name counts from the
    /// start, and not only once its replacement exists.
    pub(super) fn counted_removal(&self, owner: &OwnerId, key: &Key) -> Option<&Uid> {
        let owner_state = self.owners.get(owner)?;
        let order = owner_state.order.as_ref().filter(|order| order.brakes.limit != Limit::None)?;
        owner_state.slot(key).filter(|slot| slot.output.is_none() && self.need_of_placeholder(owner, key).is_none())?;
        let (copy, namespace) = (self.places.get(key)?.copy.as_ref()?, self.namespace_of(key));
        let counts = need::is_due_to_go(key, copy, order, namespace)
            && !marks::is_record(&copy.metadata)
            && !order.is_declined_at(key, &copy.metadata, namespace)
            // Anyone can make up a placeholder's marks, but only a receiver has seen the UID.
            && (!copy.metadata.is_filled() || copy.metadata.annotation(annotations::OWNER_UID) == Some(&order.owner.uid))
            && !self.is_being_taken(key);
        counts.then_some(&copy.uid)
    }

    /// For a copy that bears the owner's mark and that no output wants.
    pub(super) fn need_within_limit(&self, owner: &OwnerId, key: &Key, now: Instant) -> Option<Need> {
        let (owner_state, need) = (self.owners.get(owner)?, self.need_of_unwanted(owner, key)?);
        let is_removal = matches!(need, Need::Work(Task::Remove(_)));
        if is_removal && self.may_change_hands(owner, key, now) {
            return Some(Need::Wait);
        }
        Some(match self.counted_removal(owner, key).map(|_| owner_state.tally.verdict(key)) {
            Some(Verdict::Held) => need::held(key, self.places.get(key)?.copy.as_ref()?, owner_state.order.as_ref()?),
            Some(Verdict::Unknown) if is_removal => Need::Wait,
            _ => need,
        })
    }

    /// The owner's copies that the limit holds.
    pub(in crate::deliver) fn held(&self, owner: &OwnerId) -> Vec<Key> {
        self.owners.get(owner).into_iter().flat_map(|it| it.tally.held()).cloned().collect()
    }
}
