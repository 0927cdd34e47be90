//! docs/reference.md is made from the CRDs.

use std::fs;

use serde_json::Value;

use crate::command::repository;

const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test --workspace --test offline reference";

#[test]
fn the_reference_is_current() {
    let path = repository().join("docs/reference.md");
    let page = page(&serde_json::to_value(killick_api::crds()).unwrap());
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/reference.md is out of date; run\n{UPDATE}");
}

fn page(crds: &Value) -> String {
    let mut page = format!(
        "# API reference\n\n<!-- Made from the CRDs. To update: {UPDATE} -->\n\n\
        Every kind is `killick.dev/v1alpha1` and in the category `killick`, so `kubectl get killick -A` lists them all.\n\
        Other tools use two of the plurals, so prefer the short names. A selector is Kubernetes' own, with `matchLabels`\n\
        and `matchExpressions`. A duration is written as in Go (`90s`, `1h30m`), and its largest unit is `h`.\n"
    );
    for crd in items(crds) {
        let (spec, names) = (&crd["spec"], &crd["spec"]["names"]);
        let schema = &spec["versions"][0]["schema"]["openAPIV3Schema"];
        let scope = if spec["scope"] == "Cluster" { "Cluster-scoped" } else { "Namespaced" };
        page += &format!("\n## {}\n\n{}\n", text(&names["kind"]), text(&schema["description"]));
        page += &format!("{scope}; `{}`, or `{}`.\n\n", text(&crd["metadata"]["name"]), text(&names["shortNames"][0]));
        page += "| Field | Type | Description | Rules |\n|---|---|---|---|\n";
        rows(&mut page, "spec", &schema["properties"]["spec"], true);
        page += "\n| Field | Type | Description |\n|---|---|---|\n";
        fields(&mut page, "status", &schema["properties"]["status"]);
    }
    page
}

fn rows(page: &mut String, path: &str, schema: &Value, required: bool) {
    let (kind, description) = (kind(schema), text(&schema["description"]));
    *page += &format!("| `{path}` | {kind} | {description} |");
    if path.starts_with("spec") {
        *page += &format!(" {} |", rules(schema, required).join("; ").replace('*', r"\*"));
    }
    page.push('\n');
    match kind.as_str() {
        "object" => fields(page, path, schema),
        "list of objects" if path != "status.conditions" => fields(page, &format!("{path}[]"), &schema["items"]),
        _ => {}
    }
}

fn fields(page: &mut String, path: &str, schema: &Value) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        rows(page, &format!("{path}.{name}"), field, items(&schema["required"]).any(|required| required == name));
    }
}

fn kind(schema: &Value) -> String {
    match text(&schema["type"]) {
        "array" => format!("list of {}s", kind(&schema["items"])),
        "object" if schema["properties"]["matchLabels"].is_object() => "selector".into(),
        "object" if schema["additionalProperties"].is_object() => "map of strings".into(),
        "string" if schema["format"] == "date-time" => "time".into(),
        "string" if text(&schema["x-kubernetes-validations"][0]["rule"]).starts_with("duration") => "duration".into(),
        "string" if schema["enum"].is_array() => {
            items(&schema["enum"]).map(|value| format!("`{}`", text(value))).collect::<Vec<_>>().join(", ")
        }
        other => other.into(),
    }
}

fn rules(schema: &Value, required: bool) -> Vec<String> {
    let mut rules = Vec::from_iter(required.then(|| "required".to_owned()));
    match (schema["minItems"].as_u64(), schema["maxItems"].as_u64().or(schema["maxProperties"].as_u64())) {
        (Some(least), Some(most)) => rules.push(format!("{least} to {most} entries")),
        (None, Some(most)) => rules.push(format!("at most {most} entries")),
        _ => {}
    }
    if kind(schema) == "string" {
        rules.extend(schema["maxLength"].as_u64().map(|most| format!("at most {most} characters")));
    }
    for (prefix, schema) in [("", schema), ("in each, ", &schema["items"])] {
        rules.extend(
            items(&schema["x-kubernetes-validations"]).map(|rule| format!("{prefix}{}", text(&rule["message"]))),
        );
    }
    rules
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
