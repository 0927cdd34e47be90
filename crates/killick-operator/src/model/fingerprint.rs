//! Stands in for an object's data in memory: enough to tell whether it has changed, and in which keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA256};

use super::object::Body;

/// A SHA-256. It must never be stored in the cluster or logged, where it would let values be guessed.
pub(crate) type Digest = [u8; 32];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint {
    type_or_signer: Box<str>,
    keys: Box<[(Box<str>, Digest)]>,
    /// The length of all values together.
    pub(crate) bytes: usize,
}

pub(crate) fn digest(parts: &[&[u8]]) -> Digest {
    let (mut hash, mut digest) = (Context::new(&SHA256), Digest::default());
    parts.iter().for_each(|part| hash.update(part));
    digest.copy_from_slice(hash.finish().as_ref());
    digest
}

impl Fingerprint {
    pub(crate) fn of(body: &Body) -> Arc<Self> {
        // The same bytes under `data` and under `binaryData` are not the same ConfigMap.
        let key = |(key, value): (&str, &[u8])| (key.into(), digest(&[&[body.text.contains_key(key).into()], value]));
        let (keys, bytes) = (body.entries().map(key).collect(), body.entries().map(|(_, value)| value.len()).sum());
        Arc::new(Self { type_or_signer: body.type_or_signer.as_str().into(), keys, bytes })
    }

    /// Equal for equal fingerprints, and for no others.
    pub(crate) fn digest(&self) -> Digest {
        let keys = self.keys.iter().flat_map(|(key, value)| [key.as_bytes(), b"\0", value]);
        let type_or_signer = digest(&[self.type_or_signer.as_bytes()]);
        digest(&[&type_or_signer[..]].into_iter().chain(keys).collect::<Vec<_>>())
    }

    /// Whether it has each key of `other` with the same value and, unless `allows_more`, no other key.
    pub(crate) fn has_keys_of(&self, other: &Self, allows_more: bool) -> bool {
        let own = || self.keys.iter().collect::<BTreeSet<_>>();
        self.keys == other.keys || (allows_more && own().is_superset(&other.keys.iter().collect()))
    }

    /// The keys that were added, removed or given another value. `None` is an object that does not exist.
    pub(crate) fn changed_keys(before: Option<&Self>, after: Option<&Self>) -> BTreeSet<String> {
        let [before, after] = [before, after].map(|it| BTreeMap::from_iter(it.iter().flat_map(|it| it.keys.clone())));
        let all = before.keys().chain(after.keys());
        all.filter(|key| before.get(*key) != after.get(*key)).map(ToString::to_string).collect()
    }
}
