//! Copies in which others may keep keys of their own, as trust-manager allows. `managedFields` says whose each key is.

use std::cell::LazyCell;

use killick_pki::{Profile, sha256_hex};
use serde_json::Value;

use super::content::Content;
use super::foreign::ForeignCopies;
use super::managers::{Existing, keys_of_others, writers};
use crate::model::editor::KILLICK;
use crate::model::object::Body;

const PEM: &[u8] = b"-----";

#[derive(Clone, PartialEq)]
pub(crate) struct ManagedKeys {
    /// The field managers whose keys are the owner's.
    managers: Vec<&'static str>,
    /// The annotation in which the other tool keeps a hash of what it made the copy from.
    hash_annotation: &'static str,
    /// What earlier releases of the tool hashed after the PEM, for each kind of copy.
    earlier_inputs: Vec<String>,
}

impl ManagedKeys {
    pub(super) fn new(copies: &ForeignCopies, hash_annotation: &'static str, earlier_inputs: Vec<String>) -> Self {
        Self { managers: copies.managers(), hash_annotation, earlier_inputs }
    }

    /// What an existing copy should hold: the wanted keys, and those of others.
    pub(super) fn merge(&self, existing: &Existing, wanted: &Content) -> Body {
        let mut body = keys_of_others(existing, &self.managers);
        for (key, _) in wanted.body.entries() {
            body.text.remove(key);
            body.binary.remove(key);
        }
        body.text.extend(wanted.body.text.clone());
        let Existing { object, managed_fields } = existing;
        let has_same_hash = LazyCell::new(|| {
            object.metadata.annotation(self.hash_annotation).is_some_and(|hash| self.describes(hash, wanted))
        });
        for (key, ours) in &wanted.body.binary {
            // The other tool salts its JKS and PKCS#12 truststores at random, so their bytes never equal killick's.
            // Keep such a store if the hash annotation shows that it was made from the same input. PEM is never kept
            // this way. The first byte tells the two store formats apart, and not every hash covers the profile.
            let is_same_store = |theirs: &&Vec<u8>| {
                !ours.starts_with(PEM)
                    && (theirs.first(), Profile::of(theirs)) == (ours.first(), Profile::of(ours))
                    && *has_same_hash
                    && self.was_written_with_the_hash(key, managed_fields)
            };
            body.binary.insert(key.clone(), object.body.binary.get(key).filter(is_same_store).unwrap_or(ours).clone());
        }
        body
    }

    /// Whether some release of the other tool gives `wanted` this hash.
    fn describes(&self, hash: &str, wanted: &Content) -> bool {
        let pem =
            wanted.body.entries().map(|(_, value)| value).find(|value| value.starts_with(PEM)).unwrap_or_default();
        wanted.annotations.get(self.hash_annotation).is_some_and(|current| current == hash)
            || self.earlier_inputs.iter().any(|rest| sha256_hex(&[pem, rest.as_bytes()].concat()) == hash)
    }

    /// The keys that others keep in a copy. `None` if there are none.
    pub(super) fn leftover(&self, existing: &Existing) -> Option<Body> {
        Some(keys_of_others(existing, &self.managers)).filter(|body| body.entries().next().is_some())
    }

    /// Whether one field manager, other than killick's own, wrote both `key` and the hash annotation. Whoever edits a
    /// truststore later becomes its manager, and the hash then no longer describes it.
    fn was_written_with_the_hash(&self, key: &str, managed_fields: &Value) -> bool {
        let field = format!("f:{}", self.hash_annotation);
        let wrote_hash = |entry: &Value| entry["fieldsV1"]["f:metadata"]["f:annotations"].get(&field).is_some();
        writers(key, managed_fields).any(|entry| entry["manager"] != KILLICK && wrote_hash(entry))
    }
}
