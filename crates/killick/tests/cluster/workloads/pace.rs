//! How many rollouts run at once, and how a bad change stops.

use serde_json::{Value, json};

use super::{RECORD, barrier, follower, kill, on, pod, scenario, why};
use crate::fixtures::assert_mentions;
use crate::harness::*;

fn fails_soon(manifest: &mut Value) {
    manifest["spec"]["progressDeadlineSeconds"] = json!(8);
}

/// Those that killick has restarted, as references.
fn restarted(s: &Scenario) -> Vec<String> {
    let mut all = s.list("Deployment?labelSelector=killick.dev/instance=$ID");
    all.retain(|it| it["spec"]["template"]["metadata"]["annotations"]["killick.dev/restarted-at"].is_string());
    let place = |it: &Value| ["namespace", "name"].map(|field| it["metadata"][field].as_str().unwrap()).join("/");
    all.iter().map(place).filter(|it| it.contains("/web")).map(|it| format!("Deployment {it}")).collect()
}

#[test]
fn a_bad_change_for_50_stops_after_five_through_a_change_of_leader_and_the_fix_reaches_all() {
    let s = scenario(json!({}));
    let operator = s.start();
    s.tenants("ab");
    s.cluster_secret("$ID", json!({"name": "source"}));
    s.wait_ready("ClusterSecret $ID");
    let workloads: Vec<_> = (0..50).map(|it| format!("Deployment $ID-{}/web-{it}", ["a", "b"][it % 2])).collect();
    for workload in &workloads {
        let mut manifest = s.workload(workload, on("*"));
        fails_soon(&mut manifest);
        s.apply(manifest);
    }
    workloads.iter().for_each(|it| drop((s.wait_record(it), s.wait_rolled_out(it))));

    s.set_source(BAD);
    let halted = s.expand("killick_restarts_halted{kind=\"ClusterSecret\",namespace=\"\",name=\"$ID\"} 45");
    eventually("the halt", || operator.http("/metrics").1.contains(&halted));
    let failed = restarted(&s);
    assert_eq!(failed.len(), 5);
    assert_mentions(&s.wait_note("$ID", "RestartsHalted", "45 more"), &["Deployment $ID-a/web-"]);
    let (namespace, name) = failed[0].trim_start_matches("Deployment ").split_once('/').unwrap();
    s.wait_note(name, "RestartsHalted", "ClusterSecret $ID");

    // Neither a rollback nor a new leader lets it go further.
    s.kubectl(&["rollout", "undo", "deployment", name, "-n", namespace]).ok();
    s.wait_until(&failed[0], |it| it["metadata"]["annotations"][RECORD].to_string().contains("causes"));
    s.wait_rolled_out(&failed[0]);
    kill(&s, operator);
    let operator = s.start();
    eventually("the halt", || operator.http("/metrics").1.contains(&halted));
    barrier(&s);
    assert_eq!(restarted(&s), failed[1..]);
    let waiting = (0..50).step_by(2).find(|it| !failed.contains(&s.expand(&workloads[*it]))).unwrap();
    assert_eq!(why(&s, &format!("deployment/web-{waiting}"), "$ID-a"), "RestartsHalted");
    assert_eq!(why(&s, &format!("deployment/{name}"), namespace), "RestartFailed");
    let findings = s.killick(&["doctor", "-n", "$ID-a", "-o", "json"]).json()["findings"].take();
    let is_halt = |it: &Value| it["reason"] == "RestartsHalted" && it["object"] == s.expand("ClusterSecret $ID");
    assert!(findings.as_array().unwrap().iter().any(is_halt), "{findings}");
    let wait = s.killick(&["wait", "clustersecret/$ID", "--workloads", "--timeout=0s"]);
    assert!(
        wait.code == 1 && wait.stderr.contains("50 workloads left") && wait.stderr.contains("RestartFailed"),
        "{wait:?}"
    );

    let events = s.watch("Deployment?labelSelector=killick.dev/instance=$ID");
    s.set_source("2");
    s.killick(&["wait", "clustersecret/$ID", "--workloads"]).ok();
    let pods = s.list("Pod $ID-a").into_iter().chain(s.list("Pod $ID-b"));
    assert_eq!(pods.map(|it| it["status"]["message"].to_string()).collect::<Vec<_>>(), ["\"2\""; 50]);
    let (mut rolling, mut order) = (std::collections::BTreeSet::new(), Vec::new());
    for it in events.try_iter().map(|mut event| event["object"].take()) {
        let name = it["metadata"]["name"].as_str().unwrap().to_owned();
        if it["status"]["observedGeneration"] != it["metadata"]["generation"] && !order.contains(&name) {
            rolling.insert(name.clone());
            order.push(name);
        } else if it["status"]["observedGeneration"] == it["metadata"]["generation"]
            && it["status"]["replicas"] == 1
            && it["status"]["updatedReplicas"] == 1
        {
            rolling.remove(&name);
        }
        assert!(rolling.len() <= 5, "{rolling:?}");
    }
    assert!(order[..5].iter().all(|name| failed.iter().any(|it| it.ends_with(&format!("/{name}")))), "{order:?}");
    assert!(!operator.http("/metrics").1.contains("killick_restarts_halted{"));
}

