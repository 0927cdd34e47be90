//! Parses YAML and JSON into a tree that keeps line numbers. An alias shares its anchor's node, so a file whose aliases
//! would expand without bound ("billion laughs") is refused before anything is expanded.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use killick_api::Step;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, StrInput, Tag};

use super::scalar;

/// The largest file, also once its aliases are expanded.
pub(super) const MAX_BYTES: usize = 64 << 20;
pub(super) const SLASHES: &str = "// starts no comment in YAML or JSON; remove it";
const MAX_DEPTH: usize = 100;
/// A value takes some 200 bytes in the tree, however short it is in the file. Only a List comes near this limit.
const MAX_VALUES: usize = 4_000_000;
/// Added to the size of every node, so that aliases of empty nodes also count towards `MAX_BYTES`.
const NODE_BYTES: usize = 16;

/// A line and what is wrong there.
type Error = (usize, String);

#[derive(Debug)]
pub(super) struct Node {
    line: usize,
    /// The size with all aliases expanded.
    bytes: usize,
    /// How many values it has with all aliases expanded, itself included.
    pub(super) values: usize,
    /// The depth of nested lists and maps in this node, which is 0 for a scalar.
    height: u8,
    style: Option<ScalarStyle>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Scalar(Value),
    /// An unquoted `<<`.
    Merge,
    List(Box<[Arc<Node>]>),
    /// Sorted by key. A `BTreeMap` would take room for eleven entries at the least.
    Map(Box<[(String, Entry)]>),
}

#[derive(Debug)]
struct Entry {
    line: usize,
    merged: bool,
    value: Arc<Node>,
}

/// Hands each document that is not empty to `each`, and keeps none.
pub(super) fn parse(text: &str, each: &mut dyn FnMut(Arc<Node>)) -> Result<(), Error> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let (mut lines_before, mut bytes) = (0, text.len());
    for part in split_json(text).unwrap_or_else(|| vec![text]) {
        let parser = Parser::new_from_str_with_options(part, options.clone());
        let mut reader = Reader { parser, lines_before, anchors: HashMap::new(), bytes: &mut bytes, values: 0 };
        while let Some((event, line)) = reader.next()? {
            if event.is_node() {
                let document = reader.node(event, line, 0)?;
                (reader.anchors, reader.values) = (HashMap::new(), 0);
                if !matches!(document.content, Content::Scalar(Value::Null)) {
                    each(document);
                }
            }
        }
        lines_before += part.matches('\n').count();
    }
    Ok(())
}

