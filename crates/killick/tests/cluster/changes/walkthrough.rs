//! The jobs of `docs/changes.md`, run as they stand there.

use serde_json::{Value, json};

use super::A_WHILE;
use crate::fixtures::{assert_mentions, names, root, uid};
use crate::harness::*;
use crate::operations::install;

fn block(part: &str) -> String {
    docs_block("changes.md", part)
}

fn roots_in(s: &Scenario, namespace: &str) -> Vec<String> {
    names(&text(&s.object(&format!("ConfigMap {namespace}/company-roots")), "ca.crt"))
}

#[test]
fn a_pull_request_is_reviewed_a_typo_is_held_and_a_password_is_rotated() {
    let (s, mut operator) = install();
    let teams: Vec<_> = (0..12).map(|number| format!("team-{number:02}")).collect();
    teams.iter().for_each(|name| s.namespace_with(name, json!({"labels": {"tier": "production"}})));
    let source = |password: &str| {
        let auths = json!({"auths": {"registry.example": {"username": "pull", "password": password}}});
        let metadata = json!({"name": "registry", "namespace": "infra"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": auths.to_string()}})
    };
    s.apply(source("old"));
    let manifest = block("kind: ClusterSecret");
    s.write("pull-secret.yaml", &manifest);
    let review = || run(&mut s.shell(&block("pull-secret.yaml")));
    assert_mentions(&review().ok(), &["create   12 Secrets"]);
    s.kubectl(&["apply", "-f", "pull-secret.yaml"]).ok();
    s.killick(&["wait", "clustersecret/registry"]).ok();

    s.write("registry.yaml", source("new").to_string());
    // Ready stays True all the while.
    operator.pause();
    let mut rotation = s.spawn(&mut s.shell(&block("registry.yaml")));
    let is_new = |it: &Value| text(it, ".dockerconfigjson").contains("new");
    s.wait_until("Secret infra/registry", is_new);
    consistently("it waits", A_WHILE, || rotation.is_running());
    operator.resume();
    assert_eq!(rotation.wait_exit(), 0);
    assert!(teams.iter().all(|team| is_new(&s.object(&format!("Secret {team}/registry")))));

    s.write("pull-secret.yaml", manifest.replace("production", "prodution"));
    let output = review();
    assert_eq!((output.code, output.stdout), (1, block("held until")));
    s.kubectl(&["apply", "-f", "pull-secret.yaml"]).ok();
    s.wait_condition("ClusterSecret registry", "Ready", "RemovalHeld");
    run(&mut s.shell(&format!("yes | {} || [ $? = 141 ]", block("approve clustersecret").trim()))).ok();
    s.wait_gone("Secret team-00/registry");
    run(&mut s.shell(&block("killick suspend"))).ok();
}

#[test]
fn a_root_goes_to_canaries_then_to_all_and_is_distrusted() {
    let (s, _operator) = install();
    s.namespace("team-b");
    let [old, new] = ["old", "new"].map(root);
    s.put("ConfigMap pki/roots", json!({"data": {"ca.crt": old}}));
    s.write("old.pem", &old);
    s.write("new.pem", &new);
    s.write("bundles.yaml", block("company-roots-canary\nspec"));
    s.kubectl(&["apply", "-f", "bundles.yaml"]).ok();
    s.killick(&["wait", "clusterbundle/company-roots"]).ok();
    let first = s.object("ConfigMap team-a/company-roots");

    run(&mut s.shell(&block("kubectl label"))).ok();
    assert_eq!([roots_in(&s, "team-a"), roots_in(&s, "team-b")], [&["new", "old"][..], &["old"]]);
    assert_eq!(uid(&s.object("ConfigMap team-a/company-roots")), uid(&first));
    run(&mut s.shell(&block("kubectl delete configmap"))).ok();
    assert_eq!([roots_in(&s, "team-a"), roots_in(&s, "team-b")], [["new", "old"]; 2]);

    assert_mentions(&s.killick(&["certificates"]).ok(), &["CN=old"]);
    let openssl = Tool::Openssl.path().unwrap().display().to_string();
    run(&mut s.shell(&block("openssl x509").replace("openssl", &openssl))).ok();
    assert_eq!([roots_in(&s, "team-a"), roots_in(&s, "team-b")], [["new"]; 2]);
    assert!(!s.killick(&["certificates"]).ok().contains("CN=old"));
}
