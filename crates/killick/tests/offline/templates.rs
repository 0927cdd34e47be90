//! SecretTemplates under `killick render`, and `killick ytt`.

#[path = "../fixtures/templates/mod.rs"]
mod fixtures;

use serde_json::{Value, json};

use self::fixtures::{RDS_JSONPATH, RDS_YTT, bombs, data, expected};
use crate::command::{Output, killick, repository};

fn render(manifests: &str) -> Output {
    killick(&["render", "-f", "-", "-o", "json"], manifests)
}

#[track_caller]
fn secrets(output: &Output) -> Vec<Value> {
    assert_eq!(output.code, 0, "{output:?}");
    output.json()["items"].as_array().unwrap().clone()
}

/// A template `t` over these inputs, among a few objects.
fn render_spec(inputs: Value, mut spec: Value) -> Output {
    (spec["serviceAccountName"], spec["inputResources"]) = (json!("reader"), inputs);
    let named = |name: &str, tier: &str| json!({"name": name, "labels": {"tier": tier}});
    let items = json!([
        {"apiVersion": "v1", "kind": "Secret", "metadata": named("one", "a"), "type": "example.com/x",
         "stringData": {"next": "two", "path": "a/b", "code": "$(.s.kind)"}, "data": {"binary": "/w=="}},
        {"apiVersion": "v1", "kind": "Secret", "metadata": named("two", "a"), "stringData": {"word": "second"}},
        {"apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "t"}, "spec": spec},
    ]);
    render(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())
}

fn secret_input(name: &str, mut reference: Value) -> Value {
    (reference["apiVersion"], reference["kind"]) = (json!("v1"), json!("Secret"));
    json!({"name": name, "ref": reference})
}

fn optional(mut input: Value) -> Value {
    input["optional"] = json!(true);
    input
}

#[test]
fn the_database_template_and_its_twin_give_the_same_secret() {
    let secrets = secrets(&render(&format!("{RDS_YTT}---\n{RDS_JSONPATH}")));
    let places: Vec<_> = secrets.iter().map(|s| json!([s["metadata"]["namespace"], s["metadata"]["name"]])).collect();
    assert_eq!(places, [json!(["apps", "orders-db"]), json!(["apps", "twin"])]);
    assert!(secrets.iter().all(|secret| data(secret) == expected()["rds"]), "{secrets:?}");
}

#[test]
fn the_examples_render() {
    for (file, wanted) in expected()["examples"].as_object().unwrap() {
        let output = killick(&["render", "-f", &format!("examples/{file}"), "-o", "json"], "");
        assert_eq!(secrets(&output).iter().map(data).collect::<Vec<_>>(), std::slice::from_ref(wanted), "{file}");
    }
    let example = std::fs::read_to_string(repository().join("examples/secret-template.yaml")).unwrap();
    let page = std::fs::read_to_string(repository().join("docs/secret-templates.md")).unwrap();
    assert!(page.contains(example.rsplit("---\n").next().unwrap()));
}

#[test]
fn inputs_chain_and_may_be_absent() {
    let inputs = json!([
        secret_input("s", json!({"selector": {"matchLabels": {"tier": "a"}}, "fieldSelector": "type!=Opaque"})),
        secret_input("next", json!({"name": "$(.s.stringData.next)"})),
        optional(secret_input("gone", json!({"name": "absent"}))),
        optional(secret_input("after", json!({"name": "$(.gone.stringData.next)"}))),
    ]);
    let template = json!({
        "metadata": {"name": "for-$(.s.metadata.name)", "labels": {"from": "{.next.metadata.name}"}},
        "type": "$(.s.type)",
        "immutable": true,
        "stringData": {"a": "$(.next.stringData.word) $(.after.kind | default 'none') $(.s.stringData.binary | default '-') $(.s.stringData.code)"},
    });
    let ytt = r#"
#@ load("@ytt:data", "data")
#@ v = data.values
metadata:
  name: #@ "for-" + v.s.metadata.name
  labels:
    from: #@ v.next.metadata.name
type: #@ v.s.type
immutable: yes
stringData:
  a: #@ " ".join([v.next.stringData.word, v.after or "none", v.s.stringData.get("binary", "-"), v.s.stringData.code])
"#;
    let [first, second] =
        [json!({"template": template}), json!({"ytt": ytt})].map(|spec| secrets(&render_spec(inputs.clone(), spec)));
    assert_eq!(first, second);
    let secret = &first[0];
    assert_eq!(data(secret), json!({"a": "second none - $(.s.kind)"}));
    let metadata = &secret["metadata"];
    assert_eq!(
        json!([metadata["name"], metadata["labels"]["from"], secret["type"], secret["immutable"]]),
        json!(["for-one", "two", "example.com/x", true])
    );
}

#[test]
fn each_failure_says_what_to_change() {
    let named = |name: &str| secret_input("s", json!({"name": name}));
    let second = |name: &str| secret_input("b", json!({"name": name}));
    let value = |text: &str| json!({"template": {"stringData": {"k": text}}});
    let ytt = |text: &str| json!({"ytt": text});
    let tier = |tier: &str| secret_input("s", json!({"selector": {"matchLabels": {"tier": tier}}}));
    let cases = [
        (json!([tier("a")]), value(""), "2 objects match Secret with labels tier=a"),
        (json!([tier("b")]), value(""), "0 objects match"),
        (json!([named("absent")]), value(""), "input s: Secret absent in namespace default was not found"),
        (json!([named("$(.s.kind)")]), value(""), "s is this input's own name"),
        (json!([named("$(.b.kind)"), second("two")]), value(""), "b is a later input"),
        (json!([named("one"), second("$(.s.stringData.path)")]), value(""), "is not one name"),
        (json!([named("one"), second("x$(.s.stringData.next)")]), value(""), "(the name is \"xtwo\")"),
        (json!([optional(named("absent")), second("$(.s.kind)")]), value(""), "InputNotFound: input b: ref.name"),
        (json!([named("one")]), value("$(.typo.kind)"), "no input is named typo"),
        (json!([named("one")]), value("$(.s.data.absent)"), "template.stringData.k: line 1"),
        (
            json!([named("one")]),
            json!({"template": {"data": {"k": "$(.s.stringData.code)"}}}),
            "data.k: the value is not base64",
        ),
        (json!([]), json!({"template": {"data": {"k": ""}, "stringData": {"k": ""}}}), "also in stringData"),
        (json!([named("one")]), json!({"template": {"metadata": {"name": "one"}}}), "TargetIsInput"),
        (json!([]), ytt("type: kubernetes.io/service-account-token"), "ForbiddenSecretType"),
        (json!([]), ytt("stringData: {k: }"), "stringData.k: the value is null"),
        (json!([]), ytt("type: a\n---\ntype: b"), "yields 2 documents"),
        (
            json!([]),
            ytt("stringData:\n  big: #@ 'x' * 1024 * 1024 + 'x'\n  password: a"),
            ": it takes about 1040 KiB, big takes about 1040 KiB. Remove",
        ),
        (json!([]), ytt("stringData:\n  big: #@ 'x' * 1000 * 9000"), "limit for a Secret is 1 MiB"),
        (json!([]), ytt("data: #@ [0] * 60000"), "50000 values"),
    ];
    for (inputs, spec, message) in cases {
        let output = render_spec(inputs, spec);
        assert!(output.code == 1 && output.stderr.contains(message), "{message}: {output:?}");
    }
}

#[test]
fn without_an_account_only_own_secrets_are_inputs() {
    let output = render(&RDS_YTT.replace("  serviceAccountName: reader\n", ""));
    assert!(output.code == 1 && output.stderr.contains("without serviceAccountName"), "{output:?}");
}

#[test]
fn render_points_at_the_line_in_the_file() {
    for (manifests, good, bad) in [
        (RDS_YTT.to_owned(), "db.spec.dbName", "db.spec.typo"),
        (format!("{RDS_YTT}---\n{RDS_JSONPATH}"), "$(.db.status.endpoint.port)", "$(.db.typo)"),
    ] {
        let line = manifests.lines().position(|line| line.contains(good)).unwrap() + 1;
        let output = render(&manifests.replace(good, bad));
        assert!(
            output.code == 1 && output.stderr.contains(&format!(":{line}: ")) && output.stderr.contains("typo"),
            "{line}: {output:?}"
        );
    }
}

#[test]
fn ytt_prints_what_the_docs_say() {
    let page = std::fs::read_to_string(repository().join("docs/ytt.md")).unwrap();
    let blocks: Vec<_> = page.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let [values, template, yaml] = blocks[..] else { panic!("{blocks:?}") };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("template.yml");
    for template in [template.to_owned(), format!("\u{feff}{}", template.replace('\n', "\r\n"))] {
        std::fs::write(&file, template).unwrap();
        let output = killick(&["ytt", "-f", file.to_str().unwrap(), "--data-values-file", "-"], values);
        assert_eq!((output.code, output.stdout.as_str()), (0, yaml), "{output:?}");
    }
    let output = killick(&["ytt", "-f", file.to_str().unwrap(), "--data-values-file", "-"], "a: 1\nb: *c");
    assert!(output.code == 1 && output.stderr.contains("data values: line 2"), "{output:?}");
}

#[test]
fn ytt_keeps_errors_and_prints_apart_from_its_output() {
    let output = killick(&["ytt", "-f", "-"], "#@ print('seen\\x1b')\nz: 1\na: 2");
    assert_eq!((output.code, output.stdout.as_str(), output.stderr.as_str()), (0, "z: 1\na: 2\n", "seen\\u{1b}\n"));
    let output = killick(&["ytt", "-f", "-"], "a: 1\nb: #@ int('x' + 'y')");
    assert!(
        output.code == 1 && output.stdout.is_empty() && output.stderr.contains(":2: Cannot parse `xy`"),
        "{output:?}"
    );
    assert_eq!(killick(&["ytt", "-f", "-", "--data-values-file", "-"], "").code, 2);
}

#[test]
fn ytt_has_the_operators_limits() {
    for (template, message) in &bombs()[2..4] {
        let output = killick(&["ytt", "-f", "-"], template);
        assert!(output.code == 1 && output.stderr.contains(message), "{template}: {output:?}");
    }
}

#[test]
fn many_gives_the_list_of_all_matches_which_only_an_optional_input_may_leave_empty() {
    let many = |tier: &str| {
        let mut input = secret_input("all", json!({"selector": {"matchLabels": {"tier": tier}}}));
        input["many"] = json!(true);
        input
    };
    let spec = json!({"template": {"stringData": {"v": "[$(range .all[*])$(.metadata.name);$(end)]"}}});
    let rendered = |input: Value| render_spec(json!([input]), spec.clone());
    assert_eq!(data(&secrets(&rendered(many("a")))[0]), json!({"v": "[one;two;]"}));
    assert_eq!(data(&secrets(&rendered(optional(many("b"))))[0]), json!({"v": "[]"}));
    let empty = rendered(many("b"));
    assert!(empty.code == 1 && empty.stderr.contains("InputNotFound"), "{empty:?}");
}

#[test]
fn what_bcrypt_would_weaken_is_refused() {
    for (value, cause) in [
        (r#"$("" | bcrypt)"#.to_owned(), "the password is empty"),
        (format!(r#"$("{}" | bcrypt)"#, "x".repeat(73)), "over 72 bytes"),
        (r#"$("word" | htpasswd "a:b")"#.to_owned(), "user"),
    ] {
        let inputs = json!([secret_input("s", json!({"name": "one"}))]);
        let output = render_spec(inputs, json!({"template": {"stringData": {"v": value}}}));
        assert!(output.code == 1 && output.stderr.contains(cause), "{value}: {output:?}");
    }
}

#[test]
fn render_invents_no_generated_value_and_says_what_it_leaves_out() {
    let output = killick(&["render", "-f", "examples/generated-secret.yaml", "-o", "json"], "");
    assert!(secrets(&output).iter().all(|it| it["data"]["password"].is_null() && it["data"]["url"].is_null()));
    assert!(["shop-login", "password", "shop-access"].iter().all(|it| output.stderr.contains(it)), "{output:?}");
}
