//! secretgen-controller's SecretTemplate, on the controller of killick's own.

pub(super) mod spec;

use killick_template::Template;
use serde_json::Value;

use self::spec::native_spec;
use super::View;
use crate::owner::OwnerKind;
use crate::problem::Problem;

const SUCCEEDED: &str = "ReconcileSucceeded";

pub(super) static SECRET_TEMPLATE: OwnerKind = OwnerKind {
    api_version: "secretgen.carvel.dev/v1alpha1",
    kind: "SecretTemplate",
    plural: "secrettemplates",
    namespaced: true,
    status_subresource: true,
    ready_condition: SUCCEEDED,
};

pub(super) fn explain(object: &Value) -> Result<View, String> {
    let spec = native_spec(&object["spec"])?;
    Problem::check(&spec.validate()).map_err(|problem| problem.message)?;
    let template = spec.template.unwrap_or_default();
    for (field, values) in [("data", &template.data), ("stringData", &template.string_data)] {
        for (key, source) in values {
            let parsed =
                Template::parse_secretgen(source).map_err(|error| format!("spec.template.{field}.{key}: {error}"))?;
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
