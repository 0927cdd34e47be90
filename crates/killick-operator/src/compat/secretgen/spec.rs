//! secretgen's SecretTemplate is a subset of the native one, in another dialect.

use killick_api::SecretTemplateSpec;
use serde_json::{Value, json};

use crate::compat::fields::{parse, refuse_unknown_fields};

fn check_fields(spec: &Value) -> Result<(), String> {
    refuse_unknown_fields("spec.", spec, &["serviceAccountName", "inputResources", "template"])?;
    refuse_unknown_fields("spec.template.", &spec["template"], &["type", "data", "stringData", "metadata"])?;
    refuse_unknown_fields("spec.template.metadata.", &spec["template"]["metadata"], &["labels", "annotations"])?;
    for (index, input) in spec["inputResources"].as_array().into_iter().flatten().enumerate() {
        let at = format!("spec.inputResources[{index}].");
        refuse_unknown_fields(&at, input, &["name", "ref"])?;
        refuse_unknown_fields(&format!("{at}ref."), &input["ref"], &["apiVersion", "kind", "name"])?;
    }
    Ok(())
}

/// Refuses any field that secretgen-controller lacks, so that a loose CRD lets no native feature past the policy for
/// its authors.
pub(crate) fn native_spec(spec: &Value) -> Result<SecretTemplateSpec, String> {
    check_fields(spec)?;
    let template = &spec["template"];
    if !template.is_object() {
        return Err("spec.template: is required".into());
    }
    let inputs: Option<Vec<Value>> = parse("spec.inputResources", &spec["inputResources"])?;
    let inputs = inputs.into_iter().flatten().map(|input| {
        let reference = &input["ref"];
        let reference =
            json!({"apiVersion": reference["apiVersion"], "kind": reference["kind"], "name": reference["name"]});
        json!({"name": input["name"], "ref": reference})
    });
    let unless_empty = |value: &Value| if value == "" { Value::Null } else { value.clone() };
    let metadata = &template["metadata"];
    let mut native = json!({
        "serviceAccountName": unless_empty(&spec["serviceAccountName"]),
        "inputResources": inputs.collect::<Value>(),
        "template": {
            "type": unless_empty(&template["type"]),
            "data": template["data"],
            "stringData": template["stringData"],
            "metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]},
        },
    });
    // The API server lets stringData win, where the native kind refuses a key in both.
    if let Some(data) = native["template"]["data"].as_object_mut() {
        data.retain(|key, _| template["stringData"][key].is_null());
    }
    parse("spec", &native)
}
