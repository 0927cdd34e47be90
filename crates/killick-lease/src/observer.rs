//! The decision: may this replica write its name into the Lease?

use std::time::Duration;

use k8s_openapi::api::coordination::v1::LeaseSpec;
use tokio::time::Instant;

/// `leaseDurationSeconds`: how long other replicas wait to take over, after the last change to the Lease that they saw.
pub(crate) const LEASE_SECONDS: i32 = 15;

/// Remembers the last state of the Lease, and when it was first seen.
#[derive(Debug, Default)]
pub(crate) struct Observer {
    last: Option<(LeaseSpec, Instant)>,
}

impl Observer {
    /// Whether `identity` may take or renew the Lease, given a read that has just returned. `read` is `None` if there
    /// is no Lease.
    ///
    /// Deleting a Lease does not stop its holder, so the last one seen still counts until it expires.
    pub(crate) fn may_claim(&mut self, identity: &str, read: Option<&LeaseSpec>, now: Instant) -> bool {
        if let Some(read) = read
            && self.last.as_ref().is_none_or(|(last, _)| last != read)
        {
            self.last = Some((read.clone(), now));
        }
        let Some((spec, since)) = &self.last else { return true };
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let seconds = spec.lease_duration_seconds.unwrap_or(LEASE_SECONDS).unsigned_abs();
        holder.is_empty() || holder == identity || now.duration_since(*since) >= Duration::from_secs(seconds.into())
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;

    use super::*;

    fn held(holder: &str, renewed: i64) -> LeaseSpec {
        LeaseSpec {
            holder_identity: Some(holder.into()),
            lease_duration_seconds: Some(LEASE_SECONDS),
            renew_time: Some(MicroTime(jiff::Timestamp::from_second(renewed).unwrap())),
            ..LeaseSpec::default()
        }
    }

    /// The verdict on each of a series of reads, made at the given seconds.
    fn verdicts(reads: &[(u64, Option<LeaseSpec>)]) -> Vec<bool> {
        let (mut observer, start) = (Observer::default(), Instant::now());
        reads
            .iter()
            .map(|(at, read)| observer.may_claim("me", read.as_ref(), start + Duration::from_secs(*at)))
            .collect()
    }

    #[test]
    fn an_absent_released_or_own_lease_is_claimed_at_once() {
        assert_eq!(verdicts(&[(0, None), (0, Some(held("", 1))), (0, Some(held("me", 2)))]), [true; 3]);
    }

    #[test]
    fn expiry_counts_from_the_last_change_seen_and_not_from_the_holders_clock() {
        let reads = [(0, 1), (14, 2), (28, 2), (29, 2)].map(|(at, renewed)| (at, Some(held("other", renewed))));
        assert_eq!(verdicts(&reads), [false, false, false, true]);
    }

    #[test]
    fn deleting_the_lease_does_not_make_a_second_leader() {
        assert_eq!(verdicts(&[(0, Some(held("other", 1))), (1, None), (15, None)]), [false, false, true]);
    }
}
