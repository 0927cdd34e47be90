//! Keeps one webhook certificate: its two Secrets, and the `caBundle` of each target. For a certificate that something
//! else issues, it keeps only the `caBundle`s.
//!
//! The crate is internal. The operator runs it for each WebhookCertificate, and `killick-webhook` runs it in the
//! webhook's own process.

mod damper;
mod injector;
mod job;
mod report;
mod request;
mod round;
mod secrets;
mod supplied;
mod target;

pub use damper::Damper;
pub use job::{Claimed, Job, Owner, Writer, Written};
pub use report::{Creation, Notice, Report};
pub use request::{Failure, MANAGER, Problem, call, post_params};
pub use round::Keeper;
pub use supplied::Supplied;
pub use target::{Kind, Target};
