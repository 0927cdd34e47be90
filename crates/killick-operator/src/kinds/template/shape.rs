//! Checks the document that a JSONPath or ytt template yields, and turns it into a Secret.
//!
//! The API server's validation errors quote the invalid name, key or label, which may come from an input Secret. So
//! those checks are made here first, with messages that quote no value.

use killick_api::{TargetMetadata, syntax};
use serde_json::{Map, Value};

use crate::model::object::{Body, Strings};

/// A Secret, before killick's own marks are added.
pub(super) struct Shaped {
    pub(super) name: Option<String>,
    pub(super) metadata: TargetMetadata,
    pub(super) immutable: Option<bool>,
    pub(super) body: Body,
}

/// What is wrong, and at which field. `fields` can hold keys computed from a Secret, but `complaint` is a constant.
#[derive(Debug, PartialEq)]
pub(super) struct Misfit {
    pub(super) fields: Vec<String>,
    pub(super) complaint: &'static str,
}

fn misfit<T>(fields: &[&str], complaint: &'static str) -> Result<T, Misfit> {
    Err(Misfit { fields: fields.iter().map(|field| (*field).to_owned()).collect(), complaint })
}

pub(super) fn shape(document: &Value, namespace: &str) -> Result<Shaped, Misfit> {
    for (field, value) in entries(document, &[])? {
        match field.as_str() {
            "metadata" | "type" | "immutable" | "stringData" | "data" => {}
            "apiVersion" if value == "v1" => {}
            "kind" if value == "Secret" => {}
            _ => return misfit(&[field], "a template has only metadata, type, immutable, stringData and data"),
        }
    }
    for (field, value) in entries(&document["metadata"], &["metadata"])? {
        match field.as_str() {
            "name" | "labels" | "annotations" => {}
            "namespace" if value == namespace => {}
            "namespace" => return misfit(&["metadata", field], "the Secret is always in the template's own namespace"),
            _ => return misfit(&["metadata", field], "metadata has only name, labels and annotations"),
        }
    }
    let name = document["metadata"].get("name").map(|name| text(name, &["metadata", "name"])).transpose()?;
    if name.as_deref().is_some_and(|name| !syntax::is_object_name(name)) {
        return misfit(&["metadata", "name"], "a name is at most 253 lower-case letters, digits, '-' and '.'");
    }
    let immutable = match document["immutable"] {
        Value::Null => None,
        Value::Bool(immutable) => Some(immutable),
        _ => return misfit(&["immutable"], "it must be true or false"),
    };
    Ok(Shaped { name, metadata: metadata(&document["metadata"])?, immutable, body: body(document)? })
}

fn metadata(given: &Value) -> Result<TargetMetadata, Misfit> {
    let mut metadata = TargetMetadata::default();
    for (field, map) in [("labels", &mut metadata.labels), ("annotations", &mut metadata.annotations)] {
        for (key, value) in entries(&given[field], &["metadata", field])? {
            let at = ["metadata", field, key];
            let value = text(value, &at)?;
            let is_key = if field == "labels" { syntax::is_label_key } else { syntax::is_annotation_key };
            if !is_key(key) {
                return misfit(&at, "the key must be a name such as team or example.com/team");
            } else if key.to_ascii_lowercase().starts_with("killick.dev/") {
                return misfit(&at, "keys under killick.dev/ are killick's own");
            } else if field == "labels" && !syntax::is_label_value(&value) {
                return misfit(
                    &at,
                    "a label's value is at most 63 letters, digits, '-', '_' and '.', alphanumeric at both ends",
                );
            }
            map.insert(key.clone(), value);
        }
    }
    if size(&metadata.annotations) > syntax::LARGEST_ANNOTATIONS {
        return misfit(&["metadata", "annotations"], "they are above Kubernetes' limit of 256 KiB");
    }
    Ok(metadata)
}

fn size(map: &Strings) -> usize {
    map.iter().map(|(key, value)| key.len() + value.len()).sum()
}

