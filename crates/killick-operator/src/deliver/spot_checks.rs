//! Which writes ask for the stored data in their reply. Nothing else shows that a mutating webhook has changed it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Data up to this size costs the API server little more than the metadata, which every reply has.
const SMALL: usize = 16 << 10;
/// Of larger copies, this many are checked at first, and then one in this many.
const SAMPLE: usize = 16;

/// For all copies of one content.
#[derive(Default)]
pub(super) struct SpotChecks {
    writes: AtomicUsize,
    has_found_a_change: AtomicBool,
}

impl SpotChecks {
    /// Whether to check the next write, whose data has this size.
    pub(super) fn is_due(&self, size: usize) -> bool {
        let earlier = self.writes.fetch_add(1, Relaxed);
        size <= SMALL || earlier < SAMPLE || earlier.is_multiple_of(SAMPLE) || self.has_found_a_change.load(Relaxed)
    }

    /// From now on every write is checked.
    pub(super) fn found_a_change(&self) {
        self.has_found_a_change.store(true, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_copies_are_all_checked_and_large_ones_sampled_until_one_was_changed() {
        let checked = |checks: &SpotChecks, size| (0..1600).filter(|_| checks.is_due(size)).count();
        assert_eq!(checked(&SpotChecks::default(), SMALL), 1600);
        let large = SpotChecks::default();
        assert_eq!(checked(&large, SMALL + 1), 16 + 99);
        large.found_a_change();
        assert_eq!(checked(&large, SMALL + 1), 1600);
    }
}
