//! Translates the spec of secretgen's SecretTemplate. Its fields are a subset of the native kind's, and its expressions
//! are in another dialect.

use killick_api::SecretTemplateSpec;
use serde_json::{Value, json};

use crate::compat::fields::{parse, refuse_unknown_fields};

fn check_fields(spec: &Value) -> Result<(), String> {
    refuse_unknown_fields("spec.", spec, &["serviceAccountName", "inputResources", "template"])?;
    refuse_unknown_fields("spec.template.", &spec["template"], &["type", "data", "stringData", "metadata"])?;
    refuse_unknown_fields("spec.template.metadata.", &spec["template"]["metadata"], &["labels", "annotations"])?;
    for field in ["data", "stringData"] {
        if let Some((key, _)) = spec["template"][field].as_object().into_iter().flatten().find(|(_, it)| it.is_object())
        {
            return Err(format!("spec.template.{field}.{key}: {}", killick_api::UNQUOTED_BRACE));
        }
    }
    for (index, input) in spec["inputResources"].as_array().into_iter().flatten().enumerate() {
        let at = format!("spec.inputResources[{index}].");
        refuse_unknown_fields(&at, input, &["name", "ref"])?;
        refuse_unknown_fields(&format!("{at}ref."), &input["ref"], &["apiVersion", "kind", "name"])?;
    }
    Ok(())
}

/// Refuses any field that secretgen-controller lacks. Otherwise a CRD that keeps unknown fields could let an author use
/// native features, and so get past the admission policy that limits what authors may ask for.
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
    // For a key in both maps, `stringData` wins, as it does in a Secret. The native kind would refuse the duplicate.
    if let Some(data) = native["template"]["data"].as_object_mut() {
        data.retain(|key, _| template["stringData"][key].is_null());
    }
    parse("spec", &native)
}
