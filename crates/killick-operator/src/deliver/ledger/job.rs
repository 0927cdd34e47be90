//! What the ledger asks the writer to do, and what it hears back.

use std::sync::Arc;
use std::time::Duration;

use killick_api::reasons;

use super::copies::CachedCopy;
use crate::deliver::Order;
use crate::deliver::change::Change;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

pub(crate) struct Job {
    pub(crate) owner: Arc<OwnerId>,
    pub(crate) key: Key,
    pub(crate) resource: Resource,
    pub(crate) task: Task,
    pub(crate) cached: Option<CachedCopy>,
    /// Something may well be there that is not in the cache, so a create would be a wasted write.
    pub(crate) look_first: bool,
    pub(crate) is_retry: bool,
}

#[derive(Clone)]
pub(crate) enum Task {
    /// Make it the order's output of this index. With none, only keep its marks current.
    Write(Arc<Order>, Option<usize>),
    /// Remove a copy that the order does not want.
    Remove(Arc<Order>),
    /// Remove a copy whose owner is gone, or its record once the retained certificates have run out.
    Collect,
    /// Let a copy outlive its owner.
    Release,
    /// Pass a copy to the instance that now serves its owner.
    HandOver(Option<String>),
}

pub(crate) struct Outcome {
    pub(crate) learned: Learned,
    pub(crate) result: Result<(), Trouble>,
    /// The last write that the server accepted.
    pub(crate) change: Option<Change>,
}

pub(crate) enum Learned {
    Nothing,
    Absent,
    Present(CachedCopy),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Gone,
    /// With this instance label.
    Exists(Option<String>),
    /// The operator has no right to know.
    Unknown,
}

/// Why a target is not as it should be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trouble {
    /// `None` where the caches are only a moment behind, which status need not show.
    pub(crate) problem: Option<Problem>,
    /// The certificates that the server refuses in a ClusterTrustBundle, by position.
    pub(crate) refused_entries: Vec<usize>,
    pub(crate) retry_after: Option<Duration>,
}

impl Trouble {
    /// A conflict lasts until an event says otherwise, so trying again on a timer would only cost requests.
    pub(crate) fn is_conflict(&self) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.reason == reasons::TARGET_CONFLICT)
    }
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}
