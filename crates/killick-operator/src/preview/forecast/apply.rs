//! What an object becomes when a manifest is applied over it.
//!
//! Applying removes only the fields that the same tool applied before and the manifest now lacks. Whatever others have
//! set stays, such as a label on a Namespace or `spec.suspend`.

use serde_json::{Map, Value};

use crate::model::object::LAST_APPLIED;

pub(super) fn apply(mut live: Value, manifest: &Value) -> Value {
    let (mut manifest, mut before) = (manifest.clone(), applied_before(&live, manifest));
    // The server sets these, and a manifest that was made with `kubectl get` has old values of them.
    for tree in [&mut manifest, &mut before] {
        tree.as_object_mut().map(|fields| fields.remove("status"));
        let metadata = tree.get_mut("metadata").and_then(Value::as_object_mut);
        metadata.into_iter().for_each(|it| it.retain(|field, _| ["labels", "annotations"].contains(&field.as_str())));
    }
    merge(&mut live, &before, &manifest);
    live
}

/// The fields that were last applied, as a tree of maps. Its leaves mean nothing.
fn applied_before(live: &Value, manifest: &Value) -> Value {
    let last = live["metadata"]["annotations"][LAST_APPLIED].as_str().and_then(|text| serde_json::from_str(text).ok());
    last.unwrap_or_else(|| {
        let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
        let appliers = entries.filter(|entry| entry["operation"] == "Apply" || entry["manager"] == "helm");
        // Of several appliers, the manifest is most likely from the one that has set the most of its fields.
        appliers.map(|entry| fields(&entry["fieldsV1"])).max_by_key(|tree| shared(tree, manifest)).unwrap_or_default()
    })
}

/// A `fieldsV1` as a plain tree. A list is a leaf, since a manifest replaces it whole.
fn fields(set: &Value) -> Value {
    let members = set.as_object().into_iter().flatten();
    members.filter_map(|(name, inner)| Some((name.strip_prefix("f:")?, fields(inner)))).collect()
}

fn shared(tree: &Value, manifest: &Value) -> usize {
    let members = tree.as_object().into_iter().flatten();
    members.filter_map(|(name, inner)| Some(1 + shared(inner, manifest.get(name)?))).sum()
}

fn merge(live: &mut Value, before: &Value, manifest: &Value) {
    let (Some(live), Some(wanted)) = (live.as_object_mut(), manifest.as_object()) else {
        return live.clone_from(manifest);
    };
    for (name, was) in before.as_object().into_iter().flatten().filter(|(name, _)| !wanted.contains_key(*name)) {
        let is_leaf = was.as_object().is_none_or(Map::is_empty);
        live.get_mut(name).filter(|_| !is_leaf).into_iter().for_each(|field| merge(field, was, &Map::new().into()));
        if is_leaf || live.get(name).and_then(Value::as_object).is_some_and(Map::is_empty) {
            live.remove(name);
        }
    }
    for (name, value) in wanted {
        match (value, before.get(name).and_then(Value::as_object)) {
            (Value::Null, _) => drop(live.remove(name)),
            // A map that was applied as one value, such as a selector.
            (_, Some(was)) if was.is_empty() && name != "metadata" => drop(live.insert(name.clone(), value.clone())),
            _ => merge(live.entry(name).or_insert(Value::Null), &before[name], value),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_same_tool_applied_is_removed() {
        let spec = json!({"suspend": true, "target": {"name": "a", "selector": {"x": "1"}}});
        let last = json!({"spec": {"target": {"name": "a", "selector": {"x": "1"}}}}).to_string();
        let applied =
            json!({"operation": "Apply", "fieldsV1": {"f:spec": {"f:target": {"f:name": {}, "f:selector": {}}}}});
        let other = json!({"operation": "Apply", "fieldsV1": {"f:spec": {"f:suspend": {}}}});
        let manifest = json!({"metadata": {"uid": "old"}, "spec": {"target": {"selector": {"y": "2"}}}});
        for metadata in [json!({"annotations": {LAST_APPLIED: last}}), json!({"managedFields": [applied, other]})] {
            let after = apply(json!({"metadata": metadata, "spec": spec}), &manifest);
            assert_eq!(
                after,
                json!({"metadata": metadata, "spec": {"suspend": true, "target": {"selector": {"y": "2"}}}})
            );
        }
        let created = apply(json!({"metadata": {}, "spec": spec}), &manifest);
        assert_eq!(created["spec"]["target"], json!({"name": "a", "selector": {"x": "1", "y": "2"}}));
    }
}
