//! One look at the workloads that are not at rest: which of them is written to now, and how the others stand.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use killick_api::reasons;
use killick_retry::backoff;

use super::pace::{Candidate, Place, Places};
use super::record::Sealer;
use super::sources::Sources;
use super::tracked::{PATIENCE, Tracked};
use super::work::{Action, Halt, Work, Write};
use crate::engine::standings::Standing;
use crate::model::workload::WorkloadId;

/// The pauses between writes of a record that keeps being removed.
const REWRITE_GAPS: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(300));

pub(super) struct Round<'a> {
    pub(super) workloads: &'a mut BTreeMap<WorkloadId, Box<Tracked>>,
    pub(super) sources: &'a Sources,
    pub(super) sealer: &'a Sealer,
    pub(super) now: Timestamp,
}

#[derive(Default)]
pub(super) struct Summary {
    /// How many workloads have opted in.
    pub(super) total: usize,
    /// Those that are not current, each with its UID.
    pub(super) standings: Vec<(WorkloadId, String, Standing)>,
    /// By their cause.
    pub(super) halts: BTreeMap<String, Halt>,
}

/// What the places allow.
#[derive(Default)]
struct Turns {
    /// The workloads to restart, and the places that each takes.
    restarts: HashMap<WorkloadId, Vec<String>>,
    halted: BTreeSet<WorkloadId>,
    halts: BTreeMap<String, Halt>,
}

impl Round<'_> {
    /// Adds to `work`, and takes the workloads that have come to rest out of `active`.
    pub(super) fn play(
        self,
        active: &mut BTreeSet<WorkloadId>,
        limit: usize,
        last: &Summary,
        work: &mut Vec<Work>,
    ) -> Summary {
        let Turns { mut restarts, halted, halts } = self.turns(active, limit);
        let (Self { workloads, sources, sealer, now }, mut standings) = (self, Vec::new());
        active.retain(|id| {
            let Some(tracked) = workloads.get_mut(id) else { return false };
            tracked.note_stall(now);
            let owes_record = tracked.is_compared && !tracked.is_stored(sealer);
            work.extend(start(id, tracked, restarts.remove(id), owes_record, sealer, now).map(Work::Write));
            let has_failed = tracked.places().next().is_some() && tracked.has_failed(now);
            if !std::mem::replace(&mut tracked.told.failure, has_failed) && has_failed {
                work.push(Work::Warn(id.clone(), tracked.uid.clone(), reasons::RESTART_FAILED, failure(tracked)));
            }
            let is_stale = tracked.keys.iter().any(|key| sources.is_stale(key));
            let standing = standing(tracked, halted.contains(id), is_stale, now);
            let is_halting = tracked.places().any(|cause| halts.contains_key(cause));
            let standing = standing.map(|it| if it == Standing::Failed && is_halting { Standing::Halting } else { it });
            standings.extend(standing.map(|it| (id.clone(), tracked.uid.clone(), it)));
            standing.is_some() || owes_record || tracked.wish.resumes_at.is_some()
        });
        for (cause, halt) in halts.iter().filter(|(cause, _)| !last.halts.contains_key(*cause)) {
            let note =
                format!("No more workloads are restarted for {cause}, since the rollouts that it began have failed");
            let warn = |id: &WorkloadId| {
                Work::Warn(id.clone(), workloads[id].uid.clone(), reasons::RESTARTS_HALTED, note.clone())
            };
            work.extend(halt.failed.iter().map(warn).chain([Work::Halt(halt.clone())]));
        }
        Summary { total: workloads.len(), standings, halts }
    }

    fn turns(&self, active: &BTreeSet<WorkloadId>, limit: usize) -> Turns {
        let (all, now) = (|| active.iter().filter_map(|id| Some((id, &**self.workloads.get(id)?))), self.now);
        let (mut places, mut latest) = (Places::new(limit), HashMap::<&str, Timestamp>::new());
        for (id, tracked) in all() {
            let has_failed = tracked.attempt.reserved.is_empty() && tracked.has_failed(now);
            let is_stuck = has_failed || tracked.rollout().is_some_and(|it| now > it.since + PATIENCE);
            tracked.places().for_each(|it| places.take(it, Place { namespace: &id.namespace, has_failed, is_stuck }));
            for (due, cause) in tracked.due.iter().flat_map(|due| due.causes.iter().map(move |it| (due, it))) {
                latest.entry(cause).and_modify(|it| *it = due.burst[1].max(*it)).or_insert(due.burst[1]);
            }
        }
        let (mut turns, mut waiting, mut ready, mut candidates) =
            (Turns::default(), Vec::new(), Vec::new(), Vec::new());
        for (id, tracked) in all().filter(|(_, it)| it.is_compared && may_write(it, now)) {
            let Some(due) = &tracked.due else { continue };
            if !due.causes.iter().all(|cause| due.is_ripe(latest[cause.as_str()], now)) {
                continue;
            }
            // One that has a place goes first, which is how a fix gets past the rollouts that have failed.
            if tracked.progress.is_idle {
                turns.restarts.insert(id.clone(), Vec::new());
            } else if tracked.places().any(|cause| due.causes.contains(cause)) {
                turns.restarts.insert(id.clone(), due.causes.clone());
            } else if tracked.progress.is_done {
                candidates.push(Candidate { namespace: &id.namespace, causes: &due.causes, since: due.burst[0] });
                ready.push((id, due));
            } else if tracked.is_failing(now) && due.causes.iter().any(|cause| places.has_room(cause, &id.namespace)) {
                // It takes no place, but waits for a free one. Behind a halt, the change itself may be what it fails of.
                turns.restarts.insert(id.clone(), Vec::new());
            }
            waiting.push((id, due));
        }
        let admitted = places.admit(&candidates).into_iter().map(|index| ready[index]);
        turns.restarts.extend(admitted.map(|(id, due)| (id.clone(), due.causes.clone())));
        for (id, due) in waiting.into_iter().filter(|(id, _)| !turns.restarts.contains_key(id)) {
            if due.causes.iter().all(|cause| places.is_halted(cause, &id.namespace)) {
                turns.halted.insert(id.clone());
                for change in BTreeMap::from_iter(due.changes.iter().map(|it| (&it.cause, it))).into_values() {
                    let new = || Halt {
                        cause: change.cause.clone(),
                        key: change.key.clone(),
                        waiting: 0,
                        failed: Vec::new(),
                    };
                    turns.halts.entry(change.cause.to_string()).or_insert_with(new).waiting += 1;
                }
            }
        }
        for (id, cause) in all().flat_map(|(id, tracked)| tracked.places().map(move |cause| (id, cause))) {
            turns.halts.get_mut(cause).into_iter().for_each(|halt| halt.failed.push(id.clone()));
        }
        turns
    }
}

