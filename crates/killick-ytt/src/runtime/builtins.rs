//! Built-in functions, methods and operators that differ between ytt's Starlark and starlark-rust.

use starlark::environment::{Globals, Module};
use starlark::values::dict::DictRef;
use starlark::values::list::ListRef;
use starlark::values::tuple::{AllocTuple, TupleRef};
use starlark::values::{Heap, Value};

use super::convert::to_mapping;
use super::native::{Call, Outcome, Run, function, getter, text};
use super::structs::{Struct, type_of};
use crate::Error;
use crate::compile::names;

const PRINTED: &str = "__ytt_printed";

pub(super) fn install(module: &Module<'_>, globals: &Globals) {
    let heap = module.heap();
    let standard = |name: &str| {
        globals.iter().find(|global| global.0 == name).map_or(Value::new_none(), |global| global.1.to_value())
    };
    let printed = heap.alloc(Vec::<Value<'_>>::new());
    module.set(PRINTED, printed);
    module.set(names::RANGE, standard("range"));
    let functions: [(&str, Value<'_>, Run); 8] = [
        ("dict", standard("dict"), with_mapping),
        ("getattr", standard("getattr"), getattr),
        ("print", printed, print),
        ("fail", Value::new_none(), fail),
        ("type", Value::new_none(), |call| call.give(type_of(call.arguments::<1>()?[0]))),
        (names::MAPPING, Value::new_none(), |call| to_mapping(call.arguments::<1>()?[0], call.heap)),
        (names::RECEIVER, Value::new_none(), receiver),
        (names::PERCENT, Value::new_none(), percent),
    ];
    for (name, bound, run) in functions {
        // A function's name prefixes its errors. Give `fail` none, since its message starts with "fail:" already.
        module.set(name, function(heap, if name == "fail" { "" } else { name }, &[bound], run));
    }
}

pub(super) fn printed(module: &Module<'_>) -> Vec<String> {
    let lines = module.get(PRINTED).and_then(ListRef::from_value);
    lines.map(|lines| lines.iter().map(Value::to_str).collect()).unwrap_or_default()
}

/// Calls the bound function, with a dict in place of a struct or a fragment.
fn with_mapping<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    if let Some(first) = call.positional.first_mut() {
        *first = to_mapping(*first, call.heap)?;
    }
    call.forward(call.bound[0])
}

/// `getattr`, which gives the default for any field that a struct lacks, even one named like a method, such as `get`.
fn getattr<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    if let [object, name, default] = call.positional[..]
        && let Some(object) = Struct::of(object)
    {
        return Ok(object.field(text(name)?).unwrap_or(default));
    }
    call.forward(call.bound[0])
}

fn message(call: &mut Call<'_, '_>) -> Result<String, Error> {
    let separator = call.option("sep").map_or(Ok(" "), text)?;
    Ok(call.positional.iter().map(|value| value.to_str()).collect::<Vec<_>>().join(separator))
}

fn print<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let line = call.heap.alloc(message(call)?);
    call.invoke(call.bound[0].get_attr_error("append", call.heap)?, &[line])
}

fn fail<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    Err(Error::raise(message(call)?).into())
}

/// Wraps a string or a dict in an object with ytt's version of the methods that differ in starlark-rust. The compiler
/// rewrites `x.update` to `RECEIVER(x).update`.
fn receiver<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let ([value], heap) = (call.arguments()?, call.heap);
    if let Some(string) = value.unpack_str() {
        let methods = [
            ("codepoints", getter(heap, "codepoints", string.chars().collect::<Vec<_>>())),
            ("codepoint_ords", getter(heap, "codepoint_ords", string.chars().map(u32::from).collect::<Vec<_>>())),
            ("elem_ords", getter(heap, "elem_ords", string.bytes().map(u32::from).collect::<Vec<_>>())),
        ];
        return Ok(Struct::make(heap, "string", methods));
    }
    if DictRef::from_value(value).is_some() {
        let update = function(heap, "update", &[value.get_attr_error("update", heap)?], with_mapping);
        return Ok(Struct::make(heap, "dict", [("update", update)]));
    }
    Ok(value)
}

fn percent<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [left, right] = call.arguments()?;
    match left.unpack_str() {
        Some(format) => interpolate(format, right, call.heap),
        None => Ok(left.percent(right, call.heap)?),
    }
}

/// `format % operand`. Rewrites `%(key)s`, `%i` and `%c`, which starlark-rust lacks, to conversions that it has.
fn interpolate<'v>(format: &str, operand: Value<'v>, heap: Heap<'v>) -> Outcome<'v> {
    let mut values = TupleRef::from_value(operand).map_or_else(|| vec![operand], |tuple| tuple.content().to_vec());
    let (mut plain, mut named, mut index) = (String::new(), Vec::new(), 0);
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        plain.extend([before, "%"]);
        rest = after;
        if let Some((key, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            named.push(operand.at(heap.alloc(key), heap)?);
            rest = after;
        }
        let Some(verb) = rest.chars().next() else { break };
        rest = &rest[verb.len_utf8()..];
        plain.push(match verb {
            'i' => 'd',
            'c' => 's',
            _ => verb,
        });
        if let Some(value) = named.last_mut().or(values.get_mut(index)).filter(|_| verb == 'c')
            && let Some(character) = value.unpack_i32().and_then(|code| char::from_u32(code as u32))
        {
            *value = heap.alloc(character);
        }
        index += usize::from(verb != '%');
    }
    let values = heap.alloc(AllocTuple(if named.is_empty() { values } else { named }));
    Ok(heap.alloc(plain + rest).percent(values, heap)?)
}
