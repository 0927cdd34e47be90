//! `@ytt:assert`. Error messages match ytt's, because `try_to` returns them to the template, which may output them.

use std::cmp::Ordering;

use starlark::values::dict::DictRef;
use starlark::values::{Heap, Value};

use super::Functions;
use crate::runtime::convert::{Maps, to_mapping, to_node, to_piece, to_value};
use crate::runtime::explain;
use crate::runtime::native::{Call, Outcome, Run, Stop, expected, function, is_function};
use crate::runtime::structs::{Struct, type_of};
use crate::{Error, yaml};

pub(super) const FUNCTIONS: Functions = &[
    ("assert.fail", |call| Err(Error::raise(call.text()?.to_owned()).into())),
    ("assert.equals", equals),
    ("assert.try_to", try_to),
    ("assert.min", |call| limited(call, |call| check_order(call, Ordering::Less))),
    ("assert.max", |call| limited(call, |call| check_order(call, Ordering::Greater))),
    ("assert.min_len", |call| limited_length(call, |call| check_length(call, Ordering::Less))),
    ("assert.max_len", |call| limited_length(call, |call| check_length(call, Ordering::Greater))),
    ("assert.not_null", not_null),
    ("assert.one_not_null", one_not_null),
    ("assert.one_of", one_of),
];

fn equals<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [wanted, got] = call.arguments()?;
    let text = |value| to_piece(value)?.documents().map(|documents| yaml::encode(&documents));
    let (wanted_text, got_text) = (text(wanted)?, text(got)?);
    if wanted_text == got_text {
        return Ok(Value::new_none());
    }
    let (wanted, got) = (type_of(wanted), type_of(got));
    let detail = format!("Not equal:\n\n(expected type: {wanted})\n{wanted_text}\n\n(was type: {got})\n{got_text}");
    Err(Error::new("not equal").with_detail(detail).into())
}

fn try_to<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [attempt] = call.arguments()?;
    if !is_function(attempt) {
        return Err(expected("a function", attempt).into());
    }
    match call.invoke(attempt, &[]) {
        Ok(value) => call.give((value, Value::new_none())),
        Err(stop) => call.give((Value::new_none(), explain::message(&stop.into()))),
    }
}

/// An object whose `check` runs `run`.
fn assertion<'v>(heap: Heap<'v>, name: &'static str, bound: &[Value<'v>], run: Run) -> Outcome<'v> {
    Ok(Struct::make(heap, "@ytt:assert.assertion", [("check", function(heap, name, bound, run))]))
}

/// The one argument of an assertion's `check`. In ytt that is a lambda, so errors name a lambda and its `parameter`.
fn checked<'v>(call: &Call<'v, '_>, parameter: &str) -> Result<Value<'v>, Error> {
    match call.positional[..] {
        [value] => Ok(value),
        [] => Err(Error::new(format!("function lambda missing 1 argument ({parameter})"))),
        ref many => Err(Error::new(format!("function lambda accepts 1 positional argument ({} given)", many.len()))),
    }
}

fn verdict<'v>(holds: bool, cause: &str, detail: impl FnOnce() -> String) -> Outcome<'v> {
    if holds {
        return Ok(Value::new_bool(true));
    }
    Err(Error::new(format!("an assertion failed: {cause}")).with_detail(format!("fail: {}", detail())).into())
}

/// Lists and dicts in place of fragments, structs and tuples, so that they compare.
fn plain<'v>(value: Value<'v>, heap: Heap<'v>) -> Outcome<'v> {
    to_value(&to_node(value)?, heap, Maps::Dicts)
}

fn limited<'v>(call: &mut Call<'v, '_>, run: Run) -> Outcome<'v> {
    assertion(call.heap, "", &call.arguments::<1>()?, run)
}

fn limited_length<'v>(call: &mut Call<'v, '_>, run: Run) -> Outcome<'v> {
    let [limit] = call.arguments()?;
    if !["int", "float"].contains(&limit.get_type()) {
        return Err(expected("a number", limit).into());
    }
    limited(call, run)
}

fn check_order<'v>(call: &mut Call<'v, '_>, refused: Ordering) -> Outcome<'v> {
    let (value, limit) = (plain(checked(call, "val")?, call.heap)?, plain(call.bound[0], call.heap)?);
    let (cause, sign) = if refused.is_lt() { ("below the minimum", '<') } else { ("above the maximum", '>') };
    verdict(value.compare(limit)? != refused, cause, || format!("value {sign} {}", limit.to_str()))
}

fn check_length<'v>(call: &mut Call<'v, '_>, refused: Ordering) -> Outcome<'v> {
    let length = checked(call, "sequence")?.length()?;
    let cause = if refused.is_lt() { "too short" } else { "too long" };
    verdict(call.heap.alloc(length).compare(call.bound[0])? != refused, cause, || format!("length = {length}"))
}

fn not_null<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let check: Run = |call| verdict(!checked(call, "value")?.is_none(), "value is null", || "value is null".into());
    match call.positional.len() {
        0 => assertion(call.heap, "", &[], check),
        1 => check(call),
        count => Err(Error::new(format!("got {count} arguments, want at most 1")).into()),
    }
}

fn is_sequence(value: Value<'_>) -> bool {
    ["list", "tuple", "set", "range", "yamlfragment"].contains(&value.get_type())
}

fn one_of<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let allowed = match call.positional[..] {
        [] => return Err(Error::new("got 0 arguments, want at least 1").into()),
        [sequence] if is_sequence(sequence) => sequence.iterate(call.heap)?.collect(),
        [other] => return Err(Error::new(format!("expected a sequence, but was a '{}'", type_of(other))).into()),
        _ => call.positional.clone(),
    };
    assertion(call.heap, "", &[plain(call.heap.alloc(allowed), call.heap)?], |call| {
        let value = plain(checked(call, "val")?, call.heap)?;
        verdict(call.bound[0].is_in(value)?, "not one of allowed values", || "not one of allowed values".into())
    })
}

fn one_not_null<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let keys = if call.positional.is_empty() { Value::new_bool(true) } else { call.arguments::<1>()?[0] };
    match keys.unpack_bool() {
        Some(true) => assertion(call.heap, "check", &[], check_one_not_null),
        None if is_sequence(keys) => assertion(call.heap, "check", &[keys], check_one_not_null),
        _ => Err(Error::new(format!("expected a sequence of keys, but was a '{}'", type_of(keys))).into()),
    }
}

fn check_one_not_null<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [value] = call.arguments()?;
    let mapping = to_mapping(value, call.heap)?;
    let map = DictRef::from_value(mapping)
        .ok_or_else(|| Error::new(format!("value must be a map or dict, but was '{}'", type_of(value))))?;
    let keys: Vec<_> = call.bound.first().unwrap_or(&mapping).iterate(call.heap)?.collect();
    let mut present = Vec::new();
    for key in &keys {
        present.extend(map.get(*key)?.filter(|value| !value.is_none()).map(|_| *key));
    }
    Err(Stop::Ours(match present.len() {
        1 => return Ok(Value::new_bool(true)),
        0 if keys.is_empty() => Error::new("value is empty"),
        0 => Error::new("all values are null"),
        _ => {
            Error::new("several values are not null").with_detail(format!("{} are not null", call.heap.alloc(present)))
        }
    }))
}
