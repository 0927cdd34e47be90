//! What the ledger caches of each copy: its metadata and a digest, and never its data.

use std::collections::HashSet;
use std::sync::Arc;

use crate::deliver::marks;
use crate::deliver::order::{Order, Output};
use crate::model::object::{Digest, Key, LAST_APPLIED, Metadata, Object};

/// Annotations that others added are cached if their values are at most this long. An update must send them back, so a
/// copy with a longer one is read first.
const LONGEST_KEPT: usize = 256;

#[derive(Clone)]
pub(crate) struct CachedCopy {
    pub(crate) uid: Box<str>,
    pub(crate) version: u64,
    pub(crate) deleting: bool,
    pub(crate) metadata: Arc<Metadata>,
    /// Some annotations were left out of `metadata`, so an update that is built from it would erase them.
    pub(crate) abridged: bool,
    /// The digest of its data, and whether it is immutable. Watches show only metadata, so this is known only for a
    /// resourceVersion that killick has written or read whole.
    pub(crate) holds: Option<(Digest, bool)>,
}

impl CachedCopy {
    pub(crate) fn new(object: &Object, holds: Option<(Digest, bool)>) -> Self {
        let mut metadata = object.metadata.clone();
        metadata.annotations.retain(|key, value| {
            (value.len() <= LONGEST_KEPT && key != LAST_APPLIED) || marks::is_own_annotation(key, &object.metadata)
        });
        Self {
            uid: object.uid.as_str().into(),
            version: object.version,
            deleting: object.deleting,
            abridged: metadata.annotations.len() != object.metadata.annotations.len(),
            metadata: Arc::new(metadata),
            holds,
        }
    }

    /// Whether the cache shows that the copy has the content and the metadata that the order asks for.
    pub(crate) fn is_right(&self, key: &Key, order: &Order, output: Option<&Output>) -> bool {
        let content = output.and_then(|output| output.content.as_deref());
        content.is_none_or(|content| self.holds.is_some_and(|(digest, frozen)| content.is_held_by(&digest, frozen)))
            && marks::wanted(&self.metadata, key, order, output) == *self.metadata
    }
}

/// Interns `Metadata`, so that all copies with the same metadata share one allocation.
#[derive(Default)]
pub(crate) struct SharedMetadata {
    known: HashSet<Arc<Metadata>>,
    sweep_at: usize,
}

impl SharedMetadata {
    pub(crate) fn share(&mut self, metadata: &mut Arc<Metadata>) {
        if let Some(known) = self.known.get(metadata) {
            *metadata = known.clone();
            return;
        }
        if self.known.len() >= self.sweep_at {
            self.known.retain(|metadata| Arc::strong_count(metadata) > 1);
            self.sweep_at = 2 * self.known.len() + 16;
        }
        self.known.insert(metadata.clone());
    }
}
