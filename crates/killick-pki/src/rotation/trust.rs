//! What a `caBundle` should hold: the CAs that are wanted, and for a while those that they replace.
//!
//! Once a target asks for another certificate's CA, no Secret knows of the CA that it had. So the bundle itself records
//! since when each such CA is on its way out, in a line before it that readers of PEM pass over.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::certificates;
use crate::{Bundle, Certificate};

/// Clusters hold this line, so it never changes. An RFC 3339 time follows.
const MARK: &str = "# killick: outgoing since ";
/// A source that keeps changing must not grow a bundle until its object cannot be written. This counts DER, and the
/// oldest CAs go first.
const MOST_OUTGOING_BYTES: usize = 128 << 10;

/// The CAs that a source wants in its targets.
pub struct Trust {
    pub(super) wanted: Bundle,
    pub(super) drain: Duration,
    pub(super) source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// An authority. It has drained each CA of its own before it drops it.
    Authority,
    /// An authority that is taking over. Pods may still serve a leaf from any CA that a target has.
    TakingOver,
    /// A `ca.crt` that something else writes, and changes with no notice.
    Supplied,
}

/// What to put in one `caBundle`.
#[derive(Debug)]
pub struct Injection {
    /// The field's bytes. They start with a wanted CA.
    pub bundle: Vec<u8>,
    /// When the first outgoing CA is due to go.
    pub next_drop: Option<Timestamp>,
    /// Whether a CA becomes outgoing with this.
    pub begins_overlap: bool,
    /// Whether it takes out every CA that worked, so that calls fail until Pods serve a leaf from a wanted one.
    pub replaces_all: bool,
}

impl Trust {
    /// For the `ca.crt` of a certificate that killick does not issue.
    pub fn supplied(wanted: Bundle, drain: Duration) -> Self {
        Self { wanted, drain, source: Source::Supplied }
    }

    /// The CAs that every target is to have.
    pub fn wanted(&self) -> &Bundle {
        &self.wanted
    }

    /// For how long an outgoing CA stays.
    pub fn drain(&self) -> Duration {
        self.drain
    }

    /// `is_killicks` says that killick wrote `current`. What anyone else wrote may be tampering, and gets no grace.
    pub fn injection(&self, current: &[u8], is_killicks: bool, now: Timestamp) -> Injection {
        let (settled, mut outgoing) = parse(current);
        let works = |ca: &Certificate| now < ca.not_after();
        let worked: Bundle = settled.iter().chain(outgoing.keys()).filter(|ca| works(ca)).cloned().collect();
        let is_drained = self.source == Source::Authority && settled.iter().any(|ca| self.wanted.contains(ca));
        let leaving: Bundle = settled.into_iter().filter(|ca| !is_drained && !self.wanted.contains(ca)).collect();
        outgoing.extend(leaving.iter().map(|ca| (ca.clone(), now)));

        let end = |since: Timestamp| since.checked_add(self.drain).unwrap_or(Timestamp::MAX);
        let is_held = self.source == Source::TakingOver;
        // A time that is ahead, from a fast clock, would lengthen the wait.
        let mut kept: Vec<_> = outgoing.into_iter().map(|(ca, since)| (since.min(now), ca)).collect();
        kept.retain(|(since, ca)| {
            !self.wanted.contains(ca) && (is_held || (is_killicks && works(ca) && now < end(*since)))
        });
        kept.sort_by_key(|(since, _)| std::cmp::Reverse(*since));
        let mut bytes = 0;
        kept.retain(|(_, ca)| {
            bytes += ca.der().len();
            is_held || bytes <= MOST_OUTGOING_BYTES
        });

        let marked = kept.iter().map(|(since, ca)| format!("{MARK}{since}\n{}", ca.pem()));
        let mut staying = self.wanted.iter().chain(kept.iter().map(|(_, ca)| ca));
        let mut bundle = std::iter::once(self.wanted.pem()).chain(marked).collect::<String>().into_bytes();
        // Another injector leaves the very bytes that are wanted. Only a write that changes them makes the field
        // killick's, and without that the first change of CA would get no overlap.
        let is_taken_over = current.strip_suffix(b"\n") == Some(&bundle) || (!is_killicks && current == bundle);
        if self.source == Source::Supplied && is_taken_over {
            bundle.push(b'\n');
        }
        Injection {
            bundle,
            next_drop: kept.last().filter(|_| !is_held).map(|(since, _)| end(*since)),
            begins_overlap: !is_held && kept.iter().any(|(_, ca)| leaving.contains(ca)),
            replaces_all: !worked.is_empty() && !staying.any(|ca| worked.contains(ca)),
        }
    }
}

