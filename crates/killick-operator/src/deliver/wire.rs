//! Request bodies in Kubernetes' protobuf encoding, which is the cheapest for the API server to decode.
//!
//! Field numbers are those of `k8s.io/api` and `k8s.io/apimachinery`.

use prost::encoding::{WireType, bool as boolean, encode_key, encode_varint};

use crate::model::object::{Body, DataKind, Key, Metadata, OwnerReference, TRUST_BUNDLE};
use crate::model::protobuf::MAGIC;

/// The UID and resourceVersion that an update must find.
pub(crate) type Precondition<'a> = (&'a str, u64);

/// A whole request: the magic number, then a `runtime.Unknown` that holds the object.
pub(crate) fn request(
    api_version: &str,
    key: &Key,
    at: Option<Precondition>,
    metadata: &Metadata,
    body: &Body,
    immutable: bool,
) -> Vec<u8> {
    let mut type_meta = Vec::new();
    field(1, &[api_version.as_bytes()], &mut type_meta);
    field(2, &[key.kind.name().as_bytes()], &mut type_meta);
    let mut object = Vec::new();
    field(1, &[&object_meta(key, at, metadata)], &mut object);
    data(key.kind, body, immutable, &mut object);

    let mut out = Vec::with_capacity(type_meta.len() + object.len() + 16);
    out.extend_from_slice(MAGIC);
    field(1, &[&type_meta], &mut out);
    field(2, &[&object], &mut out);
    out
}

/// Every field of the object but `metadata`.
fn data(kind: DataKind, body: &Body, immutable: bool, out: &mut Vec<u8>) {
    match kind {
        DataKind::ConfigMap => {
            map(2, &body.text, out);
            map(3, &body.binary, out);
            flag(4, immutable.then_some(true), out);
        }
        DataKind::Secret => {
            map(2, &body.binary, out);
            field(3, &[body.type_or_signer.as_bytes()], out);
            flag(5, immutable.then_some(true), out);
        }
        DataKind::ClusterTrustBundle => {
            let mut spec = Vec::new();
            field(1, &[body.type_or_signer.as_bytes()], &mut spec);
            field(2, &[body.text.get(TRUST_BUNDLE).map_or(&[], String::as_bytes)], &mut spec);
            field(2, &[&spec], out);
        }
    }
}

fn object_meta(key: &Key, at: Option<Precondition>, metadata: &Metadata) -> Vec<u8> {
    let mut out = Vec::new();
    field(1, &[key.name.as_bytes()], &mut out);
    field(3, &[key.location.stored().as_bytes()], &mut out);
    if let Some((uid, version)) = at {
        field(5, &[uid.as_bytes()], &mut out);
        field(6, &[version.to_string().as_bytes()], &mut out);
    }
    map(11, &metadata.labels, &mut out);
    map(12, &metadata.annotations, &mut out);
    for owner in &metadata.owners {
        field(13, &[&owner_reference(owner)], &mut out);
    }
    for finalizer in &metadata.finalizers {
        field(14, &[finalizer.as_bytes()], &mut out);
    }
    out
}

fn owner_reference(owner: &OwnerReference) -> Vec<u8> {
    let mut out = Vec::new();
    for (number, text) in [(1, &owner.kind), (3, &owner.name), (4, &owner.uid), (5, &owner.api_version)] {
        field(number, &[text.as_bytes()], &mut out);
    }
    flag(6, owner.controller, &mut out);
    flag(7, owner.block_owner_deletion, &mut out);
    out
}

fn map<V: AsRef<[u8]>>(number: u32, entries: &std::collections::BTreeMap<String, V>, out: &mut Vec<u8>) {
    for (key, value) in entries {
        let mut head = Vec::new();
        field(1, &[key.as_bytes()], &mut head);
        begin(2, value.as_ref().len(), &mut head);
        field(number, &[&head, value.as_ref()], out);
    }
}

fn flag(number: u32, value: Option<bool>, out: &mut Vec<u8>) {
    if let Some(value) = value {
        boolean::encode(number, &value, out);
    }
}

/// A string, bytes or a message, made of `parts` in a row.
fn field(number: u32, parts: &[&[u8]], out: &mut Vec<u8>) {
    begin(number, parts.iter().map(|part| part.len()).sum(), out);
    for part in parts {
        out.extend_from_slice(part);
    }
}

fn begin(number: u32, length: usize, out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::location::Location;

    #[test]
    fn what_is_written_is_read_back() {
        let mut rng = fastrand::Rng::with_seed(21);
        for kind in [DataKind::Secret, DataKind::ConfigMap].repeat(100) {
            let mut word = || std::iter::repeat_with(|| rng.char(..)).take(40).collect::<String>();
            let mut data = Body { binary: [(word(), word().into()), (word(), Vec::new())].into(), ..Body::default() };
            match kind {
                DataKind::Secret => data.type_or_signer = word(),
                _ => data.text = [(word(), word())].into(),
            }
            let owner = OwnerReference {
                kind: word(),
                name: word(),
                uid: word(),
                api_version: word(),
                controller: Some(true),
                block_owner_deletion: None,
            };
            let (labels, annotations) = ([(word(), word())].into(), [(word(), word())].into());
            let metadata = Metadata { labels, annotations, owners: vec![owner], finalizers: vec![word()] };
            let (key, immutable) = (Key::within(kind, &word(), &word()), rng.bool());
            let sent = request("v1", &key, Some(("uid", 7)), &metadata, &data, immutable);
            let read = crate::model::protobuf::whole(kind, &sent[..]).unwrap();
            assert!(read.key(kind) == key && read.metadata == metadata && read.body == data);
            assert_eq!((&*read.uid, read.version, read.immutable), ("uid", 7, immutable));
            assert!(crate::model::protobuf::whole(kind, &sent[..sent.len() - 1]).is_err());
        }
    }

    /// No API server in the tests serves ClusterTrustBundle v1, so the expected bytes are derived from the field
    /// numbers.
    #[test]
    fn a_v1_trust_bundle_has_these_bytes() {
        let (kind, text) = (DataKind::ClusterTrustBundle, [(TRUST_BUNDLE.into(), "PEM".into())].into());
        let body = Body { type_or_signer: "a/b".into(), text, ..Body::default() };
        let sent = request(
            "certificates.k8s.io/v1",
            &Key::new(kind, &Location::Cluster, "a:b:c"),
            None,
            &Metadata::default(),
            &body,
            false,
        );
        let type_meta = b"\x0a\x2c\x0a\x16certificates.k8s.io/v1\x12\x12ClusterTrustBundle";
        let (metadata, spec) = (b"\x0a\x09\x0a\x05a:b:c\x1a\x00", b"\x12\x0a\x0a\x03a/b\x12\x03PEM");
        assert_eq!(sent, [&b"k8s\0"[..], type_meta, b"\x12\x17", metadata, spec].concat());
    }
}
