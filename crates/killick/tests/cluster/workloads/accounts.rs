//! Pull secrets on ServiceAccounts.

use serde_json::{Value, json};

use super::kill;
use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

fn scenario(is_on: bool) -> Scenario {
    let s = Scenario::on(&Cluster::running(), json!({"controllers": {"serviceAccount": is_on}}));
    s.cluster.wait_for_policies();
    let config = r#"{"auths": {"registry.example": {"auth": "YTpi"}}}"#;
    s.put(
        "Secret source",
        json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": config}}),
    );
    s.tenants("ab");
    ["a", "b"].iter().for_each(|it| drop(s.wait_exists(&format!("ServiceAccount $ID-{it}/default"))));
    s
}

/// Its pull secrets, and what killick has recorded of them.
fn links(account: &Value) -> String {
    let names = account["imagePullSecrets"].as_array().into_iter().flatten().map(|it| it["name"].as_str().unwrap());
    let added = account["metadata"]["annotations"]["killick.dev/pull-secrets"].as_str().unwrap_or("-");
    format!("{} {added}", names.collect::<Vec<_>>().join(",")).trim().to_owned()
}

#[track_caller]
fn wait_links(s: &Scenario, account: &str, expected: &str) {
    s.wait_until(&format!("ServiceAccount $ID-{account}"), |it| links(it) == expected);
}

fn set_own(s: &Scenario, account: &str, name: &str) {
    s.account(&format!("$ID-{account}"));
    s.patch(&format!("ServiceAccount $ID-{account}"), json!({"imagePullSecrets": [{"name": name}]}));
}

