//! One process of the operator: it stands by, leads for a term, and stands by again.

#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use killick_api::annotations;
use killick_api::kinds::OwnerKind;
use killick_lease::Election;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::client::requests;
use crate::client::requests::ApiClient;
use crate::compat::secretgen::offers::Offers;
use crate::compat::secretgen::pull::Placeholders;
use crate::deliver::Owners;
use crate::engine::announcer::Announcer;
use crate::engine::changes;
use crate::engine::controller::Entry;
use crate::engine::feeds::Finder;
use crate::engine::replica::{Replica, lease_name};
use crate::engine::term::Term;
use crate::engine::{complaints, feeds, roster, sources, trust_bundle_api};
use crate::kinds::{restart, webhook_certificate};
use crate::model::location::Location;
use crate::model::object::DataKind;
use crate::registry::{Registry, restart_reader};
use crate::settings::{Settings, SettingsError};
use crate::telemetry::metrics::Metrics;
use crate::telemetry::probes;
use crate::telemetry::thread::Thread;

/// Why the operator could not start, or go on.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The settings contradict each other.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The kubeconfig's credentials or certificates cannot be used.
    #[error("cannot set up a client")]
    Client(#[from] crate::client::connect::ConnectError),
    /// The API server did not answer, or refused the credentials.
    #[error("no cluster at {0}: {1}")]
    Connect(String, String),
    /// The address for probes and metrics cannot be bound.
    #[error("cannot listen on {0}")]
    Listen(std::net::SocketAddr, #[source] std::io::Error),
    /// The system has refused a thread.
    #[error("cannot start a thread")]
    Thread(#[source] std::io::Error),
    /// A task that all objects depend on has panicked. Another replica, or a restart, takes over.
    #[error("a task has panicked, which is a bug in killick")]
    Panicked,
}

/// How long a term that has ended may take to write its last Events.
const LAST_EVENTS: Duration = Duration::from_secs(3);

/// Makes the entries for one term.
type Entries<'a> = &'a (dyn Fn(&Replica) -> Vec<Entry> + Sync);

/// Runs the operator until `stop` completes, and then gives up its Lease.
pub async fn run(config: kube::Config, settings: Settings, stop: impl Future<Output = ()>) -> Result<(), RunError> {
    let kinds = settings.kinds()?;
    let entries = |Replica { settings, namespace, .. }: &Replica| {
        let registry =
            Registry::new(&settings.options, Some(Location::within(namespace)), settings.namespaces.is_empty());
        kinds.iter().map(|kind| registry.entry(*kind)).collect()
    };
    run_entries(config, settings, stop, &entries).await
}

async fn run_entries(
    config: kube::Config,
    settings: Settings,
    stop: impl Future<Output = ()>,
    entries: Entries<'_>,
) -> Result<(), RunError> {
    let metrics = Metrics::default();
    let client = requests::client(config.clone(), &metrics)?;
    let anonymous = requests::client(requests::without_credentials(&config), &metrics)?;

    // With a thread and a connection of its own, the Lease is renewed on time whatever a plan is doing. The probes stay on
    // this thread, so that one which hangs for good still fails them.
    let lease_thread = Thread::start("lease").map_err(RunError::Thread)?;
    let lease_client = lease_thread.hosting(|| requests::client(config.clone(), &metrics))?;
    let namespace = config.default_namespace;
    let mut election = Election::new(lease_client, &namespace, &lease_name(settings.instance()));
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
    let (health, board, inherited_seals, tasks) = Default::default();
    let replica = Arc::new(Replica {
        settings,
        namespace,
        client,
        api,
        leadership,
        health,
        metrics,
        board,
        inherited_seals,
        tasks,
    });
    let _tasks = replica.tasks.guard();
    replica.tasks.spawn(probes::serve(listener, replica.clone()));

    let announcer = Announcer::new(replica.clone(), &entries(&replica));
    election.annotate(annotations::SERVES, move |holder, left| announcer.text(holder, left));
    let (halt, resign) = (CancellationToken::new(), CancellationToken::new());
    let election = lease_thread.hosting(|| replica.tasks.spawn(election.run(resign.clone())));
    let halting = async {
        let result = tokio::select! {
            () = stop => Ok(()),
            () = replica.tasks.panicked() => Err(RunError::Panicked),
        };
        tracing::info!("stopping");
        halt.cancel();
        result
    };
    let ((), result) = tokio::join!(serve_terms(&replica, entries, &halt), halting);
    resign.cancel();
    let _ = election.await;
    result
}

/// Alternates between standing by and leading, until `halt`. Every watch and cache ends with its term, so a replica that
/// regains the Lease never acts on state from before another replica led.
async fn serve_terms(replica: &Arc<Replica>, entries: Entries<'_>, halt: &CancellationToken) {
    loop {
        let entries = entries(replica);
        let certificates = entries.iter().any(|entry| entry.kind == OwnerKind::WebhookCertificate);
        let standby = certificates.then(|| replica.tasks.spawn(webhook_certificate::stand_by(replica.clone())));
        let standby = standby.map(AbortOnDropHandle::new);
        if halt.run_until_cancelled(replica.leadership.acquired()).await.is_none() {
            return;
        }
        drop(standby);

        tracing::info!("leading");
        let term = begin_term(replica, entries);
        let journal = AbortOnDropHandle::new(replica.tasks.spawn(changes::publish(term.clone())));
        let tasks = term.tasks.guard();
        tokio::select! {
            () = halt.cancelled() => {}
            () = replica.leadership.lost() => tracing::warn!("lost the Lease, so standing by"),
            () = replica.api.rewound() => tracing::warn!("the cluster has gone back to an earlier state, so all is read again"),
        }
        // The Lease is still renewed meanwhile, and must keep its seals for the next leader.
        let _notices = replica.board.notices();
        drop(tasks);
        replica.inherited_seals.lock().clear();
        let _ = tokio::time::timeout(LAST_EVENTS, journal).await;
    }
}

/// Starts every watch and controller.
fn begin_term(replica: &Arc<Replica>, entries: Vec<Entry>) -> Arc<Term> {
    let (settings, term) = (&replica.settings, Arc::new(Term::new(replica.clone())));
    let chooses_namespaces = entries.iter().any(|entry| entry.kind.row().fans_out);
    let kinds = entries.iter().map(|entry| entry.kind).collect();
    let owners = Owners { kinds, sees_namespaces: chooses_namespaces && settings.namespaces.is_empty() };
    term.tasks.spawn(term.deliverer.clone().run(replica.api.clone(), owners));

    let restarts = restart_reader(&settings.published());
    let watched: Vec<_> =
        entries.iter().map(|entry| entry.watches).chain(restarts.as_ref().map(restart::watches)).collect();
    let is_needed = |kind| watched.iter().any(|kinds| kinds.contains(&kind));
    let (annotated, entries): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.kind.dialect().is_some());
    let namespaces_listed = CancellationToken::new();
    let sources = sources::serve(&term, annotated, namespaces_listed.clone());
    let (offers, of_offers) =
        entries.iter().any(|entry| entry.kind == OwnerKind::SecretImport).then(|| Offers::start(&term)).unzip();
    let placeholders = offers.as_ref().and_then(Placeholders::serve);
    let finders: Vec<Arc<dyn Finder>> =
        sources.map(|it| it as _).into_iter().chain(placeholders.map(|it| it as _)).collect();
    for kind in [DataKind::Secret, DataKind::ConfigMap].into_iter().filter(|kind| is_needed(*kind)) {
        for extent in settings.extents() {
            term.tasks.spawn(feeds::objects(term.clone(), kind, extent, finders.clone()));
        }
    }
    if is_needed(DataKind::ClusterTrustBundle) {
        term.tasks.spawn(trust_bundle_api::follow(term.clone()));
    }
    if let Some(reader) = restarts {
        term.tasks.spawn(restart::serve(term.clone(), reader));
    }
    if entries.iter().any(|entry| entry.kind == OwnerKind::WebhookCertificate) {
        term.tasks.spawn(term.injections.clone().follow(replica.clone(), true));
        term.tasks.spawn(webhook_certificate::inject_secrets(term.clone()));
    }
    if let Some(linker) = term.linker.clone() {
        term.tasks.spawn(linker.run(
            replica.health.of_watch("serviceaccounts"),
            replica.api.clone(),
            term.tasks.clone(),
        ));
    }
    if chooses_namespaces {
        term.tasks.spawn(complaints::publish(term.clone()));
    }
    if chooses_namespaces || offers.is_some() {
        term.tasks.spawn(feeds::namespaces(term.clone(), namespaces_listed.clone(), of_offers.flatten()));
    }
    for entry in entries {
        // Start a kind that selects namespaces only once they are listed, or its status would say Ready with 0 targets.
        let after = match &offers {
            Some(offers) if entry.kind == OwnerKind::SecretImport => Some(offers.listed.clone()),
            _ => entry.kind.row().fans_out.then(|| namespaces_listed.clone()),
        };
        roster::serve(&term, entry, after);
    }
    term
}
