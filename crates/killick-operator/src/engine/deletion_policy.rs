//! `status.deletionPolicy`. The chart's admission policy refuses to delete an object whose spec says `Retain` while this
//! still says `Delete`, since Kubernetes would delete the copies that still have their ownerReference.

use killick_api::DeletionPolicy;
use serde::Deserialize;
use serde_json::Value;

use crate::deliver::Report;
use crate::model::owner_object::OwnerObject;

pub(super) const FIELD: &str = "deletionPolicy";

pub(super) fn stored(object: &OwnerObject) -> Option<DeletionPolicy> {
    DeletionPolicy::deserialize(&object.status::<Value>()[FIELD]).ok()
}

/// No copy may be tied to an owner whose status says `Retain`, whatever its spec says: after a quick change back, the
/// admission policy would let it be deleted.
pub(crate) fn is_promised(object: &OwnerObject) -> bool {
    stored(object) == Some(DeletionPolicy::Retain)
}

/// `retains` is what the spec says, or `None` if that cannot be read or the kind is another tool's.
pub(super) fn in_effect(object: &OwnerObject, retains: Option<bool>, report: &Report) -> Option<DeletionPolicy> {
    let has_no_past = object.owner.generation == 1 && !object.was_served();
    match retains {
        None => stored(object),
        // It stays `Retain` through later edits, restarts and broken sources, none of which ties a copy to the owner.
        Some(true) if report.is_retained || is_promised(object) || has_no_past => Some(DeletionPolicy::Retain),
        Some(_) => Some(DeletionPolicy::Delete),
    }
}
