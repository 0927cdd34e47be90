//! What killick adds to kubectl's JSONPath, what it leaves as text, its errors and its limits.

use killick_template::{Dialect, Template};
use serde_json::{Value, json};

fn inputs() -> Value {
    json!({
        "creds": {"data": {"tls.crt": "Q0VSVA==", "my-key": "x"}, "stringData": {"password": "p@ss/w \"ö\"&", "empty": ""}},
        "svc": {
            "metadata": {"name": "db", "labels": {"b": "2", "a": "1"}},
            "ports": [{"port": 80}, {"name": "sql", "port": 5432.0}, {"name": null, "port": 0.5}],
            "groups": [{"hosts": ["a"]}, {"hosts": []}, {"hosts": ["b", "c"]}],
            "none": null, "off": false, "nothing": [], "again": "$(.svc.off) {.svc.off}",
        },
        "absent": null,
    })
}

fn render(source: &str, dialect: Dialect) -> Result<String, String> {
    Template::parse(source, dialect).and_then(|template| template.render(&inputs())).map_err(|error| error.to_string())
}

#[test]
fn every_example_in_the_docs_gives_its_result() {
    let docs = include_str!("../../../docs/jsonpath.md");
    let (_, json) = docs.split_once("```json\n").unwrap();
    let inputs: Value = serde_json::from_str(json.split_once("```").unwrap().0).unwrap();
    let mut examples = 0;
    for row in docs.lines().filter_map(|line| line.strip_prefix("| `")?.strip_suffix("` |")) {
        let Some((source, expected)) = row.split_once("` | `") else { continue };
        let rendered =
            Template::parse(&source.replace("\\|", "|"), Dialect::Native).and_then(|template| template.render(&inputs));
        assert_eq!(rendered.unwrap_or_else(|error| error.to_string()), expected.replace("\\|", "|"), "{source}");
        examples += 1;
    }
    assert!(examples >= 20, "only {examples} examples were found");
}

