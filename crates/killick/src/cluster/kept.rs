//! The certificates that a sidecar or the library keeps. They have no custom resource, so each is known by the metadata of
//! its serving Secret.

use jiff::Timestamp;
use killick_api::annotations::{OWNER, ROTATE, STATUS_JSON};
use killick_api::{Phase, WebhookStatus, labels, reasons};
use serde_json::Value;

use super::health::Health;
use super::inventory::title;
use super::leaders::PATIENCE;
use super::reader::{Answer, Cluster, Collection};
use crate::output::Tone;

pub(crate) struct Kept {
    pub(crate) namespace: String,
    /// The serving Secret's.
    pub(crate) name: String,
    pub(crate) status: Option<WebhookStatus>,
    /// The annotation `killick.dev/rotate`.
    pub(crate) asked: Option<String>,
}

impl Kept {
    /// Without `namespace`, a user who may not list Secrets across the cluster gets those in their context's namespace.
    /// The text then says what could not be listed.
    pub(crate) fn list(cluster: &Cluster, namespace: Option<&str>) -> anyhow::Result<(Vec<Self>, Option<String>)> {
        let list = |namespace| cluster.list_metadata(&secrets(namespace), labels::WEBHOOK, &|_| ());
        let mut answer = list(namespace)?;
        let unlisted = matches!(answer, Answer::Forbidden)
            .then(|| format!("what sidecars and the library keep in {}", secrets(namespace).describe()));
        if unlisted.is_some() && namespace.is_none() {
            answer = list(Some(cluster.namespace()))?;
        }
        let all = answer.found().into_iter().flatten().filter_map(|secret| Self::of(&secret["metadata"]));
        Ok((all.collect(), unlisted))
    }

    /// `Absent` also for a Secret that is no webhook's.
    pub(crate) fn read(cluster: &Cluster, namespace: &str, name: &str) -> anyhow::Result<Answer<Self>> {
        Ok(match cluster.metadata(&secrets(Some(namespace)), name)? {
            Answer::Forbidden => Answer::Forbidden,
            other => other.found().and_then(Self::of).map_or(Answer::Absent, Answer::Found),
        })
    }

    /// `None` without the mark, which a clone of the Secret does not bear.
    pub(crate) fn of(metadata: &Value) -> Option<Self> {
        let (namespace, name) = (metadata["namespace"].as_str()?, metadata["name"].as_str()?);
        let annotation = |key: &str| metadata["annotations"][key].as_str();
        (annotation(OWNER)? == WebhookStatus::mark(namespace, name)).then(|| Self {
            namespace: namespace.into(),
            name: name.into(),
            status: annotation(STATUS_JSON).and_then(WebhookStatus::parse),
            asked: annotation(ROTATE).map(str::to_owned),
        })
    }

    pub(crate) fn title(&self) -> String {
        title(WebhookStatus::KIND, &self.namespace, &self.name)
    }

    /// No Lease shows that a replica runs. That none does is seen only once it misses a step.
    pub(crate) fn health(&self, now: Timestamp) -> Health {
        let remedy = "see whether the webhook's Pods run, and read the log of its sidecar or library. If the webhook is gone, \
                      delete this Secret and the one whose name ends in -ca";
        let Some(status) = &self.status else {
            let message = "a sidecar or the library keeps it, and has written no status that this release reads";
            return Health::new(Tone::Warning, reasons::PENDING, message).with_remedy(remedy);
        };
        if let Some(due) = status.due_at.filter(|due| now.duration_since(*due) > PATIENCE) {
            let message = format!("no replica has made the renewal or the step that was due at {due:.0}");
            Health::new(Tone::Bad, reasons::NOT_SERVED, message).with_remedy(remedy)
        } else if !status.is_ready() {
            let tone = if status.reason == reasons::DELIVERING { Tone::Warning } else { Tone::Bad };
            Health::new(tone, &status.reason, &status.message)
        } else if self.asked.is_some() && self.asked != status.observed_rotate && status.phase == Some(Phase::Steady) {
            Health::new(Tone::Warning, reasons::PENDING, "no replica has started the rotation that was asked for")
                .with_remedy(remedy)
        } else {
            Health::new(Tone::Good, reasons::READY, &status.message)
        }
    }
}

pub(crate) fn secrets(namespace: Option<&str>) -> Collection<'_> {
    Collection::new("v1", "secrets", namespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ready_status_is_not_believed_once_a_step_is_overdue() {
        let due = Timestamp::UNIX_EPOCH;
        let status = WebhookStatus { reason: reasons::ISSUED.into(), due_at: Some(due), ..WebhookStatus::default() };
        let kept = Kept { namespace: "team".into(), name: "tls".into(), status: Some(status), asked: None };
        assert_eq!([1, 2].map(|times| kept.health(due + PATIENCE * times).reason), ["Ready", "NotServed"]);
    }
}
