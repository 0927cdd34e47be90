//! Why something is not ready, as a condition states it.

use killick_api::reasons;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    /// The condition's `reason`: one of the constants in [`reasons`].
    pub(crate) reason: &'static str,
    /// Names the object, the key and the remedy, and never a Secret's value.
    pub(crate) message: String,
}

impl Problem {
    /// The panic's own message is left out, since it could quote a value.
    pub(crate) fn of_panic(what: &dyn std::fmt::Display) -> Self {
        let message =
            format!("killick failed on {what}, which is a bug in killick. It tries again, and its log has more");
        Self::new(reasons::INTERNAL_ERROR, message)
    }

    pub(crate) fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }

    /// Turns the first five validation errors into one `InvalidSpec`. The API server normally refuses such a spec, but
    /// not if the object was stored before the rule existed, or is only in a file.
    pub(crate) fn check(problems: &[killick_api::Problem]) -> Result<(), Self> {
        let messages: Vec<_> = problems.iter().take(5).map(ToString::to_string).collect();
        if messages.is_empty() { Ok(()) } else { Err(Self::new(reasons::INVALID_SPEC, messages.join("; "))) }
    }
}
