//! A simulated cluster around the step: replicas that race, stall and die, with skewed clocks, and API servers and
//! pods that lag. The schedule follows from a seed.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::Bundle;
use crate::issue::{Keyed, parsed};

const HOST: &str = "hook.team.svc";
/// In seconds, and one tick is one second. `SETTLE` and `DRAIN` each exceed `LAG` plus the largest difference between
/// two clocks, `2 * SKEW`.
const SETTLE: i64 = 30;
const DRAIN: i64 = 30;
const LAG: i64 = 20;
const SKEW: i64 = 4;

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.unsigned_abs())
}

fn policy(settle: i64, drain: i64) -> Policy {
    Policy::new(&[HOST.into()], Lifetimes::new(seconds(300), seconds(900), seconds(settle), seconds(drain)).unwrap())
}

/// Every version of an object, with the time of its write. The number of versions is its resourceVersion.
struct Versions<T>(Vec<(Timestamp, T)>);

impl<T: Clone> Versions<T> {
    fn latest(&self) -> &T {
        &self.0[self.0.len() - 1].1
    }

    fn read(&self) -> (usize, T) {
        (self.0.len(), self.latest().clone())
    }

    fn swap(&mut self, version: usize, now: Timestamp, value: T) -> bool {
        (version == self.0.len()).then(|| self.0.push((now, value))).is_some()
    }

    /// Every version that a reader up to [`LAG`] behind may hold.
    fn held(&self, now: Timestamp) -> &[(Timestamp, T)] {
        &self.0[self.0.iter().rposition(|(since, _)| *since <= now - seconds(LAG)).unwrap_or(0)..]
    }
}

/// One request of a replica. Anything may happen between two of them.
enum Request {
    ReadTarget(usize),
    ReadServing,
    ReadAuthority,
    Inject(usize, Vec<u8>),
    Write(Change, Write, Option<Exception>),
}

#[derive(Default)]
struct Replica {
    skew: SignedDuration,
    requests: VecDeque<Request>,
    targets: Vec<(usize, Vec<u8>)>,
    serving: (usize, Serving),
    authority_version: usize,
}

struct Cluster {
    now: Timestamp,
    policy: Policy,
    authority: Versions<BTreeMap<&'static str, Vec<u8>>>,
    serving: Versions<Serving>,
    targets: Vec<Versions<Vec<u8>>>,
    unwritable: Option<usize>,
    changes: Vec<Change>,
    exceptions: Vec<Exception>,
    /// What `verifies` has answered, since signatures are slow in a debug build.
    verdicts: BTreeMap<(Vec<u8>, Vec<u8>), Option<Timestamp>>,
}

impl Cluster {
    /// With `foreign`, a webhook whose leaf and bundle another tool made, and whose serving Secret that function edits.
    /// With `None`, a new webhook.
    fn new(policy: Policy, foreign: Option<fn(Serving) -> Serving>) -> Self {
        let now: Timestamp = "2030-01-01T00:00:00Z".parse().unwrap();
        let ca = Keyed::new_ca(&requests::ca(seconds(9000)), now).unwrap();
        let bundle = Bundle::from_iter([ca.certificate.clone()]);
        let serving = Serving::new(ca.new_leaf(&requests::leaf(&[HOST.into()], seconds(9000)), now).unwrap(), &bundle);
        let (serving, bundle) = foreign.map(|edit| (edit(serving), bundle.pem().into_bytes())).unwrap_or_default();
        Self {
            now,
            policy,
            authority: Versions(vec![(now, BTreeMap::new())]),
            serving: Versions(vec![(now, serving)]),
            targets: (0..2).map(|_| Versions(vec![(now, bundle.clone())])).collect(),
            unwritable: None,
            changes: Vec::new(),
            exceptions: Vec::new(),
            verdicts: BTreeMap::new(),
        }
    }

    fn stored(&self) -> Option<Authority> {
        Authority::from_data(|key| self.authority.latest().get(key).map(Vec::as_slice)).unwrap()
    }

