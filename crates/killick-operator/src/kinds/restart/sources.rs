//! The objects that workloads follow. Each is read once for all its followers, and again whenever a watch names it.
//!
//! A key with an empty name stands for the list of its kind in its namespace, which searches need.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use killick_retry::backoff;

use super::compare::Followed;
use super::record::{Record, entry_name};
use super::seen::Seen;
use super::wish::{MOST_OBJECTS, Wish};
use crate::model::location::{Extent, Location};
use crate::model::object::{DataKind, Key, Strings};
use crate::model::workload::WorkloadId;

/// The least time between two reads of one object. Some ConfigMaps serve as locks, and change all the time.
const GAP: Duration = Duration::from_secs(1);

/// What a read has found.
pub(super) enum Found {
    Absent,
    Object(Seen),
    /// The objects' names, and the labels of those that a search may select by label.
    List(BTreeMap<Arc<str>, Strings>),
}

#[derive(Default)]
pub(super) struct Sources {
    all: HashMap<Key, Source>,
    /// Those that must be read, and not before when.
    due: BTreeMap<Key, Timestamp>,
    /// How often reads have been started, which puts each before or after the sight of a workload.
    pub(super) reads: u64,
    /// The workloads one of whose sources has changed in any way since the set was last taken.
    pub(super) touched: BTreeSet<WorkloadId>,
}

#[derive(Default)]
struct Source {
    followers: BTreeSet<WorkloadId>,
    /// `None` until the first read has ended.
    found: Option<Found>,
    /// What [`Sources::reads`] was for that read, and for one that is under way.
    read: u64,
    reading: Option<u64>,
    not_before: Timestamp,
    failures: u32,
}

/// What a wish comes to, going by what has been read so far.
#[derive(Default)]
pub(super) struct Resolved<'a> {
    /// What must be read for it.
    pub(super) keys: BTreeSet<Key>,
    /// `None` until each of those has been read once.
    pub(super) objects: Option<Vec<Followed<'a>>>,
    pub(super) is_too_many: bool,
    /// The objects that it is about to record for the first time, and that must be read again first.
    pub(super) outdated: Vec<Key>,
}

