//! Decides the writes to a placeholder: an object of the receiver's, in which killick owns only the keys that it lists.
//! No decision here deletes it, or changes its type.

use std::borrow::Cow;
use std::collections::BTreeSet;

use killick_api::dialect::{Dialect, replicator};
use killick_api::{annotations, reasons};

use super::content::{LARGEST_BODY, refuse_token_type};
use super::decision::{Change, Decision, Write, remark};
use super::order::{Order, Output};
use super::{claim, marks};
use crate::model::object::{Body, DataKind, Key, Object, listed};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::request::Request;
use crate::model::secret_rules::{is_blank, refuse_invalid, with_required_keys};

/// For an output that is served on request.
pub(super) fn fill<'a>(key: &Key, object: &'a Object, order: &Order, output: &Output) -> Result<Decision<'a>, Problem> {
    let owner = &order.owner.id;
    if !Request::of(key, &object.metadata).is_some_and(|request| request.names(owner)) {
        return Ok(Decision::Wait);
    }
    claim::refuse_filling(key, &object.metadata, order)?;
    let metadata = marks::wanted(&object.metadata, key, order, Some(output));
    let Some(content) = &output.content else {
        let is_own = object.metadata.is_filled() && marks::owner_of(key, &object.metadata).as_ref() == Some(owner);
        return Ok(if is_own { remark(object, metadata) } else { Decision::Keep });
    };
    let own = own_keys(key, object, owner.dialect());
    let is_the_receivers = |(name, wanted): &(&str, &[u8])| {
        !own.contains(name) && object.body.get(name).is_some_and(|held| held != *wanted && !is_blank(name, held))
    };
    // With the other tools' annotations, the source wins.
    if let Some((name, _)) = content.body.entries().find(is_the_receivers).filter(|_| owner.dialect().is_none()) {
        return Err(claim::conflict(format!("{key} has a value of its own in the key {name}. Remove it, or empty it")));
    }
    let body = exchanged(&object.body, &own, &content.body);
    if body == object.body {
        return Ok(remark(object, metadata));
    }
    refuse(key.kind, &body, object.immutable)
        .map_err(|why| Problem::new(reasons::TARGET_INVALID, format!("{key} cannot be filled: {why}")))?;
    Ok(Decision::Write(Write { change: Change::Update, metadata, body: Cow::Owned(body), immutable: object.immutable }))
}

/// Takes the owner's keys and marks out. An immutable object can lose only the marks.
pub(super) fn take_back(key: &Key, object: &Object, owner: &OwnerId) -> Write<'static> {
    let own = if object.immutable { BTreeSet::new() } else { own_keys(key, object, owner.dialect()) };
    let (body, metadata) =
        (Cow::Owned(exchanged(&object.body, &own, &Body::default())), marks::disowned(&object.metadata, key, owner));
    Write { change: Change::Remove, metadata, body, immutable: object.immutable }
}

/// The keys that killick may change, whichever owner it has written them for.
fn own_keys<'a>(key: &Key, object: &'a Object, dialect: Option<Dialect>) -> BTreeSet<&'a str> {
    let Object { metadata, body, .. } = object;
    let (is_marked, all) = (marks::owner_of(key, metadata).is_some(), body.entries().map(|(name, _)| name));
    let written = listed(metadata.annotation(annotations::KEYS).filter(|_| is_marked));
    match dialect {
        Some(Dialect::Reflector) => all.collect(),
        Some(Dialect::Replicator) => written.chain(listed(metadata.annotation(replicator::KEYS))).collect(),
        // It was a copy before its receiver asked for it.
        None if is_marked && !metadata.is_filled() => all.collect(),
        None => written.collect(),
    }
}

/// With `wanted` in place of `keys`.
fn exchanged(body: &Body, keys: &BTreeSet<&str>, wanted: &Body) -> Body {
    let mut body = body.clone();
    body.retain(|name| !keys.contains(name));
    body.overlay(wanted);
    with_required_keys(body)
}

/// Why the API server would refuse the update. The sender may read this, so it names no key of the receiver's.
fn refuse(kind: DataKind, body: &Body, immutable: bool) -> Result<(), String> {
    if immutable {
        return Err("it is immutable".into());
    } else if body.entries().map(|(_, value)| value.len()).sum::<usize>() > LARGEST_BODY {
        return Err("it would be above Kubernetes' limit of 1 MiB".into());
    } else if kind == DataKind::Secret {
        refuse_token_type(&body.type_or_signer).map_err(|problem| problem.message)?;
        refuse_invalid(&body.type_or_signer, &body.binary)?;
    }
    Ok(())
}
