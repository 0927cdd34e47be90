//! The record as a ConfigMap in the operator's namespace. This is a stored format: see `docs/bundles.md`.

use std::collections::{BTreeMap, HashMap};
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_pki::Certificate;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Record, TargetKeys};
use crate::deliver::LARGEST_BODY;
use crate::deliver::marks::RECORD_PREFIX;
use crate::kinds::bundle::origins::{Given, Origin};
use crate::model::object::Body;
use crate::model::owner::Identity;

const VERSION: u32 = 2;
const CERTIFICATES: &str = "certificates.pem";
const REMOVED: &str = "removed.json";
/// Version 1 lacks this key.
const SOURCES: &str = "sources.json";
/// Bounds what a gzipped key may expand to. It is far above the record of any bundle that fits in its copies.
const LARGEST_UNPACKED: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
struct Sources {
    version: u32,
    uid: String,
    origins: Vec<StoredOrigin>,
    target: TargetKeys,
}

#[derive(Serialize, Deserialize)]
struct StoredOrigin {
    source: String,
    object: String,
    key: String,
    sha256: Vec<String>,
}

/// The name of the record's ConfigMap. It holds a hash, because the prefix and the bundle's name together could pass
/// the limit of 253 characters.
pub(crate) fn name(owner: &Identity) -> String {
    let id = &owner.id;
    let name = id.location.qualify(&id.name);
    // The stored format hashes only the name of a ClusterBundle. Other kinds add their kind, so that owners with the
    // same name do not share a record.
    let hashed = if owner.kind == OwnerKind::ClusterBundle { name } else { format!("{}/{name}", id.kind) };
    format!("{RECORD_PREFIX}{:.20}", killick_pki::sha256_hex(hashed.as_bytes()))
}

pub(crate) fn encode(record: &Record) -> Body {
    let removed: BTreeMap<_, _> = record.removed.iter().map(|(it, since)| (it.fingerprint(), since)).collect();
    let origins = record.present.iter().map(|(origin, given)| StoredOrigin {
        source: given.source.clone(),
        object: origin.object.clone(),
        key: origin.key.clone(),
        sha256: given.certificates.iter().map(Certificate::fingerprint).collect(),
    });
    let (uid, target) = (record.uid.clone().unwrap_or_default(), record.keys.clone().unwrap_or_default());
    let sources = Sources { version: VERSION, uid, origins: origins.collect(), target };
    let files = [
        (CERTIFICATES, record.certificates().pem()),
        (REMOVED, json!(removed).to_string()),
        (SOURCES, json!(sources).to_string()),
    ];
    // The record is larger than the bundle's PEM. Gzip it if need be, so that a bundle just under the 1 MiB limit does
    // not fail because of its record.
    if files.iter().map(|(_, text)| text.len()).sum::<usize>() > LARGEST_BODY {
        return Body { binary: files.map(|(key, text)| (packed(key), gzip(&text))).into(), ..Body::default() };
    }
    Body { text: files.map(|(key, text)| (key.to_owned(), text)).into(), ..Body::default() }
}

/// Reads a record of version 1 or 2. A later version is an error.
pub(crate) fn decode(body: &Body) -> Result<Record, String> {
    let required = |key: &str| text(body, key)?.ok_or_else(|| format!("it has no key {key}"));
    let left: HashMap<String, Timestamp> = parse(REMOVED, &required(REMOVED)?)?;
    let certificates = match required(CERTIFICATES)?.as_bytes() {
        [] => Vec::new(),
        pem => killick_pki::read(pem).map_err(|error| format!("key {CERTIFICATES}: {error}"))?.certificates,
    };
    let removed: BTreeMap<_, _> =
        certificates.iter().filter_map(|it| Some((it.clone(), *left.get(&it.fingerprint())?))).collect();

    let Some(sources) = text(body, SOURCES)? else {
        return Ok(Record::without_origins(certificates.into_iter().collect(), removed));
    };
    if parse::<Value>(SOURCES, &sources)?["version"] != VERSION {
        return Err(format!("key {SOURCES} is not of version {VERSION}, so a later release may have written it"));
    }
    let Sources { uid, origins, target, .. } = parse(SOURCES, &sources)?;
    let by_fingerprint: HashMap<_, _> = certificates.into_iter().map(|it| (it.fingerprint(), it)).collect();
    let find = |sha256: &String| {
        by_fingerprint.get(sha256).cloned().ok_or_else(|| format!("key {CERTIFICATES} lacks {sha256}"))
    };
    let present = origins.into_iter().map(|StoredOrigin { source, object, key, sha256 }| {
        let certificates = sha256.iter().map(find).collect::<Result<_, _>>()?;
        Ok((Origin { object, key }, Given { source, certificates }))
    });
    Ok(Record { present: present.collect::<Result<_, String>>()?, removed, keys: Some(target), uid: Some(uid) })
}

fn text(body: &Body, key: &str) -> Result<Option<String>, String> {
    let Some(bytes) = body.binary.get(&packed(key)) else { return Ok(body.text.get(key).cloned()) };
    let mut text = String::new();
    let unpacked = GzDecoder::new(&bytes[..]).take(LARGEST_UNPACKED).read_to_string(&mut text);
    unpacked.map(|_| Some(text)).map_err(|error| format!("key {}: {error}", packed(key)))
}

fn parse<T: DeserializeOwned>(key: &str, text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| format!("key {key}: {error}"))
}

fn packed(key: &str) -> String {
    format!("{key}.gz")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
}
