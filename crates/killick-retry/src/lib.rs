//! What killick's two writers share: delivery, which writes copies, and the keeper, which writes certificates.
//!
//! The crate is internal, and does no I/O.

pub mod backoff;
pub mod refusal;