    fn serve(&mut self, replica: &mut Replica) {
        match replica.requests.pop_front() {
            None => {
                replica.targets.clear();
                replica.requests.extend((0..self.targets.len()).map(Request::ReadTarget));
                replica.requests.extend([Request::ReadServing, Request::ReadAuthority]);
            }
            Some(Request::ReadTarget(index)) => replica.targets.push(self.targets[index].read()),
            Some(Request::ReadServing) => replica.serving = self.serving.read(),
            Some(Request::ReadAuthority) => self.decide(replica),
            Some(Request::Inject(index, bundle)) => {
                if self.unwritable != Some(index) {
                    self.targets[index].swap(replica.targets[index].0, self.now, bundle);
                }
            }
            Some(Request::Write(change, write, exception)) => {
                let landed = match write {
                    Write::Authority(new) => self.authority.swap(replica.authority_version, self.now, new.data()),
                    Write::Serving(new) => self.serving.swap(replica.serving.0, self.now, new),
                };
                if landed {
                    self.changes.push(change);
                    self.exceptions.extend(exception);
                }
            }
        }
    }

    fn decide(&self, replica: &mut Replica) {
        replica.authority_version = self.authority.0.len();
        let authority = self.stored();
        let bundles = || replica.targets.iter().map(|(_, bundle)| bundle).enumerate();
        let targets: Vec<_> =
            bundles().map(|(id, bundle)| Target::new(id.to_string(), HOST.into(), bundle.clone())).collect();
        let step =
            step(&self.policy, &targets, &replica.serving.1, authority.as_ref(), self.now + replica.skew).unwrap();
        if let Some(authority) = authority.filter(|_| !matches!(step.write, Some((_, Write::Authority(_))))) {
            let (trust, now) = (authority.trust(self.policy.lifetimes.drain()), self.now + replica.skew);
            for (index, bundle) in bundles() {
                let wanted = trust.injection(bundle, true, now).bundle;
                replica.requests.extend((wanted != *bundle).then_some(Request::Inject(index, wanted)));
            }
        }
        replica.requests.extend(step.write.map(|(change, write)| Request::Write(change, write, step.exception)));
    }

    /// Advances by `ticks`. In each, one replica with no clock skew makes every write that is due.
    fn run(&mut self, ticks: i64) {
        for _ in 0..ticks {
            let mut replica = Replica::default();
            loop {
                let before = self.writes();
                self.serve(&mut replica);
                while !replica.requests.is_empty() {
                    self.serve(&mut replica);
                }
                if self.writes() == before {
                    break;
                }
            }
            self.now += seconds(1);
        }
    }

    fn writes(&self) -> usize {
        self.changes.len() + self.targets.iter().map(|target| target.0.len()).sum::<usize>()
    }

    /// The targets through which a call can fail now.
    fn failing(&mut self) -> Vec<usize> {
        let mut failing = Vec::new();
        for (index, target) in self.targets.iter().enumerate() {
            let mut pairs = target.held(self.now).iter().flat_map(|(_, bundle)| {
                self.serving.held(self.now).iter().map(|(_, serving)| (serving.certificate().to_vec(), bundle.clone()))
            });
            let until = |(leaf, bundle): &(Vec<u8>, Vec<u8>)| verifies(leaf, bundle);
            if pairs.any(|pair| self.verdicts.entry(pair).or_insert_with_key(until).is_none_or(|end| end <= self.now)) {
                failing.push(index);
            }
        }
        failing
    }

    fn run_without_failure(&mut self, ticks: i64) {
        for _ in 0..ticks {
            self.run(1);
            assert_eq!(self.failing(), [0; 0], "after {:?}", self.changes);
        }
    }

    fn steady() -> Self {
        let mut cluster = Self::new(policy(SETTLE, DRAIN), None);
        cluster.run(LAG + 1);
        cluster
    }

    fn count(&self, change: Change) -> usize {
        self.changes.iter().filter(|made| **made == change).count()
    }

    fn phase(&self) -> Phase {
        self.stored().unwrap().phase()
    }
}

/// Until when `leaf` verifies under `bundle`. It shares no logic with the step.
fn verifies(leaf: &[u8], bundle: &[u8]) -> Option<Timestamp> {
    let leaf = certificates::<Vec<_>>(leaf).pop()?;
    let signs = |ca: &Certificate| parsed(&leaf).verify_signature(Some(parsed(ca).public_key())).is_ok();
    certificates::<Vec<_>>(bundle).into_iter().find(signs).map(|ca| ca.not_after().min(leaf.not_after()))
}

