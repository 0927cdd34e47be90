use serde_json::{Value, json};

use super::{bundle, wait_roots};
use crate::fixtures::{names, root};
use crate::harness::*;

#[test]
fn a_removed_certificate_stays_for_its_time_also_across_a_restart() {
    let s = Scenario::new();
    s.tenants("a");
    let start = |default: &str| {
        s.spawn(s.operator_command().env("KILLICK_DEFAULT_CAS", s.write("defaults.pem", root(default)))).ready()
    };
    let mut operator = start("default 1");
    let set = |name: &str| s.put("ConfigMap roots", json!({"data": {"ca.pem": root(name)}}));
    let keep = |time: &str| {
        bundle(
            &s,
            json!({"sources": [{"defaultCAs": {}}, {"configMap": {"namespace": "$ID", "name": "roots"}}], "keepRemovedFor": time}),
        )
    };
    set("a");
    keep("1h");
    wait_roots(&s, &["a", "default 1"]);
    set("b");
    let first = wait_roots(&s, &["a", "b", "default 1"])["retained"][0].clone();
    assert_eq!(first["subject"], "CN=a");

    operator.stop();
    set("c");
    let _operator = start("default 2");
    assert!(wait_roots(&s, &["a", "b", "c", "default 2"])["retained"].as_array().unwrap().contains(&first));
    keep("1s");
    wait_roots(&s, &["c", "default 2"]);
    // This one goes on a timer, with no change to set it off.
    set("d");
    assert_eq!(wait_roots(&s, &["d", "default 2"])["retained"], Value::Null);

    keep("1h");
    s.wait_ready("ClusterBundle $ID");
    set("e");
    wait_roots(&s, &["d", "default 2", "e"]);
    s.delete("ConfigMap roots");
    s.wait_condition("ClusterBundle $ID", "Ready", "SourceNotFound");
    keep("1s");
    s.wait_until("ConfigMap $ID-a/$ID", |copy| names(&text(copy, "ca.pem")) == ["default 2", "e"]);
    keep("1h");
    set("f");
    wait_roots(&s, &["default 2", "e", "f"]);
    let records = || {
        s.list("ConfigMap $ID?labelSelector=killick.dev/instance")
            .iter()
            .filter(|it| it["data"]["removed.json"].is_string())
            .count()
    };
    assert_eq!(records(), 1);
    s.patch("ClusterBundle $ID", json!({"spec": {"keepRemovedFor": null}}));
    wait_roots(&s, &["default 2", "f"]);
    assert_eq!(records(), 0);
}

/// The record is a stored format. This is the first release's, spelled out.
#[test]
fn a_record_of_the_first_release_opens() {
    let s = Scenario::new();
    s.tenants("a");
    let (left, present) = (root("left"), root("present"));
    let fingerprint = killick_pki::read(left.as_bytes()).unwrap().certificates[0].fingerprint();
    let name = format!("killick-retained-{}", &killick_pki::sha256_hex(s.id.as_bytes())[..20]);
    s.put(&format!("ConfigMap {name}"), json!({
        "metadata": {"annotations": {"killick.dev/owner": format!("ClusterBundle//$ID/{name}")}},
        "data": {"certificates.pem": left + &present, "removed.json": json!({&fingerprint: "2026-01-01T00:00:00Z"}).to_string()},
    }));
    bundle(&s, json!({"sources": [{"inline": root("new")}], "keepRemovedFor": "876000h"}));
    let _operator = s.start();
    let status = wait_roots(&s, &["left", "new", "present"]);
    let kept = json!({"subject": "CN=left", "sha256": fingerprint, "until": "2125-12-08T00:00:00Z"});
    assert!(status["retained"].as_array().unwrap().contains(&kept), "{status}");
}
