//! What carries a change into the Pod: restarts, Reloader's annotations, pull secrets and injection.

mod accounts;
mod commands;
mod injection;
mod pace;
mod real_reloader;
mod reloader;
mod restarts;
mod rights;

use serde_json::{Value, json};

use crate::harness::*;

const RECORD: &str = "killick.dev/restart-record";

/// With the restart controller on, and the Secret `source` at the token `1`.
fn scenario(mut values: Value) -> Scenario {
    values["controllers"]["restart"] = json!(values["compat"]["reloader"] != true);
    let s = Scenario::on(&Cluster::running(), values);
    s.cluster.wait_for_policies();
    s.set_source("1");
    s
}

fn on(list: &str) -> Value {
    json!({"killick.dev/restart-on": list})
}

fn pod(manifest: &mut Value) -> &mut Value {
    &mut manifest["spec"]["template"]["spec"]
}

/// Applies a workload that follows its template, and waits until it runs and has its record.
#[track_caller]
fn follower(s: &Scenario, reference: &str, change: impl FnOnce(&mut Value)) {
    let mut manifest = s.workload(reference, on("*"));
    change(&mut manifest);
    s.apply(manifest);
    s.wait_record(reference);
    s.wait_rolled_out(reference);
}

/// Returns once a change that is made now has restarted a workload, and so once any earlier change would have.
#[track_caller]
fn barrier(s: &Scenario) {
    let name = format!("barrier-{}", fastrand::u32(..));
    let (secret, workload) = (format!("Secret {name}"), format!("Deployment {name}"));
    s.put(&secret, json!({"stringData": {"token": "before"}}));
    follower(s, &workload, |it| {
        it["metadata"]["annotations"]["reloader.stakater.com/auto"] = json!("true");
        pod(it)["containers"][0]["envFrom"][0]["secretRef"]["name"] = json!(name);
    });
    s.put(&secret, json!({"stringData": {"token": "after"}}));
    s.wait_pods(&workload, "after");
}

/// `kill -9`, and the next leader need not wait for the Lease to run out.
fn kill(s: &Scenario, mut operator: Operator) {
    operator.kill();
    s.delete("Lease killick-$ID");
}

/// The reason that `killick why` gives.
#[track_caller]
fn why(who: &Api, workload: &str, namespace: &str) -> String {
    let output = who.killick(&["why", workload, "-n", namespace, "-o", "json"]);
    let reason = output.json()["verdicts"][0]["reason"].as_str().unwrap().to_owned();
    assert_eq!(output.code == 0, reason == "Current" || reason == "NotManaged", "{output:?}");
    reason
}
