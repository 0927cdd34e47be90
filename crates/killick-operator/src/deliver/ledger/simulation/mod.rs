//! Seeded runs of the ledger. Owners order, adopt, depart and return, while events lag and jobs overlap, fail and
//! finish out of order.

mod limit;
mod placeholders;
mod world;

use std::time::Duration;

use fastrand::Rng;
use killick_api::RemovalLimit;

use self::world::{Ending, Wish, World};
use crate::deliver::brakes::{Brakes, Limit};
use crate::deliver::{Choice, marks};
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Object};

const NAMESPACES: [&str; 4] = ["a", "b", "c", "d"];
const NEVER_SELECTED: &str = "spare";
const NAMES: [&str; 2] = ["x", "y"];
const OWNERS: [&str; 2] = ["p", "q"];

/// Plays 300 random steps, and then lets everything come to rest.
fn play(seed: u64) -> World {
    // Back-off takes its jitter from fastrand's thread-local generator, so seed that too.
    fastrand::seed(seed);
    let (mut random, mut world) = (Rng::with_seed(seed), World::new(&NAMESPACES, 1 + seed as usize % 4));
    for _ in 0..300 {
        let key = Key::within(DataKind::Secret, NAMESPACES[random.usize(..4)], NAMES[random.usize(..2)]);
        let owner = OWNERS[random.usize(..2)];
        world.now += Duration::from_millis(random.u64(..100));
        match (random.u8(..80), world.objects.get(&key).cloned()) {
            (0..=3, _) => {
                let namespaces = NAMESPACES.into_iter().filter(|_| random.bool()).map(String::from).collect();
                let limit = if random.u8(..4) == 0 { Limit::Set(RemovalLimit::Count(1)) } else { Limit::Usual };
                let brakes = Brakes { suspended: random.u8(..8) == 0, limit, ..Brakes::default() };
                let wish = Wish {
                    name: key.name.to_string(),
                    namespaces,
                    adopts: random.u8(..4) == 0,
                    brakes,
                    ..Wish::default()
                };
                world.order(owner, &wish);
            }
            (4, _) => world.fail_to_plan(owner, random.bool()),
            (5, _) => world.depart(owner, [Ending::Deleted, Ending::Missed, Ending::Orphaned][random.usize(..3)]),
            (6..=7, _) => world.delete(&key),
            (8..=9, Some(object)) => world.put(&key, Object { body: Body::default(), ..object }),
            (10..=11, None) => world.put(&key, Object::default()),
            (12..=13, _) => world.list(),
            (14..=15, _) => world.fail_a_job(),
            (16, _) => world.toggle_namespace(NEVER_SELECTED),
            (17, _) => world.read(&key),
            (18, Some(object)) => {
                world.put(&Key::within(DataKind::Secret, NEVER_SELECTED, &key.name), object);
                world.history.push(format!("clone {key}"));
            }
            (19..=33, _) => drop(world.show_event()),
            (34..=50, _) => drop(world.start()),
            _ => world.advance_a_job(&mut random),
        }
    }
    world.settle();
    OWNERS.into_iter().for_each(|owner| world.release_brakes(owner));
    world.settle();
    world
}

