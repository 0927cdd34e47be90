//! Validates manifests with no cluster, by walking the CRD schemas that the API server validates against.

use std::fmt;
use std::net::IpAddr;
use std::sync::OnceLock;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use serde_json::{Map, Value};

use crate::kinds::OwnerKind;
use crate::{API_VERSION, GROUP, patterns, rules, schema, syntax};

/// What to say of a map where a string belongs.
pub const UNQUOTED_BRACE: &str =
    "must be a string, and YAML reads { as a map. Quote the value, or write an expression as $( )";

/// One thing that is wrong with an object. It displays as `spec.sources[0].secret.key: message`, and never quotes a
/// value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// The path from the object's root to the field.
    pub path: Vec<Step>,
    /// What is wrong there.
    pub message: String,
}

/// One step of a [`Problem`]'s path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// A key of an object.
    Field(String),
    /// A position in a list.
    Index(usize),
}

impl Problem {
    /// A problem at the given path.
    pub fn new(path: Vec<Step>, message: impl Into<String>) -> Self {
        Self { path, message: message.into() }
    }

    /// Whether the problem is a selector with no term. The API server lets a stored object keep such a selector, and
    /// the rest of its spec is still usable.
    pub fn is_empty_selector(&self) -> bool {
        [rules::TARGET_SELECTOR_HAS_TERM.message, rules::SOURCE_SELECTORS_HAVE_TERMS.message].contains(&&*self.message)
    }

    /// The path as Kubernetes writes it: `spec.sources[0].secret.key`.
    pub fn field(&self) -> String {
        let mut text = String::new();
        for step in &self.path {
            match step {
                Step::Field(name) if text.is_empty() => text.push_str(name),
                Step::Field(name) => text.extend([".", name]),
                Step::Index(index) => text.push_str(&format!("[{index}]")),
            }
        }
        text
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() { f.write_str(&self.message) } else { write!(f, "{}: {}", self.field(), self.message) }
    }
}

