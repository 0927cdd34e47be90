//! GeneratedSecret. `act` writes its Secret and delivery does not, since delivery repairs what differs, and here the Secret is
//! the only place that knows the values.

mod certificate;
mod decide;
mod draft;
pub(crate) mod draw;
pub(crate) mod issuer;
mod job;
pub(crate) mod keys;
pub(crate) mod making;
mod plan;
mod recipe;
mod record;
#[cfg(test)]
mod simulation;
mod status;

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use http::Method;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::{GeneratedSecretSpec, annotations, reasons};
use killick_retry::backoff;
use serde_json::{Value, json};

use self::draft::Rotation;
use self::job::Job;
use self::keys::{KeyMaker, SlowKeys};
use self::making::Attempts;
use self::plan::{Reading, Verdict};
pub use self::recipe::check;
use self::status::Facts;
use crate::client::query::Query;
use crate::client::requests::{METADATA, Request};
use crate::deliver::journal::{Action, Line};
use crate::deliver::{Order, Progress, Report, is_suspended, write_secret};
use crate::engine::controller::{Acting, Controller, Entry, Plan};
use crate::engine::deletion_policy;
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::editor::KILLICK;
use crate::model::object::{DataKind, Object};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use killick_pki::key::PrivateKey;

/// Deleting a Secret's other owner can end a conflict, and causes no event for the Secret.
const CONFLICT_RETRY: Duration = Duration::from_secs(15);

pub(crate) fn entry(keys: Arc<KeyMaker>) -> Entry {
    let controller = Box::new(move || Box::new(Generator { keys: keys.clone(), ..Generator::default() }) as _);
    Entry { kind: OwnerKind::GeneratedSecret, watches: &[DataKind::Secret], controller, on_version: None }
}

#[derive(Default)]
struct Generator {
    keys: Arc<KeyMaker>,
    slow_keys: SlowKeys,
    /// `plan` sets it and `act` takes it, so no value stays in memory afterwards.
    planned: Option<Box<(Reading, Verdict)>>,
    facts: Option<Facts>,
    attempts: Attempts,
    /// The resourceVersion at which the object last got its record.
    noted_at: u64,
    /// Whether the watch has yet to report that version. A status that was written before would meet a conflict.
    awaits_note: bool,
}

impl Controller for Generator {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(plan::outline(object, &object.field("spec")?))
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        (self.planned, self.facts, self.attempts.trouble, self.awaits_note) = (None, None, None, false);
        Box::pin(async move { self.try_plan(object, inputs).await.unwrap_or_else(Plan::from) })
    }

    fn act<'a>(&'a mut self, object: &'a OwnerObject, term: &'a Arc<Term>, wakes: &'a Subscription) -> Acting<'a> {
        Box::pin(async move {
            let Some(planned) = self.planned.take() else { return Ok(None) };
            let jobs = planned.1.draft.jobs.iter().filter(|_| !is_suspended(object));
            let slow = jobs.filter_map(Job::algorithm).filter(|it| it.is_slow()).collect();
            let again = match self.slow_keys.take(slow, &self.keys, &object.owner.id.location, &term.tasks, &wakes.wake)
            {
                Some(Ok(slow_keys)) => self.carry_out(object, term, *planned, slow_keys).await,
                Some(Err(problem)) => Err(problem),
                None => {
                    self.attempts.await_keys();
                    return Ok(None);
                }
            };
            let due = again.as_ref().ok().copied().flatten().map(|at| backoff::until(at, Timestamp::now()));
            Ok(self.attempts.take(again.map(drop)).or(due))
        })
    }

    fn progress(&self, delivery: Progress) -> Progress {
        Progress { is_pending: delivery.is_pending || self.awaits_note, ..delivery }
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        status::of(object, problem.or(self.attempts.trouble.as_ref()), self.facts.as_ref(), report)
    }
}

