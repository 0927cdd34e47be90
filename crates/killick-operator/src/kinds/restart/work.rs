//! What the tracker asks to be done.

use jiff::Timestamp;
use killick_api::annotations::{RESTART_RECORD, RESTARTED_AT};
use serde_json::{Value, json};

use super::compare::Change;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::workload::WorkloadId;

pub(super) enum Work {
    Read(Key),
    Write(Write),
    /// A Warning about a workload, with its UID, the reason and the note.
    Warn(WorkloadId, String, &'static str, String),
    Halt(Halt),
}

/// One patch. It is made only if the workload still has `version`, so no record ever overwrites a later one.
pub(super) struct Write {
    pub(super) id: WorkloadId,
    pub(super) uid: String,
    pub(super) version: u64,
    pub(super) is_drop_in: bool,
    /// The annotation's value, and its seal.
    pub(super) record: (String, String),
    pub(super) action: Action,
}

pub(super) enum Action {
    Record,
    Restart(Vec<Change>, Timestamp),
    /// Ends a drop-in's pause.
    Resume,
}

/// A cause whose places have all been taken by failed rollouts.
#[derive(Clone)]
pub(super) struct Halt {
    pub(super) cause: OwnerId,
    /// One of the objects that have changed.
    pub(super) key: Key,
    pub(super) waiting: usize,
    pub(super) failed: Vec<WorkloadId>,
}

/// How a write has ended.
pub(super) enum Outcome {
    /// With the workload as it is now.
    Stored(Value),
    /// The workload had changed or gone, which its watch will report.
    Outrun,
    /// It was not stored, and this is why.
    Refused(String),
    /// It may have been stored.
    Unknown,
}

impl Write {
    /// The merge patch, which adds the record to `mark`. Being one patch, it leaves no moment at which a crash could
    /// lose a restart or repeat one.
    pub(super) fn patch(&self, mut mark: Value) -> Value {
        mark["metadata"]["resourceVersion"] = self.version.to_string().into();
        mark["metadata"]["annotations"][RESTART_RECORD] = self.record.0.as_str().into();
        mark
    }
}

/// killick's own way to start a rollout.
pub(super) fn mark(now: Timestamp) -> Value {
    json!({"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: format!("{now:.0}")}}}}})
}
