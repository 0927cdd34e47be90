//! The tracker against a model of a cluster, with late watches, lost replies and kills.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use jiff::Timestamp;
use killick_api::annotations::{OWNER, RESTART_ON, RESTART_RECORD};
use serde_json::{Value, json};

use super::reader::Reader;
use super::record::Sealer;
use super::sources::Found;
use super::tracker::Tracker;
use super::work::{Action, Outcome, Work, mark};
use crate::engine::standings::Standing;
use crate::model::json::version;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::workload::WorkloadKind;

const LIMIT: usize = 3;
/// A Pod with this data never becomes ready.
const BAD: u8 = 0;
/// A kind with no deadline of its own.
const KIND: WorkloadKind = WorkloadKind::StatefulSet;

struct App {
    manifest: Value,
    /// The data that its newest Pods were started with.
    has: u8,
    is_rolling: bool,
    /// Its new Pods fail whatever the data.
    is_brittle: bool,
    restarts: usize,
}

enum Notice {
    App(Value),
    Copy(Key),
}

/// One ClusterSecret with a copy in each namespace, which all apps there follow.
struct World {
    random: fastrand::Rng,
    now: Timestamp,
    version: u64,
    data: u8,
    exists: bool,
    apps: Vec<App>,
    tracker: Tracker,
    /// What the watches have yet to report.
    notices: VecDeque<Notice>,
    work: Vec<Work>,
}

fn tracker() -> Tracker {
    Tracker::new(Reader { is_native: true, ..Reader::default() }, Sealer::new(b"key"), LIMIT)
}

impl World {
    /// With an app for each of `namespaces`, all at rest.
    fn new(seed: u64, namespaces: &str) -> Self {
        let app = |(index, namespace): (usize, char)| {
            let metadata =
                json!({"namespace": namespace, "name": index.to_string(), "uid": index.to_string(), "generation": 1});
            let mut manifest = json!({"metadata": metadata, "spec": {"replicas": 2}});
            manifest["metadata"]["annotations"][RESTART_ON] = "secret/copy".into();
            App { manifest, has: 1, is_rolling: false, is_brittle: false, restarts: 0 }
        };
        let (random, apps) = (fastrand::Rng::with_seed(seed), namespaces.chars().enumerate().map(app).collect());
        let (now, notices, work) = Default::default();
        let mut world =
            Self { random, now, version: 0, data: 1, exists: true, apps, tracker: tracker(), notices, work };
        (0..world.apps.len()).for_each(|index| world.store(index));
        world.settle();
        world
    }

    /// Gives the app its status and a new version.
    fn store(&mut self, index: usize) {
        self.version += 1;
        let App { manifest, is_rolling, .. } = &mut self.apps[index];
        let pods = if *is_rolling { 1 } else { 2 };
        let observed = manifest["metadata"]["generation"].clone();
        manifest["status"] =
            json!({"observedGeneration": observed, "replicas": 2, "updatedReplicas": pods, "availableReplicas": pods});
        manifest["metadata"]["resourceVersion"] = self.version.to_string().into();
        self.notices.push_back(Notice::App(manifest.clone()));
    }

    fn set(&mut self, data: u8, exists: bool) {
        (self.data, self.exists) = (data, exists);
        let namespaces = self.apps.iter().filter_map(|app| app.manifest["metadata"]["namespace"].as_str());
        self.notices.extend(namespaces.map(|it| Notice::Copy(Key::within(DataKind::Secret, it, "copy"))));
    }

    fn kill(&mut self) {
        // A request that was sent may still arrive.
        while let Some(work) = self.work.pop().filter(|_| self.random.bool()) {
            self.perform(work);
        }
        (self.tracker, self.notices, self.work) = (tracker(), VecDeque::new(), Vec::new());
        self.apps.iter().for_each(|app| self.tracker.see(KIND, &app.manifest, self.now));
    }

    fn report(&mut self) {
        match self.notices.pop_front() {
            Some(Notice::App(manifest)) => self.tracker.see(KIND, &manifest, self.now),
            Some(Notice::Copy(key)) => self.tracker.sources.changed(&key),
            None => {}
        }
    }

    fn perform(&mut self, work: Work) {
        match work {
            Work::Read(key) => {
                let metadata = Metadata {
                    annotations: [(OWNER.into(), "ClusterSecret//all/copy".into())].into(),
                    ..Metadata::default()
                };
                let body = Body { binary: [("a".into(), vec![self.data])].into(), ..Body::default() };
                let seen = Reader::default().seen(&key, &Object { metadata, body, ..Object::default() });
                let found = if self.exists { Found::Object(seen) } else { Found::Absent };
                self.tracker.sources.finish(&key, Some(found).filter(|_| self.random.u8(..10) > 0), self.now);
            }
            Work::Write(write) => {
                let index: usize = write.id.name.parse().unwrap();
                let app = &mut self.apps[index];
                if version(&app.manifest) != write.version || self.random.u8(..10) == 0 {
                    let outcome =
                        if version(&app.manifest) == write.version { Outcome::Unknown } else { Outcome::Outrun };
                    return self.tracker.finish(&write, outcome, self.now);
                }
                app.manifest["metadata"]["annotations"][RESTART_RECORD] = write.record.0.as_str().into();
                if let Action::Restart(_, now) = write.action {
                    app.manifest["spec"]["template"] = mark(now)["spec"]["template"].take();
                    (app.has, app.is_rolling, app.restarts) = (self.data, true, app.restarts + 1);
                }
                self.store(index);
                let is_lost = self.random.u8(..5) == 0;
                let outcome =
                    if is_lost { Outcome::Unknown } else { Outcome::Stored(self.apps[index].manifest.clone()) };
                self.tracker.finish(&write, outcome, self.now);
            }
            Work::Warn(..) | Work::Halt(_) => {}
        }
    }

