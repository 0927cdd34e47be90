//! Limits the requests in flight. A slow request stops counting towards the limit, so a few cannot block all others.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// After this long a request stops counting. It is probably held up by something that affects it alone, such as one
/// namespace's admission webhook.
const SLOW: Duration = Duration::from_millis(500);
/// Slow requests included, at most this many times the limit are in flight.
const OVERFLOW: usize = 4;

pub(crate) struct Limiter {
    brisk: Arc<Semaphore>,
    all: Arc<Semaphore>,
}

pub(crate) struct Pass {
    brisk: Option<OwnedSemaphorePermit>,
    _any: Option<OwnedSemaphorePermit>,
}

impl Limiter {
    pub(crate) fn new(limit: usize) -> Self {
        Self { brisk: Arc::new(Semaphore::new(limit)), all: Arc::new(Semaphore::new(limit * OVERFLOW)) }
    }

    pub(crate) async fn enter(&self) -> Pass {
        let any = self.all.clone().acquire_owned().await.ok();
        Pass { brisk: self.brisk.clone().acquire_owned().await.ok(), _any: any }
    }
}

impl Pass {
    /// Runs `work`. If it takes longer than [`SLOW`], gives up its `brisk` permit so that another request can start.
    pub(crate) async fn during<T>(mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Ok(result) = tokio::time::timeout(SLOW, &mut work).await {
            return result;
        }
        self.brisk = None;
        work.await
    }
}