/// Runs three replicas under random faults, and returns the cluster, or how the invariant broke.
fn simulate(seed: u64, policy: Policy) -> Result<Cluster, String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut cluster = Cluster::new(policy, Some(|serving| serving));
    let mut replicas: [Replica; 3] = Default::default();
    let mut excused = [false; 2];
    let mut grace = Timestamp::MIN;
    for tick in 0..2000 {
        match random.u32(..1500) {
            0..3 => cluster.policy = cluster.policy.clone().rotating(Some(&tick.to_string())),
            3 => cluster.unwritable = Some(1),
            4..6 => cluster.unwritable = None,
            // Delete the authority, but not while a target is unwritable: the two together soon force a switch, after
            // which failures are excused and the run would check little.
            6..8 if cluster.unwritable.is_none() => {
                cluster.authority.0.push((cluster.now, BTreeMap::new()));
            }
            _ => {}
        }
        for _ in 0..random.u32(..7) {
            let replica = &mut replicas[random.usize(..3)];
            if random.u32(..40) == 0 {
                *replica = Replica { skew: SignedDuration::from_secs(random.i64(-SKEW..=SKEW)), ..Replica::default() };
            }
            cluster.serve(replica);
        }
        for exception in std::mem::take(&mut cluster.exceptions) {
            if exception != Exception::Forced {
                return Err(format!("seed {seed}, tick {tick}: {exception:?}, though a replica always ran"));
            }
            // After a forced switch, calls may fail through the unwritable target until it is repaired, and for a grace
            // period through any target, which may have only just got the new CA.
            excused[1] |= cluster.unwritable.is_some();
            grace = cluster.now + seconds(2 * LAG);
        }
        let failing = cluster.failing();
        if cluster.now >= grace {
            excused[1] &= failing.contains(&1) || cluster.unwritable.is_some();
            if failing.iter().any(|target| !excused[*target]) {
                return Err(format!("seed {seed}, tick {tick}: {failing:?} fail after {:?}", cluster.changes));
            }
        }
        cluster.now += seconds(1);
    }
    Ok(cluster)
}

#[test]
fn kills_lag_skew_and_an_unwritable_target_never_break_the_invariant() {
    let seeds = std::env::var("KILLICK_SEEDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut cluster = simulate(seed, policy(SETTLE, DRAIN)).unwrap();
        assert!(cluster.count(Change::Switch) >= 2, "seed {seed}");
        cluster.unwritable = None;
        cluster.run(2 * LAG + DRAIN);
        assert_eq!(cluster.failing(), [0; 0], "seed {seed}");
    }
}

#[test]
fn the_simulation_notices_either_wait_left_out() {
    assert!(simulate(0, policy(0, DRAIN)).is_err_and(|error| error.contains("fail after")));
    assert!(simulate(0, policy(SETTLE, 0)).is_err_and(|error| error.contains("fail after")));
}

#[test]
fn a_rotation_takes_the_same_steps_each_time_and_changes_each_target_twice() {
    use Change::*;
    let mut cluster = Cluster::steady();
    cluster.run_without_failure(700);
    assert_eq!(
        cluster.changes,
        [Create, Issue, Renew, Renew, Stage, Renew, Settle, Switch, Issue, Drain, Retire, Publish]
    );
    assert_eq!((cluster.targets[0].0.len(), cluster.exceptions), (4, vec![]));
}

#[test]
fn each_new_rotate_value_starts_one_rotation_but_not_the_first() {
    let mut cluster = Cluster::new(policy(SETTLE, DRAIN).rotating(Some("at creation")), None);
    cluster.run(LAG + 1);
    assert_eq!(cluster.count(Change::Stage), 0);
    cluster.policy = cluster.policy.clone().rotating(Some("a"));
    cluster.run_without_failure(SETTLE + 5);
    cluster.policy = cluster.policy.clone().rotating(Some("b"));
    cluster.run_without_failure(5);
    assert_eq!((cluster.phase(), cluster.count(Change::Stage)), (Phase::Draining, 1));
    cluster.run_without_failure(150);
    assert_eq!((cluster.phase(), cluster.count(Change::Stage)), (Phase::Steady, 2));
}

#[test]
fn a_target_that_appears_or_loses_the_next_ca_restarts_the_wait() {
    let mut cluster = Cluster::steady();
    cluster.policy = cluster.policy.clone().rotating(Some("now"));
    cluster.run(SETTLE - 1);
    cluster.targets.push(Versions(vec![(cluster.now, cluster.targets[0].latest().clone())]));
    cluster.run(SETTLE - 1);
    let old = cluster.targets[0].0[1].1.clone();
    cluster.targets[0].0.push((cluster.now, old));
    cluster.run_without_failure(SETTLE - 1);
    assert_eq!((cluster.phase(), cluster.count(Change::Restart)), (Phase::Settling, 2));
}