#[test]
fn five_broken_deployments_of_one_tenant_delay_no_other_cause() {
    let s = scenario(json!({}));
    let operator = s.start();
    s.tenants("a");
    let set = |token: &str| s.put("Secret $ID-a/source", json!({"stringData": {"token": token}}));
    set("1");
    (0..6).for_each(|number| follower(&s, &format!("Deployment $ID-a/web-{number}"), fails_soon));
    follower(&s, "Deployment other-tenant", |_| {});
    s.put("ConfigMap $ID-a/settings", json!({"data": {"a": "1"}}));
    follower(&s, "Deployment $ID-a/same-tenant", |it| {
        pod(it)["containers"][0]["envFrom"] = json!([{"configMapRef": {"name": "settings"}}]);
    });
    set(BAD);
    eventually("the halt", || operator.http("/metrics").1.contains("name=\"source\"} 1"));
    s.set_source("2");
    s.put("ConfigMap $ID-a/settings", json!({"data": {"a": "2"}}));
    s.wait_pods("Deployment other-tenant", "2");
    eventually("the other cause", || s.rollouts("Deployment $ID-a/same-tenant") == 1);
    assert_eq!(restarted(&s).len(), 5);

    // Taking the change back restarts only those that had it.
    set("1");
    eventually("the halt to end", || !operator.http("/metrics").1.contains("killick_restarts_halted{"));
    restarted(&s).iter().for_each(|it| s.wait_pods(it, "1"));
    assert_eq!(restarted(&s).len(), 5);
}

#[test]
fn a_workload_that_cannot_roll_out_takes_no_place() {
    let s = scenario(json!({"restartConcurrency": 1}));
    let _operator = s.start();
    s.tenants("a");
    s.cluster_secret("$ID", json!({"name": "source"}));
    s.wait_ready("ClusterSecret $ID");
    follower(&s, "Deployment $ID-a/a-paused", |_| {});
    s.patch("Deployment $ID-a/a-paused", json!({"spec": {"paused": true}}));
    follower(&s, "Deployment $ID-a/b-zero", |it| it["spec"]["replicas"] = json!(0));
    follower(&s, "StatefulSet $ID-a/c-on-delete", |it| it["spec"]["updateStrategy"] = json!({"type": "OnDelete"}));
    let mut failing = s.workload("Deployment $ID-a/d-failing", on("*"));
    pod(&mut failing)["containers"][0]["image"] = json!(BAD);
    s.apply(failing);
    s.wait_record("Deployment $ID-a/d-failing");
    follower(&s, "Deployment $ID-a/web", |_| {});

    s.set_source("2");
    s.wait_pods("Deployment $ID-a/web", "2");
    let verdicts =
        ["deploy/a-paused", "deploy/b-zero", "sts/c-on-delete", "deploy/d-failing"].map(|it| why(&s, it, "$ID-a"));
    assert_eq!(verdicts, ["RestartPaused", "Current", "RestartPaused", "Unavailable"]);
    assert_eq!(s.killick(&["wait", "clustersecret/$ID", "--workloads", "--timeout=0s"]).code, 1);
    s.patch("Deployment $ID-a/a-paused", json!({"spec": {"paused": false}}));
    s.delete("Pod $ID-a/c-on-delete-0");
    let wait = s.killick(&["wait", "clustersecret/$ID", "--workloads"]);
    assert_mentions(&wait.stderr, &["d-failing was failing already"]);
    assert_mentions(&wait.ok(), &["is current, with 4 workloads"]);
}

