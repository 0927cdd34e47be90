//! The objects that killick serves, as their copies and its requests name them.

use std::fmt;

use killick_api::Owner;
use killick_api::kinds::{OwnerKind, marked_kind};

use super::location::Location;
use super::object::OwnerReference;
use super::resource::Resource;

/// An owner by name, which outlasts its UID across a restore from backup.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OwnerId {
    /// As [`OwnerKind::marked`].
    pub(crate) kind: String,
    pub(crate) location: Location,
    pub(crate) name: String,
}

impl OwnerId {
    pub(crate) fn new(kind: OwnerKind, location: &Location, name: &str) -> Self {
        Self { kind: kind.marked(), location: location.clone(), name: name.to_owned() }
    }

    pub(crate) fn mark(&self, target: &str) -> String {
        Owner::new(&self.kind, self.location.stored(), &self.name, target).to_string()
    }

    /// Whether an object at `location` can have an ownerReference to this owner: none leads to another namespace.
    pub(crate) fn can_own_at(&self, location: &Location) -> bool {
        self.location == Location::Cluster || self.location == *location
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

/// One incarnation of an owner, at one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) kind: OwnerKind,
    pub(crate) id: OwnerId,
    /// Empty for an object that is only in a file.
    pub(crate) uid: String,
    /// 0 for a kind with no status subresource, where writing the status raises it too.
    pub(crate) generation: i64,
    /// Stands in for the generation of such a kind. It can be a hash of Secret data, so it is never stored.
    pub(crate) fields_hash: u64,
    pub(crate) instance: Option<String>,
}

impl Identity {
    pub(crate) fn path(&self) -> String {
        Resource::of(self.kind).object(&self.id.location, &self.id.name)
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
