//! Gathers one template's inputs and runs its plan. It serves any kind whose spec can be spelt as a SecretTemplate's.

use std::time::{Duration, Instant};

use killick_api::SecretTemplateSpec;
use killick_retry::backoff;
use killick_template::Dialect;
use tokio::sync::Mutex;

use super::gather::Gathered;
use super::pace::Pace;
use super::plan::{self, Planned};
use super::turns::Turns;
use crate::deliver::{Order, Report};
use crate::engine::controller::Plan;
use crate::inputs::Inputs;
use crate::inputs::failure::{Failure, Stage};
use crate::inputs::live::find::{Connections, Holdings, Reader};
use crate::model::object::Digest;
use crate::model::owner::Identity;
use crate::model::shared::Shared;

pub(super) const POLL: Duration = Duration::from_secs(30);
/// After a failure that no event will say is over: a missing account, right or CRD.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(15));

/// Failures after which the last good Secret stays, but is not made again.
const INPUT_IS_WITHDRAWN: [&str; 4] = ["InputNotFound", "InputKindUnknown", "InputForbidden", "ServiceAccountNotFound"];

/// A namespace's templates hold inputs above this size one at a time, so that many of them do not add up.
const LARGE_INPUTS: usize = 256 << 10;

/// What all templates share during one term.
#[derive(Default)]
pub(crate) struct Commons {
    connections: Connections,
    /// Apart, so that a JSONPath template never waits for a child process.
    ytt_turns: Turns,
    jsonpath_turns: Turns,
    large_input_turns: Shared<String, Mutex<()>>,
}

/// What is remembered of one template.
#[derive(Default)]
pub(crate) struct Templater {
    holdings: Holdings,
    /// The last run, which is not repeated with the same template and inputs. It may have been a bomb.
    memo: Option<(Digest, Planned)>,
    /// The Secret's name, or the step that failed.
    outcome: Option<Result<String, Stage>>,
    retries: u32,
    pace: Pace,
}

impl Templater {
    pub(crate) async fn plan(
        &mut self,
        owner: &Identity,
        spec: SecretTemplateSpec,
        dialect: Dialect,
        inputs: Inputs<'_>,
    ) -> Plan {
        if matches!(inputs, Inputs::Live(..)) {
            tokio::time::sleep(self.pace.delay(Instant::now())).await;
        }
        let mut order = Order::new(owner.clone(), spec.adopt_existing, spec.deletion_policy);
        // The old holdings go only once the new ones are taken, so that tokens and watches carry over.
        let (mut holdings, mut unwatched) = (Holdings::default(), false);
        let mut large_input_turn = None;
        let gathered = async {
            let mut gathered = Gathered::new(spec, dialect, owner.id.clone())?;
            while let Some(lookup) = gathered.next()? {
                let matches = match inputs {
                    Inputs::Live(term, subscription) => {
                        let connections = &term.templates.connections;
                        let mut reader = Reader { term, subscription, connections, holdings: &mut holdings };
                        reader.find(&lookup, gathered.spec.service_account_name.as_deref()).await?
                    }
                    Inputs::Files(files) => crate::inputs::files::find::find(files, &lookup)?,
                };
                unwatched |= matches.unknown_kind
                    || (matches.unwatched && matches.count != 1 && lookup.input.optional != Some(true));
                gathered.add(&lookup, matches)?;
                if let Inputs::Live(term, _) = inputs
                    && gathered.size > LARGE_INPUTS
                    && large_input_turn.is_none()
                {
                    let turns = term.templates.large_input_turns.get(owner.id.namespace.clone(), Mutex::default);
                    large_input_turn = Some(turns.lock_owned().await);
                }
            }
            Ok(gathered)
        };
        let planned = match gathered.await {
            Ok(gathered) => self.run(gathered, inputs).await,
            Err(failure) => Err(failure),
        };
        drop(large_input_turn);
        self.holdings = holdings;
        self.outcome = Some(planned.as_ref().map(|secret| secret.name.clone()).map_err(|failure| failure.stage));

        plan::fill(&mut order, &planned);
        let requeue_after = self.requeue_after(unwatched || planned.as_ref().is_err_and(|failure| failure.transient));
        let mut plan = Plan { order: Some(order), requeue_after, ..Plan::default() };
        if let Err(failure) = planned {
            let Failure { mut problem, detail, path, line, .. } = *failure;
            if let (Inputs::Files(_), Some(detail)) = (inputs, detail) {
                problem.message = detail;
            }
            plan.inherits = !INPUT_IS_WITHDRAWN.contains(&problem.reason);
            (plan.problem, plan.place) = (Some(problem), (path, line));
        }
        plan
    }

    async fn run(&mut self, gathered: Gathered, inputs: Inputs<'_>) -> Planned {
        let fingerprint = plan::fingerprint(&gathered);
        if let Some((_, planned)) = self.memo.as_ref().filter(|(last, _)| *last == fingerprint) {
            return planned.clone();
        }
        let turn = match inputs {
            Inputs::Live(term, _) => {
                let Commons { ytt_turns, jsonpath_turns, .. } = &term.templates;
                let turns = if gathered.spec.ytt.is_some() { ytt_turns } else { jsonpath_turns };
                Some(turns.take(&gathered.owner.namespace, matches!(self.memo, Some((_, Ok(_))))).await)
            }
            Inputs::Files(_) => None,
        };
        // The turn goes with the thread, which runs on even if this task is dropped.
        let planned = tokio::task::spawn_blocking(move || (plan::plan(&gathered), turn).0).await.unwrap_or_else(|_| {
            Err(Stage::Template.fails("WorkerFailed", Vec::new(), "the evaluation was cut short").transient())
        });
        self.memo = (!planned.as_ref().is_err_and(|failure| failure.transient)).then(|| (fingerprint, planned.clone()));
        planned
    }

    fn requeue_after(&mut self, is_waiting: bool) -> Option<Duration> {
        let retries = std::mem::take(&mut self.retries);
        if is_waiting {
            self.retries = retries.saturating_add(1);
            return Some(backoff::delay(retries, PAUSES.0, PAUSES.1));
        }
        (!self.holdings.polled.is_empty()).then(|| backoff::delay(0, POLL, POLL))
    }

    /// The step at which the last plan failed.
    pub(crate) fn failed_stage(&self) -> Option<Stage> {
        self.outcome.as_ref().map_or(Some(Stage::Inputs), |outcome| outcome.as_ref().err().copied())
    }

    /// The name of the last plan's Secret, once it is written.
    pub(crate) fn created(&self, report: &Report) -> Option<&str> {
        self.outcome.as_ref()?.as_deref().ok().filter(|_| report.synced > 0)
    }

    /// The inputs that the account may not watch.
    pub(crate) fn polled(&self) -> &[String] {
        &self.holdings.polled
    }
}
