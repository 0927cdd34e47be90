//! What the ledger caches of each copy: its metadata and a digest, and never its data.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use killick_api::dialect::Dialect;

use crate::deliver::content::Content;
use crate::deliver::marks;
use crate::deliver::order::{Order, Output};
use crate::model::editor::Editor;
use crate::model::fingerprint::Fingerprint;
use crate::model::location::Location;
use crate::model::object::{Key, KeyParts, LAST_APPLIED, Metadata, Object};
use crate::model::uid::Uid;

/// Annotations that others added are cached if their values are at most this long. An update must send them back, so a
/// copy with a longer one is read first.
const LONGEST_KEPT: usize = 256;

#[derive(Clone)]
pub(crate) struct CachedCopy {
    pub(crate) uid: Uid,
    pub(crate) version: u64,
    pub(crate) deleting: bool,
    pub(crate) metadata: Arc<Metadata>,
    /// Some annotations were left out of `metadata`, so an update that is built from it would erase them.
    pub(crate) abridged: bool,
    /// The digest of its data, and whether it is immutable. Watches show only metadata, so this is known only for a
    /// resourceVersion that killick has written or read whole.
    pub(crate) holds: Option<(Arc<Fingerprint>, bool)>,
    pub(crate) created: i64,
    /// Whoever has edited it since killick wrote it.
    pub(crate) editor: Option<Box<Editor>>,
}

impl CachedCopy {
    pub(crate) fn new(object: &Object, holds: Option<(Arc<Fingerprint>, bool)>) -> Self {
        let mut metadata = marks::cached(object.metadata.clone(), &object.location);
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
            created: object.created,
            editor: object.editor.clone().map(Box::new),
        }
    }

    /// From an object that was read with its data.
    pub(crate) fn whole(object: &Object) -> Self {
        Self::new(object, Some((Fingerprint::of(&object.body), object.immutable)))
    }

    /// Whether the cache shows that the copy has the content and the metadata that the order asks for.
    pub(crate) fn is_right(&self, key: &Key, order: &Order, output: Option<&Output>) -> bool {
        let content = output.and_then(|output| output.content.as_deref());
        let is_held = |content: &Content, (held, frozen): &(Arc<Fingerprint>, bool)| match output
            .is_some_and(|it| it.on_request)
        {
            true => held.has_keys_of(&content.fingerprint, order.owner.kind.dialect() != Some(Dialect::Reflector)),
            false => content.is_held_by(held, *frozen),
        };
        content.is_none_or(|content| self.holds.as_ref().is_some_and(|holds| is_held(content, holds)))
            && marks::cached(marks::wanted(&self.metadata, key, order, output), &key.location) == *self.metadata
    }
}

/// Lets all copies with equal metadata, data, names or namespaces keep one value between them.
#[derive(Default)]
pub(crate) struct Sharing {
    metadata: Interner<Metadata>,
    fingerprints: Interner<Fingerprint>,
    names: Interner<str>,
}

impl Sharing {
    pub(crate) fn share(&mut self, copy: &mut CachedCopy) {
        self.metadata.share(&mut copy.metadata);
        copy.holds.iter_mut().for_each(|(fingerprint, _)| self.fingerprints.share(fingerprint));
    }

    pub(crate) fn key(&mut self, key: &Key) -> Key {
        let (mut location, mut name) = (key.location.clone(), key.name.clone());
        self.names.share(&mut name);
        if let Location::Namespace(namespace) = &mut location {
            self.names.share(namespace);
        }
        KeyParts { location, kind: key.kind, name }.into()
    }
}

struct Interner<T: ?Sized> {
    known: HashSet<Arc<T>>,
    sweep_at: usize,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { known: HashSet::new(), sweep_at: 0 }
    }
}

impl<T: Eq + Hash + ?Sized> Interner<T> {
    fn share(&mut self, value: &mut Arc<T>) {
        if let Some(known) = self.known.get(value) {
            *value = known.clone();
            return;
        }
        if self.known.len() >= self.sweep_at {
            self.known.retain(|known| Arc::strong_count(known) > 1);
            self.sweep_at = 2 * self.known.len() + 16;
        }
        self.known.insert(value.clone());
    }
}
