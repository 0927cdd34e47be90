//! Values as kubectl prints them. Nothing here depends on which of serde_json's features are on.

use serde_json::{Map, Value};

/// A number as a Go client holds it once it has been through the API server, where `1.0` becomes `1`.
pub(crate) enum Number {
    Whole(i64),
    Float(f64),
}

impl Number {
    pub(crate) fn of(number: &serde_json::Number) -> Self {
        if let Some(whole) = number.as_i64() {
            return Self::Whole(whole);
        }
        let float = number.as_f64().unwrap_or(f64::INFINITY);
        if float.fract() == 0.0 && float.abs() < i64::MAX as f64 {
            Self::Whole(float as i64)
        } else {
            Self::Float(float)
        }
    }
}

/// How JSON strings are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Escapes {
    Least,
    /// Also `<`, `>`, `&` and the Unicode line separators.
    AsGo,
}

/// Scalars bare, maps and lists as JSON.
pub(crate) fn text(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => out.push_str(text),
        Value::Number(value) => out.push_str(&number(value, -4..6, 2)),
        _ => json(value, Escapes::AsGo, out),
    }
}

pub(crate) fn json(value: &Value, escapes: Escapes, out: &mut String) {
    match value {
        Value::Null | Value::Bool(_) => out.push_str(&value.to_string()),
        Value::Number(value) => out.push_str(&number(value, -6..21, 1)),
        Value::String(text) => json_string(text, escapes, out),
        Value::Array(list) => {
            out.push('[');
            for (index, element) in list.iter().enumerate() {
                out.extend((index > 0).then_some(','));
                json(element, escapes, out);
            }
            out.push(']');
        }
        Value::Object(map) => {
            out.push('{');
            for (index, (key, value)) in sorted(map).into_iter().enumerate() {
                out.extend((index > 0).then_some(','));
                json_string(key, escapes, out);
                out.push(':');
                json(value, escapes, out);
            }
            out.push('}');
        }
    }
}

pub(crate) fn sorted(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

fn json_string(text: &str, escapes: Escapes, out: &mut String) {
    for c in Value::from(text).to_string().chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' if escapes == Escapes::AsGo => {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
            }
            c => out.push(c),
        }
    }
}

/// Formats a number as Go does. A float is in decimal notation while its exponent is in `plain`, and otherwise in
/// scientific notation with the exponent padded to `width` digits.
fn number(value: &serde_json::Number, plain: std::ops::Range<i32>, width: usize) -> String {
    let float = match Number::of(value) {
        Number::Whole(whole) => return whole.to_string(),
        Number::Float(float) => float,
    };
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !plain.contains(&exponent) => {
            format!("{digits}e{exponent:+0signed$}", signed = width + 1)
        }
        _ => float.to_string(),
    }
}