impl Sources {
    /// `here` is the workload's namespace, and `reads_before` what [`Self::reads`] was when its wish was read.
    pub(super) fn resolve<'a>(
        &'a self,
        wish: &'a Wish,
        record: &Record,
        here: &Location,
        reads_before: u64,
    ) -> Resolved<'a> {
        let found = |key: &Key| self.all.get(key).and_then(|source| source.found.as_ref());
        let mut keys: BTreeSet<_> = wish.searches.iter().map(|it| Key::new(it.kind, &it.location, "")).collect();
        let mut chosen: BTreeMap<_, _> = wish.named.iter().map(|(key, it)| (key.clone(), (it, None))).collect();
        for (list, names) in
            keys.iter().filter_map(|key| if let Found::List(names) = found(key)? { Some((key, names)) } else { None })
        {
            for (name, labels) in names {
                let key = list.named(name.clone());
                if let Some(search) = wish.search_for(&key, Some(labels)) {
                    chosen.entry(key).or_insert((&search.interest, Some(search)));
                }
            }
        }
        if chosen.len() > MOST_OBJECTS {
            return Resolved { keys, is_too_many: true, ..Resolved::default() };
        }
        // What a search found before keeps its entry while there is room, in case it comes back.
        let gone = record.keys(here).filter(|key| !chosen.contains_key(key)).filter_map(|key| {
            let search = wish.search_for(&key, None)?;
            Some(Followed { key, interest: &search.interest, found_by: Some(search), seen: None })
        });
        let mut objects: Vec<_> = gone.take(MOST_OBJECTS - chosen.len()).collect();
        for (key, (interest, found_by)) in chosen {
            let seen = if let Some(Found::Object(seen)) = found(&key) { Some(seen) } else { None };
            keys.insert(key.clone());
            objects.push(Followed { key, interest, found_by, seen });
        }
        // One `kubectl apply` can edit an object and make a workload use it. Recorded as it was before, it would cause a restart.
        let is_new = |it: &&Followed<'_>| {
            keys.contains(&it.key) && !record.objects.contains_key(&entry_name(&it.key, it.interest))
        };
        let mut old: Vec<_> = objects.iter().filter(is_new).filter_map(|it| self.all.get_key_value(&it.key)).collect();
        old.retain(|(_, source)| source.read <= reads_before);
        let is_known = old.is_empty() && keys.iter().all(|key| found(key).is_some());
        let outdated =
            old.into_iter().filter(|(_, it)| it.reading <= Some(reads_before)).map(|(key, _)| key.clone()).collect();
        Resolved { objects: is_known.then_some(objects), keys, is_too_many: false, outdated }
    }

    /// Makes the workload follow `new` in place of `old`.
    pub(super) fn follow(&mut self, id: &WorkloadId, old: &BTreeSet<Key>, new: &BTreeSet<Key>) {
        for key in old.difference(new) {
            self.all.entry(key.clone()).or_default().followers.remove(id);
            self.forget_if_unused(key);
        }
        for key in new.difference(old) {
            let source = self.all.entry(key.clone()).or_default();
            if source.followers.is_empty() {
                self.due.insert(key.clone(), source.not_before);
            }
            source.followers.insert(id.clone());
        }
    }

    /// Whether what is known of it may be out of date.
    pub(super) fn is_stale(&self, key: &Key) -> bool {
        self.due.contains_key(key) || self.all.get(key).is_some_and(|source| source.reading.is_some())
    }

    /// A watch has named this object.
    pub(super) fn changed(&mut self, key: &Key) {
        self.expire(key);
        let list = list_of(key);
        // A change to a ClusterTrustBundle may be one of its labels.
        if key.kind == DataKind::ClusterTrustBundle || self.is_stale(&list) || !self.lists(key) {
            self.expire(&list);
        }
    }

    pub(super) fn missed(&mut self, kind: DataKind, extent: &Extent) {
        let keys: Vec<_> =
            self.all.keys().filter(|key| key.kind == kind && extent.covers(&key.location)).cloned().collect();
        keys.iter().for_each(|key| self.expire(key));
    }

    /// The keys to read now. Each needs a call of [`Self::finish`].
    pub(super) fn start(&mut self, now: Timestamp) -> Vec<Key> {
        self.reads += 1;
        let is_ready = |key: &Key, at: &mut Timestamp| {
            let source = self.all.get_mut(key).filter(|source| *at <= now && source.reading.is_none());
            source.map(|source| source.reading = Some(self.reads)).is_some()
        };
        self.due.extract_if(.., is_ready).map(|(key, _)| key).collect()
    }

    /// `None` for a read that has failed.
    pub(super) fn finish(&mut self, key: &Key, found: Option<Found>, now: Timestamp) {
        let (has_failed, is_absent) = (found.is_none(), matches!(found, Some(Found::Absent)));
        let Some(source) = self.all.get_mut(key) else { return };
        source.failures = if has_failed { source.failures + 1 } else { 0 };
        source.not_before = now + backoff::doubled(source.failures, GAP, Duration::from_secs(30));
        source.read = source.reading.take().filter(|_| !has_failed).unwrap_or(source.read);
        source.found = found.or(source.found.take());
        self.touched.extend(source.followers.iter().cloned());
        if has_failed || self.due.contains_key(key) {
            self.expire(key);
        }
        if is_absent && self.lists(key) {
            self.expire(&list_of(key));
        }
        self.forget_if_unused(key);
    }

    fn lists(&self, key: &Key) -> bool {
        let list = self.all.get(&list_of(key)).and_then(|source| source.found.as_ref());
        matches!(list, Some(Found::List(names)) if names.contains_key(&key.name))
    }

    pub(super) fn expire(&mut self, key: &Key) {
        if let Some(source) = self.all.get(key)
            && self.due.insert(key.clone(), source.not_before).is_none()
        {
            self.touched.extend(source.followers.iter().cloned());
        }
    }

    /// One that is being read stays until that ends, or its result could pass for that of a later read.
    fn forget_if_unused(&mut self, key: &Key) {
        if self.all.get(key).is_some_and(|source| source.followers.is_empty() && source.reading.is_none()) {
            self.all.remove(key);
            self.due.remove(key);
        }
    }
}

fn list_of(key: &Key) -> Key {
    key.named("")
}
