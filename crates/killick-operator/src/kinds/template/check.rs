//! Checks of a SecretTemplate's spec that need no inputs and that the CRD's schema cannot make.

use std::collections::BTreeMap;

use killick_api::{Problem, SecretTemplateSpec, Template};
use killick_template::Dialect;

use crate::inputs::failure::{input_path, path};

/// Finds expressions that do not parse, references to an unknown input or to one that is not read yet, and keys that
/// are in both `data` and `stringData`.
pub fn check(spec: &SecretTemplateSpec) -> Vec<Problem> {
    let mut problems = check_inputs(spec, Dialect::Native);
    problems.extend(check_template(spec, Dialect::Native));
    problems
}

pub(super) fn check_inputs(spec: &SecretTemplateSpec, dialect: Dialect) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, input) in spec.input_resources.iter().enumerate() {
        for (field, source) in [("name", &input.ref_.name), ("namespace", &input.ref_.namespace)] {
            let fault = source.as_deref().and_then(|source| fault(source, dialect, spec, index));
            problems.extend(fault.map(|message| Problem::new(input_path(index, &["ref", field]), message)));
        }
    }
    problems
}

pub(super) fn check_template(spec: &SecretTemplateSpec, dialect: Dialect) -> Vec<Problem> {
    let Some(template) = &spec.template else { return Vec::new() };
    let mut problems = Vec::new();
    for (fields, source) in sources(template) {
        let twice = matches!(fields[..], ["data", key] if template.string_data.contains_key(key));
        let fault = twice.then(|| "this key is also in stringData".to_owned());
        let fault = fault.or_else(|| self::fault(source, dialect, spec, spec.input_resources.len()));
        problems.extend(fault.map(|message| Problem::new(path(&[&["template"], &fields[..]].concat()), message)));
    }
    problems
}

/// Every value in which expressions are expanded, with the fields that lead to it.
pub(super) fn sources(template: &Template) -> Vec<(Vec<&str>, &str)> {
    fn each<'a>(at: &'a [&str], map: &'a BTreeMap<String, String>) -> impl Iterator<Item = (Vec<&'a str>, &'a str)> {
        map.iter().map(move |(key, source)| ([at, &[key.as_str()]].concat(), source.as_str()))
    }
    let mut sources = Vec::new();
    if let Some(metadata) = &template.metadata {
        sources.extend(metadata.name.as_deref().map(|name| (vec!["metadata", "name"], name)));
        sources.extend(each(&["metadata", "labels"], &metadata.labels));
        sources.extend(each(&["metadata", "annotations"], &metadata.annotations));
    }
    sources.extend(template.type_.as_deref().map(|source| (vec!["type"], source)));
    sources.extend(each(&["stringData"], &template.string_data).chain(each(&["data"], &template.data)));
    sources
}

/// What is wrong with the expressions in `source`, which may use only the first `readable` inputs.
fn fault(source: &str, dialect: Dialect, spec: &SecretTemplateSpec, readable: usize) -> Option<String> {
    let parsed = match killick_template::Template::parse(source, dialect) {
        Ok(parsed) => parsed,
        Err(error) => return Some(error.to_string()),
    };
    // Check names only in the native dialect. secretgen-controller fails on an unknown name only when it evaluates it,
    // so one inside an empty `range` is no error there.
    parsed.inputs().filter(|_| dialect == Dialect::Native).find_map(|name| {
        match spec.input_resources.iter().position(|input| input.name == name) {
            None => Some(format!("no input is named {name}")),
            Some(index) if index == readable => {
                Some(format!("{name} is this input's own name: use only earlier inputs"))
            }
            Some(index) if index > readable => {
                Some(format!("{name} is a later input: use only earlier ones, or move it up"))
            }
            Some(_) => None,
        }
    })
}
