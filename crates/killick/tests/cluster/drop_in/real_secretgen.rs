//! A cluster as secretgen-controller left it, with every one of its kinds. `tests/real_secretgen.rs` runs it on `objects.yaml`, and
//! writes `state.json`. The keys in that file were made for it, and protect nothing.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

pub(crate) const KINDS: &str = "passwords,rsakeys,sshkeys,certificates.secretgen.k14s.io,secrettemplates.secretgen.carvel.dev,secretexports,secretimports";
const GENERATORS: [(&str, &str); 5] =
    [("Password", "password"), ("RSAKey", "rsa"), ("SSHKey", "ssh"), ("Certificate", "ca"), ("Certificate", "leaf")];

pub(crate) fn file(name: &str) -> PathBuf {
    repository("crates/killick/tests/cluster/drop_in/real_secretgen").join(name)
}

/// What must not change of each Secret.
pub(crate) fn secrets(s: &Scenario) -> Vec<Value> {
    let lasting = |it: &Value| {
        let metadata = &it["metadata"];
        json!([metadata["uid"], metadata["ownerReferences"], metadata["labels"]["team"], it["type"], it["data"]])
    };
    [s.list("Secret team-a"), s.list("Secret team-b")].concat().iter().map(lasting).collect()
}

/// As a user's script would wait.
pub(crate) fn wait_for_success(s: &Scenario) {
    s.kubectl(&["wait", KINDS, "--all", "--all-namespaces", "--for=condition=ReconcileSucceeded", "--timeout=2m"]).ok();
}

/// Changes the password, and waits until that has reached the import and, through the template, the placeholder.
pub(crate) fn change_password(s: &Scenario, password: &str) {
    let source = s.patch("Secret team-a/password", json!({"stringData": {"password": password}}));
    s.wait_until("Secret team-b/password", |it| it["data"] == source["data"]);
    s.wait_until("Secret team-b/pull", |it| {
        text(it, ".dockerconfigjson").contains(source["data"]["password"].as_str().unwrap())
    });
}

/// Has killick serve the objects, also through changes, and stops it.
pub(crate) fn take_over(s: &Scenario) {
    let (before, untouched) =
        (secrets(s), ["team-b/pull", "team-a/ca", "team-a/rsa"].map(|it| s.object(&format!("Secret {it}"))));
    let statuses = || GENERATORS.map(|(kind, name)| s.object(&format!("{kind} team-a/{name}"))["status"].take());
    let reported = statuses();
    s.install(json!({"instance": "", "compat": {"secretgen": true}}));
    let mut operator = s.start();
    let is_ready = |line: &&str| line.starts_with("killick_object_ready{") && line.ends_with(" 1");
    eventually("every object to be ready", || operator.http("/metrics").1.lines().filter(is_ready).count() == 11);
    eventually("a look at the placeholder", || s.operator().requests().iter().any(|it| it.name == "pull"));
    assert_eq!((secrets(s), statuses()), (before, reported.clone()));
    consistently("they are not written", std::time::Duration::from_secs(1), || {
        untouched.iter().all(|it| s.client.get(&s.client.path_of(it).unwrap()).unwrap() == *it)
    });

    // What killick makes of the same specs has the same form.
    s.namespace("team-c");
    for (kind, name) in GENERATORS {
        let mut object = s.object(&format!("{kind} team-a/{name}"));
        let metadata = object["metadata"].take();
        object["metadata"] =
            json!({"name": name, "labels": metadata["labels"], "annotations": metadata["annotations"]});
        s.send("POST", &format!("{kind} team-c/-"), &object).unwrap();
    }
    for ((kind, name), status) in GENERATORS.into_iter().zip(reported) {
        assert_eq!(s.wait_condition(&format!("{kind} team-c/{name}"), "ReconcileSucceeded", "True")["status"], status);
        let [theirs, ours] = ["a", "c"].map(|team| form(s, &s.object(&format!("Secret team-{team}/{name}"))));
        assert_eq!(theirs, ours);
    }
    change_password(s, "changed");
    wait_for_success(s);
    operator.stop();

    // A copy that secretgen-controller wrote goes too, if its export went while nothing ran.
    let marks = json!({"killick.dev/owner": null, "killick.dev/owner-uid": null, "killick.dev/written-in": null});
    let labels = json!({"killick.dev/managed": null, "app.kubernetes.io/managed-by": null});
    s.patch("Secret team-b/ssh", json!({"metadata": {"labels": labels, "annotations": marks}}));
    s.delete("SecretExport team-a/ssh");
    let mut operator = s.start();
    s.wait_gone("Secret team-b/ssh");
    s.delete("SecretImport team-b/ssh");
    operator.stop();
}

/// A Secret without what is random in it.
fn form(s: &Scenario, secret: &Value) -> Value {
    let describe = |key: &String| {
        s.write("file", bytes(secret, key));
        let openssl = |args: &[&str]| s.tool(Tool::Openssl, &[args, &["-in", "file", "-noout"]].concat()).ok();
        let form = match text(secret, key).lines().next().unwrap() {
            "-----BEGIN CERTIFICATE-----" => {
                let all = openssl(&["x509", "-text", "-certopt", "no_serial,no_validity,no_sigdump"]);
                // The order of extensions means nothing.
                let mut lines: Vec<_> =
                    all.lines().map(str::trim).filter(|line| line.matches(':').count() < 9).collect();
                lines.retain(|line| line.chars().any(|it| !it.is_ascii_hexdigit() && it != ':'));
                lines.sort_unstable();
                lines.join("\n")
            }
            "-----BEGIN RSA PRIVATE KEY-----" => {
                openssl(&["rsa", "-check", "-text"]).lines().next().unwrap().to_owned()
            }
            "$admin" => "$admin".to_owned(),
            _ => bytes(secret, key).len().to_string(),
        };
        (key.clone(), form)
    };
    let mut annotations = secret["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !key.starts_with("killick.dev/"));
    let data: Value = secret["data"].as_object().unwrap().keys().map(describe).collect();
    json!([secret["type"], secret["metadata"]["labels"]["team"], annotations, data])
}
