//! A throwaway Kubernetes control plane on loopback: real etcd, kube-apiserver and kube-controller-manager.
//!
//! ```no_run
//! let plane = killick_plane::Plane::start(killick_plane::Options::default())?;
//! println!("{}", plane.client().get("/version")?["gitVersion"]);
//! # Ok::<(), killick_plane::Error>(())
//! ```
//!
//! The programs are installed on first use: see [`Tool`]. However this process ends, nothing is left running.

mod client;
mod credentials;
mod download;
mod error;
mod plane;
mod process;
mod tools;
mod version;

pub use client::{Client, Resource};
pub use error::Error;
pub use plane::{Options, Plane};
pub use process::Process;
pub use tools::Tool;
pub use version::Version;
