//! Expands a parsed template: ranges, pipes, and what counts as no value.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{
    Dialect, Hasher, MAX_OUTPUT,
    error::{Cause, Fault},
    print::{self, Escapes},
    select::Selector,
    syntax::{self, Node, Path, Pipe},
};

/// Everything but the unreserved characters of RFC 3986.
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn render(
    nodes: &[Node],
    inputs: &Value,
    dialect: Dialect,
    steps: usize,
    hasher: Hasher<'_>,
) -> Result<String, Fault> {
    // Checked first, so that `| default` cannot hide a misspelt name.
    if let Some((name, path)) = syntax::named_inputs(nodes).into_iter().find(|(name, _)| inputs.get(name).is_none()) {
        return Err(fault(path, Cause::UnknownInput(name.to_owned())));
    }
    let mut renderer = Renderer { selector: Selector::new(dialect, steps), inputs, hasher, out: String::new() };
    renderer.nodes(nodes, inputs)?;
    Ok(renderer.out)
}

struct Renderer<'a, 'h> {
    selector: Selector,
    inputs: &'a Value,
    hasher: Hasher<'h>,
    out: String,
}

/// What passes from one pipe to the next.
enum Piped<'a> {
    One(Cow<'a, Value>),
    /// Several matches. They become one text, with spaces between, unless `join` comes first.
    Several(Vec<&'a Value>),
}

impl<'a> Renderer<'a, '_> {
    fn nodes(&mut self, nodes: &'a [Node], current: &'a Value) -> Result<(), Fault> {
        for node in nodes {
            match node {
                Node::Text(text) => self.write(text).map_err(|cause| Fault::at(0, cause))?,
                Node::Range(path, body) => {
                    for element in self.select(path, current)? {
                        self.nodes(body, element)?;
                    }
                }
                Node::Print(path, pipes) => {
                    let value = self.piped(path, pipes, current)?;
                    self.text(&value).and_then(|text| self.write(&text)).map_err(|cause| fault(path, cause))?;
                }
            }
        }
        Ok(())
    }

    fn piped(&mut self, path: &'a Path, pipes: &'a [Pipe], current: &'a Value) -> Result<Cow<'a, Value>, Fault> {
        let mut value = self.value(path, current);
        for pipe in pipes {
            self.selector.spend(1).map_err(|cause| fault(path, cause))?;
            value = match (pipe, value) {
                (Pipe::Default(other), Ok(Piped::One(value))) if is_empty(&value) => self.value(other, current),
                (Pipe::Default(other), Err(fault)) if fault.cause.is_lack_of_value() => self.value(other, current),
                (Pipe::Required, Ok(Piped::One(value))) if is_empty(&value) => Err(fault(path, Cause::Required)),
                (Pipe::Default(_) | Pipe::Required, value) | (_, value @ Err(_)) => value,
                (Pipe::Join(operand) | Pipe::Htpasswd(operand), Ok(value)) => {
                    // Not a lack of the piped value, so no later `default` may make up for it.
                    let text = self.piped(operand, &[], current)?;
                    let text = self.text(&text).map_err(|cause| fault(operand, cause))?;
                    self.encode(pipe, value, &text).map_err(|cause| fault(path, cause))
                }
                (pipe, Ok(value)) => self.encode(pipe, value, "").map_err(|cause| fault(path, cause)),
            };
        }
        self.one(value?).map_err(|cause| fault(path, cause))
    }

    fn encode(&mut self, pipe: &Pipe, value: Piped<'a>, operand: &str) -> Result<Piped<'a>, Cause> {
        let mut encoded = String::new();
        match (pipe, value) {
            (Pipe::Join(_), Piped::Several(values)) => encoded = self.join(values, operand)?,
            (Pipe::Join(_), Piped::One(list)) if list.is_array() => {
                encoded = self.join(list.as_array().into_iter().flatten(), operand)?;
            }
            (Pipe::Json, value) => print::json(&*self.one(value)?, Escapes::Least, &mut encoded),
            (pipe, value) => {
                let value = self.one(value)?;
                let text = self.text(&value)?;
                match pipe {
                    Pipe::Base64 => STANDARD.encode_string(text, &mut encoded),
                    Pipe::Url => encoded.extend(utf8_percent_encode(&text, URL_ESCAPED)),
                    Pipe::Trim => encoded.push_str(text.trim()),
                    Pipe::Bcrypt => encoded = (self.hasher)(None, &text).map_err(Cause::Unhashable)?,
                    Pipe::Htpasswd(_) => encoded = self.htpasswd(operand, &text).map_err(Cause::Unhashable)?,
                    _ => encoded = text,
                }
            }
        }
        self.account(encoded.len(), encoded.len())?;
        Ok(Piped::One(owned(encoded)))
    }

    /// One line of such a file. A user's name must not be able to end the line, or to bring a hash of its own.
    fn htpasswd(&mut self, user: &str, password: &str) -> Result<String, &'static str> {
        if user.is_empty() || user.contains(|c: char| c == ':' || c.is_control()) {
            return Err("the user's name is empty, or has a colon or a line break");
        }
        Ok(format!("{user}:{}", (self.hasher)(Some(user), password)?))
    }

    fn value(&mut self, path: &'a Path, current: &'a Value) -> Result<Piped<'a>, Fault> {
        let matches = self.select(path, current)?;
        match matches[..] {
            [] if !self.selector.quirks => Err(fault(path, Cause::NoMatch)),
            [Value::Null] if self.selector.quirks && path.steps.is_empty() => {
                Ok(Piped::One(owned("<no value>".into())))
            }
            [value] => Ok(Piped::One(Cow::Borrowed(value))),
            [] => Ok(Piped::One(owned(String::new()))),
            _ if matches.contains(&&Value::Null) && !self.selector.quirks => Err(fault(path, Cause::Null)),
            _ => Ok(Piped::Several(matches)),
        }
    }

    fn one(&mut self, value: Piped<'a>) -> Result<Cow<'a, Value>, Cause> {
        match value {
            Piped::One(value) => Ok(value),
            Piped::Several(values) => self.join(values, " ").map(owned),
        }
    }

    fn join<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Result<String, Cause> {
        let mut joined = String::new();
        for (index, value) in values.into_iter().enumerate() {
            joined.extend((index > 0).then_some(separator));
            joined.push_str(&self.text(value)?);
            self.account(0, joined.len())?;
        }
        Ok(joined)
    }

    fn select(&mut self, path: &'a Path, current: &'a Value) -> Result<Vec<&'a Value>, Fault> {
        if std::ptr::eq(current, self.inputs)
            && let Some(name) = syntax::first_fields(&path.steps).into_iter().find(|name| current[name].is_null())
        {
            return Err(fault(path, Cause::AbsentInput(name.to_owned())));
        }
        self.selector.select(&path.steps, &[current]).map_err(|cause| fault(path, cause))
    }

    fn text(&mut self, value: &Value) -> Result<String, Cause> {
        if value.is_null() && !self.selector.quirks {
            return Err(Cause::Null);
        }
        let mut text = String::new();
        print::text(value, &mut text);
        self.account(text.len(), text.len())?;
        Ok(text)
    }

    fn write(&mut self, text: &str) -> Result<(), Cause> {
        self.account(0, self.out.len() + text.len())?;
        self.out.push_str(text);
        Ok(())
    }

    /// Counts `produced` bytes against the step limit, and fails if `total`, the length of the string being built, is
    /// above the output limit.
    fn account(&mut self, produced: usize, total: usize) -> Result<(), Cause> {
        if total > MAX_OUTPUT { Err(Cause::OutputTooLarge) } else { self.selector.spend_bytes(produced) }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.is_empty(),
        Value::Object(map) => map.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn owned(text: String) -> Cow<'static, Value> {
    Cow::Owned(Value::String(text))
}

fn fault(path: &Path, cause: Cause) -> Fault {
    Fault { span: path.span.clone(), cause }
}
