//! A Bundle's copies: their marks and bytes as trust-manager writes them, and the keys that others keep in them.

use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use killick_pki::Bundle;
use serde_json::{Value, json};

use super::spec::{Copies, Formats, Target};
use crate::deliver::managers::{KILLICK, keys_of_others, writers};
use crate::deliver::{Content, ForeignCopies};
use crate::kinds::bundle::plan::{self, Composed};
use crate::model::object::{Body, DataKind, Metadata, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

const BUNDLE_LABEL: &str = "trust.cert-manager.io/bundle";
const HASH_ANNOTATION: &str = "trust.cert-manager.io/hash";

pub(super) fn content(
    name: &str,
    kind: DataKind,
    target: &Target,
    composed: &Composed,
) -> Result<Option<Arc<Content>>, Problem> {
    let copies = target.copies().find(|(other, _)| *other == kind);
    let (Some((_, copies)), Some(keys @ [pem, ..])) = (copies, composed.keys(kind)) else { return Ok(None) };
    let bundle = &composed.bundle;
    let mut body = plan::body(kind, keys, bundle)?;
    // trust-manager's PEM has no final newline.
    body.text.get_mut(&pem.key).map(String::pop);
    body.binary.get_mut(&pem.key).map(Vec::pop);

    let mut metadata = copies.metadata.clone();
    metadata.annotations.insert(HASH_ANNOTATION.into(), hash(bundle, &target.additional_formats, copies));
    metadata.labels.insert(BUNDLE_LABEL.into(), name.into());
    Content::new(kind, metadata, None, body).map(Some)
}

/// trust-manager leaves a copy alone whose annotation has this value, which is what makes the way back free of writes.
fn hash(bundle: &Bundle, Formats { jks, pkcs12 }: &Formats, copies: &Copies) -> String {
    let mut text = bundle.pem();
    text.pop();
    text.extend(jks.iter().map(|jks| jks.password.as_str()));
    text.extend(pkcs12.iter().map(|pkcs12| pkcs12.password.as_str()));
    text.extend(json!(pkcs12.as_ref().and_then(|pkcs12| pkcs12.profile)).as_str());
    for (key, value) in copies.metadata.annotations.iter().chain(&copies.metadata.labels) {
        text.extend([key.as_str(), value]);
    }
    killick_pki::sha256_hex(text.as_bytes())
}

/// trust-manager applies only its own keys, so a copy may hold others' too. `managedFields` tells them apart.
pub(crate) struct SharedCopies(pub(crate) OwnerId);

impl ForeignCopies for SharedCopies {
    fn recognises(&self, metadata: &Metadata) -> bool {
        metadata.label(BUNDLE_LABEL) == Some(&self.0.name)
    }

    fn successor(&self) -> OwnerId {
        OwnerId::new(OwnerKind::ClusterBundle, &self.0.namespace, &self.0.name)
    }

    fn managers(&self) -> &[&str] {
        &["trust-manager", KILLICK]
    }

    fn merge(&self, existing: &Object, managed_fields: &Value, wanted: &Content) -> Body {
        let mut body = keys_of_others(&existing.body, managed_fields, self.managers());
        for (key, _) in wanted.body.entries() {
            body.text.remove(key);
            body.binary.remove(key);
        }
        body.text.extend(wanted.body.text.clone());
        let has_same_hash =
            existing.metadata.annotations.get(HASH_ANNOTATION) == wanted.annotations.get(HASH_ANNOTATION);
        for (key, ours) in &wanted.body.binary {
            // trust-manager's stores have random salts, so only its hash can say that one is right.
            let is_same_store = |theirs: &&Vec<u8>| {
                has_same_hash
                    && !ours.starts_with(b"-----")
                    && theirs.first() == ours.first()
                    && was_written_with_the_hash(key, managed_fields)
            };
            body.binary
                .insert(key.clone(), existing.body.binary.get(key).filter(is_same_store).unwrap_or(ours).clone());
        }
        body
    }

    fn leftover(&self, existing: &Object, managed_fields: &Value) -> Option<Body> {
        Some(keys_of_others(&existing.body, managed_fields, self.managers()))
            .filter(|body| body.entries().next().is_some())
    }
}

/// Whoever edits a store takes that field from the writer of the hash, and the hash then vouches for nothing.
fn was_written_with_the_hash(key: &str, managed_fields: &Value) -> bool {
    let wrote_hash =
        |entry: &Value| entry["fieldsV1"]["f:metadata"]["f:annotations"].get(format!("f:{HASH_ANNOTATION}")).is_some();
    writers(key, managed_fields).any(|entry| entry["manager"] != KILLICK && wrote_hash(entry))
}
