//! Serves `killick.dev/inject-ca-from-secret`, with a task for each Secret that a target names. No object of killick's
//! could hold a status, so problems are Events on the targets, and metrics.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use killick_api::event::Regarding;
use killick_api::reasons;
use killick_keeper::{Notice, Problem, Report, Supplied, Target, Writer};
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::client::limiter::Limiter;
use crate::engine::events::{Event, log};
use crate::engine::injections::Source;
use crate::engine::term::Term;
use crate::inputs::triggers::Subscription;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::telemetry::metrics::Counts;

/// The label `kind` of its metrics.
const KIND: &str = "InjectedSecret";
/// The least time between two rounds, however often the Secret is edited.
const PAUSE: Duration = Duration::from_millis(250);

/// Runs for one term.
pub(crate) async fn inject_secrets(term: Arc<Term>) {
    let (index, mut tasks) = (&term.injections, BTreeMap::<Key, (Arc<Notify>, _)>::new());
    let rounds = Arc::new(Limiter::new(term.replica.settings.concurrency.get().into()));
    loop {
        for source in index.take_changed() {
            let Source::Secret(key) = &source else { continue };
            if index.targets(&source).await.is_empty() {
                tasks.remove(key);
            } else if let Some((wake, _)) = tasks.get(key) {
                wake.notify_one();
            } else {
                let changes = term.inputs.triggers.subscribe();
                let (wake, task) = (changes.wake.clone(), keep(term.clone(), key.clone(), changes, rounds.clone()));
                tasks.insert(key.clone(), (wake, AbortOnDropHandle::new(term.tasks.spawn(task))));
            }
        }
        index.changed.notified().await;
    }
}

async fn keep(term: Arc<Term>, key: Key, changes: Subscription, rounds: Arc<Limiter>) {
    changes.object(key.clone());
    let id = OwnerId { kind: KIND.into(), location: key.location.clone(), name: key.name.to_string() };
    let (mut supplied, metrics) = (Supplied::new(term.replica.client.clone()), term.replica.metrics.object(&id));
    let mut before = BTreeMap::new();
    loop {
        let targets = term.injections.targets(&Source::Secret(key.clone())).await;
        let round = supplied.round(key.location.stored(), &key.name, &targets, &*term);
        let report = rounds.enter().await.during(Box::pin(round)).await;
        let status = json!({"targets": report.counts(), "authorityExpiry": supplied.expiry()});
        metrics.set(report.targets.values().all(Option::is_none), Counts::default(), &status);
        for notice in news(&key, &before, &report) {
            tell(&term, &notice).await;
        }
        before = report.targets;
        sleep(PAUSE).await;
        let _ = timeout(report.again.saturating_sub(PAUSE), changes.wake.notified()).await;
    }
}

/// The round's own notices, and one for each target whose problem is new or has ended.
fn news(secret: &Key, before: &BTreeMap<Target, Option<Problem>>, report: &Report) -> Vec<Notice> {
    let changed = report.targets.iter().filter(|(target, now)| before.get(*target).unwrap_or(&None) != *now);
    let changed = changed.map(|(target, now)| match now {
        Some(problem) => Notice::warning(problem.reason, problem.message.clone()).about(target),
        None => Notice::normal(reasons::INJECTED, format!("it has the CA of {secret}")).about(target),
    });
    report.notices.iter().cloned().chain(changed).collect()
}

async fn tell(term: &Term, Notice { severity, reason, note, target }: &Notice) {
    let Some((target, uid)) = target.as_ref().and_then(|it| Some((it, term.injections.uid(it)?))) else { return };
    log(target, *severity, reason, note);
    let resource = target.kind.resource();
    let about = Regarding {
        api_version: &resource.api_version,
        kind: &resource.kind,
        namespace: None,
        name: &target.name,
        uid: &uid,
    };
    let _ = Event::new(&term.replica, &about, *severity, reason, note).create(&term.replica.api).await;
}

impl Writer for Term {
    fn may_write(&self) -> bool {
        self.replica.leadership.is_leader()
    }
}
