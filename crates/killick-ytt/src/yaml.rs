//! YAML as ytt reads and writes it.

mod builder;
mod emit;
mod piece;
mod scalar;
mod tree;

pub(crate) use builder::{Builder, Source};
pub(crate) use emit::encode;
pub(crate) use piece::Piece;
pub(crate) use tree::{Comment, Content, Kind, Tree};

use crate::{Error, Node};

/// Reads plain YAML, in which comments mean nothing and the last of two equal keys wins.
pub(crate) fn decode(text: &str) -> Result<Vec<Node>, Error> {
    let (tree, _) = Tree::parse(text)?;
    let count = tree.nodes.len();
    let mut builder = Builder::new(Source::new(tree));
    for id in 1..count {
        builder.open(id, None, true)?;
    }
    builder.finish()?.documents()
}
