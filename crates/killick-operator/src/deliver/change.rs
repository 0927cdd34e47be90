//! Decides which write, if any, brings a copy up to date. The operator sends it, and `render` prints its result.

use std::borrow::Cow;

use killick_api::reasons;
use killick_api::syntax::is_signer_name;

use super::audience::Audience;
use super::claim::{self, Claim, Others, Readers, Right};
pub(super) use super::decision::remark;
pub(crate) use super::decision::{Change, Decision, Write};
use super::managers::Existing;
use super::order::{Adoption, Order, Output};
use super::{marks, placeholder};
use crate::model::object::{DataKind, Key, Metadata};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::secret_rules::with_required_keys;

/// The other owner whose mark the object bears, if the decision depends on whether that owner still exists.
pub(crate) fn rival(key: &Key, existing: &Metadata, order: &Order) -> Option<OwnerId> {
    match claim::claim(key, existing, order) {
        Claim::AdoptIfGone(other) => Some(other),
        _ => None,
    }
}

/// Decides what to do with the object at `key`, given the `output` that wants it. With no output, or one with no
/// content, only the marks are updated.
pub(crate) fn decide<'a>(
    key: &Key,
    existing: Option<&'a Existing>,
    order: &Order,
    output: Option<&'a Output>,
    others: &Others,
) -> Result<Decision<'a>, Problem> {
    let Some(existing @ Existing { object, .. }) = existing else { return create(key, order, output) };
    match output {
        Some(output) if output.on_request => return placeholder::fill(key, object, order, output),
        Some(_) if object.metadata.is_filled() => return Err(claim::placeholder_conflict(key)),
        _ => {}
    }
    let right = claim::right(key, &object.metadata, order, others)?;
    match right {
        Right::Yield => return Ok(Decision::Yield),
        Right::Adopt if others.readers == Readers::Unplanned => return Ok(Decision::Wait),
        Right::Adopt if others.readers == Readers::Unlisted => {
            let message = format!(
                "{key} is not adopted before killick has listed every kind that may read it. If this lasts, run killick doctor"
            );
            return Err(Problem::new(reasons::DELIVERING, message));
        }
        Right::Own | Right::Succeed | Right::Adopt => {}
    }
    let (is_own, giver) = (right == Right::Own, others.giver.as_ref().filter(|_| right == Right::Succeed));
    let given_up = giver.map(|giver| marks::disowned(&object.metadata, key, &giver.owner.id));
    let metadata = marks::wanted(given_up.as_ref().unwrap_or(&object.metadata), key, order, output);
    let Some(output @ Output { content: Some(content), bookkeeping, .. }) = output else {
        // Adopting with no content would leave someone else's data in an object that is deleted with the owner.
        return Ok(if is_own { remark(object, metadata) } else { Decision::Keep });
    };
    let would_get_the_type =
        output.audience == Audience::WithoutType && content.body.type_or_signer != object.body.type_or_signer;
    if would_get_the_type && let Some(problem) = output.shortfall(key) {
        return Err(problem);
    }
    let is_won = claim::outranks(key, &object.metadata, order);
    if !is_own && giver.is_none() && !is_won {
        claim::refuse_others_keys(key, existing, &content.body, order)?;
    }
    let mut body = match order.shared_keys.as_ref().filter(|_| !bookkeeping) {
        Some(shared_keys) if !is_won => Cow::Owned(shared_keys.merge(existing, content)),
        _ => Cow::Borrowed(&*content.body),
    };
    // reflector and replicator never change a copy's type.
    if order.owner.kind.dialect().is_some() && body.type_or_signer != object.body.type_or_signer {
        body.to_mut().type_or_signer.clone_from(&object.body.type_or_signer);
    }
    let is_held = *body == object.body && content.immutable.is_none_or(|wanted| wanted == object.immutable);
    if is_held && metadata == object.metadata {
        return Ok(Decision::Keep);
    }
    let can_update = is_held || (!object.immutable && body.type_or_signer == object.body.type_or_signer);
    let change = match (can_update, is_own) {
        (true, true) => Change::Update,
        (true, false) => Change::Adopt,
        (false, _) if marks::is_the_receivers(key, &object.metadata) => return Err(claim::placeholder_conflict(key)),
        (false, _) if is_own || giver.is_some() || is_won || order.adoption == Adoption::Replacing => Change::Replace,
        (false, _) => {
            let why = if object.immutable { "it is immutable" } else { "its type differs, which no update can change" };
            let message = format!("{key} cannot be adopted in place: {why}. Delete it, or deliver under another name");
            return Err(claim::conflict(message));
        }
    };
    let immutable = if is_held { object.immutable } else { content.immutable == Some(true) };
    Ok(Decision::Write(Write { change, metadata, body, immutable }))
}

fn create<'a>(key: &Key, order: &Order, output: Option<&'a Output>) -> Result<Decision<'a>, Problem> {
    let Some(Output { content: Some(content), creates: true, .. }) = output else { return Ok(Decision::Keep) };
    let signer = &content.body.type_or_signer;
    if key.kind == DataKind::ClusterTrustBundle && !signer.is_empty() && !is_signer_name(signer) {
        return Err(Problem::new(
            reasons::TARGET_INVALID,
            format!("{key}: {signer} is no signer name. Correct the target"),
        ));
    }
    if let Some(problem) = claim::source_conflict(key, order) {
        return Err(problem);
    }
    Ok(Decision::Write(Write {
        change: Change::Create,
        metadata: marks::wanted(&Metadata::default(), key, order, output),
        body: Cow::Borrowed(&*content.body),
        immutable: content.immutable == Some(true),
    }))
}

/// For a copy that is no longer wanted but in which others keep keys: the update that removes the owner's keys and
/// marks. `None` means that there is nothing to keep, and the copy should be deleted.
pub(super) fn give_up(key: &Key, existing: &Existing, order: &Order) -> Option<Write<'static>> {
    if marks::is_the_receivers(key, &existing.object.metadata) {
        return Some(placeholder::take_back(key, &existing.object, &order.owner.id));
    }
    let body = Cow::Owned(with_required_keys(order.shared_keys.as_ref()?.leftover(existing)?));
    let metadata = marks::disowned(&existing.object.metadata, key, &order.owner.id);
    Some(Write { change: Change::Remove, metadata, body, immutable: existing.object.immutable })
}
