//! The controllers of the killick operator.
//!
//! Every kind has one shape: watch, gather inputs, plan, deliver, report status. [`run`] does that on a cluster, and
//! [`render`] runs the same plans on objects from files.

mod client;
pub mod compat;
mod deliver;
mod engine;
mod inputs;
pub mod kinds;
mod model;
mod preview;
mod registry;
mod run;
pub mod settings;
pub mod telemetry;

pub use engine::replica::lease_name;
pub use preview::render::{Remark, Rendered, render};
pub use run::{RunError, run};
