//! `killick lint`, and with it the reading of `-f`.

use std::fs;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::command::{killick, repository};

const BAD_SECRET: &str = "\
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata:
  name: registry
spec:
  source: {namespace: infra, name: registry}
  target:
    adoptexisting: true
    namespaces:
      names:
        - billing
        - team-.*
";

/// The line and reason of each finding.
fn findings(text: impl AsRef<[u8]>) -> Vec<(u64, String)> {
    let output = killick(&["lint", "-f", "-", "-o", "json"], text);
    let report = output.json();
    let found = report["findings"].as_array().unwrap();
    assert_eq!(output.code, i32::from(!found.is_empty()), "{output:?}");
    found.iter().map(|one| (one["line"].as_u64().unwrap(), one["reason"].as_str().unwrap().into())).collect()
}

fn reasons(text: impl AsRef<[u8]>) -> Vec<String> {
    findings(text).into_iter().map(|(_, reason)| reason).collect()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository().join("crates/killick-pki/tests/certificates").join(name)).unwrap()
}

fn all_four_kinds(bundle: &Value) -> String {
    let client = json!({"service": {"namespace": "a", "name": "b"}, "caBundle": bundle});
    let admission = "admissionregistration.k8s.io/v1";
    let conversion = json!({"conversion": {"strategy": "Webhook", "webhook": {"clientConfig": client}}});
    let items = json!([
        {"apiVersion": admission, "kind": "MutatingWebhookConfiguration", "webhooks": [{"clientConfig": client}]},
        {"apiVersion": admission, "kind": "ValidatingWebhookConfiguration", "webhooks": [{}, {"clientConfig": client}]},
        {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": conversion},
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "spec": client},
    ]);
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[test]
fn each_bad_ca_bundle_is_found_in_each_kind() {
    let encode = |bytes: &[u8]| json!(BASE64_STANDARD.encode(bytes));
    let good = fixture("clean.pem");
    let (key, issuer_key) = (rcgen::KeyPair::generate().unwrap(), rcgen::KeyPair::generate().unwrap());
    let mut params = rcgen::CertificateParams::new(["b.a.svc".into()]).unwrap();
    params.distinguished_name.push(rcgen::DnType::CommonName, "server");
    let leaf = params.signed_by(&key, &rcgen::Issuer::new(rcgen::CertificateParams::default(), issuer_key)).unwrap();
    params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let expired = params.self_signed(&key).unwrap().pem();
    let wrapped: Vec<_> = good.chunks(57).map(|line| BASE64_STANDARD.encode(line)).collect();
    for (bundle, reason) in [
        (Value::Null, None),
        (json!(""), None),
        (encode(&good), None),
        (json!(wrapped.join("\n")), None),
        (encode(&[expired.as_bytes(), &good].concat()), None),
        (json!("Cg=="), Some("PlaceholderCABundle")),
        (json!("${CA_BUNDLE}"), Some("PlaceholderCABundle")),
        (encode(BASE64_STANDARD.encode(&good).as_bytes()), Some("DoubleBase64CABundle")),
        (json!(String::from_utf8(good.clone()).unwrap()), Some("InvalidCABundle")),
        (encode(&fixture("single.der")), Some("InvalidCABundle")),
        (encode(key.serialize_pem().as_bytes()), Some("PrivateKeyInCABundle")),
        (encode(&[&good, key.serialize_pem().as_bytes()].concat()), Some("PrivateKeyInCABundle")),
        (encode(&[&good, &good[..200]].concat()), Some("DamagedCABundle")),
        (encode(expired.as_bytes()), Some("CABundleExpired")),
        (encode(leaf.pem().as_bytes()), Some("LeafOnlyCABundle")),
    ] {
        assert_eq!(reasons(all_four_kinds(&bundle)), reason.map_or(vec![], |reason| vec![reason; 4]), "{bundle}");
    }
    let shown = killick(&["lint", "-f", "-"], all_four_kinds(&json!(key.serialize_pem()))).stdout;
    assert!(shown.contains("private key") && !shown.contains(key.serialize_pem().lines().nth(1).unwrap()), "{shown}");
}

#[test]
fn a_finding_names_its_file_line_object_and_field() {
    let output = killick(&["lint", "-f", "-"], BAD_SECRET);
    let expected = "\
<stdin>:8: error: ClusterSecret registry: spec.target.adoptexisting: unknown field; write adoptExisting
<stdin>:12: error: ClusterSecret registry: spec.target.namespaces.names[1]: must be a namespace name in which * is any \
run of characters; it is no regular expression
2 findings in 1 object
";
    assert_eq!((output.code, output.stdout.as_str()), (1, expected));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{BAD_SECRET}").encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 7] = [
        format!("\u{feff}{BAD_SECRET}").into(),
        BAD_SECRET.replace('\n', "\r\n").into(),
        BAD_SECRET.replace('\n', " # why\n").into(),
        BAD_SECRET.trim_end().into(),
        format!("{BAD_SECRET}---\n# nothing\n---\nnull\n...\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        assert_eq!(findings(bytes), findings(BAD_SECRET));
    }
}

#[test]
fn a_broken_file_is_a_finding_that_names_the_cause() {
    for (text, expected) in [
        (
            BAD_SECRET.repeat(2).into_bytes(),
            ":13: error: the key \"apiVersion\" is already set on line 1; is a --- missing",
        ),
        (b"a: b\nc: [\n".into(), "bad YAML"),
        (b"a: b\nc: caf\xe9\n".into(), ":2: error: this is not UTF-8"),
        (b"a: b\nc: {{ .Values.c }}\n".into(), ":2: error: a map cannot be a key; is this {{ }} of a template?"),
        (b"\n\nkind: Secret\n".into(), ":3: error: this object has no apiVersion"),
        ("a:\u{a0}b\nc: d\n".into(), ":1: error: bad YAML: this line has a no-break space"),
        (b"```yaml\na: b\n```\n".into(), ":1: error: bad YAML: this is a Markdown fence"),
        (b"{\n  // why\n  \"a\": 1\n}".into(), ":2: error: bad YAML: // starts no comment"),
        (
            BAD_SECRET.replace(".dev", ".io").into(),
            ":1: error: ClusterSecret registry: apiVersion: must be killick.dev/",
        ),
        (b"kind: list\nitems:\n- kind: Secret\n".into(), ":3: error: this object has no apiVersion"),
        (b"just text\n".into(), ":1: error: this is no Kubernetes object"),
    ] {
        let output = killick(&["lint", "-f", "-"], text);
        assert!(output.code == 1 && output.stdout.contains(expected), "{expected}: {output:?}");
    }
}

#[test]
fn a_folder_is_read_to_its_depth_and_one_bad_file_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let typed_list = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SyncedSecretList", "items": [{}]});
    for (name, text) in [
        ("a.yaml", "apiVersion: ["),
        ("deep/er/b.yml", BAD_SECRET),
        ("deep/list.json", &typed_list.to_string()),
        ("values.yaml", "replicas: 2"),
        ("notes.txt", "a: ["),
        (".hidden/c.yaml", "a: ["),
    ] {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join("loop")).unwrap();
    let root = folder.path().to_str().unwrap();
    let report = killick(&["lint", "-f", root, "-o", "json"], "").json();
    let findings = report["findings"].as_array().unwrap().iter();
    let mut files: Vec<_> = findings.map(|one| one["file"].as_str().unwrap().strip_prefix(root).unwrap()).collect();
    files.dedup();
    assert_eq!((files, &report["objects"]), (vec!["/a.yaml", "/deep/er/b.yml", "/deep/list.json"], &json!(2)));
}