#[test]
fn a_copy_is_added_to_the_matching_accounts_and_only_that_is_removed() {
    let s = scenario(true);
    set_own(&s, "a/build", "theirs");
    set_own(&s, "a/build-by-hand", "copy");
    s.account("$ID-a/build-excluded");
    s.namespace("$ID-taken");
    s.put("Secret $ID-taken/copy", json!({"stringData": {"a": "b"}}));
    let operator = s.start();
    let accounts = json!({"names": ["default", "build*", "absent"], "exclude": ["*-excluded"]});
    s.cluster_secret("$ID", json!({"serviceAccounts": accounts, "onConflict": "Skip"}));
    s.wait_ready("ClusterSecret $ID");
    let now = |account: &str| links(&s.object(&format!("ServiceAccount $ID-{account}")));
    assert_eq!(
        ["a/default", "b/default", "a/build", "a/build-by-hand", "a/build-excluded", "taken/default"].map(now),
        ["copy copy", "copy copy", "theirs,copy copy", "copy -", "-", "-"]
    );
    assert!(s.get("ServiceAccount $ID-a/absent").is_none());
    s.wait_note("$ID", "Linked", "gained it as a pull secret: $ID-a/");
    let pod = json!({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    assert_eq!(
        s.send("POST", "Pod $ID-a/a?dryRun=All", &pod).unwrap()["spec"]["imagePullSecrets"],
        json!([{"name": "copy"}])
    );

    // A new namespace, a new account, and a link that someone removes.
    s.namespace("$ID-c");
    s.account("$ID-b/build");
    s.patch("ServiceAccount $ID-a/default", json!({"imagePullSecrets": null}));
    ["c/default", "b/build", "a/default"].iter().for_each(|it| wait_links(&s, it, "copy copy"));

    s.wait_until("ClusterSecret $ID", |it| {
        it["status"]["targets"]["synced"] == 3 && condition(it, "Ready")["status"] == "True"
    });
    kill(&s, operator);
    let before = s.operator().settled_requests().iter().filter(|it| it.is_write()).count();
    let operator = s.start();
    eventually("it to be checked", || {
        operator.http("/metrics").1.contains(&s.expand("ready{kind=\"ClusterSecret\",namespace=\"\",name=\"$ID\"} 1"))
    });
    assert_eq!(s.operator().settled_requests().iter().filter(|it| it.is_write()).count(), before);

    let change = |target: Value| s.patch("ClusterSecret $ID", json!({"spec": {"target": target}}));
    change(json!({"serviceAccounts": {"names": ["build*"]}}));
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(now("a/default"), "-");
    change(json!({"namespaces": {"exclude": ["$ID-b"]}}));
    wait_links(&s, "b/build", "-");
    change(json!({"name": "renamed"}));
    wait_links(&s, "a/build", "theirs,renamed renamed");

    kill(&s, operator);
    s.delete("ClusterSecret $ID");
    s.wait_gone("Secret $ID-a/renamed");
    let _operator = s.start();
    wait_links(&s, "a/build", "theirs -");
    wait_links(&s, "a/build-by-hand", "copy -");
}

#[test]
fn a_link_lasts_as_long_as_its_copy_and_diff_foresees_it() {
    let s = scenario(true);
    let _operator = s.start();
    let mut owner = s.cluster_secret("$ID", json!({"removalLimit": 0, "deletionPolicy": "Retain"}));
    s.wait_ready("ClusterSecret $ID");
    owner["spec"]["target"]["serviceAccounts"] = json!({"names": ["default"]});
    owner["metadata"] = json!({"name": owner["metadata"]["name"], "labels": owner["metadata"]["labels"]});
    s.write("owner.json", owner.to_string());
    let diff = s.killick(&["diff", "-f", "owner.json"]);
    assert!(diff.code == 1 && diff.stdout.contains("add      pull secret copy to 2 ServiceAccounts"), "{diff:?}");
    s.apply(owner);
    s.wait_ready("ClusterSecret $ID");
    assert_eq!(s.killick(&["diff", "-f", "owner.json"]).ok(), "No change.\n");

    s.patch("ClusterSecret $ID", json!({"spec": {"target": {"namespaces": {"exclude": ["$ID-b"]}}}}));
    s.wait_condition("ClusterSecret $ID", "Ready", "RemovalHeld");
    s.account("$ID-a/later");
    s.patch("ClusterSecret $ID", json!({"spec": {"target": {"serviceAccounts": {"names": ["default", "later"]}}}}));
    wait_links(&s, "a/later", "copy copy");
    assert_eq!(links(&s.object("ServiceAccount $ID-b/default")), "copy copy");
    s.killick(&["approve", "clustersecret/$ID", "--yes"]).ok();
    wait_links(&s, "b/default", "-");

    s.patch("ClusterSecret $ID", json!({"spec": {"suspend": true, "target": {"serviceAccounts": null}}}));
    s.wait_ready("ClusterSecret $ID");
    s.delete("ClusterSecret $ID");
    s.cluster_secret("$ID-other", json!({"name": "other", "serviceAccounts": {"names": ["default"]}}));
    wait_links(&s, "a/default", "copy,other copy,other");
}

#[test]
fn status_says_what_keeps_the_links_from_working() {
    let s = scenario(false);
    let mut operator = s.start();
    s.cluster_secret("$ID", json!({"serviceAccounts": {"names": ["default"]}}));
    let off = s.wait_condition("ClusterSecret $ID", "Ready", "ControllerOff");
    assert_mentions(message(&off, "Ready"), &["controllers.serviceAccount"]);
    s.wait_exists("Secret $ID-a/copy");

    operator.stop();
    s.install(json!({"controllers": {"serviceAccount": true}}));
    s.deny(
        "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID-a}},
          resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [serviceaccounts], operations: [UPDATE]}]}",
        json!({"expression": "false", "message": "hands off"}),
    );
    s.cluster.wait_for_policies();
    let _operator = s.start();
    let refused = s.wait_condition("ClusterSecret $ID", "Ready", "TargetRefused");
    assert_mentions(message(&refused, "Ready"), &["-a/default", "hands off"]);
    wait_links(&s, "b/default", "copy copy");
    s.delete("ValidatingAdmissionPolicyBinding $ID");
    s.wait_ready("ClusterSecret $ID");

    s.patch("ClusterSecret $ID", json!({"spec": {"target": {"type": "Opaque"}}}));
    s.wait_condition("ClusterSecret $ID", "Ready", "NotAPullSecret");
}

#[test]
fn the_docs_example_links_the_default_accounts() {
    let s = scenario(true);
    let _operator = s.start();
    let mut owner = docs_block("secrets.md", "serviceAccounts:").objects().remove(0);
    (owner["metadata"]["name"], owner["spec"]["source"]) =
        (json!("$ID"), json!({"namespace": "$ID", "name": "source"}));
    owner["spec"]["target"]["namespaces"] = json!({"names": ["$ID-*"]});
    s.apply(owner);
    wait_links(&s, "a/default", &s.expand("$ID $ID"));
}
