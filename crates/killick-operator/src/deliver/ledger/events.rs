//! What watches tell the ledger.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::account::State;
use super::copies::Copy;
use super::queue::Lane;
use super::{Availability, Ledger};
use crate::deliver::marks;
use crate::deliver::order::Choice;
use crate::model::namespaces::Namespace;
use crate::model::object::{Key, Kind, Object};
use crate::model::owner::OwnerId;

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
        let (mut wanted, mut others) = (Vec::new(), Vec::new());
        for (owner, account) in &mut self.accounts {
            let Some(order) = account.order.clone() else { continue };
            let mut declined = false;
            for output in &order.outputs {
                match output.choice(name, namespace.as_ref()) {
                    Choice::Yes => wanted.push((owner.clone(), output.key(name))),
                    Choice::Declined => declined = true,
                    Choice::No | Choice::Unknown => {}
                }
            }
            let changed = if declined { account.declined.insert(name.clone()) } else { account.declined.remove(name) };
            if changed {
                account.announce();
            }
            others.extend(account.in_namespace(name).map(|(key, _)| (owner.clone(), key.clone())));
        }
        for (owner, key) in wanted.iter().chain(&others) {
            self.review(owner, key, Lane::Namespace, now);
        }
    }

    pub(in crate::deliver) fn keep_namespaces(&mut self, listed: &HashSet<Arc<str>>, now: Instant) {
        for name in self.namespaces.keys().filter(|name| !listed.contains(*name)).cloned().collect::<Vec<_>>() {
            self.see_namespace(&name, None, now);
        }
    }

    /// Takes any object of the kind, whoever's it is, and keeps only this instance's copies.
    pub(in crate::deliver) fn see(&mut self, key: &Key, object: &Object, sighting: Sighting, now: Instant) {
        let cached = self.places.get(key).and_then(|place| place.copy.as_ref()).map(|copy| copy.version);
        let is_stale = match sighting {
            // A list is believed even if it goes back in time, as it does after etcd is restored.
            Sighting::ListedWhole | Sighting::Listed => cached == Some(object.version),
            Sighting::Changed => cached >= Some(object.version),
            Sighting::Deleted => cached > Some(object.version),
        };
        if is_stale {
            return;
        }
        if sighting != Sighting::Deleted && marks::is_listed(&object.marks, self.instance.as_deref()) {
            let holds = (sighting == Sighting::ListedWhole).then(|| (object.body.digest(), object.immutable));
            self.store(key, Some(Copy::new(object, holds)), None, now);
        } else {
            self.lose(key, object.version, sighting != Sighting::Deleted, now);
        }
    }

    /// Ends a list of the kind in `scope`, a namespace or with an empty name all of them.
    pub(in crate::deliver) fn complete_list(
        &mut self,
        kind: Kind,
        scope: &str,
        availability: Availability,
        listed: &HashSet<Key>,
        now: Instant,
    ) {
        self.listed.entry(kind).or_default().insert(scope.to_owned(), availability);
        let covered =
            self.places.keys().filter(|key| key.kind == kind && (scope.is_empty() || *key.namespace == *scope));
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

    /// Since `version` there is no copy of this instance's at `key`. `taken` says that something else may be there.
    fn lose(&mut self, key: &Key, version: u64, taken: bool, now: Instant) {
        let Some(place) = self.places.get(key) else { return };
        for owner in &place.accounts {
            let Some(account) = self.accounts.get_mut(owner) else { continue };
            account.update(key, |slot| {
                // A first list shows nothing new about a place that was waiting for it.
                if slot.state != State::Cold {
                    slot.look_first = taken;
                }
                if let State::Running { gone_at, .. } = &mut slot.state {
                    *gone_at = version.max(*gone_at);
                }
            });
        }
        self.store(key, None, None, now);
    }

    /// Reviews the place for every account but `except`.
    pub(super) fn store(&mut self, key: &Key, mut copy: Option<Copy>, except: Option<&Arc<OwnerId>>, now: Instant) {
        let owner = copy.as_ref().and_then(|copy| marks::owner_of(&key.name, &copy.marks));
        let owner = owner.map(|owner| self.open_account(&owner));
        if let Some(copy) = &mut copy {
            self.shared_marks.share(&mut copy.marks);
        }
        let place = self.places.entry(key.clone()).or_default();
        (place.copy, place.owner) = (copy, owner.clone());
        let newcomer = owner.filter(|owner| !place.accounts.contains(owner));
        self.review_place(key, except, Lane::Repair, now);
        if let Some(owner) = newcomer {
            self.review(&owner, key, Lane::Repair, now);
            if self.accounts.get(&owner).is_some_and(|account| account.server.is_none() && account.inquiry.is_none()) {
                self.inquire_at(&owner, now + self.orphan_grace);
            }
        }
        self.forget_place_if_empty(key);
    }

    fn review_place(&mut self, key: &Key, except: Option<&Arc<OwnerId>>, lane: Lane, now: Instant) {
        let accounts = self.places.get(key).map(|place| place.accounts.clone()).unwrap_or_default();
        for owner in accounts.iter().filter(|owner| Some(*owner) != except) {
            self.review(owner, key, lane, now);
        }
    }
}
