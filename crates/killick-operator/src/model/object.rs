//! Secrets, ConfigMaps and ClusterTrustBundles in one shape, so that one mechanism reads and writes all three.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use k8s_openapi::ByteString;
use killick_api::{annotations, labels};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::editor::{self, Editor};
use super::location::Location;

pub(crate) type Strings = BTreeMap<String, String>;

/// The one key of a ClusterTrustBundle's [`Body::text`].
pub(crate) const TRUST_BUNDLE: &str = "trustBundle";
/// `kubectl apply` stores the whole object in this annotation, a Secret's data included, so it is never cached.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The names in a mark that lists them with commas between.
pub(crate) fn listed(mark: Option<&str>) -> impl Iterator<Item = &str> {
    mark.unwrap_or_default().split_terminator(',')
}

/// A kind of object that killick writes copies as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DataKind {
    /// A ConfigMap.
    ConfigMap,
    /// A Secret.
    Secret,
    /// A ClusterTrustBundle.
    ClusterTrustBundle,
}

impl DataKind {
    pub(crate) const ALL: [Self; 3] = [Self::ConfigMap, Self::Secret, Self::ClusterTrustBundle];

    /// Its `kind`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
            Self::ClusterTrustBundle => "ClusterTrustBundle",
        }
    }

    /// The kind that kubectl would take `text` for.
    pub fn named(text: &str) -> Option<Self> {
        let is_named = |kind: &Self| [kind.name(), kind.plural()].iter().any(|it| it.eq_ignore_ascii_case(text));
        Self::ALL.into_iter().find(is_named).or(text.eq_ignore_ascii_case("cm").then_some(Self::ConfigMap))
    }

    /// Its resource, in URLs and RBAC.
    pub fn plural(self) -> &'static str {
        match self {
            Self::ConfigMap => "configmaps",
            Self::Secret => "secrets",
            Self::ClusterTrustBundle => "clustertrustbundles",
        }
    }
}

/// Names an object, which need not exist. Keys sort by location first, so one namespace's keys form a range in a map.
///
/// It is one pointer, since the ledger holds each copy's key in several maps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(Arc<KeyParts>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KeyParts {
    pub(crate) location: Location,
    pub(crate) kind: DataKind,
    pub(crate) name: Arc<str>,
}

impl Key {
    pub(crate) fn new(kind: DataKind, location: &Location, name: &str) -> Self {
        Self::from(KeyParts { location: location.clone(), kind, name: name.into() })
    }

    pub(crate) fn within(kind: DataKind, namespace: &str, name: &str) -> Self {
        Self::new(kind, &Location::within(namespace), name)
    }

    /// The key of this name, for the same kind and location.
    pub(crate) fn named(&self, name: impl Into<Arc<str>>) -> Self {
        Self::from(KeyParts { location: self.location.clone(), kind: self.kind, name: name.into() })
    }
}

impl From<KeyParts> for Key {
    fn from(parts: KeyParts) -> Self {
        Self(Arc::new(parts))
    }
}

impl std::ops::Deref for Key {
    type Target = KeyParts;

    fn deref(&self) -> &KeyParts {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.location.qualify(&self.name))
    }
}

/// The parts of `metadata` that clients set. They are usually the same for all copies of one owner.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Metadata {
    pub(crate) labels: Strings,
    pub(crate) annotations: Strings,
    pub(crate) owners: Vec<OwnerReference>,
    pub(crate) finalizers: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OwnerReference {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) uid: String,
    pub(crate) controller: Option<bool>,
    pub(crate) block_owner_deletion: Option<bool>,
}

impl Metadata {
    pub(crate) fn controller(&self) -> Option<&OwnerReference> {
        self.owners.iter().find(|owner| owner.controller == Some(true))
    }

    /// Whether it is a placeholder in which killick has written keys. Either mark is enough, or an object that has lost one
    /// would pass for a copy, all of whose keys are killick's.
    pub(crate) fn is_filled(&self) -> bool {
        self.label(labels::MANAGED) == Some(labels::MANAGED_KEYS) || self.annotation(annotations::KEYS).is_some()
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }
}

/// An object's data, with its type or signer. It has no `Debug`, so that Secret values cannot reach a log.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Body {
    /// A Secret's `type`, or a ClusterTrustBundle's `signerName`. The API server refuses an update that changes either.
    pub(crate) type_or_signer: String,
    /// A ConfigMap's `data`, or [`TRUST_BUNDLE`].
    pub(crate) text: Strings,
    /// A Secret's `data`, or a ConfigMap's `binaryData`.
    pub(crate) binary: BTreeMap<String, Vec<u8>>,
}

impl Body {
    pub(crate) fn get(&self, key: &str) -> Option<&[u8]> {
        self.text.get(key).map(String::as_bytes).or_else(|| self.binary.get(key).map(Vec::as_slice))
    }

    /// Its keys, sorted, as a mark lists them.
    pub(crate) fn key_list(&self) -> String {
        let mut keys: Vec<_> = self.entries().map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.join(",")
    }

    /// Sets each key of `other`, whichever map has it now.
    pub(crate) fn overlay(&mut self, other: &Self) {
        self.retain(|key| other.get(key).is_none());
        self.text.extend(other.text.clone());
        self.binary.extend(other.binary.clone());
    }

