//! `killick render`: its arguments, its messages and its output.

use std::fs;

use serde_json::{Value, json};

use crate::command::{killick, repository};

const COPIES: &str = "\
{apiVersion: v1, kind: Namespace, metadata: {name: team-a, annotations: {killick.dev/accept-from: infra/secret/registry}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team-b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: registry}, stringData: {token: abc}}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedSecret
metadata:
  name: registry
  labels:
spec:
  source: {name: registry}
  target:
    metadata:
      labels: {enabled: 'on'}
      annotations:
    namespaces:
      names: [team-*]
      exclude:
";

const BUNDLE: &str = "\
{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: roots}
spec:
  sources: [{defaultCAs: {}}]
  target: {configMap: [{key: ca.crt}, {key: ca.p12, format: pkcs12}]}
";

fn items(args: &[&str], text: &str) -> Vec<Value> {
    let mut list = killick(&[&["render", "-f", "-", "-o", "json"], args].concat(), text).json();
    assert_eq!(list["kind"], "List");
    serde_json::from_value(list["items"].take()).unwrap()
}

#[test]
fn prints_the_copies_and_says_who_gets_none() {
    let output = killick(&["render", "-n", "infra", "-f", "-"], COPIES);
    let expected = "\
apiVersion: v1
kind: Secret
metadata:
  annotations:
    killick.dev/collect: \"true\"
    killick.dev/labels: enabled
    killick.dev/owner: SyncedSecret/infra/registry/registry
    killick.dev/written-in: team-a
  labels:
    app.kubernetes.io/managed-by: killick
    enabled: \"on\"
    killick.dev/managed: object
  name: registry
  namespace: team-a
data:
  token: YWJj
type: Opaque
";
    assert_eq!((output.code, output.stdout.as_str()), (0, expected), "{output:?}");
    assert!(output.stderr.starts_with("<stdin>:7: note: SyncedSecret infra/registry: namespace team-b "), "{output:?}");
    assert_eq!(items(&["-n", "infra"], COPIES), [serde_saphyr::from_str::<Value>(expected).unwrap()]);
    assert_eq!(items(&[], COPIES), [Value::Null; 0], "nobody accepts from the namespace default");
}

#[test]
fn a_bundle_takes_the_given_roots_and_is_the_same_each_time() {
    let file = "crates/killick-pki/tests/certificates/clean.pem";
    let roots = killick_pki::read(&fs::read(repository().join(file)).unwrap()).unwrap().certificates;
    let rendered = items(&["--default-cas", file], BUNDLE);
    assert_eq!(rendered[0]["data"]["ca.crt"], json!(killick_pki::Bundle::from_iter(roots).pem()));
    assert!(rendered[0]["binaryData"]["ca.p12"].is_string());
    assert_eq!(rendered, items(&["--default-cas", file], BUNDLE));
    assert_eq!(items(&[], BUNDLE)[0]["data"]["ca.crt"], json!(killick_pki::default_roots().pem()));
}

#[test]
fn a_failure_names_its_place_and_spares_the_other_objects() {
    for (from, to, expected) in [
        (
            "{name: team-b}",
            "{name: team-b, labels: {a: on}}",
            "<stdin>:3: error: Namespace team-b: metadata.labels.a: ",
        ),
        ("  source:", "  sauce:", "<stdin>:13: error: SyncedSecret registry: spec.sauce: unknown field"),
        (
            "source: {name: registry}",
            "source: {name: absent}",
            "<stdin>:7: error: SyncedSecret default/registry: SourceNotFound",
        ),
    ] {
        let output = killick(&["render", "-f", "-"], format!("{}---\n{BUNDLE}", COPIES.replace(from, to)));
        assert!(output.code == 1 && output.stderr.contains(expected), "{expected}: {}", output.stderr);
        assert!(output.stdout.contains("kind: ConfigMap") && !output.stdout.contains("kind: Secret"));
    }
}

#[test]
fn a_broken_file_stops_everything() {
    let output = killick(&["render", "-f", "examples/system-roots.yaml", "-f", "-"], "a: [");
    assert!(output.code == 1 && output.stdout.is_empty() && output.stderr.starts_with("<stdin>:"), "{output:?}");
}

#[test]
fn the_examples_that_the_docs_render_yield_secrets() {
    for file in ["examples/cluster-secret.yaml", "examples/secret-template.yaml"] {
        let output = killick(&["render", "-f", file, "-o", "json"], "");
        assert!(output.code == 0 && output.json()["items"][0]["kind"] == "Secret", "{output:?}");
    }
}

#[test]
fn takes_a_drop_in_object_with_its_tools_flags() {
    let pem = killick_pki::default_roots().iter().next().unwrap().pem();
    let spec = json!({"sources": [{"configMap": {"name": "a", "key": "b"}}], "target": {"configMap": {"key": "c"}}});
    let list = json!({"items": [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team-a"}},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "pki"}, "data": {"b": pem}},
        {"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": {"name": "roots"}, "spec": spec},
    ]});
    assert_eq!(items(&["--trust-namespace", "pki"], &list.to_string())[0]["data"]["c"], pem.trim_end());
}

#[test]
fn it_decides_each_write_as_the_operator_does() {
    let files = |existing: &str| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}
---
{{apiVersion: v1, kind: Secret, metadata: {{name: source}}, stringData: {{token: abc}}}}
---
{{apiVersion: v1, kind: Secret, metadata: {{name: copy, namespace: a}}, {existing}}}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {{name: copy}}
spec: {{source: {{namespace: default, name: source}}, target: {{namespaces: {{names: [a]}}, adoptExisting: true}}}}"
        )
    };
    assert_eq!(items(&[], &files("type: Opaque"))[0]["data"], json!({"token": "YWJj"}));
    for (existing, why) in [("immutable: true", "it is immutable"), ("type: example.com/other", "its type differs")] {
        let output = killick(&["render", "-f", "-"], files(existing));
        assert!(output.code == 1 && output.stdout.is_empty() && output.stderr.contains(why), "{output:?}");
    }
}

