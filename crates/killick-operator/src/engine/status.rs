//! Writes an owner's status when it differs from the stored one, and spaces the writes out while it keeps changing.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use killick_api::{DeletionPolicy, Removals, reasons};
use killick_retry::backoff;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::announcement::Refusal;
use super::board::Notice;
use super::conditions::overruled;
use super::events::{Severity, emit};
use super::term::Term;
use super::{deletion_policy, removals, source_status};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{ApiClient, Request};
use crate::deliver::{Progress, Report};
use crate::model::location::Location;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::model::readiness::{Readiness, State};
use crate::telemetry::metrics::{Counts, ObjectMetrics};

/// A delivery that takes longer than this is reported as `Delivering`. A faster one writes only its final status.
const PROGRESS_AFTER: Duration = Duration::from_secs(2);
/// A new leader that has found nothing wrong yet gets this long to check the copies, before it withdraws `Ready`.
const LONGEST_CHECK: Duration = Duration::from_secs(30);
/// The shortest and the longest gap between status writes. The gap doubles while status keeps changing.
const GAPS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(3));

/// Every new namespace changes `declined` for each owner that names it. That alone is written no more often than this.
const DECLINED_GAP: Duration = Duration::from_secs(60);

/// It also adds a copy for each owner that selects it. Where all is well before and after, that is written this much later,
/// so that one owner's status does not hold up another's copy.
const GROWTH_DELAY: Duration = Duration::from_millis(500);

const TOO_LARGE: &str = "the object leaves no room for its status within etcd's limit. Make its metadata smaller";

pub(super) struct Reporter {
    object: Arc<OwnerObject>,
    api: Arc<ApiClient>,
    metrics: ObjectMetrics,
    /// Since when the stored status may be out of date.
    stale_since: Option<Instant>,
    /// Since when delivery has had work to do without a break.
    pending_since: Option<Instant>,
    not_before: Instant,
    /// When a change of `declined` alone may next be written.
    declined_at: Instant,
    /// When to write a change that has been put off.
    owed_at: Option<Instant>,
    writes_in_a_row: u32,
    failures: u32,
    /// The generation that the stored status describes.
    reported: Option<i64>,
    /// Set if the CRD's schema pruned a part of the last write: the status that was sent, and the resulting
    /// resourceVersion. The stored status can never equal that one, so without this it would be written again for ever.
    pruned: Option<(String, u64)>,
    /// Whether the stored status says that all is well.
    says_ready: bool,
    /// Whether the spec says `Retain`. `None` if it cannot be read.
    retains: Option<bool>,
    /// Set once an Event has said that the object is too large for its status.
    is_too_large: bool,
    /// Set while RBAC refuses the write.
    refusal: Option<Arc<Notice>>,
}

impl Reporter {
    pub(super) fn new(term: &Term, object: Arc<OwnerObject>) -> Self {
        let status: Value = object.status();
        let observed = status["observedGeneration"].as_i64();
        let metrics = term.replica.metrics.object(&object.owner.id);
        // Not ready until it is known to be, so that an alert fires even if the first plan never ends.
        metrics.set(false, Counts::default(), &status);
        Self {
            api: term.inputs.api_for(&object.owner.id),
            metrics,
            stale_since: None,
            pending_since: None,
            not_before: Instant::now(),
            declined_at: Instant::now(),
            owed_at: None,
            writes_in_a_row: 0,
            failures: 0,
            reported: observed.or((!status.is_null()).then_some(object.owner.generation)),
            pruned: None,
            says_ready: is_ready(&object, &status),
            retains: None,
            is_too_large: false,
            refusal: None,
            object,
        }
    }

    pub(super) fn object(&self) -> &Arc<OwnerObject> {
        &self.object
    }

    /// Takes a version of the owner from the watch. Returns whether it needs a new plan.
    pub(super) fn see(&mut self, object: Arc<OwnerObject>) -> bool {
        let differs = !object.asks_the_same_as(&self.object);
        if differs {
            (self.not_before, self.writes_in_a_row) = (Instant::now(), 0);
        }
        // Ignore an older resourceVersion: the watch can lag behind the reply to the last status write.
        if differs || object.header.version > self.object.header.version {
            self.object = object;
            self.mark_stale();
        }
        differs
    }

    pub(super) fn mark_stale(&mut self) {
        self.stale_since.get_or_insert_with(Instant::now);
    }

