//! What must work in real Pods. The manifests are the chart and the examples, changed only to fit the node.

use serde_json::{Value, json};

use crate::harness::*;
use crate::images::TOOLS;
use crate::machine::{self, Node};
use crate::webhook::WARNING;

type Check = fn(&Node);

pub(crate) fn check(node: &Node) {
    let checks: [(&str, Check); 4] = [
        ("the operator's Pod is Ready on in-cluster credentials", operator_is_ready),
        ("a ytt template is rendered inside it", ytt_is_rendered),
        ("another Pod reads a projected ClusterTrustBundle that killick wrote", trust_bundle_is_projected),
        ("the sidecar feeds a webhook Pod", sidecar_feeds_a_webhook),
    ];
    for (what, check) in checks {
        check(node);
        println!("ok: {what}");
    }
}

fn operator_is_ready(Node { s, .. }: &Node) {
    let chart = repository("deploy/chart");
    let install = ["install", "killick", chart.to_str().unwrap(), "--namespace=killick", "--create-namespace"];
    s.tool(Tool::Helm, &[&install[..], &["--set=replicas=0"]].concat()).ok();
    let mut deployment = s.object("Deployment killick/killick");
    fit(s, &mut deployment["spec"]["template"]["spec"]);
    // Two replicas would share the node's port.
    s.patch("Deployment killick/killick", json!({"spec": {"replicas": 1, "template": deployment["spec"]["template"]}}));
    s.wait_until("Deployment killick/killick", |deployment| deployment["status"]["readyReplicas"] == 1);
    s.wait_until("Lease killick/killick", |lease| lease["spec"]["holderIdentity"].is_string());
}

fn ytt_is_rendered(Node { s, .. }: &Node) {
    s.kubectl(&["apply", "--filename", repository("examples/secret-template-ytt.yaml").to_str().unwrap()]).ok();
    s.wait_ready("SecretTemplate mailer/config");
    let config: Value = serde_json::from_slice(&bytes(&s.object("Secret mailer/config"), "config.json")).unwrap();
    assert_eq!(config["relays"][1], json!({"host": "smtp-2.example.com", "port": 587}));
}

fn trust_bundle_is_projected(node: &Node) {
    let s = &node.s;
    let [bundle, mut pod] = example("projected-trust-bundle.yaml").try_into().unwrap();
    s.client.apply(&bundle).unwrap();
    let count = s.wait_ready("ClusterBundle public-roots")["status"]["certificates"].as_u64().unwrap();
    pod["spec"]["containers"][0]["image"] = json!(TOOLS);
    fit(s, &mut pod["spec"]);
    s.apply(pod);
    s.wait_until("Pod default/reader", |pod| pod["status"]["phase"] == "Succeeded");
    let log = node.logs("default_reader");
    assert!(count > 100 && log.ends_with(&format!(" {count}\n")), "{count} certificates, but the Pod printed {log}");
}

fn sidecar_feeds_a_webhook(Node { s, .. }: &Node) {
    let manifests = repository("examples/sidecar/manifests.yaml");
    let manifests = manifests.to_str().unwrap();
    let sidecar = ["sidecar", "--service=webhook-service", "--manage=lifecycle", "--filename", manifests];
    s.apply(s.killick(&[&sidecar[..], &["--print-rbac", "--service-account=controller-manager"]].concat()).ok());
    s.kubectl(&["create", "configmap", "webhook-manifests", "--from-file", manifests]).ok();
    for mut object in example("sidecar/deployment.yaml") {
        if object["kind"] == "Service" {
            object["spec"] = json!({"type": "ExternalName", "externalName": "localhost"});
        } else if object["kind"] == "Deployment" {
            object["spec"]["replicas"] = json!(1);
            let pod = &mut object["spec"]["template"]["spec"];
            let manager = &mut pod["containers"][0];
            (manager["image"], manager["args"], manager["readinessProbe"]) =
                (json!(TOOLS), json!(["webhook"]), Value::Null);
            fit(s, pod);
        }
        s.apply(object);
    }
    s.apply(
        "
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: guestbooks.webapp.example.com}
        spec:
          group: webapp.example.com
          scope: Namespaced
          names: {plural: guestbooks, kind: Guestbook}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        ",
    );
    // The configurations leave out the webhook's own namespace.
    s.write(
        "guestbook.yaml",
        "apiVersion: webapp.example.com/v1\nkind: Guestbook\nmetadata: {name: a, namespace: default}",
    );
    eventually("the API server to call the webhook", || {
        let output = s.kubectl(&["create", "--dry-run=server", "--filename=guestbook.yaml"]);
        if output.code == 0 && output.stderr.contains(WARNING) { Ok(()) } else { Err(output.stderr) }
    });
}

fn example(name: &str) -> Vec<Value> {
    std::fs::read_to_string(repository("examples").join(name)).unwrap().objects()
}

/// Puts a Pod on the node's own network, where the API server is on loopback.
fn fit(s: &Scenario, pod: &mut Value) {
    (pod["nodeName"], pod["hostNetwork"]) = (json!(machine::NAME), json!(true));
    let (_, port) = s.client.server().rsplit_once(':').unwrap();
    let server = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", port)];
    for list in ["containers", "initContainers"] {
        for container in pod.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let mut env = container["env"].as_array().cloned().unwrap_or_default();
            env.extend(server.map(|(name, value)| json!({"name": name, "value": value})));
            container["env"] = json!(env);
        }
    }
}
