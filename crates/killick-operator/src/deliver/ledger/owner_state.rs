//! What the ledger knows of one owner: its order, and the state of each of its copies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use killick_api::Targets;
use tokio::sync::Notify;

use super::job::{Task, Trouble};
use crate::deliver::order::{Order, Output};
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Key};
use crate::model::problem::Problem;

#[derive(Default)]
pub(crate) struct OwnerState {
    /// `None` leaves every copy as it is.
    pub(crate) order: Option<Arc<Order>>,
    /// Wakes the owner's task whenever its report may have changed. Set only while this instance serves the owner.
    pub(crate) subscriber: Option<Arc<Notify>>,
    /// For an owner that this instance does not serve: when to read it from the API server, to learn whether it exists.
    pub(crate) inquiry: Option<Instant>,
    /// The owner departed in a way that keeps its copies.
    pub(crate) keeps_copies: bool,
    /// An earlier inquiry found the owner labelled for another instance.
    pub(crate) has_moved: bool,
    /// The selected namespaces that do not accept the owner's namespace as a sender.
    pub(crate) declined: BTreeSet<Arc<str>>,
    pub(crate) wrote: bool,
    /// When it arrived, or was last edited.
    pub(crate) changed_at: Option<Instant>,
    /// What someone had put in place of the owner's record, and a job has overwritten.
    pub(crate) displaced_record: Option<Arc<Body>>,
    /// Every key that the order wants, and every copy with the owner's mark.
    slots: BTreeMap<Key, Slot>,
    pending: usize,
    /// Those of the pending slots that wait for their kind's first list.
    cold: usize,
}

#[derive(Default)]
pub(crate) struct Slot {
    /// The index of the output that wants this key.
    pub(crate) output: Option<usize>,
    pub(crate) state: State,
    pub(crate) trouble: Option<Box<Trouble>>,
    /// What to do with the copy now that its owner has departed: collect it, release it or hand it over.
    pub(crate) ending: Option<Task>,
    pub(crate) look_first: bool,
    /// It has been right under the current order.
    pub(crate) was_right: bool,
    pub(crate) failures: u32,
    /// How many jobs have run in quick succession, and when the last one ended.
    pub(crate) streak: Option<(u32, Instant)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    /// The copy is up to date.
    Right,
    #[default]
    Idle,
    /// Its kind has not been listed yet.
    Cold,
    Queued {
        since: Instant,
        is_retry: bool,
    },
    Running {
        is_retry: bool,
        /// The order or the object has changed since the job began, so the slot is reviewed again when it ends.
        again: bool,
        /// The resourceVersion at which a watch saw the copy go while the job ran. What the job learns of that version,
        /// or of an older one, is stale.
        gone_at: u64,
    },
    /// Backing off until this time.
    Waiting(Instant),
}

/// How an owner's targets stand.
#[derive(Clone, Default)]
pub(crate) struct Report {
    pub(crate) desired: usize,
    pub(crate) synced: usize,
    pub(crate) declined: usize,
    /// Places whose outcome is not known yet.
    pub(crate) pending: usize,
    pub(crate) failed: usize,
    /// The first few of those that failed.
    pub(crate) failures: Vec<(Key, Problem)>,
    /// The positions of the certificates that the API server refuses in the current order's ClusterTrustBundle.
    pub(crate) refused_entries: Vec<usize>,
    /// Where the synced copies are, if the order asks for that list.
    pub(crate) synced_namespaces: Vec<Arc<str>>,
    /// The order retains, and it is certain that no copy would still be deleted with the owner.
    pub(crate) is_retained: bool,
}

/// How far an owner's delivery is. Unlike a [`Report`], it takes no time to make.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// Some target's outcome is not known yet.
    pub(crate) is_pending: bool,
    /// Some target has been looked at, and needs work.
    pub(crate) is_behind: bool,
    pub(crate) has_written: bool,
}

impl Slot {
    fn problem(&self) -> Option<&Problem> {
        self.trouble.as_ref()?.problem.as_ref()
    }

    /// A known failure that is merely being tried again is not pending.
    pub(super) fn is_pending(&self) -> bool {
        match self.state {
            State::Right | State::Idle => false,
            State::Cold | State::Queued { is_retry: false, .. } | State::Running { is_retry: false, .. } => true,
            State::Queued { .. } | State::Running { .. } | State::Waiting(_) => self.problem().is_none(),
        }
    }
}

impl OwnerState {
    pub(crate) fn slot(&self, key: &Key) -> Option<&Slot> {
        self.slots.get(key)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.slots.keys()
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { is_pending: self.pending > 0, is_behind: self.pending > self.cold, has_written: self.wrote }
    }

    pub(crate) fn at(&self, location: &Location) -> impl Iterator<Item = (&Key, &Slot)> {
        let first = Key::new(DataKind::ConfigMap, location, "");
        self.slots.range(first..).take_while(move |(key, _)| key.location == *location)
    }

    /// Whether every copy of the same kind that the order wants at `key`'s location is up to date. Until then the copy
    /// at `key` must stay, since one of them may be its replacement under a new name.
    pub(crate) fn has_replaced(&self, key: &Key) -> bool {
        self.at(&key.location)
            .filter(|(other, _)| other.kind == key.kind)
            .all(|(_, slot)| slot.state == State::Right || self.output(slot).is_none_or(|output| output.bookkeeping))
    }

    /// Changes the slot, which is made if there is none.
    pub(crate) fn update<T>(&mut self, key: &Key, change: impl FnOnce(&mut Slot) -> T) -> T {
        let slot = self.slots.entry(key.clone()).or_default();
        self.pending -= usize::from(slot.is_pending());
        self.cold -= usize::from(slot.state == State::Cold);
        let result = change(slot);
        self.cold += usize::from(slot.state == State::Cold);
        self.pending += usize::from(slot.is_pending());
        self.announce();
        result
    }

    pub(crate) fn remove(&mut self, key: &Key) {
        if let Some(slot) = self.slots.remove(key) {
            self.pending -= usize::from(slot.is_pending());
            self.cold -= usize::from(slot.state == State::Cold);
        }
        self.announce();
    }

    pub(crate) fn announce(&self) {
        if let Some(subscriber) = &self.subscriber {
            subscriber.notify_one();
        }
    }

    pub(super) fn report(&self) -> Report {
        let mut report = Report { declined: self.declined.len(), pending: self.pending, ..Report::default() };
        let lists_namespaces = self.order.as_ref().is_some_and(|order| order.lists_namespaces);
        for (key, slot) in &self.slots {
            if self.output(slot).is_some_and(|output| !output.bookkeeping) {
                report.desired += 1;
                if slot.state == State::Right {
                    report.synced += 1;
                    report.synced_namespaces.extend(key.location.namespace().filter(|_| lists_namespaces).cloned());
                }
            }
            if let Some(trouble) = slot.trouble.as_ref().filter(|_| !slot.is_pending()) {
                report.failed += 1;
                report.refused_entries.extend(&trouble.refused_entries);
                if report.failures.len() < Targets::MAX_FAILURES {
                    report.failures.extend(slot.problem().map(|problem| (key.clone(), problem.clone())));
                }
            }
        }
        report.synced_namespaces.dedup();
        report
    }

    fn output(&self, slot: &Slot) -> Option<&Output> {
        self.order.as_ref()?.outputs.get(slot.output?)
    }
}
