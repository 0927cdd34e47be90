//! Reads a SyncedBundle's spec as the ClusterBundle's that means the same.

use killick_api::ClusterBundleSpec;
use serde_json::{Value, json};

use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// It does not validate, so it overrules whatever a SyncedBundle says of other namespaces' sources.
pub(super) fn read(object: &OwnerObject) -> Result<ClusterBundleSpec, Problem> {
    let Some(home) = object.owner.id.location.namespace() else { return object.field("spec") };
    let mut spec: ClusterBundleSpec = object.edited_spec(|spec| {
        let sources = spec.get_mut("sources").and_then(Value::as_array_mut).into_iter().flatten();
        for (field, objects) in sources.filter_map(Value::as_object_mut).flatten() {
            if objects.is_object() && (field == "configMap" || field == "secret") {
                objects["namespace"] = json!(home);
            }
        }
    })?;
    spec.target.namespaces.get_or_insert_with(|| killick_api::NamespaceSelection {
        names: Some(vec![home.to_string()]),
        ..Default::default()
    });
    Ok(spec)
}
