//! ytt's struct: a map whose keys are also attributes. Modules, and objects such as a parsed URL, use the same type
//! with a different `kind`.

#![allow(unsafe_code, unused_qualifications, reason = "in what starlark's macros expand to")]

use std::fmt;

use allocative::Allocative;
use starlark::any::ProvidesStaticType;
use starlark::values::dict::{AllocDict, DictRef};
use starlark::values::{Heap, NoSerialize, StarlarkValue, Trace, Value, ValueLike, starlark_value};

pub(crate) const STRUCT: &str = "struct";

#[derive(Debug, Allocative, NoSerialize, ProvidesStaticType, Trace)]
pub(crate) struct Struct<'v> {
    /// The name that Starlark's `type()` returns for it.
    #[allocative(skip)]
    #[trace(static)]
    pub(crate) kind: &'static str,
    /// A dict with string keys, which no template can change.
    pub(crate) fields: Value<'v>,
}

impl<'v> Struct<'v> {
    pub(crate) fn make<'k>(
        heap: Heap<'v>,
        kind: &'static str,
        fields: impl IntoIterator<Item = (&'k str, Value<'v>)>,
    ) -> Value<'v> {
        heap.alloc_complex_no_freeze(Self { kind, fields: heap.alloc(AllocDict(fields)) })
    }

    pub(crate) fn of(value: Value<'v>) -> Option<&'v Self> {
        value.downcast_ref()
    }

    pub(crate) fn field(&self, name: &str) -> Option<Value<'v>> {
        DictRef::from_value(self.fields)?.get_str(name)
    }
}

pub(crate) fn type_of(value: Value<'_>) -> &'static str {
    Struct::of(value).map_or(value.get_type(), |object| object.kind)
}

impl fmt::Display for Struct<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(...)", self.kind)
    }
}

#[starlark_value(type = "struct")]
impl<'v> StarlarkValue<'v> for Struct<'v> {
    type Canonical = Self;

    fn get_attr(&self, name: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        let is_method = self.kind == STRUCT && ["get", "keys", "values", "items"].contains(&name);
        self.field(name).or_else(|| is_method.then(|| self.fields.get_attr(name, heap).ok().flatten())?)
    }

    /// Counts fields and not methods, so that `hasattr(list, "items")` tells whether the data has a key `items`.
    fn has_attr(&self, name: &str, _heap: Heap<'v>) -> bool {
        self.field(name).is_some()
    }

    fn dir_attr(&self) -> Vec<String> {
        DictRef::from_value(self.fields).map(|fields| fields.keys().map(Value::to_str).collect()).unwrap_or_default()
    }

    fn at(&self, key: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        self.fields.at(key, heap)
    }

    fn is_in(&self, key: Value<'v>) -> starlark::Result<bool> {
        self.fields.is_in(key)
    }

    fn length(&self) -> starlark::Result<i32> {
        self.fields.length()
    }

    fn iterate_collect(&self, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
        Ok(self.fields.iterate(heap)?.collect())
    }

    fn to_bool(&self) -> bool {
        self.fields.to_bool()
    }

    fn equals(&self, other: Value<'v>) -> starlark::Result<bool> {
        Self::of(other).map_or(Ok(false), |other| self.fields.equals(other.fields))
    }
}
