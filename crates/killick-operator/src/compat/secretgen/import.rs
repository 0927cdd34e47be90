//! SecretImport: one ordinary copy, for as long as an export offers it.

use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::{Value, json};

use super::export::{Export, selectable};
use super::inheritance::inherited;
use super::status;
use crate::compat::fields::{invalid, parse, refuse_unknown_fields};
use crate::deliver::{Adoption, Content, Order, Output, Report, Scope};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const NO_MATCH: &str = "No matching export/secret";

pub(super) fn entry(reads_namespaces: bool) -> Entry {
    let controller = Box::new(move || Box::new(Importer { reads_namespaces }) as _);
    Entry { kind: OwnerKind::SecretImport, watches: &[DataKind::Secret], controller, on_version: None }
}

pub(crate) fn from_namespace(spec: &Value) -> Result<String, String> {
    refuse_unknown_fields("spec.", spec, &["fromNamespace"])?;
    let name: Option<String> = parse("spec.fromNamespace", &spec["fromNamespace"])?;
    let fault = |what: &str| format!("Validation errors:\n- Validating 'spec.fromNamespace': Expected to be {what}");
    let name = name.filter(|it| !it.is_empty()).ok_or_else(|| fault("non-empty"))?;
    Some(name).filter(|it| killick_api::syntax::is_dns_label(it)).ok_or_else(|| fault("the name of a namespace"))
}

struct Importer {
    reads_namespaces: bool,
}

fn source_of(object: &OwnerObject) -> Result<Key, Problem> {
    Ok(Key::within(DataKind::Secret, &from_namespace(&object.field("spec")?).map_err(invalid)?, &object.owner.id.name))
}

impl Importer {
    async fn try_plan(&self, object: &OwnerObject, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        let (key, mut order) = (source_of(object)?, self.outline(object)?);
        // The export is read last, so that new data never goes where only an older offer allows it. Until the offer is
        // known, nothing may tell of the source.
        let source = inputs.get(&key).await;
        if !self.is_offered(&key, object.owner.id.location.stored(), inputs).await? {
            order.outputs.clear();
            // An import from its own namespace has its source as its target. While that is listed as a source, it is not removed.
            order.sources.retain(|it| it.location == object.owner.id.location);
            return Ok(Plan { order: Some(order), ..Problem::new(reasons::NOT_FILLED, NO_MATCH).into() });
        }
        let content = source.and_then(|source| {
            let source = source.ok_or_else(|| Problem::new(reasons::SOURCE_NOT_FOUND, NO_MATCH))?;
            Content::new(key.kind, inherited(&object.header.metadata), None, source.body)
        });
        order.outputs[0].content = content.as_ref().ok().cloned();
        Ok(Plan { order: Some(order), problem: content.err(), ..Plan::default() })
    }

    async fn is_offered(&self, source: &Key, namespace: &str, inputs: &dyn Inputs) -> Result<bool, Problem> {
        let id = OwnerId::new(OwnerKind::SecretExport, &source.location, &source.name);
        let export = inputs.owner(OwnerKind::SecretExport, &id).await?;
        match export.as_ref().and_then(Export::offered_by) {
            Some(export) if export.is_for(namespace) => Ok(true),
            Some(export) if export.reads_namespaces() && self.reads_namespaces => {
                let found = inputs.namespace(namespace).await?;
                Ok(export.matches(&selectable(
                    found.map_or_else(|| json!({"name": namespace}), |mut it| it["metadata"].take()),
                )))
            }
            Some(export) if export.reads_namespaces() => {
                let message = "this operator runs with --namespaces, so it cannot read the Namespace, which `*` and selectors \
                               need. The export must name this namespace. Any Secret stays as it is";
                Err(Problem::new(reasons::SELECTOR_UNSUPPORTED, message))
            }
            _ => Ok(false),
        }
    }
}

impl Controller for Importer {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        let id = &object.owner.id;
        let outputs = vec![Output::new(DataKind::Secret, &id.name, Scope::At(id.location.clone()), None)];
        Ok(Order {
            outputs,
            sources: [source_of(object)?].into(),
            ..Order::new(object.owner.clone(), Adoption::Never, None)
        })
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        Box::pin(async move { self.try_plan(object, inputs).await.unwrap_or_else(Plan::from) })
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        status::of(object, problem, report, None)
    }
}
