//! JSON values as YAML that kubectl, which reads YAML 1.1, turns back into the same values.
//!
//! It is written here because serde-saphyr fails the round trip in `manifests/tests.rs`: kubectl refuses its block
//! scalars for some texts with a tab. Any serde serializer would also need a wrapper, since Starlark turns on
//! serde_json's `arbitrary_precision`, under which a number serializes as a map.

use std::fmt::Write;

use serde_json::{Map, Value};

/// YAML limits an implicit key to 1024 characters, so a key longer than this is written as `? key`.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// One document, with a final newline and no `---`.
pub(crate) fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    node(&mut out, value, 0);
    out
}

/// Writes a value from the current column, and its further lines at `indent`.
fn node(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(fields) if !fields.is_empty() => map(out, fields, indent),
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                pad(out, indent);
                out.push_str("- ");
                node(out, item, indent + 2);
            }
        }
        Value::String(text) if fits_block(text) => block(out, text, indent.max(2)),
        Value::String(text) => out.extend([&scalar(text), "\n"]),
        other => out.extend([&other.to_string(), "\n"]),
    }
}

fn map(out: &mut String, fields: &Map<String, Value>, indent: usize) {
    let mut fields: Vec<_> = fields.iter().collect();
    if fields.iter().any(|(key, _)| *key == "apiVersion") {
        fields.sort_by_key(|(key, _)| {
            ["apiVersion", "kind", "metadata"].iter().position(|first| first == key).unwrap_or(3)
        });
    }
    for (key, value) in fields {
        pad(out, indent);
        let key = scalar(key);
        if key.len() > LONGEST_SIMPLE_KEY {
            out.extend(["? ", &key, "\n"]);
            pad(out, indent);
        } else {
            out.push_str(&key);
        }
        let (separator, indent) = match value {
            Value::Object(fields) if !fields.is_empty() => (":\n", indent + 2),
            Value::Array(items) if !items.is_empty() => (":\n", indent),
            _ => (": ", indent + 2),
        };
        out.push_str(separator);
        node(out, value, indent);
    }
}

fn pad(out: &mut String, indent: usize) {
    if out.ends_with('\n') {
        out.extend(std::iter::repeat_n(' ', indent));
    }
}

/// Whether to write the text as a `|` block: it has several lines, needs no indentation indicator, and has no trailing
/// spaces that an editor could trim.
fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| !line.ends_with(' ') && line.chars().all(is_printable))
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        if !line.is_empty() {
            pad(out, indent);
        }
        out.extend([line, "\n"]);
    }
}

fn scalar(text: &str) -> String {
    if is_plain(text) {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            c if is_printable(c) => quoted.push(c),
            c => drop(write!(quoted, "\\u{:04X}", u32::from(c))),
        }
    }
    quoted + "\""
}

/// Whether the text can be written without quotes. YAML's numbers, dates and indicators never start with a letter or
/// `/`, so only a few words such as `yes` and `null` could be read as another type.
fn is_plain(text: &str) -> bool {
    const WORDS: [&str; 12] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_printable)
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn is_printable(c: char) -> bool {
    !c.is_control()
        && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
