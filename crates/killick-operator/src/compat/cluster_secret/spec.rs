//! The fields of clustersecret.io's ClusterSecret. It has no `spec`, and any field may be null.

use std::collections::BTreeMap;

use fancy_regex::Regex;
use killick_api::TargetMetadata;
use killick_api::syntax::{decode_base64, is_object_name};
use serde::Deserialize;
use serde_json::Value;

use crate::compat::fields::{parse, refuse_unknown_fields};
use crate::model::object::Strings;
use crate::model::patterns::Patterns;
use crate::settings::LabelOptions;

const FIELDS: [&str; 4] = ["matchNamespace", "avoidNamespaces", "type", "data"];
const ANNOTATIONS_KEPT_BACK: [&str; 3] = ["kopf.zalando.org", "kubectl.kubernetes.io", "meta.helm.sh"];

pub(crate) enum Data {
    Inline(BTreeMap<String, Vec<u8>>),
    From(SecretKeyRef),
}

#[derive(Deserialize)]
pub(crate) struct SecretKeyRef {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) keys: Option<Vec<String>>,
}

/// Refuses unknown fields. A misspelt `matchNamespace` would otherwise copy the Secret to every namespace.
pub(crate) fn check_fields(object: &Value) -> Result<(), String> {
    refuse_unknown_fields("", object, &[&FIELDS[..], &["apiVersion", "kind", "metadata", "status"]].concat())?;
    let reference = &object["data"]["valueFrom"]["secretKeyRef"];
    refuse_unknown_fields("data.valueFrom.secretKeyRef.", reference, &["name", "namespace", "keys"])
}

/// Errors name keys and never values, which are secret.
pub(crate) fn data(object: &Value) -> Result<Data, String> {
    let data = object["data"].as_object().ok_or("data: must be a map of keys to base64, or have valueFrom")?;
    if let Some(value_from) = data.get("valueFrom") {
        if data.len() > 1 {
            return Err("data: valueFrom cannot be combined with other keys".into());
        }
        let reference = SecretKeyRef::deserialize(&value_from["secretKeyRef"]).ok();
        let reference = reference.filter(|it| is_object_name(&it.name) && is_object_name(&it.namespace));
        let wrong = "data.valueFrom.secretKeyRef: must have a valid name and namespace, and may have a list of keys";
        return reference.map(Data::From).ok_or(wrong.into());
    }
    let decode = |(key, value): (&String, &Value)| {
        let bytes = value.as_str().and_then(decode_base64).or(value.is_null().then(Vec::new));
        Ok((key.clone(), bytes.ok_or_else(|| format!("data: the value of {key:?} is not base64"))?))
    };
    data.iter().map(decode).collect::<Result<_, String>>().map(Data::Inline)
}

pub(crate) fn secret_type(object: &Value) -> &str {
    object["type"].as_str().filter(|name| !name.is_empty()).unwrap_or("Opaque")
}

/// Those of the object's own labels and annotations that its copies carry.
pub(crate) fn inherited_metadata(object: &Value, options: &LabelOptions) -> TargetMetadata {
    let pass_on = |field: &str, is_blocked: &dyn Fn(&str) -> bool| -> Strings {
        let entries = object["metadata"][field].as_object().into_iter().flatten();
        let entries = entries.filter(|(key, _)| !is_blocked(key) && !says_who_manages_it(key));
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    };
    TargetMetadata {
        labels: pass_on("labels", &|key| options.blocks(key)),
        annotations: pass_on("annotations", &|key| ANNOTATIONS_KEPT_BACK.iter().any(|prefix| key.starts_with(prefix))),
    }
}

/// Argo CD or Flux would take a copy with such a key for an object of their own, and could prune it.
fn says_who_manages_it(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    matches!(domain, "killick.dev" | "argocd.argoproj.io") || domain.ends_with(".toolkit.fluxcd.io")
}

pub(crate) fn patterns(object: &Value) -> Result<Patterns, String> {
    let compile = |field: &str| -> Result<Option<Vec<Regex>>, String> {
        let compile = |pattern: &String| {
            Patterns::compile(pattern)
                .map_err(|error| format!("{field}: {pattern:?} is not a regular expression: {error}"))
        };
        let patterns: Option<Vec<String>> = parse(field, &object[field])?;
        patterns.map(|patterns| patterns.iter().map(compile).collect()).transpose()
    };
    Ok(Patterns { matching: compile("matchNamespace")?, avoiding: compile("avoidNamespaces")?.unwrap_or_default() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn patterns_select_as_pythons_match_does() {
        let longest = "a".repeat(63);
        for (pattern, name, selected) in [
            ("prod", "production", true),
            ("prod", "pre-prod", false),
            ("dev|prod", "pre-prod", false),
            ("", "any", true),
            (r"(?i)TEAM-\d+\Z", "team-12", true),
            (r"(?P<half>\w+)-(?P=half)$", "a-a", true),
            (".*(?<!-old)$", "prod-old", false),
            ("^((?!kube).)*$", &longest, true),
            ("((?!kube).)*-x$", &longest, false),
        ] {
            let patterns = patterns(&json!({"matchNamespace": [pattern]})).unwrap();
            assert_eq!(patterns.select(name), Some(selected), "{pattern} on {name}");
        }
        for pattern in ["*", "a)(b", "[a"] {
            assert!(patterns(&json!({"avoidNamespaces": [pattern]})).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_source_needs_a_name_and_no_other_key() {
        let from = |name: &str| json!({"secretKeyRef": {"namespace": "infra", "name": name}});
        assert!(data(&json!({"data": {"valueFrom": from("a")}})).is_ok());
        for wrong in [json!({"valueFrom": from("")}), json!({"valueFrom": from("a"), "b": ""}), json!(null)] {
            assert!(data(&json!({"data": wrong})).is_err(), "{wrong}");
        }
    }
}
