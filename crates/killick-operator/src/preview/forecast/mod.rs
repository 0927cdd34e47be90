//! What the operators would do to a cluster, worked out with their own plans and their own ledger.

pub(super) mod access;
mod accounts;
mod apply;
pub(super) mod layer;
pub(super) mod operators;
pub(super) mod overlay;
pub(super) mod planner;
pub(super) mod scene;
pub(super) mod snapshot;
mod view;
