//! Who shares a budget.

use std::sync::Arc;

use super::owner::OwnerId;

/// All the owners of a namespace count as one, or a tenant could enlarge their share by making more of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Party {
    Namespace(Arc<str>),
    /// A cluster-scoped owner.
    Owner(Arc<OwnerId>),
}

impl Party {
    pub(crate) fn of(owner: &Arc<OwnerId>) -> Self {
        owner.location.namespace().cloned().map_or_else(|| Self::Owner(owner.clone()), Self::Namespace)
    }
}
