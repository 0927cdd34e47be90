//! What is remembered of each copy: never its data.

use std::collections::HashSet;
use std::sync::Arc;

use crate::deliver::marks;
use crate::deliver::order::{Order, Output};
use crate::model::object::{Digest, Key, LAST_APPLIED, Metadata, Object};

/// Others' annotations are kept up to this length, so that an update needs no read.
const LONGEST_KEPT: usize = 256;

#[derive(Clone)]
pub(crate) struct CachedCopy {
    pub(crate) uid: Box<str>,
    pub(crate) version: u64,
    pub(crate) deleting: bool,
    pub(crate) metadata: Arc<Metadata>,
    /// Some annotations were left out of `marks`, so an update that is built on them would lose those.
    pub(crate) abridged: bool,
    /// Its content and whether it is immutable. Known only of a version that killick has written or read.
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

    /// Whether it is known to be all that the order asks.
    pub(crate) fn is_right(&self, key: &Key, order: &Order, output: Option<&Output>) -> bool {
        let content = output.and_then(|output| output.content.as_deref());
        content.is_none_or(|content| self.holds.is_some_and(|(digest, frozen)| content.is_held_by(&digest, frozen)))
            && marks::wanted(&self.metadata, key, order, output) == *self.metadata
    }
}

/// Lets all copies with the same marks share them.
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
