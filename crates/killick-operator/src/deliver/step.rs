//! The one write, if any, that makes a copy right once it has been read whole.

use super::claim::{self, Claim};
use super::order::{Adoption, Order, Output};
use super::{marks, wire};
use crate::model::object::{Key, Metadata, Object};
use crate::model::problem::Problem;

pub(super) enum Step {
    Nothing,
    Update(Metadata, Vec<u8>),
    /// The server would refuse the update, so the copy is deleted and made anew.
    Replace(Metadata, Vec<u8>),
}

/// `claim` is one that allows writing.
pub(super) fn step(
    key: &Key,
    existing: &Object,
    managed_fields: &serde_json::Value,
    claim: &Claim,
    order: &Order,
    output: Option<&Output>,
) -> Result<Step, Problem> {
    let metadata = marks::wanted(&existing.metadata, key, order, output);
    let Some(content) = output.and_then(|output| output.content.as_deref()) else {
        // Adopting now would put a stranger's data under the owner's garbage collection.
        return Ok(if *claim == Claim::Own { remark(key, existing, metadata) } else { Step::Nothing });
    };
    if *claim != Claim::Own {
        claim::refuse_others_keys(key, &existing.body, managed_fields, &content.body, order)?;
    }
    let foreign = order.foreign.as_ref().filter(|_| output.is_some_and(|output| !output.bookkeeping));
    let merged = foreign.map(|foreign| foreign.merge(existing, managed_fields, content));
    let body = merged.as_ref().unwrap_or(&content.body);
    if *body == existing.body && content.immutable.is_none_or(|wanted| wanted == existing.immutable) {
        return Ok(remark(key, existing, metadata));
    }
    let encoded = wire::body(key.kind, body, content.immutable == Some(true));
    if !existing.immutable && body.type_or_signer == existing.body.type_or_signer {
        return Ok(Step::Update(metadata, encoded));
    }
    if *claim == Claim::Own || order.adoption == Adoption::Replacing {
        return Ok(Step::Replace(metadata, encoded));
    }
    let why = if existing.immutable { "it is immutable" } else { "its type differs, which no update can change" };
    Err(claim::conflict(format!("{key} cannot be adopted in place: {why}. Delete it, or deliver under another name")))
}

/// Changes the marks and nothing else.
pub(super) fn remark(key: &Key, existing: &Object, metadata: Metadata) -> Step {
    if metadata == existing.metadata {
        return Step::Nothing;
    }
    Step::Update(metadata, wire::body(key.kind, &existing.body, existing.immutable))
}
