//! Restarts a workload when the data of an object that it follows changes. `docs/restarts.md` has the rules.
//!
//! A workload has no status of killick's and no copies, so it is no owner. Watches feed the [`Tracker`], and this file runs
//! the work that comes out of it.

mod annotation;
pub(crate) mod compare;
mod key;
mod pace;
mod perform;
mod progress;
pub(crate) mod reader;
pub(crate) mod record;
pub(crate) mod references;
mod round;
pub(crate) mod seen;
#[cfg(test)]
mod simulation;
mod sources;
mod tracked;
mod tracker;
pub(crate) mod wish;
mod work;

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use killick_api::selector;
use serde_json::Value;
use tokio::sync::Notify;

use self::reader::Reader;
use self::record::Sealer;
use self::round::Summary;
use self::tracker::Tracker;
use self::work::{Outcome, Work};
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Watch};
use crate::deliver::marks;
use crate::engine::board::Notice;
use crate::engine::events::Severity;
use crate::engine::standings::Standings;
use crate::engine::term::Term;
use crate::inputs::triggers::Listener;
use crate::model::clock::Clock;
use crate::model::json::text;
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key};
use crate::model::resource::Resource;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::telemetry::metrics::RestartMetrics;

/// The shortest and the longest time between two rounds. A round takes time in proportion to the workloads that wait.
const ROUNDS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_millis(500));

struct Restarter {
    term: Arc<Term>,
    reader: Reader,
    tracker: Locked<Tracker>,
    /// How many watches have yet to list.
    unlisted: AtomicUsize,
    has_news: Notify,
    clock: Clock,
}

/// The kinds of object that workloads may follow.
pub(crate) fn watches(reader: &Reader) -> &'static [DataKind] {
    if reader.is_native && !reader.is_confined { &DataKind::ALL } else { &[DataKind::ConfigMap, DataKind::Secret] }
}

/// Serves workloads for the rest of the term.
pub(crate) fn serve(term: Arc<Term>, reader: Reader) -> impl Future<Output = ()> {
    // It keeps the replica from being ready until the real watches exist.
    let starting = term.replica.health.of_watch("workloads");
    async move {
        let (replica, secret) = (term.replica.clone(), key::secret(&term.replica));
        for location in replica.settings.extents().iter().map(|extent| match extent {
            Extent::Everywhere => Location::Cluster,
            Extent::Namespace(name) => Location::Namespace(name.clone()),
        }) {
            // An object that is read before the watches have started would have to be read again.
            for kind in [DataKind::ConfigMap, DataKind::Secret] {
                let _ = term.deliverer.availability(kind, &location).await;
            }
        }
        let subscription = term.inputs.triggers.subscribe();
        subscription.object(secret.clone());
        let mut current = key::obtain(&replica.api, &secret).await;
        let limit = replica.settings.restart_concurrency.get().into();
        let tracker = Locked::new(Tracker::new(reader.clone(), Sealer::new(&current), limit));
        let (unlisted, has_news, clock) = Default::default();
        let restarter = Arc::new(Restarter { term, reader, tracker, unlisted, has_news, clock });
        restarter.start();
        drop(starting);
        loop {
            subscription.wake.notified().await;
            let next = key::obtain(&replica.api, &secret).await;
            if std::mem::replace(&mut current, next) != current {
                restarter.change(|tracker, _| tracker.rekey(Sealer::new(&current)));
            }
        }
    }
}

impl Restarter {
    fn start(self: &Arc<Self>) {
        let Term { inputs, replica, tasks, .. } = &*self.term;
        inputs.triggers.listen(Arc::<Self>::downgrade(self));
        for (kind, extent) in
            self.reader.kinds().flat_map(|kind| replica.settings.extents().into_iter().map(move |it| (kind, it)))
        {
            tasks.spawn(self.clone().follow_workloads(kind, extent));
        }
        if let Some(labels) = self.reader.drop_in.as_ref().and_then(|it| selector::to_query(&it.namespaces()?).ok()) {
            tasks.spawn(self.clone().follow_namespaces(&labels));
        }
        tasks.spawn(self.clone().run());
    }

    fn now(&self) -> Timestamp {
        self.clock.time(Instant::now())
    }

    fn change<T>(&self, change: impl FnOnce(&mut Tracker, Timestamp) -> T) -> T {
        self.has_news.notify_one();
        change(&mut self.tracker.lock(), self.now())
    }

    /// No selector can ask for an annotation, so every workload passes by. Only those that opt in are kept.
    fn follow_workloads(self: Arc<Self>, kind: WorkloadKind, extent: Extent) -> impl Future<Output = ()> {
        let ours = Query::labels(&marks::instance_selector(self.term.replica.settings.instance()));
        let watch = Watch::new(kind.resource().collection(&extent), ours, Detail::Whole).absent_in(&extent);
        let known = move |tracker: &Tracker| {
            tracker.ids().filter(|id| id.kind == kind && extent.covers(&id.location())).cloned().collect()
        };
        self.follow(
            watch,
            known,
            move |manifest| WorkloadId::of(kind, manifest),
            |tracker, id, manifest, now| match manifest {
                Some(manifest) => tracker.see(id.kind, manifest, now),
                None => tracker.forget(id),
            },
        )
    }

