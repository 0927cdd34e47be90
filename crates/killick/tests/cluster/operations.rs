//! The commands of `docs/operations.md`, run as they stand there.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{names, root};
use crate::harness::*;

/// A new cluster with the chart's release `killick`, and its operator.
pub(crate) fn install() -> (Scenario, Operator) {
    let s = Scenario::bare(&Cluster::start(|_| {}));
    ["pki", "infra", "hooks", "team-a"].iter().for_each(|name| s.namespace(name));
    let operator = s.start_installed(KILLICK, "killick");
    (s, operator)
}

/// An object with no instance label, which the release `killick` serves.
fn put(s: &Scenario, reference: &str, spec: Value) {
    s.put(reference, json!({"metadata": {"labels": {"killick.dev/instance": null}}, "spec": spec}));
}

fn company_roots(s: &Scenario) {
    let target = json!({"namespaces": {"names": ["team-*"]}, "configMap": [{"key": "ca.pem"}]});
    let sources = json!([{"configMap": {"namespace": "pki", "name": "roots"}}]);
    put(s, "ClusterBundle company-roots", json!({"sources": sources, "keepRemovedFor": "1h", "target": target}));
    s.wait_ready("ClusterBundle company-roots");
}

#[test]
fn a_back_up_brings_the_cas_the_passwords_and_the_retained_roots_to_a_new_cluster() {
    let (old, _operator) = install();
    old.put("ConfigMap pki/roots", json!({"data": {"ca.pem": root("retained")}}));
    company_roots(&old);
    let source = json!({"data": {"ca.pem": root("current")}});
    old.put("ConfigMap pki/roots", source.clone());
    let bundle = old.wait_until("ClusterBundle company-roots", |it| {
        it["status"]["certificates"] == 2 && condition(it, "Ready")["status"] == "True"
    });
    put(&old, "WebhookCertificate hooks/plain", json!({"service": {"name": "a"}}));
    put(
        &old,
        "WebhookCertificate hooks/owning",
        json!({"service": {"name": "b"}, "secretName": "tls", "deletionPolicy": "Delete"}),
    );
    let values = json!([{"key": "password", "password": {}}]);
    put(&old, "GeneratedSecret hooks/db", json!({"values": values, "target": {"deletionPolicy": "Delete"}}));
    let certificates =
        ["WebhookCertificate hooks/plain", "WebhookCertificate hooks/owning", "GeneratedSecret hooks/db"];
    certificates.iter().for_each(|certificate| drop(old.wait_ready(certificate)));
    run(&mut old.shell(&docs_block("operations.md", "> records.yaml"))).ok();
    assert!(old.object("Secret hooks/plain-ca")["metadata"]["ownerReferences"].is_null());

    let (new, _operator) = install();
    new.put("ConfigMap pki/roots", source);
    for file in ["records.yaml", "secrets.yaml", "objects.yaml"] {
        new.write(file, run(&mut old.shell(&format!("cat {file}"))).ok());
    }
    run(&mut new.shell(&docs_block("operations.md", "patch --local"))).ok();
    assert_eq!(new.wait_ready("ClusterBundle company-roots")["status"]["retained"], bundle["status"]["retained"]);
    assert_eq!(names(&text(&new.object("ConfigMap team-a/company-roots"), "ca.pem")), ["current", "retained"]);
    certificates.iter().for_each(|certificate| drop(new.wait_ready(certificate)));
    consistently("the keys are the old ones", Duration::from_secs(2), || {
        let secrets = ["plain", "plain-ca", "tls", "tls-ca", "db"].map(|name| format!("Secret hooks/{name}"));
        secrets.iter().all(|secret| new.object(secret)["data"] == old.object(secret)["data"])
    });
}
