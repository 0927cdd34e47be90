//! The Events that killick creates.

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

/// The API server refuses a longer one.
const LONGEST_NOTE: usize = 1024;

/// An Event's `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Severity {
    /// All is well.
    Normal,
    /// Someone should look.
    Warning,
}

/// The object that an Event is about.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are those of an ObjectReference")]
pub struct Regarding<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    pub uid: &'a str,
}

impl Regarding<'_> {
    /// An Event of `events.k8s.io/v1`.
    pub fn event(
        &self,
        controller: &str,
        instance: &str,
        severity: Severity,
        reason: &str,
        note: &str,
        now: Timestamp,
    ) -> Value {
        let stem = self.name[..self.name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        json!({
            "apiVersion": "events.k8s.io/v1",
            "kind": "Event",
            "metadata": {"name": format!("{stem}.{:x}.{}", now.as_nanosecond(), reason.to_lowercase())},
            "eventTime": format!("{now:.6}"),
            "reportingController": controller,
            "reportingInstance": instance,
            "action": "Reconcile",
            "type": severity,
            "reason": reason,
            "note": note[..note.floor_char_boundary(LONGEST_NOTE)],
            "regarding": self,
        })
    }
}
