//! Reads the fields of a manifest that no type describes. An absent field is empty.

use serde_json::Value;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The object's resourceVersion, which Kubernetes defines as an integer that grows.
pub(crate) fn version(manifest: &Value) -> u64 {
    text(&manifest["metadata"]["resourceVersion"]).parse().unwrap_or_default()
}
