//! What owners must know of each other: who reads an object, and whether every owner has been heard from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;

/// What a watch lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum List {
    Owners,
    Copies(DataKind),
}

#[derive(Default)]
pub(super) struct Peers {
    /// The watches that have not listed yet.
    awaited_lists: Vec<List>,
    /// When the latest of the others ended its first list.
    pub(super) listed_at: Option<Instant>,
    /// The owners that have not been planned yet, by when they arrived.
    unplanned: BTreeSet<(Instant, Arc<OwnerId>)>,
    arrivals: HashMap<Arc<OwnerId>, Instant>,
    sources: HashMap<Arc<OwnerId>, Vec<Key>>,
    readers: HashMap<Key, HashSet<Arc<OwnerId>>>,
}

impl Peers {
    pub(super) fn await_list(&mut self, list: List) {
        self.awaited_lists.push(list);
    }

    pub(super) fn has_listed(&mut self, list: List, now: Instant) {
        if let Some(position) = self.awaited_lists.iter().position(|it| *it == list) {
            self.awaited_lists.swap_remove(position);
        }
        self.listed_at = Some(now);
    }

    pub(super) fn awaits(&self, list: List) -> bool {
        self.awaited_lists.contains(&list)
    }

    pub(super) fn arrive(&mut self, owner: &Arc<OwnerId>, now: Instant) {
        self.plan(owner);
        self.arrivals.insert(owner.clone(), now);
        self.unplanned.insert((now, owner.clone()));
    }

    pub(super) fn plan(&mut self, owner: &Arc<OwnerId>) {
        if let Some(at) = self.arrivals.remove(owner) {
            self.unplanned.remove(&(at, owner.clone()));
        }
    }

    pub(super) fn set_sources(&mut self, owner: &Arc<OwnerId>, sources: &BTreeSet<Key>) {
        for key in self.sources.remove(owner).into_iter().flatten() {
            if self.readers.get_mut(&key).is_some_and(|readers| readers.remove(owner) && readers.is_empty()) {
                self.readers.remove(&key);
            }
        }
        for key in sources {
            self.readers.entry(key.clone()).or_default().insert(owner.clone());
        }
        self.sources.extend((!sources.is_empty()).then(|| (owner.clone(), sources.iter().cloned().collect())));
    }

    pub(super) fn sources(&self, owner: &OwnerId) -> &[Key] {
        self.sources.get(owner).map_or(&[], Vec::as_slice)
    }

    pub(super) fn depart(&mut self, owner: &Arc<OwnerId>) {
        self.plan(owner);
        self.set_sources(owner, &BTreeSet::new());
    }

    /// The first by name, so that a message about it does not change from one try to the next.
    pub(super) fn reader(&self, key: &Key, except: &OwnerId) -> Option<OwnerId> {
        self.readers.get(key)?.iter().map(|reader| &**reader).filter(|reader| *reader != except).min().cloned()
    }

    pub(super) fn is_unplanned(&self, owner: &OwnerId) -> bool {
        self.arrivals.contains_key(owner)
    }

    /// Whether every other owner that existed at `time` has been planned.
    pub(super) fn are_known(&self, time: Instant, except: &OwnerId) -> bool {
        let first = self.unplanned.iter().find(|(_, owner)| **owner != *except);
        !self.awaits(List::Owners) && first.is_none_or(|(arrived, _)| *arrived > time)
    }
}
