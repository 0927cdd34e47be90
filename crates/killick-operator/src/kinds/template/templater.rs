//! Gathers one template's inputs and runs its plan. It serves any kind whose spec can be spelt as a SecretTemplate's.

use std::sync::{Arc, Weak};
use std::time::Duration;

use killick_api::{SecretTemplateSpec, reasons};
use killick_retry::backoff;
use killick_template::Dialect;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::gather::Gathered;
use super::hashes::Hashes;
use super::plan::{self, Planned, Secret};
use super::rights::with_all_missing_rights;
use crate::deliver::{Content, Report};
use crate::engine::controller::Plan;
use crate::engine::turns::Turns;
use crate::inputs::Inputs;
use crate::inputs::failure::{Failure, Stage};
use crate::model::fingerprint::Digest;
use crate::model::location::Location;
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::model::shared::Shared;

pub(super) const POLL: Duration = Duration::from_secs(30);
/// The first and the longest delay before a retry, for failures whose end causes no watch event: a missing
/// ServiceAccount, RBAC permission or CRD.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(15));

/// Failures that mean an input, or the right to read it, was taken away. The last good Secret stays, but is not
/// recreated if it is deleted.
const INPUT_IS_WITHDRAWN: [&str; 4] = [
    reasons::INPUT_NOT_FOUND,
    reasons::INPUT_KIND_UNKNOWN,
    reasons::INPUT_FORBIDDEN,
    reasons::SERVICE_ACCOUNT_NOT_FOUND,
];

/// The concurrency limits that all templates share, native and secretgen's alike.
#[derive(Default)]
pub(crate) struct Commons {
    /// Separate from `jsonpath_turns`, so that a JSONPath template never waits for a ytt child process.
    ytt_turns: Turns,
    jsonpath_turns: Turns,
    large_input_turns: Shared<Location, Mutex<()>>,
}

/// The state of one template between plans.
pub(crate) struct Templater {
    commons: Arc<Commons>,
    /// The names of the inputs that cannot be watched, and so are polled.
    polled: Vec<String>,
    /// What its selectors have passed over.
    skipped: Vec<String>,
    /// The last result, with a digest of its template and inputs. Cached, so that a template that hits its limits runs
    /// only once.
    memo: Option<(Digest, Memo)>,
    /// Boxed, since most templates have none.
    hashes: Option<Box<Hashes>>,
    /// The Secret's name, or the step that failed.
    outcome: Option<Result<String, Stage>>,
    retries: u32,
}

/// The Secret's name and content. Only an order keeps the content in memory, so that the namespace's budget counts it.
type Memo = Result<(String, Weak<Content>), Box<Failure>>;

/// What one plan has met while it read its inputs.
#[derive(Default)]
struct Reading {
    polled: Vec<String>,
    /// An input is missing, and no event will tell when it appears.
    unwatched: bool,
    large_input_turn: Option<OwnedMutexGuard<()>>,
}

impl Templater {
    pub(crate) fn new(commons: Arc<Commons>) -> Self {
        Self { commons, polled: Vec::new(), skipped: Vec::new(), memo: None, hashes: None, outcome: None, retries: 0 }
    }

    /// If `spec` is an error, the plan has no order, so the Secret stays as it is.
    pub(crate) async fn plan(
        &mut self,
        owner: &Identity,
        spec: Result<SecretTemplateSpec, Problem>,
        dialect: Dialect,
        inputs: &dyn Inputs,
    ) -> Plan {
        let spec = match spec {
            Ok(spec) => spec,
            Err(problem) => {
                *self = Self::new(self.commons.clone());
                return problem.into();
            }
        };
        let mut order = plan::order(owner, &spec, []);
        // Only those of its own namespace: naming a Secret takes no right, and must not stop an adoption elsewhere.
        let named: Vec<_> = plan::named_inputs(owner, &spec).filter(|key| key.location == owner.id.location).collect();
        let mut reading = Reading::default();
        let planned = async {
            let mut gathered = Gathered::new(spec, dialect, owner.id.clone())?;
            let read = self.read(&mut gathered, &mut reading, inputs).await;
            order.sources.clone_from(&gathered.sources);
            self.skipped = std::mem::take(&mut gathered.skipped);
            match read {
                Ok(()) => self.run(gathered, owner.uid.clone()).await,
                Err(failure) => Err(with_all_missing_rights(failure, gathered, inputs).await),
            }
        };
        let planned = planned.await;
        let Reading { polled, unwatched, large_input_turn } = reading;
        drop(large_input_turn);
        // A plan that has failed may not have got as far as some of its inputs.
        order.sources.extend(named.into_iter().filter(|_| planned.is_err()));
        self.polled = polled;
        self.outcome = Some(planned.as_ref().map(|secret| secret.name.clone()).map_err(|failure| failure.stage));

        plan::fill(&mut order, &planned);
        let requeue_after = self.requeue_after(unwatched || planned.as_ref().is_err_and(|failure| failure.transient));
        let mut plan = Plan { order: Some(order), requeue_after, notes: self.skipped.clone(), ..Plan::default() };
        if let Err(failure) = planned {
            let Failure { problem, detail, path, line, .. } = *failure;
            plan.inherits = !INPUT_IS_WITHDRAWN.contains(&problem.reason);
            (plan.problem, plan.detail, plan.place) = (Some(problem), detail, (path, line));
        }
        plan
    }