#[test]
fn a_file_above_the_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((64 << 20) + 1).unwrap();
    let output = killick(&["lint", "-f", file.path().to_str().unwrap()], "");
    assert!(output.code == 2 && output.stderr.contains("limit of 64 MiB"), "{output:?}");
}

#[test]
fn mistakes_that_no_schema_sees_are_found() {
    let (namespace, service) =
        ("apiVersion: v1, kind: Namespace", "apiVersion: apiregistration.k8s.io/v1, kind: APIService");
    for (kind, metadata, fine) in [
        (namespace, "annotations: {killick.dev/accept-from: 'infra, team-*'}", true),
        (namespace, "annotations: {killick.dev/accept-from: 'infra team-*'}", false),
        (namespace, "labels: {killick.dev/accept-from: infra}", false),
        (namespace, "annotations: {killick.dev/inject-ca-from: a/b}", false),
        (service, "annotations: {killick.dev/inject-ca-from: a/b}", true),
        (service, "annotations: {killick.dev/inject-ca-from: b}", false),
        (service, "annotations: {killick.dev/inject-ca-from-secret: a/b}", true),
        (service, "annotations: {killick.dev/inject-ca-from-secret: b}", false),
        (service, "annotations: {killick.dev/inject-ca-from: a/b, killick.dev/inject-ca-from-secret: a/b}", false),
        (service, "annotations: {killick.dev/allow-injection: 'true'}", false),
        (
            "apiVersion: v1, kind: Secret",
            "annotations: {killick.dev/allow-injection: 'True', killick.dev/drain: 1h}",
            true,
        ),
        ("apiVersion: v1, kind: Secret", "annotations: {killick.dev/allow-injection: 'yes'}", false),
        ("apiVersion: v1, kind: Secret", "annotations: {killick.dev/drain: soon}", false),
        (service, "annotations: {killick.dev/accept-from: infra}", false),
    ] {
        let expected = Vec::from_iter((!fine).then_some("InvalidAnnotation"));
        assert_eq!(reasons(format!("{{{kind}, metadata: {{{metadata}}}}}")), expected, "{kind} {metadata}");
    }
    let sources =
        ["clean.pem", "truncated.pem"].map(|name| json!({"inline": String::from_utf8(fixture(name)).unwrap()}));
    let spec = json!({"sources": sources, "target": {"clusterTrustBundle": {}}});
    let bundle =
        json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": {"name": "a"}, "spec": spec});
    let output = killick(&["lint", "-f", "-"], bundle.to_string());
    assert!(
        output.stdout.contains("spec.sources[1].inline: line 1: ") && output.stdout.contains("1 finding"),
        "{output:?}"
    );
}

