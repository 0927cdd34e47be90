//! `killick migrate`, and `render` and `lint` on other tools' objects.

use serde_json::{Value, json};

use crate::command::{killick, repository};

fn file(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

fn list(items: &Value) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[track_caller]
fn items(command: &str, flags: &[&str], input: &str) -> Vec<Value> {
    let output = killick(&[&[command, "-f", "-", "-o", "json"], flags].concat(), input);
    assert_eq!(output.code, 0, "{output:?}");
    output.json()["items"].as_array().unwrap().clone()
}

/// What consumers see of each copy. Only a Bundle's PEM lacks its final newline.
fn contents(flags: &[&str], input: &str) -> Vec<String> {
    use base64::prelude::*;
    let describe = |copy: &Value| {
        let mut lines =
            format!("{} {}/{} {}", copy["kind"], copy["metadata"]["namespace"], copy["metadata"]["name"], copy["type"]);
        for (key, value) in copy["data"].as_object().into_iter().chain(copy["binaryData"].as_object()).flatten() {
            let value = value.as_str().unwrap();
            let mut bytes = BASE64_STANDARD.decode(value).unwrap_or(value.into());
            if bytes.ends_with(b"-----") {
                bytes.push(b'\n');
            }
            lines += &format!(" {key}={}", killick_pki::sha256_hex(&bytes));
        }
        format!("{lines} {} {}", copy["metadata"]["labels"]["team"], copy["metadata"]["annotations"]["note"])
    };
    let mut contents: Vec<_> = items("render", flags, input).iter().map(describe).collect();
    contents.sort();
    contents
}

fn bundle(spec: Value) -> Value {
    json!({"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": {"name": "roots"}, "spec": spec})
}

fn template(template: Value) -> Value {
    let inputs = json!([
        {"name": "svc", "ref": {"apiVersion": "v1", "kind": "Service", "name": "db"}},
        {"name": "creds", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "{.svc.metadata.name}-creds"}},
    ]);
    json!({
        "apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "binding", "namespace": "prod"},
        "spec": {"serviceAccountName": "reader", "inputResources": inputs, "template": template},
    })
}

fn cluster_secret(name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = "clustersecret.io/v1".into();
    fields["kind"] = "ClusterSecret".into();
    fields["metadata"]["name"] = name.into();
    fields
}

fn with_surroundings(objects: &[Value]) -> String {
    let pem = |name: &str| file(&format!("crates/killick-pki/tests/certificates/{name}"));
    let namespaces = ["prod", "production", "prod-old", "team-a", "teams"].map(
        |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}}),
    );
    let sources = [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca", "namespace": "pki", "labels": {"root": "yes"}},
               "data": {"a": pem("expired.pem"), "b": pem("leaf-and-v1.pem")}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "ca", "namespace": "pki"}, "stringData": {"ca.crt": pem("same-subject.pem")}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db-creds", "namespace": "prod"}, "type": "example.com/db",
               "stringData": {"user": "app", "tls.key": "k"}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "db", "namespace": "prod"},
               "spec": {"ports": [{"name": "sql", "port": 5432}, {"name": "admin", "port": 8008}]}}),
    ];
    list(&json!([&namespaces[..], &sources, objects].concat()))
}

