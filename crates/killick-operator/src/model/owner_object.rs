//! One version of an object that killick serves.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use killick_api::annotations::APPROVE_REMOVAL;
use killick_api::kinds::{OwnerKind, Row};
use killick_api::{labels, reasons};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::location::Location;
use super::object::{Metadata, Object};
use super::owner::{Identity, OwnerId};
use super::problem::Problem;

/// The top-level fields stay raw JSON until they are asked for. That keeps thousands of owners small in memory, and a
/// malformed spec fails only its own plan and not the watch.
pub(crate) struct OwnerObject {
    pub(crate) owner: Identity,
    /// The owner's `metadata`. The `body` of this `Object` is empty.
    pub(crate) header: Object,
    fields: Vec<(String, Box<RawValue>)>,
}

/// Changes with whatever decides where an annotated source's copies go. `None` is a source that does not exist.
pub(crate) fn source_hash(kind: OwnerKind, metadata: Option<&Metadata>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let read = metadata.map(|it| Vec::from_iter(it.annotations.iter().filter(|(key, _)| is_read(kind, key))));
    (read, metadata.map(|it| it.label(labels::INSTANCE))).hash(&mut hasher);
    hasher.finish()
}

fn is_read(kind: OwnerKind, annotation: &str) -> bool {
    kind.dialect().is_some_and(|it| it.of_sources().contains(&annotation) || annotation == it.request())
}

impl OwnerObject {
    pub(crate) fn parse(kind: OwnerKind, json: &[u8]) -> serde_json::Result<Self> {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(json)?;
        let mut header = Object::from_metadata(fields.remove("metadata").map_or("{}", RawValue::get))?;
        if kind.dialect().is_some() {
            return Ok(Self::of_source(kind, header, fields.remove("status").map(ToOwned::to_owned)));
        }
        if header.metadata.annotations.remove(crate::model::object::LAST_APPLIED).is_some() {
            // Rebuild the map to free its memory: a `BTreeMap` keeps its node when the last entry is removed.
            header.metadata.annotations = std::mem::take(&mut header.metadata.annotations).into_iter().collect();
        }
        let mut hasher = DefaultHasher::new();
        for (name, value) in fields.iter().filter(|(name, _)| !kind.row().status_subresource && *name != "status") {
            (name, value.get()).hash(&mut hasher);
        }
        let owner = Identity {
            kind,
            id: OwnerId::new(kind, &header.location, &header.name),
            uid: header.uid.clone(),
            created: header.created,
            generation: if kind.row().status_subresource { header.generation } else { 0 },
            fields_hash: hasher.finish(),
            instance: header.metadata.label(labels::INSTANCE).map(str::to_owned),
        };
        let fields = fields.into_iter().filter(|(name, _)| name != "apiVersion" && name != "kind");
        Ok(Self { owner, header, fields: fields.map(|(name, value)| (name, value.to_owned())).collect() })
    }

    /// The owner that an annotated source stands for. It keeps nothing else of the source, and never counts as being
    /// deleted, since its copies go only once it is gone.
    pub(crate) fn of_source(kind: OwnerKind, source: Object, status: Option<Box<RawValue>>) -> Self {
        let Object { location, name, uid, version, metadata: Metadata { mut labels, mut annotations, .. }, .. } =
            source;
        labels.retain(|key, _| key == labels::INSTANCE);
        annotations.retain(|key, _| key == APPROVE_REMOVAL || is_read(kind, key));
        let metadata = Metadata { labels, annotations, ..Metadata::default() };
        let owner = Identity {
            kind,
            id: OwnerId::new(kind, &location, &name),
            uid: uid.clone(),
            created: 0,
            generation: 0,
            fields_hash: source_hash(kind, Some(&metadata)),
            instance: metadata.label(labels::INSTANCE).map(str::to_owned),
        };
        let header = Object { location, name, uid, version, metadata, ..Object::default() };
        Self { owner, header, fields: status.map(|it| ("status".to_owned(), it)).into_iter().collect() }
    }

