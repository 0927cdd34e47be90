//! Answers for the command line, from the operator's own plans and rules. Nothing here writes.

pub mod certificates;
pub mod compare;
pub mod diff;
pub mod explain;
mod forecast;
pub mod hold;
pub mod remainder;
pub mod render;

pub use self::forecast::access::{Access, PreviewError};
