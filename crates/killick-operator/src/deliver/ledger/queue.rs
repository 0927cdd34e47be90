//! The queue of jobs, and the timers for retries and inquiries.
//!
//! Three lanes are served round-robin: changes to Namespaces, bulk delivery, and retries. So a large fan-out delays
//! neither a new namespace nor a retry, and many failures delay nothing else. Within a lane the owners are served
//! round-robin too, so one owner's fan-out does not delay another's.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use crate::model::object::Key;
use crate::model::owner::OwnerId;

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
    /// A timer with a key retries that copy. One with none starts an inquiry into whether the owner still exists.
    timers: BTreeSet<(Instant, Arc<OwnerId>, Option<Key>)>,
}

#[derive(Default)]
struct Turns {
    owners: VecDeque<Arc<OwnerId>>,
    keys: HashMap<Arc<OwnerId>, VecDeque<Key>>,
}

impl Lane {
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
        let Turns { owners, keys } = &mut self.lanes[lane.index()];
        let keys = keys.entry(owner.clone()).or_insert_with(|| {
            owners.push_back(owner.clone());
            VecDeque::new()
        });
        if lane == Lane::Repair { keys.push_front(key.clone()) } else { keys.push_back(key.clone()) }
    }

    pub(super) fn pop(&mut self, may_retry: bool) -> Option<Entry> {
        let count = self.lanes.len();
        let mut open = (self.next_lane..).take(count).map(|index| index % count);
        let index =
            open.find(|&index| !self.lanes[index].owners.is_empty() && (may_retry || index != Lane::Retry.index()))?;
        self.next_lane = index + 1;
        self.lanes[index].pop()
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

impl Turns {
    fn pop(&mut self) -> Option<Entry> {
        let owner = self.owners.pop_front()?;
        let keys = self.keys.get_mut(&owner)?;
        let key = keys.pop_front()?;
        if keys.is_empty() {
            self.keys.remove(&owner);
        } else {
            self.owners.push_back(owner.clone());
        }
        Some((owner, key))
    }
}
