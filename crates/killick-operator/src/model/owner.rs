//! The objects that killick serves, as their copies and its requests name them.

use std::fmt;

use killick_api::{API_VERSION, GROUP, Owner, conditions};

use super::object::OwnerReference;
use super::resource::Resource;

/// A kind of object that killick serves: one of its own, or another tool's.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OwnerKind {
    pub(crate) api_version: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) plural: &'static str,
    pub(crate) namespaced: bool,
    /// Without one, status is written with a patch of the object itself.
    pub(crate) status_subresource: bool,
    /// The type of the condition whose changes are Events.
    pub(crate) ready_condition: &'static str,
}

impl OwnerKind {
    pub(crate) const fn native(kind: &'static str, plural: &'static str, namespaced: bool) -> Self {
        let (api_version, ready_condition) = (API_VERSION, conditions::READY);
        Self { api_version, kind, plural, namespaced, status_subresource: true, ready_condition }
    }

    pub(crate) fn is_native(&self) -> bool {
        group(self.api_version) == GROUP
    }

    pub(crate) fn resource(&self) -> Resource {
        Resource::new(self.api_version, self.plural)
    }

    /// The kind as the owner mark spells it.
    pub(crate) fn marked(&self) -> String {
        marked_kind(self.api_version, self.kind)
    }

    pub(crate) fn id(&self, namespace: &str, name: &str) -> OwnerId {
        OwnerId { kind: self.marked(), namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

pub(crate) fn group(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

fn marked_kind(api_version: &str, kind: &str) -> String {
    match group(api_version) {
        GROUP => kind.to_owned(),
        group => format!("{kind}.{group}"),
    }
}

/// An owner by name, which outlasts its UID across a restore from backup.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OwnerId {
    /// As [`OwnerKind::marked`].
    pub(crate) kind: String,
    /// Empty for a cluster-scoped owner.
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl OwnerId {
    pub(crate) fn mark(&self, target: &str) -> String {
        Owner::new(&self.kind, &self.namespace, &self.name, target).to_string()
    }

    /// Whether `reference`, found on an object in `namespace`, names this owner under any UID.
    pub(crate) fn is_named_by(&self, reference: &OwnerReference, namespace: &str) -> bool {
        self.name == reference.name
            && (self.namespace.is_empty() || self.namespace == namespace)
            && self.kind == marked_kind(&reference.api_version, &reference.kind)
    }
}

impl From<Owner> for OwnerId {
    fn from(Owner { kind, namespace, name, .. }: Owner) -> Self {
        Self { kind, namespace, name }
    }
}

impl fmt::Display for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// One incarnation of an owner, at one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) kind: &'static OwnerKind,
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
        self.kind.resource().object(&self.id.namespace, &self.id.name)
    }

    pub(crate) fn reference(&self) -> OwnerReference {
        OwnerReference {
            api_version: self.kind.api_version.to_owned(),
            kind: self.kind.kind.to_owned(),
            name: self.id.name.clone(),
            uid: self.uid.clone(),
            controller: Some(true),
            block_owner_deletion: Some(true),
        }
    }
}
