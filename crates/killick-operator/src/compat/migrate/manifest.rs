//! Reading the old manifests and writing the new ones.

use killick_api::{API_VERSION, without_nulls};
use serde_json::{Value, json};

use crate::model::json::text;

/// What becomes of one manifest.
#[derive(Debug, Default)]
pub struct Migrated {
    /// The manifests that replace it. An unrelated object is passed through, and one that killick does not need, such
    /// as a self-signed Issuer, has no replacement.
    pub objects: Vec<Value>,
    /// What will behave differently.
    pub notes: Vec<String>,
}

/// The manifests by group, kind, namespace and name.
pub(super) struct Index<'a>(std::collections::HashMap<[String; 4], &'a Value>);

impl<'a> Index<'a> {
    pub(super) fn new(objects: &'a [Value]) -> Self {
        let key = |object: &'a Value| [group(object), text(&object["kind"]), namespace(object), name(object)];
        Self(objects.iter().map(|object| (key(object).map(str::to_owned), object)).collect())
    }

    pub(super) fn find(&self, key: [&str; 4]) -> Option<&'a Value> {
        self.0.get(&key.map(str::to_owned)).copied()
    }
}

/// A native object with the name, labels and annotations of `old`, and none of what a cluster added to it.
pub(super) fn native(kind: &str, old: &Value, spec: Value) -> Value {
    let metadata = &old["metadata"];
    let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !["kubectl.kubernetes.io/", "kopf.zalando.org/"].iter().any(|it| key.starts_with(it)));
    let metadata = json!({
        "name": metadata["name"],
        "namespace": (!kind.starts_with("Cluster")).then_some(&metadata["namespace"]),
        "labels": metadata["labels"],
        "annotations": (!annotations.is_empty()).then_some(annotations),
    });
    without_nulls(json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}))
}

pub(super) fn group(object: &Value) -> &str {
    text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group)
}

pub(super) fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(super) fn namespace(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

/// `None` for what would be written as `{}` or `[]`.
pub(super) fn unless_empty(value: impl serde::Serialize) -> Option<Value> {
    Some(without_nulls(json!(value))).filter(|value| *value != json!({}) && *value != json!([]))
}
