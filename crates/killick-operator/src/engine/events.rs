//! Kubernetes Events about owners, placeholders, workloads and the targets of an injected Secret.

use http::Method;
use jiff::Timestamp;
use killick_api::event::Regarding;
pub(crate) use killick_api::event::Severity;
use killick_api::kinds::OwnerKind;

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

/// Its name is fixed, so creating it twice makes one Event.
pub(crate) struct Event(Request);

/// Creates an Event and logs it. A failed create is not retried, since the status says the same.
pub(crate) async fn emit(term: &Term, about: &Identity, severity: Severity, reason: &str, note: &str) {
    let id = &about.id;
    log(id, severity, reason, note);
    let event = Event::new(&term.replica, &about_owner(id, &about.uid), severity, reason, note);
    let _ = event.create(&term.inputs.api_for(id)).await;
}

pub(crate) fn log(object: &dyn std::fmt::Display, severity: Severity, reason: &str, note: &str) {
    match severity {
        Severity::Normal => tracing::info!(%object, reason, note),
        Severity::Warning => tracing::warn!(%object, reason, note),
    }
}

pub(crate) fn about_owner<'a>(id: &'a OwnerId, uid: &'a str) -> Regarding<'a> {
    let row = OwnerKind::of_marked(&id.kind).map(OwnerKind::row);
    let (api_version, kind) = row.map(|row| (row.api_version, row.name)).unwrap_or_default();
    Regarding { api_version, kind, namespace: id.location.namespace().map(AsRef::as_ref), name: &id.name, uid }
}

pub(crate) fn about_object<'a>(key: &'a Key, uid: &'a str) -> Regarding<'a> {
    let namespace = key.location.namespace().map(AsRef::as_ref);
    Regarding { api_version: "v1", kind: key.kind.name(), namespace, name: &key.name, uid }
}

pub(crate) fn about_workload<'a>(id: &'a WorkloadId, uid: &'a str) -> Regarding<'a> {
    let (api_version, kind) = (id.kind.api_version(), id.kind.name());
    Regarding { api_version, kind, namespace: Some(&id.namespace), name: &id.name, uid }
}

impl Event {
    pub(crate) fn new(replica: &Replica, about: &Regarding<'_>, severity: Severity, reason: &str, note: &str) -> Self {
        let instance = lease_name(replica.settings.instance());
        let event = about.event("killick.dev/operator", &instance, severity, reason, note, Timestamp::now());
        // The API server expects the Events of a cluster-scoped object in the namespace `default`.
        let extent = Extent::Namespace(about.namespace.unwrap_or("default").into());
        Self(Request::new(Method::POST, EVENTS.collection(&extent)).json(&event))
    }

    pub(crate) async fn create(&self, api: &ApiClient) -> Result<(), ApiError> {
        let created = api.send::<serde::de::IgnoredAny>(&self.0).await;
        created.map(drop).inspect_err(|error| tracing::debug!(%error, "cannot write an Event"))
    }
}
