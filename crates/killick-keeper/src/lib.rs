//! Keeps one webhook certificate: its two Secrets, and the `caBundle` of each target.
//!
//! The crate is internal. The operator runs it for each WebhookCertificate, and `killick-webhook` runs it in the
//! webhook's own process.

mod damper;
mod job;
mod request;
mod round;
mod secrets;
mod target;

pub use damper::Damper;
pub use job::{Claimed, Job, Owner, Written};
pub use request::{Failure, MANAGER, Problem, call, post_params};
pub use round::{Creation, Keeper, Report};
pub use target::{Kind, Target};
