//! Sends the requests of the ledger's jobs.

pub(crate) mod job;
pub(super) mod line;
pub(crate) mod owners;
pub(crate) mod refusal;
