//! What an owner's status says of one of its targets.

use killick_api::{Targets, reasons};
use killick_operator::preview::explain::{Obstacle, Relation, Role};

use super::question::Question;
use crate::cluster::health::Health;
use crate::cluster::inventory::{Inventory, Owner};
use crate::output::Tone;

pub(super) enum Said {
    /// The verdict, which no look at the data could improve.
    Final(Health),
    /// It is a copy, and up to date.
    Current,
    /// It is a copy, and status tells only of other targets.
    Nothing,
}

pub(super) fn said(question: &Question<'_>, owner: &Owner, relation: &Relation, inventory: &Inventory) -> Said {
    if let Some(health) = why_not_kept(question, owner, relation, inventory) {
        return Said::Final(health);
    }
    let (targets, reported) = (owner.targets().unwrap_or_default(), owner.reported());
    let is_about_others = relation.fans_out
        && is_about_a_target(&reported, &targets)
        && !reported.message.contains(&format!("{}:", question.title()));
    // If status lists every target that is not up to date, this one is.
    let lists_all = !targets.failures.is_empty()
        && targets.synced + targets.failures.len() >= targets.desired
        && targets.failures.len() < Targets::MAX_FAILURES;
    let is_fine = reported.tone == Tone::Good || (is_about_others && lists_all);
    match relation.holds {
        true if is_fine => Said::Current,
        true if is_about_others => Said::Nothing,
        true => Said::Final(Health { message: format!("it may be stale: {}", reported.message), ..reported }),
        false if is_fine => Said::Final(
            Health::new(Tone::Warning, reasons::PENDING, "it is due, and its owner reports no failure for it")
                .with_remedy("ask again in a moment; if it stays away, check the operator's log"),
        ),
        false if is_about_others => Said::Final(unconfirmed("it is due")),
        false => Said::Final(reported),
    }
}

pub(super) fn unconfirmed(what: &str) -> Health {
    let message = format!(
        "{what}, and its owner's status does not say how this target stands: it is still delivering, or lists only other failures"
    );
    Health::new(Tone::Warning, reasons::UNCONFIRMED, message)
        .with_remedy("ask again once those are dealt with; killick status shows them")
}

/// The verdict on an unwanted copy, if a brake of its owner's keeps it. `why` says why it is unwanted.
pub(super) fn braked(owner: &Owner, why: &str) -> Option<Health> {
    let reported = owner.reported();
    let is_braked = [reasons::REMOVAL_HELD, reasons::SUSPENDED].contains(&reported.reason.as_str());
    is_braked.then(|| Health { message: format!("{why}, and it stays for now: {}", reported.message), ..reported })
}

fn is_about_a_target(reported: &Health, targets: &Targets) -> bool {
    // Other tools' kinds list no failures, so there the reason must tell, such as `TargetConflict` or
    // trust-manager's `SyncConfigMapTargetFailed`.
    let is_listed = targets.failures.first().is_some_and(|first| first.reason == reported.reason);
    is_listed
        || reported.reason.contains("Target")
        || [reasons::QUOTA_EXCEEDED, reasons::DELIVERING, reasons::REMOVAL_HELD].contains(&reported.reason.as_str())
}

/// Set if the owner does not keep the object as a copy, whatever its other targets do.
fn why_not_kept(question: &Question<'_>, owner: &Owner, relation: &Relation, inventory: &Inventory) -> Option<Health> {
    let unserved = inventory.unserved(owner);
    // An operator whose settings cannot be read may have consent through `--accept-from`. That the copy is there shows it.
    let may_have_consent =
        relation.holds && unserved.is_none() && inventory.leader(owner).is_none() && question.terminating().is_none();
    if let Some(mut exclusion) =
        question.exclusion(relation).filter(|it| !(may_have_consent && it.reason == reasons::NO_CONSENT))
    {
        if let Some(health) =
            braked(owner, &exclusion.message).filter(|_| relation.holds && question.terminating().is_none())
        {
            return Some(health);
        } else if relation.holds {
            let why = question.terminating().map_or_else(|| "it is left over".to_owned(), |it| it.message);
            exclusion.message += &format!("; {why}, but nothing keeps it current");
        }
        return Some(exclusion);
    }
    let failures = owner.targets().unwrap_or_default().failures;
    let failure = failures.iter().find(|it| {
        (it.kind.as_str(), it.namespace.as_deref(), it.name.as_str())
            == (question.kind.name(), Some(question.namespace), question.name)
    });
    Some(match (unserved, failure, &relation.obstacle, relation.role) {
        (Some(unserved), ..) => unserved,
        (_, Some(failure), ..) => Health::new(Tone::Bad, &failure.reason, &failure.message),
        (.., Some(Obstacle::Conflict(_)), _) if owner.object["spec"]["target"]["onConflict"] == "Skip" => {
            Health::new(Tone::Good, reasons::SKIPPED, "it is not this owner's, which leaves the namespace out")
        }
        (.., Some(Obstacle::Conflict(message)), _) => Health::new(Tone::Bad, reasons::TARGET_CONFLICT, message),
        (.., Some(Obstacle::HandedOver), _) => Health::new(
            Tone::Good,
            reasons::HANDED_OVER,
            "killick's own object of the same name has taken this copy over",
        ),
        (.., Some(Role::Record)) => Health::new(
            Tone::Good,
            reasons::RECORD,
            "killick remembers the bundle's certificates in it, so leave it alone",
        ),
        _ => return question.terminating(),
    })
}