#[test]
fn trouble_after_a_good_rollout_holds_no_place_under_the_next_leader() {
    let s = scenario(json!({"restartConcurrency": 1}));
    let operator = s.start();
    follower(&s, "Deployment a-later-broken", fails_soon);
    follower(&s, "Deployment web", |_| {});
    s.set_source("2");
    s.wait_pods("Deployment a-later-broken", "2");
    s.wait_pods("Deployment web", "2");
    s.kubectl(&["set", "image", "deployment/a-later-broken", &format!("app={BAD}")]).ok();
    s.wait_until("Deployment a-later-broken", |it| {
        it["metadata"]["annotations"]["killick.dev/restart-record"].as_str().is_some_and(|it| !it.contains("rollout"))
    });
    // Kubernetes sets no deadline for a rollout whose first statuses lose to another write. Resuming sets one.
    for paused in [true, false] {
        s.patch("Deployment a-later-broken", json!({"spec": {"paused": paused}}));
        s.wait_until("Deployment a-later-broken", |it| {
            it["status"]["observedGeneration"] == it["metadata"]["generation"]
        });
    }
    s.wait_until("Deployment a-later-broken", |it| {
        condition(it, "Progressing")["reason"] == "ProgressDeadlineExceeded"
    });
    kill(&s, operator);
    let _operator = s.start();
    s.set_source("3");
    s.wait_pods("Deployment web", "3");
}

#[test]
fn a_pod_that_is_lost_between_two_leaders_does_not_reopen_its_rollout() {
    let s = scenario(json!({}));
    let operator = s.start();
    let workloads = [("Deployment web", "deploy/web"), ("StatefulSet db", "sts/db")];
    workloads.iter().for_each(|(it, _)| follower(&s, it, |_| {}));
    s.set_source("2");
    workloads.iter().for_each(|(it, _)| s.wait_pods(it, "2"));
    kill(&s, operator);
    for pod in s.list("Pod $ID") {
        let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
        s.patch(&format!("Pod $ID/{}/status", pod["metadata"]["name"].as_str().unwrap()), unready);
    }
    workloads.iter().for_each(|(it, _)| drop(s.wait_until(it, |it| it["status"]["readyReplicas"].is_null())));
    let _operator = s.start();
    assert_eq!(workloads.map(|(_, it)| why(&s, it, "$ID")), ["Current"; 2]);
}

#[test]
fn a_forged_mark_takes_no_place_from_the_owner_that_it_names() {
    let s = scenario(json!({"restartConcurrency": 1}));
    let _operator = s.start();
    s.tenants("ab");
    s.cluster_secret("$ID", json!({"name": "source", "namespaces": {"names": ["$ID-a"]}}));
    s.wait_ready("ClusterSecret $ID");
    let metadata = json!({"annotations": {"killick.dev/owner": "ClusterSecret//$ID/source"}});
    let forge =
        |token: &str| s.put("Secret $ID-b/source", json!({"metadata": metadata, "stringData": {"token": token}}));
    forge("1");
    ["a", "b"].iter().for_each(|it| follower(&s, &format!("Deployment $ID-{it}/web"), |_| {}));
    forge(BAD);
    eventually("the tenant's restart", || restarted(&s).len() == 1);
    s.set_source("2");
    s.wait_pods("Deployment $ID-a/web", "2");
}
