//! A bundle trusts what its sources say, judged by OpenSSL and keytool on what `render` prints.

use std::fs;
use std::process::Command;

use base64::prelude::*;
use killick_plane::Tool;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::{Output, killick, repository};

fn fixture(name: &str) -> Output {
    let path = format!("crates/killick/tests/fixtures/defaults/{name}.yaml");
    assert_eq!(killick(&["lint", "-f", &path], "").code, 0);
    killick(&["render", "-o", "json", "-f", &path], "")
}

/// Renders a bundle of these sources, with the keys `ca.pem`, `ca.jks` and `ca.p12`.
fn render(sources: Value, flags: &[&str]) -> Output {
    let output = try_render(sources, flags);
    assert_eq!(output.code, 0, "{output:?}");
    output
}

fn try_render(sources: Value, flags: &[&str]) -> Output {
    let keys = json!([{"key": "ca.pem"}, {"key": "ca.jks"}, {"key": "ca.p12"}]);
    let list = json!({"items": [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}},
        {"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": {"name": "a"},
         "spec": {"sources": sources, "target": {"configMap": keys}}},
    ]});
    killick(&[&["render", "-o", "json", "-f", "-"], flags].concat(), list.to_string())
}

fn pem(output: &Output) -> String {
    output.json()["items"][0]["data"]["ca.pem"].as_str().unwrap().to_owned()
}

fn run(tool: Tool, folder: &TempDir, args: &str) -> Option<String> {
    let output = Command::new(tool.path().unwrap()).args(args.split(' ')).current_dir(folder).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// How many certificates Java finds in a key of the first ConfigMap.
fn entries(output: &Output, key: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let store = BASE64_STANDARD.decode(output.json()["items"][0]["binaryData"][key].as_str().unwrap()).unwrap();
    fs::write(folder.path().join("store"), store).unwrap();
    run(Tool::Keytool, &folder, "-list -keystore store -storepass changeit")
        .unwrap()
        .matches("trustedCertEntry")
        .count()
}

/// A folder with a self-signed `root.pem`, and its text.
fn root() -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=root -keyout key -out root.pem";
    run(Tool::Openssl, &folder, args).unwrap();
    let pem = fs::read_to_string(folder.path().join("root.pem")).unwrap();
    (folder, pem)
}

#[test]
fn openssl_trusts_the_output_for_servers_exactly_if_it_trusts_the_source() {
    let ((folder, _), (_, other)) = (root(), root());
    let mut verdicts = Vec::new();
    for settings in [
        "-addtrust serverAuth",
        "-addtrust anyExtendedKeyUsage",
        "-addtrust emailProtection",
        "-addtrust emailProtection -addtrust serverAuth",
        "-addtrust clientAuth -setalias name",
        "-addreject emailProtection",
        "-addtrust serverAuth -addreject anyExtendedKeyUsage",
        "-setalias name",
    ] {
        let source = run(Tool::Openssl, &folder, &format!("x509 -in root.pem -trustout {settings}")).unwrap();
        let output = render(json!([{"inline": source}, {"inline": other}]), &[]);
        let [before, after] = [source, pem(&output)].map(|roots| {
            fs::write(folder.path().join("roots"), roots).unwrap();
            run(Tool::Openssl, &folder, "verify -purpose sslserver -CAfile roots root.pem").is_some()
        });
        assert_eq!((after, output.stderr.contains("its trust settings")), (before, !before), "{settings}");
        verdicts.push(before);
    }
    assert_eq!(verdicts, [true, true, false, true, false, true, false, true]);
}

#[test]
fn a_rejection_wins_over_every_source_and_other_uses_do_not() {
    let ((folder, plain), (_, other)) = (root(), root());
    let with =
        |settings: &str| run(Tool::Openssl, &folder, &format!("x509 -in root.pem -trustout {settings}")).unwrap();
    let rejected = with("-addreject serverAuth");
    let defaults = folder.path().join("defaults");
    for (in_defaults, first, second) in [
        (&other, &plain, &rejected),
        (&other, &rejected, &plain),
        (&other, &format!("{plain}{rejected}"), &other),
        (&plain, &rejected, &other),
        (&rejected, &plain, &other),
    ] {
        fs::write(&defaults, in_defaults).unwrap();
        let sources = json!([{"defaultCAs": {}}, {"inline": first}, {"inline": second}]);
        assert_eq!(pem(&render(sources, &["--default-cas", defaults.to_str().unwrap()])), other);
    }
    let output = render(json!([{"inline": with("-addtrust emailProtection")}, {"inline": plain}]), &[]);
    assert_eq!((pem(&output), output.stderr), (plain, String::new()));
}

#[test]
fn a_key_that_is_named_like_a_store_holds_one() {
    let output = fixture("store-without-format");
    for key in ["truststore.jks", "truststore.p12"] {
        assert_eq!(entries(&output, key), killick_pki::default_roots().len());
    }
}

#[test]
fn a_certificate_that_java_cannot_parse_is_left_out_of_the_stores_alone() {
    let files = fs::read_dir(repository().join("crates/killick-pki/tests/anchors")).unwrap();
    let sources: Vec<_> =
        files.map(|file| json!({"inline": fs::read_to_string(file.unwrap().path()).unwrap()})).collect();
    let output = render(json!(sources), &[]);
    assert_eq!(pem(&output).matches("BEGIN").count(), sources.len());
    assert_eq!(output.stderr.matches("is left out of the truststores").count(), 3, "{output:?}");
    assert_eq!(["ca.jks", "ca.p12"].map(|key| entries(&output, key)), [sources.len() - 3; 2]);
    let alone = include_str!("../../../killick-pki/tests/anchors/refused-explicit-curve.pem");
    assert!(try_render(json!([{"inline": alone}]), &[]).stderr.contains("EmptyBundle: Java can parse none"));
}

#[test]
fn an_optional_secret_that_lacks_the_key_is_named() {
    let output = fixture("optional-wrong-key");
    assert!(
        output.code == 0 && output.stderr.contains("Secret shop/partner is left out: it has no key ca.crt"),
        "{output:?}"
    );
}

#[test]
fn a_blank_key_counts_as_absent_in_an_optional_source_and_in_the_drop_in() {
    let list = fixture("empty-source").json();
    let counts = list["items"].as_array().unwrap().iter().map(|copy| copy["data"].to_string().matches("BEGIN").count());
    assert_eq!(counts.collect::<Vec<_>>(), [1, 1]);
    let required =
        fs::read_to_string(repository().join("crates/killick/tests/fixtures/defaults/empty-source.yaml")).unwrap();
    let output = killick(&["render", "-f", "-"], required.replace(", optional: true", ""));
    assert!(
        output.code == 1 && output.stderr.contains("key empty.crt: no certificate: it is empty"),
        "{}",
        output.stderr
    );
}
