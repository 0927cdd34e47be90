//! A seeded run of faults, while sources, namespaces and copies change at random. `cargo xtask faults` runs it longer.

mod owners;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use killick_api::kinds::OwnerKind;
use killick_pki::rotation::Phase;
use serde_json::{Value, json};

use self::owners::{COPIES, name};
use crate::fixtures::leads;
use crate::harness::*;
use crate::proxy::Proxy;
use crate::webhook_certificates::rig::{CALLS, CERTIFICATE, Form, Rig, call};

/// Certificate, authority, settle and drain, in seconds.
const LIFETIMES: [u64; 4] = [3600, 36_000, 3, 5];

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillLeader,
    PauseLeader,
    RestartServer,
    CompactAndCut,
    StallWatches,
    RefuseRequests,
    /// Writes to copies are denied with 409, as by a webhook, and the leader restarts meanwhile.
    DenyWrites,
}

/// What the test has asked for, and so what must be there in the end.
struct Model<'a> {
    s: &'a Rig,
    random: Rng,
    version: u32,
    /// For each namespace, whether it is selected, and how often it has stopped being.
    namespaces: BTreeMap<String, (bool, usize)>,
}

impl Model<'_> {
    fn set_sources(&mut self) {
        self.version += 1;
        owners::set_sources(self.s, &self.version.to_string());
    }

    fn select(&mut self, namespace: &str, selected: bool) {
        let marks = json!({"labels": {"wants": "yes"}, "annotations": {"killick.dev/accept-from": "$ID/*/*"}});
        self.s.namespace_with(namespace, if selected { marks } else { json!({}) });
        let (was, deselections) = self.namespaces.entry(namespace.to_owned()).or_default();
        *deselections += usize::from(std::mem::replace(was, selected) && !selected);
    }

    fn change(&mut self) {
        let namespace = format!("{}-{}", self.s.id, self.random.usize(..self.namespaces.len()));
        let (kind, data) = COPIES[self.random.usize(..COPIES.len())];
        let home = match kind {
            OwnerKind::SecretImport => "$ID-0",
            _ if kind.row().fans_out => &namespace,
            _ => "$ID",
        };
        let copy = format!("{data} {home}/{}", name(kind));
        // The first two stay selected throughout.
        let stays = namespace.ends_with("-0") || namespace.ends_with("-1");
        // The copy may not be there at the moment, and then there is nothing to damage.
        match self.random.u8(..10) {
            0 | 1 => self.set_sources(),
            2 => self.select(&format!("{}-{}", self.s.id, self.namespaces.len()), true),
            3 | 4 if !stays => {
                let selected = self.random.bool();
                self.select(&namespace, selected);
            }
            // With trust-manager's Bundle a key is its last writer's, and stays if the copy is deselected before its repair.
            5 | 6 if stays || kind != OwnerKind::TrustManagerBundle => {
                drop(self.s.send("PATCH", &copy, &json!({"data": {"ca.pem": "ZWRpdA=="}})));
            }
            7 => drop(self.s.send("DELETE", &copy, &Value::Null)),
            // Some drop-ins leave the keys of others alone.
            8 if kind.is_native() => drop(self.s.send("PATCH", &copy, &json!({"data": {"more": "", "ca.pem": null}}))),
            _ => drop(self.s.send("PATCH", &copy, &json!({"metadata": {"ownerReferences": null}}))),
        }
    }

    /// Goes on changing things, at least a few times, until `done`.
    fn change_until(&mut self, what: &str, mut done: impl FnMut() -> bool) {
        let mut count = 0;
        eventually(what, || {
            self.change();
            count += 1;
            std::thread::sleep(Duration::from_millis(150));
            count >= 10 && done()
        });
    }

    fn check(&self) -> Result<(), String> {
        let version = self.version.to_string();
        for (kind, data) in COPIES {
            let fanned = self.namespaces.iter().map(|(namespace, (selected, _))| {
                let number = namespace.rsplit('-').next().unwrap().parse().unwrap();
                (namespace.as_str(), owners::wants(kind, number, *selected))
            });
            let own = (!kind.row().fans_out && kind != OwnerKind::SecretImport).then_some(("$ID", true));
            for (namespace, is_wanted) in fanned.chain(own) {
                let reference = format!("{data} {namespace}/{}", name(kind));
                let copy = self.s.get(&reference);
                if copy.as_ref().map_or(is_wanted, |copy| !is_wanted || !owners::is_right(kind, copy, &version)) {
                    return Err(format!("{reference} is wrong: {:?}", copy.map(|mut it| it["metadata"].take())));
                }
            }
        }
        Ok(())
    }
}

/// Stops the calls also if the test fails.
struct Calling<'a>(&'a AtomicBool);

impl Drop for Calling<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

