//! Making [`Seal`]s from the cache, and filling the cache from those of the last leader.

use killick_api::kinds::OwnerKind;

use super::Ledger;
use super::copies::CachedCopy;
use crate::deliver::order::Output;
use crate::deliver::seal::{Seal, parts};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;

/// A seal costs the next leader one more list. That is not worth it for data that is hardly larger than its metadata, or
/// for little of it.
const LEAST_EACH: usize = 16 << 10;
const LEAST_IN_ALL: usize = 1 << 20;

impl Ledger {
    /// Only a cluster-scoped bundle has any. Everyone may read the Lease, and no other owner's names are to be public.
    pub(in crate::deliver) fn seals(&self, owner: &OwnerId) -> Vec<Seal> {
        let is_public =
            owner.location == Location::Cluster && OwnerKind::of_marked(&owner.kind).is_some_and(OwnerKind::is_bundle);
        let outputs = self.order_of(owner).filter(|_| is_public).into_iter().flat_map(|order| &order.outputs);
        outputs.filter_map(|output| self.seal(owner, output)).collect()
    }

    fn seal(&self, owner: &OwnerId, output: &Output) -> Option<Seal> {
        let content = output.content.as_ref().filter(|_| !output.on_request && output.fixed_location().is_none())?;
        let size = Some(content.fingerprint.bytes).filter(|it| *it > LEAST_EACH)?;
        let held = Some((content.fingerprint.clone(), content.immutable == Some(true)));
        let parts = parts(self.copies_named(owner, output.kind, &output.name).filter(|(_, copy)| copy.holds == held));
        let bytes = size * parts.values().map(Vec::len).sum::<usize>();
        (bytes >= LEAST_IN_ALL).then(|| Seal {
            bytes,
            keys: content.body.entries().count(),
            owner: owner.to_string(),
            kind: output.kind.name().into(),
            name: output.name.to_string(),
            parts: parts.into_keys().collect(),
        })
    }

    /// The cached copies that the seal still vouches for.
    pub(in crate::deliver) fn sealed(&self, seal: &Seal, kind: DataKind) -> Vec<Key> {
        let Some(owner) = self.owners.keys().find(|owner| owner.to_string() == seal.owner) else { return Vec::new() };
        let mut parts = parts(self.copies_named(owner, kind, &seal.name));
        seal.parts.iter().filter_map(|digest| parts.remove(digest)).flatten().cloned().collect()
    }

    /// Assumes that each sealed copy holds what `sample` does. Returns false unless that is one of them, as it was listed.
    pub(in crate::deliver) fn fill_from_seal(&mut self, seal: &Seal, kind: DataKind, sample: &Object) -> bool {
        let (keys, key) = (self.sealed(seal, kind), sample.key(kind));
        let listed = self.places.get(&key).and_then(|place| place.copy.as_ref());
        let has_more = sample.body.entries().count() != seal.keys;
        if has_more || !keys.contains(&key) || listed.is_none_or(|copy| copy.version != sample.version) {
            return false;
        }
        let mut read = CachedCopy::whole(sample);
        self.sharing.share(&mut read);
        for key in &keys {
            self.places
                .get_mut(key)
                .into_iter()
                .flat_map(|place| &mut place.copy)
                .for_each(|copy| copy.holds.clone_from(&read.holds));
        }
        true
    }

    fn copies_named<'a>(
        &'a self,
        owner: &'a OwnerId,
        kind: DataKind,
        name: &'a str,
    ) -> impl Iterator<Item = (&'a Key, &'a CachedCopy)> {
        self.copies_of(owner).filter(move |(key, _)| key.kind == kind && *key.name == *name)
    }
}
