//! A parsed template.

use std::{cmp::Ordering, ops::Range};

use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Text(String),
    Print(Path, Vec<Pipe>),
    Range(Path, Vec<Node>),
}

#[derive(Clone, Debug)]
pub(crate) enum Pipe {
    Default(Path),
    Json,
    Base64,
    Url,
    Trim,
    Required,
    Join(Path),
    Bcrypt,
    Htpasswd(Path),
}

impl Pipe {
    fn operand(&self) -> Option<&Path> {
        match self {
            Self::Default(path) | Self::Join(path) | Self::Htpasswd(path) => Some(path),
            Self::Json | Self::Base64 | Self::Url | Self::Trim | Self::Required | Self::Bcrypt => None,
        }
    }
}

/// A JSONPath. Each step is applied to the matches of the step before. A path with no steps is the current value.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub steps: Vec<Step>,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Field(String),
    /// `['a.b']`: the field of that name or else, as kubectl reads it, the path `.a.b`.
    FieldOrPath(String, Vec<Step>),
    Children,
    Descend,
    Index(i64),
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        stride: usize,
    },
    Union(Vec<Vec<Step>>),
    Exists(Vec<Step>),
    Compare(Vec<Step>, Operator, Vec<Step>),
    Literal(Value),
}

/// A filter's comparison operator. `holds` tells whether it is true, given how the left side compares with the right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator {
    pub symbol: &'static str,
    pub holds: fn(Ordering) -> bool,
    pub needs_order: bool,
}

/// The inputs that a template names: the first field of each path. Paths inside a `range` are left out, since they
/// begin at the range's element.
pub(crate) fn named_inputs(nodes: &[Node]) -> Vec<(&str, &Path)> {
    let mut paths = Vec::new();
    for node in nodes {
        match node {
            Node::Text(_) => {}
            Node::Range(path, _) => paths.push(path),
            Node::Print(path, pipes) => {
                paths.push(path);
                paths.extend(pipes.iter().filter_map(Pipe::operand));
            }
        }
    }
    paths.into_iter().flat_map(|path| first_fields(&path.steps).into_iter().map(move |name| (name, path))).collect()
}

pub(crate) fn first_fields(steps: &[Step]) -> Vec<&str> {
    match steps.first() {
        Some(Step::Field(name) | Step::FieldOrPath(name, _)) => vec![name],
        Some(Step::Union(members)) => members.iter().flat_map(|member| first_fields(member)).collect(),
        _ => Vec::new(),
    }
}
