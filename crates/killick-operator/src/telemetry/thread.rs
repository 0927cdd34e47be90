//! A runtime on a thread of its own, for a task that no other may keep waiting.

use std::io;

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

/// The thread and its tasks end when this is dropped.
pub(crate) struct Thread {
    runtime: Handle,
    _end: DropGuard,
}

impl Thread {
    pub(crate) fn start(name: &str) -> io::Result<Self> {
        let (runtime, end) = (Builder::new_current_thread().enable_all().build()?, CancellationToken::new());
        let thread = Self { runtime: runtime.handle().clone(), _end: end.clone().drop_guard() };
        std::thread::Builder::new().name(name.to_owned()).spawn(move || runtime.block_on(end.cancelled()))?;
        Ok(thread)
    }

    /// The tasks that `spawn` starts run on the thread.
    pub(crate) fn hosting<T>(&self, spawn: impl FnOnce() -> T) -> T {
        let _entered = self.runtime.enter();
        spawn()
    }
}
