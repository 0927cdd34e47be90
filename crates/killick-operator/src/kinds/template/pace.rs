//! Rate-limits a template whose inputs change all the time, as when two templates each read the other's Secret.

use std::time::{Duration, Instant};

/// The time between plans once the burst is used up. It is short enough that a change still arrives within a second.
const GAP: Duration = Duration::from_millis(500);
/// This many plans may follow one another with no gap.
const BURST: u32 = 10;

#[derive(Default)]
pub(super) struct Pace {
    /// The time at which the plans so far would have finished if each had taken one `GAP`.
    paid_until: Option<Instant>,
}

impl Pace {
    /// How long a plan that is due `now` must wait.
    pub(super) fn delay(&mut self, now: Instant) -> Duration {
        let paid_until = self.paid_until.map_or(now, |until| until.max(now)) + GAP;
        self.paid_until = Some(paid_until);
        (paid_until - now).saturating_sub(GAP * BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_free_and_then_each_plan_waits_one_gap() {
        let (mut pace, mut now) = (Pace::default(), Instant::now());
        for plan in 0..100 {
            let delay = pace.delay(now);
            assert_eq!(delay, if plan < BURST { Duration::ZERO } else { GAP });
            now += delay;
        }
        assert_eq!(pace.delay(now + GAP), Duration::ZERO);
    }
}
