//! One process of the operator: it stands by, leads for a term, and stands by again.

use std::sync::Arc;
use std::time::Duration;

use killick_lease::{Election, Leadership};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::health::Health;
use crate::metrics::Metrics;
use crate::server::{self, Server};
use crate::{ControllerName, Settings, SettingsError, context, probes, webhook_certificate};

/// Why the operator could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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

/// What lasts as long as the process.
pub(crate) struct Replica {
    pub(crate) settings: Settings,
    /// The operator's own.
    pub(crate) namespace: String,
    /// For libraries. It does not check the Lease before a write, as `server` does.
    pub(crate) client: kube::Client,
    pub(crate) server: Server,
    pub(crate) leadership: Leadership,
    pub(crate) health: Health,
    pub(crate) metrics: Metrics,
}

/// The Lease that the replicas of an instance share, in their own namespace.
pub fn lease_name(instance: Option<&str>) -> String {
    instance.map_or_else(|| "killick".to_owned(), |instance| format!("killick-{instance}"))
}

/// Runs the operator until `stop` completes, and then gives up its Lease.
pub async fn run(config: kube::Config, settings: Settings, stop: impl Future<Output = ()>) -> Result<(), RunError> {
    settings.check()?;
    let metrics = Metrics::default();
    let client = server::client(config.clone(), &metrics)?;
    let mut anonymous = config.clone();
    anonymous.auth_info = kube::config::AuthInfo::default();
    let anonymous = server::client(anonymous, &metrics)?;

    let namespace = config.default_namespace;
    let election = Election::new(client.clone(), &namespace, &lease_name(settings.instance.as_deref()));
    let leadership = election.leadership();
    let server = Server::new(client.clone(), anonymous, leadership.clone(), settings.concurrency.get().into());
    let mut stop = std::pin::pin!(stop);
    tokio::select! {
        () = &mut stop => return Ok(()),
        reply = tokio::time::timeout(Duration::from_secs(15), server.get::<serde::de::IgnoredAny>("/version".into())) => {
            let reply = reply.unwrap_or_else(|elapsed| Err(elapsed.into()));
            reply.map_err(|error| RunError::Connect(config.cluster_url.to_string(), error.message))?;
        }
    }

    let cannot_listen = |error| RunError::Listen(settings.listen, error);
    let listener = TcpListener::bind(settings.listen).await.map_err(cannot_listen)?;
    tracing::info!(address = %listener.local_addr().map_err(cannot_listen)?, "listening");
    let replica =
        Arc::new(Replica { settings, namespace, client, server, leadership, health: Health::default(), metrics });
    let _probes = AbortOnDropHandle::new(tokio::spawn(probes::serve(listener, replica.clone())));

    let resign = CancellationToken::new();
    let election = AbortOnDropHandle::new(tokio::spawn(election.run(resign.clone())));
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        () = serve_terms(&replica) => {}
    }
    resign.cancel();
    let _ = election.await;
    Ok(())
}

/// Nothing outlives a term, so a replica that leads again trusts nothing that it knew before.
async fn serve_terms(replica: &Arc<Replica>) {
    loop {
        let certificates = replica.settings.runs(ControllerName::WebhookCertificate);
        let standby = certificates.then(|| tokio::spawn(webhook_certificate::stand_by(replica.clone())));
        let standby = standby.map(AbortOnDropHandle::new);
        replica.leadership.acquired().await;
        drop(standby);

        tracing::info!("leading");
        let _term = context::begin_term(replica);
        replica.leadership.lost().await;
        tracing::warn!("lost the Lease, so standing by");
    }
}
