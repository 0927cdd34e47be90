//! What is remembered of an object that a workload follows. None of it may be stored or logged, since the digests have no key.

use std::collections::BTreeSet;

use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_object_name;

use crate::deliver::marks;
use crate::model::fingerprint::{Digest, digest};
use crate::model::object::{Key, Object};
use crate::model::owner::OwnerId;

/// An object with more keys than this takes the memory of one with none, and a change to any of them counts.
const MOST_KEYS: usize = 1000;

type Short = [u8; 16];

pub(crate) struct Seen {
    /// The digests of each key's name and value, in the order of the first. `Err` has one digest for too many keys.
    keys: Result<Box<[[Short; 2]]>, Digest>,
    /// Whose change a change to it is.
    pub(crate) cause: OwnerId,
    pub(crate) traits: Traits,
}

/// What the object's own metadata tells a drop-in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// It restarts no workload of the drop-in's.
    pub(crate) is_ignored: bool,
    /// It restarts those too that only search for such objects.
    pub(crate) is_matched: bool,
}

impl Seen {
    pub(crate) fn new(key: &Key, object: &Object, traits: Traits) -> Self {
        let mut keys: Box<[_]> =
            object.body.entries().map(|(name, value)| [short(name.as_bytes()), short(value)]).collect();
        keys.sort_unstable();
        // Anyone can write a mark, so one counts only if such an owner could have a copy here.
        let is_possible = |owner: &OwnerId| {
            OwnerKind::of_marked(&owner.kind)
                .is_some_and(|it| it.row().namespaced == owner.location.namespace().is_some())
                && owner.location.namespace().map(|it| &**it).into_iter().chain([&*owner.name]).all(is_object_name)
                && (owner.can_own_at(&key.location) || owner.sends_to(&key.location))
        };
        let cause = marks::owner_of(key, &object.metadata).filter(is_possible).unwrap_or_else(|| own_cause(key));
        Self { keys: if keys.len() > MOST_KEYS { Err(combine(keys.iter())) } else { Ok(keys) }, cause, traits }
    }

    /// The digest of these keys, or with `None` of all.
    pub(crate) fn digest(&self, only: Option<&BTreeSet<String>>) -> Digest {
        let only: Option<BTreeSet<_>> = only.map(|names| names.iter().map(|name| short(name.as_bytes())).collect());
        match &self.keys {
            Ok(keys) => combine(keys.iter().filter(|[name, _]| only.as_ref().is_none_or(|it| it.contains(name)))),
            Err(whole) => *whole,
        }
    }
}

/// The cause of a change to an object that no owner writes is the object itself.
pub(crate) fn own_cause(key: &Key) -> OwnerId {
    OwnerId { kind: key.kind.name().to_owned(), location: key.location.clone(), name: key.name.to_string() }
}

fn short(bytes: &[u8]) -> Short {
    let whole = digest(&[bytes]);
    std::array::from_fn(|index| whole[index])
}

fn combine<'a>(keys: impl Iterator<Item = &'a [Short; 2]>) -> Digest {
    digest(&keys.map(|pair| pair.as_flattened()).collect::<Vec<_>>())
}
