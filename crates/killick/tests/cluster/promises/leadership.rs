//! Several replicas.

use serde_json::json;

use crate::fixtures::leads;
use crate::harness::*;
use crate::proxy::Proxy;

#[test]
fn a_standby_takes_over_after_a_stop_and_after_a_crash_and_writes_nothing_for_it() {
    let s = Scenario::new();
    let mut first = s.start();
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let mut second = s.start();
    assert!(leads(&first) && !leads(&second));

    // With the standby held still, the Lease shows what the leader left.
    second.pause();
    first.stop();
    let lease = s.object("Lease killick-$ID");
    assert!(lease["spec"]["holderIdentity"].as_str().is_none_or(str::is_empty), "{lease}");
    let writes = s.operator().settled_requests().into_iter().filter(Request::is_write).count();
    second.resume();
    eventually("the second to judge the object", || second.http("/metrics").1.contains("killick_object_ready{"));
    let third = s.start();
    second.kill();
    eventually("the third to judge the object", || third.http("/metrics").1.contains("killick_object_ready{"));
    assert_eq!(s.operator().settled_requests().into_iter().filter(Request::is_write).count(), writes);
    s.set_source("two");
    s.wait_token("$ID-a/copy", "two");
}

#[test]
fn a_leader_that_cannot_renew_stops_writing_and_comes_back() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");

    proxy.refuse(|line| line.contains("/leases").then_some(500));
    eventually("its claim to run out", || !leads(&operator));
    s.set_source("two");
    consistently("no write", std::time::Duration::from_secs(1), || {
        text(&s.object("Secret $ID-a/copy"), "token") == "one"
    });
    assert_eq!((operator.http("/readyz").0, operator.http("/healthz").0), (200, 200));
    proxy.refuse(|_| None);
    s.wait_token("$ID-a/copy", "two");
}
