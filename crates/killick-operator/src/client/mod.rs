//! Requests to the API server, and watches.

pub(crate) mod connect;
pub(crate) mod error;
mod frames;
pub(crate) mod items;
pub(crate) mod limiter;
mod old_certificates;
pub(crate) mod query;
pub(crate) mod requests;
pub(crate) mod watch;
