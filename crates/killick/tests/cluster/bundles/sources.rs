use base64::prelude::*;
use serde_json::json;

use super::{bundle, wait_roots};
use crate::fixtures::{assert_mentions, message, names, root, root_with};
use crate::harness::*;

#[test]
fn every_kind_of_source_is_read_and_followed() {
    let s = Scenario::new();
    let _operator =
        s.spawn(s.operator_command().env("KILLICK_DEFAULT_CAS", s.write("defaults.pem", root("default")))).ready();
    s.tenants("a");
    let labelled = json!({"labels": {"root": "$ID"}});
    let trust_bundle = |name: &str, signer: &str, pem: String| {
        s.apply(json!({
            "apiVersion": "certificates.k8s.io/v1beta1", "kind": "ClusterTrustBundle",
            "metadata": {"name": name, "labels": {"root": "$ID"}}, "spec": {"signerName": signer, "trustBundle": pem},
        }));
    };
    s.put(
        "ConfigMap many",
        json!({"data": {"a.crt": root("glob"), "notes.crt": "no certificate", "other.pem": root("unmatched")}}),
    );
    s.put(
        "Secret tls",
        json!({"metadata": labelled, "stringData": {"ca.crt": root("secret"), "tls.key": "never read"}}),
    );
    trust_bundle("$ID-source", "", root("named"));
    trust_bundle("$ID.example:pki:one", "$ID.example/pki", root("signed"));
    trust_bundle("$ID.example:other:one", "$ID.example/other", root("other signer"));
    bundle(
        &s,
        json!({"sources": [
            {"defaultCAs": {}},
            {"inline": root("inline")},
            {"configMap": {"namespace": "$ID", "name": "many", "key": "*.crt"}},
            {"configMap": {"namespace": "$ID", "name": "later"}, "optional": true},
            {"secret": {"namespace": "$ID", "selector": {"matchLabels": {"root": "$ID"}}, "key": "ca.crt"}, "optional": true},
            {"clusterTrustBundle": {"name": "$ID-source"}},
            {"clusterTrustBundle": {"signerName": "$ID.example/pki", "selector": {"matchLabels": {"root": "$ID"}}}},
        ]}),
    );
    let status = wait_roots(&s, &["default", "glob", "inline", "named", "secret", "signed"]);
    assert_mentions(status["defaultCAVersion"].as_str().unwrap(), &["sha256:"]);
    assert_eq!(status["skippedCount"], 1);
    assert_eq!(status["skipped"][0]["source"], s.expand("ConfigMap $ID/many, key notes.crt"));

    let der = killick_pki::read(root("binary").as_bytes()).unwrap().certificates[0].der().to_vec();
    s.put("ConfigMap later", json!({"binaryData": {"root.der": BASE64_STANDARD.encode(der)}}));
    wait_roots(&s, &["binary", "default", "glob", "inline", "named", "secret", "signed"]);
    s.patch("Secret tls", json!({"metadata": {"labels": null}}));
    wait_roots(&s, &["binary", "default", "glob", "inline", "named", "signed"]);
    trust_bundle("$ID.example:pki:two", "$ID.example/pki", root("signed too"));
    wait_roots(&s, &["binary", "default", "glob", "inline", "named", "signed", "signed too"]);
}

