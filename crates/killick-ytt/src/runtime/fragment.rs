//! ytt's `yamlfragment`: the value returned by a template function whose body is YAML.

#![allow(unsafe_code, unused_qualifications, reason = "in what starlark's macros expand to")]

use std::fmt;

use allocative::Allocative;
use starlark::any::ProvidesStaticType;
use starlark::values::{Heap, NoSerialize, StarlarkValue, Value, ValueError, ValueLike, starlark_value};

use super::convert::{Maps, piece_to_value, to_node, to_value};
use crate::yaml::Piece;

/// A map, a sequence, a set of documents, or null where the function reached no node.
#[derive(Debug, Allocative, NoSerialize, ProvidesStaticType)]
pub(super) struct Fragment(#[allocative(skip)] pub(super) Piece);

impl Fragment {
    fn len(&self) -> usize {
        match &self.0 {
            Piece::Map(entries) => entries.len(),
            Piece::Sequence(items) | Piece::Documents(items) => items.len(),
            Piece::Data(_) => 0,
        }
    }

    fn get(&self, key: Value<'_>) -> Option<&Piece> {
        match &self.0 {
            Piece::Map(entries) => Some(&entries.get(&to_node(key).ok()?)?.value),
            Piece::Sequence(items) | Piece::Documents(items) => {
                let index = key.unpack_i32()? as isize;
                items.get(if index < 0 { items.len().checked_add_signed(index)? } else { index as usize })
            }
            Piece::Data(_) => None,
        }
    }
}

impl fmt::Display for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("yamlfragment(...)")
    }
}

#[starlark_value(type = "yamlfragment")]
impl<'v> StarlarkValue<'v> for Fragment {
    fn at(&self, key: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        let piece = self.get(key).ok_or_else(|| ValueError::KeyNotFound(key.to_repr()))?;
        piece_to_value(piece, heap).map_err(Into::into)
    }

    /// As in ytt, `x in sequence` tests whether `x` is a valid index, not whether it is an item.
    fn is_in(&self, key: Value<'v>) -> starlark::Result<bool> {
        Ok(self.get(key).is_some())
    }

    fn slice(
        &self,
        start: Option<Value<'v>>,
        stop: Option<Value<'v>>,
        stride: Option<Value<'v>>,
        heap: Heap<'v>,
    ) -> starlark::Result<Value<'v>> {
        if matches!(self.0, Piece::Map(_)) {
            return ValueError::unsupported(self, "[::]");
        }
        heap.alloc(self.iterate_collect(heap)?).slice(start, stop, stride, heap)
    }

    fn length(&self) -> starlark::Result<i32> {
        Ok(self.len() as i32)
    }

    fn iterate_collect(&self, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
        let values: Result<_, _> = match &self.0 {
            Piece::Map(entries) => entries.keys().map(|key| to_value(key, heap, Maps::Dicts)).collect(),
            Piece::Sequence(items) | Piece::Documents(items) => {
                items.iter().map(|item| piece_to_value(item, heap)).collect()
            }
            Piece::Data(_) => Ok(Vec::new()),
        };
        values.map_err(Into::into)
    }

    fn to_bool(&self) -> bool {
        self.len() > 0
    }

    fn equals(&self, other: Value<'v>) -> starlark::Result<bool> {
        let Some(other) = other.downcast_ref::<Self>() else { return Ok(false) };
        let documents = |fragment: &Self| fragment.0.documents().map_err(starlark::Error::new_native);
        Ok(documents(self)? == documents(other)?)
    }
}
