//! Converts secretgen's SecretExport to a SyncedSecret that is served on request, and whatever draws on it to a placeholder.

use killick_api::annotations::FILL_FROM;
use killick_api::kinds::OwnerKind;
use serde_json::{Value, json};

use super::manifest::{Index, Migrated, name, namespace, native, unless_empty};
use crate::compat::secretgen::export::{EXCLUDED, Export, Term};
use crate::compat::secretgen::inheritance::inherited;
use crate::compat::secretgen::recipe::Recipe;
use crate::compat::secretgen::{import, offers, pull};
use crate::model::json::text;
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Metadata, Object};
use crate::model::secret_rules::with_required_keys;

/// What the manifests tell of each other.
pub(super) struct Sharing<'a> {
    index: &'a Index<'a>,
    /// The Namespaces that `*` leaves out. `None` if the files have no Namespace at all.
    excluded: Option<Vec<&'a str>>,
    exports: Vec<(&'a Value, Export)>,
}

impl<'a> Sharing<'a> {
    pub(super) fn new(objects: &'a [Value], index: &'a Index<'a>) -> Self {
        let is_excluded = |it: &&Value| it["kind"] == "Namespace" && !it["metadata"]["annotations"][EXCLUDED].is_null();
        let exports = objects.iter().filter(|it| OwnerKind::of(it) == Some(OwnerKind::SecretExport));
        let exports = exports.filter_map(|it| Some((it, Export::read(it).ok()?))).collect();
        let has_namespaces = objects.iter().any(|it| it["kind"] == "Namespace");
        Self {
            index,
            excluded: has_namespaces.then(|| objects.iter().filter(is_excluded).map(name).collect()),
            exports,
        }
    }

    pub(super) fn export(&self, object: &Value) -> Result<Migrated, String> {
        let (export, mut notes) = (Export::read(object)?, Vec::new());
        let namespaces = if export.terms.is_empty() && export.is_for("*") {
            let excluded = self.excluded.as_ref().ok_or_else(|| {
                format!("`*` leaves out the Namespaces that have {EXCLUDED}. Add `kubectl get namespaces -o yaml` to the files")
            })?;
            notes.push(format!(
                "{EXCLUDED} no longer counts. Those of the files' Namespaces that have it are in exclude; add any other"
            ));
            json!({"names": ["*"], "exclude": unless_empty(Vec::from_iter(excluded.iter().filter(|it| !export.is_for(it))))})
        } else if export.terms.is_empty() {
            // Only the whole of `*` is a wildcard there.
            let has_star = export.names.iter().any(|it| it.contains('*'));
            (!has_star)
                .then(|| json!({"names": export.names}))
                .ok_or("spec.toNamespaces: a name with * in it matches no namespace")?
        } else if export.names.is_empty() {
            let terms = export.terms.iter().map(expressions).collect::<Option<Vec<_>>>().ok_or(
                "spec.dangerousToNamespacesSelector: only a key under metadata.labels, with no empty value, can be carried over",
            )?;
            json!({"selector": {"matchExpressions": terms.concat()}})
        } else {
            return Err("spec: it offers to its names or to what its selector matches, and a SyncedSecret needs both to hold. Keep one".into());
        };
        let spec = json!({"source": {"name": name(object)}, "target": {"namespaces": namespaces, "onRequest": true}});
        Ok(Migrated { objects: vec![native("SyncedSecret", object, spec)], notes })
    }

    pub(super) fn import(&self, object: &Value) -> Result<Migrated, String> {
        let from = import::from_namespace(&object["spec"])?;
        let type_or_signer = self.secret_type(&from, name(object)).ok_or_else(|| unknown_type(&from, name(object)))?;
        let own =
            Object::from_metadata(&object["metadata"].to_string()).map_err(|error| format!("metadata: {error}"))?;
        let killick_api::TargetMetadata { labels, mut annotations } = inherited(&own.metadata);
        annotations.insert(FILL_FROM.into(), format!("SyncedSecret/{from}/{}", name(object)));
        let placeholder = Object {
            location: Location::from_stored(namespace(object)),
            name: own.name,
            metadata: Metadata { labels, annotations, ..Metadata::default() },
            body: with_required_keys(Body { type_or_signer, ..Body::default() }),
            ..Object::default()
        };
        let note =
            "it becomes a placeholder. Delete the SecretImport with --cascade=orphan before you apply that".to_owned();
        Ok(Migrated { objects: vec![placeholder.manifest(DataKind::Secret, "v1")], notes: vec![note] })
    }

