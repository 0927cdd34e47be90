//! How long certificates last, and how long a rotation waits.

use std::time::Duration;

const HOUR: u64 = 3600;
/// A certificate's validity is in whole seconds, so a shorter-lived one could be due for renewal as soon as it is
/// issued.
const SHORTEST: Duration = Duration::from_secs(3);
const LONGEST: Duration = Duration::from_secs(876_000 * HOUR);

/// The lifetimes of the leaf and the CA, and a rotation's two waits, settle and drain. The defaults are 90 days, 3
/// years, 15 minutes and 15 minutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetimes {
    certificate: Duration,
    authority: Duration,
    settle: Duration,
    drain: Duration,
}

impl Lifetimes {
    /// Checks that a renewal, which starts when a third of a lifetime is left, has time to finish.
    pub fn new(
        certificate: Duration,
        authority: Duration,
        settle: Duration,
        drain: Duration,
    ) -> Result<Self, LifetimesError> {
        if ![certificate, authority].iter().all(|lifetime| (SHORTEST..=LONGEST).contains(lifetime)) {
            Err(LifetimesError::OutOfRange)
        } else if certificate / 3 <= drain {
            Err(LifetimesError::CertificateTooShort)
        } else if authority / 3 <= settle.saturating_add(drain) {
            Err(LifetimesError::AuthorityTooShort)
        } else {
            Ok(Self { certificate, authority, settle, drain })
        }
    }

    /// How long a leaf is valid.
    pub fn certificate(&self) -> Duration {
        self.certificate
    }

    /// How long a CA is valid.
    pub fn authority(&self) -> Duration {
        self.authority
    }

    /// The longest that an API server takes to use a new `caBundle`.
    pub fn settle(&self) -> Duration {
        self.settle
    }

    /// The longest that a pod takes to serve a new leaf.
    pub fn drain(&self) -> Duration {
        self.drain
    }

    /// How long before the old CA expires the switch to the next CA is forced. `left` is how long the old CA had left
    /// when the next was added. The margin is `drain`, shortened in proportion if `left` is less than `settle + drain`.
    pub(super) fn margin(&self, left: Duration) -> Duration {
        let both = self.settle + self.drain;
        if left >= both { self.drain } else { left.mul_f64(self.drain.div_duration_f64(both)) }
    }
}

impl Default for Lifetimes {
    fn default() -> Self {
        Self {
            certificate: Duration::from_secs(2160 * HOUR),
            authority: Duration::from_secs(26_280 * HOUR),
            settle: Duration::from_secs(900),
            drain: Duration::from_secs(900),
        }
    }
}

/// Why [`Lifetimes::new`] refused the durations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LifetimesError {
    /// A lifetime is below 3 seconds or above 100 years.
    #[error("the certificate and authority lifetimes must each be between 3s and 876000h")]
    OutOfRange,
    /// A pod could still serve a leaf when it expires.
    #[error("the certificate lifetime must be more than 3 times drain, or pods could serve an expired certificate")]
    CertificateTooShort,
    /// A CA could expire before its rotation ends.
    #[error("the authority lifetime must be more than 3 times settle plus drain, or a CA could expire mid-rotation")]
    AuthorityTooShort,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lifetimes_with_no_room_are_refused() {
        let check = |seconds: [u64; 4]| {
            let [certificate, authority, settle, drain] = seconds.map(Duration::from_secs);
            Lifetimes::new(certificate, authority, settle, drain).err()
        };
        assert_eq!(check([7, 13, 2, 2]), None);
        assert_eq!(check([6, 13, 2, 2]), Some(LifetimesError::CertificateTooShort));
        assert_eq!(check([7, 12, 2, 2]), Some(LifetimesError::AuthorityTooShort));
        assert_eq!(check([7, 13, u64::MAX, 2]), Some(LifetimesError::AuthorityTooShort));
        assert_eq!(check([2, 13, 0, 0]), Some(LifetimesError::OutOfRange));
        assert_eq!(check([7, u64::MAX, 2, 2]), Some(LifetimesError::OutOfRange));
    }
}