#[test]
fn the_output_passes_lint_and_renders_the_same() {
    let metadata = json!({"labels": {"team": "x"}, "annotations": {"note": "y"}});
    let from =
        |keys: Value| json!({"valueFrom": {"secretKeyRef": {"namespace": "prod", "name": "db-creds", "keys": keys}}});
    let input = with_surroundings(&[
        bundle(json!({
            "sources": [
                {"useDefaultCAs": true},
                {"inLine": file("crates/killick-pki/tests/certificates/brainpool.pem")},
                {"configMap": {"selector": {"matchLabels": {"root": "yes"}}, "includeAllKeys": true}},
                {"configMap": {"selector": {"matchLabels": {"root": "no"}}, "key": "a"}},
                {"secret": {"name": "ca", "key": "ca.crt"}},
            ],
            "target": {
                "configMap": {"key": "a.pem", "metadata": metadata}, "secret": {"key": "b.pem", "metadata": metadata},
                "additionalFormats": {"jks": {"key": "ca.jks"}, "pkcs12": {"key": "ca.p12", "password": "pw"}},
                "namespaceSelector": {"matchExpressions": [{"key": "name", "operator": "In", "values": ["prod", "teams"]}]},
            },
        })),
        template(json!({
            "type": "example.com/binding", "metadata": {"labels": {"team": "$(.svc.metadata.name)"}},
            "data": {"key": r"$(.creds.data.tls\.key)", "both": "b2xk"},
            "stringData": {
                "both": "new", "none": "$(.svc.spec.ports[?(@.name=='x')].port)", "escaped": r#"{"{"}.svc}"#,
                "ports": r#"{range .svc.spec.ports[*]}{.port}{"\n"}{end}"#, "json": r#"{"port": $(.svc.spec.ports[0].port)}"#,
            },
        })),
        cluster_secret(
            "inline",
            json!({"metadata": metadata, "matchNamespace": ["prod", "team-*"], "avoidNamespaces": [".*-old$"], "data": {"a": "YQ=="}}),
        ),
        cluster_secret(
            "some-keys",
            json!({"matchNamespace": ["^prod$", r"team\-.*"], "type": "example.com/t", "data": from(json!(["user"]))}),
        ),
        cluster_secret(
            "everywhere",
            json!({"matchNamespace": null, "avoidNamespaces": null, "type": null, "data": from(Value::Null)}),
        ),
        cluster_secret("nowhere", json!({"matchNamespace": [], "data": {"a": "YQ=="}})),
    ]);
    let filters =
        ["--filter-expired-certificates", "--filter-non-ca-certs=true", "--target-namespaces=prod,production"];
    for (flags, copies) in [(&[][..], 4 + 1 + 4 + 2 + 5), (&filters, 2 + 1 + 4 + 2 + 5)] {
        let flags = [&["--trust-namespace=pki"], flags].concat();
        let migrated = killick(&[&["migrate", "-f", "-", "-n", "infra"], &flags[..]].concat(), &input);
        assert!(migrated.code == 0 && migrated.stderr.contains("infra/inline-source"), "{migrated:?}");
        for group in ["cert-manager.io", "carvel.dev", "clustersecret.io"] {
            assert!(!migrated.stdout.contains(group), "{}", migrated.stdout);
        }
        for manifests in [&input, &migrated.stdout] {
            let lint = killick(&["lint", "-f", "-"], manifests);
            assert_eq!(lint.code, 0, "{lint:?}");
        }
        let before = contents(&flags, &input);
        assert_eq!(before.len(), copies, "{before:#?}");
        assert_eq!(contents(&[], &migrated.stdout), before);
    }
}

#[test]
fn a_kubebuilder_project_gets_a_webhook_certificate() {
    let scaffold =
        file("examples/drop-in/cert-manager.yaml").replace("clientConfig:\n", "clientConfig:\n      caBundle: Cg==\n");
    let [certificate, configuration] = &items("migrate", &[], &scaffold)[..] else { panic!("two objects") };
    assert_eq!(
        *certificate,
        json!({
            "apiVersion": "killick.dev/v1alpha1", "kind": "WebhookCertificate",
            "metadata": {"name": "demo-serving-cert", "namespace": "demo-system"},
            "spec": {"service": {"name": "demo-webhook-service"}, "secretName": "webhook-server-cert", "adoptExisting": true},
        })
    );
    assert_eq!(
        configuration["metadata"]["annotations"],
        json!({"killick.dev/inject-ca-from": "demo-system/demo-serving-cert"})
    );
    assert_eq!(
        configuration["webhooks"][0]["clientConfig"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["service"]
    );
    assert_eq!(killick(&["lint", "-f", "-"], list(&json!([certificate, configuration]))).code, 0);

    let other_domain =
        scaffold.replace("cluster.local", "example.org").replace("  secretName", "  duration: 720h0m0s\n  secretName");
    let spec = &items("migrate", &[], &other_domain)[0]["spec"];
    assert_eq!((spec["dnsNames"].as_array().unwrap().len(), &spec["service"]), (2, &Value::Null));
    assert_eq!(spec["lifetimes"], json!({"certificate": "720h0m0s"}));
}

#[test]
fn a_ca_that_something_else_issues_is_injected_from_its_secret() {
    let allowed = "annotations: {cert-manager.io/allow-direct-injection: 'true'}";
    let input = file("examples/drop-in/cert-manager.yaml")
        .replace("selfSigned: {}", "vault: {path: pki}")
        .replace("from: demo-system/demo-serving-cert", "from-secret: demo-system/webhook-server-cert")
        .replace("  secretName", &format!("  secretTemplate: {{{allowed}}}\n  secretName"));
    let secret = format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: by-hand, {allowed}}}}}");
    let [_, certificate, configuration, secret] = &items("migrate", &[], &(input + &secret))[..] else { panic!() };
    assert_eq!(
        configuration["metadata"]["annotations"],
        json!({"killick.dev/inject-ca-from-secret": "demo-system/webhook-server-cert"})
    );
    for metadata in [&certificate["spec"]["secretTemplate"], &secret["metadata"]] {
        assert_eq!(metadata["annotations"]["killick.dev/allow-injection"], "true");
    }
    assert_eq!(killick(&["lint", "-f", "-"], list(&json!([configuration, secret]))).code, 0);
}

