//! What the chart's policies put into new Pods.

use serde_json::{Value, json};

use crate::fixtures::assert_mentions;
use crate::harness::*;

fn admitted(s: &Scenario, namespace: &str, mut pod: Value) -> Value {
    s.wait_exists(&format!("ServiceAccount {namespace}/default"));
    (pod["metadata"]["name"], pod["spec"]["automountServiceAccountToken"]) = (json!("a"), json!(false));
    s.send("POST", &format!("Pod {namespace}/a?dryRun=All"), &pod).unwrap()["spec"].take()
}

fn variables(container: &Value) -> Vec<String> {
    let text = |it: &Value| format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap_or("?"));
    container["env"].as_array().into_iter().flatten().map(text).collect()
}

#[test]
fn a_pod_gets_the_mount_the_variables_that_it_lacks_and_the_pull_secret() {
    // Every namespace matches, but for those that the policy itself leaves out and those of other tests.
    let selector = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["$ID", "$ID-a", "kube-system"]}]});
    let trust =
        json!({"configMap": "company.roots", "key": "ca.pem", "javaKey": "ca.jks", "namespaceSelector": selector});
    let folder = json!({"configMap": "folder", "env": ["SSL_CERT_DIR"], "namespaceSelector": {"matchLabels": {"folder": "$ID"}}});
    let inject =
        json!({"trust": [trust, folder], "pullSecrets": [{"name": "registry", "namespaceSelector": selector}]});
    let s = Scenario::on(&Cluster::running(), json!({"inject": inject}));
    s.tenants("ab");
    s.namespace_with("$ID-c", json!({"labels": {"folder": "$ID"}}));
    let plain = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
    eventually("the policies", || {
        let [a, c] = ["$ID-a", "$ID-c"].map(|it| admitted(&s, it, plain.clone()));
        a["volumes"].is_array() && a["imagePullSecrets"].is_array() && c["volumes"].is_array()
    });
    assert_eq!(variables(&admitted(&s, "$ID-c", plain.clone())["containers"][0]), ["SSL_CERT_DIR=/etc/killick/folder"]);

    let (path, java) = ("/etc/killick/company.roots", "-Djavax.net.ssl.trustStore=/etc/killick/company.roots/ca.jks");
    let pod = admitted(&s, "$ID-a", plain.clone());
    let names = [
        "AWS_CA_BUNDLE",
        "CURL_CA_BUNDLE",
        "GIT_SSL_CAINFO",
        "NODE_EXTRA_CA_CERTS",
        "REQUESTS_CA_BUNDLE",
        "SSL_CERT_FILE",
    ];
    let mut expected = Vec::from(names.map(|name| format!("{name}={path}/ca.pem")));
    expected.insert(3, format!("JAVA_TOOL_OPTIONS={java}"));
    assert_eq!(variables(&pod["containers"][0]), expected);
    assert_eq!(pod["volumes"][0]["configMap"]["name"], "company.roots");
    let mount = json!({"name": pod["volumes"][0]["name"], "mountPath": path, "readOnly": true});
    assert_eq!(
        (&pod["containers"][0]["volumeMounts"], &pod["imagePullSecrets"]),
        (&json!([mount]), &json!([{"name": "registry"}]))
    );
    assert_eq!(admitted(&s, "$ID-a", json!({"spec": pod})), pod, "a Pod that is made from an injected one");

    let from_secret = json!({"secretKeyRef": {"name": "a", "key": "a"}});
    let own = json!({"spec": {
        "imagePullSecrets": [{"name": "theirs"}],
        "volumes": [{"name": "own", "emptyDir": {}}],
        "initContainers": [{"name": "init", "image": "a", "env": [{"name": "JAVA_TOOL_OPTIONS", "valueFrom": from_secret}]}],
        "containers": [
            {"name": "a", "image": "a", "volumeMounts": [{"name": "own", "mountPath": path}]},
            {"name": "b", "image": "a", "volumeMounts": [{"name": "own", "mountPath": "/own"}], "env": [
                {"name": "SSL_CERT_FILE", "value": "/own"}, {"name": "TWICE", "valueFrom": from_secret}, {"name": "TWICE", "value": "2"},
                {"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx1g"},
            ]},
        ],
    }});
    let pod = admitted(&s, "$ID-a", own);
    let (init, a, b) = (&pod["initContainers"][0], &pod["containers"][0], &pod["containers"][1]);
    assert_eq!((&init["volumeMounts"][0], &b["volumeMounts"][1]), (&mount, &mount));
    assert_eq!(a["volumeMounts"], json!([{"name": "own", "mountPath": path}]));
    assert_eq!((variables(init)[0].as_str(), variables(init).len()), ("JAVA_TOOL_OPTIONS=?", 7));
    assert_eq!(
        variables(b)[..4],
        ["SSL_CERT_FILE=/own", "TWICE=?", "TWICE=2", &format!("JAVA_TOOL_OPTIONS=-Xmx1g {java}")]
    );
    assert_eq!((variables(b).len(), &b["env"][1]["valueFrom"]), (9, &from_secret));
    assert_eq!(pod["imagePullSecrets"], json!([{"name": "theirs"}, {"name": "registry"}]));

    let mut exempt = plain.clone();
    exempt["metadata"]["labels"] = json!({"killick.dev/inject": "false"});
    for (namespace, pod) in [("$ID-a", &exempt), ("$ID-b", &plain), ("$ID", &plain), ("kube-system", &plain)] {
        let pod = admitted(&s, namespace, pod.clone());
        assert!(pod["volumes"].is_null() && pod["imagePullSecrets"].is_null(), "{namespace}: {pod}");
    }
}

#[test]
fn the_chart_refuses_what_it_cannot_inject_by_name() {
    let entry = |selector: Value| json!({"inject": {"pullSecrets": [{"name": "a", "namespaceSelector": selector}]}});
    let selector = json!({"matchLabels": {"a": "b"}});
    for (values, part) in [
        (json!({"inject": {"pullSecrets": [{"name": "a"}]}}), "namespaceSelector"),
        (entry(json!({})), "has no term"),
        (entry(json!({"matchLabels": {}})), "has no term"),
        (json!({"inject": {"trust": [{"configMap": "a", "namespaceSelector": selector}]}}), "a needs a key"),
        (
            json!({"inject": {"trust": [{"configMap": "a' + '", "key": "a", "namespaceSelector": selector}]}}),
            "configMap",
        ),
    ] {
        assert_mentions(&render_chart("killick", "killick", &[&values]).stderr, &[part]);
    }
    let s = Scenario::bare(&Cluster::shared());
    s.write("values.json", entry(selector).to_string());
    let install =
        ["install", "$ID", repository("deploy/chart").to_str().unwrap(), "--values=values.json"].map(String::from);
    let output = s.tool(Tool::Helm, &install.each_ref().map(String::as_str));
    assert_mentions(&output.stderr, &["MutatingAdmissionPolicy, which this cluster does not serve"]);
}
