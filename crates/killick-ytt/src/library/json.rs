//! `@ytt:json`.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::{Functions, indent, utf8};
use crate::runtime::convert::{Maps, to_node, to_value};
use crate::runtime::native::{Call, Outcome};
use crate::{Error, Node};

pub(super) const FUNCTIONS: Functions = &[("json.encode", encode), ("json.decode", decode)];

/// Encodes as Go does: keys sorted, and `<`, `>` and `&` escaped.
fn encode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let indent = vec![b' '; indent(call)?];
    let escape_html = call.flag("escape_html")?.unwrap_or(true);
    let [value] = call.arguments()?;
    let mut json = to_node(value)?.to_json()?;
    json.sort_all_objects();
    let mut bytes = Vec::new();
    let written = if indent.is_empty() {
        serde_json::to_writer(&mut bytes, &json)
    } else {
        json.serialize(&mut Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(&indent)))
    };
    written.map_err(|error| Error::new("cannot write the JSON").quoting(error))?;
    let mut text = String::with_capacity(bytes.len());
    for c in utf8(bytes)?.chars() {
        if matches!(c, '\u{2028}' | '\u{2029}') || (escape_html && matches!(c, '<' | '>' | '&')) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    call.give(text)
}

fn decode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let text = call.text()?;
    let mut json: serde_json::Value = serde_json::from_str(text).map_err(|error| {
        let invalid = Error::new("cannot read the JSON");
        // `assert.try_to` returns the message to the template, so use ytt's wording for the commonest errors.
        match text.trim_start().chars().next() {
            _ if error.is_eof() => invalid.with_detail("unexpected end of JSON input"),
            Some(first) if !first.is_ascii_digit() && !"{[\"-tfn".contains(first) => {
                invalid.with_detail(format!("invalid character {first:?} looking for beginning of value"))
            }
            _ => invalid.quoting(error),
        }
    })?;
    json.sort_all_objects();
    to_value(&Node::from_json(&json), call.heap, Maps::Dicts)
}
