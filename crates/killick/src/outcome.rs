//! How a command ends.

/// The result of a command that ran to its end. One that returns an error instead, as for wrong usage or an unreachable
/// cluster, exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Exits with 0.
    Fine,
    /// Findings or a failed render, already printed. Exits with 1.
    Findings,
    /// The answer, already printed, lacks what the user may not read. Exits with 2.
    Incomplete,
}
