//! What restarts a workload, and what does not.

use serde_json::{Value, json};

use super::{RECORD, barrier, follower, kill, on, pod, scenario, why};
use crate::fixtures::root;
use crate::harness::*;

#[test]
fn changes_close_together_restart_each_kind_once_with_one_patch() {
    let s = scenario(json!({}));
    let operator = s.start();
    let workloads = ["Deployment web", "StatefulSet db", "DaemonSet agent"];
    workloads.iter().for_each(|it| follower(&s, it, |_| {}));
    let patches = || s.operator().settled_requests().iter().filter(|it| it.verb == "patch" && it.code == 200).count();
    let before = patches();
    s.set_source("2");
    s.set_source("private-value");
    for workload in workloads {
        s.wait_pods(workload, "private-value");
    }
    assert_eq!(s.wait_note("web", "Restarted", "Secret"), "Restarted for a change to Secret source");
    for (workload, argument) in workloads.into_iter().zip(["deploy/web", "sts/db", "daemonsets.apps/agent"]) {
        eventually("it to be current", || why(&s, argument, "$ID") == "Current");
        assert_eq!(s.rollouts(workload), 1, "{workload}");
    }
    assert_eq!(patches() - before, 3);
    assert!(operator.http("/metrics").1.contains("killick_changes_total{action=\"Restarted\"} 3"));

    let [web, db] = ["Deployment web", "StatefulSet db"].map(|it| s.object(it));
    let entry =
        |it: &Value| it["metadata"]["annotations"][RECORD].as_str().unwrap().objects()[0]["record"]["objects"].take();
    assert!(entry(&web)["secret/source"].is_string() && entry(&web) != entry(&db), "equal data has equal digests");
    assert!(web["metadata"]["managedFields"].as_array().unwrap().iter().any(|it| it["manager"] == "killick"));
    assert!(!operator.log().contains("private-value"));
}

