//! Whole objects in little memory, for a command that must hold every copy of a cluster. Equal data and equal metadata
//! are held once.

use std::collections::HashMap;
use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use serde_json::value::RawValue;

use super::ledger::copies::{CachedCopy, Sharing};
use super::managers::Existing;
use super::marks;
use crate::model::fingerprint::Fingerprint;
use crate::model::object::{Body, Key, Metadata, Object};

/// It lacks only the long annotations that others have added.
#[derive(Clone)]
pub(crate) struct Compact {
    pub(super) copy: CachedCopy,
    pub(crate) body: Arc<Body>,
    /// Kept only where a decision can depend on them, which is never for a copy of one of killick's own kinds.
    managed_fields: Option<Arc<RawValue>>,
}

#[derive(Default)]
pub(crate) struct Compactor {
    sharing: Sharing,
    bodies: HashMap<Arc<Fingerprint>, Arc<Body>>,
}

impl Compactor {
    pub(crate) fn compact(
        &mut self,
        key: &Key,
        object: Object,
        managed_fields: impl FnOnce() -> Option<Box<RawValue>>,
    ) -> Compact {
        let fingerprint = Fingerprint::of(&object.body);
        let mut copy = CachedCopy::new(&object, Some((fingerprint.clone(), object.immutable)));
        self.sharing.share(&mut copy);
        let kind = marks::owner_of(key, &object.metadata).and_then(|owner| OwnerKind::of_marked(&owner.kind));
        let managed_fields =
            if kind.is_some_and(OwnerKind::is_native) { None } else { managed_fields().map(Arc::from) };
        let body = self.bodies.entry(fingerprint).or_insert_with(|| Arc::new(object.body)).clone();
        Compact { copy, body, managed_fields }
    }
}

impl Compact {
    /// As the cache keeps it: see [`marks::cached`].
    pub(crate) fn metadata(&self) -> &Metadata {
        &self.copy.metadata
    }

    pub(crate) fn object(&self, key: &Key) -> Object {
        let CachedCopy { uid, version, deleting, metadata, holds, created, .. } = &self.copy;
        Object {
            location: key.location.clone(),
            name: key.name.to_string(),
            uid: uid.to_string(),
            version: *version,
            created: *created,
            deleting: *deleting,
            metadata: marks::uncached(Metadata::clone(metadata), &key.location),
            immutable: holds.as_ref().is_some_and(|(_, immutable)| *immutable),
            body: Body::clone(&self.body),
            ..Object::default()
        }
    }

    pub(super) fn existing(&self, key: &Key) -> Existing {
        let managed_fields = self.managed_fields.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
        Existing { object: self.object(key), managed_fields: managed_fields.unwrap_or_default() }
    }
}
