//! Files as people really have them, from `tests/fixtures/ordinary`, and their neighbours.

mod migrate;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::command::{Output, killick, repository};

const FOLDER: &str = "crates/killick/tests/fixtures/ordinary";

fn file(name: &str) -> String {
    std::fs::read_to_string(repository().join(FOLDER).join(name)).unwrap()
}

fn run(command: &str, input: &str) -> Output {
    killick(&[command, "-f", "-", "-n", "shop", "-o", "json"], input)
}

#[track_caller]
fn items(command: &str, input: &str) -> Vec<Value> {
    let output = run(command, input);
    assert_eq!(output.code, 0, "{output:?}");
    output.json()["items"].as_array().unwrap().clone()
}

/// There is one finding for each entry of `wanted`, in its order, and it has these words.
#[track_caller]
fn assert_findings(input: &str, wanted: &[&str]) {
    let report = run("lint", input).json();
    let describe = |it: &Value| format!("{}: {} {}", it["line"], it["message"].as_str().unwrap(), it["remedy"]);
    let found: Vec<_> = report["findings"].as_array().unwrap().iter().map(describe).collect();
    let agrees = found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, words)| found.contains(words));
    assert!(agrees, "{found:#?}");
}

#[track_caller]
fn assert_fails(input: &str, words: &[&str]) -> Output {
    let output = run("render", input);
    assert!(output.code == 1 && words.iter().all(|it| output.stderr.contains(it)), "{output:?}");
    output
}

fn value(secret: &Value, key: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
}

/// A SecretTemplate with these fields, and its input `login`.
fn template(mut spec: Value) -> String {
    spec["inputResources"] = json!([{"name": "login", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "login"}}]);
    let login =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"user": "clerk"}});
    let template = json!({"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "built"}, "spec": spec});
    format!("{login}\n{template}")
}

fn text_template(text: &str) -> String {
    template(json!({"template": {"stringData": {"a": text}}}))
}

#[test]
fn base64_with_spare_bits_reads_as_in_the_api_server() {
    let input = file("base64-spare-bits.yaml");
    let [copy, built] = &items("render", &input)[..] else { panic!("two Secrets") };
    assert_eq!([value(copy, "word"), value(built, "copied"), value(built, "written")], ["keys"; 3]);
    assert_eq!(value(&items("migrate", &input)[0], "word"), "keys");
    assert_findings(&input, &[]);
    assert_fails(&input.replace("a2V5cx==", "a2V5cx"), &["not base64"]);
}

#[test]
fn a_repository_has_files_that_are_no_manifests() {
    let path = format!("{FOLDER}/repository");
    assert_eq!(killick(&["lint", "-f", &path], "").stdout, "0 findings in 1 object\n");
    assert_eq!(killick(&["render", "-f", &path], "").code, 0);
    assert_eq!(killick(&["migrate", "-f", &path, "-o", "json"], "").json()["items"].as_array().unwrap().len(), 1);

    let folder = tempfile::tempdir().unwrap();
    let lint = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        killick(&["lint", "-f", folder.path().to_str().unwrap()], "").stdout
    };
    let roots = file("repository/apps/roots.yaml");
    lint("base/roots.yaml", &roots);
    lint(
        "base/patch.yaml",
        "apiVersion: killick.dev/v1alpha1\nkind: ClusterBundle\nmetadata: {name: roots}\nspec: {suspend: true}",
    );
    lint(
        "prod/kustomization.yml",
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\npatches: [{path: ../base/patch.yaml}]",
    );
    lint("playbook.yml", "- name: {{ item }}\n  when: [");
    lint("role/templates/a.yaml", "apiVersion: v1\nkind: Pod\nspec:\n  {% if a %}");
    lint("chart/Chart.yaml", "apiVersion: v2\nname: chart");
    assert_eq!(lint("chart/crds/roots.yaml", &roots), "0 findings in 2 objects\n");
    let both = "resources: [roots.yaml]\nconfigMapGenerator: [{name: a, files: [a=roots.yaml]}]";
    assert_eq!(lint("base/kustomization.yaml", both), "0 findings in 2 objects\n");
    assert!(lint("templates/slip.yaml", &(roots.clone() + " a: '{{'")).contains("slip.yaml:8: error: bad YAML"));
    assert!(
        lint("lost.yaml", &roots.replace("kind: ClusterBundle\n", ""))
            .contains("lost.yaml:1: error: this object has no kind")
    );
}

