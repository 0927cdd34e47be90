//! A watch with a ServiceAccount's rights, which only wakes the templates that read what changed.

use std::sync::Arc;
use std::time::Duration;

use killick_retry::backoff;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::account::Account;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Watch};
use crate::inputs::triggers::Triggers;
use crate::model::location::Extent;
use crate::model::object::{DataKind, Object};
use crate::telemetry::health::WatchHealth;

/// Each watcher has triggers of its own, so the kind in their keys tells nothing apart.
pub(super) const ANY_KIND: DataKind = DataKind::ConfigMap;
/// A right that is applied with the template takes a moment to hold. One that is missing after that mostly stays so.
const PAUSES_WHEN_REFUSED: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(120));
const PAUSES_WHEN_BROKEN: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));
/// About half a minute of them, which an API server's restart does not take.
const BREAKS_TO_BEAR: u32 = 12;
/// A watch that lasted this long was no failure.
const LASTED: Duration = Duration::from_secs(10);

/// The watch ends when this is dropped.
pub(super) struct Watcher {
    pub(super) triggers: Arc<Triggers>,
    /// Whether the watch works. `None` until the first answer.
    works: watch::Receiver<Option<bool>>,
    _task: AbortOnDropHandle<Option<()>>,
}

impl Watcher {
    pub(super) fn start(ended: &CancellationToken, account: Arc<Account>, collection: String, query: Query) -> Self {
        let (triggers, (sender, works)) = (Arc::<Triggers>::default(), watch::channel(None));
        let task = tokio::spawn(ended.clone().run_until_cancelled_owned(follow(
            collection,
            query,
            account,
            triggers.clone(),
            sender,
        )));
        Self { triggers, works, _task: AbortOnDropHandle::new(task) }
    }

    /// Waits for the first answer. After a yes, no change goes unnoticed.
    pub(super) async fn works(&self) -> bool {
        self.works.clone().wait_for(Option::is_some).await.is_ok_and(|works| *works == Some(true))
    }
}

/// Logs nothing and has no say in health: the path may hold an input's value, and a tenant's RBAC is not our failure.
async fn follow(
    collection: String,
    query: Query,
    account: Arc<Account>,
    triggers: Arc<Triggers>,
    works: watch::Sender<Option<bool>>,
) {
    // The list is only for its version, and the server answers one for a single name without a scan.
    let listed = if query == Query::default() {
        query.clone().with("fieldSelector", "metadata.name=none")
    } else {
        query.clone()
    };
    let anew =
        || Watch::new(collection.clone(), query.clone(), Detail::Metadata).listing_only(listed.clone()).only_changes();
    let (mut watch, mut failures) = (anew(), 0);
    loop {
        let began = Instant::now();
        let mut sink = |event: Event<'_>| match event {
            Event::Complete => {
                // Before any template that waits for the answer subscribes, since that one has missed nothing.
                triggers.fire_all(ANY_KIND, &Extent::Everywhere);
                works.send_replace(Some(true));
            }
            Event::Changed(json) | Event::Deleted(json) => match requests::parse::<Object>(json) {
                Ok(object) => {
                    triggers.fire(&object.key(ANY_KIND), &object.metadata.labels);
                }
                Err(_) => triggers.fire_all(ANY_KIND, &Extent::Everywhere),
            },
            Event::Listing | Event::Listed(_) => {}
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
        // A break is resumed with nothing missed, but after many, templates had better poll. A first 401 is only a stale token.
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