    /// Takes what the spec says of `Retain`. A change away from it is written at once, since copies are tied to the
    /// owner only after that. If the write fails, `publish` makes it later.
    pub(super) async fn set_retains(&mut self, term: &Term, retains: Option<bool>) {
        self.retains = retains;
        if retains == Some(false) && deletion_policy::is_promised(&self.object) {
            let mut status: Value = self.object.status();
            status[deletion_policy::FIELD] = json!(DeletionPolicy::Delete);
            let _ = Box::pin(self.store(term, &status)).await;
        }
    }

    /// When to build the status next, if at all.
    pub(super) fn due(&mut self, progress: Progress) -> Option<Instant> {
        self.pending_since = progress.is_pending.then(|| self.pending_since.unwrap_or_else(Instant::now));
        let Some(since) = self.stale_since else { return self.owed_at };
        let is_outdated = progress.has_written
            || self.reported != Some(self.object.owner.generation)
            || (self.says_ready && progress.is_behind);
        Some(match (progress.is_pending, is_outdated) {
            (false, _) => self.not_before,
            (true, true) => self.not_before.max(since + PROGRESS_AFTER).max(self.behind_at()?),
            (true, false) => self.not_before.max(since + LONGEST_CHECK),
        })
    }

    /// When the delivery that is under way will have taken so long that it is reported.
    pub(super) fn behind_at(&self) -> Option<Instant> {
        self.pending_since.map(|since| since + PROGRESS_AFTER)
    }

    pub(super) async fn publish(&mut self, term: &Term, mut status: Value, report: &Report) {
        let policy = deletion_policy::in_effect(&self.object, self.retains, report);
        let set_policy =
            |status: &mut Value| policy.into_iter().for_each(|it| status[deletion_policy::FIELD] = json!(it));
        set_policy(&mut status);
        if !removals::needs_config_map(&self.object.owner) {
            let stored = || Removals::deserialize(&self.object.status::<Value>()[removals::FIELD]).ok();
            match report.removals.clone().or_else(stored).filter(|it| *it != Removals::default()) {
                Some(kept) => status[removals::FIELD] = json!(kept),
                None => drop(status.as_object_mut().and_then(|fields| fields.remove(removals::FIELD))),
            }
        }
        let counts =
            Counts { desired: report.desired, synced: report.synced, held: report.held, failing: report.failed };
        // Another tool's status may have no way to say that writes are still under way.
        self.metrics.set(is_ready(&self.object, &status) && report.pending == 0, counts, &status);
        self.stale_since = None;
        let is_only_declined = differs_only_in_declined(self.object.status(), &status);
        let has_grown = self.says_ready && has_only_grown(self.object.status(), &status);
        let soon = Instant::now() + GROWTH_DELAY;
        let owed_at = match is_only_declined {
            true => Some(self.declined_at),
            false => has_grown.then(|| self.owed_at.map_or(soon, |at| at.min(soon))),
        };
        self.owed_at = owed_at.filter(|at| Instant::now() < *at);
        if self.owed_at.is_some() {
            self.not_before = self.not_before.max(Instant::now() + GAPS.0);
            return;
        }
        let before = Readiness::of(self.object.owner.kind, &self.object.status());
        match self.store(term, &status).await {
            Ok(()) if is_only_declined => self.declined_at = Instant::now() + DECLINED_GAP,
            Ok(()) => self.is_too_large = false,
            Err(error) if error.is_too_large() => {
                let problem = Problem::new(reasons::OBJECT_TOO_LARGE, TOO_LARGE);
                let mut least = overruled(&self.object, json!({}), problem);
                set_policy(&mut least);
                self.metrics.set(false, counts, &status);
                let _ = self.store(term, &least).await;
                if !std::mem::replace(&mut self.is_too_large, true)
                    && before.is_none_or(|it| it.reason != reasons::OBJECT_TOO_LARGE)
                {
                    emit(term, &self.object.owner, Severity::Warning, reasons::OBJECT_TOO_LARGE, TOO_LARGE).await;
                }
                return;
            }
            Err(_) => return self.mark_stale(),
        }
        let readiness = Readiness::of(self.object.owner.kind, &status);
        // That an annotated source is well is not stored, so every new leader would announce it.
        let is_annotated = self.object.owner.kind.dialect().is_some();
        let is_worth_telling =
            !is_annotated || [&before, &readiness].into_iter().flatten().any(|it| it.state == State::Failing);
        if let Some(now) =
            readiness.filter(|now| is_worth_telling && before.is_none_or(|before| before.reason != now.reason))
        {
            let severity = if now.state == State::Failing { Severity::Warning } else { Severity::Normal };
            emit(term, &self.object.owner, severity, &now.reason, &now.message).await;
        }
    }

