//! `@ytt:regexp`.

use regex::Regex;
use starlark::values::Value;

use super::Functions;
use crate::Error;
use crate::runtime::native::{Call, Outcome, expected, is_function, text};

pub(super) const FUNCTIONS: Functions = &[("regexp.match", matches), ("regexp.replace", replace)];

fn matches<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [pattern, subject] = call.arguments()?;
    call.give(compile(pattern)?.is_match(text(subject)?))
}

fn replace<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let [pattern, subject, replacement] = call.arguments()?;
    let (regex, subject) = (compile(pattern)?, text(subject)?);
    if let Some(replacement) = replacement.unpack_str() {
        return call.give(regex.replace_all(subject, replacement).into_owned());
    }
    if !is_function(replacement) {
        return Err(expected("a string or a function", replacement).into());
    }
    let (mut replaced, mut done) = (String::new(), 0);
    for found in regex.find_iter(subject) {
        let new = call.invoke(replacement, &[call.heap.alloc(found.as_str())])?;
        replaced.extend([&subject[done..found.start()], text(new)?]);
        done = found.end();
    }
    call.give(replaced + &subject[done..])
}

fn compile(pattern: Value<'_>) -> Result<Regex, Error> {
    Regex::new(&translate(text(pattern)?)).map_err(|error| Error::new("invalid regular expression").quoting(error))
}

/// Translates a pattern from Go's syntax to the `regex` crate's. In Go, `\d`, `\s`, `\w` and `\b` are ASCII only,
/// `\Q...\E` is literal text, a `{` that starts no repetition is literal, and character classes do not nest.
fn translate(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    // Where in `out` the members of the open class start.
    let mut class = None;
    while let Some(c) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let mut length = c.len_utf8();
        let mut replacement = None;
        match (c, class) {
            ('\\', _) => {
                let escaped = rest[1..].chars().next();
                length += escaped.map_or(0, char::len_utf8);
                match escaped {
                    Some('Q') => {
                        length = through("\\E");
                        replacement = Some(regex::escape(rest[2..length].trim_end_matches("\\E")));
                    }
                    Some('p' | 'P' | 'x') if rest[2..].starts_with('{') => length = through("}"),
                    _ => replacement = escaped.and_then(ascii_escape).map(str::to_owned),
                }
            }
            ('[', None) => {
                length += usize::from(rest.starts_with("[^"));
                class = Some(out.len() + length);
            }
            ('[', Some(_)) if rest.starts_with("[:") && rest.contains(":]") => length = through(":]"),
            (']', Some(start)) if out.len() > start => class = None,
            ('[' | ']' | '&' | '~', Some(_)) => out.push('\\'),
            ('{', None) if !is_count(rest) => out.push('\\'),
            _ => {}
        }
        out += replacement.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

fn ascii_escape(escaped: char) -> Option<&'static str> {
    Some(match escaped {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        _ => return None,
    })
}

/// Whether `text` starts with `{2}`, `{2,}` or `{2,5}`.
fn is_count(text: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    let after = text[1..].trim_start_matches(digit);
    text[1..].starts_with(digit) && after.strip_prefix(',').unwrap_or(after).trim_start_matches(digit).starts_with('}')
}