#[test]
fn after_any_faults_every_copy_is_right_and_nothing_else_was_harmed() {
    let setting = |name: &str| std::env::var(name).map_or(1, |value| value.parse().unwrap());
    let (seed, rounds): (u64, u64) = (setting("FAULT_SEED"), setting("FAULT_ROUNDS"));
    let cluster = Cluster::start(|_| {});
    let s = Rig::on(&cluster, Form::Operator, LIFETIMES);
    s.install(owners::values());
    let proxy = Proxy::start(&s.operator());
    let start = || proxy.start_operator(&s);
    let mut replicas = [start(), start()];

    let mut model = Model { s: &s, random: Rng::with_seed(seed), version: 0, namespaces: BTreeMap::new() };
    model.set_sources();
    (0..5).for_each(|number| model.select(&format!("{}-{number}", s.id), true));
    s.namespace_with(
        "$ID-foreign",
        json!({"labels": {"wants": "yes"}, "annotations": {"killick.dev/accept-from": "*"}}),
    );
    let foreign = COPIES
        .iter()
        .filter(|(kind, _)| kind.is_native())
        .map(|(kind, data)| format!("{data} $ID-foreign/{}", name(*kind)));
    let mut untouched: Vec<_> = foreign.map(|it| (s.put(&it, json!({})), it)).collect();
    untouched.extend(owners::apply(&s).into_iter().map(|generated| (s.wait_exists(&generated), generated)));
    s.wait_callable();
    s.namespace("$ID-unselected");
    let mut clone = s.wait_exists("Secret $ID-0/clustersecret");
    clone["metadata"]["namespace"] = json!("$ID-unselected");
    clone["metadata"]["resourceVersion"].take();
    let clone = s.send("POST", "Secret $ID-unselected/clustersecret", &clone).unwrap();

    let (is_calling, api) = (AtomicBool::new(true), Api::clone(&s));
    let replies: Vec<_> = std::thread::scope(|scope| {
        let calling = Calling(&is_calling);
        let caller = scope.spawn(|| {
            let rounds = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(200)));
            let rounds = rounds.take_while(|()| is_calling.load(Ordering::Relaxed));
            rounds.flat_map(|()| CALLS.map(|name| call(&api, name))).collect()
        });
        let mut order = Rng::with_seed(seed);
        for round in 0..rounds {
            use Fault::*;
            let mut faults =
                [KillLeader, PauseLeader, RestartServer, CompactAndCut, StallWatches, RefuseRequests, DenyWrites];
            order.shuffle(&mut faults);
            for fault in faults {
                let leader = eventually("a leader", || replicas.iter().position(leads));
                println!("seed {seed}, round {round}: {fault:?}");
                if s.phase() == Some(Phase::Steady) && !matches!(fault, RestartServer) {
                    s.rotate();
                }
                match fault {
                    KillLeader => {
                        replicas[leader].kill();
                        replicas[leader] = start();
                        model.change_until("a new leader", || replicas.iter().any(leads));
                    }
                    PauseLeader => {
                        replicas[leader].pause();
                        model.change_until("the other to lead", || leads(&replicas[1 - leader]));
                        replicas[leader].resume();
                    }
                    RestartServer => {
                        // With no API server the backend cannot fetch a new leaf, and `drain` here is only seconds.
                        proxy.cut();
                        model.change_until("the rotation to end", || s.phase() == Some(Phase::Steady));
                        cluster.plane().restart_api_server(|_| {}).unwrap();
                    }
                    CompactAndCut => {
                        proxy.stall("");
                        model.change_until("some changes", || true);
                        cluster.compact();
                        proxy.cut();
                    }
                    StallWatches => {
                        proxy.stall(["/secrets", "/namespaces?", "killick.dev", "/configmaps"][order.usize(..4)]);
                    }
                    DenyWrites => {
                        proxy.cut();
                        eventually("every copy to be right", || model.check());
                        proxy.refuse(|line| {
                            (line.starts_with("PUT") && line.contains("/secrets/clustersecret")).then_some(409)
                        });
                        replicas[leader].stop();
                        model.set_sources();
                        replicas[leader] = start();
                        // The namespace `$ID-foreign` keeps Ready False throughout, so the count must tell.
                        let version = s.object("Secret source")["metadata"]["resourceVersion"].take();
                        s.wait_until("ClusterSecret clustersecret", |it| {
                            it["status"]["sourceVersion"] == version
                                && it["status"]["targets"]["synced"].as_u64()
                                    < it["status"]["targets"]["desired"].as_u64().map(|all| all.saturating_sub(1))
                        });
                        proxy.refuse(|_| None);
                    }
                    RefuseRequests => {
                        let (mut random, before) = (order.fork(), proxy.refused());
                        proxy.refuse(move |_| [Some(429), Some(500), None, None][random.usize(..4)]);
                        model.change_until("some refusals", || proxy.refused() > before + 30);
                        proxy.refuse(|_| None);
                    }
                }
                model.change_until("some changes", || true);
            }
        }
        // A stalled watch would be noticed in under a minute, which the test of that promise waits for.
        proxy.cut();
        eventually("every copy to be right", || model.check());
        s.wait_until(CERTIFICATE, |it| it["status"]["phase"] == "Steady" && condition(it, "Ready")["status"] == "True");
        s.wait_until("Lease killick-$ID", |lease| lease.to_string().contains("seals"));
        drop(calling);
        caller.join().unwrap()
    });

    for (before, reference) in untouched {
        assert_eq!(s.object(&reference), before);
    }
    assert_eq!(s.object("Secret $ID-unselected/clustersecret"), clone);
    let mut deletions = BTreeMap::<_, usize>::new();
    // An annotated source's status is a ConfigMap, which goes when all is well.
    let is_removal = |it: &Request| it.verb == "delete" && it.code < 300 && !it.name.starts_with("killick-status-");
    for write in s.operator().writes().into_iter().filter(is_removal) {
        *deletions.entry((write.namespace, write.name)).or_default() += 1;
    }
    for ((namespace, name), count) in deletions {
        let deselections = model.namespaces.get(&namespace).map_or(0, |(_, deselections)| *deselections);
        assert!(
            count <= deselections,
            "{namespace}/{name} was deleted {count} times, and unwanted {deselections} times"
        );
    }
    let on_tls = |error: &&String| ["x509", "tls:"].iter().any(|word| error.contains(word));
    assert_eq!(replies.iter().filter_map(|reply| reply.as_ref().err()).filter(on_tls).collect::<Vec<_>>(), [""; 0]);
    let passed = replies.iter().filter(|reply| reply.is_ok()).count();
    println!("{passed} of {} webhook calls passed, and none failed on TLS", replies.len());
    assert!(passed > 0);
}
