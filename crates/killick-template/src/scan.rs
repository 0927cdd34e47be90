//! Divides a template into text and expressions, and pairs each `range` with its `end`.

use std::mem;

use crate::{
    MAX_NESTING, MAX_STEPS,
    error::{Cause, Fault},
    expression::{Action, Grammar, Parser},
    syntax::{Node, Path},
};

pub(crate) fn native(source: &str) -> Result<Vec<Node>, Fault> {
    let mut tree = Tree::default();
    let (mut text_start, mut position, mut wasted) = (0, 0, 0);
    while let Some(open) = source[position..].find(['$', '{']).map(|offset| position + offset) {
        position = open + 1;
        let (inside, closer) = match &source.as_bytes()[open..] {
            [b'$', b'(', ..] => (open + 2, ')'),
            [b'{', ..] if !source[..open].ends_with('{') => (open + 1, '}'),
            _ => continue,
        };
        let Some(certainty) = certainty(&source[inside..], closer, tree.open.last().map(|range| range.closer)) else {
            continue;
        };
        let mut parser = Parser::new(source, inside, Grammar::Native);
        match parser.action(closer) {
            Ok(action) => {
                tree.text(&source[text_start..open]);
                tree.action(action, closer, open)?;
                (text_start, position) = (parser.position(), parser.position());
            }
            Err(fault) if certainty == Certainty::Expression => return Err(fault),
            // After a failed parse, the scan tries each later `$(` or `{` in the same text. Limit the bytes read by
            // failed parses, or that would take quadratic time.
            Err(_) if wasted > MAX_STEPS => return Err(Fault::at(open, Cause::TooManySteps)),
            Err(_) => wasted += parser.position() - inside,
        }
    }
    tree.text(&source[text_start..]);
    tree.finish()
}

#[derive(PartialEq)]
enum Certainty {
    /// A mistake in it is an error.
    Expression,
    /// It is text unless it parses: `$("$SHELL" -c true)`, or a style sheet's `{ .title {`.
    Perhaps,
}

/// Whether the text after `$(` or `{` is an expression, or `None` if it is plain text. `range` is the closing bracket,
/// `)` or `}`, with which the innermost open range was written.
fn certainty(after_opener: &str, closer: char, range: Option<char>) -> Option<Certainty> {
    let inside = after_opener.trim_start_matches(' ');
    let is_parenthesis = closer == ')';
    // Between `{range}` and `{end}`, braces take kubectl's full syntax, such as `{@}` and `{"\n"}`. Elsewhere they must
    // start with a path, so that JSON stays text.
    let has_full_syntax = is_parenthesis || range == Some('}');
    let after = |word| inside.strip_prefix(word).map(|rest: &str| rest.trim_start_matches(' '));
    if starts_path(inside) || after("range").is_some_and(starts_path) {
        let is_spaced_brace = !is_parenthesis && inside.len() < after_opener.len();
        return Some(if is_spaced_brace { Certainty::Perhaps } else { Certainty::Expression });
    }
    if !has_full_syntax {
        return None;
    }
    let inside = inside.strip_prefix('$').filter(|rest| rest.starts_with('[')).unwrap_or(inside);
    let starts_at_element = |text: &str| text.starts_with(['@', '[']);
    if after("end").is_some_and(|rest| rest.starts_with(closer))
        || inside.starts_with("['")
        || inside.starts_with("[\"")
    {
        return Some(Certainty::Expression);
    }
    if after("range").is_some_and(starts_at_element) || (range.is_some() && inside.starts_with('@')) {
        return Some(Certainty::Expression);
    }
    (inside.starts_with(['"', '\'']) || (range.is_some() && starts_at_element(inside))).then_some(Certainty::Perhaps)
}

/// `.name`, but not `./script`, `. file` or `...`.
fn starts_path(text: &str) -> bool {
    let text = text.strip_prefix(['$', '@']).unwrap_or(text);
    let name = text.strip_prefix("..").or_else(|| text.strip_prefix('.'));
    name.is_some_and(|name| name.starts_with(|c: char| c.is_alphanumeric() || "_*[\\".contains(c)))
}

/// Reads a value as secretgen-controller does: each balanced `$( )` becomes `{ }`, and every brace opens an expression.
pub(crate) fn kubectl(source: &str) -> Result<Vec<Node>, Fault> {
    let (braced, removed) = with_braces(source);
    let original = |offset: usize| offset + removed.partition_point(|&opener| opener < offset);
    let mut tree = Tree::default();
    let mut position = 0;
    while let Some(open) = braced[position..].find('{').map(|offset| position + offset) {
        tree.text(&braced[position..open]);
        let mut parser = Parser::new(&braced, open + 1, Grammar::Kubectl);
        let mut action = parser.action('}')?;
        if let Action::Print(path, _) | Action::Range(path) = &mut action {
            path.span = original(path.span.start)..original(path.span.end);
        }
        tree.action(action, '}', original(open))?;
        position = parser.position();
    }
    tree.text(&braced[position..]);
    tree.finish()
}

/// Replaces each balanced `$( )` with `{ }`. Also returns the offsets in the result at which `$(` became `{`, so that
/// an error can point into the original source.
fn with_braces(source: &str) -> (String, Vec<usize>) {
    let mut replaced = vec![false; source.len() + 1];
    let mut open = Vec::new();
    for (offset, parenthesis) in source.match_indices(['(', ')']) {
        if parenthesis == "(" {
            open.push(offset);
        } else if let Some(opener) = open.pop().filter(|&opener| source[..opener].ends_with('$')) {
            (replaced[opener], replaced[offset]) = (true, true);
        }
    }
    let (mut braced, mut removed) = (String::with_capacity(source.len()), Vec::new());
    for (offset, c) in source.char_indices() {
        match c {
            '(' if replaced[offset] => {
                braced.pop();
                removed.push(braced.len());
                braced.push('{');
            }
            ')' if replaced[offset] => braced.push('}'),
            c => braced.push(c),
        }
    }
    (braced, removed)
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    open: Vec<OpenRange>,
}

struct OpenRange {
    path: Path,
    closer: char,
    before: Vec<Node>,
}

impl Tree {
    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.nodes.push(Node::Text(text.to_owned()));
        }
    }

    fn action(&mut self, action: Action, closer: char, offset: usize) -> Result<(), Fault> {
        match action {
            Action::Print(path, pipes) => self.nodes.push(Node::Print(path, pipes)),
            Action::Range(_) if self.open.len() == MAX_NESTING => return Err(Fault::at(offset, Cause::TooDeep)),
            Action::Range(path) => self.open.push(OpenRange { path, closer, before: mem::take(&mut self.nodes) }),
            Action::End => {
                let range = self.open.pop().ok_or(Fault::at(offset, Cause::EndWithoutRange))?;
                let body = mem::replace(&mut self.nodes, range.before);
                self.nodes.push(Node::Range(range.path, body));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Node>, Fault> {
        match self.open.pop() {
            Some(range) => Err(Fault { span: range.path.span, cause: Cause::RangeWithoutEnd }),
            None => Ok(self.nodes),
        }
    }
}
