//! The connection to a cluster, and what the commands read there.

pub(crate) mod connection;
pub(crate) mod health;
pub(crate) mod inventory;
pub(crate) mod kept;
mod kubeconfig;
pub(crate) mod leaders;
pub(crate) mod named;
pub(crate) mod proxy;
pub(crate) mod reader;
