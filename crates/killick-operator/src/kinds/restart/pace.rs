//! The places of each cause. A rollout has one until it has ended well, so that a bad change stops after a few workloads.

use std::collections::HashMap;

use jiff::Timestamp;

/// One rollout's place.
pub(super) struct Place<'a> {
    pub(super) namespace: &'a str,
    pub(super) has_failed: bool,
    /// It has failed, or has taken long.
    pub(super) is_stuck: bool,
}

/// A workload that needs a place for its restart.
pub(super) struct Candidate<'a> {
    pub(super) namespace: &'a str,
    pub(super) causes: &'a [String],
    pub(super) since: Timestamp,
}

pub(super) struct Places<'a> {
    limit: usize,
    by_cause: HashMap<&'a str, Vec<Place<'a>>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, by_cause: HashMap::new() }
    }

    pub(super) fn take(&mut self, cause: &'a str, place: Place<'a>) {
        self.by_cause.entry(cause).or_default().push(place);
    }

    /// Gives out the free places, and returns the positions of the candidates that get one.
    ///
    /// One free place is enough for a candidate with several causes, so that a halted cause delays no other. A place goes to
    /// the namespace that has the fewest, so that one tenant's broken workloads do not come to hold them all.
    pub(super) fn admit(&mut self, candidates: &[Candidate<'a>]) -> Vec<usize> {
        let mut queues = std::collections::BTreeMap::<&str, Vec<usize>>::new();
        for (index, candidate) in candidates.iter().enumerate() {
            candidate.causes.iter().for_each(|cause| queues.entry(cause).or_default().push(index));
        }
        let (mut admitted, mut is_admitted) = (Vec::new(), vec![false; candidates.len()]);
        for (cause, queue) in queues {
            loop {
                let turn = |index: &usize| {
                    let Candidate { namespace, since, .. } = &candidates[*index];
                    (self.of(cause).iter().filter(|place| place.namespace == *namespace).count(), *since)
                };
                let waiting = queue.iter().copied().filter(|index| !is_admitted[*index]);
                let waiting = waiting.filter(|index| self.has_room(cause, candidates[*index].namespace));
                let Some(index) = waiting.min_by_key(turn) else { break };
                let Candidate { namespace, causes, .. } = candidates[index];
                causes.iter().for_each(|it| self.take(it, Place { namespace, has_failed: false, is_stuck: false }));
                is_admitted[index] = true;
                admitted.push(index);
            }
        }
        admitted
    }

    /// Whether a workload of this namespace waits for nothing but failed rollouts.
    pub(super) fn is_halted(&self, cause: &str, namespace: &str) -> bool {
        !self.has_room(cause, namespace) && self.of(cause).iter().all(|place| place.has_failed)
    }

    /// A tenant can make their own workloads fail. So places that are all stuck in one namespace leave one more for the others.
    pub(super) fn has_room(&self, cause: &str, namespace: &str) -> bool {
        let places = self.of(cause);
        let is_one_tenants = |first: &Place<'_>| {
            first.namespace != namespace && places.iter().all(|it| it.is_stuck && it.namespace == first.namespace)
        };
        places.len() < self.limit || (self.limit > 1 && places.first().is_some_and(is_one_tenants))
    }

    fn of(&self, cause: &str) -> &[Place<'a>] {
        self.by_cause.get(cause).map_or(&[], Vec::as_slice)
    }
}
