//! Copies in which others may keep keys of their own, as trust-manager allows. `managedFields` says whose each key is.

use serde_json::Value;

use super::content::Content;
use super::foreign::ForeignCopies;
use super::managers::{Existing, keys_of_others, writers};
use crate::model::editor::KILLICK;
use crate::model::object::Body;

#[derive(Clone, PartialEq)]
pub(crate) struct SharedKeys {
    /// The field managers whose keys are the owner's.
    managers: Vec<&'static str>,
    /// The annotation in which the other tool keeps a hash of what it made the copy from.
    hash_annotation: &'static str,
}

impl SharedKeys {
    pub(crate) fn new(copies: &ForeignCopies, hash_annotation: &'static str) -> Self {
        Self { managers: copies.managers(), hash_annotation }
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
        let has_same_hash =
            object.metadata.annotations.get(self.hash_annotation) == wanted.annotations.get(self.hash_annotation);
        for (key, ours) in &wanted.body.binary {
            // The other tool salts its JKS and PKCS#12 truststores at random, so their bytes never equal killick's.
            // Keep such a store if the hash annotation shows that it was made from the same input. PEM is never kept
            // this way, and the first byte tells the two store formats apart.
            let is_same_store = |theirs: &&Vec<u8>| {
                has_same_hash
                    && !ours.starts_with(b"-----")
                    && theirs.first() == ours.first()
                    && self.was_written_with_the_hash(key, managed_fields)
            };
            body.binary.insert(key.clone(), object.body.binary.get(key).filter(is_same_store).unwrap_or(ours).clone());
        }
        body
    }

    /// The keys that others keep in a copy. `None` if there are none.
    pub(super) fn leftover(&self, existing: &Existing) -> Option<Body> {
        Some(keys_of_others(existing, &self.managers)).filter(|body| body.entries().next().is_some())
    }

    /// Whether one field manager, other than killick, wrote both `key` and the hash annotation. Whoever edits a
    /// truststore later becomes its manager, and the hash then no longer describes it.
    fn was_written_with_the_hash(&self, key: &str, managed_fields: &Value) -> bool {
        let field = format!("f:{}", self.hash_annotation);
        let wrote_hash = |entry: &Value| entry["fieldsV1"]["f:metadata"]["f:annotations"].get(&field).is_some();
        writers(key, managed_fields).any(|entry| entry["manager"] != KILLICK && wrote_hash(entry))
    }
}
