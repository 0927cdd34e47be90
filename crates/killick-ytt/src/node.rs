//! Plain data: what YAML, JSON and TOML hold, and what a template yields.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::{Error, MAX_DEPTH};

pub(crate) type Map = IndexMap<Node, Node>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    /// Wide enough for both `i64` and `u64`, the range of ytt's YAML.
    Int(i128),
    Float(f64),
    String(String),
    List(Vec<Node>),
    Map(Map),
}

// NaN is unequal to itself, which only means that a map with such a key never finds it.
impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Int(int) => int.hash(state),
            Self::Float(float) => (float + 0.0).to_bits().hash(state),
            Self::String(string) => string.hash(state),
            _ => std::mem::discriminant(self).hash(state),
        }
    }
}

impl Node {
    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Maps are merged key by key; anything else is replaced.
    pub(crate) fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Map(entries), Self::Map(others)) => {
                for (key, value) in others {
                    entries.entry(key).or_insert(Self::Null).merge(value);
                }
            }
            (this, other) => *this = other,
        }
    }

    /// This node as a key of a format whose keys are strings.
    pub(crate) fn key_text(&self) -> Result<String, Error> {
        match self {
            Self::String(string) => Ok(string.clone()),
            Self::Bool(bool) => Ok(bool.to_string()),
            Self::Int(int) => Ok(int.to_string()),
            Self::Float(float) => Ok(float.to_string()),
            _ => Err(Error::new("a key must be a string, a number or a boolean")),
        }
    }

    pub(crate) fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(bool) => Self::Bool(*bool),
            Json::Number(number) => (number.as_i64().map(i128::from).or(number.as_u64().map(i128::from)))
                .map_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::INFINITY)), Self::Int),
            Json::String(string) => Self::String(string.clone()),
            Json::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            Json::Object(entries) => Self::Map(
                entries.iter().map(|(key, value)| (Self::String(key.clone()), Self::from_json(value))).collect(),
            ),
        }
    }

    pub(crate) fn to_json(&self) -> Result<Json, Error> {
        let number = |number: Option<serde_json::Number>| {
            number.map(Json::Number).ok_or_else(|| Error::new("JSON has no infinite number and no NaN"))
        };
        Ok(match self {
            Self::Null => Json::Null,
            Self::Bool(bool) => Json::Bool(*bool),
            Self::Int(int) => number(serde_json::Number::from_i128(*int))?,
            // As in Go, 2.0 is written 2.
            Self::Float(float) if float.fract() == 0.0 && float.abs() < 9e18 => Json::from(*float as i64),
            Self::Float(float) => number(serde_json::Number::from_f64(*float))?,
            Self::String(string) => Json::String(string.clone()),
            Self::List(items) => Json::Array(items.iter().map(Self::to_json).collect::<Result<_, _>>()?),
            Self::Map(entries) => {
                let mut object = serde_json::Map::new();
                for (key, value) in entries {
                    if object.insert(key.key_text()?, value.to_json()?).is_some() {
                        return Err(Error::new("two keys of a map are the same as strings"));
                    }
                }
                Json::Object(object)
            }
        })
    }
}

/// Limits the size and depth of a deep copy. YAML aliases and Starlark lists share their parts, so a small value can
/// expand exponentially, and a list can contain itself.
pub(crate) struct Budget {
    bytes: usize,
}

impl Budget {
    pub(crate) fn new() -> Self {
        Self { bytes: 64 << 20 }
    }

    /// Counts one node at `depth`, with `text` bytes of string, against the limits.
    pub(crate) fn spend(&mut self, depth: usize, text: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let left = self.bytes.checked_sub(size_of::<Node>() + text);
        self.bytes = left.ok_or_else(|| Error::new("the value expands past the limit of 64 MiB"))?;
        Ok(())
    }

    pub(crate) fn copy(&mut self, node: &Node, depth: usize) -> Result<Node, Error> {
        self.spend(depth, if let Node::String(string) = node { string.len() } else { 0 })?;
        Ok(match node {
            Node::List(items) => {
                Node::List(items.iter().map(|item| self.copy(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            Node::Map(entries) => Node::Map(
                (entries.iter().map(|(key, value)| Ok((self.copy(key, depth)?, self.copy(value, depth + 1)?))))
                    .collect::<Result<_, Error>>()?,
            ),
            scalar => scalar.clone(),
        })
    }
}

pub(crate) fn too_deep() -> Error {
    Error::new(format!("nesting is above the limit of {MAX_DEPTH}"))
}
