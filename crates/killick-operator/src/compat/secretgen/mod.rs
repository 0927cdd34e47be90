//! secretgen-controller's SecretTemplate, on the controller of killick's own.

pub(super) mod spec;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_template::{Dialect, Template};
use serde_json::{Value, json};

use self::spec::native_spec;
use super::fields::{invalid, without_nulls};
use super::view::View;
use crate::deliver::{ForeignCopies, Report};
use crate::engine::conditions::readiness;
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::template::{Templater, WATCHES};
use crate::model::object::Metadata;
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const SUCCEEDED: &str = "ReconcileSucceeded";

pub(crate) fn entry() -> Entry {
    let controller = Box::new(|| Box::new(Adapter(Templater::default())) as _);
    Entry {
        kind: OwnerKind::SecretgenTemplate,
        watches: WATCHES,
        chooses_namespaces: false,
        controller,
        on_version: None,
    }
}

pub(super) fn explain(object: &Value) -> Result<View, String> {
    let spec = native_spec(&object["spec"])?;
    Problem::check(&killick_api::validate_spec(OwnerKind::SecretTemplate, &spec)).map_err(|problem| problem.message)?;
    let template = spec.template.unwrap_or_default();
    for (field, values) in [("data", &template.data), ("stringData", &template.string_data)] {
        for (key, source) in values {
            let parsed = Template::parse(source, Dialect::Secretgen)
                .map_err(|error| format!("spec.template.{field}.{key}: {error}"))?;
            if let Some(name) =
                parsed.inputs().find(|name| spec.input_resources.iter().all(|input| input.name != *name))
            {
                return Err(format!("spec.template.{field}.{key}: no input is named {name:?}"));
            }
        }
    }
    let home = object["metadata"]["namespace"].as_str().unwrap_or_default().to_owned();
    Ok(View { secret: true, config_map: false, selects: Box::new(move |namespace, _| namespace == home) })
}

struct Adapter(Templater);

impl Controller for Adapter {
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        async move {
            let mut plan = match object.field("spec").and_then(|spec| native_spec(&spec).map_err(invalid)) {
                Ok(spec) => self.0.plan(&object.owner, spec, Dialect::Secretgen, inputs).await,
                Err(problem) => {
                    self.0 = Templater::default();
                    problem.into()
                }
            };
            if let Some(order) = &mut plan.order {
                order.foreign = Some(Arc::new(ControlledSecret(object.owner.id.clone())));
            }
            plan
        }
        .boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let (generation, stored) = (object.owner.generation, object.status::<Value>());
        match readiness(problem, report) {
            Ok(_) => json!({
                "observedGeneration": generation,
                "friendlyDescription": "Reconcile succeeded",
                "conditions": [{"type": SUCCEEDED, "status": "True"}],
                "secret": {"name": object.owner.id.name},
            }),
            // The kind has no word for a delivery that is under way.
            Err(_) if problem.is_none() && report.failures.is_empty() => stored,
            Err(Problem { message, .. }) => without_nulls(json!({
                "observedGeneration": generation,
                "friendlyDescription": format!("Reconcile failed: {message}"),
                "conditions": [{"type": "ReconcileFailed", "status": "True", "message": message}],
                "secret": stored["secret"],
            })),
        }
    }
}

/// secretgen-controller's only mark is the controller ownerReference.
pub(super) struct ControlledSecret(pub(super) OwnerId);

impl ForeignCopies for ControlledSecret {
    fn recognises(&self, metadata: &Metadata) -> bool {
        metadata.controller().is_some_and(|controller| self.0.is_named_by(controller, &self.0.namespace))
    }

    fn successor(&self) -> OwnerId {
        OwnerId::new(OwnerKind::SecretTemplate, &self.0.namespace, &self.0.name)
    }
}
