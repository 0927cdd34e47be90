//! Which of a source's keys, labels and annotations its copies get, and under which names.

use std::collections::BTreeMap;

use killick_api::{SourceParts, TargetMetadata, glob_matches, reasons};

use crate::model::object::{Body, Key, LAST_APPLIED, Metadata, Strings};
use crate::model::problem::Problem;
use crate::model::tracking::is_tracking_key;

/// Leaves only `keys`, each of which must exist.
pub(super) fn select(source: &Key, body: &mut Body, keys: &[String]) -> Result<(), Problem> {
    refuse_missing(source, body, keys.iter(), "has no key", "Add it, or correct spec.source.keys")?;
    body.retain(|key| keys.iter().any(|it| it == key));
    Ok(())
}

pub(super) fn rename(source: &Key, body: Body, names: &Strings) -> Result<Body, Problem> {
    refuse_missing(source, &body, names.keys(), "gives no key", "Copy it, or correct spec.target.rename")?;
    if let Some((old, new)) = names.iter().find(|(_, new)| body.get(new).is_some() && !names.contains_key(*new)) {
        let message =
            format!("spec.target.rename: {old} would get the name {new}, which {source} has too. Leave one out");
        return Err(Problem::new(reasons::INVALID_SPEC, message));
    }
    Ok(Body { text: renamed(body.text, names), binary: renamed(body.binary, names), ..body })
}

fn renamed<V>(map: BTreeMap<String, V>, names: &Strings) -> BTreeMap<String, V> {
    map.into_iter().map(|(key, value)| (names.get(&key).cloned().unwrap_or(key), value)).collect()
}

fn refuse_missing<'a>(
    source: &Key,
    body: &Body,
    keys: impl Iterator<Item = &'a String>,
    lacks: &str,
    remedy: &str,
) -> Result<(), Problem> {
    let missing: Vec<_> = keys.map(String::as_str).filter(|key| body.get(key).is_none()).collect();
    let problem =
        || Problem::new(reasons::SOURCE_KEY_NOT_FOUND, format!("{source} {lacks} {}. {remedy}", missing.join(", ")));
    if missing.is_empty() { Ok(()) } else { Err(problem()) }
}

/// What `parts` asks for of the source's metadata, with `target` over it.
pub(super) fn metadata(source: &Metadata, parts: &SourceParts, target: TargetMetadata) -> TargetMetadata {
    let pick = |map: &Strings, patterns: &[String]| -> Strings {
        let matches =
            |pattern: &String, key: &str| pattern == key || (glob_matches(pattern, key) && !is_tracking_key(key));
        // kubectl's annotation holds all of the source's data, also the keys that are not to be copied.
        let allowed = map.iter().filter(|(key, _)| !key.starts_with("killick.dev/") && *key != LAST_APPLIED);
        allowed
            .filter(|(key, _)| patterns.iter().any(|it| matches(it, key)))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect()
    };
    TargetMetadata {
        labels: pick(&source.labels, &parts.labels).into_iter().chain(target.labels).collect(),
        annotations: pick(&source.annotations, &parts.annotations).into_iter().chain(target.annotations).collect(),
    }
}