#[test]
fn a_star_in_target_namespaces_is_no_glob() {
    let files = "{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: roots}
spec: {sources: [{useDefaultCAs: true}], target: {configMap: {key: ca.crt}}}";
    assert_eq!(items(&["--target-namespaces=team-a"], files).len(), 1);
    assert_eq!(items(&["--target-namespaces=team-*"], files).len(), 0);
    let migrated = killick(&["migrate", "-f", "-", "--target-namespaces=a,team-*"], files);
    assert!(migrated.code == 1 && migrated.stderr.contains("--target-namespaces takes whole names"), "{migrated:?}");
}

#[test]
fn a_bundles_copy_keeps_only_the_keys_that_its_manifest_shows_to_be_others() {
    let keys = |managed_fields: Value| {
        let metadata = json!({
            "name": "roots", "namespace": "a", "labels": {"trust.cert-manager.io/bundle": "roots"}, "managedFields": managed_fields,
        });
        let files = format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{old: x, theirs: x}}}}
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {{name: roots}}
spec: {{sources: [{{useDefaultCAs: true}}], target: {{configMap: {{key: new}}}}}}"
        );
        Vec::from_iter(items(&[], &files)[0]["data"].as_object().unwrap().keys().cloned())
    };
    assert_eq!(keys(json!([{"manager": "trust-manager", "fieldsV1": {"f:data": {"f:old": {}}}}])), ["new", "theirs"]);
    assert_eq!(keys(Value::Null), ["new"]);
}

#[test]
fn broad_consent_and_a_cycle_fail_as_they_would_on_a_cluster() {
    let output = killick(&["render", "-n", "infra", "-f", "-"], COPIES.replace("infra/secret/registry", "infra"));
    assert!(output.code == 1 && output.stderr.contains("ConsentTooBroad: Secret team-a/registry"), "{}", output.stderr);
    assert!(output.stdout.contains("team-a") && !output.stdout.contains("enabled"), "{}", output.stdout);
    assert_eq!(
        (output.stderr.matches("does not consent").count(), output.stderr.matches("no Namespace").count()),
        (1, 0)
    );

    let bundle = |name: &str, reads: &str| {
        let sources = json!([{"defaultCAs": {}}, {"configMap": {"namespace": "pki", "name": reads}, "optional": true}]);
        let spec = json!({"sources": sources, "target": {"configMap": [{"key": "ca.pem"}]}});
        json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": {"name": name}, "spec": spec})
    };
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "pki"}});
    let render =
        |reads: &str| killick(&["render", "-f", "-"], format!("{namespace}{}{}", bundle("a", "b"), bundle("b", reads)));
    assert_eq!(render("a").stderr.matches("SourceCycle").count(), 2);
    assert_eq!(render("none").code, 0);
}

#[test]
fn inputs_are_limited_by_what_they_take_once_parsed() {
    let render = |rules: usize, times: usize| {
        let kind = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "name": "rules"});
        let inputs: Vec<_> = (0..times).map(|number| json!({"name": format!("i{number}"), "ref": kind})).collect();
        let spec = json!({"serviceAccountName": "a", "inputResources": inputs, "template": {"stringData": {"a": "b"}}});
        let template = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "a"}, "spec": spec});
        let spec = json!({"ingress": vec![json!({"ports": [{"port": 1}]}); rules]});
        let policy = json!({"apiVersion": kind["apiVersion"], "kind": kind["kind"], "metadata": {"name": "rules"}, "spec": spec});
        killick(&["render", "-f", "-"], format!("{template}{policy}"))
    };
    assert_eq!(render(2000, 8).code, 0);
    let stderr = render(33_000, 8).stderr;
    assert!(stderr.contains("InputsTooLarge: input i0") && stderr.contains("32 MiB once parsed"), "{stderr}");
}

#[test]
fn a_cluster_scoped_owner_wins_a_name_whatever_the_order_of_the_files() {
    let spec = "{source: {namespace: infra, name: registry}, target: {namespaces: {names: [team-a]}}}";
    let platform = format!(
        "{{apiVersion: killick.dev/v1alpha1, kind: ClusterSecret, metadata: {{name: registry}}, spec: {spec}}}"
    );
    let output = killick(&["render", "-n", "infra", "-f", "-"], format!("{COPIES}---\n{platform}"));
    assert_eq!(output.stdout.matches("kind: Secret").count(), 1);
    assert!(output.stderr.contains("SyncedSecret infra/registry: TargetConflict"), "{}", output.stderr);
}

#[test]
fn a_template_cannot_take_much_through_a_name_a_type_or_a_key() {
    let render = |spec: Value| {
        let template = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "a"}, "spec": spec});
        let data: Value = (0..20_000).map(|number| (format!("k{number}"), "v")).collect();
        let input = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "wide"}, "stringData": data});
        killick(&["render", "-f", "-"], format!("{template}{input}")).stderr
    };
    let input =
        |name: &str, secret: &str| json!({"name": name, "ref": {"apiVersion": "v1", "kind": "Secret", "name": secret}});
    let inputs = [input("a", "wide"), input("b", "$(range .a.data.*)$(end)wide")];
    assert!(render(json!({"inputResources": inputs, "template": {"stringData": {"a": "b"}}})).contains("10,000 steps"));
    assert!(render(json!({"ytt": "type: #@ 'a' * 2000"})).contains("type is above the limit"));
    assert!((100..2000).contains(&render(json!({"ytt": "stringData: #@ {'a' * 100000: 'b'}"})).len()));
}
