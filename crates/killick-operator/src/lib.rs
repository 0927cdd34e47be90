//! The controllers of the killick operator.
//!
//! Every kind has one shape: watch, gather inputs, plan, deliver, report status. [`run`] does that on a cluster, and
//! [`preview`] runs the same plans on objects from files.

mod client;
pub mod compat;
mod deliver;
mod engine;
mod inputs;
pub mod kinds;
mod model;
pub mod preview;
mod registry;
mod run;
pub mod settings;
pub mod telemetry;

pub use client::connect::{ConnectError, connect};
pub use deliver::marks::copy_selectors;
pub use engine::announcement::{Announcement, BundleState, Gap};
pub use engine::conditions::NO_TARGETS;
pub use engine::replica::lease_name;
pub use model::object::DataKind;
pub use model::readiness::{Readiness, State};
pub use model::workload::WorkloadKind;
pub use run::{RunError, run};
