//! Keeps track of the bundles that are in a cycle. One edit can begin or end that for all of them.

use super::Ledger;
use crate::deliver::cycles;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

impl Ledger {
    pub(super) fn cycle_of(&self, owner: &OwnerId) -> Option<(Key, Problem)> {
        cycles::of_bundle(owner, &|reader| self.writers(reader))
    }

    /// Call it when `owner` has read its sources, or has gone.
    pub(super) fn announce_cycles(&mut self, owner: &OwnerId) {
        let upstream = cycles::upstream(owner, &|reader| self.writers(reader));
        let before = std::mem::take(&mut self.in_cycles);
        let candidates = upstream.keys().filter(|_| upstream.contains_key(owner)).chain(before.keys());
        self.in_cycles = candidates.filter_map(|it| Some((it.clone(), self.cycle_of(it)?.1))).collect();
        let changed = before.keys().chain(self.in_cycles.keys()).filter(|it| before.get(it) != self.in_cycles.get(it));
        changed.filter_map(|it| self.owners.get(it)).for_each(|owner_state| owner_state.announce());
    }

    fn writers(&self, reader: &OwnerId) -> Vec<(Key, OwnerId)> {
        let writer = |key: &Key| Some((key.clone(), OwnerId::clone(self.places.get(key)?.owner.as_ref()?)));
        self.peers.sources(reader).iter().filter_map(writer).collect()
    }
}
