//! What the tracker knows of one workload that has opted in.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::Timestamp;
use killick_api::annotations::RESTART_RECORD;
use serde_json::Value;

use super::compare::{Change, Memory};
use super::progress::Progress;
use super::record::{Record, Restart, Sealer, hash};
use super::wish::Wish;
use crate::model::json::{text, version};
use crate::model::object::Key;
use crate::model::workload::WorkloadKind;

/// Changes that are no further apart than this make one restart.
pub(super) const QUIET: Duration = Duration::from_secs(5);
/// Changes that never stop hold a restart back for this long.
const LONGEST_BURST: Duration = Duration::from_secs(60);
/// How long a rollout may make no progress. It is a Deployment's default deadline, for the kinds that have none.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Tracked {
    pub(super) uid: String,
    pub(super) version: u64,
    pub(super) wish: Wish,
    /// What the wish was read from: see [`basis`].
    pub(super) basis: u64,
    /// What [`Sources::reads`](super::sources::Sources::reads) was then.
    pub(super) reads_before: u64,
    /// The hash of all that starts a rollout when it changes.
    template: String,
    /// The hash of the record's annotation.
    stored: Option<String>,
    /// It outranks the annotation, which `kubectl replace` removes and `kubectl rollout undo` sets back.
    pub(super) memory: Memory,
    /// The record's rollout has ended well. The record learns that only with its next write, which saves one.
    has_settled: bool,
    pub(super) progress: Progress,
    /// The furthest that the current rollout has got, and when.
    furthest: (i64, Timestamp),
    pub(super) keys: BTreeSet<Key>,
    /// Whether `memory` and `due` have been compared with every object.
    pub(super) is_compared: bool,
    pub(super) is_too_many: bool,
    pub(super) due: Option<Due>,
    pub(super) attempt: Attempt,
    /// The last Warning of each kind, so that it is not repeated.
    pub(super) told: Told,
}

/// A restart that has yet to be made.
pub(super) struct Due {
    pub(super) changes: Vec<Change>,
    pub(super) causes: Vec<String>,
    /// When the first and the last of the latest run of changes were noticed.
    pub(super) burst: [Timestamp; 2],
}

/// How the writes to it go.
#[derive(Default)]
pub(super) struct Attempt {
    pub(super) is_running: bool,
    /// The places of a restart that may or may not have been stored.
    pub(super) reserved: Vec<String>,
    pub(super) not_before: Timestamp,
    pub(super) failures: u32,
    pub(super) refusal: Option<String>,
    /// How often in a row the record alone was written, and when last. Another tool may be removing it each time.
    pub(super) rewrites: (u32, Timestamp),
}

#[derive(Default)]
pub(super) struct Told {
    pub(super) faults: String,
    pub(super) failure: bool,
}

impl Tracked {
    /// Takes a newer version of the workload.
    pub(super) fn see(&mut self, kind: WorkloadKind, manifest: &Value, sealer: &Sealer, now: Timestamp) {
        let template = hash(&format!("{}{}", manifest["spec"]["template"], manifest["spec"]["restartAt"]));
        let (is_first, is_edited) = (self.version == 0, self.template != template);
        let annotation = manifest["metadata"]["annotations"][RESTART_RECORD].as_str();
        self.uid = text(&manifest["metadata"]["uid"]).to_owned();
        (self.version, self.template, self.stored) = (version(manifest), template, annotation.map(hash));
        let stored = annotation.and_then(|text| sealer.open(&self.uid, text));
        if let Some(newer) = stored.filter(|it| it.at > self.memory.record.at) {
            (self.memory.record, self.has_settled, self.attempt.reserved) = (newer, false, Vec::new());
        }
        self.see_progress(Progress::of(kind, manifest), is_first, is_edited, now);
        self.settle(is_first);
    }

    fn see_progress(&mut self, progress: Progress, is_first: bool, is_edited: bool, now: Timestamp) {
        if is_edited || self.progress.is_done || self.progress.is_idle || progress.steps > self.furthest.0 {
            let had_stalled = is_first && self.rollout().is_some_and(|it| it.stalled);
            self.furthest = (progress.steps, if had_stalled { Timestamp::UNIX_EPOCH } else { now });
        }
        // Writing the record raises a Deployment's generation too, and starts no rollout.
        let lags = !progress.is_observed && !is_edited;
        self.progress = if lags { Progress { is_idle: progress.is_idle, ..self.progress } } else { progress };
    }

    /// Notes whether the record's rollout has ended well.
    fn settle(&mut self, is_first: bool) {
        // It may have ended under the last leader, and the workload have lost a Pod since.
        let has_ended = self.progress.is_done || (is_first && self.progress.has_ended);
        self.has_settled |= has_ended && self.rollout().is_some() && !self.is_undone();
        if self.has_settled && !self.progress.is_done {
            // Or the next leader could take this new trouble for the restart's.
            (self.memory.record.rollout, self.has_settled) = (None, false);
        }
    }

