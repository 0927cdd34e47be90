//! A verdict, as `status`, `why` and `doctor` print it.

use crate::output::Tone;

/// The health of an owner, or of one of its copies.
#[derive(Clone, Debug)]
pub(crate) struct Health {
    pub(crate) tone: Tone,
    pub(crate) reason: String,
    pub(crate) message: String,
    /// Absent where the message is the operator's, which holds the remedy.
    pub(crate) remedy: Option<String>,
}

impl Health {
    pub(crate) fn new(tone: Tone, reason: &str, message: impl Into<String>) -> Self {
        Self { tone, reason: reason.into(), message: message.into(), remedy: None }
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}
