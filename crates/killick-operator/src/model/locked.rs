//! A mutex for state that every task shares.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: a panic in one object's task must not stop all the others.
#[derive(Default)]
pub(crate) struct Locked<T>(Mutex<T>);

impl<T> Locked<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Whether a task has panicked while it held the lock, and may have left the value half changed.
    pub(crate) fn is_poisoned(&self) -> bool {
        self.0.is_poisoned()
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
