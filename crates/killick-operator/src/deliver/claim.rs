//! Whether an object that exists may be written for an owner.

use std::sync::Arc;

use killick_api::dialect::Dialect;
use killick_api::kinds::OwnerKind;
use killick_api::{annotations, reasons};

use super::managers::Existing;
use super::order::{Adoption, Order};
use super::{managers, marks};
use crate::model::location::Location;
use crate::model::object::{Body, Key, Metadata};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::request::Request;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Own,
    /// A copy of the predecessor's, or one that the owner [`outranks`], which it may take over.
    Succeed,
    Adopt,
    /// A copy of the other tool's, whose marks name no source. It is adopted unless a second source wants it.
    Unnamed,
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
    /// Take over another owner's copy.
    Succeed,
    /// Take over an object that is no living owner's copy.
    Adopt,
    /// Leave it to its successor, which holds it.
    Yield,
}

/// What is known of other owners, as far as it bears on one object.
#[derive(Clone, Default)]
pub(crate) struct Others {
    /// Answers [`Claim::AdoptIfGone`].
    pub(crate) rival_is_gone: bool,
    /// An owner that reads the object.
    pub(crate) reader: Option<OwnerId>,
    pub(crate) readers: Readers,
    /// Another owner of the same kind that wants the object.
    pub(crate) contender: Option<OwnerId>,
    /// The order of the owner whose copy it is, if that owner is about to remove it.
    pub(crate) giver: Option<Arc<Order>>,
}

/// Whether every owner that may read an object is known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Readers {
    #[default]
    Known,
    /// Some owner has not been planned yet, or may be about to be applied.
    Unplanned,
    /// Some kind has not been listed yet.
    Unlisted,
}

/// For an object at a key that the order wants. The error is the conflict to report.
pub(crate) fn right(key: &Key, existing: &Metadata, order: &Order, others: &Others) -> Result<Right, Problem> {
    if others.giver.as_ref().is_some_and(|giver| claim(key, existing, giver) == Claim::Own) {
        return Ok(Right::Succeed);
    }
    match claim(key, existing, order) {
        Claim::Own => Ok(Right::Own),
        Claim::Succeed => Ok(Right::Succeed),
        Claim::AdoptIfGone(other) if order.successor.as_ref() == Some(&other) => {
            Ok(if others.rival_is_gone { Right::Succeed } else { Right::Yield })
        }
        Claim::AdoptIfGone(other) if !others.rival_is_gone => Err(held_by(key, &other)),
        Claim::Adopt | Claim::AdoptIfGone(_) => {
            others.reader.as_ref().map_or(Ok(Right::Adopt), |it| Err(read_by(key, it)))
        }
        Claim::Unnamed => others.contender.as_ref().map_or(Ok(Right::Adopt), |it| {
            Err(conflict(format!("{key} may as well be a copy of {it}. Have only one of them push there")))
        }),
        Claim::TakenBySuccessor => Ok(Right::Yield),
        Claim::Foreign(problem) => Err(problem),
    }
}

pub(crate) fn read_by(key: &Key, reader: &OwnerId) -> Problem {
    conflict(format!(
        "{key} is a source of {reader}, so it is never adopted. Exclude its namespace, or deliver under another name"
    ))
}

