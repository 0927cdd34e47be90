//! Builds YAML from the nodes that a program reaches, in the order in which it reaches them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;

use super::piece::{Entry, Piece, Precedence};
use super::tree::{Content, Kind, Tree};
use crate::{Error, Node};

/// What all builders of one file share.
pub(crate) struct Source {
    tree: Tree,
    /// The last value that was built for each anchored node.
    anchored: Mutex<HashMap<usize, Piece>>,
}

impl Source {
    pub(crate) fn new(tree: Tree) -> Arc<Self> {
        Arc::new(Self { tree, anchored: Mutex::default() })
    }

    fn anchored<T>(&self, access: impl FnOnce(&mut HashMap<usize, Piece>) -> T) -> T {
        access(&mut self.anchored.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Builds the file's documents, or the fragment that one call of a function returns.
pub(crate) struct Builder {
    source: Arc<Source>,
    /// From the root to the node that was reached last.
    open: Vec<(usize, Open)>,
}

enum Open {
    Map(IndexMap<Node, Entry>),
    Items(Vec<Piece>),
    Holder(Holder),
}

/// A document, entry or item.
struct Holder {
    key: Option<Node>,
    value: Piece,
    overrides: bool,
    /// The value's entries or items take the place of this node.
    replaced: bool,
}

impl Builder {
    pub(crate) fn new(source: Arc<Source>) -> Self {
        Self { source, open: Vec::new() }
    }

    /// Starts node `id`, which ends every open node that does not contain it. `key` replaces the key as written.
    pub(crate) fn open(&mut self, id: usize, key: Option<Node>, overrides: bool) -> Result<(), Error> {
        let source = Arc::clone(&self.source);
        let node = &source.tree.nodes[id];
        if self.open.is_empty() {
            self.open.push((node.parent, collection(&source.tree.nodes[node.parent].kind)));
        }
        while self.open.len() > 1 && self.open.last().is_some_and(|(open, _)| !source.tree.contains(*open, id)) {
            self.close()?;
        }
        let key = match (self.open.last().map(|(open, _)| &source.tree.nodes[*open].kind), &node.kind) {
            (Some(Kind::Document | Kind::Entry(_) | Kind::Merge | Kind::Item), Kind::Map | Kind::Sequence) => {
                self.open.push((id, collection(&node.kind)));
                return Ok(());
            }
            (Some(Kind::Map), Kind::Entry(written)) => key.or_else(|| Some(written.clone())),
            (Some(Kind::Map), Kind::Merge)
            | (Some(Kind::Sequence), Kind::Item)
            | (Some(Kind::Documents), Kind::Document) => None,
            _ => return Err(Error::new("this YAML has no parent here: a block holds its parent, and ends before it")),
        };
        let value = match &node.content {
            Content::Children => Node::Null.into(),
            Content::Scalar { value, .. } => value.clone().into(),
            Content::Alias(target) => self.alias(*target)?,
        };
        self.open.push((id, Open::Holder(Holder { key, value, overrides, replaced: false })));
        Ok(())
    }

    /// Gives a computed value to the node that was opened last.
    pub(crate) fn set(&mut self, value: Piece, replaced: bool) -> Result<(), Error> {
        if !replaced && matches!(value, Piece::Documents(_)) {
            return Err(Error::new("a set of documents is not a value: use `--- #@ template.replace(...)`"));
        }
        if let Some((_, Open::Holder(holder))) = self.open.last_mut() {
            (holder.value, holder.replaced) = (value, replaced);
        }
        Ok(())
    }

    /// What was built, which is null if no node was reached.
    pub(crate) fn finish(&mut self) -> Result<Piece, Error> {
        while self.open.len() > 1 {
            self.close()?;
        }
        Ok(self.open.pop().map_or_else(|| Node::Null.into(), |(id, open)| self.piece(id, open)))
    }

    /// The value last built for an anchored node or, if the program has not reached that node, its value as written.
    fn alias(&self, target: usize) -> Result<Piece, Error> {
        let built = || self.source.anchored(|anchored| anchored.get(&target).cloned());
        if built().is_none() {
            let mut builder = Self::new(Arc::clone(&self.source));
            for id in target..self.source.tree.nodes[target].end {
                builder.open(id, None, true)?;
            }
            builder.finish()?;
        }
        Ok(built().unwrap_or_else(|| Node::Null.into()))
    }

    fn piece(&self, id: usize, open: Open) -> Piece {
        match open {
            Open::Map(entries) => Piece::Map(Arc::new(entries)),
            Open::Items(items) if id == 0 => Piece::Documents(Arc::new(items)),
            Open::Items(items) => Piece::Sequence(Arc::new(items)),
            Open::Holder(holder) => holder.value,
        }
    }

    fn close(&mut self) -> Result<(), Error> {
        let Some((id, open)) = self.open.pop() else { return Ok(()) };
        let Open::Holder(holder) = open else { return self.set(self.piece(id, open), false) };
        let node = &self.source.tree.nodes[id];
        if node.anchored {
            self.source.anchored(|anchored| anchored.insert(id, holder.value.clone()));
        }
        let added = match self.open.last_mut() {
            Some((_, Open::Map(entries))) => add_entries(entries, holder),
            Some((_, Open::Items(items))) if holder.replaced => (holder.value.items().map(|more| items.extend(more)))
                .ok_or_else(|| Error::new("template.replace: an item or a document can be replaced only by a list")),
            Some((_, Open::Items(items))) => {
                items.push(holder.value);
                Ok(())
            }
            _ => Ok(()),
        };
        added.map_err(|error| error.at(node.line.unwrap_or(1)))
    }
}

fn collection(kind: &Kind) -> Open {
    if *kind == Kind::Map { Open::Map(IndexMap::new()) } else { Open::Items(Vec::new()) }
}

fn add_entries(entries: &mut IndexMap<Node, Entry>, holder: Holder) -> Result<(), Error> {
    let Holder { key, value, overrides, replaced } = holder;
    let mut precedence = overrides.then_some(Precedence::Overrides);
    let added = match key {
        _ if replaced => {
            value.entries().ok_or_else(|| Error::new("template.replace: an entry can be replaced only by a map"))?
        }
        Some(key) => vec![(key, Entry { value, precedence: Precedence::Unique })],
        None => {
            precedence = Some(Precedence::Merged);
            let maps = value.items().unwrap_or_else(|| vec![value]);
            let maps: Option<Vec<_>> = maps.iter().map(Piece::entries).collect();
            maps.ok_or_else(|| Error::new("`<<` takes a map or a list of maps"))?.concat()
        }
    };
    for (key, mut entry) in added {
        entry.precedence = precedence.unwrap_or(entry.precedence);
        match (entries.get(&key).map(|earlier| earlier.precedence), entry.precedence) {
            (None, _) => {}
            (Some(_), Precedence::Merged) => continue,
            (Some(Precedence::Merged), _) | (_, Precedence::Overrides) => drop(entries.shift_remove(&key)),
            _ => {
                let error = Error::new("a key is given twice, with no #@yaml/map-key-override on the second");
                return Err(error.quoting(key.key_text().unwrap_or_default()));
            }
        }
        entries.insert(key, entry);
    }
    Ok(())
}
