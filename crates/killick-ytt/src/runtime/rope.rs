//! A long string that is kept as a list of its pieces until it is read. `compile::growth` writes the calls.

use starlark::environment::Module;
use starlark::values::Value;
use starlark::values::list::ListRef;

use super::native::{Call, Outcome, Run, function};
use super::structs::Struct;
use crate::compile::names;

const KIND: &str = "rope";

/// A shorter string is cheaper to copy than to keep in pieces.
const SHORTEST: usize = 1024;

pub(super) fn install(module: &Module<'_>) {
    let functions: [(&str, Run); 3] =
        [(names::EXTEND, extend), (names::ADD, add), (names::WHOLE, |call| whole(call, call.positional[0]))];
    for (name, run) in functions {
        module.set(name, function(module.heap(), name, &[], run));
    }
}

/// `+=`, which changes a list in place.
fn extend<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [left, right] = call.arguments()?;
    if ListRef::from_value(left).is_none() {
        return add(call);
    }
    send(call, left, "extend", &[right]).map(|_| left)
}

/// The sum of the arguments. A rope that is given first is changed, so the caller must not keep it.
fn add<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let (first, more) = (call.positional[0], call.positional[1..].to_vec());
    if more.iter().all(|value| value.unpack_str().is_some()) {
        if let Some(pieces) = pieces(first) {
            return send(call, pieces, "extend", &[call.heap.alloc(more)]).map(|_| first);
        }
        if first.unpack_str().is_some_and(|text| text.len() >= SHORTEST) {
            return Ok(Struct::make(call.heap, KIND, [("pieces", call.heap.alloc(call.positional.clone()))]));
        }
    }
    more.into_iter().try_fold(whole(call, first)?, |sum, value| Ok(sum.add(value, call.heap)?))
}

/// The string that a rope stands for. Any other value is itself.
fn whole<'v>(call: &mut Call<'v, '_>, value: Value<'v>) -> Outcome<'v> {
    let Some(pieces) = pieces(value) else { return Ok(value) };
    let text = match ListRef::from_value(pieces).map_or(&[][..], ListRef::content) {
        [text] => return Ok(*text),
        all => call.heap.alloc(all.iter().filter_map(|piece| piece.unpack_str()).collect::<String>()),
    };
    // So that the next read makes no other copy.
    send(call, pieces, "clear", &[])?;
    send(call, pieces, "append", &[text]).map(|_| text)
}

fn pieces(value: Value<'_>) -> Option<Value<'_>> {
    Struct::of(value).filter(|it| it.kind == KIND)?.field("pieces")
}

fn send<'v>(call: &mut Call<'v, '_>, list: Value<'v>, method: &str, arguments: &[Value<'v>]) -> Outcome<'v> {
    call.invoke(list.get_attr_error(method, call.heap)?, arguments)
}
