//! Other tools' manifests as killick's. What cannot be carried over exactly is an error, never a guess.

mod bundle;
mod cert_manager;
mod cluster_secret;
mod secret_template;

use killick_api::API_VERSION;
use serde_json::{Value, json};

use super::{Options, Tool, without_nulls};

/// An object of these groups that is left over would be served by nothing.
const REPLACED_GROUPS: [&str; 5] =
    ["trust.cert-manager.io", "trust-manager.io", "secretgen.carvel.dev", "secretgen.k14s.io", "clustersecret.io"];

/// What becomes of one manifest.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Migrated {
    /// Its replacements: itself if it is none of the other tools', and nothing if killick has no need of it.
    pub objects: Vec<Value>,
    /// What will behave differently.
    pub notes: Vec<String>,
}

/// Migrates each of `objects`, which may refer to each other. A ClusterSecret's inline data becomes a Secret in
/// `source_namespace`, and is an error without one.
pub fn migrate(objects: &[Value], options: &Options, source_namespace: Option<&str>) -> Vec<Result<Migrated, String>> {
    let index = Index::new(objects);
    let migrate_one = |object| {
        let migrated = match Tool::of(object) {
            Some(Tool::TrustManager) => bundle::migrate(object, options),
            Some(Tool::Secretgen) => secret_template::migrate(object),
            Some(Tool::ClusterSecret) => cluster_secret::migrate(object, &index, source_namespace),
            None if group(object) == cert_manager::GROUP => cert_manager::migrate(object, &index),
            None if REPLACED_GROUPS.contains(&group(object)) => Err("killick has no such kind or version".into()),
            None => return cert_manager::reannotate(object, &index),
        }?;
        let problems: Vec<_> = migrated.objects.iter().flat_map(killick_api::validate_object).collect();
        match problems.first() {
            Some(problem) => Err(format!("killick's kind would be refused: {problem}")),
            None => Ok(migrated),
        }
    };
    objects.iter().map(migrate_one).collect()
}

/// The manifests by group, kind, namespace and name.
struct Index<'a>(std::collections::HashMap<[&'a str; 4], &'a Value>);

impl<'a> Index<'a> {
    fn new(objects: &'a [Value]) -> Self {
        let key = |object: &'a Value| [group(object), text(&object["kind"]), namespace(object), name(object)];
        Self(objects.iter().map(|object| (key(object), object)).collect())
    }

    fn find(&self, key: [&'a str; 4]) -> Option<&'a Value> {
        self.0.get(&key).copied()
    }
}

/// A native object with the name, labels and annotations of `old`, and none of what a cluster added to it.
fn native(kind: &str, old: &Value, spec: Value) -> Value {
    let metadata = &old["metadata"];
    let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !["kubectl.kubernetes.io/", "kopf.zalando.org/"].iter().any(|it| key.starts_with(it)));
    let metadata = json!({
        "name": metadata["name"],
        "namespace": (!kind.starts_with("Cluster")).then_some(&metadata["namespace"]),
        "labels": metadata["labels"],
        "annotations": (!annotations.is_empty()).then_some(annotations),
    });
    without_nulls(json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}))
}

fn group(object: &Value) -> &str {
    text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group)
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn namespace(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `None` for what would be written as `{}` or `[]`.
fn unless_empty(value: impl serde::Serialize) -> Option<Value> {
    Some(without_nulls(json!(value))).filter(|value| *value != json!({}) && *value != json!([]))
}
