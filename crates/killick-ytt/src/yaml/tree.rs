//! The nodes of a YAML file, with their lines, and its comments.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Scanner, StrInput, StructureStyle, Tag, TokenType};

use super::scalar;
use crate::node::too_deep;
use crate::{Error, MAX_DEPTH, Node};

/// The nodes in the order of the file, so that a node's descendants follow it. Node 0 is the set of documents.
pub(crate) struct Tree {
    pub(crate) nodes: Vec<TreeNode>,
    /// The node whose value each anchor names.
    pub(super) anchors: HashMap<usize, usize>,
    /// The plain scalars whose value, turned into text again, is not what was written.
    pub(crate) respelt: Vec<Respelt>,
}

pub(crate) struct TreeNode {
    pub(crate) kind: Kind,
    pub(crate) content: Content,
    /// Comments attach only to nodes that have a line: entries, items, and documents that start with `---`.
    pub(crate) line: Option<usize>,
    pub(crate) parent: usize,
    pub(super) anchored: bool,
    /// One past the last descendant.
    pub(crate) end: usize,
}

#[derive(PartialEq)]
pub(crate) enum Kind {
    Documents,
    Map,
    Sequence,
    Document,
    Entry(Node),
    /// The entry `<<`.
    Merge,
    Item,
}

pub(crate) enum Content {
    /// The nodes that follow.
    Children,
    Scalar {
        value: Node,
        line: usize,
    },
    /// The value of an earlier node.
    Alias(usize),
}

/// A plain scalar such as `0123`, `off` or `2.10`.
pub(crate) struct Respelt {
    /// The node whose key or value it is.
    pub(crate) id: usize,
    pub(crate) is_key: bool,
    pub(crate) line: usize,
    pub(crate) written: String,
    pub(crate) read: String,
}

pub(crate) struct Comment {
    pub(crate) line: usize,
    /// What follows the `#`.
    pub(crate) text: String,
}

impl Tree {
    pub(crate) fn parse(text: &str) -> Result<(Self, Vec<Comment>), Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Scan the tokens first, for the lines of comments and of each item's `-`. The parser's events do not locate
        // the dash, and give comments in no fixed order.
        let (mut comments, mut dashes) = (Vec::new(), Vec::new());
        for token in Scanner::new(StrInput::new(text)) {
            let (span, token) = token.map_err(invalid)?.into_parts();
            match token {
                TokenType::BlockEntry => dashes.push(span.start.line()),
                TokenType::Comment(text) => {
                    comments.push(Comment { line: span.start.line(), text: text.text().into() });
                }
                _ => {}
            }
        }
        comments.sort_by_key(|comment| comment.line);
        dashes.reverse();

        let tree = Self { nodes: Vec::new(), anchors: HashMap::new(), respelt: Vec::new() };
        let mut reader = Reader { tree, open: Vec::new(), dashes, scalars: HashMap::new() };
        reader.push(Kind::Documents, None, false);
        for event in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false }) {
            let (event, span) = event.map_err(invalid)?;
            reader.read(event, span.start.line()).map_err(|error| error.at(span.start.line()))?;
        }
        reader.pop();
        Ok((reader.tree, comments))
    }

    pub(super) fn contains(&self, ancestor: usize, id: usize) -> bool {
        ancestor < id && id < self.nodes[ancestor].end
    }
}

fn invalid(error: ScanError) -> Error {
    Error::new(format!("invalid YAML: {}", error.info())).at(error.marker().line())
}

struct Reader {
    tree: Tree,
    /// Each open node, and whether it is a sequence whose items have dashes.
    open: Vec<(usize, bool)>,
    /// The lines of the dashes still to come, last first.
    dashes: Vec<usize>,
    /// Anchored scalars, which may be keys or be used as keys.
    scalars: HashMap<usize, Node>,
}

