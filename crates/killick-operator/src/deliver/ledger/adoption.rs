//! Keeps an object that any owner reads from being adopted.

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
        Others { rival_is_gone: false, reader, readers, giver }
    }
}
