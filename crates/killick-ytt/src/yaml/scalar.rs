//! What a plain scalar means in YAML 1.1, as ytt reads it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::{Error, Node};

pub(super) fn resolve(text: &str) -> Node {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Node::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Node::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Node::Bool(false),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Node::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Node::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Node::Float(f64::NAN),
        _ => number(text).unwrap_or_else(|| Node::String(text.to_owned())),
    }
}

/// A scalar with one of the tags `!!name`.
pub(super) fn resolve_tagged(text: &str, name: &str) -> Result<Node, Error> {
    match (name, resolve(text)) {
        ("float", Node::Int(int)) => Ok(Node::Float(int as f64)),
        ("null", node @ Node::Null)
        | ("bool", node @ Node::Bool(_))
        | ("int", node @ Node::Int(_))
        | ("float", node @ Node::Float(_)) => Ok(node),
        ("null" | "bool" | "int" | "float", _) => Err(Error::new("a value does not fit its tag").quoting(text)),
        ("binary", _) => (BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok())
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .map(Node::String)
            .ok_or_else(|| Error::new("a !!binary value must be the base64 of UTF-8 text")),
        _ => Ok(Node::String(text.to_owned())),
    }
}

fn number(text: &str) -> Option<Node> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if let Some(int) = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+')) {
        let int = if text.starts_with('-') { -i128::from(int) } else { i128::from(int) };
        if int >= i64::MIN.into() {
            return Some(Node::Int(int));
        }
    }
    // Rust also reads `inf` and `nan`, and a number that is too large as infinite. ytt keeps those as strings.
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Node::Float)
}
