//! Writes in the name of a tool that server-side applies its keys, as trust-manager does.
//!
//! Whoever changes a field by an update owns it from then on. If that were killick, the other tool could never remove the
//! key again after a switch back. So killick applies as that tool does, under its name.

use http::Method;
use serde_json::{Value, json};

use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, METADATA, Request};
use crate::deliver::change::Write;
use crate::deliver::content::Content;
use crate::deliver::marks;
use crate::deliver::order::{Order, Output};
use crate::model::editor::KILLICK;
use crate::model::object::{Key, Metadata, Object, Strings};

/// No object has this resourceVersion. The API server checks it only if the object exists, so the apply can only create.
const IF_ABSENT: &str = "1";

pub(super) struct Applied {
    pub(super) manager: &'static str,
    /// The owner's part of the object, with the version that it was decided on.
    pub(super) configuration: Value,
}

impl Applied {
    /// The field manager that this output's copies are applied as, if any.
    pub(super) fn manager(order: &Order, output: &Output) -> Option<&'static str> {
        order.foreign.as_ref()?.field_manager.filter(|_| !output.bookkeeping && output.content.is_some())
    }

    /// `None` if `write` must be an update or a create.
    pub(super) fn of(
        key: &Key,
        write: &Write<'_>,
        existing: Option<&Object>,
        order: &Order,
        output: &Output,
    ) -> Option<Self> {
        let (manager, content): (_, &Content) = (Self::manager(order, output)?, output.content.as_ref()?);
        // An apply cannot drop an ownerReference that someone else wrote, and there can be only one controller.
        if existing.is_some_and(|it| it.metadata.owners.iter().any(|owner| !write.metadata.owners.contains(owner))) {
            return None;
        }
        let mut metadata = marks::wanted(&Metadata::default(), key, order, Some(output));
        metadata.labels.retain(|name, value| write.metadata.labels.get(name) == Some(value));
        let mut body = write.body.clone().into_owned();
        body.text.retain(|name, _| content.body.text.contains_key(name));
        body.binary.retain(|name, _| content.body.binary.contains_key(name));
        let (location, name) = (key.location.clone(), key.name.to_string());
        let mut configuration = Object { location, name, metadata, body, ..Object::default() }.manifest(key.kind, "v1");
        configuration["metadata"]["resourceVersion"] =
            existing.map_or(IF_ABSENT.into(), |it| it.version.to_string()).into();
        if let Some(existing) = existing {
            configuration["metadata"]["uid"] = existing.uid.as_str().into();
        }
        Some(Self { manager, configuration })
    }
}

/// Whether `object` has a key, label or annotation that `write` lacks. An apply leaves those that another manager owns too.
pub(super) fn has_more(object: &Object, write: &Write<'_>) -> bool {
    let exceeds = |have: &Strings, want: &Strings| have.keys().any(|name| !want.contains_key(name));
    exceeds(&object.metadata.labels, &write.metadata.labels)
        || exceeds(&object.metadata.annotations, &write.metadata.annotations)
        || exceeds(&object.body.text, &write.body.text)
        || object.body.binary.keys().any(|name| !write.body.binary.contains_key(name))
}

/// Whether an update by killick has given its own field manager any key. An apply of the same value only shares that key.
pub(super) fn killick_manages_keys(managed_fields: &Value) -> bool {
    let has_keys = |entry: &Value| ["f:data", "f:binaryData"].iter().any(|map| entry["fieldsV1"][map].is_object());
    managed_fields.as_array().into_iter().flatten().any(|entry| entry["manager"] == KILLICK && has_keys(entry))
}

/// Takes killick's entry out of the `managedFields` of an object that it has just applied at `version`. Returns the new one.
pub(super) async fn drop_killicks_entry(api: &ApiClient, path: String, version: u64) -> Result<u64, ApiError> {
    let live: Value = api.send(&Request::new(Method::GET, path.clone()).accept(METADATA)).await?;
    let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let others: Vec<_> = entries.filter(|entry| entry["manager"] != KILLICK).collect();
    let patch = json!({"metadata": {"resourceVersion": version.to_string(), "managedFields": others}});
    let request =
        Request::new(Method::PATCH, path).accept(METADATA).body("application/merge-patch+json", patch.to_string());
    Ok(api.send::<Object>(&request).await?.version)
}
