//! The status that all of secretgen-controller's kinds have.

use killick_api::without_nulls;
use serde_json::{Value, json};

use crate::deliver::Report;
use crate::engine::conditions::readiness;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const LONGEST_DESCRIPTION: usize = 80;

/// `more` is a further field, and its value on success. After a failure it keeps the stored one.
pub(super) fn of(
    object: &OwnerObject,
    problem: Option<&Problem>,
    report: &Report,
    more: Option<(&str, Value)>,
) -> Value {
    let (row, stored) = (object.owner.kind.row(), object.status::<Value>());
    let state = readiness(problem, report);
    let (description, condition) = match &state {
        Ok(_) => ("Reconcile succeeded".to_owned(), json!({"type": row.ready_condition, "status": "True"})),
        // secretgen's status has no state for a write in progress, so keep the stored status until the write ends.
        Err(_) if problem.is_none() && report.failures.is_empty() => return stored,
        Err(Problem { message, .. }) => (
            shortened(&format!("Reconcile failed: {message}")),
            json!({"type": row.failed_condition, "status": "True", "message": message}),
        ),
    };
    let mut status = json!({"observedGeneration": object.owner.generation, "friendlyDescription": description, "conditions": [condition]});
    if let Some((field, value)) = more {
        status[field] = if state.is_ok() { value } else { stored[field].clone() };
    }
    without_nulls(status)
}

fn shortened(text: &str) -> String {
    let line = text.split('\n').next().unwrap_or_default();
    let start = &line[..line.floor_char_boundary(LONGEST_DESCRIPTION)];
    format!("{start}{}", if start == text { "" } else { "..." })
}