    /// Parses a manifest from a file. `namespace` is the default, for a namespaced kind whose manifest names none.
    pub(crate) fn from_manifest(kind: OwnerKind, manifest: &Value, namespace: &str) -> serde_json::Result<Self> {
        let mut object = Self::parse(kind, manifest.to_string().as_bytes())?;
        if !kind.row().namespaced || object.header.location == Location::Cluster {
            object.header.location =
                if kind.row().namespaced { Location::within(namespace) } else { Location::Cluster };
            object.owner.id.location.clone_from(&object.header.location);
        }
        Ok(object)
    }

    /// A top-level field, such as `spec`. An absent one is null.
    pub(crate) fn field<T: DeserializeOwned>(&self, name: &str) -> Result<T, Problem> {
        let json = self.fields.iter().find(|(field, _)| field == name).map_or("null", |(_, json)| json.get());
        serde_json::from_str(json)
            .map_err(|error| Problem::new(reasons::INVALID_SPEC, format!("{name} cannot be read: {error}")))
    }

    /// The spec, read after `edit`. It is for a kind that is read with another kind's type.
    pub(crate) fn edited_spec<T: DeserializeOwned>(&self, edit: impl FnOnce(&mut Value)) -> Result<T, Problem> {
        let mut spec = self.field("spec")?;
        edit(&mut spec);
        serde_json::from_value(spec)
            .map_err(|error| Problem::new(reasons::INVALID_SPEC, format!("spec cannot be read: {error}")))
    }

    /// Validates and parses the spec of one of killick's own kinds. Unknown fields are refused here, because the API
    /// server stores them when the chart's admission policies are off.
    ///
    /// An empty label selector is returned beside the spec and not as an error: such a spec delivers nothing, but still
    /// says which copies are no longer wanted.
    pub(crate) fn spec<T: DeserializeOwned>(&self) -> Result<(T, Option<Problem>), Problem> {
        let Row { api_version, name: kind, .. } = self.owner.kind.row();
        let mut manifest = self.fields()?;
        (manifest["apiVersion"], manifest["kind"]) = (json!(api_version), json!(kind));
        manifest["metadata"] = json!({"name": self.owner.id.name});
        let (empty_selectors, others): (Vec<_>, Vec<_>) =
            killick_api::validate_object(&manifest).into_iter().partition(killick_api::Problem::is_empty_selector);
        Problem::check(&others)?;
        Ok((self.field("spec")?, Problem::check(&empty_selectors).err()))
    }

    /// Every top-level field but `apiVersion`, `kind`, `metadata` and `status`.
    pub(crate) fn fields(&self) -> Result<Value, Problem> {
        let names = self.fields.iter().map(|(name, _)| name).filter(|name| *name != "status");
        names.map(|name| Ok((name.clone(), self.field::<Value>(name)?))).collect()
    }

    /// The status as stored, or the default where there is none that can be read.
    pub(crate) fn status<T: DeserializeOwned + Default>(&self) -> T {
        self.field("status").unwrap_or_default()
    }

    /// The namespaces in which the other tool may have left a copy: a SecretImport's own, or those that the status of
    /// clustersecret.io's kind lists. Empty for any other kind.
    pub(crate) fn namespaces_with_strays(&self) -> Vec<String> {
        if self.owner.kind == OwnerKind::SecretImport {
            return vec![self.owner.id.location.stored().to_owned()];
        }
        serde_json::from_value(self.status::<Value>()["create_fn"]["syncedns"].clone()).unwrap_or_default()
    }

    /// Whether any operator has written its status.
    pub(crate) fn was_served(&self) -> bool {
        let status: Value = self.status();
        !status.is_null() && status["observedGeneration"] != killick_api::NEVER_SERVED
    }

    /// Whether a plan would see both versions as the same: they differ in neither UID, spec nor [`Object::metadata`].
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        self.owner == other.owner && self.header.metadata == other.header.metadata
    }
}
