//! What one place needs, judged from the cache alone.

use std::sync::Arc;

use killick_api::{Consent, annotations};

use super::copies::CachedCopy;
use super::job::Task;
use crate::deliver::claim::{self, Claim};
use crate::deliver::marks;
use crate::deliver::order::{Order, Output, OwnSources};
use crate::deliver::scope::Choice;
use crate::model::namespaces::Namespace;
use crate::model::object::Key;
use crate::model::problem::Problem;

pub(super) enum Need {
    /// It holds what the order says.
    Right,
    /// Nothing can or should be done.
    Idle,
    Blocked(Problem),
    /// It is due to be removed, but another owner may be about to take it over.
    Wait,
    /// A write is due, and the owner is suspended.
    Suspended,
    Work(Task),
}

/// For a key that the order's output of this index wants.
pub(super) fn wanted(key: &Key, copy: Option<&CachedCopy>, order: &Arc<Order>, index: usize) -> Need {
    let output = &order.outputs[index];
    let creates = output.creates && output.content.is_some();
    let write = || Need::Work(Task::Write(order.clone(), Some(index)));
    let Some(copy) = copy else {
        return claim::source_conflict(key, order)
            .map_or_else(|| if creates { write() } else { Need::Idle }, Need::Blocked);
    };
    if output.on_request {
        let is_own = copy.metadata.is_filled() && claim::claim(key, &copy.metadata, order) == Claim::Own;
        return match claim::refuse_filling(key, &copy.metadata, order) {
            Err(problem) => Need::Blocked(problem),
            Ok(()) if is_own && copy.is_right(key, order, Some(output)) => Need::Right,
            Ok(()) if is_own || creates => write(),
            Ok(()) => Need::Idle,
        };
    }
    match claim::claim(key, &copy.metadata, order) {
        Claim::Foreign(problem) => Need::Blocked(problem),
        Claim::TakenBySuccessor => Need::Right,
        Claim::Own if !copy.is_right(key, order, Some(output)) => write(),
        // This includes an output with no content. Otherwise a restart while the source is broken would report every
        // intact copy as out of date.
        Claim::Own => Need::Right,
        _ if creates => write(),
        _ => Need::Idle,
    }
}

/// For a copy that bears the owner's mark and that no output wants. `replaced` says that every copy of this kind that
/// the order does want in this namespace is up to date, so a renamed target leaves no gap.
pub(super) fn unwanted(
    key: &Key,
    copy: &CachedCopy,
    order: &Arc<Order>,
    at: Option<&Namespace>,
    replaced: bool,
) -> Need {
    if is_left_alone(key, copy, order, at) {
        Need::Idle
    } else if is_judged(key, order, at) && keeps_its_data(copy, order) {
        Need::Work(Task::Disown)
    } else if is_judged(key, order, at) && (replaced || order.is_declined_at(key, &copy.metadata, at)) {
        Need::Work(Task::Remove(order.clone()))
    } else {
        staying(key, copy, order, None)
    }
}

/// Whether such a copy is to be removed, now or once it has been replaced.
pub(super) fn is_due_to_go(key: &Key, copy: &CachedCopy, order: &Order, at: Option<&Namespace>) -> bool {
    !is_left_alone(key, copy, order, at) && is_judged(key, order, at) && !keeps_its_data(copy, order)
}

/// Whether the tool that the owner belongs to would leave such a copy as it is.
fn keeps_its_data(copy: &CachedCopy, order: &Order) -> bool {
    let is_dropped = |rule: &String| copy.metadata.annotation(annotations::PUSHED_BY) != Some(rule);
    (order.owner.kind.dialect().is_some() && copy.metadata.is_filled())
        || order.push_rule.as_ref().is_some_and(is_dropped)
}

fn is_left_alone(key: &Key, copy: &CachedCopy, order: &Order, at: Option<&Namespace>) -> bool {
    let leaving = copy.deleting || at.is_some_and(|namespace| namespace.terminating);
    // Whoever kept a retained copy has made it theirs. A new owner of the same name takes only those that it wants.
    let is_kept = marks::is_left_by_earlier_owner(&copy.metadata, copy.created, order);
    leaving || is_kept || claim::claim(key, &copy.metadata, order) != Claim::Own
}

/// Whether it is certain which copies the order wants at this location.
fn is_judged(key: &Key, order: &Order, at: Option<&Namespace>) -> bool {
    let is_unknown = order.outputs.iter().any(|output| output.choice(&key.location, at) == Choice::Unknown);
    order.complete && !is_unknown && (at.is_some() || !order.chooses_namespaces(key.kind))
}

/// For a copy whose removal the limit holds.
pub(super) fn held(key: &Key, copy: &CachedCopy, order: &Arc<Order>) -> Need {
    // A ClusterTrustBundle's name starts with its signer, which no update can change.
    let signer = |name: &str| name.rsplit_once(':').map(|(signer, _)| signer.to_owned());
    let fits = |output: &Output| {
        output.kind == key.kind
            && !output.bookkeeping
            && signer(&output.name) == signer(&key.name)
            && output.on_request == copy.metadata.is_filled()
    };
    staying(key, copy, order, order.outputs.iter().position(fits).filter(|_| order.follows_when_held))
}

/// For an unwanted copy that stays. It gets the content of the output of this index, and with none only current marks.
fn staying(key: &Key, copy: &CachedCopy, order: &Arc<Order>, index: Option<usize>) -> Need {
    match copy.is_right(key, order, index.map(|index| &order.outputs[index])) {
        true => Need::Idle,
        false => Need::Work(Task::Write(order.clone(), index)),
    }
}

/// For a copy whose owner has been deleted, or has moved to another instance.
pub(super) fn orphaned(copy: &CachedCopy, ending: &Task) -> Need {
    let is_record = marks::is_record(&copy.metadata) && matches!(ending, Task::Collect);
    let collectable = (is_record || marks::is_collected(&copy.metadata))
        && (copy.metadata.controller().is_none() || copy.metadata.is_filled());
    let due = !copy.deleting && (collectable || matches!(ending, Task::HandOver(_)));
    if due { Need::Work(ending.clone()) } else { Need::Idle }
}

/// How far the namespace consents to a copy that was sent to it. `None` for any other copy, and for one that an earlier owner
/// of the same name has left, with another `uid`: that is its namespace's to keep.
pub(super) fn consent_to(key: &Key, copy: &CachedCopy, uid: &str, at: Option<&Namespace>) -> Option<Consent> {
    let (sender, at) = (marks::sender_of(key, &copy.metadata)?, at.filter(|at| !at.terminating)?);
    let is_its = marks::is_tied(&copy.metadata) || copy.metadata.annotation(annotations::OWNER_UID) == Some(uid);
    (is_its && !copy.deleting).then(|| at.consent(&sender, key.kind, &key.name))
}

/// For a copy that bears the owner's mark and has become one of its sources. `None` leaves it to the usual rules.
pub(super) fn own_source(key: &Key, copy: &CachedCopy, order: &Order) -> Option<Need> {
    match order.own_sources {
        OwnSources::Keep => None,
        OwnSources::Release => Some(if marks::released(&copy.metadata, key, &order.owner.id) != *copy.metadata {
            Need::Work(Task::Release)
        } else {
            Need::Idle
        }),
        OwnSources::Disown => Some(Need::Work(Task::Disown)),
    }
}