impl Generator {
    async fn try_plan(&mut self, object: &OwnerObject, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        let (spec, _) = object.spec::<GeneratedSecretSpec>()?;
        Problem::check(&check(&spec, &object.owner.id.name))?;
        let mut outline = plan::outline(object, &spec);
        let mut plan = Plan { order: Some(making::order_for_delivery(outline.clone())), ..Plan::default() };
        outline.retain |= deletion_policy::is_promised(object);
        let read = plan::read(object, &spec, outline, inputs).await;
        match read.and_then(|(reading, secret)| Ok((reading.judge(secret)?, reading))) {
            Ok((verdict, reading)) => {
                plan.making = verdict.is_due().then(|| verdict.making(&reading.situation.key, is_suspended(object)));
                self.planned = Some(Box::new((reading, verdict)));
            }
            Err(problem) => {
                plan.requeue_after = (problem.reason == reasons::TARGET_CONFLICT).then_some(CONFLICT_RETRY);
                plan.problem = Some(problem);
            }
        }
        Ok(plan)
    }

    /// Returns when something is next due.
    async fn carry_out(
        &mut self,
        object: &OwnerObject,
        term: &Term,
        (reading, mut verdict): (Reading, Verdict),
        slow_keys: Vec<PrivateKey>,
    ) -> Result<Option<Timestamp>, Problem> {
        let key = &reading.situation.key;
        if verdict.is_due() && is_suspended(object) {
            let message = "a write is due, and spec.suspend is set. killick diff lists it, and killick resume makes it";
            return Err(Problem::new(reasons::SUSPENDED, message));
        } else if verdict.is_due() {
            let stored = self.write(object, term, &reading, verdict, slow_keys).await?;
            let message = format!("{key}: a mutating webhook or policy changes what killick writes. Exempt it");
            verdict = Some(reading.judge(Some(stored))?)
                .filter(|it| !it.is_due())
                .ok_or_else(|| Problem::new(reasons::TARGET_ALTERED, message))?;
        }
        self.facts = Some(Facts::new(&reading.situation, &verdict.draft));
        self.note(object, term, &verdict.draft.record.for_owner(&key.name).text()).await?;
        Ok(verdict.draft.again)
    }

    async fn write(
        &self,
        object: &OwnerObject,
        term: &Term,
        reading: &Reading,
        verdict: Verdict,
        slow_keys: Vec<PrivateKey>,
    ) -> Result<Object, Problem> {
        let (Verdict { before, mut draft, metadata, is_adopted }, key) = (verdict, &reading.situation.key);
        let jobs = std::mem::take(&mut draft.jobs);
        let drawn = self.keys.run_quick(&key.location, move || Job::run_all(&jobs, slow_keys, Timestamp::now()));
        draft.body.binary.extend(drawn.await?);
        let (id, api) = (&object.owner.id, term.inputs.api_for(&object.owner.id));
        making::read_unchanged(&api, object).await?;
        let stored = write_secret(&api, id, key, before.as_ref(), &metadata, &draft.body).await?;
        let keys = making::changed_keys(before.as_ref(), &draft.body);
        let action = match draft.rotation {
            _ if is_adopted => Action::Adopted,
            Rotation::None => Action::Delivered,
            Rotation::Scheduled | Rotation::Asked => Action::Rotated,
        };
        term.deliverer.record(
            id,
            &object.owner.uid,
            Line { keys, ..Line::new(action, key.location.stored().to_owned()) },
        );
        Ok(stored)
    }

    /// Puts the record on the object. That comes after the Secret, or a kill in between would leave values reported as lost that
    /// never existed.
    async fn note(&mut self, object: &OwnerObject, term: &Term, record: &str) -> Result<(), Problem> {
        if object.header.metadata.annotation(annotations::GENERATED) == Some(record) {
            return Ok(());
        } else if object.header.version >= self.noted_at {
            let patch = json!({"metadata": {"uid": object.owner.uid, "annotations": {annotations::GENERATED: record}}});
            let request =
                Request::new(Method::PATCH, Query::default().with("fieldManager", KILLICK).on(&object.owner.path()));
            let request = request.body("application/merge-patch+json", patch.to_string()).accept(METADATA);
            let noted: Object = term.inputs.api_for(&object.owner.id).send(&request).await.map_err(|error| {
                let message =
                    format!("cannot note on it which keys were generated, so their loss could go unnoticed: {error}");
                Problem::new(reasons::REQUEST_FAILED, message)
            })?;
            self.noted_at = noted.version;
        }
        self.awaits_note = object.header.version < self.noted_at;
        Ok(())
    }
}
