//! Kubernetes Events about owners.

use http::Method;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use serde_json::json;

use super::replica::{Replica, lease_name};
use super::term::Term;
use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, Request};
use crate::model::location::Extent;
use crate::model::owner::{Identity, OwnerId};
use crate::model::resource::Resource;

const EVENTS: Resource = Resource::new("events.k8s.io/v1", "events");
const LONGEST_NOTE: usize = 1024;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) enum Severity {
    Normal,
    Warning,
}

/// Its name is fixed, so creating it twice makes one Event.
pub(super) struct Event(Request);

/// Creates an Event and logs it. A failed create is not retried, since the status says the same.
pub(crate) async fn emit(term: &Term, about: &Identity, severity: Severity, reason: &str, note: &str) {
    let id = &about.id;
    match severity {
        Severity::Normal => tracing::info!(object = %id, reason, note),
        Severity::Warning => tracing::warn!(object = %id, reason, note),
    }
    let _ = Event::new(&term.replica, id, &about.uid, severity, reason, note).create(&term.inputs.api_for(id)).await;
}

impl Event {
    pub(super) fn new(
        replica: &Replica,
        id: &OwnerId,
        uid: &str,
        severity: Severity,
        reason: &str,
        note: &str,
    ) -> Self {
        let (now, row) = (Timestamp::now(), OwnerKind::of_marked(&id.kind).map(OwnerKind::row));
        let stem = id.name[..id.name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        let event = json!({
            "metadata": {"name": format!("{stem}.{:x}.{}", now.as_nanosecond(), reason.to_lowercase())},
            "eventTime": format!("{now:.6}"),
            "reportingController": "killick.dev/operator",
            "reportingInstance": lease_name(replica.settings.instance()),
            "action": "Reconcile",
            "type": severity,
            "reason": reason,
            "note": note[..note.floor_char_boundary(LONGEST_NOTE)],
            "regarding": {
                "apiVersion": row.map(|row| row.api_version), "kind": row.map(|row| row.name),
                "namespace": id.location.stored(), "name": id.name, "uid": uid,
            },
        });
        // The API server expects the Events of a cluster-scoped object in the namespace `default`.
        let extent = Extent::Namespace(id.location.namespace().cloned().unwrap_or_else(|| "default".into()));
        Self(Request::new(Method::POST, EVENTS.collection(&extent)).json(&event))
    }

    pub(super) async fn create(&self, api: &ApiClient) -> Result<(), ApiError> {
        let created = api.send::<serde::de::IgnoredAny>(&self.0).await;
        created.map(drop).inspect_err(|error| tracing::debug!(%error, "cannot write an Event"))
    }
}