#[test]
fn a_shared_ca_stays_with_cert_manager_where_only_a_secret_is_injected() {
    let input = "
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: self}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: ca, namespace: pki},
 spec: {isCA: true, secretName: ca, issuerRef: {kind: ClusterIssuer, name: self}}}
---
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: shared}, spec: {ca: {secretName: ca}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: hook, namespace: team},
 spec: {dnsNames: [hook.team.svc], secretName: tls, issuerRef: {kind: ClusterIssuer, name: shared}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
 metadata: {name: hook, annotations: {cert-manager.io/inject-ca-from-secret: team/tls}}}";
    let migrated = items("migrate", &[], input);
    assert_eq!(migrated.len(), 5);
    assert_eq!(migrated[4]["metadata"]["annotations"], json!({"killick.dev/inject-ca-from-secret": "team/tls"}));
}

#[test]
fn what_cannot_be_carried_over_is_an_error_that_names_it() {
    let inline = json!([{"inLine": "x"}]);
    let target = json!({"configMap": {"key": "a"}});
    let scaffold = |from: &str, to: &str| file("examples/drop-in/cert-manager.yaml").replace(from, to);
    let missing_key =
        json!({"valueFrom": {"secretKeyRef": {"namespace": "prod", "name": "db-creds", "keys": ["absent"]}}});
    let objects = [
        (
            cluster_secret("a", json!({"matchNamespace": ["team-[0-9]+$"], "data": {}})),
            "matchNamespace: `team-[0-9]+$`",
        ),
        (cluster_secret("a", json!({"avoidNamespaces": ["(?!prod)"], "data": {}})), "avoidNamespaces: `(?!prod)`"),
        (cluster_secret("a", json!({"data": missing_key})), "no key \"absent\""),
        (cluster_secret("a", json!({"data": {"k": "MARKER!"}})), "\"k\" is not base64"),
        (cluster_secret("a", json!({"type": "kubernetes.io/service-account-token", "data": {}})), "spec.target.type"),
        (
            bundle(json!({"sources": [{"secret": {"name": "a", "includeAllKeys": true}}], "target": target})),
            "includeAllKeys",
        ),
        (bundle(json!({"sources": inline})), "needs a target"),
        (
            bundle(json!({"sources": [{"secret": {"selector": {"matchLabels": {}}, "key": "a"}}], "target": target})),
            "spec.sources[0]: its selector has no term",
        ),
        (
            bundle(
                json!({"sources": inline, "target": {"configMap": {"key": "a", "metadata": {"labels": {"a": "b"}}}, "secret": {"key": "a"}}}),
            ),
            "metadata differ",
        ),
        (bundle(json!({"sources": inline, "target": target, "newer": true})), "unknown field `newer`"),
        (template(json!({"stringData": {"all": "{}"}})), "spec.template.stringData.all"),
        (template(json!({"metadata": {"name": "other"}})), "spec.template.metadata.name: unknown field"),
        (cluster_secret("a", json!({"matchNamespaces": ["prod"], "data": {}})), "matchNamespaces: unknown field"),
        (template(Value::Null), "spec.template: is required"),
        (
            json!({"apiVersion": "secretgen.k14s.io/v1alpha1", "kind": "Password", "metadata": {"name": "a"},
                "spec": {"secretTemplate": {"stringData": {"url": "db://app:$(value)@db"}}}}),
            "stringData.url: a generated value must be the whole of one key",
        ),
        (
            json!({"apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": "SecretImport", "metadata": {"name": "a"},
                "spec": {"fromNamespace": "far"}}),
            "the type of the Secret far/a must be known",
        ),
        (
            json!({"apiVersion": "secretgen.carvel.dev/v1alpha1", "kind": "SecretExport", "metadata": {"name": "a"},
                "spec": {"dangerousToNamespacesSelector": [{"key": "metadata.annotations.a", "operator": "Exists"}]}}),
            "only a key under metadata.labels",
        ),
    ];
    let texts = [
        (scaffold("selfSigned: {}", "ca: {secretName: a}"), "demo-selfsigned-issuer is neither a selfSigned Issuer"),
        (scaffold("  secretName", "  keystores: {jks: {create: true}}\n  secretName"), "spec.keystores"),
        (scaffold("  secretName", "  usages: [client auth]\n  secretName"), "a client's certificate"),
        (scaffold("- demo-webhook-service.demo-system", "- SERVICE_NAME.SERVICE_NAMESPACE"), "kustomize build"),
        (scaffold("demo-system/demo-serving-cert", "demo-system/other"), "no Certificate demo-system/other"),
        (scaffold("from: demo-system/", "from-secret: "), "inject-ca-from-secret: must be NAMESPACE/NAME"),
    ];
    for (input, cause) in objects.map(|(object, cause)| (with_surroundings(&[object]), cause)).into_iter().chain(texts)
    {
        let output = killick(&["migrate", "-f", "-", "-n", "infra"], input);
        assert!(output.code == 1 && output.stdout.is_empty(), "{cause}: {output:?}");
        assert!(output.stderr.contains("error: <stdin>:") && output.stderr.contains(cause), "{cause}: {output:?}");
        assert!(!output.stderr.contains("MARKER"));
    }
}

