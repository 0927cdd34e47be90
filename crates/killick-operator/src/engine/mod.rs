//! The loop that every kind shares: a watch on the kind, and for each owner a task that plans, orders and reports.

pub(crate) mod announcement;
pub(crate) mod announcer;
pub(crate) mod board;
pub(crate) mod budget;
pub(crate) mod changes;
pub(crate) mod churn;
pub(crate) mod complaints;
pub(crate) mod conditions;
pub(crate) mod controller;
pub(crate) mod deletion_policy;
pub(crate) mod events;
pub(crate) mod feeds;
pub(crate) mod injections;
pub(crate) mod linker;
pub(crate) mod removals;
pub(crate) mod replica;
pub(crate) mod roster;
pub(crate) mod source_status;
pub(crate) mod sources;
pub(crate) mod standings;
pub(crate) mod status;
pub(crate) mod surveys;
pub(crate) mod task;
pub(crate) mod term;
pub(crate) mod trust_bundle_api;
pub(crate) mod turns;
