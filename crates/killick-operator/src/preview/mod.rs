//! Answers for the command line, from the operator's own plans and rules. Nothing here writes.

pub mod certificates;
pub mod compare;
pub mod diff;
pub mod explain;
mod forecast;
pub mod hold;
mod links;
pub mod remainder;
pub mod render;
mod restarts;
pub mod sources;
mod undrawn;
pub mod workloads;

pub use self::forecast::access::{Access, PreviewError};
