//! What the controllers share during one term as leader.

use std::sync::Arc;

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::deliver::{Deliverer, Owners};
use crate::object::Kind;
use crate::replica::Replica;
use crate::secret_template::Commons;
use crate::triggers::Triggers;
use crate::{controller, feeds, kinds, trust_bundle_api};

pub(crate) struct Context {
    pub(crate) replica: Arc<Replica>,
    pub(crate) deliverer: Arc<Deliverer>,
    pub(crate) triggers: Arc<Triggers>,
    pub(crate) templates: Commons,
    term: CancellationToken,
}

impl Context {
    /// Runs a task until it ends or the term does.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> tokio::task::JoinHandle<Option<()>> {
        tokio::spawn(self.term.clone().run_until_cancelled_owned(task))
    }
}

/// Starts every watch and controller. They end when the guard is dropped.
pub(crate) fn begin_term(replica: &Arc<Replica>) -> DropGuard {
    let settings = &replica.settings;
    let entries = kinds::served(settings);
    let context = Arc::new(Context {
        replica: replica.clone(),
        deliverer: Arc::new(Deliverer::new(settings)),
        triggers: Arc::default(),
        templates: Commons::default(),
        term: CancellationToken::new(),
    });
    let kinds = entries.iter().map(|entry| entry.kind).collect();
    let owners = Owners { kinds, may_read_namespaces: settings.namespaces.is_empty() };
    context.spawn(context.deliverer.clone().run(replica.server.clone(), owners, replica.metrics.clone()));

    let is_needed = |kind| entries.iter().any(|entry| entry.watches.contains(&kind));
    for kind in [Kind::Secret, Kind::ConfigMap].into_iter().filter(|kind| is_needed(*kind)) {
        for scope in settings.scopes() {
            context.spawn(feeds::objects(context.clone(), kind, scope));
        }
    }
    if is_needed(Kind::ClusterTrustBundle) {
        context.spawn(trust_bundle_api::follow(context.clone()));
    }
    let namespaces_listed = CancellationToken::new();
    if entries.iter().any(|entry| entry.chooses_namespaces) {
        context.spawn(feeds::namespaces(context.clone(), namespaces_listed.clone()));
    }
    for entry in entries {
        // Before that list an order would look complete with no copy at all.
        let after = entry.chooses_namespaces.then(|| namespaces_listed.clone());
        controller::serve(&context, entry, after);
    }
    context.term.clone().drop_guard()
}
