//! Jobs leave the ledger, and their outcomes return to it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use killick_retry::backoff;

use super::job::{Job, Learned, Outcome, Task, Trouble};
use super::load::Running;
use super::need::Need;
use super::owner_state::State;
use super::queue::Lane;
use super::{Ledger, STREAK_PAUSE};
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::party::Party;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub(in crate::deliver) enum Work {
    /// A job, and how long it waited in the queue.
    Job(Box<Job>, Duration),
    /// A read from the API server of an owner that this instance does not serve, to learn whether it still exists.
    Inquiry(Arc<OwnerId>),
}

impl Ledger {
    /// When there may next be work, if nothing else happens.
    pub(in crate::deliver) fn next_timer(&self, now: Instant) -> Option<Instant> {
        self.queue.next_timer().into_iter().chain(self.load.next_change(now)).min()
    }

    /// The next work that is due, and for which there is room.
    pub(in crate::deliver) fn next(&mut self, now: Instant) -> Option<Work> {
        while let Some((at, owner, key)) = self.queue.pop_timer(now) {
            let Some(owner_state) = self.owners.get_mut(&owner) else { continue };
            match key {
                Some(key) if owner_state.slot(&key).is_some_and(|slot| slot.state == State::Waiting(at)) => {
                    self.review(&owner, &key, Lane::Retry, now);
                }
                None if owner_state.inquiry.take_if(|due| *due == at).is_some() => return Some(Work::Inquiry(owner)),
                _ => {}
            }
        }
        self.weigh(now);
        while let Some((owner, key)) = self.queue.pop(&self.load, now) {
            if let Some(work) = self.start(&owner, &key, now) {
                return Some(work);
            }
        }
        None
    }

    fn start(&mut self, owner: &Arc<OwnerId>, key: &Key, now: Instant) -> Option<Work> {
        self.weigh(now);
        let State::Queued { since, is_retry } = self.owners.get(owner)?.slot(key)?.state else { return None };
        let Some(Need::Work(task)) = self.need(owner, key, now) else {
            self.review(owner, key, Lane::Bulk, now);
            return None;
        };
        let resource = self.availability(key.kind, &key.location)?.clone().ok()?;
        let cached = self.places.get(key).and_then(|place| place.copy.clone());
        let others = self.others(owner, key, now);
        let (look_first, was_right, is_wanted) = self.owners.get_mut(owner)?.update(key, |slot| {
            slot.state = State::Running { is_retry, again: false, gone_at: 0 };
            (slot.look_first, slot.was_right, slot.output.is_some())
        });
        let content = match &task {
            Task::Write(order, Some(index)) => order.outputs[*index].content.as_ref(),
            _ => None,
        };
        // A write of marks alone sends the data that the copy has, and a deletion shows it to every watch.
        let data = content.map(|it| &it.fingerprint).or(cached.as_ref().and_then(|copy| Some(&copy.holds.as_ref()?.0)));
        let bytes = data.map_or(0, |it| it.bytes);
        let running = Running { party: Party::of(owner), target: key.location.clone(), is_retry, since: now, bytes };
        self.load.add(running.clone());
        let job = Job {
            owner: owner.clone(),
            key: key.clone(),
            resource,
            task,
            cached,
            look_first,
            running,
            was_right,
            is_wanted,
            others,
        };
        Some(Work::Job(Box::new(job), now.saturating_duration_since(since)))
    }

