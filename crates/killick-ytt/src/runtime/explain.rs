//! Gives each starlark-rust error a cause that is safe to log. The original messages quote values, which may be secret.

use starlark::ErrorKind;
use starlark::values::ValueError;

use crate::Error;
use crate::compile::{Program, names};

/// The start of a starlark-rust message, and the fixed cause to report for it. A message that is not listed is reported
/// as "invalid value", so a gap in this table leaks nothing.
const CAUSES: [(&str, &str); 28] = [
    ("Key `", "no such key"),
    ("Object of type `NoneType` has no", "None has no fields"),
    ("Object of type `", "no such field or method"),
    ("Index `", "index out of range"),
    ("Cannot parse `", "not an integer"),
    ("Substring '", "substring not found"),
    ("Element '", "element not found"),
    ("Missing ", "an argument is missing"),
    ("Found ", "unexpected argument"),
    ("Wrong number of positional", "wrong number of arguments"),
    ("Argument `", "an argument is given twice"),
    ("The argument provided for *", "wrong type after * or **"),
    ("Type of parameter", "an argument has the wrong type"),
    ("Expected ", "a value has the wrong type"),
    ("Value of type `", "a value cannot be a key"),
    ("Unpacked ", "wrong number of values to unpack"),
    ("Dictionary key repeated", "a key is given twice"),
    ("Local variable `", "a variable is used before it is set"),
    ("Module variable is not set", "a variable is used before it is set"),
    ("Too many arguments for format", "too many values for the format"),
    ("Not enough ", "too few values for the format"),
    ("Unsupported format character", "unknown conversion in the format"),
    ("Floor division by zero", "division by zero"),
    ("Modulo by zero", "division by zero"),
    ("float division by zero", "division by zero"),
    ("Cannot divide by zero", "division by zero"),
    ("This operation mutates an iterable", "a collection is changed inside a loop over it"),
    ("Too many recursion levels", "a value is nested too deeply"),
];

pub(super) fn explain(error: &starlark::Error, program: &Program) -> Error {
    let call_site = || error.call_stack().frames.iter().rev().find_map(|frame| frame.location.as_ref());
    let span = error.span().or_else(call_site);
    let explained = ours(error).cloned().unwrap_or_else(|| {
        let detail = message(error);
        let cause = match error.kind() {
            // Names are resolved before anything runs, so a scope error cannot quote a data value. A `Parser` error
            // can: `int(text)` raises one at run time.
            ErrorKind::Scope(_) => return Error::new(detail),
            ErrorKind::StackOverflow(_) => "calls are nested too deeply",
            _ if names_only_types(error) => &detail,
            _ => CAUSES.iter().find(|(start, _)| detail.starts_with(start)).map_or("invalid value", |known| known.1),
        };
        let code = span.map(|span| span.source_span().replace(names::ASSERT, "assert"));
        let code = code.filter(|code| code.len() <= 120 && !code.contains('\n') && !code.contains(names::PREFIX));
        let place = code.map(|code| format!(", in `{code}`")).unwrap_or_default();
        Error::new(format!("{cause}{place}")).with_detail(detail + &place)
    });
    match span {
        Some(span) => explained.at(program.line_of(span)),
        None => explained,
    }
}

/// The full text, with no line.
pub(crate) fn message(error: &starlark::Error) -> String {
    match ours(error) {
        Some(ours) => ours.detail().to_owned(),
        None => error.without_diagnostic().to_string().replace(names::ASSERT, "assert"),
    }
}

fn ours(error: &starlark::Error) -> Option<&Error> {
    if let ErrorKind::Native(inner) = error.kind() { inner.downcast_ref() } else { None }
}

fn names_only_types(error: &starlark::Error) -> bool {
    let (ErrorKind::Value(inner) | ErrorKind::Other(inner)) = error.kind() else { return false };
    match inner.downcast_ref() {
        // An operation such as `.name` is not safe to show: with `getattr`, the name may come from a data value.
        Some(ValueError::OperationNotSupported { op, .. }) => !op.starts_with('.'),
        Some(ValueError::OperationNotSupportedBinary { .. }) => true,
        _ => false,
    }
}
