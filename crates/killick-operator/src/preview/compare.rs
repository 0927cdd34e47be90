//! For `killick why`: whether a copy holds the data that it should.

use jiff::Timestamp;
use killick_api::annotations;
use killick_api::kinds::OwnerKind;
use serde_json::Value;

use super::explain::Target;
use crate::engine::announcement::Announcement;
use crate::inputs::files::Files;
use crate::model::encodings::encodings;
use crate::model::fingerprint::Fingerprint;
use crate::model::object::{Body, Object, listed};
use crate::model::owner_object::OwnerObject;

/// The result of a look at the data.
#[derive(Debug, PartialEq, Eq)]
pub enum Comparison {
    /// It is what it should be.
    Same,
    /// It differs in these keys, or with none in its type.
    Differs(Vec<String>),
    /// What it should be is not known.
    Unknown,
}

/// Runs the owner's plan on `sources`, which must be all that it reads, and compares the result with the target.
pub async fn with_plan(
    target: &Target,
    kind: OwnerKind,
    owner: &Value,
    leader: Option<&Announcement>,
    sources: &[Value],
) -> Comparison {
    let (Some(copy), Ok(object)) = (&target.object, OwnerObject::parse(kind, owner.to_string().as_bytes())) else {
        return Comparison::Unknown;
    };
    let plan = target.controller(kind, leader).plan(&object, &Files::new(sources, "", Timestamp::now())).await;
    let Some((order, output)) = plan.order.as_ref().and_then(|order| Some((order, target.output_of(order)?))) else {
        return Comparison::Unknown;
    };
    let Some(wanted) = output.content.as_ref().map(|content| &*content.body) else { return Comparison::Unknown };
    let mut held = killicks_part(copy);
    if order.shared_keys.is_some() {
        held.retain(|key| wanted.get(key).is_some());
    }
    if output.on_request || kind.dialect().is_some() {
        held.type_or_signer.clone_from(&wanted.type_or_signer);
    }
    if held == *wanted {
        return Comparison::Same;
    }
    let [held, wanted] = [&held, wanted].map(Fingerprint::of);
    Comparison::Differs(Fingerprint::changed_keys(Some(&held), Some(&wanted)).into_iter().collect())
}

/// Its data, without the keys that a placeholder has of its own.
fn killicks_part(copy: &Object) -> Body {
    let mut body = copy.body.clone();
    if let Some(keys) = copy.metadata.annotation(annotations::KEYS) {
        body.retain(|key| listed(Some(keys)).any(|it| it == key));
    }
    body
}

/// Compares a copy of a bundle with `digest`, which is the SHA-256 of the bundle's PEM or the start of that.
pub fn with_digest(target: &Target, kind: OwnerKind, digest: &str) -> Comparison {
    let Some(copy) = &target.object else { return Comparison::Unknown };
    let (mut has_match, mut has_store, mut differing) = (false, false, Vec::new());
    let body = killicks_part(copy);
    for (key, bytes) in encodings(&body) {
        // A store may be encrypted, or lack the certificates that Java refuses, so it can only confirm.
        let is_store = str::from_utf8(&bytes).is_err();
        let pem = match (is_store, kind.is_native()) {
            (true, _) => killick_pki::salvage(&bytes).pem().into_bytes(),
            (false, true) => bytes.into_owned(),
            // trust-manager's PEM has no final newline.
            (false, false) => [&bytes, &b"\n"[..]].concat(),
        };
        match killick_pki::sha256_hex(&pem).starts_with(digest) {
            true => has_match = true,
            false if is_store => has_store = true,
            false => differing.push(key.to_owned()),
        }
    }
    // Others may keep keys of their own in the copies of another tool's bundle.
    if has_match && (differing.is_empty() || !kind.is_native()) {
        Comparison::Same
    } else if differing.is_empty() && has_store {
        Comparison::Unknown
    } else {
        Comparison::Differs(differing)
    }
}
