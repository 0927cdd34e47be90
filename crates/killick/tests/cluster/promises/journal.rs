//! Every change is recorded: in an Event, a log line and a counter.

use serde_json::{Value, json};

use crate::fixtures::root;
use crate::harness::*;

/// The sum of the counts that the notes start with.
fn total(notes: &[String]) -> u64 {
    notes.iter().map(|note| note.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

#[test]
fn p10_each_batch_has_one_event_and_one_log_line_and_never_a_value() {
    let s = Scenario::with(json!({"logFormat": "json"}));
    let mut operator = s.start();
    s.tenants("abcdefgh");
    s.put("Secret $ID-h/copy", json!({"stringData": {"token": "hunter2-theirs"}}));
    let source = |token: &str| s.put("Secret source", json!({"stringData": {"token": token, "user": "hunter2-user"}}));
    source("hunter2-one");
    s.cluster_secret("$ID", json!({"adoptExisting": true}));
    assert_eq!(
        s.wait_note("$ID", "Delivered", ""),
        "7 objects delivered: $ID-a, $ID-b, $ID-c, $ID-d, $ID-e and more. Keys: token, user"
    );
    assert_eq!(s.wait_note("$ID", "Adopted", ""), "1 object adopted: $ID-h. Keys: token, user");
    source("hunter2-two");
    assert!(s.wait_note("$ID", "Delivered", "8 objects").ends_with("Keys: token"));
    s.patch("Secret $ID-b/copy?fieldManager=meddler", json!({"stringData": {"user": "hunter2-edit"}}));
    assert_eq!(s.wait_note("$ID", "Repaired", ""), "1 object repaired: $ID-b. Edited by: meddler. Keys: user");
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-typo"]}}));
    s.wait_note("$ID", "Removed", "8 objects removed: $ID-a");

    let metrics = operator.http("/metrics").1;
    operator.stop();
    let lines: Vec<Value> = operator.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (action, counts) in [("Delivered", &[7, 8][..]), ("Adopted", &[1]), ("Repaired", &[1]), ("Removed", &[8])] {
        assert_eq!(
            lines
                .iter()
                .filter(|it| it["action"] == action)
                .map(|it| it["count"].as_u64().unwrap())
                .collect::<Vec<_>>(),
            counts
        );
        assert_eq!(s.notes("$ID", action).len(), counts.len());
        assert!(
            metrics.contains(&format!("killick_changes_total{{action=\"{action}\"}} {}\n", counts.iter().sum::<u64>())),
            "{metrics}"
        );
    }
    let said = format!("{} {:?} {metrics}", operator.log(), s.events("$ID"));
    assert!(!said.contains("hunter2") && !said.contains("aHVudGVy"));
}

#[test]
fn p10_events_stay_few_in_a_storm_and_their_counts_add_up() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    s.set_source("0");
    s.cluster_secret("$ID", json!({}));
    for number in 0..25 {
        s.set_source(&number.to_string());
        s.wait_token("$ID-a/copy", &number.to_string());
        // Long enough for each change to be a batch of its own, if nothing bounded them.
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
    eventually("the last write to be counted", || operator.http("/metrics").1.contains(r#"{action="Delivered"} 25"#));
    operator.stop();
    let notes = s.notes("$ID", "Delivered");
    assert!(notes.len() <= 15 && total(&notes) == 25, "{notes:?}");
}

#[test]
fn p10_a_certificate_that_enters_or_leaves_a_bundle_is_recorded_once() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.tenants("a");
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root("old")}}));
    let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "ca.pem"}]});
    s.put(
        "ClusterBundle $ID",
        json!({"spec": {"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}], "target": target}}),
    );
    s.wait_note("$ID", "CertificatesAdded", "1 certificate entered the bundle: CN=old");
    operator.stop();
    s.put("ConfigMap roots", json!({"data": {"ca.pem": root("new")}}));
    let mut operator = s.start();
    s.wait_note("$ID", "CertificatesRemoved", "1 certificate left the bundle: CN=old");
    s.wait_note("$ID", "CertificatesAdded", "CN=new");
    operator.stop();
    assert_eq!(
        ["CertificatesAdded", "CertificatesRemoved", "Delivered"].map(|it| total(&s.notes("$ID", it))),
        [2, 1, 2]
    );
}

#[test]
fn p10_a_key_that_ytt_computed_from_a_value_is_never_named() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.set_source("hunter2");
    let inputs = json!([{"name": "source", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}]);
    let ytt = "#@ load(\"@ytt:data\", \"data\")\nstringData: #@ {data.values.source.data.token.strip(\"=\"): \"a\"}";
    s.put("SecretTemplate built", json!({"spec": {"inputResources": inputs, "ytt": ytt}}));
    s.wait_note("built", "Delivered", "Keys: (not in the template)");
    s.put("SecretTemplate built", json!({"spec": {"template": {"stringData": {"plain": "a"}}}}));
    s.wait_note("built", "Delivered", "Keys: (not in the template), plain");
    operator.stop();
    assert!(!format!("{} {:?}", operator.log(), s.events("built")).contains("aHVudGVy"));
}
