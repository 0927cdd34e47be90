//! Behaviour against a real control plane, under the RBAC of the chart.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod annotated;
mod bundles;
mod changes;
mod connection;
mod copies;
mod diagnostics;
mod drop_in;
mod faults;
mod fixtures;
mod generated;
mod harness;
mod install;
mod limits;
mod operations;
mod promises;
mod proxy;
mod ratchet;
mod templates;
mod tenants;
mod upgrade;
mod webhook_certificates;
mod webhook_pods;
mod workloads;
