//! What templates share, for as long as one of them holds it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::locked::Locked;

/// With the limit on each child's memory, this bounds what ytt adds to the operator's.
const AT_ONCE: usize = 4;
/// One namespace's turns for templates that are new or failing, and for those that last succeeded. Bombs then hold up
/// no working template beside them, and since the sum is below `AT_ONCE`, no tenant holds up another.
const UNPROVEN_IN_A_NAMESPACE: usize = 2;
const PROVEN_IN_A_NAMESPACE: usize = 1;

pub(super) struct Shared<K, V>(Locked<HashMap<K, Weak<V>>>);

impl<K, V> Default for Shared<K, V> {
    fn default() -> Self {
        Self(Locked::default())
    }
}

impl<K: Eq + Hash, V> Shared<K, V> {
    pub(super) fn get(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut all = self.0.lock();
        all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            // Only when the map would grow, which keeps the cost of an insertion constant on average.
            if all.len() == all.capacity() {
                all.retain(|_, value| value.strong_count() > 0);
            }
            let value = Arc::new(make());
            all.insert(key, Arc::downgrade(&value));
            value
        })
    }
}

/// Turns at running a template.
pub(super) struct Turns {
    all: Arc<Semaphore>,
    namespaces: Shared<(String, bool), Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { all: Arc::new(Semaphore::new(AT_ONCE)), namespaces: Shared::default() }
    }
}

impl Turns {
    pub(super) async fn take(&self, namespace: &str, is_proven: bool) -> [Option<OwnedSemaphorePermit>; 2] {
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
    fn a_value_lasts_as_long_as_its_holders() {
        let shared = Shared::default();
        let held = shared.get(0, || "first");
        (1..1000).for_each(|key| drop(shared.get(key, || "passing")));
        assert_eq!(*shared.get(0, || "second"), "first");
        assert!(shared.0.lock().len() < 10);
        drop(held);
        assert_eq!(*shared.get(0, || "second"), "second");
    }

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