    fn follow_namespaces(self: Arc<Self>, labels: &str) -> impl Future<Output = ()> + use<> {
        let watch =
            Watch::new(Resource::NAMESPACES.collection(&Extent::Everywhere), Query::labels(labels), Detail::Metadata);
        let name = |manifest: &Value| text(&manifest["metadata"]["name"]).into();
        self.follow(watch, Tracker::selected, name, |tracker, name, manifest, _| {
            tracker.select(name, manifest.is_some());
        })
    }

    /// Shows `take` each version of each object, and `None` for one that has gone. `known` are those that the tracker has.
    fn follow<Id: Eq + Hash + Send>(
        self: Arc<Self>,
        watch: Watch,
        known: impl Fn(&Tracker) -> HashSet<Id> + Send + Sync,
        id_of: impl Fn(&Value) -> Id + Send + Sync,
        take: fn(&mut Tracker, &Id, Option<&Value>, Timestamp),
    ) -> impl Future<Output = ()> {
        let health = self.term.replica.health.of_watch(watch.path());
        self.unlisted.fetch_add(1, Ordering::SeqCst);
        async move {
            let (mut unseen, mut has_listed) = (HashSet::new(), false);
            let mut sink = |event: Event<'_>| {
                self.change(|tracker, now| match event {
                    Event::Listing => unseen = known(tracker),
                    Event::Complete => {
                        unseen.drain().for_each(|id| take(tracker, &id, None, now));
                        self.unlisted
                            .fetch_sub(usize::from(!std::mem::replace(&mut has_listed, true)), Ordering::SeqCst);
                    }
                    Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                        let warn = |error: &_| tracing::warn!(%error, "passed over a workload or a Namespace");
                        let Ok(manifest) = requests::parse::<Value>(json).inspect_err(warn) else { return };
                        let id = id_of(&manifest);
                        unseen.remove(&id);
                        take(tracker, &id, Some(&manifest).filter(|_| !matches!(event, Event::Deleted(_))), now);
                    }
                });
            };
            watch.run(&self.term.replica.api, &health, &mut sink).await;
        }
    }

    async fn run(self: Arc<Self>) {
        let mut _published = None;
        loop {
            // Before the round, which then takes in all that the watches had reported by now.
            let versions = self.term.replica.health.versions();
            {
                let (mut tracker, has_listed) = (self.tracker.lock(), self.unlisted.load(Ordering::SeqCst) == 0);
                for work in tracker.next(has_listed, self.now()) {
                    self.term.tasks.spawn(self.clone().perform(work));
                }
                _published = has_listed.then(|| self.publish(versions, tracker.summary()));
            }
            tokio::time::sleep(ROUNDS.0).await;
            let _ = tokio::time::timeout(ROUNDS.1, self.has_news.notified()).await;
        }
    }

    async fn perform(self: Arc<Self>, work: Work) {
        let (term, reader) = (&*self.term, &self.reader);
        match work {
            Work::Read(key) => {
                let found = Box::pin(perform::read(term, reader, &key)).await;
                let warn = |error: &_| tracing::warn!(object = %key, %error, "cannot read what a workload follows");
                self.change(|tracker, now| tracker.sources.finish(&key, found.inspect_err(warn).ok(), now));
            }
            Work::Write(write) => {
                let outcome = Box::pin(perform::write(term, reader, &write)).await;
                let is_stored = matches!(outcome, Outcome::Stored(_));
                self.change(|tracker, now| tracker.finish(&write, outcome, now));
                if is_stored {
                    Box::pin(perform::announce(term, &write)).await;
                }
            }
            Work::Warn(id, uid, reason, note) => {
                Box::pin(perform::tell(term, &id, &uid, Severity::Warning, reason, &note)).await;
            }
            Work::Halt(halt) => Box::pin(perform::tell_owner(term, &halt)).await,
        }
    }

    /// The Lease and the metrics show the summary until the result is dropped.
    fn publish(&self, mut versions: Vec<(String, u64)>, summary: &Summary) -> (Arc<Notice>, Arc<RestartMetrics>) {
        let plurals: Vec<_> = WorkloadKind::ALL
            .iter()
            .map(|it| it.resource().plural)
            .chain(DataKind::ALL.map(|it| it.plural().into()))
            .collect();
        versions.retain(|(watch, _)| plurals.iter().any(|plural| watch.rsplit('/').next() == Some(plural)));
        let all: Vec<_> = summary.standings.iter().map(|(id, uid, it)| (&*id.namespace, uid.as_str(), *it)).collect();
        let notice =
            self.term.replica.board.post(Notice::Restarts(Standings::new(versions.into_iter().collect(), &all)));
        let mut workloads = BTreeMap::from([("Current".to_owned(), summary.total - all.len())]);
        all.iter().for_each(|(.., standing)| *workloads.entry(format!("{standing:?}")).or_default() += 1);
        let halted = summary.halts.values().map(|halt| (halt.cause.clone(), halt.waiting)).collect();
        let metrics = Arc::new(RestartMetrics { workloads, halted });
        self.term.replica.metrics.show_restarts(&metrics);
        (notice, metrics)
    }
}

impl Listener for Restarter {
    fn changed(&self, key: &Key) {
        let mut tracker = self.tracker.lock();
        tracker.sources.changed(key);
        if !tracker.sources.touched.is_empty() {
            self.has_news.notify_one();
        }
    }

    fn missed(&self, kind: DataKind, extent: &Extent) {
        self.change(|tracker, _| tracker.sources.missed(kind, extent));
    }
}
