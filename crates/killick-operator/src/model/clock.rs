//! Turns an `Instant`, which no change of the system's clock can move, into a time that can be stored.

use std::time::Instant;

use jiff::Timestamp;

#[derive(Clone, Copy)]
pub(crate) struct Clock(Instant, Timestamp);

impl Default for Clock {
    fn default() -> Self {
        Self(Instant::now(), Timestamp::now())
    }
}

impl Clock {
    pub(crate) fn time(self, at: Instant) -> Timestamp {
        self.1.saturating_add(at.saturating_duration_since(self.0)).unwrap_or(self.1)
    }
}
