//! A Bundle's copies: their marks and bytes as trust-manager writes them.

use std::sync::Arc;

use killick_api::kinds::{CopyMark, Origin, OwnerKind};
use killick_pki::Bundle;
use serde_json::json;

use super::spec::{Copies, Formats, Target};
use crate::deliver::Content;
use crate::kinds::bundle::plan::{self, Composed};
use crate::model::object::DataKind;
use crate::model::problem::Problem;

pub(super) const HASH_ANNOTATION: &str = "trust.cert-manager.io/hash";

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
    body.text.get_mut(pem.name()).map(String::pop);
    body.binary.get_mut(pem.name()).map(Vec::pop);

    let mut metadata = copies.metadata.clone();
    metadata.annotations.insert(HASH_ANNOTATION.into(), hash(bundle, &target.additional_formats, copies));
    if let Origin::Other { copy_mark: CopyMark::NameLabel(label), .. } = OwnerKind::TrustManagerBundle.row().origin {
        metadata.labels.insert(label.into(), name.into());
    }
    Content::new(kind, metadata, None, body).map(Some)
}

/// The hash that trust-manager computes for a copy. It does not rewrite a copy whose annotation matches, so switching
/// back to trust-manager causes no writes.
fn hash(bundle: &Bundle, formats: &Formats, copies: &Copies) -> String {
    let mut text = bundle.pem();
    text.pop();
    let profile = json!(formats.pkcs12.as_ref().and_then(|pkcs12| pkcs12.profile));
    text += &hashed_settings(formats, profile.as_str().unwrap_or_default(), copies);
    killick_pki::sha256_hex(text.as_bytes())
}

/// What trust-manager hashed after the PEM up to v0.24.0, which left out the profile.
pub(super) fn earlier_hash_inputs(target: &Target) -> Vec<String> {
    target.copies().map(|(_, copies)| hashed_settings(&target.additional_formats, "", copies)).collect()
}

fn hashed_settings(Formats { jks, pkcs12 }: &Formats, profile: &str, copies: &Copies) -> String {
    let passwords = jks.iter().map(|jks| &jks.password).chain(pkcs12.iter().map(|pkcs12| &pkcs12.password));
    let metadata = copies.metadata.annotations.iter().chain(&copies.metadata.labels);
    let metadata = metadata.flat_map(|(key, value)| [key.as_str(), value]);
    passwords.map(String::as_str).chain([profile]).chain(metadata).collect()
}
