//! The controllers of the killick operator.
//!
//! Every kind has one shape: watch, gather inputs, plan, deliver, report status. [`run`] does that on a cluster, and
//! [`render`] runs the same plans on objects from files.

mod backoff;
mod cluster_bundle;
pub mod compat;
mod context;
mod controller;
mod deliver;
mod feeds;
mod files;
mod health;
mod inputs;
mod kinds;
mod lanes;
mod locked;
mod mask;
mod metrics;
mod namespaces;
mod object;
mod owner;
mod probes;
mod problem;
mod render;
mod replica;
mod secret_copy;
pub mod secret_template;
mod served;
mod server;
mod settings;
mod triggers;
mod trust_bundle_api;
mod watch;
mod webhook_certificate;

pub use render::{Remark, Rendered, render};
pub use replica::{RunError, lease_name, run};
pub use settings::{Consent, ControllerName, DefaultCas, Settings, SettingsError};
