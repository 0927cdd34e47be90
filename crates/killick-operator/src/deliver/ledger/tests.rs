//! Seeded runs of the ledger, with events that lag and jobs that overlap, fail and finish out of order.
//!
//! The cluster here is only a map with versions. What the real server does with each request is tested against it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use killick_api::TargetMetadata;

use super::copies::CachedCopy;
use super::job::{Job, Learned, Outcome, Task};
use super::{Ledger, Sighting, Work};
use crate::deliver::{Choice, Claim, Content, Order, Output, Scope, claim, marks};
use crate::kinds::copy::CLUSTER_SECRET;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

const NAMESPACES: [&str; 4] = ["a", "b", "c", "d"];
const NAMES: [&str; 2] = ["x", "y"];

struct World {
    ledger: Ledger,
    now: Instant,
    objects: BTreeMap<Key, Object>,
    version: u64,
    unseen: VecDeque<(Key, Object, Sighting)>,
    /// With the outcome, once the job has made its requests.
    running: Vec<(Box<Job>, Option<Outcome>)>,
}

/// Delivers `name` to the namespaces whose letters are in `chosen`.
fn order(owner: &str, generation: i64, name: &str, chosen: String) -> Arc<Order> {
    let id = CLUSTER_SECRET.id("", owner);
    let identity =
        Identity { kind: &CLUSTER_SECRET, id, uid: owner.to_owned(), generation, fields_hash: 0, instance: None };
    let body = Body { binary: [("key".into(), generation.to_string().into())].into(), ..Body::default() };
    let content = Content::new(DataKind::Secret, TargetMetadata::default(), None, body).unwrap();
    let scope = Scope::Chosen(Arc::new(move |at| if chosen.contains(&*at.name) { Choice::Yes } else { Choice::No }));
    let mut order = Order::new(identity, None, None);
    order.outputs.push(Output::new(DataKind::Secret, name, scope, Some(content)));
    Arc::new(order)
}

impl World {
    fn new(namespaces: &[&str]) -> Self {
        let (ledger, now) = (Ledger::new(None, Duration::from_secs(3600)), Instant::now());
        let mut world =
            Self { ledger, now, objects: BTreeMap::new(), version: 0, unseen: VecDeque::new(), running: Vec::new() };
        namespaces.iter().for_each(|name| world.add_namespace(name));
        world.list();
        world
    }

    fn add_namespace(&mut self, name: &str) {
        self.ledger.see_namespace(&name.into(), Some(Namespace::declared(name, "")), self.now);
    }

    fn list(&mut self) {
        self.unseen.clear();
        let mut listed = HashSet::new();
        for (key, object) in self.objects.iter().filter(|(_, object)| marks::is_listed(&object.metadata, None)) {
            self.ledger.see(key, object, Sighting::Listed, self.now);
            listed.insert(key.clone());
        }
        self.ledger.complete_list(DataKind::Secret, "", Ok(Resource::new("v1", "secrets")), &listed, self.now);
    }

    fn put(&mut self, key: &Key, mut object: Object) {
        self.version += 1;
        (object.name, object.version) = (key.name.to_string(), self.version);
        self.unseen.push_back((key.clone(), object.clone(), Sighting::Changed));
        self.objects.insert(key.clone(), object);
    }

    fn delete(&mut self, key: &Key) {
        self.version += 1;
        let gone = self.objects.remove(key).map(|object| Object { version: self.version, ..object });
        self.unseen.extend(gone.map(|object| (key.clone(), object, Sighting::Deleted)));
    }

    fn perform(&mut self, job: &Job) -> Outcome {
        let (key, existing) = (&job.key, self.objects.get(&job.key).cloned());
        let mut result = Ok(());
        match (&job.task, existing) {
            (Task::Write(order, index), existing) => {
                let output = index.map(|index| &order.outputs[index]);
                let content = output.and_then(|output| output.content.as_ref());
                match (existing.as_ref().map(|existing| claim(key, &existing.metadata, order)), content) {
                    (Some(Claim::Foreign(problem)), _) => result = Err(problem.into()),
                    (_, Some(content)) => {
                        let old = existing.unwrap_or_default();
                        let (metadata, body) = (marks::wanted(&old.metadata, key, order, output), content.body.clone());
                        if metadata != old.metadata || body != old.body {
                            self.put(key, Object { metadata, body, ..old });
                        }
                    }
                    (_, None) => {}
                }
            }
            (Task::Remove(order), Some(existing)) if job.cached.as_ref().unwrap().version == existing.version => {
                assert_eq!(marks::owner_of(&key.name, &existing.metadata).as_ref(), Some(&order.owner.id));
                assert!(order.outputs[0].name != key.name || choice(order, key) == Choice::No, "{key} is wanted");
                self.delete(key);
            }
            (_, Some(_)) => {
                return Outcome { learned: Learned::Nothing, result: Err(Default::default()), wrote: false };
            }
            (_, None) => {}
        }
        let present = |object: &Object| Learned::Present(CachedCopy::new(object, Some((object.body.digest(), false))));
        Outcome { learned: self.objects.get(key).map_or(Learned::Absent, present), result, wrote: false }
    }

