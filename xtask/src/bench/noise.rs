//! All that a tenant can do to the operator, at once.

use std::io::Write;
use std::net::TcpStream;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::rig::{Rig, in_parallel, object};
use super::webhook;

/// Writes hang in the first, which therefore does little else.
pub(super) const NAMESPACES: [&str; 2] = ["noisy-slow", "noisy"];
const SLOW: &str = NAMESPACES[0];
const HOME: &str = NAMESPACES[1];
const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Installs what acts on a Secret's label `noise`: `hang`, `relabel` and `refuse`.
pub(super) fn admission(rig: &Rig) -> anyhow::Result<()> {
    let rules = json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["secrets"]}]);
    let selector =
        |values: &[&str]| json!({"matchExpressions": [{"key": "noise", "operator": "In", "values": values}]});
    let hook = json!({
        "name": "noise.example.com", "clientConfig": webhook::start()?, "rules": rules, "timeoutSeconds": 30,
        "objectSelector": selector(&["hang", "relabel"]), "sideEffects": "None", "admissionReviewVersions": ["v1"],
    });
    let policy = json!({"matchConstraints": {"resourceRules": rules, "objectSelector": selector(&["refuse"])}, "validations": [{"expression": "false"}]});
    for (kind, field, value) in [
        ("MutatingWebhookConfiguration", "webhooks", json!([hook])),
        ("ValidatingAdmissionPolicy", "spec", policy),
        ("ValidatingAdmissionPolicyBinding", "spec", json!({"policyName": "noise", "validationActions": ["Deny"]})),
    ] {
        rig.admin()
            .apply(&json!({"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": "noise"}, field: value}))?;
    }
    Ok(())
}

/// Makes the tenant's objects, and returns how many of them are owners.
pub(super) fn create(rig: &Rig) -> anyhow::Result<usize> {
    NAMESPACES.iter().try_for_each(|name| rig.namespace(name))?;
    for (namespace, name, length) in
        [(SLOW, "small", 10), (HOME, "small", 10), (HOME, "restless", 10), (HOME, "large", 900_000)]
    {
        set_secret(rig, namespace, name, length)?;
    }
    let mut owners = Vec::new();
    let mut copies = |namespace: &str, count: usize, source: &str, to: &str, noise: &str| {
        for _ in 0..count {
            let target = json!({"namespaces": {"names": [to]}, "metadata": {"labels": {"noise": noise}}});
            let spec = json!({"source": {"name": source}, "target": target});
            owners.push(within(namespace, object("SyncedSecret", &format!("copy-{}", owners.len()), &spec)));
        }
    };
    copies(SLOW, 150, "small", SLOW, "hang");
    copies(HOME, 200, "large", "nowhere", "none");
    copies(HOME, 600, "small", "team-*", "none");
    copies(HOME, 5, "large", HOME, "refuse");
    copies(HOME, 5, "small", HOME, "relabel");
    copies(HOME, 20, "restless", HOME, "none");
    owners.extend(templates(rig)?.into_iter().chain(bundles(rig)?));
    in_parallel(0..owners.len(), &|number| Ok(rig.admin().apply(&owners[number]).map(drop)?))?;
    Ok(owners.len())
}

