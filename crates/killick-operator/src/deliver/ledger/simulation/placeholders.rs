//! Receivers ask, withdraw and edit, while owners change, depart and are restarted.

use std::time::Duration;

use fastrand::Rng;
use killick_api::annotations::FILL_FROM;

use super::world::{Ending, Wish, World, id};
use crate::deliver::Choice;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::request::Request;

const NAMESPACES: [&str; 3] = ["a", "b", "c"];
const OWNERS: [&str; 2] = ["p", "q"];
/// The key that the owners write, and one that only the receiver does.
const KEYS: [&str; 2] = ["key", "mine"];
const MINE: &[u8] = b"the receiver's";

/// It has the name of the owners' copies, so that an owner without `onRequest` wants its place.
fn places() -> [Key; 3] {
    NAMESPACES.map(|namespace| Key::within(DataKind::Secret, namespace, "x"))
}

fn ask(world: &mut World, key: &Key, owner: Option<&str>) {
    let mut object = world.objects[key].clone();
    object.metadata.annotations.remove(FILL_FROM);
    object.metadata.annotations.extend(owner.map(|it| (FILL_FROM.to_owned(), format!("SyncedSecret/home/{it}"))));
    world.put(key, object);
}

fn play(seed: u64) -> World {
    fastrand::seed(seed);
    let (mut random, mut world) = (Rng::with_seed(seed), World::new(&NAMESPACES, 2));
    for (index, key) in places().iter().enumerate() {
        let mut object = Object::default();
        // The last has its own value in the owners' key too.
        object.body.binary.extend(KEYS[usize::from(index < 2)..].iter().map(|it| ((*it).to_owned(), MINE.to_vec())));
        world.put(key, object);
    }
    for _ in 0..200 {
        let (key, owner) = (&places()[random.usize(..3)], OWNERS[random.usize(..2)]);
        world.now += Duration::from_millis(random.u64(..100));
        match random.u8(..60) {
            0..=3 => {
                let namespaces = NAMESPACES.into_iter().filter(|_| random.u8(..3) > 0).map(String::from).collect();
                world.order(
                    owner,
                    &Wish { name: "x".into(), namespaces, on_request: random.u8(..5) > 0, ..Wish::default() },
                );
            }
            4 => world.depart(owner, [Ending::Deleted, Ending::Missed][random.usize(..2)]),
            5..=7 => ask(&mut world, key, Some(owner)),
            8 => ask(&mut world, key, None),
            9 if key != &places()[2] => {
                let mut object = world.objects[key].clone();
                object.body.binary.remove(KEYS[0]);
                world.put(key, object);
            }
            10 => world.restart(),
            11 => world.fail_a_job(),
            12 => world.list(),
            13..=27 => drop(world.show_event()),
            28..=42 => drop(world.start()),
            _ => world.advance_a_job(&mut random),
        }
        assert_untouched(&world, seed);
    }
    world.settle();
    world
}

fn assert_untouched(world: &World, seed: u64) {
    let held = |key: &Key, name| world.objects.get(key).and_then(|it| it.body.get(name));
    assert!(places().iter().all(|key| held(key, KEYS[1]) == Some(MINE)), "seed {seed}");
    assert_eq!(held(&places()[2], KEYS[0]), Some(MINE), "seed {seed}");
}

#[test]
fn no_placeholder_is_deleted_or_loses_a_key_of_its_own_and_each_ends_up_as_its_owner_says() {
    let mut history = Vec::new();
    for seed in 0..600 {
        let world = play(seed);
        assert_untouched(&world, seed);
        for key in &places() {
            let (object, holder) = (&world.objects[key], world.holder(key));
            let Some(asked) = Request::of(key, &object.metadata).and_then(|it| it.owner) else {
                assert!(holder.is_none() && !object.metadata.is_filled(), "seed {seed}: {key} keeps its marks");
                continue;
            };
            let here = Namespace::declared(key.location.stored(), "");
            let output = world.order_of(&asked.name).map(|order| &order.outputs[0]);
            match output.filter(|it| it.on_request && it.choice(&key.location, Some(&here)) == Choice::Yes) {
                Some(output) if holder.as_ref() == Some(&asked) => {
                    assert_eq!(
                        object.body.get(KEYS[0]),
                        output.content.as_ref().unwrap().body.get(KEYS[0]),
                        "seed {seed}"
                    );
                }
                // Only a value that killick does not list keeps it from being filled.
                Some(_) => assert!(
                    holder.is_none() && world.ledger.failures(&id(&asked.name)).iter().any(|it| it.0 == *key),
                    "seed {seed}"
                ),
                None => assert_ne!(holder, Some(asked), "seed {seed}: {key} has kept the keys"),
            }
        }
        history.extend(world.history);
    }
    for case in ["fill", "take back", "disown"] {
        let times = history.iter().filter(|entry| entry.starts_with(case)).count();
        assert!(times > 100, "the runs have {case} only {times} times");
    }
}
