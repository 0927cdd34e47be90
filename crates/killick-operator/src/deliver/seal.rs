//! What a leader leaves behind so that the next need not read a large bundle's copies again.
//!
//! A seal says that the copies with certain UIDs and resourceVersions all hold the same data. It says nothing of what that
//! is: the next leader reads one of them. A copy that anyone has written since has another resourceVersion.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ledger::copies::CachedCopy;
use crate::model::fingerprint::digest;
use crate::model::object::Key;

/// The copies are spread over this many parts by namespace, so that one change leaves the other parts sealed.
const PARTS: u8 = 32;

/// For the copies of one owner that have one kind and name.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Seal {
    /// The size of all the copies. It comes first, so that seals sort by it.
    #[serde(skip)]
    pub(super) bytes: usize,
    /// As `Kind NAME`.
    pub(crate) owner: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    /// How many keys the data has. A drop-in's copy may also have keys of others, and then cannot stand for the rest.
    pub(super) keys: usize,
    /// The digest of each part that has a copy.
    pub(super) parts: Vec<String>,
}

/// The copies of each part, under its digest. `copies` must be in the order of their keys.
pub(super) fn parts<'a>(copies: impl Iterator<Item = (&'a Key, &'a CachedCopy)>) -> BTreeMap<String, Vec<&'a Key>> {
    let mut parts = BTreeMap::<u8, (Vec<u8>, Vec<&Key>)>::new();
    for (key, copy) in copies {
        let part =
            key.location.stored().bytes().fold(0_u8, |sum, byte| sum.wrapping_mul(13).wrapping_add(byte)) % PARTS;
        let (versions, keys) = parts.entry(part).or_default();
        versions.extend(copy.uid.as_bytes().iter().chain(&copy.version.to_be_bytes()));
        keys.push(key);
    }
    let start = |versions: &[u8]| digest(&[versions])[..8].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
    parts.into_values().map(|(versions, keys)| (format!("{:016x}", start(&versions)), keys)).collect()
}
