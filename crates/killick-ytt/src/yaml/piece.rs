//! YAML that a template has built.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::node::Budget;
use crate::{Error, Node};

/// A built value. Collections written as YAML are kept apart from computed `Data`, because template code sees the
/// former as fragments and the latter as dicts and lists. Clones are cheap.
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
    /// The entry came from a `<<` merge, and any other entry with its key wins.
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

    /// The entries of a map; null is an empty map. Entries of a computed map override earlier ones, since they cannot
    /// carry `#@yaml/map-key-override`.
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

    /// The items of a sequence or a set of documents; null is an empty sequence.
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