fn check_served_owner(world: &World, owner: &str, seed: u64) {
    let order = world.order_of(owner).unwrap();
    let (output, mut synced, mut blocked) = (&order.outputs[0], 0, 0);
    let is_own = |key: &Key| world.holder(key).as_ref() == Some(&order.owner.id) && !world.is_kept(key, order);
    for namespace in NAMESPACES {
        let key = Key::within(DataKind::Secret, namespace, &output.name);
        let has_old_name =
            NAMES.iter().any(|name| **name != *key.name && is_own(&Key::within(DataKind::Secret, namespace, name)));
        match (output.choice(&key.location, Some(&Namespace::declared(namespace, ""))), is_own(&key)) {
            (Choice::Yes, true) => {
                let is_current = world.objects[&key].body == *output.content.as_ref().unwrap().body;
                assert!(is_current && !has_old_name, "seed {seed}: {key} is stale, or its old name is left");
                synced += 1;
            }
            (Choice::Yes, false) => {
                assert!(world.objects.contains_key(&key), "seed {seed}: {key} is missing");
                let has_live_holder = world.holder(&key).is_some_and(|holder| world.order_of(&holder.name).is_some());
                assert!(
                    has_live_holder || world.is_read(&key) || !order.adoption.takes_any(),
                    "seed {seed}: {key} was not adopted"
                );
                blocked += 1;
            }
            (_, is_own) => assert!(!is_own && !has_old_name, "seed {seed}: {key} is left over"),
        }
    }
    let report = world.ledger.owners[&order.owner.id].report();
    let expected = (synced + blocked, synced, blocked, 0);
    assert_eq!((report.desired, report.synced, report.failed, report.pending), expected, "seed {seed}");
}

/// Each copy of a departed owner must be deleted, or released: without the annotation `killick.dev/collect`.
fn check_departed_owner(world: &World, owner: &str, seed: u64) {
    for (key, object) in &world.objects {
        let is_its = world.holder(key).is_some_and(|holder| holder.name == owner);
        assert!(!(is_its && marks::is_collected(&object.metadata)), "seed {seed}: {key} outlives {owner}");
    }
}

#[test]
fn whatever_the_order_of_events_every_copy_ends_up_right_and_the_report_says_so() {
    let mut history = Vec::new();
    for seed in 0..600 {
        let world = play(seed);
        for owner in OWNERS {
            match world.order_of(owner) {
                Some(_) => check_served_owner(&world, owner, seed),
                None => check_departed_owner(&world, owner, seed),
            }
        }
        let is_on_clone = |entry: &&String| entry.starts_with("start") && entry.contains(NEVER_SELECTED);
        assert_eq!(world.history.iter().find(is_on_clone), None, "seed {seed}");
        history.extend(world.history);
    }
    for case in ["adopt", "collect", "release", "remove", "inherit", "clone", "hand over"] {
        let times = history.iter().filter(|entry| entry.starts_with(case)).count();
        assert!(times > 100, "the runs have {case} only {times} times");
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    for seed in 0..30 {
        assert_eq!(play(seed).history, play(seed).history, "seed {seed}");
    }
}

#[test]
fn a_large_fan_out_holds_up_neither_another_owner_nor_a_new_namespace() {
    let names: Vec<_> = (0..100).map(|number| format!("n{number}")).collect();
    let mut world = World::new(&names.iter().map(String::as_str).collect::<Vec<_>>(), 16);
    world
        .order("large", &Wish { name: "x".into(), namespaces: [names, vec!["zz".into()]].concat(), ..Wish::default() });
    world.order("small", &Wish { name: "y".into(), namespaces: vec!["n5".into()], ..Wish::default() });
    world.toggle_namespace("zz");
    let first: Vec<_> = (0..3).filter_map(|_| world.start()).map(|key| key.to_string()).collect();
    assert_eq!(first, ["Secret zz/x", "Secret n0/x", "Secret n5/y"]);
}

#[test]
fn fewer_large_copies_are_written_at_once() {
    let names: Vec<_> = (0..20).map(|number| format!("n{number}")).collect();
    for (padding, concurrency, at_once) in
        [(60_000, 16, 16), (70_000, 16, 8), (220_000, 16, 6), (1_000_000, 16, 6), (1_000_000, 1, 1)]
    {
        let mut world = World::new(&names.iter().map(String::as_str).collect::<Vec<_>>(), concurrency);
        world.order("owner", &Wish { name: "x".into(), namespaces: names.clone(), padding, ..Wish::default() });
        assert_eq!(std::iter::from_fn(|| world.start()).count(), at_once, "{padding} bytes");
    }
}
