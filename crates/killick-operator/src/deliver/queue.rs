//! Whose turn it is.
//!
//! Owners take turns, so a large fan-out holds up no other owner. Every second turn goes to what a namespace's change
//! has caused, so it holds up no new namespace either.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use crate::object::Key;
use crate::owner::OwnerId;

pub(super) type Entry = (Arc<OwnerId>, Key);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Bulk,
    /// Ahead of the same owner's bulk.
    Repair,
    Namespace,
    Retry,
}

/// Entries are never taken out early. Whoever pops one checks that it still applies.
#[derive(Default)]
pub(super) struct Queue {
    turns: VecDeque<Arc<OwnerId>>,
    by_owner: HashMap<Arc<OwnerId>, VecDeque<Key>>,
    namespaces: VecDeque<Entry>,
    namespaces_went_last: bool,
    retries: VecDeque<Entry>,
    /// With no key, an inquiry after the owner.
    timers: BTreeSet<(Instant, Arc<OwnerId>, Option<Key>)>,
}

impl Queue {
    pub(super) fn push(&mut self, lane: Lane, owner: &Arc<OwnerId>, key: &Key) {
        match lane {
            Lane::Namespace => self.namespaces.push_back((owner.clone(), key.clone())),
            Lane::Retry => self.retries.push_back((owner.clone(), key.clone())),
            Lane::Bulk | Lane::Repair => {
                let keys = self.by_owner.entry(owner.clone()).or_insert_with(|| {
                    self.turns.push_back(owner.clone());
                    VecDeque::new()
                });
                if lane == Lane::Bulk { keys.push_back(key.clone()) } else { keys.push_front(key.clone()) }
            }
        }
    }

    pub(super) fn pop(&mut self, may_retry: bool) -> Option<Entry> {
        if may_retry && !self.retries.is_empty() {
            return self.retries.pop_front();
        }
        self.namespaces_went_last =
            !self.namespaces.is_empty() && (!self.namespaces_went_last || self.turns.is_empty());
        if self.namespaces_went_last {
            return self.namespaces.pop_front();
        }
        let owner = self.turns.pop_front()?;
        let keys = self.by_owner.get_mut(&owner)?;
        let key = keys.pop_front()?;
        if keys.is_empty() {
            self.by_owner.remove(&owner);
        } else {
            self.turns.push_back(owner.clone());
        }
        Some((owner, key))
    }

    pub(super) fn set_timer(&mut self, at: Instant, owner: &Arc<OwnerId>, key: Option<&Key>) {
        self.timers.insert((at, owner.clone(), key.cloned()));
    }

    pub(super) fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(at, ..)| *at)
    }

    pub(super) fn pop_timer(&mut self, now: Instant) -> Option<(Instant, Arc<OwnerId>, Option<Key>)> {
        if self.next_timer()? <= now { self.timers.pop_first() } else { None }
    }
}
