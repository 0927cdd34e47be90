//! What large, busy and managed clusters do that small ones do not.

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;
use crate::proxy::Proxy;

#[test]
fn a_list_goes_on_when_its_continue_token_expires() {
    let cluster = Cluster::with_crds(|options| options.api_server_flags.push("--watch-cache=false".into()));
    let s = Scenario::on(&cluster, json!({}));
    s.set_source("one");
    for number in 0..120 {
        s.synced_secret(&format!("s{number}"), json!({"name": format!("c{number}"), "namespaces": {"names": ["$ID"]}}));
    }
    let mut operator = s.start();
    eventually("the copies", || s.list("Secret $ID?labelSelector=killick.dev/managed").len() == 120);
    operator.stop();

    // Before each later page, etcd forgets the state that the list began with.
    let expiring = |account: &Api| {
        let (proxy, admin) = (Proxy::start(account), Api::clone(&s));
        proxy.refuse(move |line| {
            if line.contains("continue=") {
                admin.put("ConfigMap tick", json!({"data": {"tick": fastrand::u64(..).to_string()}}));
                admin.cluster.compact();
            }
            None
        });
        proxy
    };
    let proxy = expiring(&s);
    let listed = run(s.command(KILLICK, &["status", "-o", "json"]).env("KUBECONFIG", &proxy.kubeconfig)).json();
    assert_eq!(listed["items"].as_array().unwrap().len(), 120);

    s.set_source("two");
    let proxy = expiring(&s.operator());
    let _operator = s.spawn(s.operator_command().env("KUBECONFIG", &proxy.kubeconfig));
    s.wait_token("c119", "two");
    assert!(s.operator().requests().iter().any(|request| request.verb == "list" && request.code == 410));
}

#[test]
fn a_crd_with_a_deep_schema_is_examined_and_injected() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({}));
    let schema =
        (0..70).fold(json!({"type": "string"}), |inner, _| json!({"type": "object", "properties": {"a": inner}}));
    let client = json!({"service": {"namespace": s.id, "name": "absent"}});
    let name = s.expand("deeps.$ID.example.com");
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "annotations": {"killick.dev/inject-ca-from": s.expand("$ID/gate")}},
        "spec": {
            "group": s.expand("$ID.example.com"), "scope": "Namespaced", "names": {"kind": "Deep", "plural": "deeps"},
            "versions": [{"name": "v1", "served": false, "storage": true, "schema": {"openAPIV3Schema": schema}}],
            "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}},
        },
    });
    // The harness cannot read so deep an object.
    s.write("deep.json", crd.to_string());
    s.kubectl(&["create", "-f", "deep.json"]).ok();
    let _operator = s.start();
    s.put("WebhookCertificate gate", json!({"spec": {"service": {"name": "absent"}}}));
    s.wait_until("WebhookCertificate gate", |it| it["status"]["targets"]["synced"] == 1);
    let report = s.killick(&["doctor", "-n", "$ID"]);
    assert_mentions(&report.stdout, &["ServiceNotFound", &name]);
}

#[test]
fn a_namespace_that_the_provider_closes_is_named_with_the_exclude_to_add() {
    let s = Scenario::new();
    s.tenants("ab");
    s.deny(
        "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID-b}},
          resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]}",
        json!({"expression": "false", "reason": "Forbidden", "message": "the namespace is managed and the request's verb is denied"}),
    );
    s.cluster.wait_for_policies();
    let _operator = s.start();
    s.set_source("one");
    s.cluster_secret("$ID", json!({}));
    let owner = s.wait_condition("ClusterSecret $ID", "Ready", "TargetRefused");
    let exclude: Value = serde_json::from_str(message(&owner, "Ready").split_once("exclude: ").unwrap().1).unwrap();
    s.cluster_secret("$ID", json!({"namespaces": {"names": ["$ID-*"], "exclude": exclude}}));
    assert_eq!(s.wait_ready("ClusterSecret $ID")["status"]["targets"]["synced"], 1);
}

#[test]
fn render_refuses_exactly_the_secrets_that_the_api_server_does() {
    let s = Scenario::bare(&Cluster::shared());
    let types = ["tls", "dockercfg", "dockerconfigjson", "ssh-auth", "basic-auth"];
    let keys =
        [&["tls.crt"][..], &["tls.crt", "tls.key", ".dockercfg", ".dockerconfigjson", "ssh-privatekey", "password"]];
    let mut templates = Vec::new();
    for (type_, keys) in types.iter().flat_map(|type_| keys.map(|keys| (format!("kubernetes.io/{type_}"), keys))) {
        for value in ["", "text", "{\"a\": 1}", "null", "[]"] {
            let data: Value = keys.iter().map(|key| (*key, value)).collect();
            let secret =
                json!({"metadata": {"name": format!("s{}", templates.len())}, "type": type_, "stringData": data});
            let is_accepted = s.send("POST", "Secret -?dryRun=All", &secret).is_ok();
            let template = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": secret["metadata"], "spec": {"template": secret}});
            templates.push((template, is_accepted));
        }
    }
    s.write("all.json", templates.iter().map(|(template, _)| template.to_string()).collect::<String>());
    let rendered = s.killick(&["render", "-f", "all.json", "-o", "json"]).json();
    for (template, is_accepted) in &templates {
        let is_rendered = rendered["items"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["metadata"]["name"] == template["metadata"]["name"]);
        assert_eq!(is_rendered, *is_accepted, "{template}");
    }
}