    /// Writes the status if it differs from the stored one, and sets the pause before the next.
    async fn store(&mut self, term: &Term, status: &Value) -> Result<(), ApiError> {
        let (now, text) = (Instant::now(), status.to_string());
        if self.object.status::<Value>() == *status
            || self.pruned.as_ref() == Some(&(text.clone(), self.object.header.version))
        {
            (self.not_before, self.refusal) = (self.not_before.max(now + GAPS.0), None);
            return Ok(());
        }
        if now > self.not_before + GAPS.1 / 3 {
            self.writes_in_a_row = 0;
        }
        let written = match self.object.owner.kind.dialect() {
            Some(_) => {
                source_status::write(&self.api, &Location::within(&term.replica.namespace), &self.object, status).await
            }
            None => write(&self.api, &self.object, status).await,
        };
        let written = written.inspect_err(|error| self.fail(term, error))?;
        self.not_before = Instant::now() + backoff::delay(self.writes_in_a_row, GAPS.0, GAPS.1);
        (self.writes_in_a_row, self.failures, self.refusal) = (self.writes_in_a_row.saturating_add(1), 0, None);
        self.reported = status["observedGeneration"].as_i64().or(Some(self.object.owner.generation));
        self.says_ready = is_ready(&self.object, status);
        self.pruned = (written.status::<Value>() != *status).then_some((text, written.header.version));
        if written.asks_the_same_as(&self.object) {
            self.object = Arc::new(written);
        }
        Ok(())
    }

    fn fail(&mut self, term: &Term, error: &ApiError) {
        let owner = &self.object.owner;
        // 404 or 409 means that the owner was deleted or changed. The watch will report that, so do not warn.
        if error.code != 404 && !error.is_race() {
            tracing::warn!(object = %owner.id, %error, "cannot write the status");
        }
        self.refusal = error.lacks_a_right().then(|| {
            let is_confined = !term.replica.settings.namespaces.is_empty();
            let namespace = owner.id.location.namespace().filter(|_| is_confined).map(ToString::to_string);
            let request = format!("write the status of {}", owner.kind.row().plural);
            term.replica.board.post(Notice::Refusal(Refusal { kind: owner.id.kind.clone(), namespace, request }))
        });
        let pause = backoff::delay(self.failures, GAPS.0, Duration::from_secs(30));
        (self.not_before, self.failures) = (Instant::now() + pause, self.failures.saturating_add(1));
    }
}

fn differs_only_in_declined(mut stored: Value, status: &Value) -> bool {
    let declined = &status["targets"]["declined"];
    let old = stored.pointer_mut("/targets/declined").map(|it| std::mem::replace(it, declined.clone()));
    old.is_some_and(|old| old != *declined) && stored == *status
}

fn has_only_grown(stored: Value, status: &Value) -> bool {
    let synced = |status: &Value| status["targets"]["synced"].as_u64();
    let without_counts = |mut status: Value| {
        let conditions = status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten();
        conditions.filter_map(Value::as_object_mut).for_each(|condition| drop(condition.remove("message")));
        for count in ["/targets/desired", "/targets/synced"] {
            status.pointer_mut(count).map(Value::take);
        }
        status
    };
    synced(&stored) < synced(status) && without_counts(stored) == without_counts(status.clone())
}

fn is_ready(object: &OwnerObject, status: &Value) -> bool {
    Readiness::of(object.owner.kind, status).is_some_and(|readiness| readiness.state == State::Ready)
}

async fn write(api: &ApiClient, object: &OwnerObject, status: &Value) -> Result<OwnerObject, ApiError> {
    let (owner, version) = (&object.owner, object.header.version.to_string());
    let query = Query::default().with("fieldManager", "killick");
    let request = if owner.kind.row().status_subresource {
        let metadata = json!({"name": owner.id.name, "uid": owner.uid, "resourceVersion": version});
        let body = json!({"apiVersion": owner.kind.row().api_version, "kind": owner.kind.row().name, "metadata": metadata, "status": status});
        Request::new(Method::PUT, query.on(&format!("{}/status", owner.path()))).json(&body)
    } else {
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        Request::new(Method::PATCH, query.on(&owner.path())).body("application/json-patch+json", patch.to_string())
    };
    let reply: Box<RawValue> = api.send(&request).await?;
    OwnerObject::parse(owner.kind, reply.get().as_bytes())
        .map_err(|_| ApiError::unanswered("the reply has bad metadata"))
}
