//! Certificates, CA injection and configuration for Kubernetes webhooks, with no operator and no CRD.
//!
//! Describe a [`Webhook`], register typed handlers, pick a [`Level`], and serve. Every replica keeps the certificate,
//! rotates its CA with no failed request, and reloads.
//!
//! ```no_run
//! use k8s_openapi::api::core::v1::ConfigMap;
//! use killick_webhook::{Entry, Level, Request, Verdict, Webhook};
//!
//! # async fn example(client: kube::Client) -> Result<(), Box<dyn std::error::Error>> {
//! let webhook = Webhook::new("my-namespace", "my-service").manage(Level::Lifecycle).validating(
//!     Entry::new("not-empty.example.com"),
//!     async |request: Request<ConfigMap>| match request.object.data {
//!         Some(_) => Verdict::allow(),
//!         None => Verdict::deny("a ConfigMap needs data"),
//!     },
//! );
//! let listener = tokio::net::TcpListener::bind("0.0.0.0:9443").await?;
//! webhook.serve(client, listener, async { drop(tokio::signal::ctrl_c().await) }).await?;
//! # Ok(())
//! # }
//! ```
//!
//! With a server of your own, call [`Webhook::run`] and take [`Certificate::server_config`].

mod admission;
mod certificate;
mod configuration;
mod configure;
mod conversion;
mod entry;
mod metrics;
mod ownership;
mod patch;
mod plan;
mod policy;
mod rbac;
mod replica;
mod reporter;
mod request;
mod review;
mod server;
mod status;
mod verdict;
mod watch;
mod webhook;

pub use certificate::Certificate;
pub use entry::Entry;
pub use killick_pki::rotation::{Lifetimes, LifetimesError};
pub use kube::core::admission::Operation;
pub use metrics::Metrics;
pub use plan::Error;
pub use request::Request;
pub use verdict::Verdict;
pub use webhook::{Level, Webhook};
