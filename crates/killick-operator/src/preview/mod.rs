//! Answers for the command line, from the operator's own plans and rules. Nothing here writes.

pub mod compare;
pub mod explain;
pub mod render;
