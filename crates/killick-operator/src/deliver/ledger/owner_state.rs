//! One owner's places, and how each stands.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use killick_api::Targets;
use tokio::sync::Notify;

use super::job::{Task, Trouble};
use crate::deliver::order::{Order, Output};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::problem::Problem;

#[derive(Default)]
pub(crate) struct OwnerState {
    /// `None` leaves every copy as it is.
    pub(crate) order: Option<Arc<Order>>,
    /// Set while this instance serves the owner, and told of every change.
    pub(crate) subscriber: Option<Arc<Notify>>,
    /// When to find out what has become of an owner that nobody here serves.
    pub(crate) inquiry: Option<Instant>,
    /// The owner departed in a way that keeps its copies.
    pub(crate) keeps_copies: bool,
    /// An earlier inquiry found the owner with another instance.
    pub(crate) has_moved: bool,
    pub(crate) declined: BTreeSet<Arc<str>>,
    pub(crate) wrote: bool,
    /// Every key that the order wants, and every copy with the owner's mark.
    slots: BTreeMap<Key, Slot>,
    pending: usize,
}

#[derive(Default)]
pub(crate) struct Slot {
    /// The index of the output that wants this key.
    pub(crate) output: Option<usize>,
    pub(crate) state: State,
    pub(crate) trouble: Option<Box<Trouble>>,
    pub(crate) ending: Option<Task>,
    pub(crate) look_first: bool,
    pub(crate) failures: u32,
    /// Jobs in quick succession, and when the last one ended.
    pub(crate) streak: Option<(u32, Instant)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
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
        /// Something has changed since the job began.
        again: bool,
        /// What the job learns of a version up to this one is already out of date.
        gone_at: u64,
    },
    Waiting(Instant),
}

/// How an owner's targets stand.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) desired: usize,
    pub(crate) synced: usize,
    pub(crate) declined: usize,
    /// Places whose outcome is not known yet.
    pub(crate) pending: usize,
    pub(crate) failed: usize,
    /// The first few of those that failed.
    pub(crate) failures: Vec<(Key, Problem)>,
    /// The certificates that the server refuses in the ClusterTrustBundle as it is now ordered, by position.
    pub(crate) refused_entries: Vec<usize>,
    /// Where the synced copies are, if the order asks for that list.
    pub(crate) synced_namespaces: Vec<Arc<str>>,
}

impl Slot {
    fn problem(&self) -> Option<&Problem> {
        self.trouble.as_ref()?.problem.as_ref()
    }

    /// A known failure that is merely being tried again is not pending.
    fn is_pending(&self) -> bool {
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

    pub(crate) fn pending(&self) -> usize {
        self.pending
    }

    pub(crate) fn at(&self, location: &Location) -> impl Iterator<Item = (&Key, &Slot)> {
        let first = Key::new(DataKind::ConfigMap, location, "");
        self.slots.range(first..).take_while(move |(key, _)| key.location == *location)
    }

    /// Whether every copy that could be the one at `key` under a new name exists.
    pub(crate) fn has_replaced(&self, key: &Key) -> bool {
        self.at(&key.location)
            .filter(|(other, _)| other.kind == key.kind)
            .all(|(_, slot)| slot.state == State::Right || self.output(slot).is_none_or(|output| output.bookkeeping))
    }

    /// Changes the slot, which is made if there is none.
    pub(crate) fn update<T>(&mut self, key: &Key, change: impl FnOnce(&mut Slot) -> T) -> T {
        let slot = self.slots.entry(key.clone()).or_default();
        self.pending -= usize::from(slot.is_pending());
        let result = change(slot);
        self.pending += usize::from(slot.is_pending());
        self.announce();
        result
    }

    pub(crate) fn remove(&mut self, key: &Key) {
        self.pending -= usize::from(self.slots.remove(key).is_some_and(|slot| slot.is_pending()));
        self.announce();
    }

    pub(crate) fn announce(&self) {
        if let Some(subscriber) = &self.subscriber {
            subscriber.notify_one();
        }
    }

    pub(crate) fn report(&self) -> Report {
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
