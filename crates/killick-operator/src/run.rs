//! One process of the operator: it stands by, leads for a term, and stands by again.

use std::sync::Arc;
use std::time::Duration;

use killick_api::kinds::OwnerKind;
use killick_lease::Election;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::client::requests;
use crate::client::requests::ApiClient;
use crate::deliver::Owners;
use crate::engine::replica::{Replica, lease_name};
use crate::engine::term::Term;
use crate::engine::{feeds, roster, trust_bundle_api};
use crate::kinds::webhook_certificate;
use crate::model::location::Location;
use crate::model::object::DataKind;
use crate::registry::Registry;
use crate::settings::{Settings, SettingsError};
use crate::telemetry::health::Health;
use crate::telemetry::metrics::Metrics;
use crate::telemetry::probes;

/// Why the operator could not start.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The settings contradict each other.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The kubeconfig's credentials or certificates cannot be used.
    #[error("cannot set up a client")]
    Client(#[from] kube::Error),
    /// The API server did not answer, or refused the credentials.
    #[error("no cluster at {0}: {1}")]
    Connect(String, String),
    /// The address for probes and metrics cannot be bound.
    #[error("cannot listen on {0}")]
    Listen(std::net::SocketAddr, #[source] std::io::Error),
}

/// Runs the operator until `stop` completes, and then gives up its Lease.
pub async fn run(config: kube::Config, settings: Settings, stop: impl Future<Output = ()>) -> Result<(), RunError> {
    let kinds = settings.kinds()?;
    let metrics = Metrics::default();
    let client = requests::client(config.clone(), &metrics)?;
    let mut anonymous = config.clone();
    anonymous.auth_info = kube::config::AuthInfo::default();
    let anonymous = requests::client(anonymous, &metrics)?;

    let namespace = config.default_namespace;
    let election = Election::new(client.clone(), &namespace, &lease_name(settings.instance()));
    let leadership = election.leadership();
    let api = ApiClient::new(client.clone(), anonymous, leadership.clone(), settings.concurrency.get().into());
    let mut stop = std::pin::pin!(stop);
    tokio::select! {
        () = &mut stop => return Ok(()),
        reply = tokio::time::timeout(Duration::from_secs(15), api.get::<serde::de::IgnoredAny>("/version".into())) => {
            let reply = reply.unwrap_or_else(|elapsed| Err(elapsed.into()));
            reply.map_err(|error| RunError::Connect(config.cluster_url.to_string(), error.message))?;
        }
    }

    let cannot_listen = |error| RunError::Listen(settings.listen, error);
    let listener = TcpListener::bind(settings.listen).await.map_err(cannot_listen)?;
    tracing::info!(address = %listener.local_addr().map_err(cannot_listen)?, "listening");
    let replica =
        Arc::new(Replica { settings, namespace, client, api, leadership, health: Health::default(), metrics });
    let _probes = AbortOnDropHandle::new(tokio::spawn(probes::serve(listener, replica.clone())));

    let resign = CancellationToken::new();
    let election = AbortOnDropHandle::new(tokio::spawn(election.run(resign.clone())));
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        () = serve_terms(&replica, &kinds) => {}
    }
    resign.cancel();
    let _ = election.await;
    Ok(())
}

/// Alternates between standing by and leading. Every watch and cache ends with its term, so a replica that regains the
/// Lease never acts on state from before another replica led.
async fn serve_terms(replica: &Arc<Replica>, kinds: &[OwnerKind]) {
    loop {
        let certificates = kinds.contains(&OwnerKind::WebhookCertificate);
        let standby = certificates.then(|| tokio::spawn(webhook_certificate::stand_by(replica.clone())));
        let standby = standby.map(AbortOnDropHandle::new);
        replica.leadership.acquired().await;
        drop(standby);

        tracing::info!("leading");
        let _term = begin_term(replica, kinds);
        replica.leadership.lost().await;
        tracing::warn!("lost the Lease, so standing by");
    }
}

/// Starts every watch and controller. They end when the guard is dropped.
fn begin_term(replica: &Arc<Replica>, kinds: &[OwnerKind]) -> DropGuard {
    let settings = &replica.settings;
    let may_read_namespaces = settings.namespaces.is_empty();
    let registry = Registry::new(&settings.options, Some(Location::within(&replica.namespace)), may_read_namespaces);
    let entries: Vec<_> = kinds.iter().map(|kind| registry.entry(*kind)).collect();
    let term = Arc::new(Term::new(replica.clone()));
    let owners = Owners { kinds: kinds.to_vec(), may_read_namespaces };
    term.spawn(term.deliverer.clone().run(replica.api.clone(), owners, replica.metrics.clone()));

    let is_needed = |kind| entries.iter().any(|entry| entry.watches.contains(&kind));
    for kind in [DataKind::Secret, DataKind::ConfigMap].into_iter().filter(|kind| is_needed(*kind)) {
        for extent in settings.extents() {
            term.spawn(feeds::objects(term.clone(), kind, extent));
        }
    }
    if is_needed(DataKind::ClusterTrustBundle) {
        term.spawn(trust_bundle_api::follow(term.clone()));
    }
    let namespaces_listed = CancellationToken::new();
    if entries.iter().any(|entry| entry.chooses_namespaces) {
        term.spawn(feeds::namespaces(term.clone(), namespaces_listed.clone()));
    }
    for entry in entries {
        // Start a kind that selects namespaces only once they are listed, or its status would say Ready with 0 targets.
        let after = entry.chooses_namespaces.then(|| namespaces_listed.clone());
        roster::serve(&term, entry, after);
    }
    term.ended.clone().drop_guard()
}
