//! What a kind gives the engine: an entry, and for each owner a controller.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_pki::{Bundle, Certificate};
use serde_json::Value;

use super::term::Term;
use crate::deliver::journal::{Action, Line};
use crate::deliver::rehearsal::Step;
use crate::deliver::{Order, Progress, Report};
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// Describes one kind to the engine and to `render`. It is built anew for each term.
pub(crate) struct Entry {
    pub(crate) kind: OwnerKind,
    /// The kinds that it writes, or reads through [`Inputs`]. The engine starts a watch on each.
    pub(crate) watches: &'static [DataKind],
    /// Makes the controller of one owner.
    pub(crate) controller: Box<dyn Fn() -> Box<dyn Controller> + Send + Sync>,
    /// Runs on each version of each owner that the watch reports, even of one that is being deleted and has no task.
    pub(crate) on_version: Option<OnVersion>,
}

pub(crate) type Acting<'a> = BoxFuture<'a, Result<Option<Duration>, Problem>>;
/// The last argument says that the owner is being deleted, and that its copies are to stay.
pub(crate) type OnVersion = fn(&Arc<Term>, &Arc<OwnerObject>, bool);

/// Serves one owner, and may keep state between plans. An owner that is recreated with a new UID gets a new controller.
pub(crate) trait Controller: Send {
    /// The targets and sources that the spec names, with no content. It reads no input, so `killick why` can call it for a user who
    /// may not read the sources.
    /// It reads as little of the spec as it can, so that it also answers for an owner that `plan` refuses.
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem>;

    /// Whether the outline's sources are all that a plan reads. `killick why` can then check a copy's data itself.
    fn outlines_every_input(&self, _object: &OwnerObject) -> bool {
        false
    }

    /// What should exist. It never writes, so `render` can run it. It is called again when the object, or
    /// anything that the last call read, has changed.
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan>;

    /// Makes the writes that are not copies, after a plan that had no problem. Returns the longest wait before the next
    /// plan.
    fn act<'a>(&'a mut self, _object: &'a OwnerObject, _term: &'a Arc<Term>, _wakes: &'a Subscription) -> Acting<'a> {
        Box::pin(async { Ok(None) })
    }

    /// Adds the work that `act` has set going to delivery's, so that status waits for both alike.
    fn progress(&self, delivery: Progress) -> Progress {
        delivery
    }

    /// Builds the whole status from the last plan's `problem` and delivery's `report`. It is written only if it has
    /// changed.
    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value;

    /// Tells that the last plan's content is not delivered, so status must not describe it.
    fn forgo(&mut self) {}

    /// Shows the controller delivery's report before status is written. Returns true to plan again, as a bundle does
    /// when the API server has refused one of its certificates.
    fn learn(&mut self, _report: &Report) -> bool {
        false
    }

    /// Shows it a record that someone had put in place of its own. Returns true to plan again.
    fn restore(&mut self, _record: &Body) -> bool {
        false
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    /// `None` leaves every copy as it is.
    pub(crate) order: Option<Order>,
    /// Whether outputs or content that the order lacks are taken from the previous order, if that had the same `basis`.
    /// False for a source that is known to be gone: whoever deletes a credential does not want it to reach more
    /// namespaces.
    pub(crate) inherits: bool,
    /// Identifies what the content comes from, such as the source's name and keys. Content is inherited only while this
    /// stays the same: whoever points the spec at another source may have no right to read the earlier one.
    pub(crate) basis: String,
    pub(crate) problem: Option<Problem>,
    /// The problem's unmasked message, if it differs. It can quote a Secret, so show it only to a user whose own files
    /// are the inputs.
    pub(crate) detail: Option<String>,
    /// The field at fault, and the line within its text, for `render` to point at.
    pub(crate) place: (Vec<killick_api::Step>, Option<usize>),
    /// When to plan again although nothing has changed.
    pub(crate) requeue_after: Option<Duration>,
    /// For `render` to print.
    pub(crate) notes: Vec<String>,
    /// What has changed since the last plan and is no write to a copy, for the journal.
    pub(crate) changes: Vec<Line>,
    /// For a bundle, its certificates before this plan and after it.
    pub(crate) turnover: Option<Turnover>,
    /// For a bundle, the SHA-256 of its PEM. Every user may get to see it, so it is never of a Secret's data.
    pub(crate) public_digest: Option<String>,
    /// The write that `act` is going to make, for the commands that show changes.
    pub(crate) making: Option<Box<Making>>,
}

/// A write of values that are drawn at random, and so are not known beforehand.
pub(crate) struct Making {
    pub(crate) key: Key,
    pub(crate) step: Step,
    /// The keys that get such values.
    pub(crate) drawn: BTreeSet<String>,
    /// The Secret afterwards, with a stand-in for each. Those must never be shown.
    pub(crate) after: Object,
}

#[derive(Clone)]
pub(crate) struct Turnover {
    /// `None` if it is not known, as when another tool has served the bundle so far.
    pub(crate) before: Option<Bundle>,
    pub(crate) after: Bundle,
}

impl Turnover {
    /// The certificates that enter the bundle, and then those that leave it.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (Action, &Certificate)> {
        self.before.iter().flat_map(|before| {
            let added = self.after.iter().filter(|it| !before.contains(it)).map(|it| (Action::CertificatesAdded, it));
            added.chain(before.iter().filter(|it| !self.after.contains(it)).map(|it| (Action::CertificatesRemoved, it)))
        })
    }
}

impl From<Problem> for Plan {
    fn from(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}
