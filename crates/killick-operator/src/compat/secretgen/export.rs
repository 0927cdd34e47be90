//! SecretExport. It writes nothing but its status: imports and placeholders read it.

use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_template::Template;
use serde::Deserialize;
use serde_json::{Value, json};

use super::status;
use crate::compat::fields::{invalid, parse, refuse_unknown_fields};
use crate::deliver::{Adoption, Order, Report, refuse_token_type};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::model::json::items;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// On a Namespace, with any value: `*` leaves it out.
pub(crate) const EXCLUDED: &str = "secretgen.carvel.dev/excluded-from-wildcard-matching";
const WEIGHT: &str = "secretgen.carvel.dev/weight";
const SELECTOR: &str = "dangerousToNamespacesSelector";
/// Each term is evaluated for each namespace that has a placeholder.
const MOST_TERMS: usize = 32;
const LONGEST_KEY: usize = 1024;

/// Whom a Secret is offered to.
#[derive(Clone, PartialEq)]
pub(crate) struct Export {
    pub(crate) names: Vec<String>,
    /// If there is any, a namespace for which all hold gets the offer too.
    pub(crate) terms: Vec<Term>,
    pub(crate) weight: f64,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Term {
    pub(crate) key: String,
    pub(crate) operator: String,
    pub(crate) values: Vec<String>,
}

impl Export {
    /// What an export offers. One that is invalid, or is being deleted, offers nothing.
    pub(super) fn offered_by(manifest: &Value) -> Option<Self> {
        Self::read(manifest).ok().filter(|_| manifest["metadata"]["deletionTimestamp"].is_null())
    }

    pub(crate) fn read(manifest: &Value) -> Result<Self, String> {
        let spec = &manifest["spec"];
        refuse_unknown_fields("spec.", spec, &["toNamespace", "toNamespaces", SELECTOR])?;
        for (index, term) in items(&spec[SELECTOR]).iter().enumerate() {
            refuse_unknown_fields(&format!("spec.{SELECTOR}[{index}]."), term, &["key", "operator", "values"])?;
        }
        let one: Option<String> = parse("spec.toNamespace", &spec["toNamespace"])?;
        let more: Option<Vec<String>> = parse("spec.toNamespaces", &spec["toNamespaces"])?;
        let terms: Option<Vec<Term>> = parse(&format!("spec.{SELECTOR}"), &spec[SELECTOR])?;
        let weight = manifest["metadata"]["annotations"][WEIGHT].as_str().and_then(|it| it.parse::<f64>().ok());
        let export = Self {
            names: one.into_iter().filter(|it| !it.is_empty()).chain(more.into_iter().flatten()).collect(),
            terms: terms.unwrap_or_default(),
            weight: weight.filter(|it| !it.is_nan()).unwrap_or_default(),
        };
        let faults: String = export.faults().iter().take(10).map(|it| format!("\n- {it}")).collect();
        if faults.is_empty() { Ok(export) } else { Err(format!("Validation errors:{faults}")) }
    }

    /// In secretgen-controller's words, where it has any.
    fn faults(&self) -> Vec<&'static str> {
        let has_no_target = self.names.is_empty() && self.terms.is_empty();
        let of_whole = [
            has_no_target.then_some("Expected to have at least one non-empty to namespace or to namespace annotation"),
            (self.terms.len() > MOST_TERMS).then_some("Expected at most 32 selectors"),
        ];
        let of_names = self.names.iter().map(|it| it.is_empty().then_some("Expected to namespace to be non-empty"));
        let of_terms = self.terms.iter().map(|term| match (term.operator.as_str(), term.values.is_empty()) {
            _ if term.key.len() > LONGEST_KEY => Some("Expected `key` to have at most 1024 bytes"),
            // Each of those multiplies the work, which is done for every placeholder.
            _ if term.key.contains(',') || term.key.contains("..") => Some("Expected `key` to have no `,` and no `..`"),
            ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => None,
            ("In" | "NotIn", true) => Some("Values must be specified when `operator` is 'In' or 'NotIn'"),
            ("Exists" | "DoesNotExist", false) => {
                Some("Values may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
            }
            _ => Some("Expected `operator` to be 'In', 'NotIn', 'Exists' or 'DoesNotExist'"),
        });
        of_whole.into_iter().chain(of_names).chain(of_terms).flatten().collect()
    }

