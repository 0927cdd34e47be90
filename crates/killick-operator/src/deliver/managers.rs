//! Who wrote which key of an object, as its `managedFields` tell.

use serde_json::{Value, json};

use crate::model::editor::KILLICK;
use crate::model::object::{Body, Object};

/// An object that has been read whole.
#[derive(Clone)]
pub(crate) struct Existing {
    pub(crate) object: Object,
    /// `metadata.managedFields`. Null if it was not kept, and then every key counts as someone else's.
    pub(crate) managed_fields: Value,
}

/// The `managedFields` that an object would have if killick had written the keys of `body`, and nobody else anything.
pub(crate) fn written_by_killick(body: &Body) -> Value {
    let keys: Value = body.entries().map(|(key, _)| (format!("f:{key}"), json!({}))).collect();
    json!([{"manager": KILLICK, "fieldsV1": {"f:data": keys}}])
}

/// The keys that none of these managers wrote.
pub(super) fn keys_of_others(existing: &Existing, managers: &[&str]) -> Body {
    let is_own = |key: &str| {
        writers(key, &existing.managed_fields).any(|entry| managers.iter().any(|own| entry["manager"] == *own))
    };
    let mut body = existing.object.body.clone();
    body.text.retain(|key, _| !is_own(key));
    body.binary.retain(|key, _| !is_own(key));
    body
}

/// The entries of `managedFields` that manage `key` in `data` or `binaryData`.
pub(super) fn writers<'a>(key: &str, managed_fields: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
    let field = format!("f:{key}");
    let holds =
        move |entry: &&Value| ["f:data", "f:binaryData"].iter().any(|map| entry["fieldsV1"][map].get(&field).is_some());
    managed_fields.as_array().into_iter().flatten().filter(holds)
}