#[test]
fn every_kind_of_reference_counts_and_only_the_keys_in_use() {
    let s = scenario(json!({}));
    let _operator = s.start();
    let set = |key: &str, value: &str| s.patch("ConfigMap settings", json!({"data": {key: value}}));
    s.put("ConfigMap settings", json!({"data": {"used": "1", "other": "1"}}));
    let bundle = |name: &str, signer: &str| {
        let metadata = json!({"name": name, "labels": {"live": "yes"}});
        let spec = json!({"signerName": signer, "trustBundle": root("any")});
        s.apply(json!({"apiVersion": "certificates.k8s.io/v1beta1", "kind": "ClusterTrustBundle", "metadata": metadata, "spec": spec}));
    };
    bundle("$ID", "");
    bundle("example.com:$ID:one", "example.com/$ID");
    let item = json!({"name": "settings", "items": [{"key": "used", "path": "a"}]});
    let project = |source: Value| json!({"volumes": [{"name": "a", "projected": {"sources": [source]}}]});
    let init =
        |field: &str, entry: Value| json!({"initContainers": [{"name": "init", "image": "app", field: [entry]}]});
    let signer =
        json!({"signerName": "example.com/$ID", "labelSelector": {"matchLabels": {"live": "yes"}}, "path": "a"});
    // Each with its restarts after the first changes, and after the second.
    let cases = [
        ("volume", json!({"volumes": [{"name": "a", "configMap": item}]}), [0, 1]),
        ("projected", project(json!({"configMap": item})), [0, 1]),
        (
            "variable",
            init("env", json!({"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "used"}}})),
            [0, 1],
        ),
        ("whole", init("envFrom", json!({"configMapRef": {"name": "settings"}})), [1, 2]),
        ("optional", init("envFrom", json!({"secretRef": {"name": "late", "optional": true}})), [1, 1]),
        ("required", init("envFrom", json!({"secretRef": {"name": "late"}})), [0, 0]),
        ("pull", json!({"imagePullSecrets": [{"name": "late"}]}), [0, 0]),
        ("named", project(json!({"clusterTrustBundle": {"name": "$ID", "path": "a"}})), [0, 1]),
        ("signer", project(json!({"clusterTrustBundle": signer})), [1, 2]),
        ("listed", json!({}), [1, 2]),
    ];
    for (name, fields, _) in &cases {
        follower(&s, &format!("Deployment {name}"), |it| {
            pod(it).as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            it["metadata"]["annotations"] = on(if *name == "listed" { "configmap/settings" } else { "*" });
        });
    }
    for round in 0..2 {
        if round == 0 {
            set("other", "2");
            s.put("Secret late", json!({"stringData": {"a": "b"}}));
        } else {
            set("used", "2");
            bundle("$ID", "");
        }
        bundle("example.com:$ID:two", "example.com/$ID");
        barrier(&s);
        for (name, _, expected) in &cases {
            eventually(name, || why(&s, &format!("deployment/{name}"), "$ID") == "Current");
            assert_eq!(s.rollouts(&format!("Deployment {name}")), expected[round], "{name} in round {round}");
        }
    }
}

#[test]
fn none_of_these_restarts_it() {
    let s = scenario(json!({}));
    let mut manifest = s.workload("Deployment web", on("*"));
    s.write("web.json", s.expand(&manifest.to_string()));
    s.kubectl(&["apply", "-f", "web.json"]).ok();
    s.apply(s.workload("Deployment bystander", json!({})));
    s.put("ConfigMap more", json!({"data": {"a": "b"}}));
    let operator = s.start();
    s.wait_record("Deployment web");

    // A new reference, the manifest again in each way, a change of metadata, and a deletion.
    manifest["metadata"]["annotations"] = on("*, configmap/more");
    s.write("web.json", s.expand(&manifest.to_string()));
    for verb in [&["apply"][..], &["apply", "--server-side"], &["replace"]] {
        s.kubectl(&[verb, &["-f", "web.json"]].concat()).ok();
        s.wait_until("Deployment web", |it| {
            it["metadata"]["annotations"][RECORD].to_string().contains("configmap/more")
        });
    }
    s.patch("Secret source", json!({"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}}}));
    s.delete("ConfigMap more");
    barrier(&s);

    // A return with the same data, a new leader, and a key that is lost with and without one.
    kill(&s, operator);
    s.put("ConfigMap more", json!({"data": {"a": "b"}}));
    let mut operator = s.start();
    assert_eq!(why(&s, "deployment/web", "$ID"), "Current");
    for is_down in [false, true] {
        let before = s.object("Deployment web")["metadata"]["annotations"][RECORD].take();
        if is_down {
            kill(&s, operator);
            s.delete("Secret killick-$ID-restart-key");
            operator = s.start();
        } else {
            s.delete("Secret killick-$ID-restart-key");
        }
        s.wait_until("Deployment web", |it| it["metadata"]["annotations"][RECORD] != before);
    }
    barrier(&s);
    assert_eq!(s.rollouts("Deployment web"), 0);
    assert!(s.operator().writes().iter().all(|write| write.name != "bystander"));

    s.delete("Secret source");
    s.set_source("other data");
    s.wait_pods("Deployment web", "other data");
}

#[test]
fn a_change_restarts_each_workload_once_through_downtime_and_kills() {
    let s = scenario(json!({"restartConcurrency": 2}));
    let operator = s.start();
    let workloads: Vec<_> = (0..12).map(|number| format!("Deployment web-{number}")).collect();
    workloads.iter().for_each(|it| follower(&s, it, |_| {}));
    kill(&s, operator);
    s.set_source("2");
    let restarted = || {
        let all = s.list("Deployment $ID");
        all.iter().filter(|it| it["spec"]["template"]["metadata"]["annotations"].is_object()).count()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3 {
        let (operator, before) = (s.start(), restarted());
        eventually("a restart", || restarted() > before || before == workloads.len());
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..100)));
        kill(&s, operator);
    }
    let _operator = s.start();
    workloads.iter().for_each(|it| s.wait_pods(it, "2"));
    barrier(&s);
    assert!(workloads.iter().all(|it| s.rollouts(it) == 1));
}

#[test]
fn rollout_undo_stays_undone() {
    let s = scenario(json!({}));
    let mut operator = s.start();
    follower(&s, "Deployment web", |_| {});
    let image = || s.object("Deployment web")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    for (token, is_down) in [("2", false), ("3", true)] {
        let revision =
            s.object("Deployment web")["metadata"]["annotations"]["deployment.kubernetes.io/revision"].take();
        s.kubectl(&["set", "image", "deployment/web", "app=next"]).ok();
        s.set_source(token);
        eventually("the restart", || s.notes("web", "Restarted").len() == 1 + usize::from(is_down));
        s.wait_pods("Deployment web", token);
        let before = s.rollouts("Deployment web");
        let undo =
            || s.kubectl(&["rollout", "undo", "deployment/web", "--to-revision", revision.as_str().unwrap()]).ok();
        if is_down {
            kill(&s, operator);
            undo();
            operator = s.start();
        } else {
            undo();
        }
        barrier(&s);
        eventually("it to be current", || why(&s, "deployment/web", "$ID") == "Current");
        // Only a leader that has not seen the rollback takes the old record at its word.
        assert_eq!((image(), s.rollouts("Deployment web") - before), (json!("app"), usize::from(is_down)));
    }
}

#[test]
fn a_malformed_annotation_or_a_refusal_is_a_warning_and_stalls_no_other() {
    let s = scenario(json!({"restartConcurrency": 1}));
    let _operator = s.start();
    for name in ["a-guarded", "b-typo", "web"] {
        follower(&s, &format!("Deployment {name}"), |_| {});
    }
    s.patch("Deployment b-typo", json!({"metadata": {"annotations": on("secrett/source")}}));
    s.deny(
        "resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE], resourceNames: [a-guarded]}]",
        json!({"expression": "false", "message": "frozen for the holidays"}),
    );
    s.cluster.wait_for_policies();
    s.set_source("2");
    s.wait_pods("Deployment web", "2");
    s.wait_note("b-typo", "InvalidAnnotation", r#"and not "secrett/source""#);
    s.wait_note("a-guarded", "RestartRefused", "frozen for the holidays");
    assert!(s.events("b-typo").iter().any(|it| it["type"] == "Warning"));
    assert_eq!(why(&s, "deployment/b-typo", "$ID"), "InvalidAnnotation");
    eventually("the refusal", || why(&s, "deployment/a-guarded", "$ID") == "RestartRefused");

    // Neither has lost the change.
    s.delete("ValidatingAdmissionPolicyBinding $ID");
    s.patch("Deployment b-typo", json!({"metadata": {"annotations": on("secret/source")}}));
    s.wait_pods("Deployment b-typo", "2");
    s.wait_pods("Deployment a-guarded", "2");
}

#[test]
fn an_argo_rollout_is_restarted_and_judged_by_its_phase() {
    let s = scenario(json!({}));
    let _operator = s.start();
    let phase = |phase: &str| {
        let generation = s.object("Rollout web")["metadata"]["generation"].to_string();
        let status = json!({"observedGeneration": generation, "phase": phase, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
        s.patch("Rollout $ID/web/status", json!({"status": status}));
    };
    s.apply(s.workload("Rollout web", on("*")));
    s.wait_record("Rollout web");
    phase("Healthy");
    s.set_source("2");
    s.wait_until("Rollout web", |it| {
        it["spec"]["template"]["metadata"]["annotations"]["killick.dev/restarted-at"].is_string()
    });
    for (next, verdict) in
        [("Progressing", "Restarting"), ("Paused", "Restarting"), ("Degraded", "RestartFailed"), ("Healthy", "Current")]
    {
        phase(next);
        assert_eq!(why(&s, "rollout/web", "$ID"), verdict);
    }
    s.patch("Rollout web", json!({"spec": {"template": null, "workloadRef": {"kind": "Deployment", "name": "web"}}}));
    s.wait_note("web", "InvalidAnnotation", "Annotate the Deployment that it names");
}

#[test]
fn an_operator_with_roles_alone_restarts_the_workloads_of_its_namespaces() {
    let controllers = json!({"syncedSecret": false, "secretTemplate": false});
    let s = scenario(json!({"namespaces": ["$ID-a"], "controllers": controllers}));
    let _operator = s.start();
    let set = |token: &str| s.put("Secret $ID-a/source", json!({"stringData": {"token": token}}));
    set("1");
    follower(&s, "Deployment $ID-a/web", |_| {});
    set("2");
    s.wait_pods("Deployment $ID-a/web", "2");
    eventually("it to be current", || why(&s, "deployment/web", "$ID-a") == "Current");
    assert!(s.operator().requests().iter().all(|request| request.code != 403));
}
