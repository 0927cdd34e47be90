//! Reading the fields of another tool's object.

use killick_api::{reasons, without_nulls};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::problem::Problem;

pub(super) fn invalid(message: String) -> Problem {
    Problem::new(reasons::INVALID_SPEC, message)
}

/// Reads a field as the API server would have stored it, which is without nulls.
pub(super) fn parse<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, String> {
    serde_json::from_value(without_nulls(value.clone())).map_err(|error| format!("{field}: {error}"))
}

/// Refuses a field that is not in `known`. The API server has not pruned such fields from a file, or from an object
/// whose CRD preserves unknown fields. `at` is the path for the message, and is empty or ends in a dot.
pub(super) fn refuse_unknown_fields(at: &str, value: &Value, known: &[&str]) -> Result<(), String> {
    let unknown = value.as_object().into_iter().flatten().find(|(field, _)| !known.contains(&field.as_str()));
    unknown.map_or(Ok(()), |(field, _)| {
        Err(format!("{at}{field}: unknown field; the fields here are {}", known.join(", ")))
    })
}
