//! Serves secretgen-controller's SecretTemplate with the code of killick's own SecretTemplate.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::SecretTemplateSpec;
use killick_api::kinds::OwnerKind;
use killick_template::{Dialect, Template};
use serde_json::{Value, json};

use super::spec::native_spec;
use super::status;
use crate::compat::fields::invalid;
use crate::deliver::{Order, Report};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::template::{self, Commons, Templater, WATCHES};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

pub(super) fn entry(commons: Arc<Commons>) -> Entry {
    let controller = Box::new(move || Box::new(Adapter(Templater::new(commons.clone()))) as _);
    Entry { kind: OwnerKind::SecretgenTemplate, watches: WATCHES, controller, on_version: None }
}

pub(super) fn check(object: &Value) -> Result<(), String> {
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
    Ok(())
}

struct Adapter(Templater);

impl Controller for Adapter {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(template::outline(&object.owner, &read(object).unwrap_or_default(), [object.owner.id.name.as_str()]))
    }

    fn outlines_every_input(&self, object: &OwnerObject) -> bool {
        read(object).is_ok_and(|spec| template::names_every_input(&object.owner, &spec))
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        self.0.plan(&object.owner, read(object), Dialect::Secretgen, inputs).boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        status::of(object, problem, report, Some(("secret", json!({"name": object.owner.id.name}))))
    }
}

fn read(object: &OwnerObject) -> Result<SecretTemplateSpec, Problem> {
    native_spec(&object.field("spec")?).map_err(invalid)
}
