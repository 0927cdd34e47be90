//! The `@ytt:` modules.

mod assert;
mod encodings;
mod ip;
mod json;
mod math;
mod regexp;
mod structs;
mod toml;
mod url;

use starlark::environment::Module;
use starlark::values::{Heap, Value};

use crate::compile::{names, unsupported};
use crate::runtime::convert::{Maps, to_value};
use crate::runtime::native::{Call, Outcome, Run, Stop, function, text};
use crate::runtime::output;
use crate::runtime::structs::Struct;
use crate::{Error, Node};

/// The version of ytt that `version.require_at_least` compares with.
const VERSION: semver::Version = semver::Version::new(0, 52, 0);

/// Functions by their full name, such as `json.encode`.
type Functions = &'static [(&'static str, Run)];

const SMALL: Functions = &[
    ("data.list", |_| Err(unsupported("listing files").into())),
    ("data.read", |_| Err(unsupported("reading a file").into())),
    ("template.replace", output::replace),
    ("version.require_at_least", require_at_least),
];

const ALL: [Functions; 10] = [
    SMALL,
    assert::FUNCTIONS,
    encodings::FUNCTIONS,
    ip::FUNCTIONS,
    json::FUNCTIONS,
    math::FUNCTIONS,
    regexp::FUNCTIONS,
    structs::FUNCTIONS,
    toml::FUNCTIONS,
    url::FUNCTIONS,
];

pub(crate) fn install(module: &Module<'_>, values: &Node) -> Result<(), Stop> {
    let values = to_value(values, module.heap(), Maps::Structs)?;
    module.set(names::LOAD, function(module.heap(), "load", &[values], load));
    Ok(())
}

/// The arguments are the literals of a `load` statement, so errors may quote them.
fn load<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let literals = call.positional.iter().map(|literal| text(*literal)).collect::<Result<Vec<_>, _>>()?;
    let (path, symbols) = literals.split_first().ok_or_else(|| Error::new("no module is named"))?;
    let module = module(resolve(path, symbols)?, call.bound[0], call.heap);
    call.give(vec![module; symbols.len()])
}

/// The name of the module at `path`, which is also its one symbol.
pub(crate) fn resolve<'a>(path: &'a str, symbols: &[impl AsRef<str>]) -> Result<&'a str, Error> {
    let name = path.strip_prefix("@ytt:").filter(|name| functions_of(name).next().is_some());
    let name = name.ok_or_else(|| unsupported(path))?;
    match symbols.iter().map(AsRef::as_ref).find(|symbol| *symbol != name) {
        Some(symbol) => Err(Error::new(format!("{path} has no {symbol:?}, only {name:?}"))),
        None => Ok(name),
    }
}

/// Each with its name in the module, and its full name.
fn functions_of(module: &str) -> impl Iterator<Item = (&'static str, &'static str, Run)> {
    let member =
        move |(full, run): &(&'static str, Run)| Some((full.strip_prefix(module)?.strip_prefix('.')?, *full, *run));
    ALL.into_iter().flatten().filter_map(member)
}

fn module<'v>(name: &str, values: Value<'v>, heap: Heap<'v>) -> Value<'v> {
    let mut members: Vec<_> =
        functions_of(name).map(|(member, full, run)| (member, function(heap, full, &[], run))).collect();
    match name {
        "data" => members.push(("values", values)),
        "math" => members.extend([("e", heap.alloc(std::f64::consts::E)), ("pi", heap.alloc(std::f64::consts::PI))]),
        _ => {}
    }
    Struct::make(heap, "module", members)
}

fn require_at_least<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let given = call.text()?;
    let wanted = semver::Version::parse(given.strip_prefix('v').unwrap_or(given))
        .map_err(|_| Error::new("expected a version such as 0.26.0").quoting(given))?;
    if wanted > VERSION {
        return Err(Error::new(format!("ytt version {VERSION} does not meet the minimum")).quoting(given).into());
    }
    Ok(Value::new_none())
}

/// The `indent` argument of an encoder.
fn indent(call: &mut Call<'_, '_>) -> Result<usize, Error> {
    match call.option("indent").map_or(Some(0), Value::unpack_i32) {
        Some(indent @ 0..=8) => Ok(indent as usize),
        _ => Err(Error::new("indent value must be between 0 and 8")),
    }
}

/// Decoded bytes as a Starlark string.
fn utf8(bytes: Vec<u8>) -> Result<String, Error> {
    String::from_utf8(bytes).map_err(|_| Error::new("the result is binary data, and strings hold only UTF-8 text"))
}
