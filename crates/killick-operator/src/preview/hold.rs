//! For `killick approve`: the removals of one owner that the limit holds.

use killick_api::Hold;
use serde_json::Value;

use super::forecast::access::{Access, PreviewError};
use super::forecast::operators::{Assumed, Operators};
use super::forecast::overlay;
use super::forecast::snapshot::Snapshot;
use crate::engine::removals::Stored;

/// What its operator has stored. `owner` is as the API server gave it.
pub async fn hold(access: &Access, owner: &Value) -> Result<Option<Hold>, PreviewError> {
    let Some(object) = overlay::owner(owner) else { return Ok(None) };
    let mut home = None;
    if !object.owner.kind.is_native() && object.owner.kind.dialect().is_none() {
        let snapshot = Snapshot::new(access);
        let operators = Operators::read(&snapshot, [object.owner.instance.clone()].into(), &Assumed::default()).await?;
        let unserved =
            || PreviewError(format!("no Lease that you may read says that killick serves {}", object.owner.id));
        home = operators.of(&object.owner)?.ok_or_else(unserved)?.home.clone();
    }
    Ok(Stored::read(&access.api, home.as_ref(), &object).await?.removals.hold)
}