#[test]
fn a_plain_scalar_reaches_a_secret_as_written_or_not_at_all() {
    let input = file("ytt-plain-scalars.yaml");
    assert_fails(&input, &[":14:", "YAML reads 0123 as 83; quote it"]);
    assert_findings(&input, &["14: spec.ytt: line 2: YAML reads 0123 as 83"]);
    let quoted = ["0123", "off", "2.10"].iter().fold(input, |input, it| input.replace(it, &format!("'{it}'")));
    let secret = &items("render", &quoted)[0];
    assert_eq!(["pin", "cache", "version", "port"].map(|key| value(secret, key)), ["0123", "off", "2.10", "5432"]);

    for (ytt, cause) in [
        ("stringData: {on: a}", "on as true"),
        ("metadata: {labels: {version: 1.0}}", "1.0 as 1"),
        ("#@ def more():\nsize: 1_000\n#@ end\n---\nstringData: #@ more()", "1_000 as 1000"),
    ] {
        assert_fails(&template(json!({"ytt": ytt})), &[cause]);
    }
    let encoded = "#@ load('@ytt:json', 'json')\n#@ def settings():\ncache: off\n#@ end\nimmutable: no\nstringData:\n  cache: false\n  a: #@ json.encode(settings())";
    assert_eq!(value(&items("render", &template(json!({"ytt": encoded})))[0], "a"), r#"{"cache":false}"#);
    assert_eq!(killick(&["ytt", "-f", "-"], "stringData: {pin: 0123}").stdout, "stringData:\n  pin: 83\n");
}

#[test]
fn a_long_string_can_grow_in_a_loop() {
    for step in [
        "text += 'x' * 150",
        "text = text + 'x' * 100 + 'y' * 50",
        "text += 'x' * 149 if text != '' else 'x' * 149\n#@ if text: text += ','",
    ] {
        let ytt = format!("#@ text = ''\n#@ for _ in range(6000):\n#@   {step}\n#@ end\nstringData:\n  a: #@ text");
        assert_eq!(value(&items("render", &template(json!({"ytt": ytt})))[0], "a").len(), 900_000);
    }
}

#[test]
fn an_empty_key_is_passed_over() {
    let input = file("empty-source.yaml");
    let roots = |copy: &Value| copy["data"]["ca.crt"].as_str().unwrap().matches("BEGIN").count();
    assert_eq!(items("render", &input).iter().map(roots).collect::<Vec<_>>(), [1, 1]);
    assert_fails(&input.replace("MIIBlzCC", "!"), &["Bundle.trust.cert-manager.io drop-in", "ClusterBundle native"]);
}

#[test]
fn render_refuses_the_secrets_that_the_api_server_would() {
    let output = assert_fails(
        &file("refused-secrets.yaml"),
        &["tls.key", ".dockerconfigjson", "ssh-privatekey", "config/app.ini"],
    );
    assert!(output.json()["items"] == json!([]) && !output.stderr.contains("pa\"ss"), "{output:?}");
    assert_findings(&file("refused-secrets.yaml"), &["config/app.ini"]);
}

#[test]
fn an_expression_in_another_languages_form_is_no_text() {
    let input = file("near-miss-expressions.yaml");
    assert_findings(&input, &["Write $(.login.stringData.user)"; 3]);
    assert_fails(&input, &["to keep it as text"]);
    for text in [
        "${login.stringData.user}",
        "{{- .login.stringData.user | quote -}}",
        "{{login.metadata.name}}",
        "a\n${.login.type}",
    ] {
        assert_fails(&text_template(text), &["this is no expression"]);
    }
    for (text, result) in [
        ("${HOME} $(date) {{ .Name }} {{ .other.user }}", "${HOME} $(date) {{ .Name }} {{ .other.user }}"),
        (r#"$("{"){ .login.stringData.user }}"#, "{clerk}"),
        (r#"$("{{") .login.stringData.user }}"#, "{{ .login.stringData.user }}"),
        (r#"$("$")(login.stringData.user) $$(.login.stringData.user)"#, "$(login.stringData.user) $clerk"),
    ] {
        assert_eq!(value(&items("render", &text_template(text))[0], "a"), result);
        assert_findings(&text_template(text), &[]);
    }
    assert_eq!(value(&items("render", &text_template("$(login.sh)"))[0], "a"), "$(login.sh)");
}

#[test]
fn an_expression_with_no_quotes_is_explained() {
    let input = file("unquoted-expression.yaml");
    let drop_in = input.replace("killick.dev", "secretgen.carvel.dev");
    for input in [input.replace("user}", "user}@example.com"), input.replace(".user}", "[0]}"), drop_in, input] {
        assert_findings(&input, &["YAML reads { as a map. Quote the value, or write an expression as $( )"]);
    }
}

#[test]
fn an_unknown_key_of_killicks_is_a_finding() {
    let input = file("misspelt-annotation.yaml");
    for key in ["killick.dev/accepts-from", "killick.dev/acceptFrom", "killick.io/accept-from"] {
        assert_findings(&input.replace("killick.dev/accepts-from", key), &["the nearest is killick.dev/accept-from"]);
    }
    assert_findings(&input.replace("killick.dev", "killick.example.com"), &[]);
    let copies = killick(&["render", "-f", "examples"], "").stdout;
    assert!(copies.contains("killick.dev/written-in"));
    assert_findings(&copies, &[]);
}

#[test]
fn a_ytt_template_that_can_never_run_is_a_finding() {
    assert_findings(
        &file("ytt-cannot-run.yaml"),
        &["8: spec.ytt: line 1: @ytt:overlay is unsupported", "20: spec.ytt: line 2: Variable `data` not found"],
    );
    assert_findings(&template(json!({"ytt": "#@ load('@ytt:json', 'yaml')"})), &["only \"json\""]);
    assert_findings(&template(json!({"ytt": "#@ fail('it is not run')\na: #@ 1 // 0"})), &[]);
}

#[test]
fn a_kind_in_its_tools_other_group_is_a_finding() {
    let input = file("wrong-group.yaml");
    assert_findings(&input, &["write secretgen.carvel.dev/v1alpha1"]);
    assert_findings("{apiVersion: secretgen.k14s.io/v1alpha1, kind: Password, metadata: {name: a}, spec: {}}", &[]);
}

#[test]
fn killick_ytt_gives_a_secret_its_string_data() {
    let [template, values] = ["string-data.ytt", "string-data-values.yaml"].map(|name| format!("{FOLDER}/{name}"));
    assert_eq!(
        killick(&["ytt", "-f", &template, "--data-values-file", &values], "").stdout,
        "stringData:\n  user: clerk\n"
    );
    let other = file("string-data-values.yaml").replace("Secret", "ConfigMap");
    assert_eq!(killick(&["ytt", "-f", &template, "--data-values-file", "-"], other).code, 1);
}

#[test]
fn a_template_that_reads_its_own_secret_is_refused_from_the_start() {
    let input = file("own-secret-as-input.yaml");
    let existing =
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: account, namespace: shop}, stringData: {since: a}}";
    assert_fails(&input, &["TargetIsInput"]);
    assert_fails(&(input.clone() + existing), &["TargetIsInput"]);
    assert_findings(&input, &["spec.inputResources[1].ref.name: the Secret would have the name of one of its inputs"]);
    assert_findings(&input.replace("  template:\n", "  template:\n    metadata: {name: other}\n"), &[]);
}

#[test]
fn an_empty_ca_bundle_beside_the_annotation_is_a_finding() {
    let input = file("empty-ca-bundle.yaml");
    assert_findings(&input, &["omit the field"]);
    assert_findings(&input.replace("killick.dev/inject", "example.com/inject"), &[]);
    let metadata = json!({"name": "a", "annotations": {"killick.dev/inject-ca-from": "shop/gate"}});
    for (api_version, kind, spec) in [
        ("apiregistration.k8s.io/v1", "APIService", json!({"caBundle": ""})),
        (
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            json!({"conversion": {"webhook": {"clientConfig": {"caBundle": null}}}}),
        ),
    ] {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
        assert_findings(&object.to_string(), &["omit the field"]);
    }
}

#[test]
fn base64_in_text_that_calls_for_the_value_is_a_finding() {
    assert_findings(&file("template-base64-as-text.yaml"), &["write .stringData in place of .data"]);
    for text in
        ["host=db password=$(.login.data.user)", "$(.login.data.user | url)", r#"{"user": "{.login.data.user}"}"#]
    {
        assert_findings(&text_template(text), &[".stringData"]);
    }
    for text in
        ["$(.login.data.user)", "Basic $(.login.data.user)", "server: https://a\nclient-key-data: $(.login.data.user)"]
    {
        assert_findings(&text_template(text), &[]);
    }
}

#[test]
fn a_key_that_a_source_lacks_is_named() {
    let output = run("render", &file("optional-wrong-key.yaml"));
    assert!(
        output.code == 0 && output.stderr.contains("shop/partner") && output.stderr.contains("ca.crt"),
        "{output:?}"
    );
}

#[test]
fn a_stores_name_gives_its_format() {
    let copy = &items("render", &file("store-without-format.yaml"))[0];
    let folder = tempfile::tempdir().unwrap();
    for key in ["truststore.jks", "truststore.p12"] {
        let path = folder.path().join(key);
        std::fs::write(&path, BASE64_STANDARD.decode(copy["binaryData"][key].as_str().unwrap()).unwrap()).unwrap();
        let mut keytool = std::process::Command::new(killick_plane::Tool::Keytool.path().unwrap());
        let listed = keytool.args(["-list", "-storepass", "changeit", "-keystore"]).arg(path).output().unwrap();
        assert!(String::from_utf8_lossy(&listed.stdout).contains("trustedCertEntry"), "{key}: {listed:?}");
    }
}

#[test]
fn a_copy_of_some_keys_is_opaque_and_a_blank_source_is_refused() {
    let input = file("tls-source.yaml");
    let types: Vec<_> = items("render", &input).iter().map(|copy| copy["type"].clone()).collect();
    assert_eq!(types, ["Opaque", "kubernetes.io/tls"]);
    assert_fails(&input.replace("made-up-certificate", "''"), &["ClusterSecret site: SourceEmpty"]);
}

#[test]
fn lint_knows_the_api_servers_limits_on_signers_and_annotations() {
    let bundle = |metadata: Value, target: Value| {
        let spec = json!({"sources": [{"defaultCAs": {}}], "target": target});
        json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": metadata, "spec": spec})
            .to_string()
    };
    let signed = |signer: &str| bundle(json!({"name": "a"}), json!({"clusterTrustBundle": {"signerName": signer}}));
    for signer in ["example.com/pki-", "example-.com/pki", "example.com/a..b", "Example.com/pki"] {
        assert_findings(&signed(signer), &["signerName"]);
    }
    assert_fails(&signed("example.com/pki-"), &["is no signer name"]);
    assert_findings(&signed("example.com/pki.v1"), &[]);
    for (length, findings) in [((256 << 10) - 1, &[][..]), (256 << 10, &["limit of 256 KiB"; 2])] {
        let annotations = json!({"a": "x".repeat(length)});
        let target = json!({"configMap": [{"key": "a"}], "metadata": {"annotations": annotations}});
        assert_findings(&bundle(json!({"name": "a", "annotations": annotations}), target), findings);
    }
}

#[test]
fn a_slip_in_a_kind_that_killick_reads_is_no_other_kind() {
    let input = file("base64-spare-bits.yaml");
    for (right, slip, cause) in [
        ("kind: ClusterSecret", "kind: clustersecret", "write ClusterSecret"),
        ("kind: Namespace", "kind: NAMESPACE", "write Namespace"),
        ("kind: Secret\n", "kind: Secret.\n", "only ASCII letters"),
    ] {
        assert_findings(&input.replace(right, slip), &[cause]);
        assert_fails(&input.replace(right, slip), &[cause]);
    }
    assert_findings("{apiVersion: example.com/v1, kind: secret}", &[]);
    let pasted = run("lint", &input.replacen("apiVersion: ", "apiVersion:\u{a0} ", 1)).json();
    assert!(pasted["findings"][0]["message"].as_str().unwrap().contains("no-break space"), "{pasted}");
}