fn body(document: &Value) -> Result<Body, Misfit> {
    let type_or_signer = match &document["type"] {
        Value::String(given) if !given.is_empty() => given.clone(),
        Value::String(_) | Value::Null => "Opaque".to_owned(),
        _ => return misfit(&["type"], "it must be a string"),
    };
    let mut body = Body { type_or_signer, ..Body::default() };
    for field in ["stringData", "data"] {
        for (key, value) in entries(&document[field], &[field])? {
            let at = [field, key];
            let value = text(value, &at)?;
            let bytes = if field == "data" { syntax::decode_base64(&value) } else { Some(value.into()) };
            let Some(bytes) = bytes else {
                return misfit(&at, "the value is not base64. Plain text goes under stringData");
            };
            if !syntax::is_data_key(key) {
                return misfit(&at, "a key is at most 253 letters, digits, '-', '_' and '.'");
            } else if body.binary.insert(key.clone(), bytes).is_some() {
                return misfit(&at, "this key is also in stringData");
            }
        }
    }
    Ok(body)
}

/// The entries of a map. Null, which is what `stringData:` with no value gives, counts as an empty map.
fn entries<'a>(
    value: &'a Value,
    at: &[&str],
) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>, Misfit> {
    if !value.is_object() && !value.is_null() {
        return misfit(at, "it must be a map");
    }
    Ok(value.as_object().into_iter().flat_map(Map::iter))
}

fn text(value: &Value, at: &[&str]) -> Result<String, Misfit> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        Value::Null => misfit(at, "the value is null. Give it a default, or leave the key out"),
        _ => misfit(at, "the value is a map or a list. Turn it into text, as json.encode and yaml.encode do"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_become_text_and_data_is_decoded() {
        let document = json!({
            "apiVersion": "v1", "kind": "Secret", "immutable": true,
            "metadata": {"name": "a.b", "namespace": "own", "labels": {"n": 1}, "annotations": {"Example.com/On": true}},
            "stringData": {"port": 5432, "half": 0.5}, "data": {"raw": "/w\n=="},
        });
        let Shaped { name, metadata, immutable, body } = shape(&document, "own").unwrap();
        assert_eq!((name.as_deref(), immutable, body.type_or_signer.as_str()), (Some("a.b"), Some(true), "Opaque"));
        assert_eq!((metadata.labels["n"].as_str(), metadata.annotations["Example.com/On"].as_str()), ("1", "true"));
        let entries: Vec<_> = body.entries().collect();
        assert_eq!(entries, [("half", &b"0.5"[..]), ("port", b"5432"), ("raw", b"\xff")]);
    }

    #[test]
    fn each_misfit_names_its_field() {
        let cases = [
            (json!([1]), "", "must be a map"),
            (json!({"stringdata": {}}), "stringdata", "has only"),
            (json!({"kind": "ConfigMap"}), "kind", "has only"),
            (json!({"metadata": {"finalizers": []}}), "metadata.finalizers", "has only"),
            (json!({"metadata": {"namespace": "other"}}), "metadata.namespace", "own namespace"),
            (json!({"metadata": {"name": "A/b"}}), "metadata.name", "lower-case"),
            (json!({"metadata": {"name": null}}), "metadata.name", "null"),
            (json!({"metadata": {"labels": {"a": "b c"}}}), "metadata.labels.a", "label's value"),
            (json!({"metadata": {"labels": {"a b": ""}}}), "metadata.labels.a b", "key must be"),
            (
                json!({"metadata": {"labels": {"killick.dev/instance": ""}}}),
                "metadata.labels.killick.dev/instance",
                "own",
            ),
            (json!({"metadata": {"annotations": {"a": "x".repeat(256 << 10)}}}), "metadata.annotations", "256 KiB"),
            (json!({"immutable": "true"}), "immutable", "true or false"),
            (json!({"type": 1}), "type", "string"),
            (json!({"stringData": "a"}), "stringData", "must be a map"),
            (json!({"stringData": {"a": null}}), "stringData.a", "null"),
            (json!({"stringData": {"a": []}}), "stringData.a", "json.encode"),
            (json!({"stringData": {"a/b": ""}}), "stringData.a/b", "a key is"),
            (json!({"data": {"a": "not base64"}}), "data.a", "not base64"),
            (json!({"data": {"a": ""}, "stringData": {"a": ""}}), "data.a", "also in stringData"),
        ];
        for (document, field, complaint) in cases {
            let misfit = shape(&document, "own").err().unwrap();
            assert_eq!(misfit.fields.join("."), field);
            assert!(misfit.complaint.contains(complaint), "{misfit:?}");
        }
    }
}
