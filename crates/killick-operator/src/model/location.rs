//! Where an object is, and how far a list reaches. Kubernetes spells "no namespace" and "all namespaces" alike, as an
//! empty name, so a name that is empty by mistake would widen a read to the whole cluster. These types keep them apart.

use std::sync::Arc;

/// Where one object is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    /// In no namespace, as a ClusterTrustBundle or a ClusterSecret is.
    #[default]
    Cluster,
    Namespace(Arc<str>),
}

/// What a list or a watch covers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Extent {
    Everywhere,
    Namespace(Arc<str>),
}

impl Location {
    pub(crate) fn within(namespace: &str) -> Self {
        Self::Namespace(namespace.into())
    }

    /// From an object's `metadata.namespace` or the owner annotation. In both, an empty string means cluster-scoped.
    pub(crate) fn from_stored(namespace: &str) -> Self {
        if namespace.is_empty() { Self::Cluster } else { Self::within(namespace) }
    }

    /// The inverse of [`Self::from_stored`].
    pub(crate) fn stored(&self) -> &str {
        self.namespace().map_or("", |name| name)
    }

    pub(crate) fn namespace(&self) -> Option<&Arc<str>> {
        match self {
            Self::Cluster => None,
            Self::Namespace(name) => Some(name),
        }
    }

    /// The narrowest extent that covers this location. A cluster-scoped kind can only be listed cluster-wide.
    pub(crate) fn extent(&self) -> Extent {
        self.namespace().cloned().map_or(Extent::Everywhere, Extent::Namespace)
    }

    /// `NAMESPACE/NAME`, or `NAME` alone.
    pub(crate) fn qualify(&self, name: &str) -> String {
        self.namespace().map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
    }
}

impl Extent {
    pub(crate) fn covers(&self, location: &Location) -> bool {
        match self {
            Self::Everywhere => true,
            Self::Namespace(name) => location.namespace() == Some(name),
        }
    }
}
