//! Leader election with a Kubernetes Lease.
//!
//! Every write is a compare-and-swap. Expiry is judged on the local monotonic clock, from when a change to the Lease
//! was seen, so the replicas' wall clocks need not agree. The rights needed are `get`, `create` and `update`.
//!
//! The election is written here because the `kube-lease-manager` crate still reported that it led 15 s into an API
//! server outage, on a Lease of 4 s. By then another replica could have been leading too.
//!
//! ```no_run
//! # async fn example(client: kube::Client, stop: tokio_util::sync::CancellationToken) {
//! let election = killick_lease::Election::new(client, "my-namespace", "my-controller");
//! let leadership = election.leadership();
//! tokio::spawn(election.run(stop));
//! leadership.acquired().await;
//! while leadership.is_leader() {
//!     // Start one write.
//! }
//! # }
//! ```

mod election;
mod leadership;
mod observer;

pub use election::Election;
pub use leadership::Leadership;
