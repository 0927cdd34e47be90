//! Requests that hang, and changes that never stop.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::harness::*;
use crate::proxy::{HANG, Proxy};

/// More than may be in flight in all.
const MANY: usize = 70;

/// Lets the requests hang whose first line has all of `parts`. Another namespace is then served before any has timed out,
/// which shows in that no more than `share` were ever sent.
fn beside_requests_that_hang(parts: &[&str], share: u64, make_them: impl Fn(&Scenario)) {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("ab");
    for namespace in ["$ID", "$ID-a", "$ID-b"] {
        s.put(&format!("Secret {namespace}/source"), json!({"stringData": {"token": "one"}}));
    }
    make_them(&s);
    let parts: Vec<_> = parts.iter().map(|part| s.expand(part)).collect();
    eventually("the first copies", || {
        let owners = s
            .list("SyncedSecret $ID-a")
            .into_iter()
            .chain(s.list("ClusterSecret?labelSelector=killick.dev/instance=$ID"));
        owners.into_iter().all(|it| condition(&it, "Ready")["status"] == "True")
    });
    proxy.refuse(move |line| parts.iter().all(|part| line.contains(part)).then_some(HANG));
    for namespace in ["$ID", "$ID-a"] {
        s.put(&format!("Secret {namespace}/source"), json!({"stringData": {"token": "two"}}));
    }
    eventually("its share to hang", || proxy.refused() >= share);
    consistently("no more is sent", Duration::from_secs(2), || proxy.refused() == share);

    s.synced_secret("$ID-b/neighbour", json!({"namespaces": {"names": ["$ID-b"]}}));
    s.wait_ready("SyncedSecret $ID-b/neighbour");
    assert_eq!(proxy.refused(), share);
}

fn many_owners_in_one_namespace(s: &Scenario) {
    for number in 0..MANY {
        s.synced_secret(
            &format!("$ID-a/s{number}"),
            json!({"name": format!("c{number}"), "namespaces": {"names": ["$ID-a"]}}),
        );
    }
}

#[test]
fn the_writes_of_one_namespaces_owners_hold_up_no_other() {
    beside_requests_that_hang(&["PUT", "/$ID-a/secrets"], 32, many_owners_in_one_namespace);
}

#[test]
fn the_reads_of_one_namespaces_owners_hold_up_no_other() {
    beside_requests_that_hang(&["GET", "/$ID-a/secrets"], 16, many_owners_in_one_namespace);
}

#[test]
fn the_status_writes_of_one_namespace_hold_up_no_other() {
    beside_requests_that_hang(&["PUT", "/$ID-a/syncedsecrets"], 16, many_owners_in_one_namespace);
}

#[test]
fn the_writes_of_one_owner_hold_up_no_other() {
    beside_requests_that_hang(&["PUT", "/$ID-slow", "/secrets"], 32, |s| {
        (0..MANY).for_each(|number| s.namespace(&format!("$ID-slow{number}")));
        s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-slow*"]}}));
    });
}

#[test]
fn the_writes_into_one_namespace_hold_up_no_other() {
    beside_requests_that_hang(&["PUT", "/$ID-a/secrets"], 32, |s| {
        for number in 0..MANY {
            s.cluster_secret(
                &format!("$ID-{number}"),
                json!({"name": format!("c{number}"), "namespaces": {"names": ["$ID-a"]}}),
            );
        }
    });
}

#[test]
fn the_echo_of_a_write_that_a_webhook_relabels_does_not_end_the_pause() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    s.secret_webhook("Mutating", "/relabel");
    let (sender, writes) = std::sync::mpsc::channel();
    proxy.refuse(move |line| {
        let _ = (line.starts_with("PUT") && line.contains("/secrets/")).then(|| sender.send(std::time::Instant::now()));
        None
    });
    s.cluster_secret("$ID", json!({}));
    s.wait_condition("ClusterSecret $ID", "Ready", "TargetAltered");
    let times: Vec<_> = (0..5).map(|_| writes.recv_timeout(Duration::from_secs(120)).unwrap()).collect();
    // The pauses double from 250 ms, and each is at least three quarters of its length.
    for (pair, pause) in times.windows(2).zip([500, 1000, 2000, 4000]) {
        assert!((pair[1] - pair[0]).as_millis() >= pause * 3 / 4, "{times:?}");
    }
}

#[test]
fn ready_holds_while_delivery_keeps_up_with_a_source_that_never_rests() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let _operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("first");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    // Each write takes longer than the source stays the same.
    proxy.refuse(|line| {
        if line.starts_with("PUT") && line.contains("/secrets/") {
            std::thread::sleep(Duration::from_millis(700));
        }
        None
    });
    let (versions, is_done) = (s.watch("ClusterSecret?fieldSelector=metadata.name=$ID"), AtomicBool::new(false));
    let mut in_a_row = 0;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..1200).take_while(|_| !is_done.load(SeqCst)) {
                s.set_source(&number.to_string());
                std::thread::sleep(Duration::from_millis(50));
            }
        });
        // On a loaded machine a write may really take too long, so this looks for a run and not for no lapse at all.
        while in_a_row < 8
            && let Ok(event) = versions.recv_timeout(Duration::from_secs(20))
        {
            in_a_row = if condition(&event["object"], "Ready")["status"] == "True" { in_a_row + 1 } else { 0 };
        }
        is_done.store(true, SeqCst);
    });
    assert_eq!(in_a_row, 8);
    s.set_source("last");
    s.wait_token("$ID-a/copy", "last");
}
