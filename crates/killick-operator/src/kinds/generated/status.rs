//! A GeneratedSecret's status.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{Binding, GeneratedSecretStatus, conditions, reasons};
use serde_json::{Value, json};

use super::decide::Situation;
use super::draft::{Draft, Settling};
use crate::deliver::Report;
use crate::engine::conditions::{Conditions, readiness};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// What is known of a Secret that needs no write.
pub(super) struct Facts {
    secret: String,
    generated_at: Option<Timestamp>,
    next_rotation: Option<Timestamp>,
    request: Option<String>,
    expiry: Option<Timestamp>,
    settling: Option<Settling>,
}

impl Facts {
    pub(super) fn new(situation: &Situation, draft: &Draft) -> Self {
        let (generated_at, every) = (draft.record.generated_at, situation.recipe.rotate_every);
        Self {
            secret: situation.key.name.to_string(),
            generated_at,
            next_rotation: generated_at.zip(every).and_then(|(at, every)| at.checked_add(every).ok()),
            request: situation.request.clone(),
            expiry: draft.expiry,
            settling: draft.settling,
        }
    }

    fn state(&self) -> Result<String, Problem> {
        match self.settling.map(|it| (it.until.strftime("%FT%TZ"), it.holds_an_edit)) {
            None => Ok("the Secret has every value".to_owned()),
            Some((until, false)) => {
                Ok(format!("the Secret has every value. A new issuer is trusted, and signs from {until}"))
            }
            Some((until, true)) => {
                let message = format!(
                    "a new issuer is only trusted until {until}, and then signs the certificate as the spec has it"
                );
                Err(Problem::new(reasons::DELIVERING, message))
            }
        }
    }
}

/// With no `facts`, the fields keep their stored values.
pub(super) fn of(object: &OwnerObject, problem: Option<&Problem>, facts: Option<&Facts>, report: &Report) -> Value {
    let mut status: GeneratedSecretStatus = object.status();
    status.observed_generation = Some(object.owner.generation);
    if let Some(facts) = facts {
        status.binding = Some(Binding { name: facts.secret.clone() });
        [status.generated_at, status.next_rotation, status.certificate_expiry] =
            [facts.generated_at, facts.next_rotation, facts.expiry].map(|it| it.map(Time));
        status.observed_rotate = facts.request.clone().filter(|it| it.len() <= 1024).or(status.observed_rotate);
    }
    let unwritten = || Err(Problem::new(reasons::DELIVERING, "the Secret is being written"));
    let state = readiness(problem, report).and_then(|_| facts.map_or_else(unwritten, Facts::state));
    status.conditions = Conditions::of(object).with(conditions::READY, reasons::SYNCED, state).into_list();
    json!(status)
}
