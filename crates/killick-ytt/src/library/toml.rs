//! `@ytt:toml`. The writer is here because no crate indents tables, as ytt does.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Functions, indent};
use crate::node::Map;
use crate::runtime::convert::{Maps, to_node, to_value};
use crate::runtime::native::{Call, Outcome, expected};
use crate::{Error, Node};

pub(super) const FUNCTIONS: Functions = &[("toml.encode", encode), ("toml.decode", decode)];

fn decode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let table: toml::Table = call.text()?.parse().map_err(|error| Error::new("cannot read the TOML").quoting(error))?;
    to_value(&from_toml(toml::Value::Table(table)), call.heap, Maps::Dicts)
}

fn from_toml(value: toml::Value) -> Node {
    match value {
        toml::Value::String(string) => Node::String(string),
        toml::Value::Integer(int) => Node::Int(int.into()),
        toml::Value::Float(float) => Node::Float(float),
        toml::Value::Boolean(bool) => Node::Bool(bool),
        toml::Value::Datetime(time) => Node::String(time.to_string()),
        toml::Value::Array(items) => Node::List(items.into_iter().map(from_toml).collect()),
        toml::Value::Table(table) => {
            Node::Map(table.into_iter().map(|(key, value)| (Node::String(key), from_toml(value))).collect())
        }
    }
}

fn encode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let indent = match indent(call)? {
        0 => 2,
        given => given,
    };
    let [value] = call.arguments()?;
    let Node::Map(table) = to_node(value)? else { return Err(expected("a map", value).into()) };
    let mut out = String::new();
    write_table(&mut out, &table, &mut Vec::new(), indent)?;
    call.give(out)
}

/// A table's entries, sorted, with keys quoted where TOML needs it. TOML has no null, so null entries are left out.
fn entries(table: &Map) -> Result<Vec<(String, &Node)>, Error> {
    let present = table.iter().filter(|(_, value)| **value != Node::Null);
    let sorted = present.map(|(key, value)| Ok((key.key_text()?, value))).collect::<Result<BTreeMap<_, _>, Error>>()?;
    let is_bare = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    Ok(sorted.into_iter().map(|(key, value)| (if is_bare(&key) { key } else { quote(&key) }, value)).collect())
}

/// The tables that a value is written as: itself, or the items of a list of maps.
fn tables(value: &Node) -> Option<Vec<&Map>> {
    match value {
        Node::Map(table) => Some(vec![table]),
        Node::List(items) if !items.is_empty() => {
            items.iter().map(|item| if let Node::Map(table) = item { Some(table) } else { None }).collect()
        }
        _ => None,
    }
}

fn write_table(out: &mut String, table: &Map, path: &mut Vec<String>, indent: usize) -> Result<(), Error> {
    let margin = " ".repeat(indent * path.len());
    let (nested, plain): (Vec<_>, Vec<_>) = entries(table)?.into_iter().partition(|(_, value)| tables(value).is_some());
    for (key, value) in plain {
        _ = writeln!(out, "{margin}{key} = {}", inline(value)?);
    }
    for (key, value) in nested {
        path.push(key);
        let is_list = matches!(value, Node::List(_));
        for table in tables(value).unwrap_or_default() {
            if !out.is_empty() && (is_list || path.len() == 1) {
                out.push('\n');
            }
            let (open, close) = if is_list { ("[[", "]]") } else { ("[", "]") };
            _ = writeln!(out, "{margin}{open}{}{close}", path.join("."));
            write_table(out, table, path, indent)?;
        }
        path.pop();
    }
    Ok(())
}

fn inline(value: &Node) -> Result<String, Error> {
    Ok(match value {
        Node::Null => return Err(Error::new("a TOML list cannot hold null")),
        Node::Bool(bool) => bool.to_string(),
        Node::Int(int) => int.to_string(),
        Node::Float(float) if float.fract() == 0.0 => format!("{float:.1}"),
        Node::Float(float) => float.to_string().to_lowercase(),
        Node::String(string) => quote(string),
        Node::List(items) => format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>, _>>()?.join(", ")),
        Node::Map(table) => {
            let pairs = entries(table)?.into_iter().map(|(key, value)| Ok(format!("{key} = {}", inline(value)?)));
            format!("{{{}}}", pairs.collect::<Result<Vec<_>, Error>>()?.join(", "))
        }
    })
}

/// Quotes a string as JSON, whose escapes are valid in TOML. TOML also requires DEL to be escaped.
fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