impl Reader {
    fn read(&mut self, event: Event<'_>, line: usize) -> Result<(), Error> {
        match event {
            Event::DocumentStart(explicit, _) => self.push(Kind::Document, explicit.then_some(line), false),
            Event::MappingEnd | Event::SequenceEnd => {
                self.pop();
                self.pop();
            }
            Event::Scalar(text, style, anchor, tag) => {
                let value = resolve(&text, style, tag.as_deref())?;
                if anchor != 0 {
                    self.scalars.insert(anchor, value.clone());
                }
                let is_key = self.wants_key();
                if let Some(read) = value.key_text().ok().filter(|_| tag.is_none() && !matches!(value, Node::String(_)))
                    && read != *text
                {
                    let id = if is_key { self.tree.nodes.len() } else { self.top().0 };
                    self.tree.respelt.push(Respelt { id, is_key, line, written: text.to_string(), read });
                }
                if is_key {
                    let merge = style == ScalarStyle::Plain && text == "<<";
                    self.push(if merge { Kind::Merge } else { Kind::Entry(value) }, Some(line), false);
                } else {
                    self.hold(Content::Scalar { value, line }, anchor, line);
                    self.pop();
                }
            }
            Event::Alias(anchor) if self.wants_key() => {
                let key = self.scalars.get(&anchor).ok_or_else(complex_key)?;
                self.push(Kind::Entry(key.clone()), Some(line), false);
            }
            Event::Alias(anchor) => {
                let content = match (self.tree.anchors.get(&anchor), self.scalars.get(&anchor)) {
                    (Some(&id), _) if self.open.iter().all(|open| open.0 != id) => Content::Alias(id),
                    (None, Some(key)) => Content::Scalar { value: key.clone(), line },
                    _ => return Err(Error::new("an alias is inside the value that it names")),
                };
                self.hold(content, 0, line);
                self.pop();
            }
            Event::MappingStart(_, anchor, _) => self.start(Kind::Map, anchor, line, false)?,
            Event::SequenceStart(style, anchor, _) => {
                self.start(Kind::Sequence, anchor, line, style == StructureStyle::Block)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, kind: Kind, anchor: usize, line: usize, dashed: bool) -> Result<(), Error> {
        if self.wants_key() {
            return Err(complex_key());
        }
        self.hold(Content::Children, anchor, line);
        self.push(kind, None, dashed);
        if self.open.len() / 2 > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    /// Gives its content to the open document or entry, or to a new item of the open sequence.
    fn hold(&mut self, content: Content, anchor: usize, line: usize) {
        let (id, dashed) = self.top();
        if self.tree.nodes[id].kind == Kind::Sequence {
            let dash = if dashed { self.dashes.pop() } else { None };
            self.push(Kind::Item, dash.or(Some(line)), false);
        }
        let (id, _) = self.top();
        self.tree.nodes[id].content = content;
        if anchor != 0 {
            self.tree.nodes[id].anchored = true;
            self.tree.anchors.insert(anchor, id);
        }
    }

    fn wants_key(&self) -> bool {
        self.tree.nodes[self.top().0].kind == Kind::Map
    }

    fn top(&self) -> (usize, bool) {
        self.open.last().copied().unwrap_or_default()
    }

    fn push(&mut self, kind: Kind, line: Option<usize>, dashed: bool) {
        let parent = self.top().0;
        self.open.push((self.tree.nodes.len(), dashed));
        self.tree.nodes.push(TreeNode { kind, content: Content::Children, line, parent, anchored: false, end: 0 });
    }

    fn pop(&mut self) {
        if let Some((id, _)) = self.open.pop() {
            self.tree.nodes[id].end = self.tree.nodes.len();
        }
    }
}

fn complex_key() -> Error {
    Error::new("a key must be a scalar")
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Node, Error> {
    match tag {
        Some(tag) => scalar::resolve_tagged(text, tag.core_suffix().unwrap_or(tag.suffix())),
        None if style == ScalarStyle::Plain => Ok(scalar::resolve(text)),
        None => Ok(Node::String(text.to_owned())),
    }
}
