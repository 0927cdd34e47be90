//! Writes an owner's status when it differs from the stored one, and spaces the writes out while it keeps changing.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use killick_retry::backoff;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::events::{Severity, emit};
use super::term::Term;
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{ApiClient, Request};
use crate::deliver::Report;
use crate::model::owner_object::OwnerObject;
use crate::model::readiness::{Readiness, State};
use crate::telemetry::metrics::ObjectMetrics;

/// A delivery that takes longer than this is reported as `Delivering`. A faster one writes only its final status.
const PROGRESS_AFTER: Duration = Duration::from_secs(2);
/// The shortest and the longest gap between status writes. The gap doubles while status keeps changing.
const GAPS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(3));

pub(super) struct Reporter {
    object: Arc<OwnerObject>,
    metrics: ObjectMetrics,
    /// Since when the stored status may be out of date.
    stale_since: Option<Instant>,
    not_before: Instant,
    writes_in_a_row: u32,
    failures: u32,
    /// The generation that the stored status describes.
    reported: Option<i64>,
    /// Set if the CRD's schema pruned a part of the last write: the status that was sent, and the resulting
    /// resourceVersion. The stored status can never equal that one, so without this it would be written again for ever.
    pruned: Option<(String, u64)>,
}

impl Reporter {
    pub(super) fn new(term: &Term, object: Arc<OwnerObject>) -> Self {
        let status: Value = object.status();
        let observed = status["observedGeneration"].as_i64();
        Self {
            metrics: term.replica.metrics.object(&object.owner.id),
            stale_since: None,
            not_before: Instant::now(),
            writes_in_a_row: 0,
            failures: 0,
            reported: observed.or((!status.is_null()).then_some(object.owner.generation)),
            pruned: None,
            object,
        }
    }

    pub(super) fn object(&self) -> &OwnerObject {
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

    /// When to build the status next, if at all. The argument is the result of `Deliverer::progress`.
    pub(super) fn due(&self, (is_pending, has_written): (bool, bool)) -> Option<Instant> {
        let since = self.stale_since?;
        match is_pending {
            false => Some(self.not_before),
            true if has_written || self.reported != Some(self.object.owner.generation) => {
                Some(self.not_before.max(since + PROGRESS_AFTER))
            }
            // Do not report Delivering while a new leader rechecks unchanged copies.
            true => None,
        }
    }

    pub(super) async fn publish(&mut self, term: &Term, status: Value, report: &Report) {
        let (now, kind) = (Instant::now(), self.object.owner.kind);
        let readiness = Readiness::of(kind, &status);
        let is_ready =
            readiness.as_ref().map_or(report.synced == report.desired, |readiness| readiness.state == State::Ready);
        self.metrics.set(is_ready, report.failed, &status);
        self.stale_since = None;
        let stored: Value = self.object.status();
        let text = status.to_string();
        if stored == status || self.pruned.as_ref() == Some(&(text.clone(), self.object.header.version)) {
            self.not_before = self.not_before.max(now + GAPS.0);
            return;
        }
        if now > self.not_before + GAPS.1 / 3 {
            self.writes_in_a_row = 0;
        }
        match write(&term.replica.api, &self.object, &status).await {
            Ok(written) => {
                self.not_before = Instant::now() + backoff::delay(self.writes_in_a_row, GAPS.0, GAPS.1);
                (self.writes_in_a_row, self.failures) = (self.writes_in_a_row.saturating_add(1), 0);
                self.reported = Some(self.object.owner.generation);
                self.pruned = (written.status::<Value>() != status).then_some((text, written.header.version));
                if written.asks_the_same_as(&self.object) {
                    self.object = Arc::new(written);
                }
            }
            Err(error) => {
                // 404 or 409 means that the owner was deleted or changed. The watch will report that, so do not warn.
                if error.code != 404 && !error.is_race() {
                    tracing::warn!(object = %self.object.owner.id, %error, "cannot write the status");
                }
                let pause = backoff::delay(self.failures, GAPS.0, Duration::from_secs(30));
                (self.not_before, self.failures) = (Instant::now() + pause, self.failures.saturating_add(1));
                return self.mark_stale();
            }
        }
        let before = Readiness::of(kind, &stored);
        if let Some(now) = readiness.filter(|now| before.is_none_or(|before| before.reason != now.reason)) {
            let severity = if now.state == State::Failing { Severity::Warning } else { Severity::Normal };
            emit(&term.replica, &self.object.owner, severity, &now.reason, &now.message).await;
        }
    }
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
