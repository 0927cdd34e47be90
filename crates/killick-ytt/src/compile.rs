//! Turns YAML nodes and their comments into one Starlark program.
//!
//! Each node becomes a call that builds it, and code comments go between those calls. The calls' first argument, `OUT`,
//! is the YAML being built. Each function has its own, which is how a `def` comes to return a fragment.

mod adapt;
mod edits;
mod growth;
mod lexer;
mod program;
mod text;

pub(crate) use program::Program;
use program::{Emits, Writer};

use crate::yaml::{Comment, Content, Kind, Tree};
use crate::{Error, Node};

/// The names that generated code uses. Templates may use none that starts with `PREFIX`.
pub(crate) mod names {
    pub(crate) const PREFIX: &str = "__ytt_";
    /// Starlark reserves `assert`, which is the name of a ytt module.
    pub(crate) const ASSERT: &str = "__ytt_assert";
    pub(crate) const OUT: &str = "__ytt_out";
    pub(crate) const BEGIN: &str = "__ytt_begin";
    pub(crate) const FINISH: &str = "__ytt_finish";
    pub(crate) const NODE: &str = "__ytt_node";
    pub(crate) const VALUE: &str = "__ytt_value";
    pub(crate) const TEXT_BEGIN: &str = "__ytt_text_begin";
    pub(crate) const TEXT: &str = "__ytt_text";
    pub(crate) const TEXT_END: &str = "__ytt_text_end";
    pub(crate) const LOAD: &str = "__ytt_load";
    pub(crate) const MAPPING: &str = "__ytt_mapping";
    pub(crate) const RECEIVER: &str = "__ytt_receiver";
    pub(crate) const PERCENT: &str = "__ytt_percent";
    pub(crate) const RANGE: &str = "__ytt_range";
    pub(crate) const EXTEND: &str = "__ytt_extend";
    pub(crate) const ADD: &str = "__ytt_add";
    pub(crate) const WHOLE: &str = "__ytt_whole";
}
use names::{NODE, OUT, TEXT_END, VALUE};

const BLOCK_KEYWORDS: [&str; 6] = ["if", "elif", "else", "for", "while", "def"];

pub(crate) fn compile(tree: &Tree, comments: &[Comment]) -> Result<Program, Error> {
    let mut writer = Writer::default();
    let mut comments = comments.iter().peekable();
    // For each open node: where its descendants end, its line, and what its comments said.
    let mut open: Vec<(usize, usize, Annotations<'_>)> = Vec::new();
    let mut line = 1;
    for id in 1..=tree.nodes.len() {
        while let Some((_, line, annotations)) = open.pop_if(|(end, ..)| *end <= id) {
            (0..annotations.blocks).try_for_each(|_| writer.code(line, "end"))?;
        }
        let Some(node) = tree.nodes.get(id) else { break };
        let templated = open.last().is_some_and(|(.., parent)| parent.templated);
        let mut annotations = Annotations { templated, ..Annotations::default() };
        if let Some(own) = node.line {
            line = own;
            // Comments above a line belong to its first node, and one at its end to its last.
            let is_last = tree.nodes[id + 1..].iter().find_map(|next| next.line) != Some(line);
            while let Some(comment) = comments.next_if(|comment| comment.line < line + usize::from(is_last)) {
                annotations.read(comment, line, &mut writer).map_err(|error| error.at(comment.line))?;
            }
        } else {
            line = tree.nodes[id..].iter().find_map(|next| next.line).unwrap_or(line);
        }
        write_node(tree, id, line, &annotations, &mut writer).map_err(|error| error.at(line))?;
        open.push((node.end, line, annotations));
    }
    for comment in comments {
        let mut annotations = Annotations::default();
        annotations.read(comment, 0, &mut writer).map_err(|error| error.at(comment.line))?;
        if annotations.blocks > 0 {
            return Err(Error::new("a statement with /end needs a YAML node after it").at(comment.line));
        }
    }
    writer.finish()
}

/// The ytt annotations in a node's comments, apart from plain code.
#[derive(Default)]
struct Annotations<'a> {
    value: Option<&'a str>,
    /// How many blocks, opened by `if/end`, `for/end` and the like, end after this node.
    blocks: usize,
    templated: bool,
    overrides: bool,
}

impl<'a> Annotations<'a> {
    fn read(&mut self, comment: &'a Comment, node_line: usize, writer: &mut Writer) -> Result<(), Error> {
        let Some(annotation) = comment.text.strip_prefix('@') else { return Ok(()) };
        let (name, rest) = annotation.split_once([' ', '\t']).unwrap_or((annotation, ""));
        match name {
            "" if comment.line == node_line => self.value = Some(rest),
            "template/value" => self.value = Some(rest),
            "" | "template/code" if self.blocks > 0 => {
                return Err(Error::new(
                    "a statement with /end needs a YAML node after it, and no more code; close the outer block with `end`",
                ));
            }
            "" | "template/code" => {
                let one_node = rest.trim_start().split_once("/end").filter(|(word, _)| BLOCK_KEYWORDS.contains(word));
                match one_node {
                    Some((keyword, rest)) => {
                        self.blocks += 1;
                        writer.code(comment.line, &format!("{keyword}{rest}"))?;
                    }
                    None => writer.code(comment.line, rest)?,
                }
            }
            "yaml/text-templated-strings" => self.templated = true,
            "yaml/map-key-override" => self.overrides = true,
            _ => match name.split_once('/').map(|(group, _)| group) {
                Some("overlay" | "schema" | "library" | "data" | "assert") => {
                    return Err(unsupported(&format!("the annotation @{name}")));
                }
                // Ignore other groups, as ytt does with any unknown annotation. What remains is probably a typo, such
                // as `#@value` for `#@ value`, and is an error because ignoring it would yield null.
                Some(group) if !["yaml", "template"].contains(&group) && !BLOCK_KEYWORDS.contains(&group) => {}
                _ => return Err(Error::new(format!("unknown annotation @{name}; code needs a space after #@"))),
            },
        }
        Ok(())
    }
}

pub(crate) fn unsupported(what: &str) -> Error {
    Error::new(format!("{what} is unsupported: a template is one file, with no overlays, libraries, schemas or files"))
}

fn write_node(
    tree: &Tree,
    id: usize,
    line: usize,
    annotations: &Annotations<'_>,
    writer: &mut Writer,
) -> Result<(), Error> {
    let node = &tree.nodes[id];
    let is_template = |text: &str| annotations.templated && text.contains("(@");
    let built_text = format!("{TEXT_END}({OUT})");
    let key = match &node.kind {
        Kind::Entry(Node::String(key)) if is_template(key) => {
            text::write(key, line, writer)?;
            &built_text
        }
        _ => "None",
    };
    let overrides = if annotations.overrides { "True" } else { "False" };
    writer.call(line, Emits::Yaml, NODE, &format!("{id}, {key}, {overrides}"))?;
    match (annotations.value, &node.content) {
        (Some(code), Content::Scalar { value: Node::Null, .. }) => writer.expression(line, Emits::Yaml, VALUE, code),
        (Some(_), _) => Err(Error::new("this node has both a YAML value and a computed one")),
        (None, Content::Scalar { value: Node::String(template), line }) if is_template(template) => {
            text::write(template, *line, writer)?;
            writer.call(*line, Emits::Yaml, VALUE, &built_text)
        }
        (None, _) => Ok(()),
    }
}
