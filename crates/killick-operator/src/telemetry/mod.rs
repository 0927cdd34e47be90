//! What the operator tells Kubernetes and Prometheus about itself.

pub(crate) mod health;
pub(crate) mod metrics;
pub mod probes;
pub(crate) mod tasks;
pub(crate) mod thread;
