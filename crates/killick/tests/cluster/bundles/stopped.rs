//! A bundle that something stops keeps its last good content, and still loses what is due to go.

use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

use super::{bundle, wait_copy, wait_roots};
use crate::fixtures::{assert_mentions, message, root, root_with};
use crate::harness::*;

/// A `TRUSTED CERTIFICATE` that rejects this root for servers.
fn rejection(s: &Scenario, pem: &str) -> String {
    s.write("rejected.pem", pem);
    s.tool(Tool::Openssl, &["x509", "-in", "rejected.pem", "-addreject", "serverAuth", "-trustout"]).ok()
}

fn source(name: &str) -> Value {
    json!({"configMap": {"namespace": "$ID", "name": name}})
}

/// A root that takes about this many kilobytes as PEM.
fn large_root(name: &str, kilobytes: usize) -> String {
    let padding = rcgen::CustomExtension::from_oid_content(&[2, 999, 1], vec![0; kilobytes * 740]);
    root_with(name, |params| params.custom_extensions.push(padding))
}

#[test]
fn a_key_that_gave_certificates_and_gives_none_is_broken_also_across_a_restart() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    let good = root("b");
    s.put("ConfigMap roots", json!({"data": {"a.crt": root("a"), "b.crt": good, "README": "never a certificate"}}));
    bundle(&s, json!({"sources": [source("roots")]}));
    for bad in [String::new(), "<html>502 Bad Gateway</html>".into(), BASE64_STANDARD.encode(&good)] {
        s.patch("ConfigMap roots", json!({"data": {"b.crt": good}}));
        wait_roots(&s, &["a", "b"]);
        operator.stop();
        s.patch("ConfigMap roots", json!({"data": {"b.crt": bad}}));
        operator = s.start();
        let broken = s.wait_condition("ClusterBundle $ID", "Ready", "InvalidSource");
        assert_mentions(message(&broken, "Ready"), &["key b.crt", "delete the key"]);
        wait_copy(&s, "a", &["a", "b"]);
    }
    s.tenants("b");
    wait_copy(&s, "b", &["a", "b"]);
    s.patch("ConfigMap roots", json!({"data": {"b.crt": null}}));
    wait_roots(&s, &["a"]);
}

#[test]
fn while_a_source_is_broken_removals_and_replacements_act_and_additions_wait() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    let rejected = root("rejected");
    let expired = root_with("expired", |params| params.not_after = rcgen::date_time_ymd(2001, 1, 1));
    s.put("ConfigMap fragile", json!({"data": {"ca.pem": format!("{}{expired}{rejected}", root("kept"))}}));
    s.put("ConfigMap sound", json!({"data": {"a": root("deleted"), "b": root("sound")}}));
    bundle(&s, json!({"sources": [source("fragile"), source("sound")]}));
    wait_roots(&s, &["deleted", "expired", "kept", "rejected", "sound"]);

    operator.stop();
    bundle(&s, json!({"sources": [source("misspelt"), source("sound")], "drop": {"expired": true}}));
    let _operator = s.start();
    wait_copy(&s, "a", &["deleted", "kept", "rejected", "sound"]);
    let rejection = rejection(&s, &rejected);
    s.patch("ConfigMap sound", json!({"data": {"d": rejection}}));
    wait_copy(&s, "a", &["deleted", "kept", "sound"]);
    s.patch("ConfigMap sound", json!({"data": {"a": root("replacement")}}));
    wait_copy(&s, "a", &["kept", "replacement", "sound"]);
    s.patch("ConfigMap sound", json!({"data": {"c": root("added"), "e": "to show that it was read"}}));
    let seen = s.wait_until("ClusterBundle $ID", |it| it["status"]["skipped"].to_string().contains("key e"));
    assert_eq!(seen["status"]["certificates"], 3);
    s.wait_condition("ClusterBundle $ID", "Ready", "SourceNotFound");
    bundle(&s, json!({"sources": [source("fragile"), source("sound")], "drop": {"expired": true}}));
    wait_roots(&s, &["added", "kept", "replacement", "sound"]);
}

