//! What the ledger knows of one owner: its order, and the state of each of its copies.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use killick_api::{Removals, Targets};
use tokio::sync::Notify;

use super::job::{Task, Trouble};
use super::removals::Tally;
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
    /// Its UID, if it is known to exist although it gives no order.
    pub(crate) living: Option<Box<str>>,
    /// How many of the namespaces that it names do not accept its own as a sender.
    pub(crate) declined: usize,
    pub(crate) wrote: bool,
    /// When it arrived, or was last edited.
    pub(crate) changed_at: Option<Instant>,
    /// What someone had put in place of the owner's record, and a job has overwritten.
    pub(crate) displaced_record: Option<Arc<Body>>,
    pub(super) tally: Tally,
    /// Every key that the order wants, and every copy with the owner's mark.
    slots: BTreeMap<Key, Box<Slot>>,
    pending: usize,
    /// Those of the pending slots that wait for their kind's first list.
    cold: usize,
    copies: usize,
}

#[derive(Default)]
pub(crate) struct Slot {
    /// The index of the output that wants this key.
    pub(crate) output: Option<usize>,
    pub(crate) state: State,
    pub(crate) trouble: Option<Box<Trouble>>,
    /// What to do with the copy now that its owner has departed: collect it, release it or hand it over.
    pub(crate) ending: Option<Arc<Task>>,
    pub(crate) look_first: bool,
    /// A copy of the owner's is there, and it is no record.
    pub(crate) has_copy: bool,
    /// It has been right under the current order.
    pub(crate) was_right: bool,
    pub(crate) failures: u32,
    /// The resourceVersion at which the last job found or left the object. A watch's report of that one is no news.
    pub(crate) seen: u64,
    /// How many jobs have run in quick succession, and when the last one ended.
    pub(crate) streak: u8,
    pub(crate) last_job: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    /// The copy is up to date.
    Right,
    #[default]
    Idle,
    /// A write is due, and the owner is suspended.
    Suspended,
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
    /// `None` for an owner that needs no consent.
    pub(crate) declined: Option<usize>,
    /// With `onConflict: Skip`, the places that someone else's object has. They are not part of `desired`.
    pub(crate) skipped: Option<usize>,
    /// The writes that are due while the owner is suspended.
    pub(crate) suspended: usize,
    /// The removals that the limit holds, and what status says of them.
    pub(crate) held: usize,
    pub(crate) hold: Option<Problem>,
    /// Set for a bundle that reads its own certificates back, and for a pattern that has turned out too slow.
    pub(crate) fault: Option<Problem>,
    /// What is to be stored for the removal limit. `None` until that has been read.
    pub(crate) removals: Option<Removals>,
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
    pub(super) fn problem(&self) -> Option<&Problem> {
        self.trouble.as_ref()?.problem.as_ref()
    }

    /// A known failure that is merely being tried again is not pending.
    pub(super) fn is_pending(&self) -> bool {
        match self.state {
            State::Right | State::Idle | State::Suspended => false,
            State::Cold | State::Queued { is_retry: false, .. } | State::Running { is_retry: false, .. } => true,
            State::Queued { .. } | State::Running { .. } | State::Waiting(_) => self.problem().is_none(),
        }
    }
}

impl OwnerState {
    pub(crate) fn slot(&self, key: &Key) -> Option<&Slot> {
        Some(self.slots.get(key)?)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.slots.keys()
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { is_pending: self.pending > 0, is_behind: self.pending > self.cold, has_written: self.wrote }
    }

    pub(crate) fn at(&self, location: &Location) -> impl Iterator<Item = (&Key, &Slot)> {
        let first = Key::new(DataKind::ConfigMap, location, "");
        self.slots
            .range(first..)
            .take_while(move |(key, _)| key.location == *location)
            .map(|(key, slot)| (key, &**slot))
    }