#[test]
fn an_unwritable_target_holds_the_rotation_until_just_before_the_old_ca_ends() {
    let mut cluster = Cluster::steady();
    cluster.unwritable = Some(1);
    cluster.policy = cluster.policy.clone().rotating(Some("now"));
    cluster.run_without_failure(900 - DRAIN - LAG - 2);
    assert_eq!((cluster.phase(), cluster.count(Change::Renew)), (Phase::Staged, 3));
    cluster.run(5);
    assert_eq!((cluster.failing(), cluster.exceptions), (vec![1], vec![Exception::Forced]));
}

#[test]
fn after_downtime_past_expiry_one_round_recovers() {
    for downtime in [400, 5000] {
        let mut cluster = Cluster::steady();
        cluster.now += seconds(downtime);
        cluster.run(1);
        cluster.now += seconds(LAG);
        assert_eq!((cluster.failing(), cluster.exceptions), (vec![], vec![Exception::Expired]));
    }
}

#[test]
fn an_adopted_leaf_is_left_alone_until_the_switch() {
    let mut cluster = Cluster::new(policy(SETTLE, DRAIN), Some(|serving| serving));
    let adopted = cluster.serving.latest().clone();
    assert!(step(&cluster.policy, &[], &adopted, None, cluster.now).unwrap().leaf_expiry.is_some());
    cluster.run_without_failure(SETTLE);
    assert_eq!(cluster.serving.latest().certificate(), adopted.certificate());
    cluster.run_without_failure(DRAIN + 2);
    assert_eq!((cluster.phase(), cluster.stored().unwrap().bundle().len()), (Phase::Steady, 1));
    assert_eq!(cluster.exceptions, []);
}

#[test]
fn with_no_ca_crt_each_target_keeps_its_certificates_until_drained() {
    let mut cluster = Cluster::new(policy(SETTLE, DRAIN), Some(|serving| serving.with_ca(&Bundle::default())));
    let adopted = cluster.serving.latest().clone();
    cluster.targets[1].0.push((cluster.now, b"\n".into()));
    cluster.run(DRAIN);
    let trusts_adopted =
        |cluster: &Cluster| [0, 1].map(|i| verifies(adopted.certificate(), cluster.targets[i].latest()).is_some());
    assert_eq!(trusts_adopted(&cluster), [true, false]);
    cluster.run(1);
    assert_eq!((trusts_adopted(&cluster), cluster.exceptions), ([false; 2], vec![Exception::Unusable]));
}

#[test]
fn a_target_that_asks_only_after_the_adoption_keeps_its_certificates_too() {
    let mut cluster = Cluster::new(policy(SETTLE, DRAIN), Some(|serving| serving.with_ca(&Bundle::default())));
    let (adopted, targets) = (cluster.serving.latest().clone(), std::mem::take(&mut cluster.targets));
    cluster.run(2);
    cluster.targets = targets;
    cluster.run(2);
    for serving in [&adopted, cluster.serving.latest()] {
        assert!(verifies(serving.certificate(), cluster.targets[0].latest()).is_some());
    }
}

#[test]
fn a_ca_with_too_little_left_for_the_waits_is_still_staged_first() {
    let mut cluster = Cluster::steady();
    cluster.policy = Policy::new(&[HOST.into()], Lifetimes::default());
    cluster.run_without_failure(900);
    assert_eq!((cluster.count(Change::Switch), cluster.count(Change::Settle)), (1, 1));
    assert!(cluster.exceptions.contains(&Exception::Forced));
}

#[test]
fn replicas_that_want_different_names_share_one_leaf_until_it_is_renewed() {
    let mut cluster = Cluster::steady();
    let wanting = |name: &str| {
        Policy::new(
            &[name.into()],
            Lifetimes::new(seconds(300), seconds(900), seconds(SETTLE), seconds(DRAIN)).unwrap(),
        )
    };
    for name in ["renamed.team.svc", HOST, "renamed.team.svc", HOST] {
        cluster.policy = wanting(name).shared(true);
        cluster.run_without_failure(1);
    }
    let names = |cluster: &Cluster| cluster.serving.latest().leaf().unwrap().names().len();
    assert_eq!((cluster.count(Change::Issue), names(&cluster)), (2, 2));
    cluster.run_without_failure(200);
    assert_eq!((cluster.count(Change::Renew), names(&cluster)), (1, 1));
}
