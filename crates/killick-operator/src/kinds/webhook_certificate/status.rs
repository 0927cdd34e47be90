//! Turns the keeper's report into a WebhookCertificate's status.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{Phase, TargetFailure, Targets, WebhookCertificateStatus, annotations, conditions, reasons};
use killick_keeper::{self as keeper, Report};
use killick_pki::rotation;
use serde_json::{Value, json};

use crate::engine::conditions::Conditions;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// A field that the keeper could not read in this round keeps its value from the stored status.
pub(super) fn of(object: &OwnerObject, problem: Option<&Problem>, report: Option<&Report>) -> Value {
    let mut status: WebhookCertificateStatus = object.status();
    status.observed_generation = Some(object.owner.generation);
    if let Some(report @ Report { authority: Some(authority), .. }) = report {
        status.phase = Some(match authority.phase() {
            rotation::Phase::Staged => Phase::Staged,
            rotation::Phase::Settling => Phase::Settling,
            rotation::Phase::Draining => Phase::Draining,
            rotation::Phase::Steady => Phase::Steady,
        });
        status.observed_rotate = authority.rotate().map(str::to_owned);
        status.authority_expiry = Some(Time(authority.expiry()));
        status.certificate_expiry = report.serving.as_ref().map(|(_, end)| Time(*end)).or(status.certificate_expiry);
        status.targets = Some(targets(report));
    }
    let state = match (problem, report) {
        (None, Some(report)) => readiness(report),
        _ => Err(problem.cloned().unwrap_or_else(not_issued)),
    };
    status.conditions = Conditions::of(object).with(conditions::READY, reasons::ISSUED, state).into_list();
    json!(status)
}

fn readiness(report: &Report) -> Result<String, Problem> {
    let failures: Vec<&keeper::Problem> = report.targets.values().flatten().collect();
    match (report.problem.as_ref(), &failures[..]) {
        (Some(problem), _) | (None, &[problem]) => Err(Problem::new(problem.reason, &problem.message)),
        (None, [first, ..]) => {
            Err(Problem::new(first.reason, format!("{} targets fail. {}", failures.len(), first.message)))
        }
        (None, []) if report.serving.is_none() => Err(not_issued()),
        (None, []) => Ok(match report.targets.len() {
            0 => format!("the certificate is issued, and nothing asks for its CA with {}", annotations::INJECT_CA_FROM),
            1 => "the certificate is issued, and its target has the CA".to_owned(),
            count => format!("the certificate is issued, and all {count} targets have the CA"),
        }),
    }
}

fn not_issued() -> Problem {
    Problem::new(reasons::DELIVERING, "the certificate is not issued yet")
}

fn targets(report: &Report) -> Targets {
    let failures = report.targets.iter().filter_map(|(target, problem)| {
        let problem = problem.as_ref()?;
        Some(TargetFailure {
            kind: target.kind.resource().kind,
            namespace: None,
            name: target.name.clone(),
            reason: problem.reason.to_owned(),
            message: problem.message.clone(),
        })
    });
    Targets {
        desired: report.targets.len(),
        synced: report.targets.values().filter(|problem| problem.is_none()).count(),
        declined: None,
        skipped: None,
        held: None,
        failures: failures.take(Targets::MAX_FAILURES).collect(),
    }
}
