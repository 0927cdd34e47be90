//! What a kind gives the engine: an entry, and for each owner a controller.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use serde_json::Value;

use super::term::Term;
use crate::deliver::{Order, Report};
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::object::DataKind;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// One kind, as the loop and `render` need it. It is made anew for each term.
pub(crate) struct Entry {
    pub(crate) kind: OwnerKind,
    /// What it writes, or reads through [`Inputs`].
    pub(crate) watches: &'static [DataKind],
    pub(crate) chooses_namespaces: bool,
    /// Makes the controller of one object.
    pub(crate) controller: Box<dyn Fn() -> Box<dyn Controller> + Send + Sync>,
    /// Runs on each version of each object, also of one that is being deleted.
    pub(crate) on_version: Option<OnVersion>,
}

pub(crate) type Acting<'a> = BoxFuture<'a, Result<Option<Duration>, Problem>>;
pub(crate) type OnVersion = fn(&Arc<Term>, &OwnerObject);

/// Serves one object for as long as it has its UID, and may remember things between plans.
pub(crate) trait Controller: Send {
    /// The targets that the spec names, with no content. It reads no input, so `why` can ask it for any user.
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem>;

    /// What should exist at `now`. It never writes, so `render` can run it. It is called again when the object, or
    /// anything that the last call read, has changed.
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs, now: Timestamp) -> BoxFuture<'a, Plan>;

    /// Makes the writes that are not copies, after a plan that had no problem. Returns when to plan again at the latest.
    fn act<'a>(&'a mut self, _object: &'a OwnerObject, _term: &'a Arc<Term>, _wakes: &'a Subscription) -> Acting<'a> {
        Box::pin(async { Ok(None) })
    }

    /// The whole status after the last plan, which had `problem`. It is written only if it differs.
    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value;

    /// Whether the report shows something that a new plan would take into account.
    fn learn(&mut self, _report: &Report) -> bool {
        false
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    /// `None` leaves every copy as it is.
    pub(crate) order: Option<Order>,
    /// What the order does not know is taken from the last one, if that had the same `basis`. Not for a source that is
    /// known to be gone: whoever deletes a credential does not want it to reach any more namespaces.
    pub(crate) inherits: bool,
    /// What the content is made of, where a later author might not have the right to what an earlier one named.
    pub(crate) basis: String,
    pub(crate) problem: Option<Problem>,
    /// The problem's message with nothing masked, where that differs. It may quote a Secret, so it is only for someone
    /// who has the inputs in their own files.
    pub(crate) detail: Option<String>,
    /// The field at fault, and the line within its text, for `render` to point at.
    pub(crate) place: (Vec<killick_api::Step>, Option<usize>),
    /// When to plan again although nothing has changed.
    pub(crate) requeue_after: Option<Duration>,
    /// For `render` to print.
    pub(crate) notes: Vec<String>,
}

impl From<Problem> for Plan {
    fn from(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}
