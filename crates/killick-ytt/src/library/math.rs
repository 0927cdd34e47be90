//! `@ytt:math`.

use std::f64::consts::{PI, TAU};

use starlark::values::UnpackValue;
use starlark::values::float::UnpackFloat;

use super::Functions;
use crate::Error;
use crate::runtime::native::{Call, Outcome, expected};

pub(super) const FUNCTIONS: Functions = &[
    ("math.ceil", |call| integer(call, f64::ceil)),
    ("math.floor", |call| integer(call, f64::floor)),
    ("math.round", |call| unary(call, f64::round)),
    ("math.fabs", |call| unary(call, f64::abs)),
    ("math.exp", |call| unary(call, f64::exp)),
    ("math.sqrt", |call| unary(call, f64::sqrt)),
    ("math.gamma", |call| unary(call, libm::tgamma)),
    ("math.acos", |call| unary(call, f64::acos)),
    ("math.asin", |call| unary(call, f64::asin)),
    ("math.atan", |call| unary(call, f64::atan)),
    ("math.cos", |call| unary(call, f64::cos)),
    ("math.sin", |call| unary(call, f64::sin)),
    ("math.tan", |call| unary(call, f64::tan)),
    ("math.acosh", |call| unary(call, libm::acosh)),
    ("math.asinh", |call| unary(call, libm::asinh)),
    ("math.atanh", |call| unary(call, libm::atanh)),
    ("math.cosh", |call| unary(call, f64::cosh)),
    ("math.sinh", |call| unary(call, f64::sinh)),
    ("math.tanh", |call| unary(call, f64::tanh)),
    ("math.degrees", |call| unary(call, |x| x * 180.0 / PI)),
    ("math.radians", |call| unary(call, |x| x * TAU / 360.0)),
    ("math.copysign", |call| binary(call, f64::copysign)),
    ("math.mod", |call| binary(call, |x, y| x % y)),
    ("math.remainder", |call| binary(call, libm::remainder)),
    ("math.pow", |call| binary(call, f64::powf)),
    ("math.atan2", |call| binary(call, f64::atan2)),
    ("math.hypot", |call| binary(call, f64::hypot)),
    ("math.log", log),
];

fn numbers<const N: usize>(call: &Call<'_, '_>) -> Result<[f64; N], Error> {
    let mut numbers = [0.0; N];
    for (number, value) in numbers.iter_mut().zip(call.arguments::<N>()?) {
        *number = UnpackFloat::unpack_value(value).ok().flatten().ok_or_else(|| expected("a number", value))?.0;
    }
    Ok(numbers)
}

fn unary<'v>(call: &Call<'v, '_>, function: fn(f64) -> f64) -> Outcome<'v> {
    let [x] = numbers(call)?;
    call.give(function(x))
}

fn binary<'v>(call: &Call<'v, '_>, function: fn(f64, f64) -> f64) -> Outcome<'v> {
    let [x, y] = numbers(call)?;
    call.give(function(x, y))
}

fn integer<'v>(call: &Call<'v, '_>, round: fn(f64) -> f64) -> Outcome<'v> {
    match numbers(call)? {
        _ if call.positional[0].get_type() == "int" => Ok(call.positional[0]),
        [x] if x.abs() < i64::MAX as f64 => call.give(round(x) as i64),
        _ => Err(Error::new("the result is not an integer of 64 bits").into()),
    }
}

fn log<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    if call.positional.len() < 2 {
        return unary(call, f64::ln);
    }
    match numbers(call)? {
        [_, 1.0] => Err(Error::new("division by zero").into()),
        [x, base] => call.give(x.ln() / base.ln()),
    }
}
