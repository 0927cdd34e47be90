//! Kubernetes Events about owners, placeholders and workloads.

use std::sync::Arc;

use http::Method;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use serde_json::json;

use super::replica::{Replica, lease_name};
use super::term::Term;
use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, Request};
use crate::model::location::Extent;
use crate::model::object::Key;
use crate::model::owner::{Identity, OwnerId};
use crate::model::resource::Resource;
use crate::model::workload::WorkloadId;

const EVENTS: Resource = Resource::new("events.k8s.io/v1", "events");
const LONGEST_NOTE: usize = 1024;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) enum Severity {
    Normal,
    Warning,
}

/// Its name is fixed, so creating it twice makes one Event.
pub(crate) struct Event(Request);

/// The object that an Event is about.
pub(crate) struct Subject<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: Option<&'a Arc<str>>,
    name: &'a str,
    uid: &'a str,
}

/// Creates an Event and logs it. A failed create is not retried, since the status says the same.
pub(crate) async fn emit(term: &Term, about: &Identity, severity: Severity, reason: &str, note: &str) {
    let id = &about.id;
    log(id, severity, reason, note);
    let event = Event::new(&term.replica, &Subject::owner(id, &about.uid), severity, reason, note);
    let _ = event.create(&term.inputs.api_for(id)).await;
}

pub(crate) fn log(object: &dyn std::fmt::Display, severity: Severity, reason: &str, note: &str) {
    match severity {
        Severity::Normal => tracing::info!(%object, reason, note),
        Severity::Warning => tracing::warn!(%object, reason, note),
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn owner(id: &'a OwnerId, uid: &'a str) -> Self {
        let row = OwnerKind::of_marked(&id.kind).map(OwnerKind::row);
        let (api_version, kind) = row.map(|row| (row.api_version, row.name)).unwrap_or_default();
        Self { api_version, kind, namespace: id.location.namespace(), name: &id.name, uid }
    }

    pub(crate) fn object(key: &'a Key, uid: &'a str) -> Self {
        Self { api_version: "v1", kind: key.kind.name(), namespace: key.location.namespace(), name: &key.name, uid }
    }

    pub(crate) fn workload(id: &'a WorkloadId, uid: &'a str) -> Self {
        let (api_version, kind) = (id.kind.api_version(), id.kind.name());
        Self { api_version, kind, namespace: Some(&id.namespace), name: &id.name, uid }
    }
}

impl Event {
    pub(crate) fn new(replica: &Replica, about: &Subject<'_>, severity: Severity, reason: &str, note: &str) -> Self {
        let (now, Subject { api_version, kind, namespace, name, uid }) = (Timestamp::now(), about);
        let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        let event = json!({
            "metadata": {"name": format!("{stem}.{:x}.{}", now.as_nanosecond(), reason.to_lowercase())},
            "eventTime": format!("{now:.6}"),
            "reportingController": "killick.dev/operator",
            "reportingInstance": lease_name(replica.settings.instance()),
            "action": "Reconcile",
            "type": severity,
            "reason": reason,
            "note": note[..note.floor_char_boundary(LONGEST_NOTE)],
            "regarding": {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "uid": uid},
        });
        // The API server expects the Events of a cluster-scoped object in the namespace `default`.
        let extent = Extent::Namespace(namespace.cloned().unwrap_or_else(|| "default".into()));
        Self(Request::new(Method::POST, EVENTS.collection(&extent)).json(&event))
    }

    pub(crate) async fn create(&self, api: &ApiClient) -> Result<(), ApiError> {
        let created = api.send::<serde::de::IgnoredAny>(&self.0).await;
        created.map(drop).inspect_err(|error| tracing::debug!(%error, "cannot write an Event"))
    }
}
