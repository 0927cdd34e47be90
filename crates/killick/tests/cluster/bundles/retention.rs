use std::time::Duration;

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
    s.patch("ClusterBundle $ID", json!({"spec": {"keepRemovedFor": null}}));
    wait_roots(&s, &["default 2", "f"]);
}

pub(super) fn record(s: &Scenario) -> String {
    format!("ConfigMap killick-retained-{}", &killick_pki::sha256_hex(s.id.as_bytes())[..20])
}

#[test]
fn a_record_outlasts_its_bundle_until_its_retained_certificates_run_out() {
    let s = Scenario::new();
    s.tenants("a");
    let _operator = s.start();
    for policy in ["Delete", "Retain"] {
        let apply = |pem: &str, keep: &str| {
            let target = json!({"configMap": [{"key": "ca.pem"}], "deletionPolicy": policy});
            bundle(&s, json!({"sources": [{"inline": pem}], "keepRemovedFor": keep, "target": target}));
        };
        let (old, new) = (root("old"), root("new"));
        apply(&old, "1h");
        wait_roots(&s, &["old"]);
        apply(&new, "1h");
        wait_roots(&s, &["new", "old"]);
        assert!(s.object(&record(&s))["metadata"]["ownerReferences"].is_null());
        s.delete("ClusterBundle $ID");
        consistently("the record stays", Duration::from_secs(1), || s.get(&record(&s)));
        // Another bundle of that name gets none of the earlier one's content while its own is unknown.
        bundle(&s, json!({"sources": [{"configMap": {"namespace": "$ID", "name": "absent"}}], "keepRemovedFor": "1h"}));
        assert!(s.wait_condition("ClusterBundle $ID", "Ready", "SourceNotFound")["status"]["certificates"].is_null());
        apply(&new, "1h");
        wait_roots(&s, &["new", "old"]);

        apply(&old, "3s");
        let status = s.wait_ready("ClusterBundle $ID")["status"].take();
        s.delete("ClusterBundle $ID");
        s.wait_gone(&record(&s));
        // On a loaded machine the time may have run out before the bundle was Ready.
        let until = status["retained"][0]["until"].as_str().map(|until| until.parse().unwrap());
        assert!(until <= Some(jiff::Timestamp::now()));
    }
}

/// Version 2, spelled out: what is written, and that it opens.
#[test]
fn a_record_of_version_2_opens() {
    let s = Scenario::new();
    s.tenants("a");
    let pem = root("present");
    let fingerprint = killick_pki::read(pem.as_bytes()).unwrap().certificates[0].fingerprint();
    let origin = json!({
        "source": s.expand("ConfigMap; namespace $ID; name roots; key *"),
        "object": s.expand("ConfigMap $ID/roots"), "key": "a.crt", "sha256": [fingerprint],
    });
    let created = bundle(&s, json!({"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}]}));
    let sources = json!({"version": 2, "uid": created["metadata"]["uid"], "origins": [origin], "target": {"configMap": [{"key": "ca.pem"}]}});
    let data = json!({"certificates.pem": pem, "removed.json": "{}", "sources.json": sources.to_string()});
    let owner = record(&s).replace("ConfigMap ", "ClusterBundle//$ID/");
    s.put(&record(&s), json!({"metadata": {"annotations": {"killick.dev/owner": owner}}, "data": data}));
    s.put("ConfigMap roots", json!({"data": {"a.crt": "gone", "b.crt": root("waits")}}));
    let mut operator = s.start();
    s.wait_until("ConfigMap $ID-a/$ID", |copy| text(copy, "ca.pem") == pem);
    let written = s.wait_until(&record(&s), |it| it["metadata"]["labels"]["killick.dev/record"] == "true");
    let stored: Value = serde_json::from_str(&text(&written, "sources.json")).unwrap();
    assert_eq!(
        (&stored["version"], &stored["origins"][0], &stored["target"]),
        (&json!(2), &origin, &sources["target"])
    );

    operator.stop();
    let later = s.patch(&record(&s), json!({"data": {"sources.json": r#"{"version": 3}"#}}));
    let _operator = s.start();
    s.wait_condition("ClusterBundle $ID", "Ready", "RetainedUnreadable");
    assert_eq!(s.object(&record(&s)), later);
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

#[test]
fn a_named_source_is_not_removed_while_the_record_cannot_be_read() {
    let s = Scenario::new();
    s.tenants("ab");
    let mut operator = s.start();
    bundle(&s, json!({"sources": [{"inline": root("a")}]}));
    wait_roots(&s, &["a"]);
    operator.stop();
    s.patch(&record(&s), json!({"data": {"removed.json": "damaged"}}));
    // The copy in `a` becomes the source, and neither namespace is selected any more.
    let target = json!({"namespaces": {"names": ["$ID-none"]}, "configMap": [{"key": "ca.pem"}]});
    bundle(&s, json!({"sources": [{"configMap": {"namespace": "$ID-a", "name": "$ID"}}], "target": target}));
    let _operator = s.start();
    s.wait_condition("ClusterBundle $ID", "Ready", "RetainedUnreadable");
    s.wait_gone("ConfigMap $ID-b/$ID");
    consistently("the source stays", Duration::from_secs(1), || s.get("ConfigMap $ID-a/$ID"));
}
