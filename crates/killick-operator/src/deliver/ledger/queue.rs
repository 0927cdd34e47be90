//! The queue of jobs, and the timers for retries and inquiries.
//!
//! Three lanes are served round-robin: changes to Namespaces, bulk delivery, and retries. So a large fan-out delays
//! neither a new namespace nor a retry, and many failures delay nothing else. Within a lane the parties take turns, and
//! within a party its owners, so neither one owner's fan-out nor one tenant's many owners delay another's.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::load::Load;
use super::rota::Rota;
use crate::model::location::Location;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::party::Party;

pub(super) type Entry = (Arc<OwnerId>, Key);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Bulk,
    /// Shares the bulk lane, but goes ahead of the same owner's other jobs there.
    Repair,
    Namespace,
    Retry,
}

/// Entries and timers are never cancelled, so whoever pops one must check that it still applies.
#[derive(Default)]
pub(super) struct Queue {
    lanes: [Turns; 3],
    next_lane: usize,
    /// Entries whose namespace has too many jobs running. They return when one of those ends.
    parked: HashMap<Location, Vec<(Lane, Entry)>>,
    /// A timer with a key retries that copy. One with none starts an inquiry into whether the owner still exists.
    timers: BTreeSet<(Instant, Arc<OwnerId>, Option<Key>)>,
}

type Turns = Rota<Party, Rota<Arc<OwnerId>, VecDeque<Key>>>;

impl Lane {
    /// One of each `index`.
    const SERVED: [Self; 3] = [Self::Namespace, Self::Bulk, Self::Retry];

    fn index(self) -> usize {
        match self {
            Self::Namespace => 0,
            Self::Bulk | Self::Repair => 1,
            Self::Retry => 2,
        }
    }
}

impl Queue {
    pub(super) fn push(&mut self, lane: Lane, owner: &Arc<OwnerId>, key: &Key) {
        let keys = self.lanes[lane.index()].entry(&Party::of(owner)).entry(owner);
        if lane == Lane::Repair { keys.push_front(key.clone()) } else { keys.push_back(key.clone()) }
    }

    /// The next entry for which `load` has room.
    pub(super) fn pop(&mut self, load: &Load, now: Instant) -> Option<Entry> {
        let mut lanes = Lane::SERVED.into_iter().cycle().skip(self.next_lane).take(Lane::SERVED.len());
        let (lane, entry) = lanes.find_map(|lane| Some((lane, self.pop_from(lane, load, now)?)))?;
        self.next_lane = lane.index() + 1;
        Some(entry)
    }

    fn pop_from(&mut self, lane: Lane, load: &Load, now: Instant) -> Option<Entry> {
        let (parties, is_retry) = (&mut self.lanes[lane.index()], lane == Lane::Retry);
        // If a party with no job running may start none, no other may. That saves a search of thousands.
        if parties.is_empty() || !load.admits(None, is_retry, now) {
            return None;
        }
        loop {
            let (party, mut owners) = parties.take(|party| load.admits(Some(party), is_retry, now))?;
            let (owner, mut keys) = owners.take(|_| true)?;
            let key = keys.pop_front()?;
            if !keys.is_empty() {
                *owners.entry(&owner) = keys;
            }
            if !owners.is_empty() {
                *parties.entry(&party) = owners;
            }
            if load.admits_to(&key.location) {
                return Some((owner, key));
            }
            self.parked.entry(key.location.clone()).or_default().push((lane, (owner, key)));
        }
    }

    pub(super) fn unpark(&mut self, target: &Location) {
        for (lane, (owner, key)) in self.parked.remove(target).into_iter().flatten() {
            self.push(lane, &owner, &key);
        }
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
