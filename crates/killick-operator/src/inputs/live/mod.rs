//! Inputs from the cluster.

pub(crate) mod account;
pub(crate) mod discovery;
pub(crate) mod find;
pub(crate) mod watcher;
