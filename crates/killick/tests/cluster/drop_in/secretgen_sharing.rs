//! secretgen-controller's SecretExport, SecretImport and image-pull placeholders.

use std::time::Duration;

use super::*;
use crate::fixtures::{assert_mentions, message};

const PULL: &str = "kubernetes.io/dockerconfigjson";
const STATUS: &str = "secretgen.carvel.dev/status";
const EXCLUDED: &str = "secretgen.carvel.dev/excluded-from-wildcard-matching";

fn apply(s: &Scenario, kind: &str, place: &str, spec: Value) -> Value {
    let (namespace, name) = place.split_once('/').unwrap();
    let metadata = json!({"namespace": namespace, "name": name});
    s.apply(json!({"apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}))
}

#[track_caller]
fn assert_fails(s: &Scenario, reference: &str, words: &str) -> Value {
    s.wait_until(reference, |it| message(it, "ReconcileFailed").contains(words))
}

#[test]
fn an_import_has_its_copy_for_as_long_as_an_export_offers_it() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    let mut operator = s.start();
    s.tenants("ab");
    let (import, copy) = ("SecretImport $ID-a/source", "Secret $ID-a/source");
    let export = |spec| apply(&s, "SecretExport", "$ID/source", spec);
    apply(&s, "SecretImport", "$ID-a/source", json!({"fromNamespace": "$ID"}));
    s.patch(import, json!({"metadata": {"labels": {"of": "import"}}}));
    export(json!({"toNamespaces": ["$ID-b"]}));
    assert_fails(&s, "SecretExport source", "Missing exported secret");
    let source =
        s.put("Secret source", json!({"metadata": {"labels": {"source": "label"}}, "stringData": {"token": "1"}}));
    s.wait_until("SecretExport source", |it| {
        it["status"]["observedSecretResourceVersion"] == source["metadata"]["resourceVersion"]
    });
    assert_fails(&s, import, "No matching export/secret");
    assert!(s.get(copy).is_none());

    export(json!({"toNamespace": "*"}));
    let made = s.wait_token("$ID-a/source", "1");
    // secretgen-controller#47
    assert!(made["metadata"]["labels"]["of"] == "import" && made["metadata"]["labels"]["source"].is_null());
    assert_eq!(
        made["metadata"]["ownerReferences"],
        controlled_by(&s.wait_condition(import, "ReconcileSucceeded", "True"))
    );
    s.namespace_with("$ID-a", json!({"annotations": {EXCLUDED: "", "a.b/c": "yes"}}));
    s.wait_gone(copy);
    let term = |operator| json!({"dangerousToNamespacesSelector": [{"key": r"metadata.annotations['a\.b/c']", "operator": operator, "values": ["yes"]}]});
    export(term("In"));
    s.wait_exists(copy);
    s.namespace("$ID-a");
    s.wait_gone(copy);

    for (spec, words) in [
        (term("in"), "Expected `operator`"),
        (term("Exists"), "Values may not"),
        (json!({"toNamespaces": []}), "at least one non-empty"),
    ] {
        export(json!({"toNamespace": "$ID-a"}));
        s.wait_exists(copy);
        export(spec);
        let status = assert_fails(&s, "SecretExport source", words)["status"].take();
        assert_eq!(status["friendlyDescription"], "Reconcile failed: Validation errors:...");
        s.wait_gone(copy);
    }

    // secretgen-controller#24
    export(json!({"toNamespace": "$ID-a"}));
    s.wait_exists(copy);
    s.wait_condition(import, "ReconcileSucceeded", "True");
    s.delete("Secret source");
    assert_fails(&s, import, "No matching export/secret");
    assert_eq!(text(&s.object(copy), "token"), "1");
    operator.stop();
    s.delete("SecretExport source");
    let _operator = s.start();
    s.wait_gone(copy);
}

#[test]
fn an_import_leaves_a_foreign_secret_alone_and_refuses_a_token_once() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    let _operator = s.start();
    s.tenants("a");
    let theirs = s.put("Secret $ID-a/source", json!({"stringData": {"token": "theirs"}}));
    s.set_source("1");
    apply(&s, "SecretImport", "$ID-a/source", json!({"fromNamespace": "$ID"}));
    assert_fails(&s, "SecretImport $ID-a/source", "No matching export/secret");
    apply(&s, "SecretExport", "$ID/source", json!({"toNamespace": "$ID-a"}));
    assert_fails(&s, "SecretImport $ID-a/source", "is not killick's");
    assert_eq!(s.object("Secret $ID-a/source"), theirs);

    // secretgen-controller#35
    s.put("Secret token", json!({"type": "bootstrap.kubernetes.io/token", "stringData": {"a": "b"}}));
    apply(&s, "SecretExport", "$ID/token", json!({"toNamespace": "$ID-a"}));
    apply(&s, "SecretImport", "$ID-a/token", json!({"fromNamespace": "$ID"}));
    let refused = assert_fails(&s, "SecretImport $ID-a/token", "they are identities");
    consistently("it is refused once", Duration::from_secs(1), || {
        s.get("Secret $ID-a/token").is_none() && s.object("SecretImport $ID-a/token") == refused
    });
}

#[test]
fn with_roles_alone_an_import_needs_an_export_that_names_it() {
    let mut values = only(json!({"secretgen": true}));
    values["namespaces"] = json!(["$ID", "$ID-a"]);
    let s = Scenario::with(values);
    let _operator = s.start();
    s.set_source("1");
    apply(&s, "SecretImport", "$ID-a/source", json!({"fromNamespace": "$ID"}));
    assert_fails(&s, "SecretImport $ID-a/source", "No matching export/secret");
    apply(&s, "SecretExport", "$ID/source", json!({"toNamespace": "$ID-a"}));
    let copy = s.wait_token("$ID-a/source", "1");
    apply(&s, "SecretExport", "$ID/source", json!({"toNamespace": "*"}));
    assert_fails(&s, "SecretImport $ID-a/source", "--namespaces");
    apply(&s, "SecretImport", "$ID-a/source", json!({"fromNamespace": "default"}));
    assert_fails(&s, "SecretImport $ID-a/source", "cannot read SecretExport");
    assert_eq!(s.object("Secret $ID-a/source"), copy);
}

fn placeholder(s: &Scenario, place: &str, secret_type: &str, config: &str) -> Value {
    let metadata = json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": {"secretgen.carvel.dev/image-pull-secret": ""}});
    s.put(
        &format!("Secret {place}"),
        json!({"type": secret_type, "metadata": metadata, "stringData": {".dockerconfigjson": config, "other": "x"}}),
    )
}

#[test]
fn a_placeholder_holds_what_is_offered_to_its_namespace() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    // Other tests export to `*`.
    let set_team =
        |team: &str| s.namespace_with("$ID-a", json!({"labels": {"team": team}, "annotations": {EXCLUDED: ""}}));
    set_team("$ID");
    let made = placeholder(&s, "$ID-a/pull", PULL, "{}");
    placeholder(&s, "$ID-a/opaque", "Opaque", "{}");
    let mut operator = s.start();
    let wait_for = |config: &str| s.wait_until("Secret $ID-a/pull", |it| text(it, ".dockerconfigjson") == config);
    let status = |secret: &Value| secret["metadata"]["annotations"][STATUS].as_str().unwrap_or_default().to_owned();
    let empty = wait_for(r#"{"auths":{}}"#);
    assert!(empty["data"]["other"].is_null() && empty["metadata"]["labels"] == made["metadata"]["labels"]);
    assert_eq!(status(&empty), r#"{"conditions":[{"type":"ReconcileSucceeded","status":"True"}]}"#);
    assert_eq!(
        text(&s.wait_until("Secret $ID-a/opaque", |it| status(it).contains("Expected secret to have type=")), "other"),
        "x"
    );

    let set = |name: &str, auths: Value| {
        s.put(
            &format!("Secret {name}"),
            json!({"type": PULL, "stringData": {".dockerconfigjson": json!({"auths": auths}).to_string()}}),
        );
    };
    // secretgen-controller#710
    set("one", json!({"r": {"auth": "one", "email": "e"}, "public": {}}));
    set("two", json!({"r": {"username": "u", "password": "MARKER"}}));
    s.set_source("of another type");
    let by_team = json!({"dangerousToNamespacesSelector": [{"key": "metadata.labels.team", "operator": "In", "values": ["$ID"]}]});
    apply(&s, "SecretExport", "$ID/one", json!({"toNamespace": "$ID-a"}));
    apply(&s, "SecretExport", "$ID/source", json!({"toNamespace": "$ID-a"}));
    apply(&s, "SecretExport", "$ID/two", by_team);
    let both = s.wait_until("Secret $ID-a/pull", |it| {
        status(it).ends_with(&s.expand(r#""secretNames":["$ID/one","$ID/two"]}"#))
    });
    let of_one = r#"{"auths":{"public":{},"r":{"username":"","password":"","auth":"one"}}}"#;
    assert_eq!(text(&both, ".dockerconfigjson"), of_one);
    s.patch("SecretExport two", json!({"metadata": {"annotations": {"secretgen.carvel.dev/weight": "0.5"}}}));
    let of_two = r#"{"auths":{"public":{},"r":{"username":"u","password":"MARKER","auth":""}}}"#;
    wait_for(of_two);
    s.patch("Secret $ID-a/pull", json!({"stringData": {".dockerconfigjson": "{}"}}));
    wait_for(of_two);
    assert_mentions(&s.killick(&["why", "secret/pull", "-n", "$ID-a"]).ok(), &["image-pull placeholder"]);

    set("one", json!("MARKER"));
    let stopped = s.wait_until("Secret $ID-a/pull", |it| status(it).contains("ReconcileFailed"));
    assert!(text(&stopped, ".dockerconfigjson") == of_two && !status(&stopped).contains("MARKER"));
    assert_eq!(s.killick(&["why", "secret/pull", "-n", "$ID-a"]).code, 1);
    set("one", json!({"r": {"auth": "one"}, "public": {}}));
    set_team("other");
    wait_for(of_one);
    assert!(!operator.log().contains("MARKER"));
    ["one", "two", "source"]
        .iter()
        .for_each(|name| drop(s.wait_condition(&format!("SecretExport {name}"), "ReconcileSucceeded", "True")));
    operator.stop();
    operator = s.start();
    s.wait_until("SecretExport one", |it| {
        it["status"]["observedSecretResourceVersion"] == s.object("Secret one")["metadata"]["resourceVersion"]
    });
    assert_restart_writes_nothing(&s, &mut operator);
    s.delete("Secret one");
    wait_for(r#"{"auths":{}}"#);
}

#[test]
fn a_placeholder_keeps_its_credentials_where_no_export_can_exist() {
    let s = Scenario::on(&Cluster::empty(|_| {}), only(json!({"secretgen": true})));
    let held = placeholder(&s, "pull", PULL, r#"{"auths":{"r":{"auth":"left"}}}"#);
    let _operator = s.start();
    eventually("a look for the kind", || {
        s.operator().requests().iter().any(|it| it.uri.ends_with("secretexports?limit=100"))
    });
    consistently("it stays", Duration::from_secs(1), || s.object("Secret pull") == held);
}

#[test]
fn diff_shows_that_a_copy_which_nothing_offers_would_go() {
    // `diff` reads every owner in the cluster.
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"instance": ""}));
    let _operator = s.start();
    let import = apply(&s, "SecretImport", "$ID/left", json!({"fromNamespace": "default"}));
    s.put("Secret left", json!({"metadata": {"ownerReferences": controlled_by(&import)}, "stringData": {"a": "b"}}));
    let output = s.killick(&["diff", "--compat", "secretgen", "-o", "json"]);
    let change = &output.json()["changes"][0];
    assert_eq!([&change["action"], &change["name"]], ["remove", "left"], "{output:?}");
}