#[test]
fn text_from_a_file_cannot_steer_the_terminal() {
    let output = killick(&["lint", "-f", "-"], BAD_SECRET.replace("adoptexisting", r#""\e[2J\u202e""#));
    assert!(output.stdout.contains(r"spec.target.\u{1b}[2J\u{202e}: unknown field"), "{output:?}");
}

#[test]
fn an_error_in_a_template_points_at_its_line_of_the_file() {
    let head = "apiVersion: killick.dev/v1alpha1\nkind: SecretTemplate\nmetadata: {name: a}\nspec:\n";
    let invalid = |line| [(line, "InvalidTemplate".to_owned())];
    assert_eq!(findings(format!("{head}  ytt: |\n\n    stringData:\n      a: #@ 1 +* 2\n")), invalid(8));
    assert_eq!(findings(format!("{head}  ytt: \"stringData:\\n  a: #@ 1 +* 2\"\n")), invalid(5));
    assert_eq!(findings(format!("{head}  template:\n    data:\n    stringData:\n      a: $(.nobody.b)\n")), invalid(8));
    let longest_chain = format!("{head}  ytt: |\n    a: #@ {}1\n", "1+".repeat(131_000));
    assert!(killick(&["lint", "-f", "-"], longest_chain).stdout.ends_with(" in 1 object\n"));
}

#[test]
fn knows_the_drop_in_kinds() {
    let bundle =
        "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: a}, spec: {sources: [SOURCE]}}";
    let secret = "{apiVersion: clustersecret.io/v1, kind: ClusterSecret, metadata: {name: a}, data: {a: Yg==}, matchNamespace: [SOURCE]}";
    let template =
        "{apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretTemplate, metadata: {name: a}, spec: SOURCE}";
    for (object, good, bad) in [
        (bundle, "{useDefaultCAs: true}", "{inLine: text}"),
        (secret, "'team-.*'", "'team-('"),
        (
            "{apiVersion: clustersecret.io/v1, kind: ClusterSecret, metadata: {name: a}, data: {a: SOURCE}}",
            "Yg==",
            "''",
        ),
        (template, "{inputResources: [], template: {stringData: {a: b}}}", "{inputResources: []}"),
    ] {
        assert_eq!(reasons(object.replace("SOURCE", good)), [""; 0], "{object}");
        assert_eq!(reasons(object.replace("SOURCE", bad)), ["InvalidObject"], "{object}");
    }
}

#[test]
fn json_output_escapes_what_could_steer_a_terminal() {
    let field = "a\u{9b}31m\u{202e}\u{200f}\u{7f}é";
    let manifest = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SyncedSecret", "metadata": {"name": "a"}, "spec": {"FIELD": 1}});
    let escaped: String = field.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    let output = killick(&["lint", "-f", "-", "-o", "json"], manifest.to_string().replace("FIELD", &escaped));
    assert!(output.stdout.contains(r"a\u009b31m\u202e\u200f\u007fé"), "{output:?}");
    assert!(
        output.json()["findings"].as_array().unwrap().iter().any(|it| it["message"].as_str().unwrap().contains(field))
    );
}

/// The limit leaves 100 MiB beside the stack that `lint` reserves.
#[test]
#[cfg(target_os = "linux")]
fn a_long_stream_is_checked_one_document_at_a_time() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let document = "{apiVersion: v1, kind: A, metadata: {name: a}, spec: {a: {b: {c: {d: {e: {f: {g: 1}}}}}}}}\n---\n";
    std::io::Write::write_all(&mut file, document.repeat(25_000).as_bytes()).unwrap();
    let script = format!("ulimit -d {} && exec \"$0\" lint -f \"$1\"", 356 << 10);
    let mut command = std::process::Command::new("bash");
    let output = command.args(["-c", &script, env!("CARGO_BIN_EXE_killick")]).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "0 findings in 25000 objects\n");
}

#[test]
fn too_many_values_or_findings_are_refused_by_name() {
    let wide = format!("apiVersion: v1\nkind: A\na: &a [{}]\nb: [{}]", "1,".repeat(1000), "*a,".repeat(400));
    assert!(killick(&["lint", "-f", "-"], wide).stdout.contains("limit of 400,000 values"));
    let output = killick(&["lint", "-f", "-"], "a\n---\n".repeat(20_000));
    assert!(output.code == 1 && output.stdout.contains("10000 findings") && output.stderr.contains("there are more"));
}
