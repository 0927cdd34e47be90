//! What every cluster test uses.
//!
//! ```ignore
//! let s = Scenario::new();            // a name, a namespace and a release of the chart on the shared control plane
//! let _operator = s.start();          // `killick run`, as the chart's Deployment would run it
//! s.namespace("$ID-a");               // $ID, in any text, is the scenario's name
//! s.apply("{apiVersion: killick.dev/v1alpha1, kind: ClusterBundle, metadata: {name: $ID}, spec: ...}");
//! s.wait_ready("ClusterBundle $ID");
//! assert_eq!(text(&s.object("ConfigMap $ID-a/$ID"), "ca.crt"), expected);
//! ```
//!
//! Tests share the control plane, so they name cluster-scoped objects `$ID...` and target only `$ID-*`.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod api;
mod audit;
mod chart;
mod cluster;
mod docs;
mod operator;
mod program;
mod scenario;
mod wait;
mod workloads;

pub(crate) use api::{Api, Manifests, bytes, text};
pub(crate) use audit::Request;
pub(crate) use chart::{render_chart, repository};
pub(crate) use cluster::Cluster;
pub(crate) use docs::docs_block;
pub(crate) use killick_plane::{Tool, Version};
pub(crate) use operator::Operator;
pub(crate) use program::{KILLICK, Output, run};
pub(crate) use scenario::Scenario;
pub(crate) use wait::{condition, consistently, eventually};
pub(crate) use workloads::BAD;
