//! Expands a parsed template: ranges, pipes, and what counts as no value.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{
    Dialect, MAX_OUTPUT,
    error::{Cause, Fault},
    print::{self, Escapes},
    select::Selector,
    syntax::{self, Node, Path, Pipe},
};

/// Everything but the unreserved characters of RFC 3986.
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn render(nodes: &[Node], inputs: &Value, dialect: Dialect, steps: usize) -> Result<String, Fault> {
    // Checked first, so that `| default` cannot hide a misspelt name.
    if let Some((name, path)) = syntax::named_inputs(nodes).into_iter().find(|(name, _)| inputs.get(name).is_none()) {
        return Err(fault(path, Cause::UnknownInput(name.to_owned())));
    }
    let mut renderer = Renderer { selector: Selector::new(dialect, steps), inputs, out: String::new() };
    renderer.nodes(nodes, inputs)?;
    Ok(renderer.out)
}

struct Renderer<'a> {
    selector: Selector,
    inputs: &'a Value,
    out: String,
}

impl<'a> Renderer<'a> {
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
                (Pipe::Default(other), Ok(value)) if is_empty(&value) => self.value(other, current),
                (Pipe::Default(other), Err(fault)) if fault.cause.is_lack_of_value() => self.value(other, current),
                (Pipe::Default(_), value) | (_, value @ Err(_)) => value,
                (pipe, Ok(value)) => self.encode(pipe, &value).map(owned).map_err(|cause| fault(path, cause)),
            };
        }
        value
    }

    fn encode(&mut self, pipe: &Pipe, value: &Value) -> Result<String, Cause> {
        let mut encoded = String::new();
        match pipe {
            Pipe::Base64 => STANDARD.encode_string(self.text(value)?, &mut encoded),
            Pipe::Url => encoded.extend(utf8_percent_encode(&self.text(value)?, URL_ESCAPED)),
            _ => print::json(value, Escapes::Least, &mut encoded),
        }
        self.account(encoded.len(), encoded.len())?;
        Ok(encoded)
    }

    /// The one match, or the texts of several joined with spaces.
    fn value(&mut self, path: &'a Path, current: &'a Value) -> Result<Cow<'a, Value>, Fault> {
        let matches = self.select(path, current)?;
        match matches[..] {
            [] if !self.selector.quirks => Err(fault(path, Cause::NoMatch)),
            [Value::Null] if self.selector.quirks && path.steps.is_empty() => Ok(owned("<no value>".into())),
            [value] => Ok(Cow::Borrowed(value)),
            _ => self.join(&matches).map(owned).map_err(|cause| fault(path, cause)),
        }
    }

    fn join(&mut self, values: &[&Value]) -> Result<String, Cause> {
        let mut joined = String::new();
        for (index, value) in values.iter().enumerate() {
            joined.extend((index > 0).then_some(' '));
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
