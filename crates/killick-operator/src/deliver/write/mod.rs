//! Sends the requests of the ledger's jobs.

mod applied;
mod closed;
pub(crate) mod job;
pub(super) mod line;
pub(crate) mod owners;
pub(crate) mod refusal;
pub(super) mod single;
pub(super) mod strays;
