//! How a command ends.

/// A command that could do its job has one of these. An error instead means wrong use or no cluster, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Exits with 0.
    Fine,
    /// Findings or a failed render, already printed. Exits with 1.
    Findings,
}