#[test]
fn an_inline_root_that_moves_to_a_misspelt_source_stays() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let (a, b, c) = (root("a"), root("b"), root("c"));
    let stopped_with = |sources: Value| {
        bundle(&s, json!({"sources": sources}));
        s.wait_condition("ClusterBundle $ID", "Ready", "SourceNotFound")["status"]["certificates"].take()
    };
    bundle(&s, json!({"sources": [{"inline": a}, {"inline": format!("{b}{c}")}]}));
    wait_roots(&s, &["a", "b", "c"]);
    assert_eq!(stopped_with(json!([{"inline": a}, {"inline": b}, source("misspelt")])), 2);
    assert_eq!(stopped_with(json!([{"inline": b}, source("misspelt")])), 2);
    wait_copy(&s, "a", &["a", "b"]);
}

#[test]
fn a_rejection_ends_retention() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let (old, new) = (root("old"), root("new"));
    let apply = |pem: &str| bundle(&s, json!({"sources": [{"inline": pem}], "keepRemovedFor": "1h"}));
    apply(&old);
    wait_roots(&s, &["old"]);
    apply(&new);
    wait_roots(&s, &["new", "old"]);
    let rejection = rejection(&s, &old);
    apply(&format!("{new}{old}{rejection}"));
    assert_eq!(wait_roots(&s, &["new"])["skipped"][0]["subject"], "CN=old");
}

#[test]
fn a_bundle_that_is_too_large_is_still_purged_and_its_clock_runs() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let keep = |time: &str, keys: &[&str]| {
        let keys: Value = keys.iter().map(|key| json!({"key": key})).collect();
        bundle(&s, json!({"sources": [source("roots")], "keepRemovedFor": time, "target": {"configMap": keys}}));
    };
    let set = |pem: String| s.put("ConfigMap roots", json!({"data": {"ca.pem": pem}}));
    set(root("retained"));
    keep("1h", &["ca.pem"]);
    wait_roots(&s, &["retained"]);
    set(large_root("old", 600));
    wait_roots(&s, &["old", "retained"]);
    keep("1h", &["ca.pem", "twice.pem"]);
    s.wait_condition("ClusterBundle $ID", "Ready", "OutputTooLarge");
    keep("1s", &["ca.pem", "twice.pem"]);
    wait_copy(&s, "a", &["old"]);

    keep("2s", &["ca.pem"]);
    wait_roots(&s, &["old"]);
    set(large_root("new", 600));
    wait_roots(&s, &["new"]);
}

#[test]
fn a_misspelt_spec_widens_nothing_and_its_retention_still_ends() {
    let s = Scenario::on(&Cluster::unguarded(), json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.put("ConfigMap roots", json!({"data": {"a": root("a"), "b": root("b")}}));
    bundle(&s, json!({"sources": [source("roots")], "keepRemovedFor": "1s"}));
    wait_roots(&s, &["a", "b"]);
    s.patch("ClusterBundle $ID", json!({"spec": {"target": {"namespaces": null, "namespace": {"names": ["$ID-a"]}}}}));
    let invalid = s.wait_condition("ClusterBundle $ID", "Ready", "InvalidSpec");
    assert_mentions(message(&invalid, "Ready"), &["spec.target.namespace: unknown field"]);
    s.tenants("b");
    s.patch("ConfigMap roots", json!({"data": {"b": null}}));
    wait_copy(&s, "a", &["a"]);
    consistently("it gains no copy", Duration::from_secs(1), || {
        s.list("ConfigMap?fieldSelector=metadata.name=$ID").len() == 1
    });
}

#[test]
fn a_selector_never_reads_a_record() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}]});
    s.put("ClusterBundle $ID-other", json!({"spec": {"sources": [{"inline": root("other")}], "target": target}}));
    s.wait_ready("ClusterBundle $ID-other");
    s.put("ConfigMap roots", json!({"data": {"a": root("own")}}));
    let selector = json!({"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]});
    bundle(&s, json!({"sources": [{"configMap": {"namespace": "$ID", "selector": selector}}]}));
    wait_roots(&s, &["own"]);
}

#[test]
fn a_bundle_that_is_too_large_still_drops_what_has_expired() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let expired = root_with("expired", |params| params.not_after = rcgen::date_time_ymd(2001, 1, 1));
    s.put("ConfigMap roots", json!({"data": {"a": large_root("large", 600), "b": expired}}));
    bundle(&s, json!({"sources": [source("roots")]}));
    wait_roots(&s, &["expired", "large"]);
    let target = json!({"configMap": [{"key": "ca.pem"}, {"key": "twice.pem"}]});
    bundle(&s, json!({"sources": [source("roots")], "drop": {"expired": true}, "target": target}));
    s.wait_condition("ClusterBundle $ID", "Ready", "OutputTooLarge");
    wait_copy(&s, "a", &["large"]);
}
