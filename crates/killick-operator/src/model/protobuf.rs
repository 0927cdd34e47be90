//! Objects in Kubernetes' protobuf encoding, which costs the API server less to send than JSON does.
//!
//! Field numbers are those of `k8s.io/api` and `k8s.io/apimachinery`. Text that the server does not validate is taken as
//! bytes: it may be no UTF-8, and that must not hide an object from killick.

use std::collections::BTreeMap;

use bytes::{Buf, Bytes};
use jiff::Timestamp;
use prost::{DecodeError, Message};

use super::editor::{Editor, Entry};
use super::location::Location;
use super::object::{Body, DataKind, Metadata, Object, OwnerReference, Strings, TRUST_BUNDLE};

/// The start of each object, and of no JSON.
pub(crate) const MAGIC: &[u8] = b"k8s\0";

type Entries = BTreeMap<String, Vec<u8>>;

/// Takes a message out of the `runtime.Unknown` that it is sent in. Given [`Bytes`], it copies each value only once.
pub(crate) fn open<T: Message + Default>(mut bytes: impl Buf) -> Result<T, DecodeError> {
    if bytes.chunk().starts_with(MAGIC) {
        bytes.advance(MAGIC.len());
    }
    T::decode(Unknown::decode(bytes)?.raw)
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// An object of any kind, with no data.
pub(crate) fn metadata(bytes: &[u8]) -> Result<Object, DecodeError> {
    Ok(open::<Partial>(bytes)?.metadata.into())
}

pub(crate) fn whole(kind: DataKind, bytes: impl Buf) -> Result<Object, DecodeError> {
    Ok(match kind {
        DataKind::Secret => {
            let Secret { metadata, data, type_name, immutable } = open(bytes)?;
            let body = Body { type_or_signer: text(type_name), binary: data, ..Body::default() };
            Object { body, immutable, ..metadata.into() }
        }
        DataKind::ConfigMap => {
            let ConfigMap { metadata, data, binary_data, immutable } = open(bytes)?;
            Object {
                body: Body { text: texts(data), binary: binary_data, ..Body::default() },
                immutable,
                ..metadata.into()
            }
        }
        DataKind::ClusterTrustBundle => {
            let TrustBundle { metadata, spec: TrustBundleSpec { signer_name, pem } } = open(bytes)?;
            let text = [(TRUST_BUNDLE.to_owned(), text(pem))].into();
            Object { body: Body { type_or_signer: signer_name, text, ..Body::default() }, ..metadata.into() }
        }
    })
}

fn texts(entries: Entries) -> Strings {
    entries.into_iter().map(|(key, value)| (key, text(value))).collect()
}

impl From<ObjectMeta> for Object {
    fn from(given: ObjectMeta) -> Self {
        let owner = |it: Owner| OwnerReference {
            api_version: text(it.api_version),
            kind: text(it.kind),
            name: text(it.name),
            uid: text(it.uid),
            controller: it.controller,
            block_owner_deletion: it.block_owner_deletion,
        };
        let entry = |it: ManagedFields| Entry {
            manager: text(it.manager),
            time: it.time.and_then(|time| Timestamp::from_second(time.seconds).ok()).map(|time| time.to_string()),
            fields_v1: serde_json::from_slice(&it.fields.json).ok(),
        };
        Self {
            location: Location::from_stored(&given.namespace),
            name: given.name,
            uid: given.uid,
            version: given.resource_version.parse().unwrap_or_default(),
            generation: given.generation,
            created: given.created.seconds,
            deleting: given.deleted.is_some(),
            editor: Editor::among(given.managed_fields.into_iter().map(entry).collect()),
            metadata: Metadata {
                labels: given.labels,
                annotations: texts(given.annotations),
                owners: given.owners.into_iter().map(owner).collect(),
                finalizers: given.finalizers,
            },
            ..Self::default()
        }
    }
}

#[derive(Message)]
#[prost(skip_debug)]
struct Unknown {
    #[prost(bytes = "bytes", tag = 2)]
    raw: Bytes,
}

#[derive(Message)]
struct Partial {
    #[prost(message, required, tag = 1)]
    metadata: ObjectMeta,
}

#[derive(Message)]
#[prost(skip_debug)]
struct Secret {
    #[prost(message, required, tag = 1)]
    metadata: ObjectMeta,
    #[prost(btree_map = "string, bytes", tag = 2)]
    data: Entries,
    #[prost(bytes, tag = 3)]
    type_name: Vec<u8>,
    #[prost(bool, tag = 5)]
    immutable: bool,
}

#[derive(Message)]
struct ConfigMap {
    #[prost(message, required, tag = 1)]
    metadata: ObjectMeta,
    #[prost(btree_map = "string, bytes", tag = 2)]
    data: Entries,
    #[prost(btree_map = "string, bytes", tag = 3)]
    binary_data: Entries,
    #[prost(bool, tag = 4)]
    immutable: bool,
}

#[derive(Message)]
struct TrustBundle {
    #[prost(message, required, tag = 1)]
    metadata: ObjectMeta,
    #[prost(message, required, tag = 2)]
    spec: TrustBundleSpec,
}

#[derive(Message)]
struct TrustBundleSpec {
    #[prost(string, tag = 1)]
    signer_name: String,
    #[prost(bytes, tag = 2)]
    pem: Vec<u8>,
}

#[derive(Message)]
struct ObjectMeta {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(string, tag = 3)]
    namespace: String,
    #[prost(string, tag = 5)]
    uid: String,
    #[prost(string, tag = 6)]
    resource_version: String,
    #[prost(int64, tag = 7)]
    generation: i64,
    #[prost(message, required, tag = 8)]
    created: Time,
    #[prost(message, tag = 9)]
    deleted: Option<Time>,
    #[prost(btree_map = "string, string", tag = 11)]
    labels: Strings,
    #[prost(btree_map = "string, bytes", tag = 12)]
    annotations: Entries,
    #[prost(message, repeated, tag = 13)]
    owners: Vec<Owner>,
    #[prost(string, repeated, tag = 14)]
    finalizers: Vec<String>,
    #[prost(message, repeated, tag = 17)]
    managed_fields: Vec<ManagedFields>,
}

#[derive(Message)]
struct Time {
    #[prost(int64, tag = 1)]
    seconds: i64,
}

#[derive(Message)]
struct Owner {
    #[prost(bytes, tag = 1)]
    kind: Vec<u8>,
    #[prost(bytes, tag = 3)]
    name: Vec<u8>,
    #[prost(bytes, tag = 4)]
    uid: Vec<u8>,
    #[prost(bytes, tag = 5)]
    api_version: Vec<u8>,
    #[prost(bool, optional, tag = 6)]
    controller: Option<bool>,
    #[prost(bool, optional, tag = 7)]
    block_owner_deletion: Option<bool>,
}

#[derive(Message)]
struct ManagedFields {
    #[prost(bytes, tag = 1)]
    manager: Vec<u8>,
    #[prost(message, tag = 4)]
    time: Option<Time>,
    #[prost(message, required, tag = 7)]
    fields: Fields,
}

#[derive(Message)]
struct Fields {
    #[prost(bytes, tag = 1)]
    json: Vec<u8>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_annotation_that_is_no_utf8_hides_no_object() {
        let meta = ObjectMeta { annotations: [("note".into(), vec![b'a', 0xff])].into(), ..ObjectMeta::default() };
        let sent = Unknown { raw: Partial { metadata: meta }.encode_to_vec().into() }.encode_to_vec();
        assert_eq!(metadata(&sent).unwrap().metadata.annotation("note"), Some("a\u{fffd}"));
    }
}
