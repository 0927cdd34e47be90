//! `@ytt:url`, which follows Go's `net/url`. A WHATWG parser would rewrite hosts, ports and paths.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use starlark::values::dict::AllocDict;
use starlark::values::{Heap, Value};

use super::{Functions, utf8};
use crate::runtime::convert::to_node;
use crate::runtime::native::{Call, Outcome, function, getter, text};
use crate::runtime::structs::Struct;
use crate::{Error, Node};

pub(super) const FUNCTIONS: Functions = &[
    ("url.path_segment_encode", |call| call.give(utf8_percent_encode(call.text()?, SEGMENT).to_string())),
    ("url.path_segment_decode", |call| call.give(decode(call.text()?)?)),
    ("url.query_param_value_encode", |call| call.give(encode_query(call.text()?))),
    ("url.query_param_value_decode", |call| call.give(decode_query(call.text()?)?)),
    ("url.query_params_encode", encode_parameters),
    ("url.query_params_decode", decode_parameters),
    ("url.parse", |call| parse(call.text()?, call.heap)),
];

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const COMMON: &AsciiSet = &QUERY.remove(b'$').remove(b'&').remove(b'+').remove(b'=');
const SEGMENT: &AsciiSet = &COMMON.remove(b':').remove(b'@');
const USER: &AsciiSet = &COMMON.remove(b',').remove(b';');

fn encode_query(text: &str) -> String {
    utf8_percent_encode(text, QUERY).to_string().replace("%20", "+")
}

fn check_escapes(text: &str) -> Result<(), Error> {
    let is_escape = |after: &str| after.get(..2).is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()));
    if text.split('%').skip(1).all(is_escape) { Ok(()) } else { Err(Error::new("invalid URL escape").quoting(text)) }
}

fn decode(text: &str) -> Result<String, Error> {
    check_escapes(text)?;
    utf8(percent_decode_str(text).collect())
}

fn decode_query(text: &str) -> Result<String, Error> {
    decode(&text.replace('+', " "))
}

fn encode_parameters<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let wrong = || Error::new("expected a map from strings to lists of strings");
    let Node::Map(parameters) = to_node(call.arguments::<1>()?[0])? else { return Err(wrong().into()) };
    let mut pairs = Vec::new();
    for parameter in &parameters {
        let (Node::String(key), Node::List(values)) = parameter else { return Err(wrong().into()) };
        for value in values {
            let Node::String(value) = value else { return Err(wrong().into()) };
            pairs.push((key, format!("{}={}", encode_query(key), encode_query(value))));
        }
    }
    pairs.sort_by_key(|(key, _)| *key);
    call.give(pairs.into_iter().map(|(_, pair)| pair).collect::<Vec<_>>().join("&"))
}

fn decode_parameters<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let mut parameters = BTreeMap::<_, Vec<_>>::new();
    for pair in call.text()?.split(['&', ';']).filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.entry(decode_query(key)?).or_default().push(decode_query(value)?);
    }
    call.give(AllocDict(parameters))
}

fn parse<'v>(url: &str, heap: Heap<'v>) -> Outcome<'v> {
    let invalid = |why: &str| Error::new(why).quoting(url);
    if url.contains(|c: char| c.is_ascii_control()) {
        return Err(invalid("invalid control character in URL").into());
    }
    let (scheme, rest) = match url.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?', '#'])) {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme.to_ascii_lowercase() + ":", rest),
        Some(_) => return Err(invalid("missing protocol scheme").into()),
        None => (String::new(), url),
    };
    let (slashes, authority, rest) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
            ("//", authority, rest)
        }
        None => ("", "", rest),
    };
    let (credentials, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
    let hostname = hostname(host).ok_or_else(|| invalid("invalid host or port"))?;
    let (path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    check_escapes(path)?;
    const PATH: &AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'{').add(b'}');
    let after_user = format!("{host}{}{query}", utf8_percent_encode(path, PATH));

    let (user, user_text) = match credentials {
        Some(credentials) => user(credentials, heap).map(|(user, text)| (user, text + "@"))?,
        None => (Value::new_none(), String::new()),
    };
    let anonymous = heap.alloc(format!("{scheme}{slashes}{after_user}"));
    let without_user = function(heap, "url.without_user", &[anonymous], |call| {
        let [] = call.arguments()?;
        parse(text(call.bound[0])?, call.heap)
    });
    let members = [
        ("user", user),
        ("without_user", without_user),
        ("hostname", getter(heap, "url.hostname", hostname)),
        ("string", getter(heap, "url.string", format!("{scheme}{slashes}{user_text}{after_user}"))),
    ];
    Ok(Struct::make(heap, "@ytt:url.value", members))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

/// The host with no port and no brackets, if it is valid.
fn hostname(host: &str) -> Option<&str> {
    let (name, port) = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']')?,
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    let valid_port = port.is_empty() || port.strip_prefix(':')?.bytes().all(|b| b.is_ascii_digit());
    (valid_port && !name.contains([' ', '\\', '^', '`', '{', '|', '}'])).then_some(name)
}

/// The user of a URL, and how the URL spells it.
fn user<'v>(credentials: &str, heap: Heap<'v>) -> Result<(Value<'v>, String), Error> {
    let parts = credentials.splitn(2, ':').map(decode).collect::<Result<Vec<_>, _>>()?;
    let text = parts.iter().map(|part| utf8_percent_encode(part, USER).to_string()).collect::<Vec<_>>().join(":");
    let part = |index: usize| parts.get(index).map_or(Value::new_none(), |part| heap.alloc(part.as_str()));
    let members = [("name", part(0)), ("password", part(1)), ("string", getter(heap, "user.string", text.as_str()))];
    Ok((Struct::make(heap, "@ytt:url.user", members), text))
}
