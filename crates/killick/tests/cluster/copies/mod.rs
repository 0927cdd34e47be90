//! ClusterSecret and SyncedSecret.

mod cluster_secret;
mod instances;
mod slips;
mod synced_secret;
