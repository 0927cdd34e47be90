//! No fault changes a value.

use std::collections::BTreeMap;
use std::time::Duration;

use super::*;
use crate::fixtures::leads;

const OBJECTS: usize = 6;
const ROUNDS: usize = 6;

/// Each round adds objects, and asks the earlier ones for one rotation each, just before a fault. etcd counts the writes of
/// each Secret.
#[test]
fn kills_racing_leaders_and_a_restart_of_the_api_server_change_no_value_unasked() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({}));
    let (mut rng, mut asked) = (fastrand::Rng::with_seed(19), BTreeMap::<String, usize>::new());
    let spec =
        json!({"values": [{"key": "a", "password": {}}, {"key": "b", "sshKey": {}}], "certificate": {"isCA": true}});
    // A leader goes on for some seconds after its Lease is deleted, beside the one that takes the new Lease.
    let start_leader = || {
        let _ = s.send("DELETE", "Lease killick-$ID", &Value::Null);
        s.start()
    };
    let mut operators = vec![start_leader()];
    for round in 0..ROUNDS {
        if round % 2 == 1 {
            operators[0].pause();
            operators.push(start_leader());
            eventually("a second leader", || leads(&operators[1]));
            operators[0].resume();
        }
        for (name, count) in &mut asked {
            *count += 1;
            s.patch(
                &format!("GeneratedSecret {name}"),
                json!({"metadata": {"annotations": {ROTATE: count.to_string()}}}),
            );
        }
        for number in 0..OBJECTS {
            asked.insert(
                s.apply(manifest(&format!("r{round}-{number}"), spec.clone()))["metadata"]["name"]
                    .as_str()
                    .unwrap()
                    .into(),
                0,
            );
        }
        std::thread::sleep(Duration::from_millis(rng.u64(..40)));
        if round == 2 {
            s.cluster.plane().restart_api_server(|_| {}).unwrap();
        }
        operators.clear();
        operators.push(start_leader());
        for (name, count) in &asked {
            s.wait_until(&format!("GeneratedSecret {name}"), |it| {
                condition(it, "Ready")["status"] == "True"
                    && (*count == 0 || it["status"]["observedRotate"] == json!(count.to_string()))
            });
        }
    }
    drop(operators);

    for (name, count) in &asked {
        let stored =
            s.cluster.etcdctl(&["get", &format!("/registry/secrets/{}/{name}", s.id), "--write-out=json"]).json();
        assert_eq!(stored["kvs"][0]["version"], 1 + count, "the writes of {name}");
        let secret = s.object(&format!("Secret {name}"));
        assert_eq!(keys(&secret).len(), if *count == 0 { 5 } else { 9 }, "{name}");
        assert_eq!(text(&secret, "ca.crt").matches("BEGIN").count(), 1 + count, "the CAs of {name}");
    }
}

/// The leader that was paused has planned for an object with no Secret and no record, as far as its watches have told it.
#[test]
fn a_leader_that_lags_does_not_replace_what_another_has_generated_and_someone_has_deleted() {
    let s = Scenario::new();
    let mut first = s.start();
    eventually("a leader", || leads(&first));
    first.pause();
    s.apply(manifest("db", passwords(&["a"])));
    s.delete("Lease killick-$ID");
    let mut second = s.start();
    s.wait_ready("GeneratedSecret db");
    second.stop();
    s.delete("Secret db");
    first.resume();
    assert_fails(&s, "db", "SecretLost", "is gone");
    assert!(s.get("Secret db").is_none());
}
