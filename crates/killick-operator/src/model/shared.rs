//! A map of weak references: callers with the same key share one value, which is dropped when the last of them drops
//! it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use super::locked::Locked;

pub(crate) struct Shared<K, V>(Locked<HashMap<K, Weak<V>>>);

impl<K, V> Default for Shared<K, V> {
    fn default() -> Self {
        Self(Locked::default())
    }
}

impl<K: Eq + Hash, V> Shared<K, V> {
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        self.try_get(key, || Some(make())).expect("a value is always made")
    }

    /// Like [`Self::get`], where it may be impossible to make the value.
    pub(crate) fn try_get(&self, key: K, make: impl FnOnce() -> Option<V>) -> Option<Arc<V>> {
        let mut all = self.0.lock();
        all.get(&key).and_then(Weak::upgrade).or_else(|| {
            // Sweep out dead entries only when the map is full, which keeps an insertion's cost constant on average.
            if all.len() == all.capacity() {
                all.retain(|_, value| value.strong_count() > 0);
            }
            let value = Arc::new(make()?);
            all.insert(key, Arc::downgrade(&value));
            Some(value)
        })
    }
}

#[cfg(test)]
mod tests {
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
}
