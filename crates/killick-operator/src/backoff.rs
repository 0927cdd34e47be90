//! How long to wait after a failure.

use std::time::Duration;

/// Doubles from `first` up to `longest`, less up to a quarter so that many waiters do not return together.
pub(crate) fn delay(earlier_failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << earlier_failures.min(20)).min(longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}
