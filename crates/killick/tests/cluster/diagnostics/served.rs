//! What the commands say when the operator runs and does not serve an object, or the API server does not answer.

use serde_json::{Value, json};

use super::doctor::findings;
use super::why::why;
use crate::fixtures::assert_mentions;
use crate::harness::*;
use crate::proxy::{HANG, Proxy};

fn assert_not_served(s: &Scenario, cause: &str) {
    eventually("NotServed", || why(s, "secret/copy", "$ID-a") == "NotServed");
    assert_eq!(findings(s, &[]), ["NotServed ClusterSecret $ID"]);
    let items = s.killick(&["status", "-o", "json"]).json()["items"].take();
    let item =
        items.as_array().unwrap().iter().find(|it| it["kind"] == "ClusterSecret" && it["name"] == *s.id).unwrap();
    assert_mentions(item["message"].as_str().unwrap(), &[cause]);
    assert_eq!(condition(&s.object("ClusterSecret $ID"), "Ready")["status"], "True");
}

#[test]
fn a_controller_that_is_off_or_has_lost_its_role_is_found() {
    let s = Scenario::new();
    let proxy = Proxy::start(&s.operator());
    let mut operator = proxy.start_operator(&s);
    s.tenants("a");
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    s.wait_ready("ClusterSecret $ID");
    let lease = s.object("Lease killick-$ID");
    let serves: Value =
        serde_json::from_str(lease["metadata"]["annotations"]["killick.dev/serves"].as_str().unwrap()).unwrap();
    assert_eq!((&serves["kinds"][1], &serves["settings"]["orphanGrace"]), (&json!("ClusterSecret"), &json!("1h")));

    s.delete("ClusterRoleBinding $ID.killick-cluster-secret");
    eventually("the right to go", || s.operator().send("GET", "ClusterSecret $ID", &Value::Null).is_err());
    // The API server checks a watch's right only when it starts, which happens every 45 s.
    proxy.cut();
    assert_not_served(&s, "may not list and watch clustersecrets");
    s.install(json!({"controllers": {"clusterSecret": true}}));
    eventually("Current", || why(&s, "secret/copy", "$ID-a") == "Current");

    operator.stop();
    s.install(json!({"controllers": {"clusterSecret": false}}));
    let operator = s.start();
    operator.wait_log("leading");
    assert_not_served(&s, "does not serve the kind ClusterSecret");
}

#[test]
fn every_command_gives_up_on_a_server_that_never_answers() {
    let s = Scenario::bare(&Cluster::shared());
    let proxy = Proxy::start(&s);
    proxy.refuse(|_| Some(HANG));
    let start = |args: &[&str]| s.spawn(s.command(KILLICK, args).env("KUBECONFIG", &proxy.kubeconfig));
    let by_default = (start(&["status"]), "30s");
    let commands = [&["status"][..], &["doctor"], &["why", "secret/a"], &["rotate", "a"]]
        .into_iter()
        .zip(["1", "1s", "1000ms", "1"]);
    for (mut command, limit) in
        commands.map(|(args, limit)| (start(&[args, &["--request-timeout", limit]].concat()), "1s")).chain([by_default])
    {
        assert_eq!(command.wait_exit(), 2);
        assert_mentions(&command.log(), &[&format!("did not answer within {limit}")]);
    }
}
