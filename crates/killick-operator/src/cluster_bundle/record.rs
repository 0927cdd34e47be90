//! Which certificates the sources have held, and when each left them.
//!
//! With `keepRemovedFor` this is a ConfigMap in the operator's namespace, and a stored format: see `docs/bundles.md`.
//! It lists the present certificates too, or one that leaves while the operator is down could not be kept.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use killick_pki::{Bundle, Certificate};

use crate::object::Body;

const CERTIFICATES: &str = "certificates.pem";
const REMOVED: &str = "removed.json";

/// The time is `None` while a source has the certificate.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record(BTreeMap<Certificate, Option<Timestamp>>);

/// A bundle's name may be as long as a ConfigMap's, so it cannot be part of this one.
pub(super) fn name(bundle: &str) -> String {
    format!("killick-retained-{:.20}", killick_pki::sha256_hex(bundle.as_bytes()))
}

impl Record {
    /// What is left at `now`, when the sources hold `present`. `may_stay` can rule out one that has left.
    pub(super) fn advance(
        &self,
        present: &Bundle,
        keep: Duration,
        now: Timestamp,
        may_stay: &dyn Fn(&Certificate) -> bool,
    ) -> Self {
        // Status shows whole seconds, and a certificate must never go early.
        let left_at = now.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil)).unwrap_or(now);
        let left = self.0.iter().map(|(certificate, since)| (certificate, since.unwrap_or(left_at)));
        let kept =
            left.filter(|(certificate, since)| !keep.is_zero() && now < end(*since, keep) && may_stay(certificate));
        let kept = kept.map(|(certificate, since)| (certificate.clone(), Some(since)));
        Self(kept.chain(present.iter().map(|certificate| (certificate.clone(), None))).collect())
    }

    /// The certificates that have left, and until when each stays.
    pub(super) fn retained(&self, keep: Duration) -> impl Iterator<Item = (&Certificate, Timestamp)> {
        self.0.iter().filter_map(move |(certificate, since)| Some((certificate, end((*since)?, keep))))
    }

    pub(super) fn encode(&self) -> Body {
        let removed = self.0.iter().filter_map(|(certificate, since)| Some((certificate.fingerprint(), (*since)?)));
        let removed = serde_json::json!(removed.collect::<BTreeMap<_, _>>());
        let pem = self.0.keys().cloned().collect::<Bundle>().pem();
        Body { text: [(CERTIFICATES.into(), pem), (REMOVED.into(), removed.to_string())].into(), ..Body::default() }
    }

    /// Adds what a stored record knows and this one does not.
    pub(super) fn load(&mut self, stored: &Body) -> Result<(), String> {
        let text = |key: &str| stored.text.get(key).ok_or_else(|| format!("it has no key {key}"));
        let removed: BTreeMap<String, Timestamp> =
            serde_json::from_str(text(REMOVED)?).map_err(|error| format!("key {REMOVED}: {error}"))?;
        if !text(CERTIFICATES)?.is_empty() {
            let reading = killick_pki::read(text(CERTIFICATES)?.as_bytes());
            for certificate in reading.map_err(|error| format!("key {CERTIFICATES}: {error}"))?.certificates {
                let since = removed.get(&certificate.fingerprint()).copied();
                self.0.entry(certificate).or_insert(since);
            }
        }
        Ok(())
    }
}

fn end(since: Timestamp, keep: Duration) -> Timestamp {
    since.checked_add(keep).unwrap_or(Timestamp::MAX)
}
