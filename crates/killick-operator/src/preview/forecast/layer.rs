//! The objects that lie over the cluster: those of the files, and what upstream owners are going to write.

use std::collections::BTreeMap;

use jiff::Timestamp;
use killick_api::kinds::group;
use serde_json::Value;

use crate::inputs::files::{Files, api_version};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};

/// Names an object of any kind.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(super) group: String,
    pub(super) kind: String,
    /// Empty for a cluster-scoped object.
    pub(super) namespace: String,
    pub(super) name: String,
}

/// Objects that a plan has looked for. `None` stands for any.
#[derive(Clone)]
pub(super) struct Read {
    pub(super) group: String,
    pub(super) kind: String,
    pub(super) namespace: Option<String>,
    pub(super) name: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Layer {
    /// `None` for an object that is deleted.
    pub(super) objects: BTreeMap<Id, Option<Value>>,
    /// The files have a ServiceAccount, a role or a binding, so an account may be about to get a right that it lacks now.
    pub(super) changes_rights: bool,
}

impl Id {
    pub(super) fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { group: group(api_version).into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn of(key: &Key) -> Self {
        Self::new(api_version(key.kind), key.kind.name(), key.location.stored(), &key.name)
    }

    pub(super) fn key(&self) -> Option<Key> {
        Some(Key::new(self.data_kind()?, &Location::from_stored(&self.namespace), &self.name))
    }

    pub(super) fn data_kind(&self) -> Option<DataKind> {
        DataKind::ALL.into_iter().find(|kind| self.kind == kind.name() && self.group == group(api_version(*kind)))
    }
}

impl From<Id> for Read {
    fn from(Id { group, kind, namespace, name }: Id) -> Self {
        Self { group, kind, namespace: Some(namespace), name: Some(name) }
    }
}

impl Read {
    pub(super) fn covers(&self, id: &Id) -> bool {
        self.name.as_ref().is_none_or(|name| *name == id.name)
            && (&self.kind, &self.group) == (&id.kind, &id.group)
            && self.namespace.as_ref().is_none_or(|it| *it == id.namespace)
    }
}

impl Layer {
    pub(super) fn deletes_namespace(&self, name: &str) -> bool {
        self.objects.get(&Id::new("v1", "Namespace", "", name)) == Some(&None)
    }

    /// Whether the cluster's own object of this ID no longer counts.
    pub(super) fn hides(&self, id: &Id) -> bool {
        self.objects.contains_key(id) || self.deletes_namespace(&id.namespace)
    }

    pub(super) fn covered_by<'a>(&'a self, read: &'a Read) -> impl Iterator<Item = (&'a Id, &'a Option<Value>)> {
        let Read { group, kind, namespace, name } = read.clone();
        let first = Id { group, kind, namespace: namespace.unwrap_or_default(), name: name.unwrap_or_default() };
        // What one read covers is a run of the map, unless its namespace is open.
        let is_in_run = |id: &Id| read.covers(id) || (read.namespace.is_none() && id.kind == read.kind);
        self.objects.range(first..).take_while(move |(id, _)| is_in_run(id)).filter(|(id, _)| read.covers(id))
    }

    /// The part that these reads can see. While that stays the same, so does the plan that made them.
    pub(super) fn seen_by(&self, reads: &[Read]) -> Self {
        let deleted_namespace = |read: &Read| {
            let namespace = Id::new("v1", "Namespace", "", read.namespace.as_ref()?);
            self.objects.get_key_value(&namespace).filter(|(_, object)| object.is_none())
        };
        let seen = reads.iter().flat_map(|read| self.covered_by(read).chain(deleted_namespace(read)));
        Self { objects: seen.map(|(id, object)| (id.clone(), object.clone())).collect(), changes_rights: false }
    }

    /// Its Secrets, ConfigMaps and ClusterTrustBundles. `None` for one that is deleted.
    pub(crate) fn data(&self) -> Vec<(Key, Option<Object>)> {
        let files = self.files(Timestamp::now());
        self.objects.keys().filter_map(Id::key).map(|key| (key.clone(), files.object(&key).ok().flatten())).collect()
    }

    pub(super) fn files(&self, now: Timestamp) -> Files {
        let mut files = Files::new(&[], "", now);
        self.objects.values().flatten().cloned().for_each(|manifest| files.add(manifest));
        files
    }
}
