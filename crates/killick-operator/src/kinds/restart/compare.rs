//! Compares the objects that a workload follows with its record, and so decides whether a restart is due.

use std::collections::BTreeMap;

use super::record::{ABSENT, DELETED, IGNORED, Record, Sealer, entry_name, search_name};
use super::seen::{Seen, own_cause};
use super::wish::{Interest, Search, Wish};
use crate::model::object::Key;
use crate::model::owner::OwnerId;

/// One object that a workload follows.
pub(crate) struct Followed<'a> {
    pub(crate) key: Key,
    pub(crate) interest: &'a Interest,
    /// Set if it is not named.
    pub(crate) found_by: Option<&'a Search>,
    /// `None` if it does not exist.
    pub(crate) seen: Option<&'a Seen>,
}

/// A change that the Pods do not have.
#[derive(Clone, PartialEq)]
pub(crate) struct Change {
    pub(crate) key: Key,
    pub(crate) cause: OwnerId,
    /// The record's entry, and what a restart makes of it.
    pub(super) entry: (String, String),
}

/// All that is known of the data that a workload's Pods have.
#[derive(Default)]
pub(crate) struct Memory {
    pub(super) record: Record,
    /// The digests of the objects that are ignored for now. They are not stored, or each change to one would cost a write.
    ignored: BTreeMap<String, String>,
}

impl Change {
    pub(crate) fn is_deletion(&self) -> bool {
        self.entry.1 == DELETED
    }
}

impl Memory {
    /// Notes whatever needs no restart, such as an object that is seen for the first time, and returns the rest.
    pub(crate) fn compare(&mut self, wish: &Wish, objects: &[Followed<'_>], sealer: &Sealer, uid: &str) -> Vec<Change> {
        let (mut entries, mut ignored, mut changes) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for Followed { key, interest, found_by, seen } in objects {
            let name = entry_name(key, interest);
            let was_sought = found_by.is_some_and(|search| self.record.searches.contains(&search_name(search)));
            let before = self.record.objects.get(&name).map(String::as_str).or(was_sought.then_some(ABSENT));
            let now = seen.map(|seen| sealer.digest(uid, &name, &seen.digest(interest.keys.as_ref())));
            let is_ignored = |it: &Seen| it.traits.is_ignored || (interest.needs_match && !it.traits.is_matched);
            if wish.is_drop_in && seen.is_some_and(is_ignored) {
                entries.insert(name.clone(), IGNORED.to_owned());
                ignored.extend(now.map(|now| (name, now)));
                continue;
            }
            let before = if before == Some(IGNORED) && now.is_some() {
                self.ignored.get(&name).map(String::as_str)
            } else {
                before
            };
            let on_deletion = seen.is_none() && wish.on_deletion.as_ref().is_some_and(|counts| counts(key));
            let (kept, due) = judge(before, now.as_deref(), interest.on_arrival, on_deletion);
            if let Some(due) = due {
                let cause = seen.map_or_else(|| own_cause(key), |seen| seen.cause.clone());
                changes.push(Change { key: key.clone(), cause, entry: (name.clone(), due.to_owned()) });
            }
            entries.insert(name, kept.to_owned());
        }
        (self.record.objects, self.ignored) = (entries, ignored);
        self.record.searches = wish.searches.iter().map(search_name).collect();
        changes
    }
}

/// The entry for now, and the one after a restart if one is due. `now` is `None` for an object that does not exist.
fn judge<'a>(
    before: Option<&'a str>,
    now: Option<&'a str>,
    on_arrival: bool,
    on_deletion: bool,
) -> (&'a str, Option<&'a str>) {
    match (before, now) {
        (None, now) => (now.unwrap_or(ABSENT), None),
        (Some(ABSENT), Some(now)) if !on_arrival => (now, None),
        (Some(before), Some(now)) => (before, (before != now).then_some(now)),
        (Some(before @ (ABSENT | DELETED | IGNORED)), None) => (before, None),
        // The digest stays, to tell whether the object returns with the same data.
        (Some(before), None) => (before, on_deletion.then_some(DELETED)),
    }
}