impl From<&str> for Step {
    fn from(name: &str) -> Self {
        Self::Field(name.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// What `kubectl apply` would be told about a whole manifest: unknown fields, wrong types, limits and rules.
///
/// Objects that are not killick's have no problems. `status` is ignored, as the server ignores it.
pub fn validate_object(object: &Value) -> Vec<Problem> {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let kind = OwnerKind::native().find(|kind| object["kind"] == kind.row().name);
    let is_misspelt = api_version.to_lowercase().contains("killick") && kind.is_some();
    if api_version.split('/').next() != Some(GROUP) && !is_misspelt {
        return Vec::new();
    }
    let mut walk = Walk::default();
    if api_version != API_VERSION {
        walk.report_at("apiVersion", format!("must be {API_VERSION}"));
    }
    let Some(spec) = kind.and_then(spec_schema) else {
        let names: Vec<_> = OwnerKind::native().map(|kind| kind.row().name).collect();
        walk.report_at("kind", format!("must be one of {}", names.join(", ")));
        return walk.problems;
    };
    for field in object.as_object().into_iter().flat_map(Map::keys) {
        if !["apiVersion", "kind", "metadata", "spec", "status"].contains(&field.as_str()) {
            walk.report_at(field, "unknown field; the fields here are apiVersion, kind, metadata, spec");
        }
    }
    walk.problems.extend(validate_metadata(object));
    if object["spec"].is_null() {
        walk.report_at("spec", "is required");
    }
    walk.descend("spec".into(), &object["spec"], spec);
    walk.problems
}

/// What is wrong with the `metadata` of any object whose name must be a DNS subdomain.
pub fn validate_metadata(object: &Value) -> Vec<Problem> {
    let mut walk = Walk::default();
    walk.descend("metadata".into(), &object["metadata"], metadata_schema());
    if object["metadata"]["name"].is_null() && object["metadata"]["generateName"].is_null() {
        walk.problems.push(Problem::new(vec!["metadata".into(), "name".into()], "is required"));
    }
    walk.problems.extend(validate_annotations(object, &["metadata", "annotations"]));
    walk.problems
}

/// What the API server would refuse of the annotations at `fields`, beyond their types.
pub fn validate_annotations(object: &Value, fields: &[&str]) -> Vec<Problem> {
    let entries = || fields.iter().fold(object, |value, field| &value[field]).as_object().into_iter().flatten();
    let path = || fields.iter().copied().map(Step::from);
    let bad_key = |(key, _): (&String, _)| {
        let path = path().chain([key.as_str().into()]).collect();
        (!syntax::is_annotation_key(key))
            .then(|| Problem::new(path, "the key must be a name such as team or example.com/team"))
    };
    let size: usize = entries().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    let too_large = (size > syntax::LARGEST_ANNOTATIONS)
        .then(|| Problem::new(path().collect(), "they are above Kubernetes' limit of 256 KiB"));
    entries().filter_map(bad_key).chain(too_large).collect()
}

/// Everything that the schema of one of killick's own kinds and its CEL rules would refuse. Paths start at `spec`.
pub fn validate_spec(kind: OwnerKind, spec: &impl serde::Serialize) -> Vec<Problem> {
    let mut walk = Walk::default();
    if let Some(schema) = spec_schema(kind) {
        walk.descend("spec".into(), &serde_json::json!(spec), schema);
    }
    walk.problems
}

fn spec_schema(kind: OwnerKind) -> Option<&'static JSONSchemaProps> {
    const KINDS: usize = OwnerKind::ALL.len();
    static SCHEMAS: [OnceLock<Option<JSONSchemaProps>>; KINDS] = [const { OnceLock::new() }; KINDS];
    let derive = || schema::crd(kind)?.spec.versions.pop()?.schema?.open_api_v3_schema?.properties?.remove("spec");
    SCHEMAS[kind as usize].get_or_init(derive).as_ref()
}

/// The server's own checks of `metadata`. The fields that only the server writes may hold anything.
fn metadata_schema() -> &'static JSONSchemaProps {
    static SCHEMA: OnceLock<JSONSchemaProps> = OnceLock::new();
    SCHEMA.get_or_init(|| {
        let schema = serde_json::json!({"type": "object", "properties": {
            "name": {"type": "string", "maxLength": 253, "pattern": patterns::OBJECT_NAME},
            "namespace": {"type": "string", "maxLength": 63, "pattern": patterns::DNS_LABEL},
            "labels": {
                "type": "object",
                "additionalProperties": {"type": "string", "pattern": patterns::LABEL_VALUE},
                "x-kubernetes-validations": [rules::LABEL_KEYS],
            },
            "annotations": {"type": "object", "additionalProperties": {"type": "string"}},
            "creationTimestamp": {}, "deletionGracePeriodSeconds": {}, "deletionTimestamp": {}, "finalizers": {},
            "generateName": {}, "generation": {}, "managedFields": {}, "ownerReferences": {}, "resourceVersion": {},
            "selfLink": {}, "uid": {},
        }});
        serde_json::from_value(schema).expect("the schema is a constant")
    })
}

#[derive(Default)]
struct Walk {
    path: Vec<Step>,
    problems: Vec<Problem>,
}

impl Walk {
    fn report(&mut self, message: impl Into<String>) {
        self.problems.push(Problem::new(self.path.clone(), message));
    }

    fn report_at(&mut self, field: &str, message: impl Into<String>) {
        self.path.push(field.into());
        self.report(message);
        self.path.pop();
    }

    fn descend(&mut self, step: Step, value: &Value, schema: &JSONSchemaProps) {
        let is_field = matches!(step, Step::Field(_));
        self.path.push(step);
        match value {
            Value::Null if schema.nullable == Some(true) => self.report("has no value; give it one, or remove it"),
            // The API server drops a null field that is not nullable, but keeps a null list item and refuses it.
            Value::Null if is_field => {}
            _ => self.check(value, schema),
        }
        self.path.pop();
    }

    fn check(&mut self, value: &Value, schema: &JSONSchemaProps) {
        match (schema.type_.as_deref(), value) {
            (None, _) | (Some("boolean"), Value::Bool(_)) => {}
            (Some("object"), Value::Object(fields)) => self.object(fields, schema),
            (Some("array"), Value::Array(items)) => self.array(items, schema),
            (Some("string"), Value::String(text)) => self.string(text, schema),
            (Some("integer"), Value::Number(number)) if let Some(number) = number.as_i64() => {
                self.integer(number, schema);
            }
            (Some("integer"), _) => return self.report("must be a whole number, with no quotes"),
            (Some("string"), Value::Bool(_) | Value::Number(_)) => return self.report("must be a string: quote it"),
            (Some("string"), Value::Object(_)) => return self.report(UNQUOTED_BRACE),
            (Some("object"), _) => return self.report("must be a map"),
            (Some("array"), _) => return self.report("must be a list"),
            (Some(other), _) => return self.report(format!("must be a {other}")),
        }
        for validation in schema.x_kubernetes_validations.iter().flatten() {
            for rule in rules::all().filter(|rule| rule.rule == validation.rule && !(rule.holds)(value)) {
                self.report(rule.message);
            }
        }
    }

