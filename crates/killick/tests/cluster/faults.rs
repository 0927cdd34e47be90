//! A seeded run of faults, while sources, namespaces and copies change at random. `cargo xtask faults` runs it longer.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use killick_pki::rotation::Phase;
use serde_json::{Value, json};

use crate::fixtures::{leads, names, root};
use crate::harness::*;
use crate::proxy::Proxy;
use crate::webhook_certificates::rig::{CALLS, CERTIFICATE, Form, Rig, call};

/// What each selected namespace should hold, from the ClusterSecret, the SyncedSecret and the ClusterBundle.
const COPIES: [(&str, &str); 3] = [("Secret", "copy"), ("Secret", "shared"), ("ConfigMap", "roots")];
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
        let version = self.version.to_string();
        self.s.put("Secret source", json!({"stringData": {"token": version, "ca.pem": root(&version)}}));
    }

    fn select(&mut self, namespace: &str, selected: bool) {
        let marks = json!({"labels": {"wants": "yes"}, "annotations": {"killick.dev/accept-from": "$ID"}});
        self.s.namespace_with(namespace, if selected { marks } else { json!({}) });
        let (was, deselections) = self.namespaces.entry(namespace.to_owned()).or_default();
        *deselections += usize::from(std::mem::replace(was, selected) && !selected);
    }

    fn change(&mut self) {
        let namespace = format!("{}-{}", self.s.id, self.random.usize(..self.namespaces.len()));
        let (kind, name) = COPIES[self.random.usize(..COPIES.len())];
        let copy = format!("{kind} {namespace}/{name}");
        // The copy may not be there at the moment, and then there is nothing to damage.
        match self.random.u8(..10) {
            0 | 1 => self.set_sources(),
            2 => self.select(&format!("{}-{}", self.s.id, self.namespaces.len()), true),
            // The first two stay selected throughout.
            3 | 4 if !namespace.ends_with("-0") && !namespace.ends_with("-1") => {
                let selected = self.random.bool();
                self.select(&namespace, selected);
            }
            5 | 6 => drop(self.s.send("PATCH", &copy, &json!({"data": {"token": "ZWRpdA==", "ca.pem": null}}))),
            7 => drop(self.s.send("DELETE", &copy, &Value::Null)),
            8 => drop(self.s.send("PATCH", "Secret built", &json!({"data": null}))),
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
        let is_current = |copy: &Value| text(copy, "token") == version || names(&text(copy, "ca.pem")) == [&*version];
        for (namespace, (selected, _)) in &self.namespaces {
            for (kind, name) in COPIES {
                let reference = format!("{kind} {namespace}/{name}");
                let is_right = |copy: Value| {
                    let keys = copy["data"].as_object().map_or(0, serde_json::Map::len);
                    is_current(&copy)
                        && keys == 1
                        && (name == "shared" || copy["metadata"]["ownerReferences"].is_array())
                };
                if self.s.get(&reference).map_or(*selected, |copy| !*selected || !is_right(copy)) {
                    return Err(format!("{reference} is wrong"));
                }
            }
        }
        self.s.get("Secret built").filter(is_current).map(drop).ok_or_else(|| "the template's Secret is wrong".into())
    }
}

fn apply_owners(s: &Rig) {
    let namespaces = json!({"selector": {"matchLabels": {"wants": "yes"}}});
    let source = json!({"namespace": "$ID", "name": "source", "keys": ["token"]});
    s.put("ClusterSecret copy", json!({"spec": {"source": source, "target": {"namespaces": namespaces}}}));
    let target = json!({"namespaces": {"names": ["$ID-*"]}});
    s.put("SyncedSecret shared", json!({"spec": {"source": {"name": "source", "keys": ["token"]}, "target": target}}));
    s.put(
        "ClusterBundle roots",
        json!({"spec": {
            "sources": [{"secret": {"namespace": "$ID", "name": "source", "key": "ca.pem"}}],
            "target": {"namespaces": namespaces, "configMap": [{"key": "ca.pem"}]},
        }}),
    );
    s.put(
        "SecretTemplate built",
        json!({"spec": {
            "inputResources": [{"name": "source", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}],
            "template": {"data": {"token": "$(.source.data.token)"}},
        }}),
    );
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
    // Namespaces are deselected all the time here, and nobody is there to approve.
    s.install(json!({"removalLimit": "100%"}));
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
    let foreign = COPIES.map(|(kind, name)| format!("{kind} $ID-foreign/{name}")).map(|it| (s.put(&it, json!({})), it));
    apply_owners(&s);
    s.wait_callable();
    s.namespace("$ID-unselected");
    let mut clone = s.wait_exists("Secret $ID-0/copy");
    clone["metadata"]["namespace"] = json!("$ID-unselected");
    clone["metadata"]["resourceVersion"].take();
    let clone = s.send("POST", "Secret $ID-unselected/copy", &clone).unwrap();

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
                        proxy.refuse(|line| (line.starts_with("PUT") && line.contains("/secrets/copy")).then_some(409));
                        replicas[leader].stop();
                        model.set_sources();
                        replicas[leader] = start();
                        // The namespace `$ID-foreign` keeps Ready False throughout, so the count must tell.
                        let version = s.object("Secret source")["metadata"]["resourceVersion"].take();
                        s.wait_until("ClusterSecret copy", |it| {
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
        drop(calling);
        caller.join().unwrap()
    });

    for (before, reference) in foreign {
        assert_eq!(s.object(&reference), before);
    }
    assert_eq!(s.object("Secret $ID-unselected/copy"), clone);
    let mut deletions = BTreeMap::<_, usize>::new();
    for write in s.operator().writes().into_iter().filter(|write| write.verb == "delete" && write.code < 300) {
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
