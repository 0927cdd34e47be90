//! Combines each owner's relation to the object with that owner's status, into a verdict.

use killick_api::annotations::ACCEPT_FROM;
use killick_api::conditions::SOURCES_READY;
use killick_api::{Targets, reasons};
use killick_operator::preview::explain::{Exclusion, Obstacle, Relation, Role, Target};
use killick_operator::{DataKind, Readiness, State};
use serde_json::Value;

use crate::cluster::inventory::{Health, Inventory, Owner};
use crate::cluster::reader::Answer;
use crate::output::Tone;

/// The object that the user asks about, as it was read.
pub(super) struct Question<'a> {
    pub(super) kind: DataKind,
    pub(super) namespace: &'a str,
    pub(super) name: &'a str,
    /// `None` if it does not exist.
    pub(super) metadata: Option<Value>,
    pub(super) namespace_metadata: Answer<Value>,
}

pub(super) struct Verdict {
    pub(super) owner: Option<String>,
    pub(super) health: Health,
}

/// One verdict for each owner that is related to the object. There is at least one, and the first decides the exit
/// status.
pub(super) fn of(question: &Question<'_>, inventory: &Inventory) -> serde_json::Result<Vec<Verdict>> {
    let Question { kind, namespace, name, metadata, namespace_metadata } = question;
    let target = Target::new(*kind, namespace, name, metadata.as_ref(), namespace_metadata.found())?;
    let related = inventory.owners.iter().map(|owner| Ok((owner, target.relation(owner.kind, &owner.object)?)));
    let related = related.collect::<serde_json::Result<Vec<_>>>()?;
    let (mut naming, others): (Vec<_>, Vec<_>) = related.into_iter().partition(|(_, relation)| relation.role.is_some());
    naming.sort_by_key(|(_, relation)| (!relation.holds, question.exclusion(relation).is_some()));

    let verdict = |(owner, relation): &(&Owner, Relation)| Verdict {
        owner: Some(owner.title()),
        health: judge(question, owner, relation, inventory),
    };
    let mut verdicts: Vec<_> = naming.iter().map(verdict).collect();
    let first = naming.first().map(|(_, relation)| relation);
    if first.is_some_and(|first| first.holds || matches!(first.exclusion, Some(Exclusion::Source))) {
        return Ok(verdicts);
    }
    let is_wanted = first.is_some_and(|first| question.exclusion(first).is_none());
    let health = match (target.marked_owner(), metadata) {
        (Some(_), _) => {
            left_behind(others.iter().find(|(_, relation)| relation.holds).map(|(owner, _)| *owner), inventory)
        }
        (None, Some(_)) if !is_wanted => {
            Health::new(Tone::Good, reasons::NOT_MANAGED, "killick did not write it, and leaves it alone")
        }
        (None, None) if first.is_none() => {
            Health::new(Tone::Bad, reasons::NO_OWNER, "no object that killick serves has it as a target")
                .with_remedy("check the name and the namespace; killick status lists every object")
        }
        (None, _) => return Ok(verdicts),
    };
    verdicts.insert(if is_wanted { verdicts.len() } else { 0 }, Verdict { owner: target.marked_owner(), health });
    Ok(verdicts)
}

/// For a copy that bears the mark of an owner which does not ask for it. `holder` is that owner, if it was found.
fn left_behind(holder: Option<&Owner>, inventory: &Inventory) -> Health {
    match holder {
        Some(owner) => inventory.unserved(owner).unwrap_or_else(|| {
            Health::new(
                Tone::Warning,
                reasons::SUPERSEDED,
                "its owner no longer asks for it; it goes once its successor exists",
            )
        }),
        None if inventory.forbidden.is_empty() => {
            Health::new(Tone::Warning, reasons::ORPHANED, "its owner is gone, so nothing keeps it current")
                .with_remedy("create the owner again to have it kept, or delete it")
        }
        None => Health::new(
            Tone::Warning,
            reasons::OWNER_NOT_VISIBLE,
            "killick wrote it, for an owner that you may not list",
        ),
    }
}

