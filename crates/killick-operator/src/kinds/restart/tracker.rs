//! Everything that the restart controller knows, as a state machine with no I/O: workloads and reads go in, work comes out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use killick_api::reasons;
use killick_retry::backoff;
use serde_json::Value;

use super::reader::{Reader, too_many};
use super::record::{ABSENT, DELETED, Sealer};
use super::round::{Round, Summary};
use super::sources::{Resolved, Sources};
use super::tracked::{Tracked, basis};
use super::work::{Action, Outcome, Work, Write};
use crate::model::json::{text, version};
use crate::model::workload::{WorkloadId, WorkloadKind};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

pub(super) struct Tracker {
    reader: Reader,
    sealer: Sealer,
    limit: usize,
    pub(super) sources: Sources,
    workloads: BTreeMap<WorkloadId, Box<Tracked>>,
    /// Those that may need a write or have a place. The others cost no time.
    active: BTreeSet<WorkloadId>,
    /// The namespaces that the drop-in's selector matches, if it has one.
    selected: Option<HashSet<Arc<str>>>,
    summary: Summary,
    warnings: Vec<Work>,
}

impl Tracker {
    /// `limit` is the number of places of each cause.
    pub(super) fn new(reader: Reader, sealer: Sealer, limit: usize) -> Self {
        let selected = reader.drop_in.as_ref().and_then(|it| it.namespaces()).map(|_| HashSet::new());
        let (sources, workloads, active, summary, warnings) = Default::default();
        Self { reader, sealer, limit, sources, workloads, active, selected, summary, warnings }
    }

    /// Takes a version of any workload.
    pub(super) fn see(&mut self, kind: WorkloadKind, manifest: &Value, now: Timestamp) {
        let id = WorkloadId::of(kind, manifest);
        // The watch can lag behind the reply to a write.
        if self.workloads.get(&id).is_some_and(|known| known.version >= version(manifest)) {
            return;
        }
        let is_deleting = !manifest["metadata"]["deletionTimestamp"].is_null();
        if is_deleting || self.workloads.get(&id).is_some_and(|it| it.uid != text(&manifest["metadata"]["uid"])) {
            self.forget(&id);
        }
        let basis = basis(manifest);
        if self.workloads.get(&id).is_none_or(|known| known.basis != basis) {
            let Some(wish) = self.reader.wish(&id, manifest).filter(|_| !is_deleting) else { return self.forget(&id) };
            let tracked = self.workloads.entry(id.clone()).or_default();
            (tracked.wish, tracked.basis, tracked.reads_before) = (wish, basis, self.sources.reads);
            self.sources.touched.insert(id.clone());
        }
        self.workloads.entry(id.clone()).and_modify(|tracked| tracked.see(kind, manifest, &self.sealer, now));
        self.active.insert(id);
    }

