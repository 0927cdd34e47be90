//! What the rest of a program sees of an election.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// This replica's claim to lead. A claim has an expiry, so it ends on time even if the election's task is stuck.
#[derive(Clone, Debug)]
pub struct Leadership {
    pub(crate) until: watch::Receiver<Option<Instant>>,
    pub(crate) reached: Arc<AtomicBool>,
}

impl Leadership {
    /// Whether a write may start now. Ask before each one.
    pub fn is_leader(&self) -> bool {
        self.until.borrow().is_some_and(|until| Instant::now() < until)
    }

    /// Whether this replica has ever held the Lease or seen another hold it. Until then it cannot be counted on to take
    /// over: it may lack the RBAC permissions for the Lease, or a route to the API server.
    pub fn has_reached_lease(&self) -> bool {
        self.reached.load(Ordering::Acquire)
    }

    /// Returns once this replica leads, at once if it already does. Never returns after the election has ended.
    pub async fn acquired(&self) {
        let mut until = self.until.clone();
        if until.wait_for(|until| until.is_some_and(|until| Instant::now() < until)).await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// Returns once this replica does not lead, at once if it already does not.
    pub async fn lost(&self) {
        let mut claims = self.until.clone();
        loop {
            let Some(until) = claims.borrow_and_update().filter(|until| Instant::now() < *until) else { return };
            tokio::select! {
                () = sleep_until(until) => {}
                Ok(()) = claims.changed() => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_claim_expires_with_nobody_to_end_it() {
        let until = Instant::now() + Duration::from_millis(50);
        let leadership = Leadership { until: watch::channel(Some(until)).1, reached: Arc::default() };
        leadership.lost().await;
        assert!(Instant::now() >= until);
        assert!(!leadership.is_leader());
    }

    #[tokio::test]
    async fn waiters_follow_the_claim() {
        let (claim, until) = watch::channel(None);
        let leadership = Leadership { until, reached: Arc::default() };
        tokio::join!(leadership.acquired(), async {
            claim.send_replace(Some(Instant::now() + Duration::from_secs(3600)));
        });
        assert!(leadership.is_leader());
        tokio::join!(leadership.lost(), async {
            claim.send_replace(None);
        });
        assert!(!leadership.is_leader());
    }
}
