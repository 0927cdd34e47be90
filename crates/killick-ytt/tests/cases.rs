//! Runs the templates in `cases/`.
//!
//! A case is `=== name`, a template, and then either `>>>` and the exact YAML that it yields, or `!!!` and a part of
//! its error. A line that loads every `@ytt:` module is put before each template; expected line numbers do not count
//! it.

#![cfg(test)]

use killick_ytt::{Error, Values, check, evaluate};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const MODULES: &str = "data base64 json yaml toml template struct assert url regexp sha256 md5 ip math version";
/// A data value that no cause may show, in whole or in part.
const MARKER: &str = "zq7xk9wv";

fn values() -> Values {
    let text =
        format!("db: {{port: 5432, host: h, tls.crt: pem, tags: [a, {{b: 1}}], items: 3}}\nsecret: {MARKER}`'\"");
    Values::from_yaml(&text).unwrap()
}

fn run(template: &str) -> Result<String, Error> {
    let loads: Vec<_> = MODULES.split(' ').map(|name| format!("load('@ytt:{name}', '{name}')")).collect();
    evaluate(&format!("#@ {}\n{template}", loads.join("; ")), &values()).map(|output| output.to_yaml())
}

fn run_cases(file: &str) {
    let mut failures = Vec::new();
    let cases: Vec<_> = file.split("=== ").skip(1).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let (name, case) = case.split_once('\n').unwrap();
        let (template, expected) = case.split_once(">>>\n").or_else(|| case.split_once("!!! ")).unwrap();
        let must_fail = !case.contains(">>>\n");
        for template in [template.to_owned(), template.replace('\n', "\r\n")] {
            let (agrees, got) = match run(&template) {
                Ok(yaml) => (!must_fail && yaml.trim_end() == expected.trim_end(), yaml),
                Err(error) => {
                    let got = format!("line {}: {}", error.line().unwrap_or(1) - 1, error.cause());
                    (must_fail && got.contains(expected.trim_end()), format!("{got}\n{}", error.detail()))
                }
            };
            if !agrees {
                failures.push(format!("=== {name}\n{got}"));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn language() {
    run_cases(include_str!("cases/language.txt"));
}

#[test]
fn library() {
    run_cases(include_str!("cases/library.txt"));
}

#[test]
fn errors() {
    run_cases(include_str!("cases/errors.txt"));
}

#[test]
fn no_cause_shows_a_value() {
    let failures = include_str!("cases/leaks.txt").lines();
    let mut quoted = 0;
    for code in failures {
        let error = run(&format!("#@ s = data.values.secret\nkey: #@ {code}")).expect_err(code);
        let shown = format!("{error} {error:?}").to_lowercase();
        assert!((0..=MARKER.len() - 3).all(|at| !shown.contains(&MARKER[at..at + 3])), "{code}: {shown}");
        assert_eq!(error.line(), Some(3), "{code}");
        quoted += usize::from(error.detail().contains(MARKER));
    }
    assert!(quoted > 25, "only {quoted} details show the value");
}

#[test]
fn a_raised_message_is_kept_apart() {
    for call in ["fail('no', 1)", "assert.fail('no 1')"] {
        assert_eq!(run(&format!("#@ {call}")).unwrap_err().raised(), Some("no 1"));
    }
    assert_eq!(run("#@ assert.max(1).check(2)").unwrap_err().raised(), None);
}

#[test]
fn limits_are_named() {
    let aliases: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let cases = [
        (format!("a: {}", "x".repeat(256 << 10)), "256 KiB"),
        (format!("a: {}{}", "[".repeat(101), "]".repeat(101)), "limit of 100"),
        (format!("a: #@ {}{}", "[".repeat(101), "]".repeat(101)), "limit of 100"),
        ("#@ if True:\n".repeat(101), "limit of 100"),
        ("#@ x = []\n#@ x.append(x)\na: #@ x".into(), "limit of 100"),
        (format!("k0: &a0 {}\n{aliases}", "x".repeat(10_000)), "64 MiB"),
    ];
    for (template, limit) in cases {
        let error = run(&template).unwrap_err();
        assert!(error.cause().contains(limit), "{error} should name {limit}");
    }
}

#[test]
fn check_parses_and_runs_nothing() {
    check("\u{feff}a: #@ fail('not run')").unwrap();
    assert_eq!(check("a: 1\nb: #@ 1 +").unwrap_err().line(), Some(2));
}

#[test]
fn later_documents_of_values_are_merged_in() {
    let values = Values::from_yaml("a: {b: 1, c: [1]}\n---\n---\na: {c: [2], d: 3}").unwrap();
    let output = evaluate("#@ load('@ytt:data', 'data')\n#@ print('a', 1)\n--- #@ data.values", &values).unwrap();
    assert_eq!(output.to_json().unwrap(), [json!({"a": {"b": 1, "c": [2], "d": 3}})]);
    assert_eq!(output.printed(), ["a 1"]);
}

fn data() -> impl Strategy<Value = Value> {
    let text = || prop_oneof!["[ -~\n\t]{0,8}", "[-0-9:.exyn_ \n#]{0,5}", "\\PC{0,3}", "[\\x00-\\xff]{0,3}"];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-999..999).prop_map(|n| Value::from(f64::from(n) + 0.25)),
        text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn encoders_and_decoders_agree(value in data()) {
        let template = "#@ load('@ytt:data', 'data'); load('@ytt:yaml', 'yaml'); load('@ytt:json', 'json')\n\
            - #@ yaml.decode(yaml.encode(data.values.v))\n\
            - #@ json.decode(json.encode(data.values.v))";
        let output = evaluate(template, &Values::from_json(&json!({"v": value}))).unwrap();
        prop_assert_eq!(output.to_json().unwrap(), [json!([value, value])]);
    }

    #[test]
    fn any_mix_of_lines_gives_a_result_or_a_line(lines in prop::collection::vec(prop::sample::select(vec![
        "---", "a: 1", "b:", "  c: #@ 1", "  - 2", "- x", "#@ if True:", "#@ if/end False:", "#@ else:", "#@ end",
        "#@ def f():", "#@ for/end i in [1, 2]:", "#@ return", "d: #@ f", "#@ x = [", "#@ ]", "e: &e", "<<: *e",
        "#@yaml/text-templated-strings", "t: (@ if True: @)é", "u: (@ end @)(@= 'é' -@)", "#@ '\\", "#@ break",
    ]), 0..9)) {
        if let Err(error) = evaluate(&lines.join("\n"), &Values::default()) {
            prop_assert!(error.line().is_some_and(|line| line <= lines.len() + 1), "{error}");
        }
    }
}
