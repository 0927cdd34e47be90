//! The decisions under seeded sequences of edits, losses, requests and passing time.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use jiff::Timestamp;
use killick_api::reasons;
use killick_pki::Certificate;
use serde_json::{Value, json};

use super::decide::{Held, Situation, decide};
use super::draft::previous;
use super::issuer::Issuer;
use super::job::Job;
use super::recipe::Recipe;
use super::record::Record;
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Key};
use crate::model::problem::Problem;

const MINUTE: Duration = Duration::from_mins(1);

/// A GeneratedSecret and its Secret.
#[derive(Default)]
struct Generated {
    spec: Value,
    request: Option<String>,
    noted: Option<Record>,
    held: Held,
}

impl Generated {
    fn new(spec: Value) -> Self {
        Self { spec, ..Self::default() }
    }

    /// Writes what is due, and checks that nothing is due afterwards, even if a kill has kept the record off the object.
    fn reconcile(&mut self, issuer: Option<&Body>, now: Timestamp) -> Result<(), Problem> {
        let key = Key::new(DataKind::Secret, &Location::from_stored("shop"), "it");
        let situation = Situation {
            recipe: Recipe::new(&serde_json::from_value(self.spec.clone()).expect("the spec is valid"), "it"),
            noted: self.noted.clone(),
            request: self.request.clone(),
            issuer: issuer.map(|it| Issuer::read(&key, Some(it), false, now)).transpose()?,
            key,
            now,
        };
        let mut draft = decide(&situation, self.held.clone())?;
        draft.body.binary.extend(Job::run_all(&draft.jobs, Vec::new(), now)?);
        self.noted = Some(draft.record.for_owner("it"));
        self.held = Held { body: draft.body, record: Some(draft.record), is_its_work: true };
        let next = decide(&situation, self.held.clone()).expect("what was written is valid");
        assert!(next.jobs.is_empty() && next.body == self.held.body, "the write has not settled it");
        assert_eq!(Some(next.record), self.held.record);
        Ok(())
    }
}

fn start() -> Timestamp {
    "2030-01-01T00:00:00Z".parse().expect("it is a time")
}

#[test]
fn a_value_changes_only_when_asked_or_due_and_a_lost_one_is_not_replaced() {
    let (mut losses, mut rotations) = (0, 0);
    for seed in 0..200 {
        let (mut rng, mut now) = (fastrand::Rng::with_seed(seed), start());
        let (mut it, mut wanted, mut generated) = (Generated::default(), BTreeSet::from(["a"]), BTreeSet::new());
        let (mut backup, mut rotated_at, mut requests, mut is_asked) = (None, now, vec![], false);
        for step in 0..40 {
            let values = Value::from_iter(wanted.iter().map(|key| json!({"key": key, "password": {}})));
            it.spec = json!({"values": values, "rotateEvery": "10m"});
            let before = it.held.body.clone();
            let is_lost = wanted.iter().any(|key| generated.contains(key) && before.get(key).is_none());
            let outcome = it.reconcile(None, now).map_err(|problem| problem.reason);
            if is_lost && !is_asked {
                assert_eq!(outcome, Err(reasons::SECRET_LOST), "seed {seed}, step {step}");
                losses += 1;
            } else {
                assert_eq!(outcome, Ok(()), "seed {seed}, step {step}");
                let (after, rotates) = (&it.held.body, is_asked || now >= rotated_at + 10 * MINUTE);
                for (key, old) in ["a", "b", "c"].into_iter().filter_map(|key| Some((key, before.get(key)?))) {
                    let changes = rotates && wanted.contains(key);
                    assert_eq!(after.get(key) != Some(old), changes, "seed {seed}, step {step}: {key}");
                    assert!(!changes || after.get(&previous(key)) == Some(old), "seed {seed}, step {step}: {key}");
                }
                assert!(wanted.iter().all(|key| after.get(key).is_some()));
                generated.retain(|key: &&str| after.get(key).is_some());
                generated.extend(&wanted);
                (backup, rotated_at) = (Some(it.held.clone()), if rotates { now } else { rotated_at });
                rotations += usize::from(rotates);
            }
            let key = ["a", "b", "c"][rng.usize(..3)];
            is_asked = false;
            match rng.u8(..9) {
                0 => _ = wanted.insert(key),
                1 if key != "a" => _ = wanted.remove(key),
                2 => _ = it.held.body.binary.entry(key.into()).and_modify(|value| value.push(b'!')),
                3 => _ = it.held.body.binary.remove(key),
                4 => it.held = Held::default(),
                5 => it.held = backup.clone().unwrap_or_default(),
                6 => {
                    requests.push(step.to_string());
                    (it.request, is_asked) = (requests.last().cloned(), true);
                }
                // A rollback.
                7 if requests.len() <= 8 => it.request = rng.choice(&requests).cloned(),
                _ => now += rng.u32(..6) * MINUTE,
            }
        }
    }
    assert!(losses > 100 && rotations > 100, "{losses} losses, {rotations} rotations");
}

#[test]
fn peers_that_reload_late_trust_each_other_through_renewals_edits_and_rotations_of_the_ca() {
    let read = |body: &Body, key| killick_pki::read(body.get(key).unwrap_or_default()).expect(key).certificates;
    let issuer = json!({"secret": "ca", "settle": "5m"});
    for seed in 0..2 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut ca =
            Generated::new(json!({"certificate": {"isCA": true, "lifetime": "90m"}, "keepPreviousFor": "20m"}));
        let mut leaves = [(); 2].map(|()| Generated::new(json!({"certificate": {"lifetime": "1h", "issuer": issuer}})));
        // What either peer has had within the last three minutes: its certificate, and the CAs that it trusts.
        let mut loaded = VecDeque::<(Certificate, Vec<Certificate>)>::new();
        let (mut next_rotation, mut signers) = (rng.u32(1..70), BTreeSet::new());
        for minute in 0..240 {
            let now = start() + minute * MINUTE;
            if minute == next_rotation {
                (ca.request, next_rotation) = (Some(minute.to_string()), minute + rng.u32(7..70));
            }
            ca.reconcile(None, now).expect("a CA needs nothing");
            for (number, leaf) in (0..).zip(&mut leaves) {
                if rng.u8(..40) == 0 {
                    leaf.spec["certificate"]["dnsNames"] = json!([format!("host-{minute}")]);
                }
                // They take turns, so one of them learns of a change a minute later.
                if minute == 0 || minute % 2 == number {
                    leaf.reconcile(Some(&ca.held.body), now).expect("its issuer is valid");
                }
                loaded.push_front((read(&leaf.held.body, "tls.crt").remove(0), read(&leaf.held.body, "ca.crt")));
            }
            loaded.truncate(6);
            for ((certificate, _), (_, trusted)) in loaded.iter().flat_map(|a| loaded.iter().map(move |b| (a, b))) {
                let signer = trusted.iter().find(|it| certificate.names_as_issuer(it) && it.not_after() > now);
                assert!(signer.is_some() && certificate.not_after() > now, "seed {seed}, minute {minute}");
                signers.extend(signer.map(Certificate::identity));
            }
            assert!(loaded[0].1.len() <= 5, "seed {seed}, minute {minute}: old CAs pile up");
        }
        assert!(signers.len() >= 3, "seed {seed}: only {} CAs have signed", signers.len());
    }
}
