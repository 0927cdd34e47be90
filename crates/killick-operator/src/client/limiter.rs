//! A limit on requests in flight that a few slow ones cannot use up.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A request that takes longer is waiting for something of its own, such as one namespace's webhook.
const SLOW: Duration = Duration::from_millis(500);
/// With the slow ones, this many times the limit may be in flight.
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
    pub(crate) async fn during<T>(mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Ok(result) = tokio::time::timeout(SLOW, &mut work).await {
            return result;
        }
        self.brisk = None;
        work.await
    }
}
