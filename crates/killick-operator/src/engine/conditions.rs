//! The parts of a status that kinds share.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use killick_api::{TargetFailure, Targets, reasons};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::deliver::Report;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const LONGEST_MESSAGE: usize = 4096;
/// How the message of an owner that is Ready with no target starts.
pub const NO_TARGETS: &str = "no namespace is to get a copy";

/// Builds an owner's conditions. A condition whose `status` has not changed keeps its `lastTransitionTime`, so an
/// unchanged status compares equal to the stored one and is not written again.
pub(crate) struct Conditions {
    before: Vec<Condition>,
    generation: i64,
    list: Vec<Condition>,
}

impl Conditions {
    pub(crate) fn of(object: &OwnerObject) -> Self {
        let before = Vec::deserialize(&object.status::<Value>()["conditions"]).unwrap_or_default();
        Self { before, generation: object.owner.generation, list: Vec::new() }
    }

    /// Adds a condition: True with `reason` and the message if `state` is `Ok`, and otherwise False with the problem.
    pub(crate) fn with(self, type_: &str, reason: &str, state: Result<String, Problem>) -> Self {
        match state {
            Ok(message) => self.with_status(type_, "True", reason, &message),
            Err(problem) => self.with_status(type_, "False", problem.reason, &problem.message),
        }
    }

    pub(crate) fn with_status(mut self, type_: &str, status: &str, reason: &str, message: &str) -> Self {
        let unchanged = self.before.iter().find(|old| old.type_ == type_ && old.status == status);
        self.list.push(Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message[..message.floor_char_boundary(LONGEST_MESSAGE)].to_owned(),
            observed_generation: Some(self.generation),
            last_transition_time: unchanged
                .map_or_else(|| Time(Timestamp::now()), |old| old.last_transition_time.clone()),
        });
        self
    }

    pub(crate) fn into_list(self) -> Vec<Condition> {
        self.list
    }
}

/// The state of the Ready condition: `Ok` with a message if every target is up to date, and otherwise the first cause.
pub(crate) fn readiness(problem: Option<&Problem>, report: &Report) -> Result<String, Problem> {
    let Report { desired, synced, failed, .. } = report;
    match (
        problem.or(report.fault.as_ref()).or(report.hold.as_ref().filter(|_| report.suspended == 0)),
        report.failures.first(),
    ) {
        (Some(problem), _) => Err(problem.clone()),
        (None, _) if report.suspended > 0 => {
            let due =
                if report.suspended == 1 { "1 write is".into() } else { format!("{} writes are", report.suspended) };
            let message = format!(
                "{due} due, and spec.suspend is set. killick diff lists what is due, and killick resume delivers it"
            );
            Err(Problem::new(reasons::SUSPENDED, message))
        }
        (None, Some((_, first))) if *failed == 1 => Err(first.clone()),
        (None, Some((_, first))) => {
            Err(Problem::new(first.reason, format!("{failed} targets fail. {}", first.message)))
        }
        _ if report.pending > 0 || synced < desired => {
            Err(Problem::new(reasons::DELIVERING, format!("{synced} of {desired} targets are up to date")))
        }
        _ => Ok(match desired {
            0 if report.skipped > Some(0) => "every selected namespace keeps an object of its own".to_owned(),
            0 => NO_TARGETS.to_owned(),
            1 => "the target is up to date".to_owned(),
            _ => format!("all {desired} targets are up to date"),
        }),
    }
}

pub(crate) fn targets(report: &Report) -> Targets {
    let failures = report.failures.iter().map(|(key, problem)| TargetFailure {
        kind: key.kind.name().to_owned(),
        namespace: key.location.namespace().map(ToString::to_string),
        name: key.name.to_string(),
        reason: problem.reason.to_owned(),
        message: problem.message.clone(),
    });
    Targets {
        desired: report.desired,
        synced: report.synced,
        declined: report.declined,
        skipped: report.skipped,
        held: Some(report.held).filter(|held| *held > 0),
        failures: failures.collect(),
    }
}

/// `status` with no condition but one that reports `problem`. It is for when the kind's own status cannot be had.
pub(super) fn overruled(object: &OwnerObject, mut status: Value, problem: Problem) -> Value {
    let (row, conditions) = (object.owner.kind.row(), Conditions::of(object));
    let mut list = conditions.with(row.ready_condition, problem.reason, Err(problem.clone())).into_list();
    list.iter_mut().filter(|_| !row.status_subresource).for_each(|condition| condition.observed_generation = None);
    status["conditions"] = match row.failed_condition {
        Some(failed) => json!([{"type": failed, "status": "True", "message": problem.message}]),
        None => json!(list),
    };
    if object.owner.kind.is_native() || row.failed_condition.is_some() {
        status["observedGeneration"] = object.owner.generation.into();
    }
    status
}
