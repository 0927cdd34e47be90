//! The memory and the watches of one namespace.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::fixtures::{assert_mentions, message};
use crate::harness::*;

#[test]
fn equal_content_counts_once_and_past_the_budget_only_that_namespace_waits() {
    const OWNERS: usize = 40;
    let s = Scenario::new();
    let _operator = s.start();
    let mut data: Value = (0..OWNERS).map(|number| (format!("k{number}"), "small")).collect();
    data["large"] = json!("x".repeat(900_000));
    s.put("Secret source", json!({"stringData": data}));
    let copy = |number: usize, key: usize| {
        let source = json!({"name": "source", "keys": ["large", format!("k{key}")]});
        s.put(
            &format!("SyncedSecret s{number}"),
            json!({"spec": {"source": source, "target": {"namespaces": {"names": ["$ID-none"]}}}}),
        );
    };
    let refused = || {
        let is_answered = |it: &Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
        let mut all = eventually("every owner's status", || {
            Some(s.list("SyncedSecret $ID")).filter(|all| all.iter().all(is_answered))
        });
        all.retain(|it| condition(it, "Ready")["status"] != "True");
        all
    };
    (0..OWNERS).for_each(|number| copy(number, 0));
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}});
    let template = |data: Value| {
        s.put("SecretTemplate built", json!({"spec": {"inputResources": [input], "template": {"data": data}}}))
    };
    template(json!({"small": "$(.in.data.k0)"}));
    s.wait_ready("SecretTemplate built");
    assert_eq!(refused(), Vec::<Value>::new());

    (0..OWNERS).for_each(|number| copy(number, number));
    let waiting = refused();
    assert_eq!(waiting.len(), 3, "37 of 900 kB fit in 32 MiB");
    assert_mentions(message(&waiting[0], "Ready"), &["budget of 32 MiB"]);
    template(json!({"large": "$(.in.data.large)"}));
    s.wait_condition("SecretTemplate built", "Ready", "BudgetExceeded");
    assert_eq!(text(&s.object("Secret built"), "small"), "small");

    s.tenants("a");
    s.put("Secret $ID-a/source", json!({"stringData": {"large": "y".repeat(900_000)}}));
    s.synced_secret("$ID-a/neighbour", json!({"namespaces": {"names": ["$ID-a"]}}));
    s.wait_ready("SyncedSecret $ID-a/neighbour");

    (0..10).for_each(|number| s.delete(&format!("SyncedSecret s{number}")));
    s.wait_ready("SecretTemplate built");
    eventually("the others to be served", || refused().is_empty());
}

#[test]
fn the_manuals_quota_counts_each_kind() {
    let s = Scenario::bare(&Cluster::with_crds(|_| {}));
    s.apply(
        docs_block("multi-tenancy.md", "ResourceQuota")
            .replace("payments", "$ID")
            .replace("\"100\"", "\"0\"")
            .replace("\"20\"", "\"0\"")
            .replace("\"10\"", "\"0\""),
    );
    s.wait_until("ResourceQuota killick", |quota| {
        quota["status"]["used"].as_object().is_some_and(|used| used.len() == 8)
    });
    let copying = json!({"source": {"name": "a"}, "target": {"namespaces": {"names": ["a"]}}});
    for (kind, spec) in [
        ("SyncedSecret", copying.clone()),
        ("SyncedConfigMap", copying),
        (
            "SyncedBundle",
            json!({"sources": [{"inline": "a"}], "target": {"namespaces": {"names": ["a"]}, "configMap": [{"key": "a"}]}}),
        ),
        ("SecretTemplate", json!({"template": {}})),
        ("GeneratedSecret", json!({"certificate": {}})),
        ("WebhookCertificate", json!({"service": {"name": "a"}})),
    ] {
        let object =
            json!({"apiVersion": "killick.dev/v1alpha1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
        assert_mentions(&s.try_apply(object).unwrap_err().to_string(), &["exceeded quota"]);
    }
}

#[test]
fn past_its_watches_a_namespace_polls() {
    let s = Scenario::new();
    let _operator = s.start();
    let (reader, names) = (s.account("reader"), (0..40).map(|number| format!("n{number}")).collect::<Vec<_>>());
    s.grant(
        &reader,
        "$ID",
        json!({"apiGroups": [""], "resources": ["serviceaccounts"], "resourceNames": names, "verbs": ["get", "watch"]}),
    );
    let input = |name: &String| json!({"name": name, "optional": true, "ref": {"apiVersion": "v1", "kind": "ServiceAccount", "name": name}});
    let template = json!({"stringData": {"token": "$(.n39.metadata.name | default \"none\")"}});
    let inputs: Vec<_> = names.iter().map(input).collect();
    s.put(
        "SecretTemplate many",
        json!({"spec": {"serviceAccountName": "reader", "inputResources": inputs, "template": template}}),
    );
    assert_mentions(
        message(&s.wait_ready("SecretTemplate many"), "InputResourcesFound"),
        &["budget of watches", "n39"],
    );

    s.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "n39"}}));
    s.wait_token("many", "n39");
    let watched = reader.settled_requests().into_iter().filter(|it| it.verb == "watch" && it.code == 200);
    assert!((30..=32).contains(&watched.map(|it| it.name).collect::<BTreeSet<_>>().len()));
}
