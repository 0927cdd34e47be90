//! Restores a broken `caBundle` from a replica that does not hold the Lease. A fail-closed webhook with a broken
//! `caBundle` can block writes to the Lease, and then no replica can become the leader to repair it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use killick_keeper::Keeper;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};

use super::claims::Claims;
use super::index::Index;
use super::spec::{self, KIND};
use crate::engine::replica::Replica;
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

/// How long a standby waits before it acts, so that the leader, if there is one, makes the repair first.
const HEAD_START: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(10);

/// Runs while this replica does not lead.
pub(crate) async fn stand_by(replica: Arc<Replica>) {
    sleep(HEAD_START).await;
    let index = Arc::new(Index::default());
    tokio::join!(index.clone().follow(replica.clone(), false), restore_changed(&replica, &index));
}

async fn restore_changed(replica: &Replica, index: &Index) {
    let mut keepers = BTreeMap::new();
    let mut due = BTreeMap::<OwnerId, Instant>::new();
    loop {
        for id in index.take_changed() {
            let at = due.entry(id).or_insert(Instant::now() + HEAD_START);
            *at = (*at).min(Instant::now() + HEAD_START);
        }
        for (id, _) in due.extract_if(.., |_, at| *at <= Instant::now()).collect::<Vec<_>>() {
            if let Some(again) = restore(replica, index, &id, &mut keepers).await {
                due.insert(id, Instant::now() + again);
            }
        }
        match due.values().min() {
            Some(at) => timeout_at(*at, index.changed.notified()).await.unwrap_or_default(),
            None => index.changed.notified().await,
        }
    }
}

/// Returns when to try again, if anything failed.
async fn restore(
    replica: &Replica,
    index: &Index,
    id: &OwnerId,
    keepers: &mut BTreeMap<OwnerId, Keeper>,
) -> Option<Duration> {
    let Ok(json) = replica.api.get::<Box<RawValue>>(Resource::of(KIND).object(&id.location, &id.name)).await else {
        return Some(RETRY);
    };
    // Reuse the keeper, which holds the back-off against other writers. An early return drops it, as when the
    // certificate or its last target is gone.
    let mut keeper = keepers.remove(id).unwrap_or_else(|| Keeper::new(replica.client.clone()));
    let object = OwnerObject::parse(KIND, json?.get().as_bytes()).ok()?;
    let (spec, mut job) = spec::read(&object).ok()?;
    job.targets = index.targets(id).await;
    if job.targets.is_empty()
        || object.header.deleting
        || object.owner.instance.as_deref() != replica.settings.instance()
    {
        return None;
    }
    let report = keeper.round(&job, &Claims::new(replica, &object, &spec, None)).await;
    keepers.insert(id.clone(), keeper);
    report.problem.iter().chain(report.targets.values().flatten()).next().map(|_| report.again)
}
