//! Checks of a SecretTemplate's spec that need no inputs and that the CRD's schema cannot make.

use std::collections::BTreeMap;

use killick_api::{InputRef, Problem, SecretTemplateSpec, Template};
use killick_template::Dialect;

use crate::inputs::failure::{input_path, path};
use crate::inputs::lookup::is_secret;

pub(super) const READS_ITSELF: &str =
    "the Secret would have the name of one of its inputs, which killick never writes. Set another metadata.name";

/// Finds expressions that do not parse, references to an unknown input or to one that is not read yet, and keys that
/// are in both `data` and `stringData`.
pub fn check(spec: &SecretTemplateSpec) -> Vec<Problem> {
    let mut problems = check_inputs(spec, Dialect::Native);
    problems.extend(check_template(spec, Dialect::Native));
    problems
}

/// The input that names the template's own Secret, if both names are spelt out. `name` and `namespace` are the template's.
pub fn reads_itself(spec: &SecretTemplateSpec, name: &str, namespace: Option<&str>) -> Option<Problem> {
    let given = spec.template.as_ref().and_then(|template| template.metadata.as_ref()?.name.as_deref());
    let name = spec.ytt.as_ref().is_none_or(|ytt| !ytt.contains("metadata")).then(|| given.unwrap_or(name))?;
    let is_own = |input: &InputRef| {
        is_secret(input)
            && input.name.as_deref() == Some(name)
            && input.namespace.as_deref().is_none_or(|it| Some(it) == namespace)
            && (input.selector.is_none() && input.field_selector.is_none())
    };
    let index = spec.input_resources.iter().position(|input| is_own(&input.ref_))?;
    Some(Problem::new(input_path(index, &["ref", "name"]), READS_ITSELF))
}

/// What parses, and is most likely not what was meant.
pub fn slips(spec: &SecretTemplateSpec) -> Vec<Problem> {
    let input = |name: &str| spec.input_resources.iter().find(|input| input.name == name);
    let mut problems = Vec::new();
    for (fields, source) in spec.template.iter().flat_map(sources) {
        let Ok(parsed) = killick_template::Template::parse(source, Dialect::Native) else { continue };
        let mut slips = parsed.near_misses(&|name| input(name).is_some());
        slips.extend(parsed.stray_base64(&|name| input(name).is_some_and(|input| is_secret(&input.ref_))));
        let at = path(&[&["template"], &fields[..]].concat());
        problems.extend(slips.iter().map(|slip| Problem::new(at.clone(), slip.to_string())));
    }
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