#[test]
fn a_bundle_neither_reads_its_targets_nor_writes_its_sources() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("ab");
    let labels = json!({"labels": {"root": "yes"}});
    s.put("ConfigMap $ID-a/source", json!({"metadata": labels, "data": {"ca.pem": root("old")}}));
    let source = s.put("ConfigMap $ID-b/$ID", json!({"data": {"ca.pem": root("same name")}}));
    let selected = json!({"configMap": {"namespace": "$ID-a", "selector": {"matchLabels": {"root": "yes"}}}});
    let target = json!({"configMap": [{"key": "ca.pem"}], "metadata": labels, "adoptExisting": true});
    bundle(&s, json!({"sources": [selected, {"configMap": {"namespace": "$ID-b", "name": "$ID"}}], "target": target}));
    s.wait_until("ConfigMap $ID-a/$ID", |copy| names(&text(copy, "ca.pem")) == ["old", "same name"]);
    s.patch("ConfigMap $ID-a/source", json!({"data": {"ca.pem": root("new")}}));
    s.wait_until("ConfigMap $ID-a/$ID", |copy| names(&text(copy, "ca.pem")) == ["new", "same name"]);
    assert_mentions(
        message(&s.wait_condition("ClusterBundle $ID", "Ready", "TargetConflict"), "Ready"),
        &["is a source"],
    );
    assert_eq!(s.object("ConfigMap $ID-b/$ID"), source);
}

#[test]
fn a_broken_source_or_too_much_leaves_the_last_good_copies() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let good = root("good");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": good}}));
    let source = json!({"configMap": {"namespace": "$ID", "name": "roots", "key": "ca.pem"}});
    bundle(&s, json!({"sources": [source]}));
    let digest = wait_roots(&s, &["good"])["digest"].clone();
    let copy = s.object("ConfigMap $ID-a/$ID");

    let broken = |reason: &str, parts: &[&str]| {
        let bundle = s.wait_condition("ClusterBundle $ID", "Ready", reason);
        assert_mentions(message(&bundle, "Ready"), parts);
        assert_eq!((&bundle["status"]["digest"], s.object("ConfigMap $ID-a/$ID")), (&digest, copy.clone()));
        condition(&bundle, "SourcesReady")["status"].clone()
    };
    let roots = s.expand("ConfigMap $ID/roots");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": format!("{}{}", root("new"), &good[..200])}}));
    assert_eq!(broken("InvalidSource", &[&roots, "key ca.pem", "line "]), "False");
    s.put("ConfigMap roots", json!({"data": {"other.pem": good}}));
    broken("SourceKeyNotFound", &[&roots, "ca.pem"]);
    s.delete("ConfigMap roots");
    broken("SourceNotFound", &[&roots, "optional"]);
    bundle(&s, json!({"sources": [{"configMap": source["configMap"], "optional": true}]}));
    broken("EmptyBundle", &["no certificate"]);
    let keys: Vec<_> = (0..8).map(|index| json!({"key": format!("{index}.pem")})).collect();
    bundle(&s, json!({"sources": [{"defaultCAs": {}}], "target": {"configMap": keys}}));
    assert_eq!(broken("OutputTooLarge", &["1 MiB", "0.pem takes ", "defaultCAs"]), "True");
    s.tenants("b");
    s.wait_until("ConfigMap $ID-b/$ID", |new| new["data"] == copy["data"]);
}

#[test]
fn a_certificate_is_dropped_when_it_expires() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let lasting = root("lasting");
    let epoch = rcgen::date_time_ymd(1970, 1, 1);
    // A loaded machine may take longer than this to deliver it, so the life doubles until it is seen alive.
    for seconds in [3, 6, 12, 24, 48] {
        let end = jiff::Timestamp::now().as_second() + seconds;
        let brief =
            root_with("brief", |params| params.not_after = epoch + std::time::Duration::from_secs(end.cast_unsigned()));
        bundle(&s, json!({"sources": [{"inline": lasting}, {"inline": brief}], "drop": {"expired": true}}));
        let status = &s.wait_ready("ClusterBundle $ID")["status"];
        if status["certificates"] == 2 {
            assert_eq!(status["earliestExpiry"], jiff::Timestamp::from_second(end).unwrap().to_string());
            assert_eq!(wait_roots(&s, &["lasting"])["skipped"][0]["subject"], "CN=brief");
            return assert!(jiff::Timestamp::now().as_second() >= end);
        }
    }
    panic!("it was never delivered");
}

