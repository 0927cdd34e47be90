//! What watches tell the ledger.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::copies::CachedCopy;
use super::owner_state::State;
use super::queue::Lane;
use super::{Availability, Ledger};
use crate::model::location::{Extent, Location};
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::request::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sighting {
    /// In a list, with its data.
    ListedWhole,
    Listed,
    Changed,
    Deleted,
}

impl Ledger {
    /// `namespace` is `None` once it is gone.
    pub(in crate::deliver) fn see_namespace(&mut self, name: &Arc<str>, namespace: Option<Namespace>, now: Instant) {
        let before = match namespace.clone() {
            Some(namespace) => self.namespaces.insert(name.clone(), namespace),
            None => self.namespaces.remove(name),
        };
        if before == namespace {
            return;
        }
        let location = Location::Namespace(name.clone());
        let (mut wanted, mut others) = (Vec::new(), Vec::new());
        for (owner, owner_state) in &mut self.owners {
            others.extend(owner_state.at(&location).map(|(key, _)| (owner.clone(), key.clone())));
            let Some(order) = owner_state.order.clone() else { continue };
            let keys = order.outputs.iter().filter(|output| output.makes_one_at(&location, namespace.as_ref()));
            wanted.extend(keys.map(|output| (owner.clone(), output.key(&location))));
            let [was, is] = [&before, &namespace].map(|it| usize::from(order.counts_as_declined(it.as_ref())));
            if was != is || order.rule_fault().is_some() {
                owner_state.declined = owner_state.declined + is - was;
                owner_state.announce();
            }
        }
        // Sort, because a `HashMap`'s order is random and a seed of the simulation must always give the same run.
        wanted.sort();
        others.sort();
        for (owner, key) in wanted.iter().chain(&others) {
            self.review(owner, key, Lane::Namespace, now);
        }
    }

    pub(in crate::deliver) fn keep_namespaces(&mut self, listed: &HashSet<Arc<str>>, now: Instant) {
        for name in self.namespaces.keys().filter(|name| !listed.contains(*name)).cloned().collect::<Vec<_>>() {
            self.see_namespace(&name, None, now);
        }
    }

    /// Takes a watch's report of any object of the kind. Only this instance's copies, and placeholders, are cached.
    pub(in crate::deliver) fn see(&mut self, key: &Key, object: &Object, sighting: Sighting, now: Instant) {
        let cached = self.places.get(key).and_then(|place| place.copy.as_ref()).map(|copy| copy.version);
        let is_stale = match sighting {
            // Accept a listed object even with an older resourceVersion: versions go back when etcd is restored.
            Sighting::ListedWhole | Sighting::Listed => cached == Some(object.version),
            Sighting::Changed => cached >= Some(object.version),
            Sighting::Deleted => cached > Some(object.version),
        };
        if is_stale {
            return;
        }
        if sighting != Sighting::Deleted && self.keeps(key, &object.metadata) {
            let copy = if sighting == Sighting::ListedWhole {
                CachedCopy::whole(object)
            } else {
                CachedCopy::new(object, None)
            };
            self.store(key, Some(copy), None, now);
        } else {
            self.lose(key, object.version, sighting != Sighting::Deleted, now);
        }
    }

    /// Ends a list of the kind in `extent`.
    pub(in crate::deliver) fn complete_list(
        &mut self,
        kind: DataKind,
        extent: &Extent,
        availability: Availability,
        listed: &HashSet<Key>,
        now: Instant,
    ) {
        self.listed.entry(kind).or_default().insert(extent.clone(), availability);
        let covered = self.places.keys().filter(|key| key.kind == kind && extent.covers(&key.location));
        let mut covered: Vec<Key> = covered.cloned().collect();
        covered.sort();
        for key in &covered {
            if listed.contains(key) {
                self.review_place(key, None, Lane::Bulk, now);
            } else {
                self.lose(key, u64::MAX, true, now);
            }
        }
    }

    /// Records that as of resourceVersion `version` there is no copy of this instance's at `key`. `taken` says that
    /// another object may have the name, so the next job reads before it creates.
    fn lose(&mut self, key: &Key, version: u64, taken: bool, now: Instant) {
        let Some(place) = self.places.get(key) else { return };
        let mut echoed = None;
        for owner in &place.owners {
            let Some(owner_state) = self.owners.get_mut(owner) else { continue };
            // If a webhook takes killick's label off each write, the write's own event must not end the pause before the next.
            if taken
                && owner_state
                    .slot(key)
                    .is_some_and(|slot| matches!(slot.state, State::Waiting(_)) && version <= slot.seen)
            {
                echoed = Some(owner.clone());
            }
            owner_state.update(key, |slot| {
                // Missing from the first list is normal for a copy that was never created, and no reason to read first.
                if slot.state != State::Cold {
                    slot.look_first = taken;
                }
                if let State::Running { gone_at, .. } = &mut slot.state {
                    *gone_at = version.max(*gone_at);
                }
            });
        }
        let echoed = echoed.filter(|_| place.copy.is_none());
        self.store(key, None, echoed.as_ref(), now);
    }

    /// Caches `copy`, or its absence, at `key`, and reviews the place for every owner but `except`.
    pub(in crate::deliver) fn store(
        &mut self,
        key: &Key,
        mut copy: Option<CachedCopy>,
        except: Option<&Arc<OwnerId>>,
        now: Instant,
    ) {
        let key = &self.known_key(key).cloned().unwrap_or_else(|| self.sharing.key(key));
        let owner = copy.as_ref().and_then(|copy| self.holder_of(key, &copy.metadata));
        let owner = owner.map(|owner| self.open_owner(&owner));
        let request = copy.as_ref().and_then(|copy| Request::of(key, &copy.metadata));
        let asked = request.as_ref().and_then(|it| it.owner.clone());
        if let Some(copy) = &mut copy {
            self.sharing.share(copy);
        }
        let place = self.places.entry(key.clone()).or_default();
        (place.copy, place.owner) = (copy, owner.clone());
        place.set_request(request);
        let newcomer = owner.filter(|owner| !place.owners.contains(owner));
        self.review_place(key, except, Lane::Repair, now);
        if let Some(owner) = newcomer {
            self.review(&owner, key, Lane::Repair, now);
            if self
                .owners
                .get(&owner)
                .is_some_and(|owner_state| owner_state.subscriber.is_none() && owner_state.inquiry.is_none())
            {
                self.inquire_at(&owner, now + self.orphan_grace);
            }
        }
        if let Some(asked) = asked.map(|owner| self.open_owner(&owner)).filter(|it| self.owners[it].slot(key).is_none())
        {
            self.review(&asked, key, Lane::Repair, now);
        }
        self.doubt(key, now);
        self.forget_place_if_empty(key);
    }

    pub(super) fn review_place(&mut self, key: &Key, except: Option<&Arc<OwnerId>>, lane: Lane, now: Instant) {
        let owners = self.places.get(key).map(|place| place.owners.clone()).unwrap_or_default();
        for owner in owners.iter().filter(|owner| Some(*owner) != except) {
            self.review(owner, key, lane, now);
        }
    }
}
