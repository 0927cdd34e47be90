//! A watch with a ServiceAccount's rights. It caches nothing, and only wakes the templates that read a changed object.

use std::sync::Arc;
use std::time::Duration;

use killick_retry::backoff;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::account::Account;
use super::watch_budget::Permit;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Watch};
use crate::inputs::triggers::Triggers;
use crate::model::location::Extent;
use crate::model::object::{DataKind, Object};
use crate::telemetry::health::WatchHealth;
use crate::telemetry::tasks::Tasks;

/// A placeholder for the kind in a trigger's key. Each watcher has its own `Triggers` for one resource, so any will do.
pub(super) const ANY_KIND: DataKind = DataKind::ConfigMap;
/// The first and the longest pause after a refusal. A RoleBinding that is applied with the template takes a moment to
/// take effect, so the first is short. A right that is still missing then usually stays missing.
const PAUSES_WHEN_REFUSED: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(120));
const PAUSES_WHEN_BROKEN: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));
/// After this many failures in a row the watch counts as not working, and templates poll. They take about half a
/// minute, which is longer than an API server's restart.
const BREAKS_TO_BEAR: u32 = 12;
/// A watch that ran for this long resets the count of failures.
const LASTED: Duration = Duration::from_secs(10);

/// The watch ends when this is dropped.
pub(super) struct Watcher {
    pub(super) triggers: Arc<Triggers>,
    /// Whether the watch works. `None` until the first answer.
    works: watch::Receiver<Option<bool>>,
    _task: AbortOnDropHandle<Option<()>>,
    _permit: Permit,
}

impl Watcher {
    pub(super) fn start(
        tasks: &Tasks,
        account: Arc<Account>,
        collection: String,
        query: Query,
        permit: Permit,
    ) -> Self {
        let (triggers, (sender, works)) = (Arc::<Triggers>::default(), watch::channel(None));
        let task = tasks.spawn(follow(collection, query, account, triggers.clone(), sender));
        Self { triggers, works, _task: AbortOnDropHandle::new(task), _permit: permit }
    }

    /// Whether the watch works, after waiting for its first attempt. Once this returns true, no change is missed.
    pub(super) async fn works(&self) -> bool {
        self.works.clone().wait_for(Option::is_some).await.is_ok_and(|works| *works == Some(true))
    }
}

/// Keeps the watch running. It logs nothing, since the path may hold a value from a Secret. It does not affect
/// `/healthz`, since a tenant's missing RBAC is no reason to restart the operator.
async fn follow(
    collection: String,
    query: Query,
    account: Arc<Account>,
    triggers: Arc<Triggers>,
    works: watch::Sender<Option<bool>>,
) {
    // Only the list's resourceVersion is needed, so ask for one arbitrary name, which the API server answers without a
    // scan.
    let listed = if query == Query::default() {
        query.clone().with("fieldSelector", "metadata.name=none")
    } else {
        query.clone()
    };
    let anew = || {
        Watch::new(collection.clone(), query.clone(), Detail::Metadata).listing_only([listed.clone()]).only_changes()
    };
    let (mut watch, mut failures) = (anew(), 0);
    loop {
        let began = Instant::now();
        let mut sink = |event: Event<'_>| match event {
            Event::Complete => {
                // Fire first: setting `works` unblocks templates that have yet to read, and so need no wake-up.
                triggers.fire_all(ANY_KIND, &Extent::Everywhere);
                works.send_replace(Some(true));
            }
            Event::Changed(json) | Event::Deleted(json) => match requests::parse::<Object>(json) {
                Ok(object) => {
                    triggers.fire(&object.key(ANY_KIND), &object.metadata.labels);
                }
                Err(_) => triggers.fire_all(ANY_KIND, &Extent::Everywhere),
            },
            Event::Listing | Event::Listed { .. } => {}
        };
        let error = match account.session().await {
            Ok(session) => {
                let error = watch.follow(&session.api, &WatchHealth::default(), &mut sink).await;
                if error.code == 401 {
                    account.forget(&session).await;
                }
                error
            }
            Err(error) => error,
        };
        if began.elapsed() > LASTED {
            failures = 0;
        }
        let refused = matches!(error.code, 400 | 403..=405);
        // A broken watch resumes with nothing missed, so templates are told to poll only if it is refused, keeps
        // failing or has never opened. A first 401 does not count: the token was stale, and the next attempt has a new
        // one.
        if refused || failures >= BREAKS_TO_BEAR || (works.borrow().is_none() && (error.code != 401 || failures > 0)) {
            watch = anew();
            if works.send_replace(Some(false)) == Some(true) {
                triggers.fire_all(ANY_KIND, &Extent::Everywhere);
            }
        }
        let (first, longest) = if refused { PAUSES_WHEN_REFUSED } else { PAUSES_WHEN_BROKEN };
        tokio::time::sleep(backoff::delay(failures, first, longest)).await;
        failures += 1;
    }
}
