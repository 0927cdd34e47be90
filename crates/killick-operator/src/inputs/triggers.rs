//! Wakes an owner's task when an object that its plan read changes. Only names and selectors are stored, and no
//! objects.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use killick_api::selector::{self, LabelSelector};
use tokio::sync::Notify;

use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key, Strings};

#[derive(Default)]
pub(crate) struct Triggers {
    /// A key with an empty name stands for the objects of its namespace that the selectors match.
    interests: Locked<HashMap<Key, HashMap<u64, Interest>>>,
    subscribers: AtomicU64,
    listeners: Locked<Vec<Weak<dyn Listener>>>,
}

/// Hears of every change before the watch goes on. It is for a controller with an index of its own.
pub(crate) trait Listener: Send + Sync {
    fn changed(&self, key: &Key);

    /// Changes to this kind in `extent` may have been missed.
    fn missed(&self, kind: DataKind, extent: &Extent);
}

struct Interest {
    wake: Arc<Notify>,
    selectors: Vec<LabelSelector>,
}

/// What one owner's plan has read. Subscribe before each read, or a change between the two is missed.
pub(crate) struct Subscription {
    triggers: Arc<Triggers>,
    id: u64,
    keys: Locked<Vec<Key>>,
    /// Notifying it makes the owner plan again.
    pub(crate) wake: Arc<Notify>,
}

impl Triggers {
    pub(crate) fn subscribe(self: &Arc<Self>) -> Subscription {
        let id = self.subscribers.fetch_add(1, Ordering::Relaxed);
        Subscription { triggers: self.clone(), id, keys: Locked::default(), wake: Arc::default() }
    }

    pub(crate) fn listen(&self, listener: Weak<dyn Listener>) {
        self.listeners.lock().push(listener);
    }

    pub(crate) fn fire(&self, key: &Key, labels: &Strings) {
        self.listeners.lock().iter().filter_map(Weak::upgrade).for_each(|listener| listener.changed(key));
        let interests = self.interests.lock();
        let any_name = key.named("");
        for interest in [key, &any_name].into_iter().filter_map(|key| interests.get(key)).flat_map(HashMap::values) {
            if interest.selectors.iter().any(|selector| selector::matches(selector, labels)) {
                interest.wake.notify_one();
            }
        }
    }

    /// Wakes everyone who read this kind in `extent`. For after a gap in a watch, when changes may have been missed.
    pub(crate) fn fire_all(&self, kind: DataKind, extent: &Extent) {
        self.listeners.lock().iter().filter_map(Weak::upgrade).for_each(|listener| listener.missed(kind, extent));
        let interests = self.interests.lock();
        let covered = interests.iter().filter(|(key, _)| key.kind == kind && extent.covers(&key.location));
        covered.flat_map(|(_, interests)| interests.values()).for_each(|interest| interest.wake.notify_one());
    }
}

impl Subscription {
    pub(crate) fn object(&self, key: Key) {
        self.add(key, LabelSelector::default());
    }

    /// Subscribes to the objects that `selector` matches, and awaits `list`, which returns its result and their names.
    ///
    /// A watch event has only an object's new labels, so the selector misses an object that stops matching. Each listed
    /// object is therefore subscribed to by name too. While `list` runs, any change in the namespace wakes the owner.
    pub(crate) async fn selection<T, E>(
        &self,
        kind: DataKind,
        location: &Location,
        selector: &LabelSelector,
        list: impl Future<Output = Result<(T, Vec<String>), E>>,
    ) -> Result<T, E> {
        let any_name = Key::new(kind, location, "");
        let mut meanwhile = self.triggers.subscribe();
        meanwhile.wake = self.wake.clone();
        meanwhile.object(any_name.clone());
        self.add(any_name, selector.clone());
        let (found, names) = list.await?;
        for name in names {
            self.object(Key::new(kind, location, &name));
        }
        Ok(found)
    }

    pub(crate) fn clear(&self) {
        let mut interests = self.triggers.interests.lock();
        for key in self.keys.lock().drain(..) {
            let Some(subscribers) = interests.get_mut(&key) else { continue };
            subscribers.remove(&self.id);
            if subscribers.is_empty() {
                interests.remove(&key);
            }
        }
    }

    fn add(&self, key: Key, selector: LabelSelector) {
        let mut interests = self.triggers.interests.lock();
        let new = || Interest { wake: self.wake.clone(), selectors: Vec::new() };
        interests.entry(key.clone()).or_default().entry(self.id).or_insert_with(new).selectors.push(selector);
        self.keys.lock().push(key);
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.clear();
    }
}
