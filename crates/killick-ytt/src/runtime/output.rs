//! The functions that generated code calls to build YAML and text.

#![allow(unsafe_code, unused_qualifications, reason = "in what starlark's macros expand to")]

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use allocative::Allocative;
use starlark::any::ProvidesStaticType;
use starlark::environment::Module;
use starlark::values::{Heap, NoSerialize, StarlarkValue, Value, ValueLike, starlark_value};

use super::convert::to_piece;
use super::fragment::Fragment;
use super::native::{Call, Outcome, Run, expected, function};
use super::structs::Struct;
use crate::compile::names;
use crate::yaml::{Builder, Source, Tree};
use crate::{Error, Node};

/// The kind of what `template.replace` returns.
const REPLACEMENT: &str = "template.replace";

/// What the file, or one call of a function, has built so far.
#[derive(Allocative, NoSerialize, ProvidesStaticType)]
#[allocative(skip)]
struct Out {
    source: Arc<Source>,
    is_text: bool,
    state: Mutex<State>,
}

struct State {
    yaml: Builder,
    /// The strings being built, innermost last. The first is what a text function returns.
    texts: Vec<String>,
}

impl Out {
    fn make(heap: Heap<'_>, source: Arc<Source>, is_text: bool) -> Value<'_> {
        let state = State { yaml: Builder::new(Arc::clone(&source)), texts: vec![String::new()] };
        heap.alloc_simple(Self { source, is_text, state: Mutex::new(state) })
    }

    fn of(value: Value<'_>) -> Result<&Self, Error> {
        value.downcast_ref().ok_or_else(|| Error::new("this function builds no YAML"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Out {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("output")
    }
}

impl fmt::Display for Out {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[starlark_value(type = "output")]
impl<'v> StarlarkValue<'v> for Out {}

pub(super) fn install(module: &Module<'_>, tree: Tree) {
    let file = Out::make(module.heap(), Source::new(tree), false);
    module.set(names::OUT, file);
    let functions: [(&str, Run); 7] = [
        (names::BEGIN, begin),
        (names::FINISH, finish),
        (names::NODE, node),
        (names::VALUE, value),
        (names::TEXT_BEGIN, text_begin),
        (names::TEXT, text),
        (names::TEXT_END, text_end),
    ];
    for (name, run) in functions {
        module.set(name, function(module.heap(), name, &[file], run));
    }
}

pub(super) fn documents(module: &Module<'_>) -> Result<Vec<Node>, Error> {
    Out::of(module.get(names::OUT).unwrap_or_else(Value::new_none))?.state().yaml.finish()?.documents()
}

/// `template.replace`: marks a value whose entries or items take the place of the node that gets it.
pub(crate) fn replace<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [value] = call.arguments()?;
    Ok(Struct::make(call.heap, REPLACEMENT, [("value", value)]))
}

fn begin<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [is_text] = call.arguments()?;
    Ok(Out::make(call.heap, Arc::clone(&Out::of(call.bound[0])?.source), is_text.to_bool()))
}

fn finish<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out] = call.arguments()?;
    match Out::of(out) {
        Ok(out) if out.is_text => call.give(out.state().texts.concat()),
        Ok(out) => Ok(call.heap.alloc_simple(Fragment(out.state().yaml.finish()?))),
        Err(_) => Ok(Value::new_none()),
    }
}

fn node<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out, id, key, overrides] = call.arguments()?;
    let id = id.unpack_i32().ok_or_else(|| expected("a node", id))?;
    let key = key.unpack_str().map(|key| Node::String(key.to_owned()));
    Out::of(out)?.state().yaml.open(id as usize, key, overrides.to_bool())?;
    Ok(Value::new_none())
}

fn value<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out, value] = call.arguments()?;
    let replacement =
        Struct::of(value).filter(|marked| marked.kind == REPLACEMENT).and_then(|marked| marked.field("value"));
    Out::of(out)?.state().yaml.set(to_piece(replacement.unwrap_or(value))?, replacement.is_some())?;
    Ok(Value::new_none())
}

fn text_begin<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out] = call.arguments()?;
    Out::of(out)?.state().texts.push(String::new());
    Ok(Value::new_none())
}

fn text<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out, value] = call.arguments()?;
    let more = value.unpack_str().ok_or_else(|| expected("a string in (@= @), such as str(...) gives", value))?;
    if let Some(text) = Out::of(out)?.state().texts.last_mut() {
        text.push_str(more);
    }
    Ok(Value::new_none())
}

fn text_end<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [out] = call.arguments()?;
    call.give(Out::of(out)?.state().texts.pop().unwrap_or_default())
}
