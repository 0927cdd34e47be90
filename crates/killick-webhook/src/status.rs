//! What a webhook's status should say, and when a replica stores it. Nothing here does I/O.

use std::time::Duration;

use killick_api::{Lifetimes, WebhookStatus, reasons};
use killick_keeper::{Job, Problem, Report};
use tokio::time::Instant;

use crate::Level;
use crate::plan::Plan;

/// How long a replica leaves a status that it disagrees with. In a rolling update, old and new replicas may disagree
/// for good.
const DEFERENCE: Duration = Duration::from_secs(60);

/// Adds the targets that are missing, and takes out those that need no CA.
pub(crate) fn review_targets(plan: &Plan, report: &mut Report) {
    for target in &plan.job.targets {
        let (level, wanted) = (plan.settings.level, plan.configurations.iter().find(|wanted| wanted.target == *target));
        if level >= Level::Rules && wanted.is_some_and(|wanted| wanted.entries.is_empty()) {
            report.targets.remove(target);
        } else if report.problem.is_none() && !report.targets.contains_key(target) {
            let problem = if level == Level::Lifecycle && wanted.is_some() {
                Problem::lasting(
                    reasons::DELIVERING,
                    format!("{target} is yet to be created by the replica that leads"),
                )
            } else {
                Problem::lasting(reasons::NOT_FOUND, format!("{target} does not exist: it gets the CA once it does"))
            };
            report.targets.insert(target.clone(), Some(problem));
        }
    }
}

/// The status after a round. What the round could not read stays as it is in `last`.
///
/// A replica that leaves the rules to a leader does not see all problems, so it `may_end` only one that it has had itself.
pub(crate) fn of(job: &Job, report: &Report, last: Option<&WebhookStatus>, may_end: bool) -> WebhookStatus {
    let mut status = last.cloned().unwrap_or_default();
    if may_end || last.is_none_or(WebhookStatus::is_ready) {
        (status.reason, status.message) = match report.readiness() {
            Ok(message) => (reasons::ISSUED.into(), message),
            Err(problem) => (problem.reason.into(), problem.message),
        };
        status.targets = report.counts();
    }
    if let Some(authority) = &report.authority {
        status.phase = report.phase();
        status.authority_expiry = Some(authority.expiry());
        status.observed_rotate = authority.rotate().map(str::to_owned);
    }
    WebhookStatus {
        certificate_expiry: report.serving.as_ref().map(|(_, end)| *end).or(status.certificate_expiry),
        due_at: report.due_at,
        lifetimes: Lifetimes {
            settle: Some(job.lifetimes.settle().into()),
            drain: Some(job.lifetimes.drain().into()),
            ..Lifetimes::default()
        },
        ..status
    }
}

/// Decides when this replica's status replaces the stored one.
#[derive(Default)]
pub(crate) struct Turn {
    /// The gist of the last status of this replica's that was stored.
    agreed: Option<WebhookStatus>,
    differs_since: Option<Instant>,
}

impl Turn {
    /// How long to wait before storing `own`. `None` if it is stored. News is stored at once.
    pub(crate) fn wait(&mut self, own: &WebhookStatus, is_stored: bool, now: Instant) -> Option<Duration> {
        if is_stored {
            *self = Self { agreed: Some(gist(own)), differs_since: None };
            None
        } else if self.agreed == Some(gist(own)) {
            Some((*self.differs_since.get_or_insert(now) + DEFERENCE).saturating_duration_since(now))
        } else {
            Some(Duration::ZERO)
        }
    }
}

/// A message may differ in each round, as a server's error does. Were that news, each write would start the next.
fn gist(status: &WebhookStatus) -> WebhookStatus {
    WebhookStatus { message: String::new(), ..status.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Settings;

    #[test]
    fn two_replicas_that_disagree_write_once_a_minute() {
        let views = ["old", "new"].map(|message| WebhookStatus { message: message.into(), ..Default::default() });
        let (mut turns, mut stored, mut writes, start) = (<[Turn; 2]>::default(), None, Vec::new(), Instant::now());
        for second in 0..200 {
            for (turn, own) in turns.iter_mut().zip(&views) {
                let now = start + Duration::from_secs(second);
                if turn.wait(own, stored == Some(own), now) == Some(Duration::ZERO) {
                    stored = Some(own);
                    turn.wait(own, true, now);
                    writes.push(second);
                }
            }
        }
        assert_eq!(writes, [0, 0, 61, 121, 182]);
    }

    #[test]
    fn a_new_message_alone_is_no_news() {
        let [first, second] = ["1", "2"].map(|message| WebhookStatus { message: message.into(), ..Default::default() });
        let (mut turn, now) = (Turn::default(), Instant::now());
        turn.wait(&first, true, now);
        assert_eq!(turn.wait(&second, false, now), Some(DEFERENCE));
    }

    #[test]
    fn a_replica_that_does_not_lead_reports_a_problem_and_ends_none() {
        let job = Plan::new(&Settings::new("team", "hook")).unwrap().job;
        let serving = Some((Default::default(), Default::default()));
        let fine = Report { serving, ..Report::default() };
        let ready = of(&job, &fine, None, false);
        let failing = of(&job, &Report::default(), Some(&ready), false);
        assert!(ready.is_ready() && !failing.is_ready() && failing.certificate_expiry.is_some());
        assert_eq!([false, true].map(|may_end| of(&job, &fine, Some(&failing), may_end).is_ready()), [false, true]);
    }
}
