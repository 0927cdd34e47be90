//! The status that the sidecar and the library keep on their serving Secret, since they have no custom resource.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Lifetimes, Phase, Targets, reasons};

const VERSION: u64 = 1;

/// The annotation `killick.dev/status-json`. Clusters hold it, so a field may be added but never renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WebhookStatus {
    /// `Issued` if all is well, and otherwise the cause.
    pub reason: String,
    /// The cause and the remedy.
    pub message: String,
    /// How injection of the CA stands.
    pub targets: Targets,
    /// The step of a rotation. `None` until there is a CA.
    pub phase: Option<Phase>,
    /// When the serving certificate expires.
    pub certificate_expiry: Option<Timestamp>,
    /// When the active CA expires.
    pub authority_expiry: Option<Timestamp>,
    /// When the next renewal or step is due. If that has passed, no replica is at work.
    pub due_at: Option<Timestamp>,
    /// The last value of `killick.dev/rotate` whose rotation has started.
    pub observed_rotate: Option<String>,
    /// The two waits of a rotation.
    pub lifetimes: Lifetimes,
}

impl WebhookStatus {
    /// How marks, metrics and the commands name what a sidecar or the library keeps.
    pub const KIND: &str = "Webhook";

    /// The annotation `killick.dev/owner` on the object `name` of a webhook in `namespace`.
    pub fn mark(namespace: &str, name: &str) -> String {
        crate::Owner::new(Self::KIND, namespace, name, name).to_string()
    }

    /// `None` for text that is damaged, or in a later format.
    pub fn parse(text: &str) -> Option<Self> {
        let stored: Value = serde_json::from_str(text).ok()?;
        Self::deserialize(&stored).ok().filter(|_| stored["version"] == VERSION)
    }

    /// The annotation's value.
    pub fn text(&self) -> String {
        let mut stored = crate::without_nulls(json!(self));
        stored["version"] = VERSION.into();
        stored.to_string()
    }

    /// Whether the certificate is issued, and every target has its CA.
    pub fn is_ready(&self) -> bool {
        self.reason == reasons::ISSUED
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_opens_whole() {
        let stored = json!({
            "version": 1,
            "reason": "Issued",
            "message": "all is well",
            "targets": {"desired": 2, "synced": 2},
            "phase": "Settling",
            "certificateExpiry": "2027-01-01T00:00:00Z",
            "authorityExpiry": "2029-01-01T00:00:00Z",
            "dueAt": "2026-12-01T00:00:00.5Z",
            "observedRotate": "ticket-7",
            "lifetimes": {"settle": "15m", "drain": "1h"},
        });
        let status = WebhookStatus::parse(&stored.to_string()).unwrap();
        assert!(status.is_ready() && status.phase == Some(Phase::Settling));
        assert_eq!(status.text().parse::<Value>().unwrap(), stored);
        assert_eq!(["", "[]", r#"{"version": 2}"#].map(WebhookStatus::parse), [None, None, None]);
    }
}