    async fn read(
        &self,
        gathered: &mut Gathered,
        reading: &mut Reading,
        inputs: &dyn Inputs,
    ) -> Result<(), Box<Failure>> {
        while let Some(lookup) = gathered.next()? {
            let matches = inputs.find(&lookup).await?;
            if reading.large_input_turn.is_none() && gathered.is_large_with(&matches) {
                let turns = self.commons.large_input_turns.get(gathered.owner.location.clone(), Mutex::default);
                reading.large_input_turn = turns.clone().try_lock_owned().ok();
                if reading.large_input_turn.is_none() {
                    // Read it again afterwards. If it were kept, every template that waits would hold a large object.
                    drop(matches);
                    reading.large_input_turn = Some(turns.lock_owned().await);
                    continue;
                }
            }
            reading.polled.extend(matches.unwatched.then(|| lookup.input.name.clone()));
            reading.unwatched |= matches.unknown_kind
                || (matches.unwatched && matches.count != 1 && lookup.input.optional != Some(true));
            gathered.add(&lookup, matches)?;
        }
        Ok(())
    }

    async fn run(&mut self, gathered: Gathered, uid: String) -> Planned {
        let fingerprint = plan::fingerprint(&gathered);
        match self.memo.as_ref().filter(|(last, _)| *last == fingerprint).map(|(_, memo)| memo) {
            Some(Ok((name, content))) if let Some(content) = content.upgrade() => {
                return Ok(Secret { name: name.clone(), content });
            }
            Some(Err(failure)) => return Err(failure.clone()),
            _ => {}
        }
        let turns = if gathered.spec.ytt.is_some() { &self.commons.ytt_turns } else { &self.commons.jsonpath_turns };
        let turn = turns.take(gathered.owner.location.stored(), matches!(self.memo, Some((_, Ok(_))))).await;
        let mut hashes = self.hashes.take().unwrap_or_default();
        // Move the permits into the blocking thread, which keeps running even if this task is dropped.
        let run = tokio::task::spawn_blocking(move || (plan::plan(&gathered, &uid, &mut hashes), hashes, turn));
        let Ok((mut planned, mut hashes, _)) = run.await else {
            self.memo = None;
            return Err(Stage::Template
                .fails(reasons::WORKER_FAILED, Vec::new(), "the evaluation was cut short")
                .transient());
        };
        if hashes.end_run(planned.is_ok()) {
            planned = planned.map_err(|failure| failure.transient());
        }
        self.hashes = (!hashes.is_empty()).then_some(hashes);
        let memo = planned.clone().map(|Secret { name, content }| (name, Arc::downgrade(&content)));
        self.memo = (!memo.as_ref().is_err_and(|failure| failure.transient)).then_some((fingerprint, memo));
        planned
    }

    fn requeue_after(&mut self, is_waiting: bool) -> Option<Duration> {
        let retries = std::mem::take(&mut self.retries);
        if is_waiting {
            self.retries = retries.saturating_add(1);
            return Some(backoff::delay(retries, PAUSES.0, PAUSES.1));
        }
        (!self.polled.is_empty()).then(|| backoff::delay(0, POLL, POLL))
    }

    /// The step at which the last plan failed.
    pub(crate) fn failed_stage(&self) -> Option<Stage> {
        self.outcome.as_ref().map_or(Some(Stage::Inputs), |outcome| outcome.as_ref().err().copied())
    }

    /// The name of the last plan's Secret, once it is written.
    pub(crate) fn created(&self, report: &Report) -> Option<&str> {
        self.outcome.as_ref()?.as_deref().ok().filter(|_| report.synced > 0)
    }

    pub(super) fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// The inputs that are not watched.
    pub(crate) fn polled(&self) -> &[String] {
        &self.polled
    }
}
