//! Limits the requests that are not writes of copies, in all and for each party.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::locked::Locked;
use crate::model::pace::Pace;

/// After this long a request stops counting towards the limit. It is probably held up by something that affects it
/// alone, such as one namespace's admission webhook.
pub(crate) const SLOW: Duration = Duration::from_millis(500);
/// Slow requests included, at most this many times the limit are in flight.
pub(crate) const OVERFLOW: usize = 4;
/// One party gets this fraction of the limit.
const PARTS: usize = 4;

/// What a party is charged: 100 requests a second, or replies of 4 MB a second, once it has used up its burst.
const PER_REQUEST: Duration = Duration::from_millis(10);
const PER_BYTE: Duration = Duration::from_nanos(250);
const BURST: Duration = Duration::from_secs(60);

/// A clone has the same limits.
#[derive(Clone)]
pub(crate) struct Limiter {
    limit: usize,
    everyone: Gate,
    share: Option<Arc<Share>>,
}

#[derive(Clone)]
struct Gate {
    brisk: Arc<Semaphore>,
    all: Arc<Semaphore>,
}

struct Share {
    gate: Gate,
    pace: Locked<Pace>,
}

/// One request's place among those in flight. The default one is for a client with no limits.
#[derive(Default)]
pub(crate) struct Pass {
    brisk: Vec<OwnedSemaphorePermit>,
    any: Vec<OwnedSemaphorePermit>,
    slow_at: Option<Instant>,
    share: Option<Arc<Share>>,
}

impl Limiter {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, everyone: Gate::new(limit), share: None }
    }

    /// The limiter of one more party.
    pub(crate) fn share(&self) -> Self {
        let share = Share { gate: Gate::new(self.limit.div_ceil(PARTS)), pace: Locked::default() };
        Self { share: Some(Arc::new(share)), ..self.clone() }
    }

    /// A party waits at its own gate first, so only a few of its requests are ever ahead of another party's.
    pub(crate) async fn enter(&self) -> Pass {
        let mut pass = Pass { share: self.share.clone(), ..Pass::default() };
        if let Some(share) = &self.share {
            share.gate.admit(&mut pass).await;
            pass.charge(PER_REQUEST);
            let wait = share.pace.lock().owed(Instant::now()).saturating_sub(BURST);
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
        }
        self.everyone.admit(&mut pass).await;
        pass.slow_at = Some(Instant::now() + SLOW);
        pass
    }
}

impl Gate {
    fn new(limit: usize) -> Self {
        Self { brisk: Arc::new(Semaphore::new(limit)), all: Arc::new(Semaphore::new(limit * OVERFLOW)) }
    }

    async fn admit(&self, pass: &mut Pass) {
        pass.any.extend(self.all.clone().acquire_owned().await);
        pass.brisk.extend(self.brisk.clone().acquire_owned().await);
    }
}

impl Pass {
    /// Runs `work`. Once the request has taken [`SLOW`], lets another one start.
    pub(crate) async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Some(slow_at) = self.slow_at
            && let Ok(result) = tokio::time::timeout_at(slow_at.into(), &mut work).await
        {
            return result;
        }
        (self.brisk, self.slow_at) = (Vec::new(), None);
        work.await
    }

    /// Charges the party for this much of a reply.
    pub(crate) fn received(&self, bytes: usize) {
        self.charge(PER_BYTE * bytes.try_into().unwrap_or(u32::MAX));
    }

    fn charge(&self, cost: Duration) {
        self.share.iter().for_each(|share| share.pace.lock().charge(cost, Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_party_whose_requests_hang_or_that_has_read_too_much_holds_up_no_other() {
        let limiter = Limiter::new(16);
        let (hanging, greedy) = (limiter.share(), limiter.share());
        let mut slow = Vec::new();
        while let Some(mut pass) = hanging.enter().now_or_never() {
            pass.brisk.clear();
            slow.push(pass);
        }
        assert_eq!(slow.len(), 16);

        greedy.enter().await.received(200_000_000);
        greedy.enter().now_or_never().unwrap().received(200_000_000);
        assert!(greedy.enter().now_or_never().is_none());
        assert!(limiter.share().enter().now_or_never().is_some());
    }
}
