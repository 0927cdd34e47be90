//! One module for each subcommand.

pub(crate) mod approve;
pub(crate) mod certificates;
pub(crate) mod completions;
pub(crate) mod crds;
pub(crate) mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod lint;
pub(crate) mod migrate;
pub(crate) mod render;
pub(crate) mod rotate;
pub(crate) mod run;
pub(crate) mod sidecar;
pub(crate) mod status;
pub(crate) mod suspend;
pub(crate) mod wait;
pub(crate) mod why;
pub(crate) mod ytt;
pub(crate) mod ytt_worker;
