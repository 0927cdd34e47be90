//! Kubernetes Events about owners.

use http::Method;
use jiff::Timestamp;
use serde_json::json;

use super::replica::{Replica, lease_name};
use crate::client::requests::Request;
use crate::model::location::Extent;
use crate::model::owner::Identity;
use crate::model::resource::Resource;

const EVENTS: Resource = Resource::new("events.k8s.io/v1", "events");
const LONGEST_NOTE: usize = 1024;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) enum Severity {
    Normal,
    Warning,
}

/// Creates an Event and logs it. A failed create is not retried, since the status says the same.
pub(crate) async fn emit(replica: &Replica, about: &Identity, severity: Severity, reason: &str, note: &str) {
    let id = &about.id;
    match severity {
        Severity::Normal => tracing::info!(object = %id, reason, note),
        Severity::Warning => tracing::warn!(object = %id, reason, note),
    }
    let now = Timestamp::now();
    let stem = id.name[..id.name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
    let event = json!({
        "metadata": {"name": format!("{stem}.{:x}", now.as_nanosecond())},
        "eventTime": format!("{now:.6}"),
        "reportingController": "killick.dev/operator",
        "reportingInstance": lease_name(replica.settings.instance()),
        "action": "Reconcile",
        "type": severity,
        "reason": reason,
        "note": note[..note.floor_char_boundary(LONGEST_NOTE)],
        "regarding": {
            "apiVersion": about.kind.row().api_version, "kind": about.kind.row().name,
            "namespace": id.location.stored(), "name": id.name, "uid": about.uid,
        },
    });
    // The API server expects the Events of a cluster-scoped object in the namespace `default`.
    let extent = Extent::Namespace(id.location.namespace().cloned().unwrap_or_else(|| "default".into()));
    let request = Request::new(Method::POST, EVENTS.collection(&extent)).json(&event);
    if let Err(error) = replica.api.send::<serde::de::IgnoredAny>(&request).await {
        tracing::debug!(object = %id, %error, "cannot write the Event");
    }
}
