//! Workloads as the real Reloader left them, with each of its strategies. `tests/real_reloader.rs` runs it, and writes the files.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

pub(crate) const STRATEGIES: [&str; 2] = ["env-vars", "annotations"];
/// Reloader has reloaded each once. It was stopped while it had the last one paused.
pub(crate) const WORKLOADS: [&str; 5] =
    ["Deployment auto", "Deployment named", "StatefulSet db", "DaemonSet agent", "Deployment pausing"];

pub(crate) fn file(strategy: &str) -> PathBuf {
    repository(&format!("crates/killick/tests/cluster/workloads/real_reloader/{strategy}.json"))
}

pub(crate) fn templates(s: &Scenario) -> [Value; 5] {
    WORKLOADS.map(|it| s.object(it)["spec"]["template"].take())
}

pub(crate) fn set_token(s: &Scenario, token: &str) {
    s.apply(
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "source"}, "stringData": {"token": token}}),
    );
}

/// Has killick serve the workloads through one change, and stops it.
pub(crate) fn take_over(s: &Scenario, strategy: &str) {
    let before = templates(s);
    s.install(json!({"compat": {"reloader": true}, "reloader": {"reloadStrategy": strategy}}));
    s.cluster.wait_for_policies();
    let mut operator = s.start();
    s.wait_until("Deployment pausing", |it| it["spec"]["paused"].is_null());
    for workload in WORKLOADS {
        s.wait_record(workload);
        s.wait_rolled_out(workload);
        let argument = workload.to_lowercase().replace(' ', "/");
        eventually("it to be current", || s.killick(&["why", &argument]).code == 0);
    }
    assert_eq!(templates(s), before, "the switch has restarted something");

    set_token(s, "from killick");
    WORKLOADS.iter().for_each(|it| s.wait_pods(it, "from killick"));
    // Its marks are Reloader's, in the same places. Only hashes and times differ.
    let shape = |mut template: Value| {
        let annotation = template.pointer_mut("/metadata/annotations/reloader.stakater.com~1last-reloaded-from");
        annotation.into_iter().for_each(|it| *it = it.as_str().unwrap().objects().remove(0));
        template.to_string().replace(|it: char| it.is_ascii_hexdigit(), "")
    };
    assert_eq!(templates(s).map(shape), before.map(shape));
    operator.stop();
}