    pub(crate) fn is_for(&self, namespace: &str) -> bool {
        self.names.iter().any(|it| it == namespace)
    }

    /// Whether a namespace that it does not name may get the offer.
    pub(super) fn reads_namespaces(&self) -> bool {
        self.is_for("*") || !self.terms.is_empty()
    }

    /// Whether such a Namespace gets it.
    pub(crate) fn matches(&self, namespace: &Value) -> bool {
        (self.is_for("*") && namespace["metadata"]["annotations"][EXCLUDED].is_null())
            || (!self.terms.is_empty() && self.terms.iter().all(|term| term.holds(namespace)))
    }
}

/// A Namespace as a selector sees it. Only its metadata is watched, and the rest follows from that.
pub(super) fn selectable(metadata: Value) -> Value {
    let phase = if metadata["deletionTimestamp"].is_null() { "Active" } else { "Terminating" };
    json!({"metadata": metadata, "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": phase}})
}

impl Term {
    fn holds(&self, namespace: &Value) -> bool {
        let Ok(path) = Template::of_kubectl(&format!("{{.{}}}", self.key)) else { return false };
        let value = match path.render_name(namespace) {
            Ok(value) => value,
            Err(error) if error.is_lack_of_value() => String::new(),
            Err(_) => return false,
        };
        match self.operator.as_str() {
            "In" => self.values.contains(&value),
            "NotIn" => !self.values.contains(&value),
            operator => value.is_empty() == (operator == "DoesNotExist"),
        }
    }
}

pub(super) fn entry() -> Entry {
    let controller = Box::new(|| Box::new(Exporter { source_version: None }) as _);
    Entry { kind: OwnerKind::SecretExport, watches: &[DataKind::Secret], controller, on_version: None }
}

struct Exporter {
    source_version: Option<u64>,
}

fn key_of(object: &OwnerObject) -> Key {
    Key::new(DataKind::Secret, &object.owner.id.location, &object.owner.id.name)
}

async fn source_version(object: &OwnerObject, inputs: &dyn Inputs) -> Result<u64, Problem> {
    Export::read(&object.fields()?).map_err(invalid)?;
    let source = inputs.get(&key_of(object)).await?;
    let source = source.ok_or_else(|| Problem::new(reasons::SOURCE_NOT_FOUND, "Missing exported secret"))?;
    refuse_token_type(&source.body.type_or_signer).map(|()| source.version)
}

impl Controller for Exporter {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(Order { sources: [key_of(object)].into(), ..Order::new(object.owner.clone(), Adoption::Never, None) })
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        Box::pin(async move {
            let version = source_version(object, inputs).await;
            self.source_version = version.as_ref().ok().copied();
            Plan { order: self.outline(object).ok(), problem: version.err(), ..Plan::default() }
        })
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let version = json!(self.source_version.map(|it| it.to_string()));
        status::of(object, problem, report, Some(("observedSecretResourceVersion", version)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_matches_as_secretgen_controller_has_it() {
        let namespace = json!({
            "metadata": {"name": "a", "labels": {"team": "x", "blank": ""}, "annotations": {"a.b/c": "y", EXCLUDED: ""}},
            "status": {"phase": "Active"},
        });
        let matches = |spec: Value| Export::read(&json!({"spec": spec})).expect("it is valid").matches(&namespace);
        assert!(!matches(json!({"toNamespace": "*"})));
        for (key, operator, values, holds) in [
            (r"metadata.annotations['a\.b/c']", "In", vec!["y"], true),
            ("metadata.labels.team", "NotIn", vec!["x"], false),
            ("metadata.labels.absent", "NotIn", vec!["x"], true),
            ("metadata.labels.absent", "In", vec![""], true),
            ("metadata.labels.blank", "Exists", vec![], false),
            ("metadata.labels.blank", "DoesNotExist", vec![], true),
            ("status.phase", "Exists", vec![], true),
            ("metadata.labels[0]", "DoesNotExist", vec![], false),
            ("metadata.labels[", "Exists", vec![], false),
            ("metadata.labels[", "DoesNotExist", vec![], false),
            ("metadata.labels[", "NotIn", vec!["x"], false),
        ] {
            let spec = json!({"toNamespace": "*", SELECTOR: [{"key": key, "operator": operator, "values": values}]});
            assert_eq!(matches(spec), holds, "{key} {operator}");
        }
    }
}