#[test]
fn every_sample_file_gives_its_expected_result() {
    let s = Scenario::new();
    let _operator = s.start();
    s.tenants("a");
    let folder = repository("crates/killick-pki/tests/certificates");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let mut rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let as_they_are = rows.len();
    rows.extend([vec!["leaf-and-v1.pem", "1", "1"], vec!["expired.pem", "1", "1"]]);
    for (index, row) in rows.iter().enumerate() {
        let content = BASE64_STANDARD.encode(std::fs::read(folder.join(row[0])).unwrap());
        s.put(&format!("ConfigMap file-{index}"), json!({"binaryData": {row[0]: content}}));
        s.put(&format!("ClusterBundle $ID-{index}"), json!({"spec": {
            "sources": [{"configMap": {"namespace": "$ID", "name": format!("file-{index}"), "key": row[0]}}],
            "drop": {"nonCA": index == as_they_are, "expired": index == as_they_are + 1},
            "target": {"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}], "clusterTrustBundle": {}},
        }}));
    }
    for (index, row) in rows.iter().enumerate() {
        let name = format!("$ID-{index}");
        if row[1] == "error" {
            let bundle = s.wait_condition(&format!("ClusterBundle {name}"), "Ready", "InvalidSource");
            assert_mentions(message(&bundle, "Ready"), &[row[0]]);
            assert_eq!(s.get(&format!("ConfigMap $ID-a/{name}")), None);
            continue;
        }
        s.wait_ready(&format!("ClusterBundle {name}"));
        let in_config_map = names(&text(&s.object(&format!("ConfigMap $ID-a/{name}")), "ca.pem")).len();
        let in_trust_bundle =
            names(s.object(&format!("ClusterTrustBundle {name}"))["spec"]["trustBundle"].as_str().unwrap()).len();
        assert_eq!([in_config_map.to_string(), in_trust_bundle.to_string()], row[1..3], "{}", row[0]);
    }
}

#[test]
fn a_cycle_is_named_by_every_bundle_in_it_and_a_chain_works() {
    let s = Scenario::new();
    let _operator = s.start();
    let put = |name: &str, roots: &[&str], reads: &str| {
        let copy = json!({"configMap": {"namespace": "$ID", "name": format!("$ID-{reads}"), "key": "ca.pem"}, "optional": true});
        let sources: Vec<_> = roots.iter().map(|name| json!({"inline": root(name)})).chain([copy]).collect();
        let target = json!({"configMap": [{"key": "ca.pem"}], "namespaces": {"names": ["$ID"]}});
        s.put(&format!("ClusterBundle $ID-{name}"), json!({"spec": {"sources": sources, "target": target}}));
    };
    let wait_last =
        |expected: &[&str]| s.wait_until("ConfigMap $ID-d", |copy| names(&text(copy, "ca.pem")) == expected);
    put("a", &["A", "Old"], "none");
    for (name, reads) in [("b", "a"), ("c", "b"), ("d", "c")] {
        put(name, &[], reads);
    }
    wait_last(&["A", "Old"]);

    // Only the spec changes, so that nothing but the cycle wakes the others.
    let read = |name: &str| {
        s.patch(
            "ClusterBundle $ID-a",
            json!([{"op": "replace", "path": "/spec/sources/2/configMap/name", "value": name}]),
        )
    };
    read("$ID-c");
    for name in ["a", "b", "c"] {
        let bundle = s.wait_condition(&format!("ClusterBundle $ID-{name}"), "Ready", "SourceCycle");
        for member in ["a", "b", "c"] {
            assert_mentions(message(&bundle, "Ready"), &[&s.expand(&format!("ClusterBundle $ID-{member}"))]);
        }
    }
    s.wait_ready("ClusterBundle $ID-d");

    read("none");
    for name in ["a", "b", "c"] {
        s.wait_ready(&format!("ClusterBundle $ID-{name}"));
    }
    put("a", &["New"], "none");
    wait_last(&["New"]);
}
