//! A setting that cannot be used.

/// Names the flag and says what it takes.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);