    /// Whether every copy of the same kind that the order wants at `key`'s location is up to date. Until then the copy
    /// at `key` must stay, since one of them may be its replacement under a new name.
    pub(crate) fn has_replaced(&self, key: &Key) -> bool {
        self.at(&key.location)
            .filter(|(other, _)| other.kind == key.kind)
            .filter(|(other, _)| !self.is_skipped(other))
            .all(|(_, slot)| slot.state == State::Right || self.output(slot).is_none_or(|output| output.bookkeeping))
    }

    /// Whether the namespace keeps an object of its own at `key`, as `onConflict: Skip` allows.
    pub(crate) fn is_skipped(&self, key: &Key) -> bool {
        self.order.as_ref().is_some_and(|order| order.skips_conflict_at(key))
            && self.slot(key).and_then(|slot| slot.trouble.as_ref()).is_some_and(|trouble| trouble.is_conflict())
    }

    pub(super) fn failures(&self) -> Vec<(Key, Problem)> {
        let slots = self.slots.iter().filter(|(key, _)| !self.is_skipped(key));
        slots.filter_map(|(key, slot)| Some((key.clone(), self.failure(key, slot)?))).collect()
    }

    fn failure(&self, key: &Key, slot: &Slot) -> Option<Problem> {
        slot.problem().cloned().or_else(|| self.output(slot)?.shortfall(key))
    }

    pub(super) fn copies(&self) -> usize {
        self.copies
    }

    pub(super) fn is_cold(&self) -> bool {
        self.cold > 0
    }

    /// Changes the slot, which is made if there is none.
    pub(crate) fn update<T>(&mut self, key: &Key, change: impl FnOnce(&mut Slot) -> T) -> T {
        let slot = self.slots.entry(key.clone()).or_default();
        self.pending -= usize::from(slot.is_pending());
        self.cold -= usize::from(slot.state == State::Cold);
        self.copies -= usize::from(slot.has_copy);
        let result = change(slot);
        self.copies += usize::from(slot.has_copy);
        self.cold += usize::from(slot.state == State::Cold);
        self.pending += usize::from(slot.is_pending());
        self.announce();
        result
    }

    pub(crate) fn remove(&mut self, key: &Key) {
        if let Some(slot) = self.slots.remove(key) {
            self.pending -= usize::from(slot.is_pending());
            self.cold -= usize::from(slot.state == State::Cold);
            self.copies -= usize::from(slot.has_copy);
        }
        self.announce();
    }

    pub(crate) fn announce(&self) {
        if let Some(subscriber) = &self.subscriber {
            subscriber.notify_one();
        }
    }

    pub(super) fn report(&self) -> Report {
        let mut report = Report {
            pending: self.pending,
            skipped: self.order.as_ref().filter(|order| order.brakes.skips_conflicts).map(|_| 0),
            held: self.tally.held().count(),
            hold: self.order.as_ref().and_then(|order| self.tally.problem(order)),
            removals: self.tally.memory().cloned(),
            ..Report::default()
        };
        let lists_namespaces = self.order.as_ref().is_some_and(|order| order.lists_namespaces);
        for (key, slot) in &self.slots {
            if let Some(skipped) = report.skipped.as_mut().filter(|_| self.is_skipped(key)) {
                *skipped += 1;
                continue;
            }
            let is_record = self.output(slot).is_some_and(|output| output.bookkeeping);
            let falls_short = self.output(slot).is_some_and(|output| output.audience.lacks_something());
            report.suspended += usize::from(slot.state == State::Suspended && !is_record);
            if self.output(slot).is_some() && !is_record {
                report.desired += 1;
                if slot.state == State::Right && !falls_short {
                    report.synced += 1;
                    report.synced_namespaces.extend(key.location.namespace().filter(|_| lists_namespaces).cloned());
                }
            }
            if (slot.trouble.is_some() || falls_short) && !slot.is_pending() {
                report.failed += 1;
                report.refused_entries.extend(slot.trouble.iter().flat_map(|trouble| &trouble.refused_entries));
                if report.failures.len() < Targets::MAX_FAILURES {
                    report.failures.extend(self.failure(key, slot).map(|problem| (key.clone(), problem)));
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