/// Splits concatenated JSON objects, as `jq` prints them. Together they are not valid YAML, but each alone is.
fn split_json(text: &str) -> Option<Vec<&str>> {
    text.trim_start().strip_prefix('{')?;
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(value) = stream.next() {
        value.ok()?;
        parts.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(parts)
}

impl Node {
    pub(super) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Merge => "<<".into(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(entries) => entries.iter().map(|(key, entry)| (key, entry.value.to_value())).collect(),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        match &self.content {
            Content::Map(entries) => find(entries, key).map(|entry| &*entry.value),
            _ => None,
        }
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// Null counts as an empty list.
    pub(super) fn items(&self) -> Option<&[Arc<Node>]> {
        match &self.content {
            Content::List(items) => Some(items),
            Content::Scalar(Value::Null) => Some(&[]),
            _ => None,
        }
    }

    pub(super) fn line_of(&self, path: &[Step], line_of_text: Option<usize>) -> usize {
        let (mut line, mut node) = (self.line, self);
        for step in path {
            let inner = match (step, &node.content) {
                (Step::Field(key), Content::Map(entries)) => {
                    find(entries, key).map(|entry| (entry.line, &*entry.value))
                }
                (Step::Index(index), Content::List(items)) => items.get(*index).map(|item| (item.line, &**item)),
                _ => None,
            };
            let Some(inner) = inner else { break };
            (line, node) = inner;
        }
        // Only a `|` block keeps its text line for line, so only there can `line_of_text` be added.
        line + line_of_text.filter(|_| node.style == Some(ScalarStyle::Literal)).unwrap_or(0)
    }

    fn new(line: usize, style: Option<ScalarStyle>, content: Content) -> Self {
        let (mut bytes, mut values, mut height) = (NODE_BYTES, 1, 0);
        let mut add = |key: &str, inner: &Node| {
            (bytes, values, height) =
                (bytes + key.len() + inner.bytes, values + inner.values, height.max(inner.height));
        };
        match &content {
            Content::Scalar(Value::String(text)) => bytes += text.len(),
            Content::Scalar(_) | Content::Merge => {}
            Content::List(items) => items.iter().for_each(|item| add("", item)),
            Content::Map(entries) => entries.iter().for_each(|(key, entry)| add(key, &entry.value)),
        }
        height += u8::from(matches!(content, Content::List(_) | Content::Map(_)));
        Self { line, bytes, values, height, style, content }
    }
}

fn find<'a>(entries: &'a [(String, Entry)], key: &str) -> Option<&'a Entry> {
    entries.binary_search_by_key(&key, |(key, _)| key).ok().map(|position| &entries[position].1)
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    lines_before: usize,
    anchors: HashMap<usize, Arc<Node>>,
    /// The size of the file, and of what its aliases so far expand to.
    bytes: &'a mut usize,
    /// How many values the current document has had so far.
    values: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Option<(Event<'a>, usize)>, Error> {
        match self.parser.next().transpose() {
            Ok(next) => Ok(next.map(|(event, span)| (event, self.lines_before + span.start.line()))),
            // The parser looks ahead, so it can hit its own, higher limit on depth before `MAX_DEPTH` is checked.
            Err(error) if *error.kind() == ErrorKind::RecursionLimitExceeded => {
                Err(too_deep(self.lines_before + error.marker().line()))
            }
            Err(error) => Err((self.lines_before + error.marker().line(), format!("bad YAML: {}", error.info()))),
        }
    }

    /// The next node of a collection, or None at its end.
    fn inner(&mut self, depth: usize) -> Result<Option<(Arc<Node>, usize)>, Error> {
        match self.next()? {
            Some((event, line)) if event.is_node() => Ok(Some((self.node(event, line, depth + 1)?, line))),
            _ => Ok(None),
        }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Arc<Node>, Error> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err((line, "this document has more than the limit of 4 million values".into()));
        }
        let (anchor, style) = (event.anchor_id(), event.scalar().map(|(_, style)| style));
        let content = match event {
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or((line, "this alias is inside its own anchor".into()))?;
                *self.bytes += node.bytes;
                if *self.bytes > MAX_BYTES {
                    return Err((line, "aliases expand this file past the limit of 64 MiB".into()));
                }
                return if depth + usize::from(node.height) > MAX_DEPTH {
                    Err(too_deep(line))
                } else {
                    Ok(node.clone())
                };
            }
            Event::Scalar(text, style, _, tag) => {
                resolve(&text, style, tag.as_deref()).map_err(|message| (line, message.into()))?
            }
            _ if depth >= MAX_DEPTH => return Err(too_deep(line)),
            Event::SequenceStart(..) => {
                let items = std::iter::from_fn(|| self.inner(depth).transpose());
                Content::List(items.map(|item| Ok(item?.0)).collect::<Result<_, Error>>()?)
            }
            _ => Content::Map(self.map(depth)?.into_iter().collect()),
        };
        let node = Arc::new(Node::new(line, style, content));
        self.anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        Ok(node)
    }

    fn map(&mut self, depth: usize) -> Result<BTreeMap<String, Entry>, Error> {
        let mut entries = BTreeMap::new();
        while let Some((key, line)) = self.inner(depth)? {
            // A key is not kept as a node.
            self.values -= 1;
            let Some((value, _)) = self.inner(depth)? else { break };
            let key = match &key.content {
                Content::Merge => {
                    merge(&mut entries, &value).ok_or((line, "<< takes a map or a list of maps".into()))?;
                    continue;
                }
                // YAML reads a `//` comment in JSON as the start of the next key, which would silently hide that field.
                Content::Scalar(Value::String(text))
                    if key.style == Some(ScalarStyle::Plain) && text.starts_with("//") && text.ends_with('"') =>
                {
                    return Err((line, format!("bad YAML: {SLASHES}")));
                }
                Content::Scalar(Value::String(text)) => text.clone(),
                Content::Scalar(value) if !value.is_null() => value.to_string(),
                Content::Map(_) => return Err((line, "a map cannot be a key; is this {{ }} of a template?".into())),
                _ => return Err((line, "a key must be text".into())),
            };
            if let Some(Entry { line: first, merged: false, .. }) = entries.get(&key) {
                let hint = if depth == 0 { "; is a --- missing between two objects?" } else { "" };
                return Err((line, format!("the key {key:?} is already set on line {first}{hint}")));
            }
            entries.insert(key, Entry { line, merged: false, value });
        }
        Ok(entries)
    }
}

fn too_deep(line: usize) -> Error {
    (line, format!("nested deeper than the limit of {MAX_DEPTH} levels"))
}

/// As in kubectl, a merge replaces keys that stand before it, and the first map of a list wins.
fn merge(entries: &mut BTreeMap<String, Entry>, from: &Arc<Node>) -> Option<()> {
    let maps = if let Content::List(maps) = &from.content { &maps[..] } else { std::slice::from_ref(from) };
    for map in maps.iter().rev() {
        let Content::Map(more) = &map.content else { return None };
        for (key, Entry { line, value, .. }) in more {
            entries.insert(key.clone(), Entry { line: *line, merged: true, value: value.clone() });
        }
    }
    Some(())
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Content, &'static str> {
    let plain = style == ScalarStyle::Plain && tag.is_none();
    let value = match tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")).as_deref() {
        None if plain && text == "<<" => return Ok(Content::Merge),
        Some("binary") => {
            let bytes = killick_api::syntax::decode_base64(&text.split_whitespace().collect::<String>());
            bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or("!!binary must be base64 of text")?.into()
        }
        kind if plain || matches!(kind, Some("int" | "float" | "bool" | "null")) => {
            scalar::resolve(text).ok_or("Kubernetes has no infinity or not-a-number; quote it")?
        }
        _ => text.into(),
    };
    Ok(Content::Scalar(value))
}