fn judge(question: &Question<'_>, owner: &Owner, relation: &Relation, inventory: &Inventory) -> Health {
    let unserved = inventory.unserved(owner);
    // A running operator removes a copy from a namespace that is excluded. If the copy is still there, the namespace
    // must consent through the operator's `--accept-from`, which the CLI cannot see.
    if let Some(exclusion) = question.exclusion(relation).filter(|_| !relation.holds || unserved.is_some()) {
        return exclusion;
    }
    if let Some(unserved) = unserved {
        return unserved;
    }
    let targets = owner.targets().unwrap_or_default();
    let failure = targets.failures.iter().find(|failure| {
        (failure.kind.as_str(), failure.namespace.as_deref(), failure.name.as_str())
            == (question.kind.name(), Some(question.namespace), question.name)
    });
    match (failure, &relation.obstacle, relation.role) {
        (Some(failure), ..) => return Health::new(Tone::Bad, &failure.reason, &failure.message),
        (_, Some(Obstacle::Conflict(message)), _) => return Health::new(Tone::Bad, reasons::TARGET_CONFLICT, message),
        (_, Some(Obstacle::HandedOver), _) => {
            return Health::new(
                Tone::Good,
                reasons::HANDED_OVER,
                "killick's own object of the same name has taken this copy over",
            );
        }
        (.., Some(Role::Record)) => {
            return Health::new(
                Tone::Good,
                reasons::RECORD,
                "killick remembers the bundle's certificates in it, so leave it alone",
            );
        }
        _ => {}
    }
    let reported = owner.reported();
    // If the sources are fine and status lists every failing target, this one is not among them. It is then up to date
    // although the owner is not Ready.
    let others_fail = Readiness::of_condition(SOURCES_READY, &owner.object["status"])
        .is_some_and(|it| it.state == State::Ready)
        && (1..Targets::MAX_FAILURES).contains(&targets.failures.len())
        && targets.synced + targets.failures.len() >= targets.desired;
    match (relation.holds, reported.tone == Tone::Good || others_fail) {
        (true, true) => {
            Health::new(Tone::Good, reasons::CURRENT, "its owner reports that it holds the current content")
        }
        (false, true) => {
            Health::new(Tone::Warning, reasons::PENDING, "it is due, and its owner reports no failure for it")
                .with_remedy("ask again in a moment; if it stays away, check the operator's log and its --namespaces")
        }
        (true, false) => Health { message: format!("it may be stale: {}", reported.message), ..reported },
        (false, false) => reported,
    }
}

impl Question<'_> {
    /// Why the owner does not deliver to this namespace.
    fn exclusion(&self, relation: &Relation) -> Option<Health> {
        let here = self.namespace;
        Some(match (&relation.exclusion, &self.namespace_metadata) {
            (Some(Exclusion::Source), _) => {
                let tone = if self.metadata.is_some() { Tone::Good } else { Tone::Bad };
                Health::new(tone, reasons::SOURCE, "this is the source of the copies, which killick never writes")
            }
            (_, Answer::Absent) => {
                Health::new(Tone::Bad, reasons::NO_NAMESPACE, format!("there is no namespace {here}"))
            }
            (_, Answer::Found(metadata)) if !metadata["deletionTimestamp"].is_null() => {
                Health::new(Tone::Bad, reasons::NAMESPACE_TERMINATING, "its namespace is being deleted")
            }
            (Some(Exclusion::NotSelected { message, remedy }), _) => {
                Health::new(Tone::Bad, reasons::NOT_SELECTED, message).with_remedy(*remedy)
            }
            (Some(Exclusion::NoConsent { sender, accepted }), _) => {
                let list = if accepted.trim().is_empty() { sender.clone() } else { format!("{accepted},{sender}") };
                let flag = format!("an operator with --namespaces needs --accept-from {here}={sender}");
                Health::new(
                    Tone::Bad,
                    reasons::NO_CONSENT,
                    format!("the namespace {here} does not accept Secrets from {sender}"),
                )
                .with_remedy(format!("set its annotation {ACCEPT_FROM} to {list:?}; {flag}"))
            }
            (None, _) => return None,
        })
    }
}