    pub(crate) fn retain(&mut self, stays: impl Fn(&str) -> bool) {
        self.text.retain(|key, _| stays(key));
        self.binary.retain(|key, _| stays(key));
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let text = self.text.iter().map(|(key, value)| (key.as_str(), value.as_bytes()));
        text.chain(self.binary.iter().map(|(key, value)| (key.as_str(), value.as_slice())))
    }
}

/// An object as the server holds it. Parsed from a metadata-only reply, its body is empty.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Wire")]
pub(crate) struct Object {
    pub(crate) location: Location,
    pub(crate) name: String,
    pub(crate) uid: String,
    /// The resourceVersion, which Kubernetes defines as an integer that grows.
    pub(crate) version: u64,
    pub(crate) generation: i64,
    /// In seconds since 1970. 0 for an object that is only in a file.
    pub(crate) created: i64,
    pub(crate) deleting: bool,
    pub(crate) editor: Option<Editor>,
    pub(crate) metadata: Metadata,
    pub(crate) immutable: bool,
    pub(crate) body: Body,
}

impl Object {
    /// From the `metadata` of an object of any kind.
    pub(crate) fn from_metadata(json: &str) -> serde_json::Result<Self> {
        Ok(Wire { metadata: serde_json::from_str(json)?, ..Wire::default() }.into())
    }

    pub(crate) fn key(&self, kind: DataKind) -> Key {
        Key::new(kind, &self.location, &self.name)
    }

    /// The manifest that creates this object.
    pub(crate) fn manifest(&self, kind: DataKind, api_version: &str) -> Value {
        let Self { metadata, body, .. } = self;
        let binary: BTreeMap<_, _> = body.binary.iter().map(|(key, value)| (key, STANDARD.encode(value))).collect();
        let given = without_empty_fields(json!({
            "name": self.name, "namespace": self.location.stored(), "labels": metadata.labels, "annotations": metadata.annotations,
            "ownerReferences": metadata.owners,
        }));
        let mut manifest = match kind {
            DataKind::Secret => json!({"type": body.type_or_signer, "data": binary}),
            DataKind::ConfigMap => json!({"data": body.text, "binaryData": binary}),
            DataKind::ClusterTrustBundle => {
                let spec = json!({"signerName": body.type_or_signer, TRUST_BUNDLE: body.text.get(TRUST_BUNDLE)});
                json!({"spec": without_empty_fields(spec)})
            }
        };
        manifest["apiVersion"] = api_version.into();
        manifest["kind"] = kind.name().into();
        manifest["metadata"] = given;
        manifest["immutable"] = self.immutable.then_some(true).into();
        without_empty_fields(manifest)
    }
}

fn without_empty_fields(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| ![json!(null), json!(""), json!([]), json!({})].contains(value));
    }
    object
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire {
    metadata: WireMetadata,
    /// Only a Secret has a `type`, so this shows that `data` is base64. `kind` cannot, since list items have none.
    #[serde(rename = "type")]
    secret_type: Option<String>,
    immutable: Option<bool>,
    data: Option<BTreeMap<String, Option<String>>>,
    binary_data: Option<BTreeMap<String, Option<ByteString>>>,
    spec: Option<WireSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireMetadata {
    namespace: Option<String>,
    name: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
    managed_fields: Option<Vec<editor::Entry>>,
    labels: Option<Strings>,
    annotations: Option<Strings>,
    owner_references: Option<Vec<OwnerReference>>,
    finalizers: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireSpec {
    signer_name: Option<String>,
    trust_bundle: Option<String>,
}

impl From<Wire> for Object {
    fn from(wire: Wire) -> Self {
        let data = wire.data.into_iter().flatten().map(|(key, value)| (key, value.unwrap_or_default()));
        let body = match (wire.secret_type, wire.spec) {
            (Some(type_or_signer), _) => {
                // The server only sends valid base64, and `Files` checks a manifest's.
                let binary = data.map(|(key, value)| (key, STANDARD.decode(value).unwrap_or_default())).collect();
                Body { type_or_signer, binary, ..Body::default() }
            }
            (None, Some(WireSpec { signer_name, trust_bundle: Some(pem) })) => Body {
                type_or_signer: signer_name.unwrap_or_default(),
                text: [(TRUST_BUNDLE.to_owned(), pem)].into(),
                ..Body::default()
            },
            (None, _) => {
                let binary = wire.binary_data.into_iter().flatten();
                let binary = binary.map(|(key, value)| (key, value.unwrap_or_default().0)).collect();
                Body { text: data.collect(), binary, ..Body::default() }
            }
        };
        let given = wire.metadata;
        Self {
            location: Location::from_stored(&given.namespace.unwrap_or_default()),
            name: given.name.unwrap_or_default(),
            uid: given.uid.unwrap_or_default(),
            version: given.resource_version.and_then(|version| version.parse().ok()).unwrap_or_default(),
            generation: given.generation.unwrap_or_default(),
            created: given.creation_timestamp.and_then(|time| time.parse().ok()).map_or(0, Timestamp::as_second),
            editor: given.managed_fields.and_then(Editor::among),
            deleting: given.deletion_timestamp.is_some(),
            metadata: Metadata {
                labels: given.labels.unwrap_or_default(),
                annotations: given.annotations.unwrap_or_default(),
                owners: given.owner_references.unwrap_or_default(),
                finalizers: given.finalizers.unwrap_or_default(),
            },
            immutable: wire.immutable.unwrap_or_default(),
            body,
        }
    }
}
