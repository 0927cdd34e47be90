//! A mutex for state that every task shares.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: a panic in one object's task must not stop all the others.
#[derive(Default)]
pub(crate) struct Locked<T>(Mutex<T>);

impl<T> Locked<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