#[test]
fn the_examples_migrate_as_the_docs_show() {
    let output = killick(&["migrate", "-f", "examples/drop-in/cluster-secret.yaml", "-n", "infra"], "");
    assert!(output.code == 0 && file("docs/migrate.md").contains(&output.stdout), "{}", output.stdout);
    assert_eq!(killick(&["migrate", "-f", "examples/drop-in", "-n", "infra"], "").code, 0);
    let homeless = killick(&["migrate", "-f", "examples/drop-in"], "");
    assert!(homeless.code == 1 && homeless.stderr.contains("Name its namespace with -n"), "{homeless:?}");
}

#[test]
fn what_the_old_tool_meant_by_a_default_is_spelt_out() {
    let target = json!({"configMap": {"key": "ca.jks"}, "namespaceSelector": {}});
    let old = bundle(json!({"sources": [{"useDefaultCAs": true}], "target": target}));
    assert_eq!(
        items("migrate", &[], &old.to_string())[0]["spec"]["target"],
        json!({"adoptPredecessor": true, "namespaces": {"names": ["*"]}, "configMap": [{"key": "ca.jks", "format": "pem"}]})
    );
}

#[test]
fn render_reports_the_copies_that_a_migrated_object_would_leave_alone() {
    let old = cluster_secret("token", json!({"matchNamespace": ["prod$"], "data": {"a": "YQ=="}}));
    let new = items("migrate", &["-n", "infra"], &old.to_string());
    let annotated = json!({"clustersecret.io/created-by": "ClusterSecrets"});
    for (annotations, key, code) in [(&annotated, "a", 0), (&annotated, "other", 1), (&json!({}), "a", 1)] {
        let metadata = json!({"name": "token", "namespace": "prod", "annotations": annotations});
        let existing = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {key: "x"}});
        let output = killick(&["render", "-f", "-"], with_surroundings(&[&new[..], &[existing]].concat()));
        assert_eq!((output.code, output.stderr.contains("TargetConflict")), (code, code == 1), "{output:?}");
    }
}

#[test]
fn an_export_to_all_keeps_its_exclusions_and_needs_the_namespaces_for_that() {
    let export = "{apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretExport, metadata: {name: a}, spec: {toNamespace: '*'}}";
    let alone = killick(&["migrate", "-f", "-", "-n", "infra"], export);
    assert!(alone.code == 1 && alone.stderr.contains("kubectl get namespaces"), "{alone:?}");
    let excluded = "{name: closed, annotations: {secretgen.carvel.dev/excluded-from-wildcard-matching: ''}}";
    let both = format!("{export}\n---\n{{apiVersion: v1, kind: Namespace, metadata: {excluded}}}");
    let output = killick(&["migrate", "-f", "-", "-n", "infra"], both);
    assert!(output.code == 0 && output.stdout.contains("exclude:\n      - closed"), "{output:?}");
}
