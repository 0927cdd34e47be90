//! How things stand after a round, and what it has done that people should hear of.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use killick_api::event::Severity;
use killick_api::{Phase, TargetFailure, Targets, reasons};
use killick_pki::rotation::{self, Authority, Exception, Serving};
use killick_retry::backoff;
use kube::api::ObjectMeta;

use crate::request::Problem;
use crate::target::Target;

/// The longest time between rounds. Timers do not run while a machine is suspended, and a watch can die silently.
pub(crate) const RESYNC: Duration = Duration::from_secs(600);
/// The first and the longest pause after a round that failed.
const RETRIES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(64));

/// How things stand after a round.
#[derive(Debug, Default)]
pub struct Report {
    /// The stored authority.
    pub authority: Option<Authority>,
    /// The serving Secret's data and its leaf's expiry. `None` if the leaf cannot be used.
    pub serving: Option<(Serving, Timestamp)>,
    /// The serving Secret's metadata. It has no UID if there is no such Secret.
    pub metadata: ObjectMeta,
    /// What is wrong with the Secrets.
    pub problem: Option<Problem>,
    /// Each target that exists, and what is wrong with it.
    pub targets: BTreeMap<Target, Option<Problem>>,
    /// One for each Event to create.
    pub notices: Vec<Notice>,
    /// Set if this round has made an authority, there being none.
    pub created: Option<Creation>,
    /// When the next renewal or step of a rotation is due. `None` if a write that is due now could not be made.
    pub due_at: Option<Timestamp>,
    /// When the next round is due, if nothing changes before.
    pub again: Duration,
}

/// What an authority was made in place of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    /// The serving Secret shows no trace of an earlier one.
    First,
    /// One that killick had made, and that is lost.
    AfterLoss,
}

/// The content of an Event.
#[derive(Clone, Debug)]
pub struct Notice {
    /// Its type.
    pub severity: Severity,
    /// One CamelCase word.
    pub reason: &'static str,
    /// What has happened.
    pub note: String,
    /// Set if it concerns one target alone.
    pub target: Option<Target>,
}

impl Notice {
    /// Of something that goes as planned.
    pub fn normal(reason: &'static str, note: String) -> Self {
        Self { severity: Severity::Normal, reason, note, target: None }
    }

    /// Of something that may make calls fail.
    pub fn warning(reason: &'static str, note: String) -> Self {
        Self { severity: Severity::Warning, ..Self::normal(reason, note) }
    }

    /// The same, as a notice about one target.
    #[must_use]
    pub fn about(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }
}

impl From<Exception> for Notice {
    fn from(exception: Exception) -> Self {
        let reason = match exception {
            Exception::Forced => reasons::FORCED,
            Exception::Expired => reasons::EXPIRED,
            Exception::Unusable => reasons::UNUSABLE,
        };
        Self::warning(reason, exception.to_string())
    }
}

impl Report {
    /// `None` if no authority was read.
    pub fn phase(&self) -> Option<Phase> {
        self.authority.as_ref().map(phase)
    }

    /// The message of a certificate that is ready, or the first reason why it is not.
    pub fn readiness(&self) -> Result<String, Problem> {
        let failures: Vec<&Problem> = self.targets.values().flatten().collect();
        match (self.problem.as_ref(), &failures[..]) {
            (Some(problem), _) | (None, &[problem]) => Err(problem.clone()),
            (None, &[first, ..]) => {
                Err(Problem { message: format!("{} targets fail. {}", failures.len(), first.message), ..first.clone() })
            }
            (None, []) if self.serving.is_none() => {
                Err(Problem::transient(reasons::DELIVERING, "the certificate is not issued yet".into()))
            }
            (None, []) => Ok(match self.targets.len() {
                0 => "the certificate is issued, and nothing asks for its CA".to_owned(),
                1 => "the certificate is issued, and its target has the CA".to_owned(),
                count => format!("the certificate is issued, and all {count} targets have the CA"),
            }),
        }
    }

    /// The targets, as a status has them.
    pub fn counts(&self) -> Targets {
        let failures = self.targets.iter().filter_map(|(target, problem)| {
            let problem = problem.as_ref()?;
            Some(TargetFailure {
                kind: target.kind.resource().kind,
                namespace: None,
                name: target.name.clone(),
                reason: problem.reason.to_owned(),
                message: problem.message.clone(),
            })
        });
        Targets {
            desired: self.targets.len(),
            synced: self.targets.values().filter(|problem| problem.is_none()).count(),
            failures: failures.take(Targets::MAX_FAILURES).collect(),
            ..Targets::default()
        }
    }

    pub(crate) fn wake_at(&mut self, at: Timestamp) {
        self.again = self.again.min(backoff::until(at, Timestamp::now()));
    }

    /// Brings the next round forward if a problem may end by itself, by less for each round in a row that had one.
    pub(crate) fn plan_retry(&mut self, failed_rounds: &mut u32) {
        if self.problem.iter().chain(self.targets.values().flatten()).any(|problem| problem.retry) {
            self.again = self.again.min(backoff::delay(*failed_rounds, RETRIES.0, RETRIES.1));
            *failed_rounds = failed_rounds.saturating_add(1);
        } else {
            *failed_rounds = 0;
        }
    }
}

pub(crate) fn phase(authority: &Authority) -> Phase {
    match authority.phase() {
        rotation::Phase::Staged => Phase::Staged,
        rotation::Phase::Settling => Phase::Settling,
        rotation::Phase::Draining => Phase::Draining,
        rotation::Phase::Steady => Phase::Steady,
    }
}
