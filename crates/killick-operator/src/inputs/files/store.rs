//! Objects from manifests, as a cluster would hold them once they are applied.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use killick_api::kinds::group;
use killick_api::reasons;
use killick_api::selector::{self, LabelSelector};
use killick_api::syntax::decode_base64;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object, Strings};
use crate::model::problem::Problem;

#[derive(Default)]
pub(crate) struct Files {
    /// By group, kind, namespace and name. A later manifest replaces an earlier one.
    objects: BTreeMap<[String; 4], Value>,
    default_namespace: String,
    /// The one moment that all plans are for.
    pub(super) now: Timestamp,
}

impl Files {
    pub(crate) fn new(manifests: &[Value], default_namespace: &str, now: Timestamp) -> Self {
        let mut files = Self { default_namespace: default_namespace.to_owned(), now, ..Self::default() };
        manifests.iter().cloned().for_each(|manifest| files.add(manifest));
        files
    }

    pub(crate) fn add(&mut self, mut manifest: Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (group, kind) = (group(&text(&manifest["apiVersion"])).to_owned(), text(&manifest["kind"]));
        let Some(metadata) = manifest["metadata"].as_object() else { return };
        let [mut namespace, name] =
            ["namespace", "name"].map(|field| metadata.get(field).map(text).unwrap_or_default());
        if group.is_empty() && namespace.is_empty() && ["Secret", "ConfigMap"].contains(&kind.as_str()) {
            namespace.clone_from(&self.default_namespace);
            manifest["metadata"]["namespace"] = namespace.as_str().into();
        }
        if group.is_empty() && kind == "Secret" {
            store_secret(&mut manifest);
        }
        self.objects.insert([group, kind, namespace, name], manifest);
    }

    /// Whether a manifest that names no namespace can be at `location`.
    pub(super) fn is_default(&self, location: &Location) -> bool {
        location.namespace().is_none_or(|name| **name == self.default_namespace)
    }

    /// The manifests of a kind, in any version, that a read at `location` would find.
    ///
    /// Files do not say which kinds are namespaced, so one with no namespace is found from every namespace.
    pub(crate) fn manifests(&self, api_version: &str, kind: &str, location: &Location) -> Vec<&Value> {
        self.named(api_version, kind, location, None)
    }

    /// Those of [`Self::manifests`] that have this name, or with `None` all.
    pub(super) fn named(&self, api_version: &str, kind: &str, location: &Location, name: Option<&str>) -> Vec<&Value> {
        let scopes = location.namespace().map(|name| &**name).into_iter().chain([""]);
        let fixed = if name.is_some() { 4 } else { 3 };
        let in_scope = |scope: &str| {
            let first = [group(api_version), kind, scope, name.unwrap_or_default()].map(str::to_owned);
            self.objects.range(first.clone()..).take_while(move |(key, _)| key[..fixed] == first[..fixed])
        };
        scopes.flat_map(in_scope).map(|(_, manifest)| manifest).collect()
    }

    /// Where the objects of a kind are, in every namespace.
    pub(crate) fn keys(&self, kind: DataKind) -> impl Iterator<Item = Key> {
        let of_kind = self.objects.keys().filter(move |[group, name, ..]| group.is_empty() && name == kind.name());
        of_kind.map(move |[.., namespace, name]| Key::within(kind, namespace, name))
    }

    pub(crate) fn manifest(&self, key: &Key) -> Option<&Value> {
        self.objects
            .get(&[group(api_version(key.kind)), key.kind.name(), key.location.stored(), &key.name].map(str::to_owned))
    }

    pub(crate) fn object(&self, key: &Key) -> Result<Option<Object>, Problem> {
        self.manifest(key).map(|manifest| object(key, manifest)).transpose()
    }

    pub(crate) fn objects(
        &self,
        kind: DataKind,
        location: &Location,
        selector: &LabelSelector,
    ) -> Result<Vec<Object>, Problem> {
        let selected = self.manifests(api_version(kind), kind.name(), location).into_iter().filter(|manifest| {
            selector::matches(selector, &Strings::deserialize(&manifest["metadata"]["labels"]).unwrap_or_default())
        });
        let key =
            |manifest: &Value| Key::new(kind, location, manifest["metadata"]["name"].as_str().unwrap_or_default());
        selected.map(|manifest| object(&key(manifest), manifest)).collect()
    }
}

/// The version that `render` prints. For ClusterTrustBundle, the one that Kubernetes 1.33 to 1.36 serve.
pub(crate) fn api_version(kind: DataKind) -> &'static str {
    if kind == DataKind::ClusterTrustBundle { crate::model::resource::TRUST_BUNDLE_VERSIONS[1] } else { "v1" }
}

/// Normalises a Secret as the API server does: `stringData` moves into `data`, base64 is written anew, and `type`
/// defaults to `Opaque`.
fn store_secret(secret: &mut Value) {
    if secret["type"].as_str().is_none_or(str::is_empty) {
        secret["type"] = "Opaque".into();
    }
    let mut data = match secret["data"].take() {
        Value::Null => json!({}),
        data => data,
    };
    if !matches!(secret["stringData"], Value::Null | Value::Object(_)) {
        // `object` refuses this.
        data = secret["stringData"].take();
    } else if let Some(data) = data.as_object_mut() {
        for value in data.values_mut() {
            if let Some(bytes) = value.as_str().and_then(decode_base64) {
                *value = STANDARD.encode(bytes).into();
            }
        }
        let plain = secret.as_object_mut().and_then(|secret| secret.remove("stringData"));
        for (key, value) in plain.iter().filter_map(Value::as_object).flatten() {
            // Keep a value that is not a string, so that `object` refuses it later and names its key.
            data.insert(key.clone(), value.as_str().map_or_else(|| value.clone(), |text| STANDARD.encode(text).into()));
        }
    }
    secret["data"] = data;
}

fn object(key: &Key, manifest: &Value) -> Result<Object, Problem> {
    let invalid = |what: String| Problem::new(reasons::INVALID_SOURCE, format!("{key}: {what}"));
    let mut manifest = manifest.clone();
    for (field, is_base64) in [("data", key.kind == DataKind::Secret), ("binaryData", true)] {
        for (name, value) in manifest[field].as_object_mut().into_iter().flatten() {
            match value {
                Value::String(text) if is_base64 => {
                    let bytes =
                        decode_base64(text).ok_or_else(|| invalid(format!("key {name} of {field} is not base64")))?;
                    *text = STANDARD.encode(bytes);
                }
                Value::String(_) | Value::Null => {}
                _ => return Err(invalid(format!("the value of key {name} is not a string: put it in quotes"))),
            }
        }
    }
    // serde's message could quote a value.
    Object::deserialize(manifest)
        .map_err(|_| invalid("its data must be a map, and each of its other fields of the right type".into()))
}