/// The CAs with no mark, and the outgoing ones with their times.
fn parse(bundle: &[u8]) -> (Bundle, BTreeMap<Certificate, Timestamp>) {
    let Ok(text) = str::from_utf8(bundle) else { return (certificates(bundle), BTreeMap::new()) };
    let mut parts = text.split(MARK);
    let settled = certificates(parts.next().unwrap_or_default().as_bytes());
    let marked = parts.filter_map(|part| part.split_once('\n')).flat_map(|(since, pem)| {
        let since = since.trim().parse().unwrap_or(Timestamp::MIN);
        certificates::<Vec<_>>(pem.as_bytes()).into_iter().map(move |ca| (ca, since))
    });
    (settled, marked.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::issue::Keyed;
    use crate::rotation::requests;

    const DRAIN: i64 = 10;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    fn ca() -> Certificate {
        Keyed::new_ca(&requests::ca(Duration::from_hours(1)), at(0)).unwrap().certificate
    }

    fn trust(source: Source, wanted: &[&Certificate]) -> Trust {
        let drain = Duration::from_secs(DRAIN.unsigned_abs());
        Trust { wanted: wanted.iter().copied().cloned().collect(), drain, source }
    }

    #[test]
    fn the_stored_mark_keeps_its_meaning() {
        let (old, new) = (ca(), ca());
        let stored = format!("{}# killick: outgoing since 2027-01-15T08:00:00Z\n{}", new.pem(), old.pem());
        let trust = trust(Source::Authority, &[&new]);
        let first = trust.injection(old.pem().as_bytes(), true, at(0));
        assert!(first.bundle == stored.as_bytes() && first.begins_overlap && !first.replaces_all);
        let later = trust.injection(stored.as_bytes(), true, at(DRAIN - 1));
        assert!(later.bundle == stored.as_bytes() && !later.begins_overlap && later.next_drop == Some(at(DRAIN)));
        assert_eq!(trust.injection(stored.as_bytes(), true, at(DRAIN)).bundle, new.pem().as_bytes());
        assert_eq!(crate::ca_bundle::judge(stored.as_bytes(), at(0)), []);
    }

    #[test]
    fn a_strangers_ca_and_a_drained_one_go_at_once() {
        let (old, new) = (ca(), ca());
        let trust = trust(Source::Authority, &[&new]);
        for forged in [old.pem(), format!("{MARK}{}\n{}", at(0), old.pem())] {
            let injection = trust.injection(forged.as_bytes(), false, at(0));
            assert!(injection.bundle == new.pem().as_bytes() && injection.replaces_all);
        }
        assert_eq!(trust.injection((old.pem() + &new.pem()).as_bytes(), true, at(0)).bundle, new.pem().as_bytes());
    }

    #[test]
    fn what_another_injector_left_is_changed_once() {
        let ca = ca();
        let trust = trust(Source::Supplied, &[&ca]);
        let taken = trust.injection(ca.pem().as_bytes(), false, at(0)).bundle;
        assert_eq!(taken, format!("{}\n", ca.pem()).as_bytes());
        assert!([true, false].iter().all(|is_killicks| trust.injection(&taken, *is_killicks, at(0)).bundle == taken));
    }

    #[test]
    fn a_source_that_keeps_changing_cannot_grow_a_bundle_for_ever() {
        let old: Bundle = (0..400).map(|_| ca()).collect();
        let injection = trust(Source::Supplied, &[&ca()]).injection(old.pem().as_bytes(), true, at(0));
        assert!((200..400).contains(&certificates::<Bundle>(&injection.bundle).len()));
    }

    #[test]
    fn through_any_moves_a_ca_stays_for_the_drain_after_it_was_wanted_and_no_longer() {
        let (cas, mut rng) = ([(); 4].map(|()| ca()), fastrand::Rng::with_seed(20));
        let (mut bundle, mut now, mut left_at) = (Vec::new(), 0, [Some(-DRAIN); 4]);
        for _ in 0..300 {
            let (chosen, source) =
                (rng.usize(..4), [Source::Authority, Source::TakingOver, Source::Supplied][rng.usize(..3)]);
            now += rng.i64(0..6);
            left_at.iter_mut().for_each(|at| *at = at.or(Some(now)));
            left_at[chosen] = None;
            let trust = trust(source, &[&cas[chosen]]);
            bundle = trust.injection(&bundle, true, at(now)).bundle;
            assert_eq!(trust.injection(&bundle, true, at(now)).bundle, bundle);
            for (ca, left_at) in cas.iter().zip(left_at) {
                let (is_due, is_there) =
                    (left_at.is_none_or(|at| now < at + DRAIN), certificates::<Bundle>(&bundle).contains(ca));
                assert!(is_there == is_due || (is_there && source == Source::TakingOver), "at {now}");
            }
        }
    }
}
