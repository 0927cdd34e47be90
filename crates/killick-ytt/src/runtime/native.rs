//! Rust functions that templates call, and how they read their arguments.

#![allow(unsafe_code, unused_qualifications, reason = "in what starlark's macros expand to")]

use std::fmt;

use allocative::Allocative;
use starlark::any::ProvidesStaticType;
use starlark::eval::{Arguments, Evaluator};
use starlark::values::{AllocValue, Heap, NoSerialize, StarlarkValue, Trace, Value, starlark_value};

use crate::Error;
use crate::compile::names::PREFIX;

pub(crate) type Run = for<'v> fn(&mut Call<'v, '_>) -> Outcome<'v>;
pub(crate) type Outcome<'v> = Result<Value<'v>, Stop>;

/// Why a function failed. The two are kept apart because only this crate's [`Error`] has a cause that is known to quote
/// no data value.
pub(crate) enum Stop {
    Ours(Error),
    Starlark(starlark::Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl From<starlark::Error> for Stop {
    fn from(error: starlark::Error) -> Self {
        Self::Starlark(error)
    }
}

impl From<Stop> for starlark::Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Ours(error) => Self::new_native(error),
            Stop::Starlark(error) => error,
        }
    }
}

/// Makes a function. `run` finds `bound` in [`Call::bound`], and its errors start with `name` unless that is empty.
pub(crate) fn function<'v>(heap: Heap<'v>, name: &'static str, bound: &[Value<'v>], run: Run) -> Value<'v> {
    heap.alloc_complex_no_freeze(Native { name, run, bound: bound.to_vec() })
}

pub(crate) fn is_function(value: Value<'_>) -> bool {
    value.get_type() == "function"
}

#[derive(Debug, Allocative, NoSerialize, ProvidesStaticType, Trace)]
struct Native<'v> {
    #[allocative(skip)]
    #[trace(static)]
    name: &'static str,
    #[allocative(skip)]
    #[trace(static)]
    run: Run,
    bound: Vec<Value<'v>>,
}

impl fmt::Display for Native<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<built-in function {}>", self.name)
    }
}

#[starlark_value(type = "function")]
impl<'v> StarlarkValue<'v> for Native<'v> {
    type Canonical = Self;

    fn invoke(
        &self,
        _me: Value<'v>,
        arguments: &Arguments<'v, '_>,
        evaluator: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let heap = evaluator.heap();
        let positional = arguments.positions(heap)?.collect();
        let named = arguments.names_map()?.into_iter().map(|(name, value)| (name.as_str(), value)).collect();
        let mut call = Call { heap, bound: &self.bound, positional, named, evaluator };
        (self.run)(&mut call).map_err(|stop| match stop {
            Stop::Ours(error) if !self.name.is_empty() && !self.name.starts_with(PREFIX) => {
                starlark::Error::new_native(error.within(self.name))
            }
            stop => stop.into(),
        })
    }
}

/// Hides the evaluator's lifetimes from every function's signature.
trait Invoke<'v> {
    fn invoke(&mut self, function: Value<'v>, positional: &[Value<'v>], named: &[(&str, Value<'v>)]) -> Outcome<'v>;
}

impl<'v> Invoke<'v> for Evaluator<'v, '_, '_> {
    fn invoke(&mut self, function: Value<'v>, positional: &[Value<'v>], named: &[(&str, Value<'v>)]) -> Outcome<'v> {
        Ok(self.eval_function(function, positional, named)?)
    }
}

/// One call of a function.
pub(crate) struct Call<'v, 'c> {
    pub(crate) heap: Heap<'v>,
    pub(crate) bound: &'c [Value<'v>],
    pub(crate) positional: Vec<Value<'v>>,
    pub(crate) named: Vec<(&'v str, Value<'v>)>,
    evaluator: &'c mut dyn Invoke<'v>,
}

impl<'v> Call<'v, '_> {
    /// Takes a named argument. Call this before [`Self::arguments`], which refuses those that are left.
    pub(crate) fn option(&mut self, name: &str) -> Option<Value<'v>> {
        let index = self.named.iter().position(|(given, _)| *given == name)?;
        Some(self.named.remove(index).1)
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Result<Option<bool>, Error> {
        let wrong = || Error::new(format!("{name} must be True or False"));
        self.option(name).map(|value| value.unpack_bool().ok_or_else(wrong)).transpose()
    }

    pub(crate) fn arguments<const N: usize>(&self) -> Result<[Value<'v>; N], Error> {
        if let Some((name, _)) = self.named.first() {
            return Err(Error::new("unexpected keyword argument").quoting(name));
        }
        (self.positional.as_slice().try_into())
            .map_err(|_| Error::new(format!("got {} arguments, want {N}", self.positional.len())))
    }

    /// The only argument, which is a string.
    pub(crate) fn text(&self) -> Result<&'v str, Error> {
        let [value] = self.arguments()?;
        text(value)
    }

    pub(crate) fn give(&self, value: impl AllocValue<'v>) -> Outcome<'v> {
        Ok(self.heap.alloc(value))
    }

    pub(crate) fn invoke(&mut self, function: Value<'v>, positional: &[Value<'v>]) -> Outcome<'v> {
        self.evaluator.invoke(function, positional, &[])
    }

    /// Calls `function` with this call's own arguments.
    pub(crate) fn forward(&mut self, function: Value<'v>) -> Outcome<'v> {
        self.evaluator.invoke(function, &self.positional, &self.named)
    }
}

pub(crate) fn text(value: Value<'_>) -> Result<&str, Error> {
    value.unpack_str().ok_or_else(|| expected("a string", value))
}

pub(crate) fn expected(what: &str, value: Value<'_>) -> Error {
    Error::new(format!("expected {what}, but was {}", super::structs::type_of(value)))
}

/// A method that takes nothing and gives `value`.
pub(crate) fn getter<'v>(heap: Heap<'v>, name: &'static str, value: impl AllocValue<'v>) -> Value<'v> {
    function(heap, name, &[heap.alloc(value)], |call| {
        let [] = call.arguments()?;
        Ok(call.bound[0])
    })
}
