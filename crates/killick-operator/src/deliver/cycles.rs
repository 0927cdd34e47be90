//! Finds a bundle that reads its own certificates back through other owners' copies. No certificate could ever leave it.

use std::collections::VecDeque;
use std::collections::btree_map::{BTreeMap, Entry};

use killick_api::kinds::OwnerKind;
use killick_api::reasons;

use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

/// Gives those of an owner's sources that are copies, each with its owner.
pub(crate) type Writers<'a> = dyn Fn(&OwnerId) -> Vec<(Key, OwnerId)> + 'a;

/// Every owner whose copies reach `start`, each with the next on the shortest way there, and the copy which that one
/// reads. `start` is among them if it is in a cycle.
pub(super) fn upstream(start: &OwnerId, writers: &Writers<'_>) -> BTreeMap<OwnerId, (OwnerId, Key)> {
    let (mut found, mut readers) = (BTreeMap::new(), VecDeque::from([start.clone()]));
    while let Some(reader) = readers.pop_front() {
        // No owner reads its own copy, even if its spec names it.
        for (key, writer) in writers(&reader).into_iter().filter(|(_, writer)| *writer != reader) {
            if let Entry::Vacant(entry) = found.entry(writer.clone()) {
                entry.insert((reader.clone(), key));
                readers.push_back(writer);
            }
        }
    }
    found
}

/// For a bundle in a cycle: the source through which its certificates come back, and what status says.
pub(crate) fn of_bundle(bundle: &OwnerId, writers: &Writers<'_>) -> Option<(Key, Problem)> {
    OwnerKind::of_marked(&bundle.kind).filter(|kind| kind.is_bundle())?;
    let (upstream, mut way) = (upstream(bundle, writers), vec![bundle]);
    let source = loop {
        let (reader, key) = upstream.get(*way.last()?)?;
        way.push(reader);
        if reader == bundle {
            break key;
        }
    };
    let way: Vec<_> = way.iter().rev().skip(1).map(ToString::to_string).collect();
    let message = format!(
        "its source {source} is a copy of {}. In such a cycle no certificate ever leaves. Take one of these sources out",
        way.join(", which reads a copy of ")
    );
    Some((source.clone(), Problem::new(reasons::SOURCE_CYCLE, message)))
}
