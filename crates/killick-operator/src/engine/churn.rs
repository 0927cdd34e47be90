//! Spaces out the plans of an owner whose inputs change all the time.

use std::time::Duration;

use tokio::time::Instant;

/// A change that comes sooner than this after the last plan goes on with the same run of changes.
const CALM: Duration = Duration::from_secs(2);
/// From this change of a run on, a plan lets the last delivery end first. Otherwise there would be no moment at which
/// every copy holds one version, and `Ready` would come and go.
const PATIENT_FROM: u32 = 3;
/// From this one on, plans are also `GAP` apart, which still lets a change arrive within a second.
const SPACED_FROM: u32 = 10;
const GAP: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Churn {
    planned_at: Option<Instant>,
    run: u32,
    is_changed: bool,
}

impl Churn {
    pub(super) fn planned(&mut self, now: Instant) {
        (self.planned_at, self.is_changed) = (Some(now), false);
    }

    /// Takes a change to an input. Returns whether to plan at once.
    pub(super) fn change(&mut self, now: Instant) -> bool {
        if !std::mem::replace(&mut self.is_changed, true) {
            self.run = if self.planned_at.is_some_and(|at| now < at + CALM) { self.run.saturating_add(1) } else { 1 };
        }
        self.run < PATIENT_FROM
    }

    /// When to plan for a change that waits. While a delivery is under way, `behind_at` is how long to wait for it.
    pub(super) fn due(&self, behind_at: Option<Instant>) -> Option<Instant> {
        let gap = if self.run < SPACED_FROM { Duration::ZERO } else { GAP };
        self.planned_at.filter(|_| self.is_changed).map(|at| behind_at.unwrap_or(at).max(at + gap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_of_changes_is_spaced_out_and_one_after_a_calm_is_planned_at_once() {
        let (mut churn, mut now) = (Churn::default(), Instant::now());
        for change in 1..100 {
            churn.planned(now);
            assert_eq!(churn.due(None), None);
            assert_eq!(churn.change(now), change < PATIENT_FROM);
            assert_eq!(churn.due(Some(now + GAP * 3)), Some(now + GAP * 3));
            let due = churn.due(None).unwrap();
            assert_eq!(due - now, if change < SPACED_FROM { Duration::ZERO } else { GAP });
            now = due;
        }
        churn.planned(now);
        assert!(churn.change(now + CALM));
    }
}
