//! Runs Reloader before and after killick, with each of its strategies, and saves what it first leaves in
//! `cluster/workloads/real_reloader`. The variable `RELOADER` has the path of its binary.
//!
//! Reloader listens on every interface, so run this in a network namespace that has only loopback.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/workloads/real_reloader.rs"]
mod real_reloader;

use serde_json::{Value, json};

use self::harness::*;
use self::real_reloader::{STRATEGIES, WORKLOADS, file, set_token, take_over, templates};

/// Returns once it has reloaded a workload that is there for the purpose.
fn start_reloader(s: &Scenario, strategy: &str) -> Operator {
    let path = std::env::var("RELOADER").expect("RELOADER is not set");
    let reloader = s.spawn(&mut s.command(path, &["--namespaces=$ID", "--reload-strategy", strategy]));
    let probe = |value: u32| {
        s.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}, "data": {"a": value.to_string()}}))
    };
    s.apply(s.workload("StatefulSet probe", json!({"configmap.reloader.stakater.com/reload": "probe"})));
    eventually("Reloader to run", || {
        probe(fastrand::u32(..));
        s.object("StatefulSet probe")["metadata"]["generation"] != 1
    });
    s.delete("StatefulSet probe");
    reloader
}

#[test]
fn killick_takes_over_from_reloader_and_hands_back() {
    for strategy in STRATEGIES {
        let s = Scenario::bare(&Cluster::running());
        set_token(&s, "first");
        for workload in WORKLOADS {
            let annotations = match workload {
                "Deployment named" => json!({"secret.reloader.stakater.com/reload": "sou.*"}),
                "Deployment pausing" => {
                    json!({"reloader.stakater.com/auto": "true", "deployment.reloader.stakater.com/pause-period": "10s"})
                }
                _ => json!({"reloader.stakater.com/auto": "true"}),
            };
            let mut manifest = s.workload(workload, annotations);
            if workload == "Deployment auto" {
                let pod = &mut manifest["spec"]["template"]["spec"];
                pod["volumes"] = json!([{"name": "v", "secret": {"secretName": "source"}}]);
                let second =
                    json!({"name": "second", "image": "app", "volumeMounts": [{"name": "v", "mountPath": "/v"}]});
                pod["containers"].as_array_mut().unwrap().push(second);
            }
            s.apply(manifest);
            s.wait_rolled_out(workload);
        }
        let (reloader, before) = (start_reloader(&s, strategy), templates(&s));
        set_token(&s, "from Reloader");
        eventually("the reloads", || templates(&s).iter().zip(&before).all(|(new, old)| new != old));
        drop(reloader);
        assert_eq!(s.object("Deployment pausing")["spec"]["paused"], true);
        record(&s, strategy);

        take_over(&s, strategy);

        let before = templates(&s);
        let _reloader = start_reloader(&s, strategy);
        assert_eq!(templates(&s), before, "the switch back has restarted something");
        set_token(&s, "from Reloader again");
        WORKLOADS.iter().for_each(|it| s.wait_pods(it, "from Reloader again"));
    }
}

/// Leaves out what the server sets, so that the objects can be applied in another namespace.
fn record(s: &Scenario, strategy: &str) {
    let line = |reference: &str| {
        let mut object = s.object(reference);
        object.as_object_mut().unwrap().remove("status");
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|field, _| ["name", "labels", "annotations"].contains(&field.as_str()));
        Value::to_string(&object).replace(&s.id, "$ID")
    };
    let lines: Vec<_> = ["Secret source"].into_iter().chain(WORKLOADS).map(line).collect();
    std::fs::write(file(strategy), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}
