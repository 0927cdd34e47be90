//! SecretTemplate on a cluster.

mod containment;
#[path = "../fixtures/templates/mod.rs"]
mod fixtures;
mod inputs;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::fixtures::{RDS_JSONPATH, RDS_YTT, data, expected};
use crate::harness::*;

fn template(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": name}, "spec": spec})
}

fn secret(name: &str, values: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values})
}

fn secret_input(name: &str, secret: &str) -> Value {
    json!({"name": name, "ref": {"apiVersion": "v1", "kind": "Secret", "name": secret}})
}

fn crd(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

/// The statuses of the four conditions, in the order of their steps.
fn steps(template: &Value) -> [&str; 4] {
    ["InputResourcesFound", "TemplateSucceeded", "SecretCreated", "Ready"]
        .map(|kind| condition(template, kind)["status"].as_str().unwrap())
}

fn message<'a>(template: &'a Value, kind: &str) -> &'a str {
    condition(template, kind)["message"].as_str().unwrap()
}

#[track_caller]
fn wait_data(s: &Scenario, secret: &str, wanted: Value) -> Value {
    s.wait_until(&format!("Secret {secret}"), |secret| data(secret) == wanted)
}

#[test]
fn the_database_template_and_the_examples_give_what_they_give_offline() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.apply(crd("rds.services.k8s.aws", "DBInstance"));
    s.namespace("apps");
    s.namespace("databases");
    let rules = "[{apiGroups: [rds.services.k8s.aws], resources: [dbinstances], verbs: [list, watch]},
                  {apiGroups: [''], resources: [secrets], verbs: [get]}]";
    s.grant(&s.account("apps/reader"), "databases", rules);
    s.apply(RDS_YTT);
    s.apply(RDS_JSONPATH);
    for (name, secret) in [("orders", "orders-db"), ("twin", "twin")] {
        let ready = s.wait_ready(&format!("SecretTemplate apps/{name}"));
        assert_eq!((steps(&ready), &ready["status"]["createdSecret"]), (["True"; 4], &json!({"name": secret})));
        let secret = s.object(&format!("Secret apps/{secret}"));
        assert_eq!(
            (data(&secret), &secret["metadata"]["ownerReferences"][0]["uid"]),
            (expected()["rds"].take(), &ready["metadata"]["uid"])
        );
    }
    for (file, wanted) in expected()["examples"].as_object().unwrap() {
        let applied = s.apply(std::fs::read_to_string(repository(&format!("examples/{file}"))).unwrap());
        let place = ["namespace", "name"].map(|field| applied["metadata"][field].as_str().unwrap()).join("/");
        // A watch may have been refused in the moment before the example's RBAC held.
        s.wait_until(&format!("SecretTemplate {place}"), |template| {
            condition(template, "Ready")["status"] == "True"
                && !message(template, "InputResourcesFound").contains("polled")
        });
        assert_eq!(data(&s.object(&format!("Secret {place}"))), *wanted, "{file}");
    }
    for (field, address) in [("ip", "192.0.2.7"), ("hostname", "lb.example.com")] {
        s.patch("Service edge/gateway/status", json!({"status": {"loadBalancer": {"ingress": [{field: address}]}}}));
        wait_data(&s, "edge/gateway-address", json!({"host": address, "port": "443"}));
    }

    operator.stop();
    let before = s.operator().writes().len();
    let _operator = s.start();
    s.patch("Secret builds/robot", json!({"stringData": {"token": "new"}}));
    s.wait_until("Secret builds/pull", |secret| text(secret, ".dockerconfigjson").contains("new"));
    consistently("a restart to write nothing else", Duration::from_secs(3), || {
        let writes = s.operator().writes().split_off(before);
        let others: Vec<_> = writes
            .iter()
            .filter(|write| write.name.split('.').next() != Some("pull") && write.resource != "serviceaccounts/token")
            .collect();
        if others.is_empty() { Ok(()) } else { Err(format!("{others:?}")) }
    });
}

#[test]
fn the_secret_follows_the_template() {
    let s = Scenario::new();
    let _operator = s.start();
    let spec = |body: Value| template("t", json!({"inputResources": [secret_input("in", "input")], "template": body}));
    s.apply(secret("input", json!({"word": "one"})));
    s.apply(secret("t", json!({"foreign": "kept"})));
    let labelled = json!({"labels": {"word": "$(.in.stringData.word)"}, "annotations": {"note": "n"}});
    s.apply(spec(json!({"metadata": labelled, "stringData": {"a": "$(.in.stringData.word)", "b": "fixed"}})));
    let blocked = s.wait_condition("SecretTemplate t", "SecretCreated", "TargetConflict");
    assert_eq!(
        (steps(&blocked), &blocked["status"]["createdSecret"]),
        (["True", "True", "False", "False"], &Value::Null)
    );
    assert_eq!(data(&s.object("Secret t")), json!({"foreign": "kept"}));
    s.patch("SecretTemplate t", json!({"spec": {"adoptExisting": true}}));
    let made = wait_data(&s, "t", json!({"a": "one", "b": "fixed"}));
    assert_eq!(
        json!([made["metadata"]["labels"]["word"], made["metadata"]["annotations"]["note"]]),
        json!(["one", "n"])
    );

    s.apply(spec(json!({"stringData": {"a": "$(.in.stringData.word)"}})));
    let dropped = wait_data(&s, "t", json!({"a": "one"}));
    assert!(dropped["metadata"]["labels"]["word"].is_null() && dropped["metadata"]["annotations"]["note"].is_null());

    s.apply(spec(json!({"metadata": {"name": "renamed"}, "stringData": {"a": "$(.in.stringData.absent)"}})));
    let failed = s.wait_condition("SecretTemplate t", "TemplateSucceeded", "TemplateFailed");
    assert_eq!(
        (steps(&failed), &failed["status"]["createdSecret"]["name"]),
        (["True", "False", "Unknown", "False"], &json!("t"))
    );
    assert_eq!(s.object("Secret t"), dropped);

    let body = json!({"metadata": {"name": "renamed"}, "type": "example.com/x", "immutable": true, "stringData": {"a": "$(.in.stringData.word)"}});
    s.apply(spec(body));
    assert_eq!(s.wait_ready("SecretTemplate t")["status"]["createdSecret"]["name"], "renamed");
    s.wait_gone("Secret t");
    s.patch("Secret input", json!({"stringData": {"word": "two"}}));
    let replaced = wait_data(&s, "renamed", json!({"a": "two"}));
    assert_eq!(json!([replaced["type"], replaced["immutable"]]), json!(["example.com/x", true]));

    s.apply(template("kept", json!({"deletionPolicy": "Retain", "ytt": "stringData: {port: 5432}"})));
    s.wait_ready("SecretTemplate kept");
    s.delete("SecretTemplate kept");
    s.delete("SecretTemplate t");
    s.wait_gone("Secret renamed");
    assert_eq!(data(&s.object("Secret kept")), json!({"port": "5432"}));
}