    fn object(&mut self, fields: &Map<String, Value>, schema: &JSONSchemaProps) {
        if !self.within(fields.len(), None, schema.max_properties, "key") {
            return;
        }
        for name in schema.required.iter().flatten().filter(|name| fields.get(*name).is_none_or(Value::is_null)) {
            self.report_at(name, "is required");
        }
        for (name, value) in fields {
            match (schema.properties.as_ref().and_then(|known| known.get(name)), &schema.additional_properties) {
                (Some(field), _) => self.descend(name.as_str().into(), value, field),
                (None, Some(JSONSchemaPropsOrBool::Schema(any))) => self.descend(name.as_str().into(), value, any),
                (None, _) => self.report_at(name, unknown_field(name, schema)),
            }
        }
    }

    fn array(&mut self, items: &[Value], schema: &JSONSchemaProps) {
        if self.within(items.len(), schema.min_items, schema.max_items, "item")
            && let Some(JSONSchemaPropsOrArray::Schema(item)) = &schema.items
        {
            for (index, value) in items.iter().enumerate() {
                self.descend(index.into(), value, item);
            }
        }
    }

    fn string(&mut self, text: &str, schema: &JSONSchemaProps) {
        if !self.within(text.chars().count(), schema.min_length, schema.max_length, "character") {
            return;
        }
        if let Some(pattern) = schema.pattern.as_ref().filter(|pattern| !patterns::matches(pattern, text)) {
            self.report(patterns::explain(pattern));
        }
        if let Some(values) = schema.enum_.as_ref().filter(|values| values.iter().all(|value| value.0 != text)) {
            let names: Vec<_> = values.iter().filter_map(|value| value.0.as_str()).collect();
            self.report(format!("must be one of {}", names.join(", ")));
        }
        let is_address = schema.any_of.iter().flatten().any(|choice| choice.format.as_deref() == Some("ipv4"));
        if is_address && text.parse::<IpAddr>().is_err() {
            self.report("must be an IPv4 or IPv6 address");
        }
    }

    fn integer(&mut self, number: i64, schema: &JSONSchemaProps) {
        let (least, most) = match schema.format.as_deref() {
            Some("int32") => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        let least = schema.minimum.map_or(least, |minimum| minimum as i64);
        let most = schema.maximum.map_or(most, |maximum| maximum as i64);
        if number < least {
            self.report(format!("must be at least {least}"));
        } else if number > most {
            self.report(format!("must be at most {most}"));
        }
    }

    fn within(&mut self, size: usize, least: Option<i64>, most: Option<i64>, unit: &str) -> bool {
        let size = i64::try_from(size).unwrap_or(i64::MAX);
        match (least, most) {
            (Some(least), _) if size < least => self.report("must not be empty"),
            (_, Some(most)) if size > most => self.report(format!("has {size} {unit}s; the limit is {most}")),
            _ => return true,
        }
        false
    }
}

fn unknown_field(name: &str, schema: &JSONSchemaProps) -> String {
    let known: Vec<_> = schema.properties.iter().flat_map(|known| known.keys()).map(String::as_str).collect();
    match known.iter().find(|known| known.eq_ignore_ascii_case(name)) {
        Some(meant) => format!("unknown field; write {meant}"),
        None if known.is_empty() => "unknown field; this map must be empty".into(),
        None => format!("unknown field; the fields here are {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_integer_field_takes_whole_numbers_within_its_bounds() {
        let problems = |schema: &Value, value: &Value| {
            let mut walk = Walk::default();
            walk.descend("length".into(), value, &serde_json::from_value(schema.clone()).unwrap());
            walk.problems.iter().map(ToString::to_string).collect::<String>()
        };
        let bounded = json!({"type": "integer", "minimum": 1, "maximum": 64});
        let (small, not_whole) =
            (json!({"type": "integer", "format": "int32"}), "must be a whole number, with no quotes");
        for (schema, value, message) in [
            (&bounded, json!(1), None),
            (&bounded, json!(64), None),
            (&bounded, json!(0), Some("must be at least 1")),
            (&bounded, json!(65), Some("must be at most 64")),
            (&bounded, json!(1.5), Some(not_whole)),
            (&bounded, json!("2"), Some(not_whole)),
            (&small, json!(-5), None),
            (&small, json!(1_u64 << 31), Some("must be at most 2147483647")),
        ] {
            let expected = message.map(|message| format!("length: {message}")).unwrap_or_default();
            assert_eq!(problems(schema, &value), expected, "{value}");
        }
    }
}
