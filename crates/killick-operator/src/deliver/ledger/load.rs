//! The jobs that are running, and whether another may start.
//!
//! No party and no target namespace may hold as many jobs as there is still room for. So the first whose writes hang gets
//! half of the room, the next half of the rest, and some is left for the others.

use std::collections::HashSet;
use std::time::Instant;

use crate::client::limiter::{OVERFLOW, SLOW};
use crate::model::location::Location;
use crate::model::party::Party;

/// A write counts towards the limit once more for each of these in its data. The API server's watch cache takes in one object
/// at a time, so many large writes at once end no sooner, and delay every other client's watch.
const BYTES_PER_WEIGHT: usize = 64 << 10;
const HEAVIEST: usize = 3;

#[derive(Default)]
pub(super) struct Load {
    /// `--concurrency`.
    limit: usize,
    running: Vec<Running>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Running {
    pub(super) party: Party,
    pub(super) target: Location,
    pub(super) is_retry: bool,
    pub(super) since: Instant,
    /// The size of the copy's data, or 0 if that is not known.
    pub(super) bytes: usize,
}

impl Running {
    fn weight(&self) -> usize {
        (1 + self.bytes / BYTES_PER_WEIGHT).min(HEAVIEST)
    }
}

impl Load {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, running: Vec::new() }
    }

    /// Whether a job of this party may start. `None` stands for any party that has no job running.
    pub(super) fn admits(&self, party: Option<&Party>, is_retry: bool, now: Instant) -> bool {
        let own = || self.running.iter().filter(|job| Some(&job.party) == party);
        // Retries get less, so that targets which fail slowly leave room for first tries, even their own party's.
        let retries = own().filter(|job| job.is_retry).count();
        let has_room_to_retry = retries == 0 || 2 * retries + self.limit < self.room();
        own().count() < self.room() && (!is_retry || has_room_to_retry) && self.has_turn(party, now)
    }

    pub(super) fn admits_to(&self, target: &Location) -> bool {
        self.running.iter().filter(|job| job.target == *target).count() < self.room()
    }

    /// A party that has less than an equal part of the limit does not wait for the others to give theirs back.
    fn has_turn(&self, party: Option<&Party>, now: Instant) -> bool {
        let brisk = || self.running.iter().filter(|job| now < job.since + SLOW);
        brisk().map(Running::weight).sum::<usize>() < self.limit || {
            let own: usize = brisk().filter(|job| Some(&job.party) == party).map(Running::weight).sum();
            let others: HashSet<_> = brisk().map(|job| &job.party).filter(|it| Some(*it) != party).collect();
            own < self.limit / (others.len() + 1)
        }
    }

    fn room(&self) -> usize {
        self.limit * OVERFLOW - self.running.len()
    }

    /// When a running job next stops counting towards the limit.
    pub(super) fn next_change(&self, now: Instant) -> Option<Instant> {
        self.running.iter().map(|job| job.since + SLOW).filter(|at| *at > now).min()
    }

    pub(super) fn add(&mut self, job: Running) {
        self.running.push(job);
    }

    pub(super) fn remove(&mut self, job: &Running) {
        if let Some(position) = self.running.iter().position(|it| it == job) {
            self.running.swap_remove(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Starts jobs for as long as it may, each in a namespace of its own, and returns how many.
    fn fill(load: &mut Load, party: &str, is_retry: bool, now: Instant) -> usize {
        let (party, before) = (Party::Namespace(party.into()), load.running.len());
        while load.admits(Some(&party), is_retry, now) {
            let target = Location::within(&load.running.len().to_string());
            load.add(Running { party: party.clone(), target, is_retry, since: now, bytes: 0 });
        }
        load.running.len() - before
    }

    #[test]
    fn one_party_gets_the_whole_limit_and_a_second_half_of_it_at_once() {
        let (mut load, now) = (Load::new(16), Instant::now());
        assert_eq!(["a", "b", "a", "b"].map(|party| fill(&mut load, party, false, now)), [16, 8, 0, 0]);
    }

    #[test]
    fn large_writes_take_no_other_partys_share() {
        let (mut load, now) = (Load::new(16), Instant::now());
        let party = Party::Namespace("large".into());
        while load.admits(Some(&party), false, now) {
            load.add(Running {
                party: party.clone(),
                target: Location::Cluster,
                is_retry: false,
                since: now,
                bytes: 1 << 20,
            });
        }
        assert_eq!([load.running.len(), fill(&mut load, "small", false, now)], [6, 8]);
    }

    #[test]
    fn parties_whose_jobs_hang_leave_room() {
        let (mut load, mut now) = (Load::new(16), Instant::now());
        let mut hang = |party: &str, is_retry: bool| -> usize {
            let round = |_| {
                now += SLOW;
                fill(&mut load, party, is_retry, now)
            };
            (0..10).map(round).sum()
        };
        assert_eq!([hang("a", true), hang("a", false), hang("b", false), hang("c", false)], [16, 16, 16, 8]);
        assert!(load.admits(None, false, now) && load.admits(None, true, now));
    }
}
