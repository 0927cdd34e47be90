//! Reading and writing YAML, with the real kubectl as the judge.

use std::process::Command;

use killick_plane::{Tool, Version};
use serde_json::json;

use std::fs;

use super::*;
use crate::output::to_yaml;

const HEAD: &str = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n";

#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "y", "Y", "yes", "Yes", "yEs", "on", "ON", "n", "no", "Off", "true", "TRUE", "tRUE", "~", "null", "Null", "nULL",
    "0", "-0", "+1", "007", "0755", "089", "0o17", "0O17", "0x1F", "-0x1f", "0X1f", "0b101", "-0b11", "0x", "0x+1", "1_000",
    "1_", "_1", "1e3", "1E+3", "1e", "1.0", "1.", ".5", "-.5", "+.5", "1.5", "1_0.5", "1.2.3", "1:30", "12e03", "1e999",
    "-inf", "+nan", "inf", "NaN", "9223372036854775807", "-9223372036854775808", "2001-12-14", "2001-12-14T21:59:43Z", "=",
    "-x", ".", "a:b", "a#b", "it's", "é😀",
];

fn trees(text: &str) -> Result<Vec<Arc<Node>>, (usize, String)> {
    let mut documents = Vec::new();
    tree::parse(text, &mut |node| documents.push(node)).map(|()| documents)
}

fn ours(text: &str) -> Result<Vec<Value>, (usize, String)> {
    Ok(trees(text)?.iter().map(|node| node.to_value()).collect())
}

fn kubectl(text: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.yaml"), text).unwrap();
    let output = Command::new(Tool::Kubectl(Version::default()).path().unwrap())
        .args(["patch", "--local", "--type=json", "--patch=[]", "--output=json", "--filename=in.yaml"])
        .current_dir(&folder)
        .env_clear()
        .env("HOME", folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn reads_what_kubectl_reads() {
    let scalars: String = SCALARS.iter().enumerate().map(|(index, text)| format!("s{index}: {text}\n")).collect();
    let text = format!(
        r#"{HEAD}{scalars}
keys: {{1: a, on: b, 0x10: c, 1.5: d, "<<": e}}
tags: [!!str 1, !!int "2", !!bool "yes", !!binary aGk=, !custom 3, "yes", '0755']
a: &a {{x: 1, y1: 1}}
b: &b {{x: 2, z: 2}}
key-after-merge: {{<<: *a, x: 3}}
key-before-merge: {{x: 3, <<: *a}}
two-merges: {{<<: [*a, *b]}}
folded: >-
  one
  two

  three
last: |
  no final newline"#
    );
    for text in [text.replace('\n', "\r\n"), text] {
        let (ours, theirs) = (ours(&text).unwrap().remove(0), kubectl(&text));
        for (key, value) in theirs.as_object().unwrap() {
            assert_eq!(&ours[key], value, "{key}");
        }
    }
}

#[test]
fn kubectl_and_killick_read_back_what_is_written() {
    let pieces = [
        " ", "\n", "\n", "\r", "\t", ": ", " #", "- ", "---", "...", "\"", "'", "\\", "|", ">", "{", "]", "*", "&",
        "!", "%", "?", ",", "<<", "word", "a", "/", "\u{0}", "\u{1b}", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}",
        "\u{feff}", "\u{ffff}",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut texts: Vec<String> = SCALARS.iter().chain(&pieces).map(|text| (*text).into()).collect();
    for _ in 0..2000 {
        texts.push((0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect());
    }
    texts.push("k".repeat(2000));
    let mut object = ours(HEAD).unwrap().remove(0);
    object["keys"] = texts.iter().map(|text| (text.clone(), json!(text))).collect();
    object["nested"] = json!([[texts], {"a": [], "b": {}, "c": [null, true, -3, {"d": "x\ny"}]}]);
    let yaml = to_yaml(&object);
    assert!(ours(&yaml).unwrap() == [object.clone()]);
    assert!(kubectl(&yaml) == object);
}

#[test]
fn json_reads_as_json() {
    let object = json!({"a": "😀/", "b": [1, null, {}]});
    let tabbed = "{\n\t\"a\":\"\\ud83d\\ude00\\/\",\n\t\"b\":\t[1,null,{}]\n}";
    assert_eq!(ours(tabbed).unwrap(), std::slice::from_ref(&object));
    let stream = format!("{tabbed}\n{tabbed}{tabbed}\n");
    assert_eq!(ours(&stream).unwrap(), vec![object; 3]);
    assert_eq!(trees(&stream).unwrap()[1].line_of(&["b".into(), 2.into()], None), 7);
}

#[test]
fn each_limit_admits_its_last_value_and_refuses_the_next() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(ours(&nested(100)).is_ok());
    assert!(ours(&nested(101)).unwrap_err().1.contains("limit of 100 levels"));
    assert!(ours(&nested(100_000)).unwrap_err().1.contains("limit of 100 levels"));
    assert!(ours(&"- ".repeat(100_000)).unwrap_err().1.contains("limit of 100 levels"));
    assert!(ours(&format!("- &a {}\n- *a", nested(99))).is_ok());
    assert!(ours(&format!("- &a {}\n- [*a]", nested(99))).unwrap_err().1.contains("limit of 100 levels"));

    let aliases = |count: usize| format!("- &a {}\n{}", "x".repeat(1 << 20), "- *a\n".repeat(count));
    assert!(trees(&aliases(62)).is_ok());
    assert_eq!(trees(&aliases(63)).unwrap_err(), (64, "aliases expand this file past the limit of 64 MiB".into()));
    let doubling: String = (0..80).map(|level| format!("- &a{} [*a{level}, *a{level}]\n", level + 1)).collect();
    assert!(ours(&format!("- &a0 []\n{doubling}")).unwrap_err().1.contains("limit of 64 MiB"));
}

#[test]
fn damaged_text_never_panics() {
    let sample = format!("{HEAD}a: &a [1, {{b: \"c\"}}]\n<<: {{d: *a}}\n---\n? e\n: |\n  f\n").into_bytes();
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..3000 {
        let mut bytes = sample.clone();
        for _ in 0..3 {
            bytes[random.usize(..sample.len())] = *random.choice(b"&*[]{}:-?|\"\n\t <!%\0\xff").unwrap();
        }
        let file = "f".into();
        refused += usize::from(decode(&file, &bytes).and_then(|text| documents(&file, &text, &mut drop)).is_err());
    }
    assert!((1..3000).contains(&refused));
}
