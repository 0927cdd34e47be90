//! Whether an object that exists may be written for an owner.

use killick_api::annotations;

use super::marks;
use super::order::{Adoption, Order};
use crate::object::{Key, Marks};
use crate::owner::OwnerId;
use crate::problem::Problem;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Own,
    Adopt,
    /// It has no controller, but another owner's mark.
    AdoptIfGone(OwnerId),
    /// This owner's successor has taken it over.
    Succeeded,
    Foreign(Problem),
}

/// For an object at a key that the order wants.
pub(crate) fn claim(key: &Key, existing: &Marks, order: &Order) -> Claim {
    if let Some(problem) = source_conflict(key, order) {
        return Claim::Foreign(problem);
    }
    let owner = &order.owner;
    let adopts = order.adoption != Adoption::Never;
    let predecessor = order.predecessor.as_ref().filter(|_| adopts);
    let marked = marks::owner_of(&key.name, existing);
    let controller = existing.controller();
    if let Some(successor) = order.successor().filter(|successor| marked.as_ref() == Some(successor)) {
        // With no controller, the successor may have been deleted on the way back to the other tool.
        return if controller.is_some() { Claim::Succeeded } else { Claim::AdoptIfGone(successor) };
    }
    let is_controller = |id: &OwnerId| controller.is_some_and(|reference| id.is_named_by(reference, &key.namespace));
    if let Some(other) = controller.filter(|_| !is_controller(&owner.id) && !predecessor.is_some_and(is_controller)) {
        return Claim::Foreign(held_by(key, &format!("{} {}", other.kind, other.name)));
    }
    let is_clone = marked.is_none() && existing.annotation(annotations::OWNER).is_some_and(|mark| mark.contains('/'));
    match marked {
        Some(marked) if marked == owner.id => Claim::Own,
        // Someone has wiped or overwritten the mark, but the reference proves whose it is.
        _ if !is_clone && controller.is_some_and(|reference| reference.uid == owner.uid) => Claim::Own,
        Some(marked) if Some(&marked) == predecessor => Claim::Adopt,
        Some(marked) if adopts => Claim::AdoptIfGone(marked),
        Some(marked) => Claim::Foreign(held_by(key, &marked)),
        None if !is_clone && order.dialect.as_ref().is_some_and(|dialect| dialect.recognises(existing)) => Claim::Own,
        None if adopts => Claim::Adopt,
        None => {
            let remedy = match (&order.dialect, owner.kind.kind) {
                (Some(_), _) | (_, "SyncedSecret") => "Delete it, or deliver under another name",
                _ => "Delete it, deliver under another name, or set adoptExisting",
            };
            Claim::Foreign(conflict(format!("{key} exists and is not killick's. {remedy}")))
        }
    }
}

pub(crate) fn source_conflict(key: &Key, order: &Order) -> Option<Problem> {
    let message = || format!("{key} is a source, so it is never written. Exclude its namespace or set target.name");
    order.sources.contains(key).then(|| conflict(message()))
}

pub(super) fn held_by(key: &Key, holder: &dyn std::fmt::Display) -> Problem {
    conflict(format!("{key} belongs to {holder}. Deliver under another name, or make that owner give it up"))
}

pub(super) fn conflict(message: String) -> Problem {
    Problem::new(CONFLICT, message)
}

pub(super) const CONFLICT: &str = "TargetConflict";
