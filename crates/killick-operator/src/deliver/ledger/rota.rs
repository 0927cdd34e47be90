//! A map whose entries take turns.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

pub(super) struct Rota<K, V> {
    order: VecDeque<K>,
    values: HashMap<K, V>,
}

impl<K, V> Default for Rota<K, V> {
    fn default() -> Self {
        Self { order: VecDeque::new(), values: HashMap::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Default> Rota<K, V> {
    /// A new entry comes last.
    pub(super) fn entry(&mut self, key: &K) -> &mut V {
        self.values.entry(key.clone()).or_insert_with(|| {
            self.order.push_back(key.clone());
            V::default()
        })
    }

    /// Takes out the first entry that may have a turn. Put what is left of it back with [`Self::entry`].
    pub(super) fn take(&mut self, may: impl Fn(&K) -> bool) -> Option<(K, V)> {
        let key = self.order.remove(self.order.iter().position(may)?)?;
        self.values.remove_entry(&key)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.order.is_empty()
    }
}
