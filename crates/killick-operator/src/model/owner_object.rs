//! One version of an object that killick serves.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use killick_api::kinds::{OwnerKind, Row};
use killick_api::{labels, reasons};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::location::Location;
use super::object::Object;
use super::owner::Identity;
use super::problem::Problem;
use crate::model::owner::OwnerId;

/// Its fields stay text until they are asked for, which keeps thousands of them small, and a malformed one harmless.
pub(crate) struct OwnerObject {
    pub(crate) owner: Identity,
    /// Its body is empty.
    pub(crate) header: Object,
    fields: Vec<(String, Box<RawValue>)>,
}

impl OwnerObject {
    pub(crate) fn parse(kind: OwnerKind, json: &[u8]) -> serde_json::Result<Self> {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(json)?;
        let mut header = Object::from_metadata(fields.remove("metadata").map_or("{}", RawValue::get))?;
        if header.metadata.annotations.remove(crate::model::object::LAST_APPLIED).is_some() {
            // A map keeps its allocation when it is emptied.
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
            generation: if kind.row().status_subresource { header.generation } else { 0 },
            fields_hash: hasher.finish(),
            instance: header.metadata.label(labels::INSTANCE).map(str::to_owned),
        };
        let fields = fields.into_iter().filter(|(name, _)| name != "apiVersion" && name != "kind");
        Ok(Self { owner, header, fields: fields.map(|(name, value)| (name, value.to_owned())).collect() })
    }

    /// `namespace` is for a manifest that needs one and names none.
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

    /// The spec of one of killick's own kinds. With the policies off, the server stores fields that it does not know,
    /// so this refuses them. A selector with no term is only reported, as the second value: such a spec delivers
    /// nothing, but still says which copies are no longer wanted.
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

    /// Whether nothing differs that a plan may depend on.
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        self.owner == other.owner && self.header.metadata == other.header.metadata
    }
}
