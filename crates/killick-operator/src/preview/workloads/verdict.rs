//! How one workload stands, in words.

use killick_api::reasons;

use super::survey::{Survey, Workload};
use crate::engine::standings::Standing;
use crate::model::location::Location;
use crate::model::readiness::State;
use crate::model::resource::Resource;

/// What can be said of a workload's restarts.
pub struct Verdict {
    /// `Kind NAMESPACE/NAME`.
    pub workload: String,
    /// The objects whose change restarts it.
    pub follows: Vec<String>,
    /// Whether its Pods have their current data.
    pub state: State,
    /// One of [`reasons`].
    pub reason: &'static str,
    /// It names no object of another namespace but a cause.
    pub message: String,
    /// What to do about it.
    pub remedy: Option<&'static str>,
    /// The causes whose restarts its failure has halted.
    pub halts: Vec<String>,
    /// What is wrong with its annotations, even if the rest of them is followed.
    pub faults: Vec<String>,
}

/// A version of an object that the leader must have seen for its word to count.
pub(super) type Version = (Resource, Location, u64);

const FIX: &str = "mend the change, or the workloads that have failed. killick doctor names them";

pub(super) fn judge(survey: &Survey, workload: &Workload, versions: &[Version]) -> Verdict {
    let faults: Vec<_> = workload.wish.faults.iter().map(ToString::to_string).collect();
    let causes = Vec::from_iter(workload.rollout.iter().flat_map(|it| it.causes.clone()));
    let standings =
        survey.standings(workload).filter(|it| versions.iter().all(|(of, at, version)| it.has_seen(of, at, *version)));
    let standing = standings.map(|it| it.of(&workload.id.namespace, &workload.uid));
    let all_faults = faults.join("; ");
    let (state, reason, message, remedy) = match standing {
        _ if workload.wish.is_refused => (State::Failing, reasons::INVALID_ANNOTATION, all_faults.as_str(), None),
        _ if survey.hides_lease(workload) => (
            State::Waiting,
            reasons::NOT_CHECKED,
            "you may not list the operator's Lease, which says how it stands",
            None,
        ),
        _ if workload.reader.is_none() => {
            let remedy = "set the chart value controllers.restart, or correct its label killick.dev/instance";
            (State::Failing, reasons::NOT_SERVED, "no operator restarts it", Some(remedy))
        }
        None => describe(Standing::Checking),
        Some(None) => {
            (State::Ready, reasons::CURRENT, "nothing that it follows has changed since its last restart", None)
        }
        Some(Some(standing)) => describe(standing),
    };
    let halts = if standing == Some(Some(Standing::Halting)) { causes } else { Vec::new() };
    let (follows, message) = (workload.wish.describe(), message.to_owned());
    Verdict { workload: workload.id.to_string(), follows, state, reason, message, remedy, halts, faults }
}

fn describe(standing: Standing) -> (State, &'static str, &'static str, Option<&'static str>) {
    use State::{Failing, Waiting};
    match standing {
        Standing::Checking => {
            let message = "the operator has yet to look at it, or at a change to what it follows";
            (Waiting, reasons::PENDING, message, Some("if this lasts, see whether the operator runs"))
        }
        Standing::Waiting => (
            Waiting,
            reasons::RESTART_WAITING,
            "a restart is due, and waits for its turn or for a rollout of its own",
            None,
        ),
        Standing::Unlisted => (
            Waiting,
            reasons::UNCONFIRMED,
            "too many workloads of its namespace are not current for the operator to list them",
            None,
        ),
        Standing::Halted => (
            Failing,
            reasons::RESTARTS_HALTED,
            "a restart is due, but the same change has made other workloads fail",
            Some(FIX),
        ),
        Standing::Rolling => {
            (Waiting, reasons::RESTARTING, "it has been restarted, and its rollout has not ended", None)
        }
        Standing::Paused => {
            let message = "it has been restarted, but is paused, OnDelete or partitioned, so it still has old Pods";
            (Waiting, reasons::RESTART_PAUSED, message, Some("resume it, or delete those Pods"))
        }
        Standing::Unavailable => (
            Failing,
            reasons::UNAVAILABLE,
            "it has been restarted, but was failing before and has no available Pod",
            None,
        ),
        Standing::Failed | Standing::Halting => {
            let remedy = "see why its new Pods are not ready, and delete those of a StatefulSet once that is mended. After a \
                          rollback, kubectl rollout restart tries again";
            (
                Failing,
                reasons::RESTART_FAILED,
                "the rollout of its restart has failed, or was rolled back",
                Some(remedy),
            )
        }
        Standing::Refused => {
            (Failing, reasons::RESTART_REFUSED, "the operator's write to it fails", Some("read its Events"))
        }
        Standing::Invalid => {
            (Failing, reasons::INVALID_ANNOTATION, "its annotations cannot be followed", Some("read its Events"))
        }
    }
}
