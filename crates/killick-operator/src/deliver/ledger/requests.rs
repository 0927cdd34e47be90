//! The placeholders among the places: whom each asks, what it needs, and what it is told if it is not filled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use killick_api::kinds::OwnerKind;
use killick_api::{labels, reasons};

use super::Ledger;
use super::job::Task;
use super::need::Need;
use super::peers::List;
use super::place::Place;
use crate::deliver::marks;
use crate::model::object::{Key, Metadata};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::request::{Request, pushed_from};

/// A placeholder is often applied just before its owner.
const PATIENCE: Duration = Duration::from_secs(2);

/// Why a placeholder is not filled.
pub(crate) struct Complaint {
    pub(crate) key: Key,
    pub(crate) uid: String,
    pub(crate) problem: Problem,
}

impl Ledger {
    pub(in crate::deliver) fn serving(self, annotated: Vec<OwnerKind>) -> Self {
        Self { annotated, ..self }
    }

    /// Whether an object with this metadata is cached.
    pub(in crate::deliver) fn keeps(&self, key: &Key, metadata: &Metadata) -> bool {
        marks::is_listed(metadata, self.instance.as_deref())
            || Request::of(key, metadata).is_some_and(|request| self.hears(key, &request))
            || self.holder_of(key, metadata).is_some()
    }

    /// The owner of this instance's that the object is marked for, by killick or by reflector.
    pub(super) fn holder_of(&self, key: &Key, metadata: &Metadata) -> Option<OwnerId> {
        if marks::is_listed(metadata, self.instance.as_deref()) {
            return marks::owner_of(key, metadata);
        }
        // The copy of a source with no instance label has none. Nothing tells which instance another belongs to.
        let is_unmarked = self.instance.is_none() && metadata.annotation(killick_api::annotations::OWNER).is_none();
        pushed_from(key, metadata)
            .filter(|it| is_unmarked && self.annotated.iter().any(|kind| kind.marked() == it.kind))
    }

    fn hears(&self, key: &Key, request: &Request) -> bool {
        let is_served =
            |dialect| OwnerKind::annotated(dialect, key.kind.name()).is_some_and(|it| self.annotated.contains(&it));
        request.dialect.is_none_or(is_served)
    }

    pub(in crate::deliver) fn is_named(&self, owner: &OwnerId, or_asks: bool) -> bool {
        self.owners
            .get(owner)
            .is_some_and(|it| it.copies() > 0 || it.progress().is_pending || (or_asks && it.keys().next().is_some()))
    }

    /// What the owner's slot needs where that does not depend on its order. `None` leaves it to the usual rules.
    pub(super) fn need_of_placeholder(&self, owner: &OwnerId, key: &Key) -> Option<Need> {
        let (owner_state, place) = (self.owners.get(owner)?, self.places.get(key)?);
        let (slot, copy) = (owner_state.slot(key)?, place.copy.as_ref()?);
        if slot.output.is_some() {
            None
        } else if place.owner.as_deref() != Some(owner) {
            Some(Need::Idle)
        } else if !copy.metadata.is_filled() || place.asks(owner) {
            None
        } else if place.asking.is_none() {
            Some(Need::Work(Task::Disown))
        } else {
            // It asks another owner now, whose keys will replace these. If that is a typo, it keeps what it has.
            slot.ending.is_none().then_some(Need::Idle)
        }
    }

    /// Has the request at `key`, if there is one, looked at once it has had time to be served.
    pub(super) fn doubt(&mut self, key: &Key, now: Instant) {
        if self.places.get(key).is_some_and(|place| place.asking.is_some()) {
            self.doubts.entry(key.clone()).or_insert(now + PATIENCE);
        }
    }

    pub(in crate::deliver) fn take_complaints(&mut self, now: Instant) -> Vec<Complaint> {
        let due = self.doubts.iter().filter(|(key, at)| **at <= now && self.is_decided(key));
        let mut complaints = Vec::new();
        for key in due.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.doubts.remove(&key);
            let problem = self.why_unfilled(&key);
            let Some(Place { asking: Some(asking), copy: Some(copy), .. }) = self.places.get_mut(&key).map(Box::as_mut)
            else {
                continue;
            };
            let told = std::mem::replace(&mut asking.told, problem.as_ref().map(|it| it.reason));
            let news = problem.filter(|it| told != Some(it.reason));
            complaints.extend(news.map(|problem| Complaint { key, uid: copy.uid.to_string(), problem }));
        }
        complaints
    }

    fn asked(&self, key: &Key) -> Option<&Arc<OwnerId>> {
        self.places.get(key).and_then(|place| place.owners.iter().find(|owner| place.asks(owner)))
    }

    fn is_decided(&self, key: &Key) -> bool {
        let is_busy = |owner: &Arc<OwnerId>| {
            self.peers.is_unplanned(owner)
                || self.owners.get(owner).and_then(|it| it.slot(key)).is_some_and(|it| it.is_pending())
        };
        !self.peers.awaits(List::Owners) && !self.asked(key).is_some_and(is_busy)
    }

    fn why_unfilled(&self, key: &Key) -> Option<Problem> {
        let place = self.places.get(key)?;
        let (request, copy) = (&place.asking.as_ref()?.request, place.copy.as_ref()?);
        if let Some(owner) = self.asked(key) {
            let slot = self.owners.get(owner)?.slot(key)?;
            if self.delivers(owner, key) {
                return slot.problem().cloned();
            } else if copy.metadata.is_filled() && place.owner.as_ref() == Some(owner) {
                return None;
            }
        }
        // Every instance sees every request, and which of them speaks must not depend on whether the owner exists.
        if copy.metadata.label(labels::INSTANCE) != self.instance.as_deref()
            || copy.deleting
            || !self.hears(key, request)
        {
            return None;
        }
        Some(match &request.owner {
            Some(owner) => Problem::new(reasons::NOT_FILLED, request.refusal(owner)),
            None => Problem::new(reasons::INVALID_ANNOTATION, format!("{} {}", request.annotation(), request.form())),
        })
    }
}