    fn step(&mut self) {
        match self.random.u8(..8) {
            0 => self.now += Duration::from_millis(self.random.u64(..1500)),
            1 => self.work.extend(self.tracker.next(true, self.now)),
            2 | 3 if !self.work.is_empty() => {
                let work = self.work.swap_remove(self.random.usize(..self.work.len()));
                self.perform(work);
            }
            4 => {
                let index = self.random.usize(..self.apps.len());
                let app = &mut self.apps[index];
                if app.is_rolling && app.has != BAD && !app.is_brittle {
                    app.is_rolling = false;
                    self.store(index);
                }
            }
            _ => self.report(),
        }
    }

    /// Runs for four minutes, which is less than a rollout may take.
    fn settle(&mut self) {
        let end = self.now + Duration::from_secs(240);
        while self.now < end {
            self.step();
        }
    }

    fn count(&self, is_it: impl Fn(&App) -> bool) -> usize {
        self.apps.iter().filter(|app| is_it(app)).count()
    }

    fn standings(&self) -> BTreeMap<Standing, usize> {
        let mut counts = BTreeMap::new();
        self.tracker.summary().standings.iter().for_each(|(.., it)| *counts.entry(*it).or_default() += 1);
        counts
    }
}

#[test]
fn each_change_restarts_each_app_once_and_at_its_pace_whenever_the_leader_dies() {
    for seed in 0..12 {
        let mut world = World::new(seed, "aabbbcde");
        for round in 1..4 {
            world.set(round + 1, true);
            for _ in 0..3000 {
                world.step();
                match world.random.u16(..600) {
                    0 | 1 => world.kill(),
                    // An edit of metadata, or a deletion or a return.
                    2..=4 => world.set(world.data, true),
                    5 => world.set(world.data, false),
                    _ => {}
                }
                assert!(world.count(|app| app.is_rolling) <= LIMIT, "seed {seed}");
            }
            world.set(world.data, true);
            world.settle();
            let is_right = |app: &App| app.restarts == usize::from(round) && app.has == world.data && !app.is_rolling;
            assert_eq!((world.count(is_right), world.standings()), (8, [].into()), "seed {seed}");
        }
        let version = world.version;
        world.kill();
        world.settle();
        assert_eq!(world.version, version, "a new leader has written, with seed {seed}");
    }
}

#[test]
fn rollouts_with_no_deadline_halt_a_bad_change_and_the_fix_reaches_all() {
    for seed in 0..6 {
        let mut world = World::new(seed, "aaaabbbb");
        world.set(BAD, true);
        world.settle();
        assert_eq!(world.standings(), [(Standing::Waiting, 5), (Standing::Rolling, LIMIT)].into());
        world.now += Duration::from_secs(600);
        world.settle();
        world.kill();
        world.settle();
        assert_eq!(world.standings(), [(Standing::Halted, 5), (Standing::Halting, LIMIT)].into());
        world.tracker.rekey(Sealer::new(b"another"));
        world.settle();
        assert_eq!(world.count(|app| app.has == BAD), LIMIT, "a new key has ended the halt");
        world.set(2, true);
        world.settle();
        assert_eq!((world.count(|app| app.has == 2), world.standings()), (8, [].into()), "seed {seed}");
    }
}

#[test]
fn one_tenants_broken_apps_do_not_halt_a_shared_cause_for_the_others() {
    for seed in 0..6 {
        let mut world = World::new(seed, "aaaaabbcd");
        world.apps[..5].iter_mut().for_each(|app| app.is_brittle = true);
        for data in [2, 3] {
            world.set(data, true);
            world.settle();
            world.now += Duration::from_secs(600);
            world.settle();
            assert_eq!(world.count(|app| !app.is_brittle && app.has == data), 4, "seed {seed}");
            assert_eq!(world.count(|app| app.is_rolling), LIMIT);
        }
    }
}

#[test]
fn a_removed_mark_and_apps_that_start_to_fail_let_a_bad_change_no_further() {
    for seed in 0..6 {
        let mut world = World::new(seed, "aaaabbbb");
        world.set(BAD, true);
        world.settle();
        for index in 0..world.apps.len() {
            let app = &mut world.apps[index];
            if app.is_rolling {
                // As `kubectl replace` leaves it, with its old Pods.
                app.manifest["spec"]["template"].take();
                app.manifest["metadata"]["annotations"] = json!({RESTART_ON: "secret/copy"});
                (app.has, app.is_rolling) = (1, false);
            } else {
                app.manifest["spec"]["replicas"] = json!(3);
            }
            world.store(index);
        }
        for _ in 0..4 {
            world.settle();
            assert_eq!(world.standings(), [(Standing::Halted, 5), (Standing::Halting, LIMIT)].into(), "seed {seed}");
            world.kill();
        }
        assert_eq!(world.count(|app| app.restarts > 0), LIMIT);
    }
}

#[test]
fn an_edit_that_comes_with_the_first_sight_of_an_app_restarts_only_the_others() {
    for seed in 0..20 {
        let mut world = World::new(seed, "aa");
        world.apps[1].manifest["metadata"]["uid"] = json!("new");
        // The watch on Secrets is the later one.
        world.store(1);
        world.set(2, true);
        world.settle();
        assert_eq!([0, 1].map(|index| world.apps[index].restarts), [1, 0], "seed {seed}");
    }
}
