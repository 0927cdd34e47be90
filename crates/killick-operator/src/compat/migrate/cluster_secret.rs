//! Converts clustersecret.io's ClusterSecret to killick's.

use fancy_regex::Regex;
use serde_json::{Value, json};

use super::globs;
use super::manifest::{Index, Migrated, name, native, unless_empty};
use crate::compat::cluster_secret::spec::{self, Data, SecretKeyRef};
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Object};
use crate::model::patterns::Patterns;
use crate::model::secret_rules::refuse_invalid;
use crate::settings::LabelOptions;

pub(super) fn migrate(
    object: &Value,
    index: &Index<'_>,
    labels: &LabelOptions,
    source_namespace: Option<&str>,
) -> Result<Migrated, String> {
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
            refuse_invalid(secret_type, &binary).map_err(|why| format!("data: {why}"))?;
            let body = Body { type_or_signer: secret_type.into(), binary, ..Body::default() };
            let secret =
                Object { location: Location::within(source_namespace), name: name.clone(), body, ..Object::default() };
            migrated.objects.push(secret.manifest(DataKind::Secret, "v1"));
            migrated.notes.push(format!("its data becomes the Secret {source_namespace}/{name}"));
            json!({"namespace": source_namespace, "name": name})
        }
    };
    let target = json!({
        "namespaces": namespaces(&spec::patterns(object)?, &mut migrated.notes)?,
        "type": secret_type,
        "metadata": unless_empty(spec::inherited_metadata(object, labels)),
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

fn namespaces(patterns: &Patterns, notes: &mut Vec<String>) -> Result<Value, String> {
    let mut convert = |field: &str, patterns: &[Regex]| -> Result<Vec<String>, String> {
        let mut all = Vec::new();
        for pattern in patterns.iter().map(Regex::as_str) {
            let globs = globs::of(pattern).ok_or_else(|| {
                format!("{field}: `{pattern}` has no exact form as globs. Replace it with names, or with a pattern such as team-.*")
            })?;
            notes.extend(
                globs
                    .is_empty()
                    .then(|| format!("{field}: `{pattern}` is left out, since no namespace can have such a name")),
            );
            all.extend(globs);
        }
        let mut seen = std::collections::HashSet::new();
        all.retain(|glob| seen.insert(glob.clone()));
        Ok(all)
    };
    let exclude = unless_empty(convert("avoidNamespaces", &patterns.avoiding)?);
    Ok(match patterns.matching.as_deref().map(|matching| convert("matchNamespace", matching)).transpose()? {
        None => json!({"names": ["*"], "exclude": exclude}),
        Some(names) if names.is_empty() => json!({"names": ["*"], "exclude": ["*"]}),
        Some(names) => json!({"names": names, "exclude": exclude}),
    })
}
