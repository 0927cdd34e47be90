//! How an owner is identified: in the marks on its copies, and in request paths.

use std::fmt;

use killick_api::Owner;
use killick_api::dialect::Dialect;
use killick_api::kinds::{OwnerKind, marked_kind};

use super::location::Location;
use super::object::OwnerReference;
use super::resource::Resource;

/// An owner's kind, namespace and name. Unlike its UID, these stay the same across a restore from backup.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OwnerId {
    /// As the owner annotation spells it: see [`OwnerKind::marked`].
    pub(crate) kind: String,
    pub(crate) location: Location,
    pub(crate) name: String,
}

impl OwnerId {
    pub(crate) fn new(kind: OwnerKind, location: &Location, name: &str) -> Self {
        Self { kind: kind.marked(), location: location.clone(), name: name.to_owned() }
    }

    /// The value of the owner annotation on this owner's copy named `target`.
    pub(crate) fn mark(&self, target: &str) -> String {
        Owner::new(&self.kind, self.location.stored(), &self.name, target).to_string()
    }

    /// Whether an object at `location` can have an ownerReference to this owner. Kubernetes allows one only to a
    /// cluster-scoped owner, or to one in the same namespace.
    pub(crate) fn can_own_at(&self, location: &Location) -> bool {
        self.location == Location::Cluster || self.location == *location
    }

    /// Whether a copy of this owner's at `location` was sent there from another namespace.
    pub(crate) fn sends_to(&self, location: &Location) -> bool {
        !self.can_own_at(location) && OwnerKind::of_marked(&self.kind).is_some_and(OwnerKind::sends)
    }

    /// Set for a Secret or ConfigMap that has a tool's annotations.
    pub(crate) fn dialect(&self) -> Option<Dialect> {
        Dialect::ALL.into_iter().find(|dialect| self.kind.ends_with(dialect.domain()))
    }

    /// Whether `reference`, found on an object at `location`, names this owner under any UID.
    pub(crate) fn is_named_by(&self, reference: &OwnerReference, location: &Location) -> bool {
        self.name == reference.name
            && self.can_own_at(location)
            && self.kind == marked_kind(&reference.api_version, &reference.kind)
    }
}

impl From<Owner> for OwnerId {
    fn from(Owner { kind, namespace, name, .. }: Owner) -> Self {
        Self { kind, location: Location::from_stored(&namespace), name }
    }
}

impl fmt::Display for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.location.qualify(&self.name))
    }
}

/// An owner with its UID and generation, so it differs once the owner is recreated or its spec is edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) kind: OwnerKind,
    pub(crate) id: OwnerId,
    /// Empty for an object that is only in a file.
    pub(crate) uid: String,
    /// In seconds since 1970.
    pub(crate) created: i64,
    /// Always 0 for a kind with no status subresource, where each status write raises `metadata.generation` too.
    pub(crate) generation: i64,
    /// For such a kind, a hash of the top-level fields but `metadata` and `status`, which shows an edit as the
    /// generation would. Those fields can hold Secret data, so the hash is never stored in the cluster.
    ///
    /// For an annotated source, see [`source_hash`](super::owner_object::source_hash).
    pub(crate) fields_hash: u64,
    /// The value of its label `killick.dev/instance`.
    pub(crate) instance: Option<String>,
}

impl Identity {
    pub(crate) fn path(&self) -> String {
        Resource::of(self.kind).object(&self.id.location, &self.id.name)
    }

    /// How killick's commands are told of it: `KIND/NAME`, with `-n` if it has a namespace.
    pub(crate) fn argument(&self) -> String {
        let namespace = self.id.location.namespace().map(|name| format!(" -n {name}")).unwrap_or_default();
        format!("{}/{}{namespace}", self.kind.argument(), self.id.name)
    }

    pub(crate) fn reference(&self) -> OwnerReference {
        OwnerReference {
            api_version: self.kind.row().api_version.to_owned(),
            kind: self.kind.row().name.to_owned(),
            name: self.id.name.clone(),
            uid: self.uid.clone(),
            controller: Some(true),
            block_owner_deletion: Some(true),
        }
    }
}
