//! A limit on a rate, which lets a burst through.

use std::time::{Duration, Instant};

/// Each use is charged as a length of time, and time pays the charges off.
#[derive(Default)]
pub(crate) struct Pace {
    paid_until: Option<Instant>,
}

impl Pace {
    pub(crate) fn charge(&mut self, cost: Duration, now: Instant) {
        self.paid_until = Some(now + self.owed(now) + cost);
    }

    pub(crate) fn owed(&self, now: Instant) -> Duration {
        self.paid_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(now))
    }
}
