//! Turns the keeper's report into a WebhookCertificate's status.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{WebhookCertificateStatus, annotations, conditions, reasons};
use killick_keeper::Report;
use serde_json::{Value, json};

use crate::engine::conditions::Conditions;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// A field that the keeper could not read in this round keeps its value from the stored status.
pub(super) fn of(object: &OwnerObject, problem: Option<&Problem>, report: Option<&Report>) -> Value {
    let mut status: WebhookCertificateStatus = object.status();
    status.observed_generation = Some(object.owner.generation);
    if let Some(report @ Report { authority: Some(authority), .. }) = report {
        status.phase = report.phase();
        status.observed_rotate = authority.rotate().map(str::to_owned);
        status.authority_expiry = Some(Time(authority.expiry()));
        status.certificate_expiry = report.serving.as_ref().map(|(_, end)| Time(*end)).or(status.certificate_expiry);
        status.targets = Some(report.counts());
    }
    let state = match (problem, report) {
        (Some(problem), _) => Err(problem.clone()),
        (None, report) => readiness(report.unwrap_or(&Report::default())),
    };
    status.conditions = Conditions::of(object).with(conditions::READY, reasons::ISSUED, state).into_list();
    json!(status)
}

fn readiness(report: &Report) -> Result<String, Problem> {
    let message = report.readiness().map_err(|problem| Problem::new(problem.reason, problem.message))?;
    Ok(if report.targets.is_empty() { format!("{message} with {}", annotations::INJECT_CA_FROM) } else { message })
}
