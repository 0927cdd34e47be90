//! Whether an object that exists may be written for an owner.

use killick_api::{annotations, reasons};

use super::managers::Existing;
use super::order::{Adoption, Order};
use super::{managers, marks};
use crate::model::object::{Body, Key, Metadata};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Own,
    Adopt,
    /// It has another owner's mark but no controller ownerReference. It may be adopted if that owner no longer exists.
    AdoptIfGone(OwnerId),
    /// This owner's successor has taken it over.
    TakenBySuccessor,
    Foreign(Problem),
}

/// What an owner may do with an object that exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Right {
    Own,
    Adopt,
    /// Leave it to its successor, which holds it.
    Yield,
}

impl Claim {
    /// `rival_is_gone` answers [`Self::AdoptIfGone`]. The error is the conflict to report.
    pub(crate) fn settle(self, key: &Key, order: &Order, rival_is_gone: bool) -> Result<Right, Problem> {
        match self {
            Self::Own => Ok(Right::Own),
            Self::Adopt => Ok(Right::Adopt),
            Self::AdoptIfGone(_) if rival_is_gone => Ok(Right::Adopt),
            Self::AdoptIfGone(other) if order.successor.as_ref() != Some(&other) => Err(held_by(key, &other)),
            Self::AdoptIfGone(_) | Self::TakenBySuccessor => Ok(Right::Yield),
            Self::Foreign(problem) => Err(problem),
        }
    }
}

/// Judges whose the existing object at `key` is, for an order that wants a copy there.
pub(crate) fn claim(key: &Key, existing: &Metadata, order: &Order) -> Claim {
    if let Some(problem) = source_conflict(key, order) {
        return Claim::Foreign(problem);
    }
    let owner = &order.owner;
    let adopts = order.adoption.takes_any();
    let predecessor = order.predecessor.as_ref().filter(|_| order.adoption != Adoption::Never);
    let marked = marks::owner_of(&key.name, existing);
    let controller = existing.controller();
    if let Some(successor) = order.successor.as_ref().filter(|successor| marked.as_ref() == Some(successor)) {
        // With no controller ownerReference, the successor may have been deleted in order to go back to the drop-in.
        return if controller.is_some() { Claim::TakenBySuccessor } else { Claim::AdoptIfGone(successor.clone()) };
    }
    let is_controller = |id: &OwnerId| controller.is_some_and(|reference| id.is_named_by(reference, &key.location));
    let is_known = is_controller(&owner.id) || predecessor.is_some_and(|it| is_controller(&it.owner));
    if let Some(other) = controller.filter(|_| !is_known) {
        return Claim::Foreign(held_by(key, &format!("{} {}", other.kind, other.name)));
    }
    let is_clone = marked.is_none() && existing.annotation(annotations::OWNER).is_some_and(|mark| mark.contains('/'));
    match marked {
        Some(marked) if marked == owner.id => Claim::Own,
        // The owner annotation was removed or overwritten, but the controller ownerReference has this owner's UID.
        _ if !is_clone && controller.is_some_and(|reference| reference.uid == owner.uid) => Claim::Own,
        Some(marked) if predecessor.is_some_and(|it| it.owner == marked) => Claim::Adopt,
        Some(marked) if adopts => Claim::AdoptIfGone(marked),
        Some(marked) => Claim::Foreign(held_by(key, &marked)),
        None if !is_clone && order.foreign.as_ref().is_some_and(|foreign| foreign.include(key, existing)) => Claim::Own,
        None if adopts => Claim::Adopt,
        None if !is_clone && predecessor.is_some_and(|it| it.include(key, existing)) => Claim::Adopt,
        None => {
            let remedy = match order.offers_adoption {
                true => "Delete it, deliver under another name, or set adoptExisting",
                false => "Delete it, or deliver under another name",
            };
            Claim::Foreign(conflict(format!("{key} exists and is not killick's. {remedy}")))
        }
    }
}

/// Refuses to adopt a predecessor's copy if writing `wanted` would erase a key that someone else keeps in it.
pub(super) fn refuse_others_keys(key: &Key, existing: &Existing, wanted: &Body, order: &Order) -> Result<(), Problem> {
    let Some(predecessor) = order.predecessor.as_ref().filter(|_| order.adoption == Adoption::OfPredecessor) else {
        return Ok(());
    };
    let others = managers::keys_of_others(existing, &predecessor.managers());
    let is_lost = |name: &&str| !wanted.text.contains_key(*name) && !wanted.binary.contains_key(*name);
    match others.entries().map(|(name, _)| name).find(is_lost) {
        None => Ok(()),
        Some(name) => Err(conflict(format!(
            "{key} is a copy of {}, but someone else keeps the key {name} in it. Move that key to another object",
            predecessor.owner
        ))),
    }
}

pub(crate) fn source_conflict(key: &Key, order: &Order) -> Option<Problem> {
    let message = || format!("{key} is a source, so it is never written. Exclude its namespace or set target.name");
    order.sources.contains(key).then(|| conflict(message()))
}

fn held_by(key: &Key, holder: &dyn std::fmt::Display) -> Problem {
    conflict(format!("{key} belongs to {holder}. Deliver under another name, or make that owner give it up"))
}

pub(super) fn conflict(message: String) -> Problem {
    Problem::new(reasons::TARGET_CONFLICT, message)
}
