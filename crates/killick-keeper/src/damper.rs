//! Backing off from another writer that keeps undoing a write.

use std::time::Duration;

use killick_retry::backoff;
use tokio::time::Instant;

use crate::request::{Failure, Problem};

/// This many writes are made with no wait. A few repairs in a row are normal, as after an upgrade or a mistaken apply.
const FREE_WRITES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const FORGET_AFTER: Duration = Duration::from_secs(900);

/// Counts repeated writes with the same goal, which identifies the wanted state. Many of them mean that another writer
/// is undoing each one.
#[derive(Debug, Default)]
pub struct Damper {
    goal: Vec<u8>,
    writes: u32,
    last: Option<Instant>,
}

impl Damper {
    /// Runs `write`, unless writes with this `goal` are backing off. In that case it fails with `contested`, and lowers
    /// `again` to the time that is left to wait.
    pub async fn attempt(
        &mut self,
        goal: Vec<u8>,
        contested: Problem,
        again: &mut Duration,
        write: impl Future<Output = Result<(), Failure>>,
    ) -> Result<(), Failure> {
        if let Some(wait) = self.wait(&goal, Instant::now()) {
            *again = wait.min(*again);
            return Err(Failure::Refused(contested));
        }
        write.await.inspect(|()| self.wrote(goal, Instant::now()))
    }

    /// How long to hold back a write towards `goal`, if at all.
    pub(crate) fn wait(&self, goal: &[u8], now: Instant) -> Option<Duration> {
        let excess = self.writes.checked_sub(FREE_WRITES).filter(|_| self.goal == goal)?;
        let pause = backoff::doubled(excess, FIRST_WAIT, LONGEST_WAIT);
        Some((self.last? + pause).saturating_duration_since(now)).filter(|wait| !wait.is_zero())
    }

    pub(crate) fn wrote(&mut self, goal: Vec<u8>, now: Instant) {
        let repeated = self.goal == goal && self.last.is_some_and(|last| now < last + FORGET_AFTER);
        *self = Self { goal, writes: if repeated { self.writes.saturating_add(1) } else { 1 }, last: Some(now) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_grow_for_one_goal_and_end_with_another_or_with_peace() {
        let (mut damper, mut now) = (Damper::default(), Instant::now());
        let mut waits = Vec::new();
        for _ in 0..13 {
            let wait = damper.wait(b"a", now).unwrap_or_default();
            waits.push(wait.as_secs());
            now += wait;
            damper.wrote(b"a".into(), now);
        }
        assert_eq!(waits, [0, 0, 0, 0, 2, 4, 8, 16, 32, 64, 128, 256, 300]);
        assert_eq!(damper.wait(b"b", now), None);
        damper.wrote(b"a".into(), now + FORGET_AFTER);
        assert_eq!(damper.wait(b"a", now + FORGET_AFTER), None);
    }
}
