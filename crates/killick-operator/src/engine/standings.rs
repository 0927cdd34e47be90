//! What the leader says on its Lease of the workloads that it restarts.
//!
//! Only the leader has the key to a workload's record, so only it can tell whether the workload is current. Every user may
//! be able to read the Lease, so a workload is named by a hash of its UID, which only its own readers know.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::model::location::{Extent, Location};
use crate::model::resource::Resource;

/// The Lease is written every 2 s, so what it lists is bounded.
const MOST_LISTED: usize = 3000;

/// How a workload stands that is not current.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Standing {
    /// An object that it follows is being read.
    Checking,
    /// A restart is due.
    Waiting,
    /// One is due, and failed rollouts have all the places.
    Halted,
    Rolling,
    /// It has been restarted, but is paused or `OnDelete`, so it still has its old Pods.
    Paused,
    /// It was failing before its restart, and has no available Pod now.
    Unavailable,
    Failed,
    /// It has failed, and others wait behind it.
    Halting,
    /// The last write to it has failed.
    Refused,
    /// Its annotations cannot be followed.
    Invalid,
    /// Its namespace has too many workloads that are not current to list them.
    Unlisted,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Standings {
    /// By the name of a watch, the resourceVersion up to which `workloads` takes its changes into account.
    seen: BTreeMap<String, u64>,
    /// The tags of workloads, or for [`Standing::Unlisted`] of namespaces, with spaces between.
    workloads: BTreeMap<Standing, String>,
}

impl Standings {
    /// Takes the namespace, the UID and the standing of each workload that is not current.
    pub(crate) fn new(seen: BTreeMap<String, u64>, all: &[(&str, &str, Standing)]) -> Self {
        let mut by_namespace = HashMap::<_, Vec<_>>::new();
        all.iter().for_each(|it| by_namespace.entry(it.0).or_default().push(it));
        // The fullest are left out first, so that no tenant can crowd out another.
        let mut namespaces: Vec<_> = by_namespace.into_iter().collect();
        namespaces.sort_by_key(|(name, workloads)| (workloads.len(), *name));
        let Some(mut room) = MOST_LISTED.checked_sub(namespaces.len()) else { return Self::default() };
        let mut tags = BTreeMap::<_, Vec<_>>::new();
        for (name, workloads) in namespaces {
            if let Some(rest) = room.checked_sub(workloads.len() - 1) {
                room = rest;
                workloads.iter().for_each(|(_, uid, standing)| tags.entry(*standing).or_default().push(tag(uid)));
            } else {
                tags.entry(Standing::Unlisted).or_default().push(tag(name));
            }
        }
        Self { seen, workloads: tags.into_iter().map(|(standing, tags)| (standing, tags.join(" "))).collect() }
    }

    /// Whether this version of an object has been taken into account.
    pub(crate) fn has_seen(&self, resource: &Resource, location: &Location, version: u64) -> bool {
        let watches = [
            resource.collection(&Extent::Everywhere),
            resource.collection(&location.extent()),
            resource.plural.to_string(),
        ];
        watches.iter().any(|name| self.seen.get(name).is_some_and(|seen| *seen >= version))
    }

    /// `None` if the workload is current.
    pub(crate) fn of(&self, namespace: &str, uid: &str) -> Option<Standing> {
        let (workload, namespace) = (tag(uid), tag(namespace));
        let has_it = |(standing, tags): &(&Standing, &String)| {
            tags.contains(if **standing == Standing::Unlisted { &namespace } else { &workload })
        };
        self.workloads.iter().find(has_it).map(|(standing, _)| *standing)
    }
}

fn tag(text: &str) -> String {
    format!("{:.12}", killick_pki::sha256_hex(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowded_namespace_is_not_called_current_and_hides_no_other() {
        let uids: Vec<_> = (0..=MOST_LISTED).map(|number| number.to_string()).collect();
        let mut all: Vec<_> = uids.iter().map(|uid| ("crowd", uid.as_str(), Standing::Failed)).collect();
        all.push(("quiet", "a", Standing::Rolling));
        let standings = Standings::new(BTreeMap::new(), &all);
        assert_eq!(standings.of("crowd", "7"), Some(Standing::Unlisted));
        assert_eq!([standings.of("quiet", "a"), standings.of("quiet", "b")], [Some(Standing::Rolling), None]);
    }
}