    pub(in crate::deliver) fn finish(&mut self, job: &Job, outcome: Outcome, now: Instant) {
        let Job { owner, key, .. } = job;
        self.load.remove(&job.running);
        self.queue.unpark(&key.location);
        let Some(owner_state) = self.owners.get_mut(owner) else { return };
        let Some(State::Running { again, gone_at, .. }) = owner_state.slot(key).map(|slot| slot.state) else { return };
        owner_state.wrote |= outcome.change.is_some();
        if outcome.change.is_some() && matches!(job.task, Task::Remove(_)) {
            owner_state.tally.count(key, self.clock.time(now));
        }
        owner_state.displaced_record = outcome.displaced.map(Arc::new).or(owner_state.displaced_record.take());
        let is_still_wanted = matches!(&job.task, Task::Write(order, index)
            if owner_state.order.as_ref().is_some_and(|current| Arc::ptr_eq(current, order))
                && owner_state.slot(key).is_some_and(|slot| slot.output == index.filter(|_| job.is_wanted)));
        // The event of the job's own write often comes before its reply. If the write has been altered, starting over
        // for that event would never end.
        let again = again && !(is_still_wanted && outcome.change.is_some() && outcome.result.is_err());
        owner_state.update(key, |slot| {
            let is_recent = slot.last_job.replace(now).is_some_and(|last| now < last + STREAK_PAUSE * 2);
            slot.streak = if is_recent { slot.streak.saturating_add(1) } else { 1 };
            slot.state = State::Idle;
            match &outcome.learned {
                Learned::Nothing => {}
                Learned::Absent => slot.look_first = false,
                Learned::Present(copy) => (slot.look_first, slot.seen) = (true, copy.version),
            }
        });
        let is_current = self.learn(job, outcome.learned, gone_at, now);
        match (outcome.result, &job.task) {
            _ if again || !is_current => self.review(owner, key, Lane::Repair, now),
            (Err(trouble), _) if trouble.is_suspension() => self.rest(owner, key, State::Suspended, None, now),
            (Err(trouble), _) => self.fail(job, trouble, now),
            // Set the state directly. A copy that a successor holds under another instance is not in this cache, so
            // `review` would find it missing and queue the job again.
            (Ok(()), Task::Write(order, Some(index))) if job.is_wanted && order.outputs[*index].content.is_some() => {
                self.rest(owner, key, State::Right, None, now);
            }
            (Ok(()), _) => self.review(owner, key, Lane::Bulk, now),
        }
    }

    /// Caches what a job learned of its object. Returns false, and stores nothing, if a watch has reported something
    /// newer.
    fn learn(&mut self, job: &Job, learned: Learned, gone_at: u64, now: Instant) -> bool {
        let cached = self.places.get(&job.key).and_then(|place| place.copy.as_ref()).map(|copy| copy.version);
        let copy = match learned {
            Learned::Nothing => return true,
            Learned::Absent if cached.is_some() && cached != job.cached.as_ref().map(|copy| copy.version) => {
                return false;
            }
            Learned::Absent => None,
            Learned::Present(copy) if cached > Some(copy.version) => return false,
            Learned::Present(copy) if !self.keeps(&job.key, &copy.metadata) => None,
            Learned::Present(copy) if copy.version <= gone_at => return false,
            Learned::Present(copy) => Some(copy),
        };
        // `store` reviews the place for its other owners, so call it only for news. Otherwise two owners that want the
        // same key would queue each other's jobs for ever.
        if copy.is_some() || cached.is_some() {
            let is_news = cached != copy.as_ref().map(|copy| copy.version);
            match (self.places.get_mut(&job.key).and_then(|place| place.copy.as_mut()), copy) {
                (Some(old), Some(mut new)) if !is_news => {
                    self.sharing.share(&mut new);
                    *old = new;
                }
                (_, copy) => self.store(&job.key, copy, Some(&job.owner), now),
            }
        }
        true
    }

    fn fail(&mut self, job: &Job, trouble: Trouble, now: Instant) {
        let Some(owner_state) = self.owners.get_mut(&job.owner) else { return };
        // A conflict normally waits for a watch event. An owner that adopts retries on a timer too: it may be blocked
        // by another owner, whose deletion causes no event on this object.
        let adopts = owner_state.order.as_ref().is_some_and(|order| order.adoption.takes_any());
        let queue = &mut self.queue;
        owner_state.update(&job.key, |slot| {
            if adopts || !trouble.is_lasting() {
                let pause = backoff::delay(slot.failures, FIRST_RETRY, LONGEST_RETRY);
                let at = now + pause.max(trouble.retry_after.unwrap_or_default());
                (slot.state, slot.failures) = (State::Waiting(at), slot.failures.saturating_add(1));
                queue.set_timer(at, &job.owner, Some(&job.key));
            }
            slot.trouble = Some(Box::new(trouble));
        });
        if owner_state.is_skipped(&job.key) {
            self.review_old_names(&job.owner, &job.key, now);
        }
    }
}
