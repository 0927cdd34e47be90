//! YAML that a template has built.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::node::Budget;
use crate::{Error, Node};

/// Collections that were written as YAML stay apart from computed ones, since code sees the first as fragments and the
/// second as the dicts and lists that it made. Clones are cheap.
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Data(Arc<Node>),
    Map(Arc<IndexMap<Node, Entry>>),
    Sequence(Arc<Vec<Piece>>),
    Documents(Arc<Vec<Piece>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) value: Piece,
    pub(super) precedence: Precedence,
}

/// What happens when a map has a key twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Precedence {
    /// It came through `<<`, and gives way.
    Merged,
    /// A second one is an error.
    Unique,
    /// It replaces an earlier one.
    Overrides,
}

impl From<Node> for Piece {
    fn from(node: Node) -> Self {
        Self::Data(Arc::new(node))
    }
}

impl Piece {
    /// The documents of a set; anything else is one document.
    pub(crate) fn documents(&self) -> Result<Vec<Node>, Error> {
        let mut budget = Budget::new();
        let documents = if let Self::Documents(documents) = self { documents } else { std::slice::from_ref(self) };
        documents.iter().map(|document| document.to_node(&mut budget, 0)).collect()
    }

    pub(crate) fn to_node(&self, budget: &mut Budget, depth: usize) -> Result<Node, Error> {
        budget.spend(depth, 0)?;
        Ok(match self {
            Self::Data(node) => budget.copy(node, depth)?,
            Self::Map(entries) => Node::Map(
                (entries.iter())
                    .map(|(key, entry)| Ok((budget.copy(key, depth)?, entry.value.to_node(budget, depth + 1)?)))
                    .collect::<Result<_, Error>>()?,
            ),
            Self::Sequence(items) | Self::Documents(items) => {
                Node::List(items.iter().map(|item| item.to_node(budget, depth + 1)).collect::<Result<_, _>>()?)
            }
        })
    }

    /// The entries of a map, or none for null. Those of a computed map override, since they cannot be annotated.
    pub(super) fn entries(&self) -> Option<Vec<(Node, Entry)>> {
        let computed = |value: &Node| Entry { value: value.clone().into(), precedence: Precedence::Overrides };
        match self {
            Self::Map(entries) => Some(entries.iter().map(|(key, entry)| (key.clone(), entry.clone())).collect()),
            Self::Data(node) => match &**node {
                Node::Map(entries) => Some(entries.iter().map(|(key, value)| (key.clone(), computed(value))).collect()),
                Node::Null => Some(Vec::new()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The items of a sequence or a set of documents, or none for null.
    pub(super) fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::Sequence(items) | Self::Documents(items) => Some(items.to_vec()),
            Self::Data(node) => match &**node {
                Node::List(items) => Some(items.iter().cloned().map(Self::from).collect()),
                Node::Null => Some(Vec::new()),
                _ => None,
            },
            Self::Map(_) => None,
        }
    }
}