    /// `None` if it is no image-pull placeholder.
    pub(super) fn pull_placeholder(&self, object: &Value) -> Option<Result<Migrated, String>> {
        let asks = object["apiVersion"] == "v1"
            && object["kind"] == "Secret"
            && !object["metadata"]["annotations"][pull::REQUEST].is_null();
        asks.then(|| {
            let (mut placeholder, source) = (object.clone(), self.only_pull_secret_of(namespace(object))?);
            if let Some(annotations) = placeholder["metadata"]["annotations"].as_object_mut() {
                annotations.retain(|key, _| key != pull::REQUEST && key != pull::STATUS);
                annotations.insert(FILL_FROM.into(), format!("SyncedSecret/{source}").into());
            }
            let note = format!(
                "it is now filled from {source} alone. What it holds at present must be emptied or equal to that"
            );
            Ok(Migrated { objects: vec![placeholder], notes: vec![note] })
        })
    }

    fn only_pull_secret_of(&self, receiver: &str) -> Result<String, String> {
        let unlabelled = json!({"metadata": {"name": receiver}});
        let known = self.index.find(["", "Namespace", "", receiver]).unwrap_or(&unlabelled);
        let mut sources = Vec::new();
        for (export, _) in self.exports.iter().filter(|(_, it)| it.is_for(receiver) || it.matches(known)) {
            let (namespace, name) = (namespace(export), name(export));
            let secret_type = self.secret_type(namespace, name).ok_or_else(|| unknown_type(namespace, name))?;
            sources.extend((secret_type == offers::PULL_TYPE).then(|| format!("{namespace}/{name}")));
        }
        <[_; 1]>::try_from(sources).map(|[source]| source).map_err(|sources| {
            format!(
                "the files have {} exports of registry credentials for it, and killick's own placeholder has one source. Give \
                 the one that it needs, or keep --compat secretgen",
                sources.len()
            )
        })
    }

    /// That of a Secret which is in the files, or which a generator there makes.
    fn secret_type(&self, namespace: &str, name: &str) -> Option<String> {
        let given = self.index.find(["", "Secret", namespace, name]).map(|it| &it["type"]);
        let templated = || {
            Some(
                &self.index.find(["secretgen.carvel.dev", "SecretTemplate", namespace, name])?["spec"]["template"]["type"],
            )
        };
        let generated = |kind: &OwnerKind| {
            let generator = self.index.find(["secretgen.k14s.io", kind.row().name, namespace, name])?;
            Some(Recipe::read(*kind, &generator["spec"]).ok()?.secret_type)
        };
        let written =
            given.or_else(templated).map(|it| if text(it).is_empty() { "Opaque" } else { text(it) }.to_owned());
        written
            .filter(|it| !it.contains(['$', '{']))
            .or_else(|| OwnerKind::GeneratedSecret.predecessors().iter().find_map(generated))
    }
}

fn unknown_type(namespace: &str, name: &str) -> String {
    format!("the type of the Secret {namespace}/{name} must be known. Add its manifest to the files; it needs no data")
}

/// The same as expressions of a label selector. secretgen-controller takes an empty label for an absent one.
fn expressions(Term { key, operator, values }: &Term) -> Option<Vec<Value>> {
    let written = key.strip_prefix("metadata.labels")?;
    let quoted = written.strip_prefix("['").and_then(|it| it.strip_suffix("']"));
    let escaped = quoted.or(written.strip_prefix('.')).filter(|it| !it.replace(r"\.", "").contains('.'))?;
    let label = Some(escaped.replace(r"\.", ".")).filter(|it| killick_api::syntax::is_label_key(it))?;
    let mut all = vec![json!({"key": label, "operator": operator, "values": unless_empty(values)})];
    all.extend((operator == "Exists").then(|| json!({"key": label, "operator": "NotIn", "values": [""]})));
    values.iter().all(|it| !it.is_empty()).then_some(all)
}