#[test]
fn expressions_expand() {
    for (source, expected) in [
        (r"$(.creds.data.tls\.crt) {.creds.data['tls.crt']} $(.creds.data['tls\.crt'])", "Q0VSVA== Q0VSVA== Q0VSVA=="),
        (r#"$(.creds.data["tls.crt"]) $(['creds'].data.my-key) $(.svc['metadata.name'])"#, "Q0VSVA== x db"),
        (
            "$( .svc.metadata.name ) { .svc.metadata.name } $($.svc.metadata.name) $$(.svc.metadata.name)",
            "db db db $db",
        ),
        ("$(.svc.ports[?(@.name=='sql')].port) $(.svc.ports[?(@.port < 80)].port)", "5432 0.5"),
        (
            "$(.svc.groups[*].hosts[*]) $(.svc.metadata.labels.*) $(.svc.metadata..*)",
            r#"a b c 1 2 {"a":"1","b":"2"} db 1 2"#,
        ),
        ("$(range .svc.groups[*])[$(range .hosts[*])$(@);$(end)]$(end)", "[a;][][b;c;]"),
        (r#"{range .svc.groups[2].hosts[*]}{@}{"\n"}{end}"#, "b\nc\n"),
        ("$(range .svc.nothing[*])$(.x)$(end)", ""),
        (
            r#"{"db":{"name":$(.svc.metadata.name | json),"port":{.svc.ports[0].port}}}"#,
            r#"{"db":{"name":"db","port":80}}"#,
        ),
        (r#"$("{").svc} $("$")(.svc) $('\x41\u00e9\101')"#, "{.svc} $(.svc) AéA"),
        ("$(.svc.again)", "$(.svc.off) {.svc.off}"),
        ("$(.creds.stringData.password|url)", "p%40ss%2Fw%20%22%C3%B6%22%26"),
        ("$(.creds.stringData.password | json) $(.svc.none | json)", r#""p@ss/w \"ö\"&" null"#),
        ("$(.svc.ports[0].port | base64 | url) $(.svc.groups[*].hosts[*] | json)", r#"ODA%3D "a b c""#),
        ("$(.svc.x | default 1)$(.svc.none | default 2)$(.creds.stringData.empty | default 3)", "123"),
        ("$(.absent.x | default 4)$(.svc.nothing[0] | default 5)$(.svc.nothing | default 6)", "456"),
        (r#"$(.svc.x | default .absent | default .svc.metadata.name) $(.svc.off | default "x")"#, "db false"),
        (r#"$(.svc.groups[*].hosts[*] | join ", ") $(.svc.groups[2].hosts | join "")"#, "a, b, c bc"),
        (r#"[$(.svc.nothing | join ",")] $(.svc.metadata.name | join ",")"#, "[] db"),
        (r#"[$(" a b\r\n" | trim)] $(.svc.off | required)"#, "[a b] false"),
        (r#"$(.svc.x | base64 | default ")|}")$(.svc.x | default "")"#, ")|}"),
    ] {
        assert_eq!(render(source, Dialect::Native).as_deref(), Ok(expected), "{source}");
    }
}

#[test]
fn all_else_is_text() {
    for text in [
        "",
        "${VAR} $VAR $$ $(date) $((1+2)) $(",
        "{} {{.Name}} {{ .Name }} {{range .x}}{{end}}",
        r#"{"a": {"b": []}} {"a"}"#,
        "$(./run.sh) $(. /etc/profile) $(@) $([ -f x ])",
        r#"$("$SHELL" -c true)"#,
        r"\begin{end} {...} {range}",
        "@media print { .page { color: red } }",
        "{\n  .a\n}",
        "é{é$",
    ] {
        assert_eq!(render(text, Dialect::Native).as_deref(), Ok(text));
    }
}

#[test]
fn errors_give_position_and_cause() {
    for (source, expected) in [
        ("é\n é$(.svc.x)", r#"line 2, column 5: .svc.x: no match: there is no field "x""#),
        (r#"$(.scv.x | default "y")"#, r#"no input is named "scv""#),
        ("$(.svc.off | default .scv)", r#"no input is named "scv""#),
        ("$(.svc.ports[?(@.port==1)].name)", "no match"),
        ("$(.svc.ports[3])", "beyond the list"),
        ("$(.svc.ports[2:1])", "starts after its end"),
        ("$(.svc.ports[::0])", "a step above 0"),
        ("$(.svc.none)", "null"),
        ("$(.svc.none | url)", "null"),
        ("$(.svc.metadata[0] | default 1)", "needs a list"),
        ("$(.svc.ports[?(@.port=='80')])", "cannot compare a number with a string"),
        ("$(.svc.groups[?(@.hosts[*]=='a')])", "several"),
        ("$(.svc.ports[?(@.port=80)])", "== !="),
        ("$(.svc.off | upper)", "line 1, column 14: expected one of the pipes"),
        ("$(.svc.off | default)", "after default"),
        ("$(.svc.off | join)", "after join"),
        ("$(.creds.stringData.empty | required)", "required"),
        ("$(.svc.nothing | required)", "required"),
        (r#"$(" " | trim | required)"#, "required"),
        ("$(.svc.off", "expected `)`"),
        ("{.svc.off)", "expected `}`"),
        ("$(range .svc.ports[*])", "has no end"),
        ("$(end)", "has no range"),
    ] {
        let error = render(source, Dialect::Native).unwrap_err();
        assert!(error.contains(expected), "{source}: {error}");
    }
}

#[test]
fn an_absent_input_is_told_apart() {
    let error = |source| Template::parse(source, Dialect::Native).unwrap().render(&inputs()).unwrap_err();
    for source in ["$(.absent)", "$(.absent.a.b | url)", "$(.svc.x | default .absent.a)", "$(range .absent.a[*])$(end)"]
    {
        assert_eq!(error(source).absent_input(), Some("absent"), "{source}");
    }
    for source in ["$(.svc.none.a)", "$(.unknown)"] {
        assert_eq!(error(source).absent_input(), None, "{source}");
    }
}

#[test]
fn it_names_its_inputs() {
    let template =
        Template::parse("$(.a.x | default .b) $(range .c[*])$(.d)$(end) $(['e','a']) $(..f)", Dialect::Native).unwrap();
    assert_eq!(template.inputs().collect::<Vec<_>>(), ["a", "b", "c", "e"]);
}

#[test]
fn secretgen_reads_the_whole_value_as_a_kubectl_template() {
    for (source, expected) in [
        (r#"{"{"}"port": $(.svc.ports[0].port){"}"}"#, r#"{"port": 80}"#),
        ("<$(.svc.ports[?(@.port==1)].name)>", "<>"),
        ("$(range .svc.groups[2].hosts[*]){@},$(end) ($(.svc.none)) $( $x", "b,c, (null) $( $x"),
        (r#"{"$(a)"} {5}"#, "{a} 5"),
        (
            r#"{"a": {}, "port": $(.svc.ports[0].port), "none": "$(.svc.nothing[*])"}"#,
            r#"{"a": {}, "port": 80, "none": ""}"#,
        ),
        ("${HOME} $(date)", "${HOME} $(date)"),
    ] {
        assert_eq!(render(source, Dialect::Secretgen).as_deref(), Ok(expected), "{source}");
    }
    let error = render("$(.svc.off)é$(.svc.x)", Dialect::Secretgen).unwrap_err();
    assert_eq!(error, r#"line 1, column 15: .svc.x: no match: there is no field "x""#);
}

#[test]
fn secretgen_translates_to_native() {
    let translate = |source| Template::parse(source, Dialect::Secretgen).unwrap().to_native();
    for (source, expected) in [
        (r"a $(.creds.data.tls\.crt) {.svc['metadata.name']}", r"a $(.creds.data.tls\.crt) $(.svc.metadata.name)"),
        (r#"{"{"}"port": {.svc.ports[0].port}{"}"}{"\n"}{5}"#, "{\"port\": $(.svc.ports[0].port)}\n5"),
        (r#"{"{"}.svc} {"$"}(.svc)"#, r#"$("{").svc} $("$")(.svc)"#),
        ("{.svc.ports[?(@.name=='no')].port}", r#"$(.svc.ports[?(@.name=="no")].port | default "")"#),
        ("{range .svc.groups[2].hosts[*]}{@},{end}", "$(range .svc.groups[2].hosts[*])$(@),$(end)"),
        (r#"{"a": "$(.svc.metadata.name | url)"}"#, r#"{"a": "$(.svc.metadata.name | url)"}"#),
    ] {
        assert_eq!(translate(source).as_deref(), Ok(expected));
        assert_eq!(render(expected, Dialect::Native), render(source, Dialect::Secretgen));
    }
    for source in ["{}", "{.svc 'x'}"] {
        assert!(translate(source).unwrap_err().to_string().contains("no native form"), "{source}");
    }
}

#[test]
fn limits_stop_runaway_templates() {
    let twice = "['a','a']";
    let deep = (0..90).fold(json!("x".repeat(1000)), |inner, _| json!({"a": inner}));
    let inputs = json!({"a": deep, "big": "x".repeat(1 << 20), "list": [1]});
    for (source, expected) in [
        ("x".repeat((256 << 10) + 1), "longer than 256 KiB"),
        ("$(range .a)".repeat(101), "nested more than 100"),
        (format!("{{.list{}}}", "[?(@".repeat(50_000)), "nested more than 100"),
        (format!("$(.a{})", twice.repeat(60)), "million steps"),
        (format!("{}{}", format!("$(range {twice})").repeat(60), "$(end)".repeat(60)), "million steps"),
        (format!("$(.a{})", "..a".repeat(40)), "million steps"),
        ("$(.big)".repeat(3), "larger than 2 MiB"),
        ("$(['big','big','big'])".to_owned(), "larger than 2 MiB"),
        (format!("$(.list{})", " | base64".repeat(1000)), "larger than 2 MiB"),
        (r"{ .a\".repeat(50_000), "million steps"),
    ] {
        for dialect in [Dialect::Native, Dialect::Secretgen] {
            let error = Template::parse(&source, dialect).and_then(|template| template.render(&inputs)).unwrap_err();
            assert!(error.to_string().contains(expected), "{}: {error}", &source[..20]);
        }
    }
}

#[test]
fn no_template_panics_or_puts_a_value_in_an_error() {
    const TOKENS: [&str; 36] = [
        "$(.a",
        "{.a",
        "$(range .a",
        "$(end)",
        "$(",
        "{",
        ")",
        ")",
        "}",
        ".a",
        ".b",
        ".c",
        "..",
        ".*",
        "[",
        "]",
        "[0]",
        "[*]",
        "[-9223372036854775808:]",
        "[?(@",
        ")]",
        "==",
        "<",
        "1",
        "'",
        "\"",
        "\\",
        ",",
        ":",
        " | ",
        "default ",
        "url",
        " ",
        "é",
        "\n",
        "@",
    ];
    let inputs = json!({"a": {"a": ["MARKER", {"MARKER": 77777}, null], "b": "MARKER", "c": [[77777], []]}});
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failed_renders = 0;
    for _ in 0..40_000 {
        let source: String = [TOKENS[rng.usize(..3)]]
            .into_iter()
            .chain((0..rng.usize(..8)).map(|_| TOKENS[rng.usize(..TOKENS.len())]))
            .chain([")"])
            .collect();
        for dialect in [Dialect::Native, Dialect::Secretgen] {
            if let Ok(Err(error)) = Template::parse(&source, dialect).map(|template| template.render(&inputs)) {
                let text = format!("{error} {error:?}");
                assert!(!text.contains("MARKER") && !text.contains("77777"), "{source}: {text}");
                failed_renders += 1;
            }
        }
    }
    assert!(failed_renders > 1000, "only {failed_renders} templates got as far as failing to render");
}
