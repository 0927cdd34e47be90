//! How many watches templates may have. Each takes a connection, and so a file descriptor.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::shared::Shared;

/// With the requests in flight and the probes, this stays below the usual limit of 1,024 descriptors.
const IN_ALL: usize = 400;
const IN_A_NAMESPACE: usize = 32;

pub(super) struct WatchBudget {
    all: Arc<Semaphore>,
    namespaces: Shared<String, Semaphore>,
}

/// The right to one watch, until it is dropped.
pub(super) type Permit = [OwnedSemaphorePermit; 2];

impl Default for WatchBudget {
    fn default() -> Self {
        Self { all: Arc::new(Semaphore::new(IN_ALL)), namespaces: Shared::default() }
    }
}

impl WatchBudget {
    /// A namespace gets no more once it has as many as are left, so the last ones go to those that have few.
    pub(super) fn take(&self, namespace: &str) -> Option<Permit> {
        let own = self.namespaces.get(namespace.to_owned(), || Semaphore::new(IN_A_NAMESPACE));
        if IN_A_NAMESPACE - own.available_permits() >= self.all.available_permits() {
            return None;
        }
        Some([own.try_acquire_owned().ok()?, self.all.clone().try_acquire_owned().ok()?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namespaces_that_take_all_they_can_leave_some_and_never_pass_the_total() {
        let budget = WatchBudget::default();
        let take_all = |number: usize| std::iter::from_fn(|| budget.take(&number.to_string())).collect::<Vec<_>>();
        let taken: Vec<_> = (0..20).map(take_all).collect();
        let counts: Vec<_> = taken.iter().map(Vec::len).collect();
        assert_eq!(counts[10..], [32, 24, 12, 6, 3, 2, 1, 0, 0, 0]);
        assert_eq!(counts.iter().sum::<usize>(), IN_ALL);
        drop(taken);
        assert_eq!(take_all(0).len(), IN_A_NAMESPACE);
    }
}
