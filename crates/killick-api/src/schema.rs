//! The CustomResourceDefinitions.
//!
//! A field that is an optional enum needs `#[schemars(with = "TheEnum")]`, or the enum's description replaces its own.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use kube::CustomResourceExt;

use crate::{ClusterBundle, ClusterSecret, SecretTemplate, SyncedSecret, WebhookCertificate};

/// The definitions of all kinds, as killick installs them.
pub fn crds() -> Vec<CustomResourceDefinition> {
    [ClusterBundle::crd, ClusterSecret::crd, SyncedSecret::crd, SecretTemplate::crd, WebhookCertificate::crd]
        .map(|derive| finish(derive()))
        .into()
}

pub(crate) fn finish(mut crd: CustomResourceDefinition) -> CustomResourceDefinition {
    for version in &mut crd.spec.versions {
        if let Some(root) = version.schema.as_mut().and_then(|schema| schema.open_api_v3_schema.as_mut()) {
            tidy(root);
        }
    }
    crd
}

fn tidy(schema: &mut JSONSchemaProps) {
    // The server then drops a null, so `key:` with no value means the same as no key, to the CEL rules too.
    schema.nullable = None;
    // A stored object stays as its author wrote it, and GitOps tools see no difference.
    schema.default = None;
    // Kubernetes knows no unsigned formats, and a minimum is a float.
    if schema.format.as_deref() == Some("uint") {
        schema.format = Some("int64".into());
        schema.minimum = None;
    }
    // Doc comments are wrapped for the source file; `kubectl explain` wraps for the terminal.
    if let Some(text) = &mut schema.description {
        *text = text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n");
    }
    schema.properties.iter_mut().flat_map(|properties| properties.values_mut()).for_each(tidy);
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &mut schema.items {
        tidy(item);
    }
    if let Some(JSONSchemaPropsOrBool::Schema(value)) = &mut schema.additional_properties {
        tidy(value);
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
        let mut known: Vec<_> = rules::ALL.iter().map(|rule| rule.rule).collect();
        for rules in [&mut used, &mut known] {
            rules.sort_unstable();
            rules.dedup();
        }
        assert_eq!(used, known);
    }
}
