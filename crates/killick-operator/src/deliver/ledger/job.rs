//! What the ledger asks the writer to do, and what it hears back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use killick_api::{annotations, reasons};

use super::copies::CachedCopy;
use super::load::Running;
use crate::deliver::change::{self, Decision};
use crate::deliver::claim::Others;
use crate::deliver::journal::Line;
use crate::deliver::managers::Existing;
use crate::deliver::{Order, Output, marks};
use crate::model::object::{Body, Key};
use crate::model::owner::OwnerId;
use crate::model::party::Party;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// How many labels and annotations [`Job::computed_metadata`] looks for in a template.
const MOST_CHECKED: usize = 32;

pub(crate) struct Job {
    pub(crate) owner: Arc<OwnerId>,
    pub(crate) key: Key,
    pub(crate) resource: Resource,
    pub(crate) task: Task,
    pub(crate) cached: Option<CachedCopy>,
    /// Read before creating: an object that is not in the cache may well have this name, and the create would fail.
    pub(crate) look_first: bool,
    pub(super) running: Running,
    /// The copy has been right under this order, so whatever is wrong with it now is drift.
    pub(crate) was_right: bool,
    /// False for a copy that only stays for now. It may be updated, but is never made again.
    pub(crate) is_wanted: bool,
    pub(crate) others: Others,
}

#[derive(Clone)]
pub(crate) enum Task {
    /// Write the copy as the order's output of this index says. With no index, update only its marks.
    Write(Arc<Order>, Option<usize>),
    /// Remove a copy that the order does not want.
    Remove(Arc<Order>),
    /// Remove a copy whose owner is gone, or its record once the retained certificates have run out.
    Collect,
    /// Remove a copy whose namespace has withdrawn consent, although its owner gives no order.
    Revoke,
    /// Take a sender's labels and annotations off a copy whose namespace does not admit them.
    Strip,
    /// Remove the ownerReference or the annotation `killick.dev/collect`, so that the copy outlives its owner.
    Release,
    /// Take every mark off a copy.
    Disown,
    /// Pass a copy to the instance that now serves its owner.
    HandOver(Option<String>),
}

pub(crate) struct Outcome {
    pub(crate) learned: Learned,
    pub(crate) result: Result<(), Trouble>,
    /// What its last accepted write changed.
    pub(crate) change: Option<Line>,
    /// The content of a record that someone else had written, and that the job has overwritten.
    pub(crate) displaced: Option<Body>,
}

pub(crate) enum Learned {
    Nothing,
    Absent,
    Present(CachedCopy),
}

/// What a read from the API server says of an owner that a copy's mark names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Gone,
    Exists {
        uid: String,
        /// The value of its instance label.
        instance: Option<String>,
        /// False for a sender that no operator of that instance has answered, or only one that sees few namespaces.
        is_served: bool,
    },
    /// The operator does not serve the owner's kind, or the API server refuses the read.
    Unknown,
}

/// Why a target is not as it should be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trouble {
    /// `None` for a passing failure that status need not show, such as a lost race or a stale cache.
    pub(crate) problem: Option<Problem>,
    /// The positions of the certificates that the API server refuses in a ClusterTrustBundle.
    pub(crate) refused_entries: Vec<usize>,
    pub(crate) retry_after: Option<Duration>,
}

impl Job {
    /// A job for an object that the ledger has no slot for. It hears of the result from the watch.
    pub(in crate::deliver) fn apart(
        owner: Arc<OwnerId>,
        resource: Resource,
        key: Key,
        task: Task,
        cached: CachedCopy,
    ) -> Self {
        let running = Running {
            party: Party::of(&owner),
            target: key.location.clone(),
            is_retry: false,
            since: Instant::now(),
            bytes: 0,
        };
        let (cached, others) = (Some(cached), Others::default());
        Self {
            owner,
            key,
            resource,
            task,
            cached,
            look_first: true,
            running,
            was_right: false,
            is_wanted: false,
            others,
        }
    }

    /// The output that a [`Task::Write`] follows.
    pub(crate) fn output(&self) -> Option<Output> {
        let Task::Write(order, Some(index)) = &self.task else { return None };
        let output = &order.outputs[*index];
        Some(Output { creates: output.creates && self.is_wanted, ..output.clone() })
    }

    /// What a [`Task::Write`] does about the object that it has found. A suspended owner's write is refused here and not
    /// in [`change::decide`], since `killick render` shows what such an owner would write.
    pub(in crate::deliver) fn decide<'a>(
        &self,
        existing: Option<&'a Existing>,
        order: &Order,
        output: Option<&'a Output>,
        rival_is_gone: bool,
    ) -> Result<Decision<'a>, Trouble> {
        let others = Others { rival_is_gone, ..self.others.clone() };
        match change::decide(&self.key, existing, order, output, &others)? {
            Decision::Write(_) if order.brakes.suspended => Err(Trouble::suspension()),
            decision => Ok(decision),
        }
    }

    /// The keys and values of the labels and annotations that it writes and that a template does not spell out. `None` if
    /// there are too many to check, since each takes a search of the whole template.
    pub(crate) fn computed_metadata(&self) -> Option<Vec<&str>> {
        let Task::Write(order, Some(index)) = &self.task else { return Some(Vec::new()) };
        let content = order.outputs[*index].content.iter().filter(|_| order.spelt_keys.is_some());
        let metadata = content.flat_map(|it| it.labels.iter().chain(&it.annotations));
        let texts = metadata.clone().flat_map(|(key, value)| [key.as_str(), value]);
        (metadata.count() <= MOST_CHECKED).then(|| texts.filter(|text| !order.may_name(text)).collect())
    }

    pub(crate) fn is_for_a_record(&self) -> bool {
        let is_ordered = matches!(&self.task, Task::Write(order, _) if order.is_record_at(&self.key));
        is_ordered || self.cached.as_ref().is_some_and(|copy| marks::is_record(&copy.metadata))
    }

    /// Once the owner is gone, only its copy still knows. Empty if that has version 1 of the marks.
    pub(crate) fn owner_uid(&self) -> &str {
        match &self.task {
            Task::Write(order, _) | Task::Remove(order) => &order.owner.uid,
            _ => self
                .cached
                .as_ref()
                .and_then(|copy| copy.metadata.annotation(annotations::OWNER_UID))
                .unwrap_or_default(),
        }
    }
}

impl Outcome {
    /// Of a job that has succeeded, and changed nothing.
    pub(crate) fn learned(learned: Learned) -> Self {
        Self { learned, result: Ok(()), change: None, displaced: None }
    }

    /// Of a job that has learned and changed nothing.
    pub(crate) fn failed(trouble: Trouble) -> Self {
        Self { learned: Learned::Nothing, result: Err(trouble), change: None, displaced: None }
    }
}

impl Trouble {
    /// The job found that a write is due, and left it because the owner is suspended.
    pub(crate) fn suspension() -> Self {
        Problem::new(reasons::SUSPENDED, "a write is due").into()
    }

    pub(crate) fn is_suspension(&self) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.reason == reasons::SUSPENDED)
    }

    /// Whether it lasts until a watch reports a change, so that retrying on a timer would only waste requests.
    pub(crate) fn is_lasting(&self) -> bool {
        self.is_conflict() || self.problem.as_ref().is_some_and(|problem| problem.reason == reasons::CONSENT_TOO_BROAD)
    }

    /// Whether the name is taken by an object that the owner may not write.
    pub(crate) fn is_conflict(&self) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.reason == reasons::TARGET_CONFLICT)
    }
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}
