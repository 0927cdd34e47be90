//! What must work in real Pods. The manifests are the chart and the examples, changed only to fit the node.

use serde_json::{Value, json};

use crate::harness::*;
use crate::images::TOOLS;
use crate::machine::{self, Node};
use crate::rotation::Server;
use crate::webhook::WARNING;

type Check = fn(&Node);

pub(crate) fn check(node: &Node) {
    let checks: [(&str, Check); 5] = [
        ("the operator's Pod is Ready on in-cluster credentials", operator_is_ready),
        ("a ytt template is rendered inside it", ytt_is_rendered),
        ("another Pod reads a projected ClusterTrustBundle that killick wrote", trust_bundle_is_projected),
        ("the sidecar feeds a webhook Pod", sidecar_feeds_a_webhook),
        ("a new root reaches a running client, and no request fails", a_new_root_reaches_a_client),
    ];
    for (what, check) in checks {
        check(node);
        println!("ok: {what}");
    }
}

fn operator_is_ready(Node { s, .. }: &Node) {
    let chart = repository("deploy/chart");
    let install = ["install", "killick", chart.to_str().unwrap(), "--namespace=killick", "--create-namespace"];
    s.write("inject.yaml", docs_block("injection.md", "inject:"));
    s.tool(
        Tool::Helm,
        &[&install[..], &["--set=replicas=0,controllers.restart=true", "--values=inject.yaml"]].concat(),
    )
    .ok();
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

fn a_new_root_reaches_a_client(node: &Node) {
    let (s, server) = (&node.s, Server::start());
    let set_root = |pem: &str| {
        s.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "pki", "name": "roots"}, "data": {"ca.crt": pem}}))
    };
    s.namespace("pki");
    s.namespace_with("shop", json!({"labels": {"trust": "company"}}));
    set_root(&server.roots[0]);
    let mut bundle = docs_block("trusting.md", "key: ca.jks").objects().remove(0);
    bundle["spec"]["keepRemovedFor"] = json!("1h");
    s.client.apply(&bundle).unwrap();

    let mut client = s.workload("Deployment shop/client", json!({"killick.dev/restart-on": "configmap/trust"}));
    (client["metadata"]["labels"], client["spec"]["replicas"]) = (json!({}), json!(2));
    let container = json!({"name": "client", "image": TOOLS, "command": ["/manager", "client", server.address]});
    // As a container's first process it ignores SIGTERM, so an old Pod goes on calling through its grace period.
    client["spec"]["template"]["spec"] = json!({"containers": [container], "terminationGracePeriodSeconds": 10});
    fit(s, &mut client["spec"]["template"]["spec"]);
    assert_eq!(client.to_string().matches("killick").count(), 1);
    s.apply(client);
    s.wait_record("Deployment shop/client");
    s.wait_rolled_out("Deployment shop/client");
    server.wait_for_calls(20);

    set_root(&server.roots[1]);
    assert!(s.killick(&["wait", "clusterbundle/trust", "--workloads"]).ok().contains("with 1 workload"));
    server.move_to_the_second_root();
    server.wait_for_calls(100);
    assert_eq!((server.failures(), s.rollouts("Deployment shop/client")), (0, 1));

    // The server does notice a client that lacks the root.
    s.write("old.pem", &server.roots[0]);
    let _stale = s.spawn(
        s.command(std::env::current_exe().unwrap(), &["client", &server.address]).env("SSL_CERT_FILE", "old.pem"),
    );
    eventually("a failed call", || server.failures() > 0);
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