/// Judges whose the existing object at `key` is, for an order that wants a copy there.
pub(crate) fn claim(key: &Key, existing: &Metadata, order: &Order) -> Claim {
    if let Some(problem) = source_conflict(key, order) {
        return Claim::Foreign(problem);
    }
    let owner = &order.owner;
    let adopts = order.adoption.takes_any();
    let predecessors = || order.predecessors.iter().filter(|_| order.adoption != Adoption::Never);
    if marks::has_unknown_marks(existing) {
        return Claim::Foreign(unknown_marks(key));
    }
    if existing.is_filled() {
        let is_own = marks::owner_of(key, existing).as_ref() == Some(&owner.id);
        return if is_own { Claim::Own } else { Claim::Foreign(placeholder_conflict(key)) };
    }
    // A record is copied by hand when its bundle moves to an operator in another namespace.
    let marked =
        if order.is_record_at(key) { marks::named_owner(&key.name, existing) } else { marks::owner_of(key, existing) };
    // Another tool's request counts only among that tool's sources, since no drop-in may be there to serve it.
    let counts = |request: Request| request.dialect.is_none() || owner.kind.dialect().is_some();
    if marked.as_ref() != Some(&owner.id) && Request::of(key, existing).is_some_and(counts) {
        return Claim::Foreign(placeholder_conflict(key));
    }
    let controller = existing.controller().filter(|it| order.kept_owners.iter().all(|kept| kept.uid != it.uid));
    if let Some(successor) = order.successor.as_ref().filter(|successor| marked.as_ref() == Some(successor)) {
        // With no controller ownerReference, the successor may have been deleted in order to go back to the drop-in.
        return if controller.is_some() { Claim::TakenBySuccessor } else { Claim::AdoptIfGone(successor.clone()) };
    }
    let is_controller = |id: &OwnerId| controller.is_some_and(|reference| id.is_named_by(reference, &key.location));
    let is_known = is_controller(&owner.id) || predecessors().any(|it| is_controller(&it.owner));
    if let Some(other) = controller.filter(|_| !is_known) {
        return Claim::Foreign(held_by(key, &format!("{} {}", other.kind, other.name)));
    }
    let is_clone = marked.is_none() && existing.annotation(annotations::OWNER).is_some_and(|mark| mark.contains('/'));
    match marked {
        Some(marked) if marked == owner.id => Claim::Own,
        // The owner annotation was removed or overwritten, but the controller ownerReference has this owner's UID.
        _ if !is_clone && controller.is_some_and(|reference| reference.uid == owner.uid) => Claim::Own,
        Some(marked) if predecessors().any(|it| it.owner == marked) => Claim::Succeed,
        Some(_) if outranks(key, existing, order) => Claim::Succeed,
        Some(marked) if adopts => Claim::AdoptIfGone(marked),
        Some(marked) => Claim::Foreign(held_by(key, &marked)),
        None if !is_clone && order.foreign.as_ref().is_some_and(|foreign| foreign.include(key, existing)) => {
            if owner.kind.dialect() == Some(Dialect::Replicator) { Claim::Unnamed } else { Claim::Own }
        }
        None if !is_clone && predecessors().any(|it| it.include(key, existing)) => Claim::Succeed,
        None if adopts => Claim::Adopt,
        None => {
            let remedy = match order.offers_adoption {
                true => "Delete it, deliver under another name, or set adoptExisting",
                false => "Delete it, or deliver under another name",
            };
            let what = if is_clone { "is a clone that someone made of a copy" } else { "exists and is not killick's" };
            Claim::Foreign(conflict(format!("{key} {what}. {remedy}")))
        }
    }
}

/// Whether the owner is cluster-scoped and the object a copy that another namespace sent. The owner then gets the name, or
/// a sender could keep the platform's Secret out of every namespace that accepts theirs.
pub(super) fn outranks(key: &Key, existing: &Metadata, order: &Order) -> bool {
    order.owner.id.location == Location::Cluster && marks::sender_of(key, existing).is_some()
}

/// Refuses to adopt a predecessor's copy if writing `wanted` would erase a key that someone else keeps in it.
pub(super) fn refuse_others_keys(key: &Key, existing: &Existing, wanted: &Body, order: &Order) -> Result<(), Problem> {
    let has_made_it = order.predecessors.iter().find(|it| it.include(key, &existing.object.metadata));
    let Some(predecessor) =
        has_made_it.or(order.predecessors.first()).filter(|_| order.adoption == Adoption::OfPredecessor)
    else {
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

/// Refuses to fill an object that asks for it, if that is not the receiver's to ask.
pub(super) fn refuse_filling(key: &Key, existing: &Metadata, order: &Order) -> Result<(), Problem> {
    // What a SecretImport leaves when it is deleted with `--cascade=orphan` is the receiver's, as the import was.
    let is_left = |it: &OwnerId| it.kind == OwnerKind::SecretImport.marked() && !marks::is_tied(existing);
    let holder =
        marks::owner_of(key, existing).filter(|it| *it != order.owner.id && !existing.is_filled() && !is_left(it));
    let unknown = marks::has_unknown_marks(existing).then(|| unknown_marks(key));
    source_conflict(key, order).or(unknown).or(holder.map(|it| held_by(key, &it))).map_or(Ok(()), Err)
}

pub(super) fn placeholder_conflict(key: &Key) -> Problem {
    conflict(format!("{key} is a placeholder, which never becomes a copy. Delete it, or deliver under another name"))
}

fn unknown_marks(key: &Key) -> Problem {
    conflict(format!("{key} has marks that this release of killick does not know. Upgrade it"))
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
