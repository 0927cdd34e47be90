//! Converts secretgen's SecretTemplate to killick's.

use killick_template::{Dialect, Template};
use serde_json::{Value, json};

use super::manifest::{Migrated, native, unless_empty};
use crate::compat::secretgen::spec::native_spec;

pub(super) fn migrate(object: &Value) -> Result<Migrated, String> {
    let mut spec = json!(native_spec(&object["spec"])?);
    let mut notes = Vec::new();
    translate(&mut spec["template"], "spec.template", &mut notes)?;
    for (index, input) in spec["inputResources"].as_array_mut().into_iter().flatten().enumerate() {
        translate(&mut input["ref"]["name"], &format!("spec.inputResources[{index}].ref.name"), &mut notes)?;
    }
    spec["template"]["metadata"] = json!(unless_empty(&spec["template"]["metadata"]));
    spec["adoptPredecessor"] = true.into();
    Ok(Migrated { objects: vec![native("SecretTemplate", object, spec)], notes })
}

/// Rewrites every string under `value` in the native dialect.
fn translate(value: &mut Value, field: &str, notes: &mut Vec<String>) -> Result<(), String> {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().try_for_each(|(key, value)| translate(value, &format!("{field}.{key}"), notes))
        }
        Value::String(source) => {
            let translated = Template::parse(source, Dialect::Secretgen).and_then(|template| template.to_native());
            let translated = translated.map_err(|error| format!("{field}: {error}"))?;
            if translated.matches("| default").count() > source.matches("| default").count() {
                notes.push(format!(
                    "{field}: `| default \"\"` keeps the empty string for no match. Remove it to fail in that case, \
                     which keeps the last good Secret"
                ));
            }
            *source = translated;
            Ok(())
        }
        _ => Ok(()),
    }
}
