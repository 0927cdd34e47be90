//! Tests of the record, chiefly as a state machine: two sources are edited and broken at random while time passes.

use std::time::Duration;

use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::{ClusterBundleSpec, reasons};
use killick_pki::{Bundle, Certificate};
use serde_json::json;

use super::origins::{self, Given, Origin};
use super::plan::Facts;
use super::record::{Record, stored};
use super::sources::Gathered;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const KEEP: Duration = Duration::from_secs(5);

fn spec() -> ClusterBundleSpec {
    let spec = json!({"sources": [], "keepRemovedFor": "5s", "target": {"configMap": [{"key": "ca.pem"}]}});
    serde_json::from_value(spec).unwrap()
}

/// A source that is `None` is broken.
fn gathered(sources: &[Option<Bundle>], rejected: &Bundle) -> Gathered {
    let mut gathered = Gathered { rejected: rejected.clone(), ..Gathered::default() };
    for (index, certificates) in sources.iter().enumerate() {
        let source = index.to_string();
        gathered.is_whole.insert(source.clone(), certificates.is_some());
        match certificates.clone() {
            Some(certificates) => {
                drop(gathered.origins.insert(Origin::new(index, "ca"), Given { source, certificates }));
            }
            None => gathered.problem = Some(Problem::new(reasons::INVALID_SOURCE, "")),
        }
    }
    gathered
}

#[test]
fn a_stopped_bundle_gains_only_replacements_and_loses_exactly_what_is_due() {
    let all: Vec<Certificate> = killick_pki::default_roots().iter().take(6).cloned().collect();
    let (spec, mut removals_while_stopped) = (spec(), 0);
    for seed in 0..60 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let some =
            |rng: &mut fastrand::Rng, odds| all.iter().filter(|_| rng.u8(..odds) == 0).cloned().collect::<Bundle>();
        let (mut record, mut now) = (Record::default(), Timestamp::UNIX_EPOCH);
        let mut sources = [Some(some(rng, 3)), Some(some(rng, 3))];
        // For each certificate, the time at which it was first found missing from every source.
        let mut absent_since = std::collections::BTreeMap::new();
        for _ in 0..40 {
            now += Duration::from_secs(rng.u64(..4));
            let edited = rng.usize(..2);
            sources[edited] = (rng.u8(..4) > 0).then(|| some(rng, 3));
            let (rejected, is_too_large) = (some(rng, 30), rng.u8(..5) == 0);
            let gathered = gathered(&sources, &rejected);
            let facts = Facts { uid: "a", spec: &spec, gathered: &gathered, record: &record, now };
            let current = facts.current().ok().filter(|_| gathered.problem.is_none() && !is_too_large);
            let is_stopped = current.is_none();
            let replacement = facts.replacement().filter(|_| is_stopped && !is_too_large);
            let adds = !is_stopped || replacement.is_some();
            let Some(composed) = current.or(replacement).or_else(|| facts.last_good()) else { continue };

            let before = record.certificates();
            for certificate in &all {
                let (was, is) = (before.contains(certificate), composed.bundle.contains(certificate));
                let is_given = sources.iter().flatten().any(|source| source.contains(certificate));
                let by_broken_source = |(index, source): (usize, &Option<Bundle>)| {
                    let given = record.present.get(&Origin::new(index, "ca"));
                    source.is_none() && given.is_some_and(|given| given.certificates.contains(certificate))
                };
                let is_wanted = is_given || sources.iter().enumerate().any(by_broken_source);
                if is_wanted || !was {
                    absent_since.remove(certificate);
                }
                let is_due = !is_wanted && was && now >= *absent_since.entry(certificate).or_insert(now) + KEEP;
                let expected = !rejected.contains(certificate) && if was { !is_due } else { is_given && adds };
                // A bundle is never empty, so a certificate that is due for removal may stay if all the others have
                // left the sources too.
                let is_last = is_due
                    && composed
                        .bundle
                        .iter()
                        .all(|it| absent_since.contains_key(it) || record.removed.contains_key(it));
                assert!(
                    is == expected || (is && is_stopped && is_last && !rejected.contains(certificate)),
                    "seed {seed}"
                );
                removals_while_stopped += usize::from(is_stopped && is_due && !is);
            }
            let present =
                |record: &Record| origins::each(&record.present).map(|(_, it)| it.clone()).collect::<Bundle>();
            let gives_up = present(&record).iter().any(|it| !present(&composed.record).contains(it));
            let is_delivered = |it| composed.bundle.contains(it) || rejected.contains(it);
            if is_stopped && !is_too_large {
                assert!(
                    if gives_up { sources.iter().flatten().flatten().all(is_delivered) } else { !adds },
                    "seed {seed}"
                );
            }
            record = stored::decode(&stored::encode(&composed.record)).unwrap();
            assert_eq!(record, composed.record, "seed {seed}");
        }
    }
    assert!(removals_while_stopped > 50, "{removals_while_stopped}");
}

#[test]
fn a_record_that_is_too_large_for_a_config_map_is_packed() {
    let gathered = gathered(&vec![Some(killick_pki::default_roots()); 120], &Bundle::default());
    let facts =
        Facts { uid: "a", spec: &spec(), gathered: &gathered, record: &Record::default(), now: Timestamp::UNIX_EPOCH };
    let record = facts.current().unwrap().record;
    let body = stored::encode(&record);
    assert!(body.text.is_empty() && body.entries().map(|(_, value)| value.len()).sum::<usize>() < 1 << 20);
    assert_eq!(stored::decode(&body).unwrap(), record);
}

#[test]
fn a_record_keeps_its_stored_name_and_shares_it_with_no_other_owner() {
    let name = |kind, namespace: &str| {
        let manifest = json!({"metadata": {"name": "roots"}});
        stored::name(&OwnerObject::from_manifest(kind, &manifest, namespace).unwrap().owner)
    };
    assert_eq!(name(OwnerKind::ClusterBundle, "a"), "killick-retained-a4e3c20a327766600f2e");
    assert_eq!(name(OwnerKind::TrustManagerBundle, "a"), "killick-retained-b9645db9f259be69ab9e");
    assert_ne!(name(OwnerKind::SyncedSecret, "a"), name(OwnerKind::SyncedSecret, "b"));
}

#[test]
fn a_bundle_that_cannot_fit_is_refused_before_it_is_encoded() {
    let keys = |count: usize| -> Vec<killick_api::BundleKey> {
        let key = |number| serde_json::from_value(serde_json::json!({"key": format!("{number}.p12")})).unwrap();
        (0..count).map(key).collect()
    };
    let encode = |count| super::plan::body(crate::DataKind::Secret, &keys(count), &killick_pki::default_roots());
    assert!(encode(2).is_ok());
    assert_eq!(encode(16).err().unwrap().reason, reasons::OUTPUT_TOO_LARGE);
}
