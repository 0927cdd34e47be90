//! What is particular to a template that reads and builds Secrets.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Error;
use crate::node::{Map, Node};
use crate::yaml::{Content, Kind, Tree};

/// The maps of a Secret whose keys and values are text.
const TEXT_MAPS: [&[&str]; 5] =
    [&["stringData"], &["data"], &["metadata"], &["metadata", "labels"], &["metadata", "annotations"]];

/// The plain scalars of a template that would reach a Secret as other text than was written: `0123` as `83`.
pub(crate) struct Respellings {
    /// By an entry's key, and by its value unless the key is at fault.
    entries: HashMap<(Node, Option<Node>), Error>,
    /// The first that stands where a Secret has text, whatever the code around it does.
    in_place: Option<Error>,
}

impl Respellings {
    pub(crate) fn of(tree: &Tree) -> Self {
        let (mut entries, mut in_place) = (HashMap::new(), None);
        let is_in_place = |id: usize| {
            // Not under `data`, which is also a likely name in a fragment that is to be encoded.
            path_to(tree, tree.nodes[id].parent).is_some_and(|path| path != ["data"] && TEXT_MAPS.contains(&&path[..]))
        };
        let entry = |id: usize| match (&tree.nodes[id].kind, &tree.nodes[id].content) {
            (Kind::Entry(key), Content::Scalar { value, .. }) if is_in_place(id) => Some((key, value)),
            _ => None,
        };
        let written_in_place: HashSet<_> = (0..tree.nodes.len()).filter_map(entry).collect();
        for scalar in &tree.respelt {
            let node = &tree.nodes[scalar.id];
            let value = match (&node.content, scalar.is_key) {
                (Content::Scalar { value, .. }, false) => Some(value.clone()),
                _ => None,
            };
            let Kind::Entry(key) = &node.kind else { continue };
            let error =
                Error::new(format!("YAML reads {} as {}; quote it", scalar.written, scalar.read)).at(scalar.line);
            if is_in_place(scalar.id) {
                in_place.get_or_insert_with(|| error.clone());
            } else if value.as_ref().is_some_and(|value| written_in_place.contains(&(key, value))) {
                // The Secret has that entry from elsewhere.
                continue;
            }
            entries.entry((key.clone(), value)).or_insert(error);
        }
        Self { entries, in_place }
    }

    pub(crate) fn refuse_in_place(self) -> Result<(), Error> {
        self.in_place.map_or(Ok(()), Err)
    }

    /// Refuses a document that has one of them as text. That also finds those of a function, an alias or a merge.
    pub(crate) fn refuse_in(&self, document: &Node) -> Result<(), Error> {
        let maps =
            TEXT_MAPS.iter().filter_map(|path| map(path.iter().try_fold(document, |node, name| field(node, name))?));
        let found = maps.flatten().filter(|_| !self.entries.is_empty()).find_map(|(key, value)| {
            self.entries.get(&(key.clone(), None)).or_else(|| self.entries.get(&(key.clone(), Some(value.clone()))))
        });
        found.cloned().map_or(Ok(()), Err)
    }
}

/// The keys that lead from its document to the map `id`, if only maps do.
fn path_to(tree: &Tree, id: usize) -> Option<Vec<&str>> {
    let holder = &tree.nodes[tree.nodes[id].parent];
    match &holder.kind {
        Kind::Document => Some(Vec::new()),
        Kind::Entry(Node::String(key)) => Some([path_to(tree, holder.parent)?, vec![key]].concat()),
        _ => None,
    }
}

/// If `value` is a Secret, gives it each key in `data`, and each that is UTF-8 in `stringData` too.
pub(crate) fn complete(value: &mut Node) {
    let is = |name, text: &str| matches!(field(value, name), Some(Node::String(it)) if it == text);
    if !is("apiVersion", "v1") || !is("kind", "Secret") {
        return;
    }
    let texts = |name| {
        let entries = field(value, name).and_then(map).into_iter().flatten();
        entries.filter_map(|(key, value)| if let Node::String(text) = value { Some((key.clone(), text)) } else { None })
    };
    let decode = |text: &str| String::from_utf8(LIKE_GO.decode(text.replace(['\r', '\n'], "")).ok()?).ok();
    let mut plain: Map = texts("data").filter_map(|(key, text)| Some((key, Node::String(decode(text)?)))).collect();
    plain.extend(texts("stringData").map(|(key, text)| (key, Node::String(text.clone()))));
    let encoded = texts("stringData").map(|(key, text)| (key, Node::String(BASE64_STANDARD.encode(text)))).collect();
    let fields = [("data", encoded), ("stringData", plain)];
    value.merge(Node::Map(fields.map(|(name, map)| (Node::String(name.into()), Node::Map(map))).into()));
}

/// The API server ignores the spare bits of the last character.
const LIKE_GO: base64::engine::GeneralPurpose = base64::engine::GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    base64::engine::GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    map(node)?.get(&Node::String(name.to_owned()))
}

fn map(node: &Node) -> Option<&Map> {
    if let Node::Map(entries) = node { Some(entries) } else { None }
}
