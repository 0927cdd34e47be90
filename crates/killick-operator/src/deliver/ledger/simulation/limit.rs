//! The removal limit, against a model that needs no ledger.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use killick_api::RemovalLimit;

use super::world::{Wish, World, id};
use crate::deliver::brakes::{Brakes, Limit};
use crate::model::object::{DataKind, Key};

#[test]
fn removals_happen_all_or_none_and_never_above_the_limit_unless_approved() {
    let (mut holds, mut approvals) = (0, 0);
    for seed in 0..100 {
        let (mut random, names) = (Rng::with_seed(seed), (0..30).map(|it| format!("n{it}")).collect::<Vec<_>>());
        let (mut world, limit) =
            (World::new(&names.iter().map(String::as_str).collect::<Vec<_>>(), 16), random.usize(..12));
        let mut brakes = Brakes { limit: Limit::Set(RemovalLimit::Count(limit)), ..Brakes::default() };
        let (mut selected, mut present) = (BTreeSet::from_iter(names.clone()), BTreeSet::new());
        let (mut removed_at, mut held_since) = (Vec::<Instant>::new(), None);
        for _ in 0..30 {
            // Either well within the ten minutes, or well past them.
            world.now += Duration::from_secs(if random.u8(..5) == 0 { 1000 } else { 1 });
            let stored = world.order_of("p").and_then(|it| world.ledger.report(&it.owner.id).removals?.hold);
            let approves = stored.is_some() && random.u8(..3) == 0;
            if approves {
                brakes.approval = stored.map(|hold| hold.token);
            } else if !present.is_empty() {
                let count = random.usize(1..8);
                for name in random.choose_multiple(&names, count) {
                    if !selected.remove(name) {
                        selected.insert(name.clone());
                    }
                }
            }
            let namespaces = selected.iter().cloned().collect();
            world.order("p", &Wish { name: "x".into(), namespaces, brakes: brakes.clone(), ..Wish::default() });
            world.settle();

            let (due, at) = (present.difference(&selected).count(), held_since.unwrap_or(world.now));
            let recent = removed_at.iter().filter(|it| at.saturating_duration_since(**it).as_secs() < 600).count();
            let is_held = due > 0 && due + recent > limit && !approves;
            held_since = is_held.then_some(at);
            if !is_held {
                removed_at.extend(vec![world.now; due]);
                present.clear();
            }
            present.extend(selected.iter().cloned());
            let found: BTreeSet<_> = world.objects.keys().map(|key| key.location.stored().to_owned()).collect();
            let report = world.ledger.report(&world.order_of("p").unwrap().owner.id);
            assert_eq!((&found, report.held), (&present, if is_held { due } else { 0 }), "seed {seed}");
            (holds, approvals) = (holds + usize::from(is_held), approvals + usize::from(approves));
        }
    }
    assert!(holds > 300 && approvals > 100, "{holds} holds and {approvals} approvals");
}

#[test]
fn copies_that_are_being_written_count_too() {
    let names: Vec<_> = (0..20).map(|it| format!("n{it}")).collect();
    let mut world = World::new(&names.iter().map(String::as_str).collect::<Vec<_>>(), 16);
    let brakes = Brakes { limit: Limit::Usual, ..Brakes::default() };
    let wish = Wish { name: "x".into(), namespaces: names, brakes, ..Wish::default() };
    world.order("p", &wish);
    world.settle();
    world.order("p", &wish);
    assert!((0..16).all(|_| world.start().is_some()));
    world.order("p", &Wish { namespaces: vec!["typo".into()], ..wish });
    assert!(world.start().is_none());
    world.settle();
    assert_eq!(world.objects.len(), 20);
}

#[test]
fn a_new_leader_finishes_the_approved_removals_and_no_others() {
    let names: Vec<_> = (0..40).map(|it| format!("n{it}")).collect();
    let mut world = World::new(&names.iter().map(String::as_str).collect::<Vec<_>>(), 1);
    let mut wish =
        Wish { name: "x".into(), brakes: Brakes { limit: Limit::Usual, ..Brakes::default() }, ..Wish::default() };
    for kept in [40, 10] {
        wish.namespaces = names[..kept].to_vec();
        world.order("p", &wish);
        world.settle();
    }
    let stored = world.ledger.report(&id("p")).removals.unwrap();
    wish.brakes.approval = stored.hold.clone().map(|hold| hold.token);
    // The leader dies after five removals and before it has stored anything. Meanwhile two more namespaces are dropped.
    names[10..15].iter().for_each(|name| world.delete(&Key::within(DataKind::Secret, name, "x")));
    wish.namespaces.truncate(8);
    world.order("p", &wish);
    world.restart();
    world.ledger.remember(&id("p"), stored);
    world.settle();
    assert_eq!((world.objects.len(), world.ledger.report(&id("p")).held), (10, 2));
}
