//! How long to wait after a failure, or for a time of day.

use std::time::Duration;

use jiff::Timestamp;

/// `first`, doubled for each earlier failure, up to `longest`.
pub fn doubled(earlier_failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << earlier_failures.min(20)).min(longest)
}

/// [`doubled`], less up to a quarter at random, so that many waiters do not return together.
pub fn delay(earlier_failures: u32, first: Duration, longest: Duration) -> Duration {
    doubled(earlier_failures, first, longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}

/// How long to sleep for something due `at`. Timers do not follow the wall clock, so a long sleep is taken in parts.
pub fn until(at: Timestamp, now: Timestamp) -> Duration {
    let remaining = Duration::try_from(now.duration_until(at)).unwrap_or_default();
    remaining.min(Duration::from_secs(3600)) + Duration::from_millis(5)
}