fn templates(rig: &Rig) -> anyhow::Result<Vec<Value>> {
    let input =
        |api_version: &str, kind: &str, name: &str| json!({"apiVersion": api_version, "kind": kind, "name": name});
    let accounts = |numbers: Range<usize>| numbers.map(|number| format!("account-{number}")).collect::<Vec<_>>();
    let (metadata, rules) = (
        json!({"name": "reader"}),
        json!([
            {"apiGroups": ["", "networking.k8s.io"], "resources": ["secrets", "networkpolicies"], "verbs": ["get", "watch"]},
            {"apiGroups": [""], "resources": ["serviceaccounts"], "resourceNames": accounts(0..1200), "verbs": ["get", "watch"]},
        ]),
    );
    let (role, subjects) =
        (json!({"kind": "Role", "name": "reader"}), json!([{"kind": "ServiceAccount", "name": "reader"}]));
    let policy = json!({"podSelector": {}, "ingress": vec![json!({"ports": [{"port": 1}]}); 33_000]});
    for object in [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}),
        json!({"apiVersion": RBAC, "kind": "Role", "metadata": metadata, "rules": rules}),
        json!({"apiVersion": RBAC, "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}),
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": policy}),
    ] {
        rig.admin().apply(&within(HOME, object))?;
    }
    let mut references = vec![vec![input("v1", "Secret", "large")]; 100];
    references.extend(vec![vec![input("networking.k8s.io/v1", "NetworkPolicy", "reader"); 8]; 3]);
    references.extend(
        accounts(0..1200)
            .chunks(60)
            .map(|names| names.iter().map(|name| input("v1", "ServiceAccount", name)).collect()),
    );
    let spec = |references: Vec<Value>| {
        let inputs = references
            .iter()
            .enumerate()
            .map(|(number, it)| json!({"name": format!("i{number}"), "optional": true, "ref": it}));
        json!({"serviceAccountName": "reader", "inputResources": inputs.collect::<Value>(), "template": {"stringData": {"a": "b"}}})
    };
    let bomb = json!({"ytt": "#@ text = 'a'\n#@ for _ in range(40):\n#@   text += text\n#@ end\nstringData: {a: b}"});
    let specs = references.into_iter().map(spec).chain(vec![bomb; 8]).enumerate();
    Ok(specs
        .map(|(number, spec)| within(HOME, object("SecretTemplate", &format!("template-{number}"), &spec)))
        .collect())
}

/// One far past 1 MiB from the tenant's ConfigMaps, and two that read each other.
fn bundles(rig: &Rig) -> anyhow::Result<[Value; 3]> {
    let root = || anyhow::Ok(rcgen::generate_simple_self_signed(["root.example".to_owned()])?.cert.pem());
    for number in 0..8 {
        let pem = (0..1500).map(|_| root()).collect::<anyhow::Result<String>>()?;
        let metadata = json!({"name": format!("roots-{number}"), "labels": {"roots": "yes"}});
        rig.admin().apply(&within(
            HOME,
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca.pem": pem}}),
        ))?;
    }
    let bundle = |name: &str, sources: Value, keys: Vec<String>| {
        let keys: Value = keys.iter().map(|key| json!({"key": key})).collect();
        object(
            "ClusterBundle",
            name,
            &json!({"sources": sources, "target": {"configMap": keys, "namespaces": {"names": [HOME]}}}),
        )
    };
    let formats = (0..16).map(|number| format!("{number}.{}", ["pem", "jks", "p12"][number % 3])).collect();
    let reading = |other: &str| {
        anyhow::Ok(json!([{"inline": root()?}, {"configMap": {"namespace": HOME, "name": other}, "optional": true}]))
    };
    Ok([
        bundle(
            "huge",
            json!([{"configMap": {"namespace": HOME, "selector": {"matchLabels": {"roots": "yes"}}}}]),
            formats,
        ),
        bundle("hen", reading("egg")?, vec!["ca.pem".into()]),
        bundle("egg", reading("hen")?, vec!["ca.pem".into()]),
    ])
}

/// Until `is_done`, changes one source ten times a second. Every five seconds it changes the large one, makes a namespace,
/// and opens its connections to the probe port anew.
pub(super) fn keep_up(rig: &Rig, probe_address: &str, is_done: &AtomicBool) -> anyhow::Result<()> {
    let mut connections = Vec::new();
    for tick in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
        set_secret(rig, HOME, "restless", 10)?;
        if tick % 50 == 0 {
            set_secret(rig, HOME, "large", 900_000)?;
            rig.namespace(&format!("team-new-{tick}"))?;
            connections.clear();
            for number in 0..1360 {
                let mut connection = TcpStream::connect(probe_address)?;
                let start = if number < 300 {
                    format!("GET / HTTP/1.1\r\nlong: {}", "a".repeat(15_000))
                } else {
                    String::new()
                };
                let _ = connection.write_all(start.as_bytes());
                connections.push(connection);
            }
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// Gives it a new value of this length.
pub(super) fn set_secret(rig: &Rig, namespace: &str, name: &str, length: usize) -> anyhow::Result<Value> {
    let data = json!({"value": std::iter::repeat_with(fastrand::alphanumeric).take(length).collect::<String>()});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
    Ok(rig.admin().apply(&within(namespace, secret))?)
}

pub(super) fn within(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}
