//! How long to wait after a failure, or for a time of day.

use std::time::Duration;

use jiff::Timestamp;

/// `first`, doubled for each earlier failure, up to `longest`.
pub fn doubled(earlier_failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << earlier_failures.min(20)).min(longest)
}

/// [`doubled`], shortened by up to a quarter at random, so that many tasks do not retry at the same moment.
pub fn delay(earlier_failures: u32, first: Duration, longest: Duration) -> Duration {
    doubled(earlier_failures, first, longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}

/// How long to sleep for something that is due `at`. Timers do not follow changes of the wall clock, so this is at most
/// about an hour, and the caller then checks again.
pub fn until(at: Timestamp, now: Timestamp) -> Duration {
    let remaining = Duration::try_from(now.duration_until(at)).unwrap_or_default();
    remaining.min(Duration::from_secs(3600)) + Duration::from_millis(5)
}
