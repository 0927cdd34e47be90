//! Restores a broken `caBundle` from a replica that does not hold the Lease. A fail-closed webhook with a broken
//! `caBundle` can block writes to the Lease, and then no replica can become the leader to repair it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use killick_keeper::{Keeper, Report, Supplied, Target, Writer};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};

use super::claims::Claims;
use super::spec::{self, KIND};
use crate::engine::injections::{Index, Source};
use crate::engine::replica::Replica;
use crate::model::object::Key;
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
    let (mut restorer, mut due) = (Restorer::default(), BTreeMap::<Source, Instant>::new());
    loop {
        for source in index.take_changed() {
            let at = due.entry(source).or_insert(Instant::now() + HEAD_START);
            *at = (*at).min(Instant::now() + HEAD_START);
        }
        for (source, _) in due.extract_if(.., |_, at| *at <= Instant::now()).collect::<Vec<_>>() {
            let targets = index.targets(&source).await;
            let again = match &source {
                Source::Certificate(id) => restorer.certificate(replica, id, targets).await,
                Source::Secret(key) => restorer.secret(replica, key, &targets).await,
            };
            due.extend(again.map(|again| (source, Instant::now() + again)));
        }
        match due.values().min() {
            Some(at) => timeout_at(*at, index.changed.notified()).await.unwrap_or_default(),
            None => index.changed.notified().await,
        }
    }
}

/// Holds the keepers for their back-off against other writers. One is dropped when its source or its last target is gone.
///
/// Each method returns when to try again, if anything failed.
#[derive(Default)]
struct Restorer {
    certificates: BTreeMap<OwnerId, Keeper>,
    secrets: BTreeMap<Key, Supplied>,
}

impl Restorer {
    async fn certificate(&mut self, replica: &Replica, id: &OwnerId, targets: Vec<Target>) -> Option<Duration> {
        let Ok(json) = replica.api.get::<Box<RawValue>>(Resource::of(KIND).object(&id.location, &id.name)).await else {
            return Some(RETRY);
        };
        let mut keeper = self.certificates.remove(id).unwrap_or_else(|| Keeper::new(replica.client.clone()));
        let object = OwnerObject::parse(KIND, json?.get().as_bytes()).ok()?;
        let (spec, mut job) = spec::read(&object).ok()?;
        if targets.is_empty()
            || object.header.deleting
            || object.owner.instance.as_deref() != replica.settings.instance()
        {
            return None;
        }
        job.targets = targets;
        let report = keeper.round(&job, &Claims::new(replica, &object, &spec, None)).await;
        self.certificates.insert(id.clone(), keeper);
        retry(&report)
    }

    async fn secret(&mut self, replica: &Replica, key: &Key, targets: &[Target]) -> Option<Duration> {
        let mut supplied = self.secrets.remove(key).unwrap_or_else(|| Supplied::new(replica.client.clone()));
        if targets.is_empty() {
            return None;
        }
        let report = supplied.round(key.location.stored(), &key.name, targets, &StandingBy).await;
        self.secrets.insert(key.clone(), supplied);
        retry(&report)
    }
}

fn retry(report: &Report) -> Option<Duration> {
    report.problem.iter().chain(report.targets.values().flatten()).next().map(|_| report.again)
}

struct StandingBy;

impl Writer for StandingBy {
    fn may_write(&self) -> bool {
        false
    }
}
