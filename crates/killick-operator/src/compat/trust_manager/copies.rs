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
    body.text.get_mut(&pem.key).map(String::pop);
    body.binary.get_mut(&pem.key).map(Vec::pop);

    let mut metadata = copies.metadata.clone();
    metadata.annotations.insert(HASH_ANNOTATION.into(), hash(bundle, &target.additional_formats, copies));
    if let Origin::Other { copy_mark: CopyMark::NameLabel(label), .. } = OwnerKind::TrustManagerBundle.row().origin {
        metadata.labels.insert(label.into(), name.into());
    }
    Content::new(kind, metadata, None, body).map(Some)
}

/// The hash that trust-manager computes for a copy. It does not rewrite a copy whose annotation matches, so switching
/// back to trust-manager causes no writes.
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
