//! `@ytt:struct`.

use starlark::values::{Heap, Value};

use super::Functions;
use crate::Error;
use crate::runtime::convert::{Maps, to_node, to_value};
use crate::runtime::native::{Call, Outcome, expected, function, is_function};
use crate::runtime::structs::{STRUCT, Struct};

pub(super) const FUNCTIONS: Functions = &[
    ("struct.make", make),
    ("struct.make_and_bind", make_and_bind),
    ("struct.bind", bind),
    ("struct.encode", |call| to_value(&to_node(call.arguments::<1>()?[0])?, call.heap, Maps::Structs)),
    ("struct.decode", |call| to_value(&to_node(call.arguments::<1>()?[0])?, call.heap, Maps::Dicts)),
];

fn make<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let fields = std::mem::take(&mut call.named);
    let [] = call.arguments()?;
    Ok(Struct::make(call.heap, STRUCT, fields))
}

fn make_and_bind<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let fields = std::mem::take(&mut call.named);
    let [receiver] = call.arguments()?;
    let bind = |value| if is_function(value) { bound(call.heap, &[value, receiver]) } else { value };
    Ok(Struct::make(call.heap, STRUCT, fields.into_iter().map(|(name, value)| (name, bind(value)))))
}

fn bind<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    match call.positional[..] {
        [function, _, ..] if is_function(function) => Ok(bound(call.heap, &call.positional)),
        [other, _, ..] => Err(expected("a function", other).into()),
        _ => Err(Error::new("expected a function and at least one value").into()),
    }
}

/// A function that calls `parts[0]` with the rest of `parts` before the caller's own arguments.
fn bound<'v>(heap: Heap<'v>, parts: &[Value<'v>]) -> Value<'v> {
    function(heap, "", parts, |call| {
        call.positional.splice(..0, call.bound[1..].iter().copied());
        call.forward(call.bound[0])
    })
}
