//! The connection to a cluster, and what the commands read there.

pub(crate) mod connection;
pub(crate) mod inventory;
pub(crate) mod reader;