    /// Puts in the record that its rollout has stalled, or has got going again.
    pub(super) fn note_stall(&mut self, now: Timestamp) {
        let is_stalled = self.progress.has_failed.is_none()
            && !self.progress.is_done
            && !self.progress.is_idle
            && self.has_stalled(now);
        self.memory.record.rollout.iter_mut().filter(|_| !self.has_settled).for_each(|it| it.stalled = is_stalled);
    }

    pub(super) fn set_changes(&mut self, changes: Vec<Change>, now: Timestamp) {
        let before = self.due.take();
        let is_new = changes.iter().any(|it| before.as_ref().is_none_or(|due| !due.changes.contains(it)));
        let burst = match before.as_ref().map(|due| due.burst) {
            Some(burst) if !is_new => burst,
            Some([first, last]) if now < last + QUIET => [first, now],
            _ => [now, now],
        };
        let causes = changes.iter().map(|it| it.cause.to_string()).collect::<BTreeSet<_>>().into_iter().collect();
        self.due = (!changes.is_empty()).then_some(Due { changes, causes, burst });
    }

    /// The last restart, unless it has ended well.
    pub(super) fn rollout(&self) -> Option<&Restart> {
        self.memory.record.rollout.as_ref().filter(|_| !self.has_settled)
    }

    /// The causes among whose rollouts it has a place.
    pub(super) fn places(&self) -> impl Iterator<Item = &String> {
        let held = self.rollout().filter(|_| !self.progress.is_idle).map(|rollout| &rollout.causes);
        let reserved = self.attempt.reserved.iter().filter(move |cause| held.is_none_or(|it| !it.contains(*cause)));
        held.into_iter().flatten().chain(reserved)
    }

    /// A rollback is a verdict on the change. If it freed the place, each one would let the change go further.
    pub(super) fn is_undone(&self) -> bool {
        self.rollout().is_some_and(|it| it.from.contains(&self.template))
            && !(self.progress.is_idle && self.progress.is_unavailable)
    }

    pub(super) fn has_failed(&self, now: Timestamp) -> bool {
        self.is_undone()
            || (!self.progress.is_done && self.progress.has_failed.unwrap_or_else(|| self.has_stalled(now)))
    }

    /// Whether it fails as it is, so that a restart would tell nothing of the change.
    pub(super) fn is_failing(&self, now: Timestamp) -> bool {
        !self.progress.is_done
            && (self.progress.is_ailing || self.progress.has_failed == Some(true) || self.has_stalled(now))
    }

    fn has_stalled(&self, now: Timestamp) -> bool {
        now > self.furthest.1 + PATIENCE
    }

    /// Whether the annotation says what is known.
    pub(super) fn is_stored(&self, sealer: &Sealer) -> bool {
        self.stored == Some(hash(&sealer.seal(&self.uid, &self.memory.record).0))
    }

    /// The record for a write that restarts nothing.
    pub(super) fn record(&self) -> Record {
        Record { at: self.version, rollout: self.rollout().cloned(), ..self.memory.record.clone() }
    }

    /// The record for the restart that is due, which takes these places besides those that it has.
    pub(super) fn record_of_restart(&self, places: &[String], now: Timestamp) -> Record {
        let mut record = self.record();
        record.objects.extend(self.due.iter().flat_map(|due| &due.changes).map(|change| change.entry.clone()));
        let causes: BTreeSet<_> = self.places().chain(places).cloned().collect();
        let open = record.rollout.take();
        let since = open.as_ref().filter(|it| !it.causes.is_empty()).map_or(now, |it| it.since);
        let from = open.and_then(|it| it.from.into_iter().next()).into_iter().chain([self.template.clone()]).collect();
        let unavailable = causes.is_empty() && self.progress.is_unavailable && !self.progress.is_idle;
        let since = since.round(jiff::Unit::Second).unwrap_or(since);
        Record { rollout: Some(Restart { causes, since, from, stalled: false, unavailable }), ..record }
    }
}

impl Due {
    /// `latest` is the last change that any workload has had from one of its causes. Waiting for that lets all copies of one
    /// edit arrive before the first place is given out.
    pub(super) fn is_ripe(&self, latest: Timestamp, now: Timestamp) -> bool {
        now >= (latest + QUIET).min(self.burst[0] + LONGEST_BURST)
    }
}

/// It stays the same while only the status changes, which is most of the time.
pub(super) fn basis(manifest: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&manifest["metadata"]["annotations"], &manifest["spec"]).hash(&mut hasher);
    hasher.finish()
}