    fn start(&mut self) -> Option<Key> {
        let Work::Job(job, _) = self.ledger.next(2, self.now)? else { return self.start() };
        assert!(self.running.iter().all(|(other, _)| (&other.owner, &other.key) != (&job.owner, &job.key)));
        let key = job.key.clone();
        self.running.push((job, None));
        Some(key)
    }

    /// Takes one running job a step further.
    fn advance(&mut self, index: usize) {
        match self.running.swap_remove(index) {
            (job, Some(outcome)) => self.ledger.finish(&job, outcome, self.now),
            (job, None) => {
                let outcome = self.perform(&job);
                self.running.push((job, Some(outcome)));
            }
        }
    }

    fn show_event(&mut self) -> bool {
        self.unseen
            .pop_front()
            .map(|(key, object, sighting)| self.ledger.see(&key, &object, sighting, self.now))
            .is_some()
    }

    fn settle(&mut self) {
        for _ in 0..10_000 {
            if !self.running.is_empty() {
                self.advance(0);
            } else if !self.show_event() && self.start().is_none() {
                let Some(at) = self.ledger.next_timer() else { return };
                self.now = at;
            }
        }
        panic!("it never comes to rest");
    }
}

fn choice(order: &Order, key: &Key) -> Choice {
    order.outputs[0].choice(&key.namespace, Some(&Namespace::declared(&key.namespace, "")))
}

#[test]
fn whatever_the_order_of_events_every_copy_ends_up_right_and_the_report_says_so() {
    for seed in 0..400 {
        let (mut random, mut world) = (Rng::with_seed(seed), World::new(&NAMESPACES));
        let mut owners = ["p", "q"].map(|name| {
            (world.ledger.arrive(&CLUSTER_SECRET.id("", name), world.now), order(name, 0, "x", String::new()))
        });
        for generation in 1..300 {
            let key = Key::new(DataKind::Secret, NAMESPACES[random.usize(..4)], NAMES[random.usize(..2)]);
            world.now += Duration::from_millis(random.u64(..100));
            match (random.u8(..40), world.objects.get(&key).cloned()) {
                (0..=1, _) => {
                    let (subscriber, current) = &mut owners[random.usize(..2)];
                    let chosen = NAMESPACES.into_iter().filter(|_| random.bool()).collect();
                    *current = order(&current.owner.id.name, generation, &key.name, chosen);
                    world.ledger.order(&current.owner.id, subscriber, Some(current.clone()), false, world.now);
                }
                (2, _) => world.delete(&key),
                (3, Some(object)) => world.put(&key, Object { body: Body::default(), ..object }),
                (4, None) => world.put(&key, Object::default()),
                (5, _) => world.list(),
                (6, _) if world.running.last().is_some_and(|(_, outcome)| outcome.is_none()) => {
                    let result = Err(Problem::new("TargetUnreachable", "").into());
                    world.running.last_mut().unwrap().1 =
                        Some(Outcome { learned: Learned::Nothing, result, wrote: false });
                }
                (7..=15, _) => drop(world.show_event()),
                (16..=24, _) => drop(world.start()),
                _ if !world.running.is_empty() => world.advance(random.usize(..world.running.len())),
                _ => {}
            }
        }
        world.settle();

        for (_, order) in &owners {
            let (output, mut synced, mut blocked) = (&order.outputs[0], 0, 0);
            let is_own = |key: &Key| {
                world
                    .objects
                    .get(key)
                    .is_some_and(|it| marks::owner_of(&key.name, &it.metadata).as_ref() == Some(&order.owner.id))
            };
            for key in NAMESPACES.map(|namespace| output.key(&namespace.into())) {
                let has_old_name = NAMES
                    .iter()
                    .any(|name| **name != *key.name && is_own(&Key { name: (*name).into(), ..key.clone() }));
                match (choice(order, &key), is_own(&key)) {
                    (Choice::Yes, true) => {
                        assert!(
                            world.objects[&key].body == output.content.as_ref().unwrap().body && !has_old_name,
                            "seed {seed}"
                        );
                        synced += 1;
                    }
                    (Choice::Yes, false) => {
                        assert!(world.objects.contains_key(&key), "seed {seed}: {key} is missing");
                        blocked += 1;
                    }
                    (_, is_own) => assert!(!is_own && !has_old_name, "seed {seed}: {key} is left over"),
                }
            }
            let report = world.ledger.owner_state(&order.owner.id).unwrap().report();
            let expected = (synced + blocked, synced, blocked, 0);
            assert_eq!((report.desired, report.synced, report.failed, report.pending), expected, "seed {seed}");
        }
    }
}

#[test]
fn a_large_fan_out_holds_up_neither_another_owner_nor_a_new_namespace() {
    let names: Vec<_> = (0..100).map(|number| format!("n{number}")).collect();
    let mut world = World::new(&names.iter().map(String::as_str).collect::<Vec<_>>());
    for order in [order("large", 1, "x", names.join(",") + ",zz"), order("small", 1, "y", "n5".into())] {
        let subscriber = world.ledger.arrive(&order.owner.id, world.now);
        world.ledger.order(&order.owner.id, &subscriber, Some(order.clone()), false, world.now);
    }
    world.add_namespace("zz");
    let first: Vec<_> = (0..3).filter_map(|_| world.start()).map(|key| key.to_string()).collect();
    assert_eq!(first, ["Secret zz/x", "Secret n0/x", "Secret n5/y"]);
}
