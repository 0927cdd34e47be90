//! The kinds that copy, and placeholders.

mod cluster_secret;
mod instances;
mod placeholders;
mod shaping;
mod slips;
mod synced_secret;
