//! ClusterSecret and SyncedSecret.

mod cluster_secret;
mod instances;
mod synced_secret;
