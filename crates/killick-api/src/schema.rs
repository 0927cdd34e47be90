//! The CustomResourceDefinitions.
//!
//! A field that is an optional enum needs `#[schemars(with = "TheEnum")]`, or the enum's description replaces its own.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use serde_json::json;

use crate::glob_matches;
use crate::kinds::{Origin, OwnerKind};
use crate::status::NEVER_SERVED;

/// Fields that narrow what is copied or where to, or say who signs. The API server normally drops a null, such as an unset Helm value
/// gives, and that would widen the copy. These fields are nullable only so that the null is kept and can be refused.
const NEED_A_VALUE: [&str; 11] = [
    "GeneratedSecret.spec.certificate.issuer",
    "*.spec.target.onRequest",
    "*.spec.source.keys",
    "*Secret.spec.target.namespaces.names",
    "*Secret.spec.target.namespaces.selector",
    "*ConfigMap.spec.target.namespaces.names",
    "*ConfigMap.spec.target.namespaces.selector",
    "SyncedBundle.spec.target.namespaces.names",
    "SyncedBundle.spec.target.namespaces.selector",
    "*Bundle.spec.sources[].configMap.key",
    "*.matchLabels[]",
];

/// The definitions of killick's own kinds, as it installs them.
pub fn crds() -> Vec<CustomResourceDefinition> {
    OwnerKind::all().filter_map(crd).collect()
}

/// `None` for another tool's kind.
pub(crate) fn crd(kind: OwnerKind) -> Option<CustomResourceDefinition> {
    let Origin::Killick { crd, .. } = kind.row().origin else { return None };
    let mut crd = crd();
    for version in &mut crd.spec.versions {
        if let Some(root) = version.schema.as_mut().and_then(|schema| schema.open_api_v3_schema.as_mut()) {
            tidy(root, &crd.spec.names.kind);
        }
    }
    Some(crd)
}

/// Adjusts a derived schema, recursively. `path` starts with the kind, and has `[]` for the items of a list and the
/// values of a map.
fn tidy(schema: &mut JSONSchemaProps, path: &str) {
    // In every other field the API server drops a null, so `key:` with no value is the same as no key, also for CEL
    // rules.
    schema.nullable = NEED_A_VALUE.iter().any(|pattern| glob_matches(pattern, path)).then_some(true);
    // Unless the client asks for strict validation, the API server silently prunes a misspelt field. Preserve it, so
    // that the admission policy and the operator can refuse it by name.
    let has_fields = schema.type_.as_deref() == Some("object") && schema.additional_properties.is_none();
    if has_fields && !path.contains(".status") {
        schema.x_kubernetes_preserve_unknown_fields = Some(true);
    }
    // No defaults in a spec: a stored object stays as its author wrote it, and GitOps tools see no drift. A status has
    // one, because Flux and Helm take an object with no status for finished.
    let is_status = path.split_once('.').is_some_and(|(_, field)| field == "status");
    schema.default = is_status.then(|| JSON(json!({"observedGeneration": NEVER_SERVED})));
    // Kubernetes has no `uint` format. Its `minimum: 0` goes too, because it is a float, and the CRDs must hold none
    // (see CONTRIBUTING.md).
    if schema.format.as_deref() == Some("uint") {
        schema.format = Some("int64".into());
        schema.minimum = None;
    }
    // Doc comments are wrapped for the source file; `kubectl explain` wraps for the terminal.
    if let Some(text) = &mut schema.description {
        *text = text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n");
    }
    for (name, field) in schema.properties.iter_mut().flatten() {
        tidy(field, &format!("{path}.{name}"));
    }
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &mut schema.items {
        tidy(item, &format!("{path}[]"));
    }
    if let Some(JSONSchemaPropsOrBool::Schema(value)) = &mut schema.additional_properties {
        tidy(value, &format!("{path}[]"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::{patterns, rules};

    fn texts<'a>(value: &'a Value, field: &str) -> Vec<&'a str> {
        match value {
            Value::Object(fields) => {
                fields.values().flat_map(|inner| texts(inner, field)).chain(value[field].as_str()).collect()
            }
            Value::Array(items) => items.iter().flat_map(|item| texts(item, field)).collect(),
            _ => Vec::new(),
        }
    }

    #[test]
    fn offline_validation_knows_every_pattern_and_rule() {
        let crds = serde_json::to_value(super::crds()).unwrap();
        for pattern in texts(&crds, "pattern") {
            assert!(!patterns::matches(pattern, "no such name"), "{}", patterns::explain(pattern));
        }
        let mut used = texts(&crds, "rule");
        let mut known: Vec<_> = rules::all().map(|rule| rule.rule).collect();
        for rules in [&mut used, &mut known] {
            rules.sort_unstable();
            rules.dedup();
        }
        assert_eq!(used, known);
    }
}
