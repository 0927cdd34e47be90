//! Keeps an object that any owner reads from being adopted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Ledger;
use super::peers::List;
use crate::deliver::claim::{Others, Readers};
use crate::model::object::Key;
use crate::model::owner::OwnerId;

/// Adoption waits this long after its owner was applied, since the same `kubectl apply` may go on to create an owner
/// that reads the object.
const DELAY: Duration = Duration::from_secs(1);

impl Ledger {
    /// What `owner` must know of the others before it writes at `key`.
    pub(in crate::deliver) fn others(&self, owner: &OwnerId, key: &Key, now: Instant) -> Others {
        let readers = if now < self.changed_at(owner, now) + DELAY {
            Readers::Unplanned
        } else if self.peers.awaits(List::Owners) {
            Readers::Unlisted
        } else if self.peers.are_known(now, owner) {
            Readers::Known
        } else {
            Readers::Unplanned
        };
        let (reader, giver) = (self.peers.reader(key, owner), self.giver(owner, key).cloned());
        let contends = |other: &&Arc<OwnerId>| {
            ***other != *owner
                && other.kind == owner.kind
                && self.owners.get(*other).and_then(|it| it.slot(key)).is_some_and(|it| it.output.is_some())
        };
        let contender =
            self.places.get(key).and_then(|place| place.owners.iter().find(contends)).map(|it| OwnerId::clone(it));
        Others { rival_is_gone: false, reader, readers, contender, giver }
    }
}
