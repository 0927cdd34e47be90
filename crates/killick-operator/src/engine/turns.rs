//! Limits how many templates, or other jobs for a thread, run at once, in all and for each namespace.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::shared::Shared;

/// How many templates of one language may run at once. This number times each child's memory limit is the most memory
/// that ytt can use.
const AT_ONCE: usize = 4;
/// Each namespace has two quotas: one for templates that are new or failing, and one for those whose last run
/// succeeded. So templates that run until they hit a limit cannot delay a working one in the same namespace. The sum is
/// below `AT_ONCE`, so one namespace cannot take every turn.
const UNPROVEN_IN_A_NAMESPACE: usize = 2;
const PROVEN_IN_A_NAMESPACE: usize = 1;

/// The semaphores that a template must acquire before it runs. A turn is one permit from each.
pub(crate) struct Turns {
    all: Arc<Semaphore>,
    namespaces: Shared<(String, bool), Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { all: Arc::new(Semaphore::new(AT_ONCE)), namespaces: Shared::default() }
    }
}

impl Turns {
    /// For jobs of which a namespace may run one at a time.
    pub(crate) async fn take_one(&self, namespace: &str) -> [Option<OwnedSemaphorePermit>; 2] {
        self.take(namespace, true).await
    }

    pub(crate) async fn take(&self, namespace: &str, is_proven: bool) -> [Option<OwnedSemaphorePermit>; 2] {
        let turns = if is_proven { PROVEN_IN_A_NAMESPACE } else { UNPROVEN_IN_A_NAMESPACE };
        let own = self.namespaces.get((namespace.to_owned(), is_proven), || Semaphore::new(turns));
        [own.acquire_owned().await.ok(), self.all.clone().acquire_owned().await.ok()]
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_busy_namespace_leaves_a_turn_for_others() {
        let turns = Turns::default();
        let take = |namespace| turns.take(namespace, false).now_or_never();
        let mut held = vec![take("busy").unwrap(), take("busy").unwrap()];
        assert!(take("busy").is_none());
        held.push(turns.take("busy", true).now_or_never().unwrap());
        held.push(take("other").unwrap());
        assert!(take("third").is_none());
        held.pop();
        assert!(take("third").is_some());
    }
}
