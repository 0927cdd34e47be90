//! Between Starlark values and plain data.

use starlark::collections::SmallMap;
use starlark::values::dict::{Dict, DictRef};
use starlark::values::float::StarlarkFloat;
use starlark::values::list::ListRef;
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, UnpackValue, Value, ValueLike};

use super::fragment::Fragment;
use super::native::{Outcome, Stop};
use super::structs::{STRUCT, Struct, type_of};
use crate::node::Budget;
use crate::yaml::Piece;
use crate::{Error, Node};

/// The Starlark type to which maps are converted.
#[derive(Clone, Copy)]
pub(crate) enum Maps {
    Dicts,
    Structs,
}

pub(crate) fn to_value<'v>(node: &Node, heap: Heap<'v>, maps: Maps) -> Outcome<'v> {
    Ok(match (node, maps) {
        (Node::Null, _) => Value::new_none(),
        (Node::Bool(bool), _) => Value::new_bool(*bool),
        (Node::Int(int), _) => i64::try_from(*int).map_or_else(|_| heap.alloc(*int as u64), |int| heap.alloc(int)),
        (Node::Float(float), _) => heap.alloc(*float),
        (Node::String(string), _) => heap.alloc(string.as_str()),
        (Node::List(items), _) => {
            heap.alloc(items.iter().map(|item| to_value(item, heap, maps)).collect::<Result<Vec<_>, _>>()?)
        }
        (Node::Map(entries), Maps::Dicts) => dict(
            heap,
            entries.iter().map(|(key, value)| Ok((to_value(key, heap, maps)?, to_value(value, heap, maps)?))),
        )?,
        (Node::Map(entries), Maps::Structs) => {
            let fields =
                entries.iter().map(|(key, value)| Ok((heap.alloc(key.key_text()?), to_value(value, heap, maps)?)));
            heap.alloc_complex_no_freeze(Struct { kind: STRUCT, fields: dict(heap, fields)? })
        }
    })
}

fn dict<'v>(heap: Heap<'v>, entries: impl Iterator<Item = Result<(Value<'v>, Value<'v>), Stop>>) -> Outcome<'v> {
    let mut content = SmallMap::new();
    for entry in entries {
        let (key, value) = entry?;
        content.insert_hashed(key.get_hashed()?, value);
    }
    Ok(heap.alloc(Dict::new(content)))
}

pub(super) fn piece_to_value<'v>(piece: &Piece, heap: Heap<'v>) -> Outcome<'v> {
    match piece {
        Piece::Data(node) => to_value(node, heap, Maps::Dicts),
        _ => Ok(heap.alloc_simple(Fragment(piece.clone()))),
    }
}

/// A struct or a fragment's map as a dict, not to be changed. Anything else stays as it is.
pub(crate) fn to_mapping<'v>(value: Value<'v>, heap: Heap<'v>) -> Outcome<'v> {
    match value.downcast_ref::<Fragment>() {
        Some(Fragment(Piece::Map(_) | Piece::Data(_))) => {
            dict(heap, value.iterate(heap)?.map(|key| Ok((key, value.at(key, heap)?))))
        }
        _ => Ok(Struct::of(value).map_or(value, |object| object.fields)),
    }
}

pub(crate) fn to_piece(value: Value<'_>) -> Result<Piece, Error> {
    match value.downcast_ref::<Fragment>() {
        Some(fragment) => Ok(fragment.0.clone()),
        None => to_node(value).map(Piece::from),
    }
}

pub(crate) fn to_node(value: Value<'_>) -> Result<Node, Error> {
    copy(value, &mut Budget::new(), 0)
}

fn copy(value: Value<'_>, budget: &mut Budget, depth: usize) -> Result<Node, Error> {
    budget.spend(depth, value.unpack_str().map_or(0, str::len))?;
    let mut list =
        |items: &[Value<'_>]| items.iter().map(|item| copy(*item, budget, depth + 1)).collect::<Result<_, _>>();
    Ok(if value.is_none() {
        Node::Null
    } else if let Some(string) = value.unpack_str() {
        Node::String(string.to_owned())
    } else if let Some(bool) = value.unpack_bool() {
        Node::Bool(bool)
    } else if let Some(float) = value.downcast_ref::<StarlarkFloat>() {
        Node::Float(float.0)
    } else if value.get_type() == "int" {
        let signed = i64::unpack_value(value).ok().flatten().map(i128::from);
        let int = signed.or_else(|| u64::unpack_value(value).ok().flatten().map(i128::from));
        Node::Int(int.ok_or_else(|| Error::new("an integer does not fit in 64 bits"))?)
    } else if let Some(items) = ListRef::from_value(value) {
        Node::List(list(items.content())?)
    } else if let Some(items) = TupleRef::from_value(value) {
        Node::List(list(items.content())?)
    } else if value.get_type() == "set" {
        // Go through JSON: starlark-rust has no other way to read a set's items without a `Heap`.
        let items = value.to_json_value().map_err(|_| Error::new("a set holds something that is not data"))?;
        budget.copy(&Node::from_json(&items), depth)?
    } else if let Some(entries) = DictRef::from_value(value) {
        let entry = |(key, value)| match copy(key, budget, depth)? {
            Node::List(_) => Err(Error::new("a key must be a scalar")),
            key => Ok((key, copy(value, budget, depth + 1)?)),
        };
        Node::Map(entries.iter().map(entry).collect::<Result<_, _>>()?)
    } else if let Some(fragment) = value.downcast_ref::<Fragment>() {
        fragment.0.to_node(budget, depth)?
    } else if let Some(object) = Struct::of(value).filter(|object| object.kind == STRUCT) {
        copy(object.fields, budget, depth)?
    } else {
        let hint = match Struct::of(value).and_then(|object| object.field("string")) {
            Some(_) => " (hint: use .string())",
            None if value.get_type() == "range" => " (hint: use list(...))",
            None => "",
        };
        return Err(Error::new(format!("{} does not automatically encode{hint}", type_of(value))));
    })
}