    pub(super) fn forget(&mut self, id: &WorkloadId) {
        if let Some(tracked) = self.workloads.remove(id) {
            self.sources.follow(id, &tracked.keys, &BTreeSet::new());
            self.active.remove(id);
        }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &WorkloadId> {
        self.workloads.keys()
    }

    pub(super) fn selected(&self) -> HashSet<Arc<str>> {
        self.selected.clone().unwrap_or_default()
    }

    /// Tells whether the drop-in's selector matches a namespace.
    pub(super) fn select(&mut self, namespace: &Arc<str>, is_selected: bool) {
        let Some(selected) = &mut self.selected else { return };
        if if is_selected { selected.insert(namespace.clone()) } else { selected.remove(namespace) } {
            let first = WorkloadId { namespace: namespace.clone(), kind: WorkloadKind::ALL[0], name: "".into() };
            let there = self.workloads.range(first..).map(|(id, _)| id).take_while(|id| id.namespace == *namespace);
            self.sources.touched.extend(there.cloned());
        }
    }

    /// Goes on with another key. Every record is written anew, and a restart that was due stays due.
    pub(super) fn rekey(&mut self, sealer: Sealer) {
        self.sealer = sealer;
        for (id, tracked) in &mut self.workloads {
            let is_due = |name: &String| tracked.due.iter().flat_map(|due| &due.changes).any(|it| it.entry.0 == *name);
            let record = &mut tracked.memory.record;
            record.objects.retain(|name, entry| is_due(name) || [ABSENT, DELETED].contains(&entry.as_str()));
            record.searches.clear();
            self.sources.touched.insert(id.clone());
        }
    }

    /// What to do now. Each read and each write needs a call that tells how it ended. Until every workload has
    /// been listed it is not known which places are taken, so nothing is written.
    pub(super) fn next(&mut self, has_listed: bool, now: Timestamp) -> Vec<Work> {
        for id in std::mem::take(&mut self.sources.touched) {
            self.review(id, now);
        }
        let mut work: Vec<_> = self.sources.start(now).into_iter().map(Work::Read).collect();
        work.append(&mut self.warnings);
        if has_listed {
            let round = Round { workloads: &mut self.workloads, sources: &self.sources, sealer: &self.sealer, now };
            self.summary = round.play(&mut self.active, self.limit, &self.summary, &mut work);
        }
        work
    }

    /// How things stood at the last call of [`Self::next`].
    pub(super) fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(super) fn finish(&mut self, write: &Write, outcome: Outcome, now: Timestamp) {
        let Some(tracked) = self.workloads.get_mut(&write.id).filter(|it| it.uid == write.uid) else { return };
        let attempt = &mut tracked.attempt;
        attempt.is_running = false;
        if let Outcome::Stored(manifest) = &outcome {
            (attempt.failures, attempt.refusal, attempt.reserved) = (0, None, Vec::new());
            return self.see(write.id.kind, manifest, now);
        }
        attempt.not_before = now + backoff::doubled(attempt.failures, FIRST_RETRY, LONGEST_RETRY);
        attempt.failures += 1;
        if matches!(write.action, Action::Record) {
            attempt.rewrites.0 = attempt.rewrites.0.saturating_sub(1);
        }
        if let Outcome::Refused(why) = outcome {
            attempt.reserved.clear();
            if attempt.refusal.replace(why.clone()).is_none() {
                let reason = if write.is_drop_in { reasons::RELOAD_FAIL } else { reasons::RESTART_REFUSED };
                let note = format!("killick cannot write to it, and tries again: {why}");
                self.warnings.push(Work::Warn(write.id.clone(), write.uid.clone(), reason, note));
            }
        }
    }

    /// Has the workload's objects read, and compares them with its record once they are.
    fn review(&mut self, id: WorkloadId, now: Timestamp) {
        let Some(tracked) = self.workloads.get_mut(&id) else { return };
        let is_left_out =
            tracked.wish.is_drop_in && self.selected.as_ref().is_some_and(|it| !it.contains(&id.namespace));
        let Resolved { keys, objects, is_too_many, outdated } = match is_left_out || tracked.wish.is_refused {
            true => Resolved::default(),
            false => self.sources.resolve(&tracked.wish, &tracked.memory.record, &id.location(), tracked.reads_before),
        };
        let changes =
            objects.map(|objects| tracked.memory.compare(&tracked.wish, &objects, &self.sealer, &tracked.uid));
        (tracked.is_compared, tracked.is_too_many) = (changes.is_some(), is_too_many);
        if let Some(changes) = changes.or((keys.is_empty() || is_too_many).then(Vec::new)) {
            tracked.set_changes(changes, now);
        }
        self.sources.follow(&id, &std::mem::replace(&mut tracked.keys, keys), &tracked.keys);
        outdated.iter().for_each(|key| self.sources.expire(key));

        let faults = tracked.wish.faults.iter().cloned().chain(is_too_many.then(too_many));
        let faults = faults.take(5).map(|fault| fault.to_string()).collect::<Vec<_>>().join("; ");
        if !is_left_out && std::mem::replace(&mut tracked.told.faults, faults.clone()) != faults && !faults.is_empty() {
            self.warnings.push(Work::Warn(id.clone(), tracked.uid.clone(), reasons::INVALID_ANNOTATION, faults));
        }
        self.active.insert(id);
    }
}
