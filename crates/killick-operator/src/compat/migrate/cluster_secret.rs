//! Converts clustersecret.io's ClusterSecret to killick's.

use fancy_regex::Regex;
use serde_json::{Value, json};

use super::manifest::{Index, Migrated, name, native, unless_empty};
use crate::compat::cluster_secret::spec::{self, Data, SecretKeyRef};
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Object};
use crate::model::patterns::Patterns;

pub(super) fn migrate(object: &Value, index: &Index<'_>, source_namespace: Option<&str>) -> Result<Migrated, String> {
    spec::check_fields(object)?;
    let mut migrated = Migrated::default();
    let secret_type = spec::secret_type(object);
    let source = match spec::data(object)? {
        Data::From(reference) => existing_source(&reference, index, &mut migrated.notes)?,
        Data::Inline(binary) => {
            let source_namespace = source_namespace.ok_or(
                "data: it must become a Secret. Name its namespace with -n, and not killick's own, which an uninstall \
                 deletes",
            )?;
            // Add a suffix, or the source would take the name of the copy in its own namespace.
            let name = format!("{}-source", name(object));
            if name.len() > 253 || index.find(["", "Secret", source_namespace, &name]).is_some() {
                return Err(format!(
                    "data: it cannot become the Secret {source_namespace}/{name}, a name that is taken or too long"
                ));
            }
            let body = Body { type_or_signer: secret_type.into(), binary, ..Body::default() };
            let secret =
                Object { location: Location::within(source_namespace), name: name.clone(), body, ..Object::default() };
            migrated.objects.push(secret.manifest(DataKind::Secret, "v1"));
            migrated.notes.push(format!("its data becomes the Secret {source_namespace}/{name}"));
            json!({"namespace": source_namespace, "name": name})
        }
    };
    let target = json!({
        "namespaces": namespaces(&spec::patterns(object)?)?,
        "type": secret_type,
        "metadata": unless_empty(spec::inherited_metadata(object)),
        "adoptPredecessor": true,
    });
    migrated.objects.push(native("ClusterSecret", object, json!({"source": source, "target": target})));
    Ok(migrated)
}

/// Converts a `secretKeyRef`. clustersecret.io ignores a listed key that the source lacks, but killick's kind fails on
/// it, so the keys are checked here if the source is among the manifests.
fn existing_source(reference: &SecretKeyRef, index: &Index<'_>, notes: &mut Vec<String>) -> Result<Value, String> {
    let SecretKeyRef { name, namespace, keys } = reference;
    match (keys, index.find(["", "Secret", namespace, name])) {
        (None, _) => {}
        (Some(_), None) => notes.push(format!("each of its keys must now exist in the Secret {namespace}/{name}")),
        (Some(keys), Some(secret)) => {
            let is_missing = |key: &&String| secret["data"].get(key).or(secret["stringData"].get(key)).is_none();
            if let Some(key) = keys.iter().find(is_missing) {
                return Err(format!(
                    "data.valueFrom.secretKeyRef.keys: the Secret {namespace}/{name} has no key {key:?}, and killick's \
                     kind needs each one. Remove it from the list"
                ));
            }
        }
    }
    Ok(json!({"namespace": namespace, "name": name, "keys": keys}))
}

fn namespaces(patterns: &Patterns) -> Result<Value, String> {
    let globs = |field: &str, patterns: &[Regex]| -> Result<Vec<String>, String> {
        let convert = |pattern: &Regex| {
            glob(pattern.as_str()).ok_or_else(|| {
                format!(
                    "{field}: `{}` is not a glob. Replace it with names, or with a pattern such as team-.*",
                    pattern.as_str()
                )
            })
        };
        patterns.iter().map(convert).collect()
    };
    let exclude = globs("avoidNamespaces", &patterns.avoiding)?;
    Ok(match patterns.matching.as_deref() {
        None => json!({"names": ["*"], "exclude": unless_empty(exclude)}),
        Some([]) => json!({"names": ["*"], "exclude": ["*"]}),
        Some(matching) => json!({"names": globs("matchNamespace", matching)?, "exclude": unless_empty(exclude)}),
    })
}

/// The glob that matches exactly the namespace names that `pattern` matches from their start.
fn glob(pattern: &str) -> Option<String> {
    let pattern = pattern.strip_prefix('^').unwrap_or(pattern).replace("\\-", "-");
    let is_literal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let whole = match pattern.strip_suffix('$') {
        Some(whole) => whole.to_owned(),
        // With no `$`, the pattern matches any suffix, so a final `x*` can be dropped: `team-*` also matches `teams`.
        None => {
            format!("{}.*", pattern.strip_suffix('*').and_then(|it| it.strip_suffix(is_literal)).unwrap_or(&pattern))
        }
    };
    let parts: Vec<&str> = whole.split(".*").collect();
    let glob = parts.join("*").replace("**", "*");
    (!glob.is_empty() && parts.iter().all(|part| part.chars().all(is_literal))).then_some(glob)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_selects_what_its_pattern_did() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let word = |rng: &mut fastrand::Rng, parts: &[&str]| -> String {
            (0..rng.usize(1..6)).map(|_| parts[rng.usize(..parts.len())]).collect()
        };
        let names: Vec<String> = (0..100).map(|_| word(rng, &["a", "b", "-"])).collect();
        let mut converted = 0;
        for _ in 0..1500 {
            let pattern = word(rng, &["a", "b", "-", "\\-", ".*", ".*", "*", "^", "$", ".", "?", "|", "\\"]);
            let Ok(patterns) = spec::patterns(&json!({"matchNamespace": [pattern]})) else { continue };
            let Some(glob) = glob(&pattern) else { continue };
            converted += 1;
            for name in &names {
                assert_eq!(patterns.select(name), Some(killick_api::glob_matches(&glob, name)), "{pattern} on {name}");
            }
        }
        assert!(converted > 200, "{converted}");
    }
}
