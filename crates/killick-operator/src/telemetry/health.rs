//! What `/healthz` and `/readyz` answer.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::model::locked::Locked;

/// How long a watch may keep failing before `/healthz` fails. It is longer than one watch request lasts, so a watch
/// that has recovered has had a bookmark by then, even if nothing changed.
const LONGEST_LAG: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Health {
    watches: Locked<Vec<(String, Weak<Locked<Progress>>)>>,
}

/// The handle through which one watch reports its state. The probes consider it until it is dropped. One made with
/// `default()` is not registered, so it never affects them.
#[derive(Default)]
pub(crate) struct WatchHealth(Arc<Locked<Progress>>);

#[derive(Default)]
struct Progress {
    has_synced: bool,
    is_refused: bool,
    behind_since: Option<Instant>,
    /// The resourceVersion up to which it has handed on every change.
    version: u64,
}

impl Health {
    pub(crate) fn of_watch(&self, name: &str) -> WatchHealth {
        let watch = WatchHealth::default();
        let mut watches = self.watches.lock();
        watches.retain(|(_, progress)| progress.strong_count() > 0);
        watches.push((name.to_owned(), Arc::downgrade(&watch.0)));
        watch
    }

    /// The watches that have failed for too long.
    pub(crate) fn dead(&self, now: Instant) -> Vec<String> {
        self.those(&|progress| progress.behind_since.is_some_and(|since| now > since + LONGEST_LAG))
    }

    /// The watches that have yet to catch up for the first time.
    pub(crate) fn cold(&self) -> Vec<String> {
        self.those(&|progress| !progress.has_synced)
    }

    /// The watches that RBAC refuses.
    pub(crate) fn refused(&self) -> Vec<String> {
        self.those(&|progress| progress.is_refused)
    }

    /// How far each watch has got, by its name.
    pub(crate) fn versions(&self) -> Vec<(String, u64)> {
        let watches = self.watches.lock();
        watches.iter().filter_map(|(name, progress)| Some((name.clone(), progress.upgrade()?.lock().version))).collect()
    }

    fn those(&self, wanted: &dyn Fn(&Progress) -> bool) -> Vec<String> {
        let watches = self.watches.lock();
        let chosen = watches.iter().filter(|(_, progress)| progress.upgrade().is_some_and(|live| wanted(&live.lock())));
        chosen.map(|(name, _)| name.clone()).collect()
    }
}

impl WatchHealth {
    pub(crate) fn current(&self) {
        let mut progress = self.0.lock();
        (progress.has_synced, progress.behind_since) = (true, None);
    }

    pub(crate) fn reached(&self, version: Option<&str>) {
        self.0.lock().version = version.and_then(|it| it.parse().ok()).unwrap_or_default();
    }

    pub(crate) fn set_refused(&self, is_refused: bool) {
        self.0.lock().is_refused = is_refused;
    }

    pub(crate) fn behind(&self) {
        self.0.lock().behind_since.get_or_insert_with(Instant::now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_is_dead_only_while_it_exists_and_stays_behind() {
        let health = Health::default();
        let later = || Instant::now() + LONGEST_LAG * 2;
        let watch = health.of_watch("secrets");
        assert_eq!(health.cold(), ["secrets"]);
        watch.behind();
        assert!(health.dead(Instant::now()).is_empty());
        assert_eq!(health.dead(later()), ["secrets"]);
        watch.current();
        assert!(health.dead(later()).is_empty() && health.cold().is_empty());
        watch.behind();
        drop(watch);
        assert!(health.dead(later()).is_empty());
    }
}
