//! `diff`, `wait`, `why` and `doctor` on workloads.

use serde_json::json;

use super::{barrier, follower, on, pod, scenario, why};
use crate::fixtures::assert_mentions;
use crate::harness::*;

#[test]
fn diff_names_the_workloads_that_the_edit_then_restarts() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.put("Secret source", json!({"stringData": {"token": "1", "other": "1"}}));
    s.cluster_secret("$ID", json!({"name": "source"}));
    s.wait_ready("ClusterSecret $ID");
    let workloads = ["Deployment direct", "StatefulSet $ID-a/through-a-copy", "Deployment $ID-a/other-key"];
    workloads[..2].iter().for_each(|it| follower(&s, it, |_| {}));
    follower(&s, workloads[2], |it| {
        let variable = json!({"name": "A", "valueFrom": {"secretKeyRef": {"name": "source", "key": "other"}}});
        pod(it)["containers"][0] = json!({"name": "app", "image": "app", "env": [variable]});
    });
    let edit = |token: &str| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "source"}, "stringData": {"token": token, "other": "1"}});
    s.write("same.json", edit("1").to_string());
    assert_eq!(s.killick(&["diff", "-f", "same.json"]).ok(), "No change.\n");

    s.write("edit.json", edit("2").to_string());
    let restart = |kind, namespace, name| json!({"kind": kind, "namespace": s.expand(namespace), "name": name, "because": ["Secret source"]});
    let expected = [restart("Deployment", "$ID", "direct"), restart("StatefulSet", "$ID-a", "through-a-copy")];
    assert_eq!(s.killick(&["diff", "-f", "edit.json", "-o", "json"]).json()["restarts"], json!(expected));
    let diff = s.killick(&["diff", "-f", "edit.json"]);
    assert!(
        diff.code == 1 && diff.stdout.contains(&s.expand("restart  1 Deployment, for Secret source: $ID/direct")),
        "{diff:?}"
    );
    s.killick(&["diff", "-f", "edit.json", "--fail-on=removal"]).ok();

    s.apply(edit("2"));
    assert_mentions(&s.killick(&["wait", "clustersecret/$ID", "--workloads"]).ok(), &["with 2 workloads"]);
    assert_eq!(s.list("Pod $ID-a?labelSelector=app=StatefulSet.through-a-copy")[0]["status"]["message"], "2");
    barrier(&s);
    assert_eq!(workloads.map(|it| s.rollouts(it)), [1, 1, 0]);
}

#[test]
fn a_tenant_can_ask_about_their_own_workloads() {
    let s = scenario(json!({}));
    let mut operator = s.start();
    let tenant = s.user("$ID-tenant", &[]);
    s.grant(&tenant, "$ID", "{apiGroups: ['', apps, killick.dev, argoproj.io], resources: ['*'], verbs: [get, list]}");
    let spec = "{inputResources: [{name: a, ref: {apiVersion: v1, kind: Secret, name: source}}], template: {data: {token: $(.a.data.token)}}}";
    s.put("SecretTemplate built", json!({"spec": spec.objects()[0]}));
    s.wait_ready("SecretTemplate built");
    follower(&s, "Deployment web", |it| pod(it)["containers"][0]["envFrom"][0]["secretRef"]["name"] = json!("built"));
    s.apply(s.workload("Deployment bystander", json!({})));
    assert_mentions(&tenant.killick(&["why", "deployment/web"]).ok(), &["follows:\n  Secret built\n", "Current"]);
    assert_eq!(why(&tenant, "deployment/bystander", "$ID"), "NotManaged");

    s.set_source("2");
    tenant.killick(&["wait", "secrettemplate/built", "--workloads"]).ok();
    assert_eq!(s.list("Pod $ID?labelSelector=app=Deployment.web")[0]["status"]["message"], "2");
    let lease = s.object("Lease killick-$ID").to_string();
    assert!(!lease.contains("web\\\"") && !lease.contains("built"), "{lease}");

    // What the last leader said is no answer for a change that it never saw.
    operator.kill();
    s.patch("Secret built", json!({"stringData": {"token": "3"}}));
    assert_eq!(why(&tenant, "deployment/web", "$ID"), "Pending");
}

#[test]
fn an_annotation_that_no_operator_serves_is_reported() {
    let s = Scenario::on(&Cluster::running(), json!({}));
    let _operator = s.start();
    s.tenants("a");
    s.set_source("1");
    s.cluster_secret("$ID", json!({"name": "source"}));
    s.apply(s.workload("Deployment $ID-a/web", on("*")));
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(why(&s, "deployment/web", "$ID-a"), "NotServed");
    assert_mentions(&s.killick(&["doctor", "-n", "$ID-a"]).stdout, &["no operator restarts it", "controllers.restart"]);
    let wait = s.killick(&["wait", "clustersecret/$ID", "--workloads", "--timeout=0s"]);
    assert!(wait.code == 1 && wait.stderr.contains("NotServed"), "{wait:?}");
    assert!(s.operator().requests().iter().all(|it| it.group != "apps" && it.resource != "serviceaccounts"));
}

#[test]
fn the_docs_example_restarts() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.put("Secret db", json!({"stringData": {"token": "1"}}));
    let mut manifest = docs_block("restarts.md", "kind: Deployment").objects().remove(0);
    manifest["metadata"]["labels"] = json!({"killick.dev/instance": "$ID"});
    s.apply(manifest);
    s.wait_record("Deployment web");
    s.wait_pods("Deployment web", "1");
    s.put("Secret db", json!({"stringData": {"token": "2"}}));
    s.wait_pods("Deployment web", "2");
    eventually("it to be current", || run(&mut s.shell(&docs_block("restarts.md", "killick why"))).code == 0);
}