fn may_write(tracked: &Tracked, now: Timestamp) -> bool {
    !tracked.attempt.is_running && now >= tracked.attempt.not_before
}

/// The write to make now, if any. `places` is set if the workload may be restarted.
fn start(
    id: &WorkloadId,
    tracked: &mut Tracked,
    places: Option<Vec<String>>,
    owes_record: bool,
    sealer: &Sealer,
    now: Timestamp,
) -> Option<Write> {
    let resumes = tracked.wish.resumes_at.is_some_and(|at| at <= now);
    // An earlier restart whose outcome is not known cannot be stored any more, or is no longer wanted.
    if tracked.due.is_none() && may_write(tracked, now) {
        tracked.attempt.reserved.clear();
        tracked.attempt.refusal.take_if(|_| !owes_record && !resumes);
    }
    let (count, last) = tracked.attempt.rewrites;
    let (record, action) = if !may_write(tracked, now) {
        return None;
    } else if let Some((places, due)) = places.zip(tracked.due.as_ref()) {
        let restart = (tracked.record_of_restart(&places, now), Action::Restart(due.changes.clone(), now));
        tracked.attempt.reserved = places;
        restart
    } else if resumes {
        (tracked.record(), Action::Resume)
    } else if owes_record && now >= last + backoff::doubled(count, REWRITE_GAPS.0, REWRITE_GAPS.1) {
        tracked.attempt.rewrites = (if now > last + 2 * REWRITE_GAPS.1 { 0 } else { count + 1 }, now);
        (tracked.record(), Action::Record)
    } else {
        return None;
    };
    tracked.attempt.is_running = true;
    let (uid, record) = (tracked.uid.clone(), sealer.seal(&tracked.uid, &record));
    Some(Write { id: id.clone(), uid, version: tracked.version, is_drop_in: tracked.wish.is_drop_in, record, action })
}

fn failure(tracked: &Tracked) -> String {
    let causes = tracked.places().map(String::as_str).collect::<Vec<_>>().join(", ");
    let what = if tracked.is_undone() { "was rolled back" } else { "has failed" };
    format!("Its restart for {causes} {what}, so it keeps its place among that cause's rollouts")
}

/// `None` if it is current.
fn standing(tracked: &Tracked, is_halted: bool, is_stale: bool, now: Timestamp) -> Option<Standing> {
    let Tracked { attempt, progress, wish, due, .. } = tracked;
    Some(match tracked.rollout() {
        _ if attempt.refusal.is_some() => Standing::Refused,
        _ if wish.is_refused || tracked.is_too_many => Standing::Invalid,
        _ if is_halted => Standing::Halted,
        _ if due.is_some() || !attempt.reserved.is_empty() => Standing::Waiting,
        _ if is_stale => Standing::Checking,
        None => return None,
        Some(_) if progress.is_idle && !progress.is_unavailable => Standing::Paused,
        Some(rollout) if rollout.unavailable && progress.is_unavailable => Standing::Unavailable,
        Some(_) if tracked.has_failed(now) => Standing::Failed,
        Some(_) => Standing::Rolling,
    })
}
