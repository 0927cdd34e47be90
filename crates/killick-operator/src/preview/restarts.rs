//! For `killick diff`: the workloads that an edit would restart.

use std::collections::{BTreeMap, BTreeSet};

use super::forecast::access::PreviewError;
use super::workloads::survey::{Survey, Workload};
use crate::engine::standings::Standing;
use crate::kinds::restart::compare::{Followed, Memory};
use crate::kinds::restart::record::Sealer;
use crate::model::location::{Extent, Location};
use crate::model::object::{DataKind, Key, Object};

/// Above this many namespaces, one list of the whole cluster is cheaper than one of each.
const FEW: usize = 8;

/// One workload that would be restarted.
pub struct Restart {
    /// Its kind.
    pub kind: &'static str,
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// The objects whose change does it, as `Kind NAME`. Empty for a restart that is due already.
    pub because: BTreeSet<String>,
    /// Whether it is due already, and waits behind failed rollouts.
    pub is_halted: bool,
}

/// Each object that would be written, before and after. `None` if it does not exist.
pub(super) type Edits<'a> = BTreeMap<&'a Key, Box<dyn Fn() -> [Option<Object>; 2] + 'a>>;

/// With `shows_due`, the answer also has the restarts that wait now.
pub(super) async fn restarts(
    survey: &mut Survey,
    edits: &Edits<'_>,
    shows_due: bool,
) -> Result<Vec<Restart>, PreviewError> {
    let mut extents: BTreeSet<_> = edits.keys().map(|key| key.location.extent()).collect();
    if shows_due || extents.len() > FEW || extents.contains(&Extent::Everywhere) {
        extents = [Extent::Everywhere].into();
    }
    let mut restarts = Vec::new();
    for extent in extents {
        for workload in survey.list(&extent).await? {
            let standing = survey.standings(&workload).and_then(|it| it.of(&workload.id.namespace, &workload.uid));
            let (because, is_halted) = (triggers(&workload, edits), shows_due && standing == Some(Standing::Halted));
            if !because.is_empty() || is_halted || (shows_due && standing == Some(Standing::Waiting)) {
                let (namespace, name) = (workload.id.namespace.to_string(), workload.id.name.to_string());
                restarts.push(Restart { kind: workload.id.kind.name(), namespace, name, because, is_halted });
            }
        }
    }
    Ok(restarts)
}

/// Shows the controller's own comparison each object before the edit and after it.
fn triggers(Workload { id, uid, wish, reader, .. }: &Workload, edits: &Edits<'_>) -> BTreeSet<String> {
    let Some(reader) = reader.as_ref().filter(|_| !wish.is_refused) else { return BTreeSet::new() };
    let near = [Location::Cluster, id.location()].into_iter().flat_map(|location| {
        let first = Key::new(DataKind::ALL[0], &location, "");
        edits.range::<Key, _>(first..).take_while(move |(key, _)| key.location == location)
    });
    let restarts_it = |key: &Key, versions: [Option<Object>; 2]| {
        let (mut memory, sealer, mut is_due) = (Memory::default(), Sealer::new(&[]), false);
        let Some(interest) = wish.interest_in(key, None) else { return false };
        for object in versions {
            let is_chosen = |it: &Object| wish.interest_in(key, Some(&it.metadata.labels)).is_some();
            let seen = object.filter(is_chosen).map(|it| reader.seen(key, &it));
            let followed = Followed { key: key.clone(), interest, found_by: None, seen: seen.as_ref() };
            is_due = !memory.compare(wish, &[followed], &sealer, uid).is_empty();
        }
        is_due
    };
    let triggers = near.filter(|(key, versions)| wish.interest_in(key, None).is_some() && restarts_it(key, versions()));
    triggers.map(|(key, _)| format!("{} {}", key.kind.name(), key.name)).collect()
}
