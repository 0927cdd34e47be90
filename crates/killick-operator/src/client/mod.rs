//! Requests to the API server, and watches.

pub(crate) mod error;
pub(crate) mod items;
pub(crate) mod lanes;
pub(crate) mod query;
pub(crate) mod server;
pub(crate) mod watch;
