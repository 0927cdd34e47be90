//! Who wrote which key of an object, as its `managedFields` tell.

use serde_json::Value;

use crate::model::object::Body;

/// The field manager of every copy that killick writes.
pub(crate) const KILLICK: &str = "killick";

/// The keys that none of these managers wrote.
pub(crate) fn keys_of_others(body: &Body, managed_fields: &Value, managers: &[&str]) -> Body {
    let is_own =
        |key: &str| writers(key, managed_fields).any(|entry| managers.iter().any(|own| entry["manager"] == *own));
    let mut body = body.clone();
    body.text.retain(|key, _| !is_own(key));
    body.binary.retain(|key, _| !is_own(key));
    body
}

/// The entries that hold a key of the data.
pub(crate) fn writers<'a>(key: &str, managed_fields: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
    let field = format!("f:{key}");
    let holds =
        move |entry: &&Value| ["f:data", "f:binaryData"].iter().any(|map| entry["fieldsV1"][map].get(&field).is_some());
    managed_fields.as_array().into_iter().flatten().filter(holds)
}
