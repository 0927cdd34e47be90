//! What one tenant can cost the others, and what a sender can do to a receiver.

mod budgets;
mod consent;
pub(crate) mod ports;
mod requests;
