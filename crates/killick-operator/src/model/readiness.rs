//! Reads from an owner's status whether it is ready, using the condition types of its kind. Events, metrics and
//! `killick status` all use this, so they agree.

use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::Value;

/// One condition's verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Readiness {
    /// Whether it holds.
    pub state: State,
    /// The condition's reason, or its type if it has none.
    pub reason: String,
    /// The condition's message.
    pub message: String,
}

/// Whether a condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It does.
    Ready,
    /// Not yet, and nothing has failed.
    Waiting,
    /// Something has failed.
    Failing,
}

impl Readiness {
    /// The readiness of the whole owner. `None` if its status has neither its kind's ready nor its failed condition.
    pub fn of(kind: OwnerKind, status: &Value) -> Option<Self> {
        match kind.row().failed_condition.and_then(|failed| Self::of_condition(failed, status)) {
            Some(failed) => Some(Self { state: State::Failing, ..failed }),
            None => Self::of_condition(kind.row().ready_condition, status),
        }
    }

    /// The verdict of the condition of this type. `None` if the status has no such condition.
    pub fn of_condition(type_: &str, status: &Value) -> Option<Self> {
        let condition = status["conditions"].as_array()?.iter().find(|condition| condition["type"] == type_)?;
        let text = |field: &str| condition[field].as_str().filter(|text| !text.is_empty());
        let state = match text("status") {
            Some("True") => State::Ready,
            Some("False") if !matches!(text("reason"), Some(reasons::DELIVERING | reasons::SUSPENDED)) => {
                State::Failing
            }
            _ => State::Waiting,
        };
        let (reason, message) = (text("reason").unwrap_or(type_), text("message").unwrap_or_default());
        Some(Self { state, reason: reason.to_owned(), message: message.to_owned() })
    }
}
