//! Copies in which others may keep keys of their own.

use super::content::Content;
use super::foreign::ForeignCopies;
use super::managed_keys::ManagedKeys;
use super::managers::Existing;
use crate::model::object::{Body, listed};

/// How the owner's keys are told from the others.
#[derive(Clone, PartialEq)]
pub(crate) enum SharedKeys {
    ByManager(ManagedKeys),
    /// This annotation lists them.
    Listed(&'static str),
}

impl SharedKeys {
    pub(crate) fn by_manager(
        copies: &ForeignCopies,
        hash_annotation: &'static str,
        earlier_inputs: Vec<String>,
    ) -> Self {
        Self::ByManager(ManagedKeys::new(copies, hash_annotation, earlier_inputs))
    }

    /// What an existing copy should hold: the wanted keys, and those of others.
    pub(super) fn merge(&self, existing: &Existing, wanted: &Content) -> Body {
        if let Self::ByManager(keys) = self {
            return keys.merge(existing, wanted);
        }
        let mut body = self.leftover(existing).unwrap_or_default();
        body.overlay(&wanted.body);
        body
    }

    /// The keys that others keep in a copy. `None` if there are none.
    pub(super) fn leftover(&self, existing: &Existing) -> Option<Body> {
        let mark = match self {
            Self::ByManager(keys) => return keys.leftover(existing),
            Self::Listed(annotation) => existing.object.metadata.annotation(annotation),
        };
        let (own, mut body) = (listed(mark).collect::<std::collections::BTreeSet<_>>(), existing.object.body.clone());
        body.retain(|key| !own.contains(key));
        Some(body).filter(|body| body.entries().next().is_some())
    }
}
