//! Label selectors: matching them, and writing them as a query.

use std::collections::BTreeMap;

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::{patterns, rules, syntax};

/// A selector that Kubernetes would refuse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    /// The key is not a valid label key.
    #[error("{0:?} is no label key")]
    Key(String),
    /// A value for this key is not a valid label value.
    #[error("a value for the label {0:?} is no label value")]
    Value(String),
    /// The operator for this key is unknown, or does not fit its values.
    #[error("the term for the label {0:?} must be In or NotIn with values, or Exists or DoesNotExist with none")]
    Operator(String),
}

/// Whether the labels satisfy every term. An empty selector matches everything, and an unknown operator nothing.
pub fn matches(selector: &LabelSelector, labels: &BTreeMap<String, String>) -> bool {
    selector.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().flatten().all(|term| {
            let value = labels.get(&term.key);
            let listed = term.values.iter().flatten().any(|listed| Some(listed) == value);
            match term.operator.as_str() {
                "In" => listed,
                "NotIn" => !listed,
                "Exists" => value.is_some(),
                "DoesNotExist" => value.is_none(),
                _ => false,
            }
        })
}

/// Whether the JSON is a selector with no term, which matches everything.
pub fn lacks_term(selector: &serde_json::Value) -> bool {
    selector.is_object()
        && selector["matchLabels"].as_object().is_none_or(serde_json::Map::is_empty)
        && selector["matchExpressions"].as_array().is_none_or(Vec::is_empty)
}

/// The selector as the `labelSelector` parameter takes it, before URL encoding. An empty selector gives `""`.
///
/// # Errors
///
/// Fails on a key or value that Kubernetes would refuse. The query syntax has no escapes, so text such as `a,b` could
/// otherwise inject more terms.
pub fn to_query(selector: &LabelSelector) -> Result<String, SelectorError> {
    let mut terms = Vec::new();
    for (key, value) in selector.match_labels.iter().flatten() {
        check(key, std::slice::from_ref(value))?;
        terms.push(format!("{key}={value}"));
    }
    for LabelSelectorRequirement { key, operator, values } in selector.match_expressions.iter().flatten() {
        let values = values.as_deref().unwrap_or_default();
        check(key, values)?;
        terms.push(match (operator.as_str(), values.is_empty()) {
            ("In", false) => format!("{key} in ({})", values.join(",")),
            ("NotIn", false) => format!("{key} notin ({})", values.join(",")),
            ("Exists", true) => key.clone(),
            ("DoesNotExist", true) => format!("!{key}"),
            _ => return Err(SelectorError::Operator(key.clone())),
        });
    }
    Ok(terms.join(","))
}

fn check(key: &str, values: &[String]) -> Result<(), SelectorError> {
    if !syntax::is_label_key(key) {
        Err(SelectorError::Key(key.into()))
    } else if !values.iter().all(|value| syntax::is_label_value(value)) {
        Err(SelectorError::Value(key.into()))
    } else {
        Ok(())
    }
}

/// The schema of a label selector. Kubernetes' own validates nothing, and lacks the size limits that the API server
/// needs to estimate the cost of CEL rules.
pub(crate) fn schema(_: &mut SchemaGenerator) -> Schema {
    let value = serde_json::json!({"type": "string", "maxLength": 63, "pattern": patterns::LABEL_VALUE});
    json_schema!({
        "type": "object",
        "x-kubernetes-map-type": "atomic",
        "properties": {
            "matchLabels": {
                "description": "Labels that must all be present with these values.",
                "type": "object",
                "maxProperties": 64,
                "additionalProperties": value,
                "x-kubernetes-validations": [rules::LABEL_KEYS],
            },
            "matchExpressions": {
                "description": "Terms that must all hold.",
                "type": "array",
                "maxItems": 64,
                "items": {
                    "type": "object",
                    "required": ["key", "operator"],
                    "x-kubernetes-validations": [rules::OPERATOR_FITS_VALUES],
                    "properties": {
                        "key": {
                            "description": "The label's key.",
                            "type": "string",
                            "maxLength": 317,
                            "pattern": patterns::LABEL_KEY,
                        },
                        "operator": {
                            "description": "How the label relates to the values.",
                            "type": "string",
                            "enum": ["In", "NotIn", "Exists", "DoesNotExist"],
                        },
                        "values": {
                            "description": "The values for In and NotIn.",
                            "type": "array",
                            "maxItems": 256,
                            "items": value,
                        },
                    },
                },
            },
        },
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn selector(value: Value) -> LabelSelector {
        serde_json::from_value(value).unwrap()
    }

    fn term(key: &str, operator: &str, values: &[&str]) -> LabelSelector {
        selector(json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]}))
    }

    #[test]
    fn each_operator_matches_and_prints() {
        let labels = BTreeMap::from([("a".into(), "1".into())]);
        for (selector, query, matched) in [
            (selector(json!({})), "", true),
            (selector(json!({"matchLabels": {"a": "1"}})), "a=1", true),
            (selector(json!({"matchLabels": {"a": "1", "b": ""}})), "a=1,b=", false),
            (term("a", "In", &["1", "2"]), "a in (1,2)", true),
            (term("b", "In", &["1"]), "b in (1)", false),
            (term("a", "NotIn", &["1"]), "a notin (1)", false),
            (term("b", "NotIn", &["1"]), "b notin (1)", true),
            (term("a", "Exists", &[]), "a", true),
            (term("a", "DoesNotExist", &[]), "!a", false),
        ] {
            assert_eq!(to_query(&selector).unwrap(), query);
            assert_eq!(matches(&selector, &labels), matched, "{query}");
        }
    }

    #[test]
    fn text_cannot_add_terms() {
        assert_eq!(to_query(&term("a,b", "Exists", &[])), Err(SelectorError::Key("a,b".into())));
        assert_eq!(to_query(&term("a", "In", &["1),b in (2"])), Err(SelectorError::Value("a".into())));
        assert_eq!(to_query(&selector(json!({"matchLabels": {"a": "1,b"}}))), Err(SelectorError::Value("a".into())));
        assert_eq!(to_query(&term("a", "In", &[])), Err(SelectorError::Operator("a".into())));
    }
}
