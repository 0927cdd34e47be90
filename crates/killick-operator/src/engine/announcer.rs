//! Puts the leader's [`Announcement`] together, for each renewal of the Lease.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::announcement::{Announcement, BundleState, Refusal};
use super::board::Notice;
use super::controller::Entry;
use super::replica::Replica;
use crate::model::location::Extent;
use crate::model::resource::Resource;

/// The Lease is written every 2 s, so what it lists is bounded.
const MOST_BUNDLES: usize = 200;
const MOST_REFUSALS: usize = 50;
/// Each also costs the next leader a list. The largest are kept.
const MOST_SEALS: usize = 8;
const DIGEST_DIGITS: usize = 16;
/// Half of Kubernetes' limit on annotations. Above that limit the Lease could not be renewed.
const LONGEST: usize = 128 << 10;

pub(crate) struct Announcer {
    replica: Arc<Replica>,
    /// The parts that never change.
    fixed: Announcement,
    /// The path of each watch that a kind depends on, and what to announce while it is refused.
    needs: Vec<(String, Refusal)>,
}

impl Announcer {
    pub(crate) fn new(replica: Arc<Replica>, entries: &[Entry]) -> Self {
        let mut needs = Vec::new();
        for (entry, extent) in
            entries.iter().flat_map(|entry| replica.settings.extents().into_iter().map(move |it| (entry, it)))
        {
            let data = entry.watches.iter().map(|kind| Resource::new("v1", kind.plural()));
            let namespaces = entry.kind.row().fans_out.then_some(Resource::NAMESPACES);
            let namespace = if let Extent::Namespace(name) = &extent { Some(name.to_string()) } else { None };
            for resource in data.chain(namespaces).chain([Resource::of(entry.kind)]) {
                let request = format!("list and watch {}", resource.plural);
                needs.push((
                    resource.collection(&extent),
                    Refusal { kind: entry.kind.marked(), namespace: namespace.clone(), request },
                ));
            }
        }
        let fixed = Announcement {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            kinds: entries.iter().map(|entry| entry.kind.marked()).collect(),
            settings: replica.settings.published(),
            ..Announcement::default()
        };
        Self { replica, fixed, needs }
    }

    /// `left` is what the last holder had announced, when this replica takes the Lease.
    pub(crate) fn text(&self, holder: &str, left: Option<&str>) -> Option<String> {
        if let Some(left) = left {
            *self.replica.inherited_seals.lock() = serde_json::from_str::<Announcement>(left).unwrap_or_default().seals;
        }
        let paths = self.replica.health.refused();
        let mut refused: BTreeSet<_> =
            self.needs.iter().filter(|(path, _)| paths.contains(path)).map(|(_, it)| it.clone()).collect();
        let (mut bundles, mut restarts, mut seals) = (BTreeMap::new(), None, BTreeSet::new());
        for notice in self.replica.board.notices() {
            match &*notice {
                Notice::Refusal(refusal) => drop(refused.insert(refusal.clone())),
                Notice::Seal(seal) => drop(seals.insert(seal.clone())),
                Notice::Restarts(standings) => restarts = Some(standings.clone()),
                Notice::Bundle(owner, BundleState { digest, stopped }) => {
                    bundles.insert(
                        owner.clone(),
                        BundleState { digest: format!("{digest:.DIGEST_DIGITS$}"), stopped: *stopped },
                    );
                }
            }
        }
        let announcement = Announcement {
            holder: holder.to_owned(),
            refused: refused.into_iter().take(MOST_REFUSALS).collect(),
            bundles: bundles.into_iter().take(MOST_BUNDLES).collect(),
            restarts,
            seals: seals.into_iter().rev().take(MOST_SEALS).collect(),
            ..self.fixed.clone()
        };
        Some(json!(announcement).to_string()).filter(|text| text.len() <= LONGEST)
    }
}
