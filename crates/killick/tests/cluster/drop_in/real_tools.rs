//! A cluster as trust-manager, secretgen-controller and ClusterSecret's operator left it. `tests/real_tools.rs` runs them on
//! `objects.yaml`, and writes `state.json`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

pub(crate) const TOKEN: &str = "clustersecret.io/v1/ClusterSecret token";

/// Those in `team-a`. All but the last are in `team-b` too.
pub(crate) const COPIES: [(&str, &str); 4] =
    [("ConfigMap", "roots"), ("Secret", "roots"), ("Secret", "token"), ("Secret", "built")];

pub(crate) fn file(name: &str) -> PathBuf {
    repository("crates/killick/tests/cluster/drop_in/real_tools").join(name)
}

pub(crate) fn copies(s: &Scenario) -> [Value; 4] {
    COPIES.map(|(kind, name)| s.wait_exists(&format!("{kind} team-a/{name}")))
}

#[track_caller]
pub(crate) fn assert_same(before: &[Value], after: &[Value]) {
    for (old, new) in before.iter().zip(after) {
        for field in ["/metadata/uid", "/metadata/labels/team", "/type", "/data", "/binaryData"] {
            assert_eq!(old.pointer(field), new.pointer(field), "{field} of {}", old["metadata"]["name"]);
        }
    }
}

/// Edits the objects while nothing runs, has killick serve them through a change of each, and stops it.
pub(crate) fn take_over(s: &Scenario) {
    let before = copies(s);
    s.patch("Namespace team-b", json!({"metadata": {"labels": {"trust": null}}}));
    s.patch(TOKEN, json!({"avoidNamespaces": ["team-b"]}));
    s.delete("clustersecret.io/v1/ClusterSecret retired");
    s.install(json!({"instance": "", "compat": {"trustManager": true, "secretgen": true, "clusterSecret": true}}));
    let mut operator = s.start();

    for (kind, name) in COPIES {
        s.wait_until(&format!("{kind} team-a/{name}"), |copy| {
            copy["metadata"]["labels"]["killick.dev/managed"] == "object"
        });
        s.wait_gone(&format!("{kind} team-b/{name}"));
    }
    s.wait_gone("Secret team-a/retired");
    s.wait_gone("Secret team-b/retired");
    eventually("every object to be ready", || {
        let status = s.killick(&["status", "-o", "json"]).json();
        let ready: Vec<_> = status["items"].as_array().unwrap().iter().map(|item| item["ready"] == true).collect();
        (ready == [true; 3]).then_some(()).ok_or(status)
    });
    assert_same(&before, &copies(s));

    let root = std::fs::read_to_string(repository("crates/killick-pki/tests/certificates/expired.pem")).unwrap();
    s.patch("ConfigMap cert-manager/source", json!({"data": {"empty.crt": root}}));
    s.patch("Secret team-a/login", json!({"stringData": {"password": "changed"}}));
    s.patch(TOKEN, json!({"data": {"token": "Y2hhbmdlZA=="}}));
    for ((kind, name), old) in COPIES.iter().zip(&before) {
        s.wait_until(&format!("{kind} team-a/{name}"), |copy| copy["data"] != old["data"]);
    }
    operator.stop();
}
