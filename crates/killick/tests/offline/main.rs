//! The commands that need no cluster.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod annotated;
mod command;
mod docs;
mod kinds;
mod layers;
mod lint;
mod migrate;
mod ordinary;
mod render;
mod templates;
mod trust;
mod workloads;
