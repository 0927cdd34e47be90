//! How a workload's rollout stands, going by its status.

use serde_json::Value;

use crate::model::json::{items, text};
use crate::model::workload::WorkloadKind;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Progress {
    /// The status describes the current spec.
    pub(super) is_observed: bool,
    /// Every Pod is of the current template, and available.
    pub(super) is_done: bool,
    /// The rollout of the current template has ended well, although it may have lost Pods since.
    pub(super) has_ended: bool,
    /// It replaces no Pod until someone acts: it is paused, scaled to zero, `OnDelete` or at its partition.
    pub(super) is_idle: bool,
    /// Its own controller has given up on it. `None` if that controller has no deadline.
    pub(super) has_failed: Option<bool>,
    /// It has no available Pod, or lacks one although no old Pod is left to replace.
    pub(super) is_ailing: bool,
    pub(super) is_unavailable: bool,
    /// It grows while a rollout gets on.
    pub(super) steps: i64,
}

impl Progress {
    pub(super) fn of(kind: WorkloadKind, manifest: &Value) -> Self {
        let (spec, status) = (&manifest["spec"], &manifest["status"]);
        // An Argo Rollout has its observedGeneration as text.
        let number = |value: &Value| value.as_i64().or_else(|| text(value).parse().ok()).unwrap_or_default();
        let [all, updated, available] = match kind {
            WorkloadKind::DaemonSet => ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable"],
            _ => ["replicas", "updatedReplicas", "availableReplicas"],
        }
        .map(|field| number(&status[field]));
        let desired = match kind {
            WorkloadKind::DaemonSet => number(&status["desiredNumberScheduled"]),
            _ => spec["replicas"].as_i64().unwrap_or(1),
        };
        let is_observed = number(&status["observedGeneration"]) >= number(&manifest["metadata"]["generation"]);
        let partition = number(&spec["updateStrategy"]["rollingUpdate"]["partition"]);
        let has_old_pods = all > updated;
        let is_at_partition = has_old_pods && all - updated <= partition && available >= desired;
        let is_done = match kind {
            WorkloadKind::Rollout => status["phase"] == "Healthy",
            _ => !has_old_pods && all >= desired && available >= desired,
        };
        let progressing =
            items(&status["conditions"]).iter().find(|it| it["type"] == "Progressing").map(|it| &it["reason"]);
        let (has_ended, has_failed) = match kind {
            WorkloadKind::Deployment => (
                progressing.is_some_and(|reason| reason == "NewReplicaSetAvailable"),
                progressing.map(|reason| reason == "ProgressDeadlineExceeded"),
            ),
            WorkloadKind::Rollout => {
                let is_restarted = spec["restartAt"].is_null() || spec["restartAt"] == status["restartedAt"];
                (
                    status["stableRS"].is_string() && status["stableRS"] == status["currentPodHash"] && is_restarted,
                    Some(status["phase"] == "Degraded"),
                )
            }
            WorkloadKind::StatefulSet => {
                (status["updateRevision"].is_string() && status["updateRevision"] == status["currentRevision"], None)
            }
            // It keeps no note of that, but replaces its last Pods only after others have become available.
            WorkloadKind::DaemonSet => (available > 0, None),
        };
        Self {
            is_observed,
            is_done: is_observed && is_done,
            has_ended: is_observed && has_ended && !has_old_pods && updated > 0,
            is_idle: spec["paused"] == true
                || is_at_partition
                || desired == 0
                || spec["updateStrategy"]["type"] == "OnDelete",
            has_failed: has_failed.map(|has_failed| has_failed && is_observed),
            is_ailing: available < desired && (available == 0 || !has_old_pods),
            is_unavailable: available == 0,
            steps: if is_observed { updated + available } else { 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stateful_set_at_its_partition_is_not_done_and_one_that_has_lost_a_pod_has_ended() {
        let of = |updated: u8, available: u8, current: &str| {
            let spec = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 1}}});
            let mut status = json!({"replicas": 3, "updatedReplicas": updated, "availableReplicas": available});
            (status["currentRevision"], status["updateRevision"]) = (json!(current), json!("new"));
            let progress = Progress::of(WorkloadKind::StatefulSet, &json!({"spec": spec, "status": status}));
            [progress.is_done, progress.has_ended, progress.is_idle]
        };
        assert_eq!(of(1, 3, "old"), [false, false, false]);
        assert_eq!(of(2, 2, "old"), [false, false, false]);
        assert_eq!(of(2, 3, "old"), [false, false, true]);
        assert_eq!(of(3, 3, "new"), [true, true, false]);
        assert_eq!(of(3, 2, "new"), [false, true, false]);
    }
}
