//! Background tasks whose panic is noticed. tokio alone would let the process run on without them, and look healthy.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

/// A group of tasks that end together.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    ended: CancellationToken,
    panicked: CancellationToken,
}

impl Tasks {
    /// A group that may end before this one. A panic in it counts for both.
    pub(crate) fn child(&self) -> Self {
        Self { ended: self.ended.child_token(), panicked: self.panicked.clone() }
    }

    /// Runs a task until it ends or the group does.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<Option<()>> {
        let panicked = self.panicked.clone();
        let task =
            AssertUnwindSafe(task).catch_unwind().map(move |result| result.unwrap_or_else(|_| panicked.cancel()));
        // Boxed, since each async function that it is passed through would keep room for another copy of it.
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(Box::pin(task)))
    }

    /// Dropping the guard ends the group.
    pub(crate) fn guard(&self) -> DropGuard {
        self.ended.clone().drop_guard()
    }

    pub(crate) async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(crate) async fn panicked(&self) {
        self.panicked.cancelled().await;
    }
}
