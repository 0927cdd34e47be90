//! Lays the user's manifests over the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use killick_api::kinds::{OwnerKind, group};
use serde_json::{Value, json};

use super::access::PreviewError;
use super::apply::apply;
use super::layer::{Id, Layer};
use super::snapshot::Snapshot;
use crate::inputs::live::discovery::Discovery;
use crate::model::json::text;
use crate::model::location::Location;
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;

const AT_ONCE: usize = 16;

pub(crate) type Owners = BTreeMap<OwnerId, Arc<OwnerObject>>;

/// What the user is about to do.
pub struct Edit<'a> {
    /// The objects of the files.
    pub manifests: &'a [Value],
    /// The namespace of those that name none.
    pub namespace: &'a str,
    /// Whether they are deleted, and not applied.
    pub deletes: bool,
}

/// The cluster after an [`Edit`].
#[derive(Default)]
pub(crate) struct Overlay {
    pub(crate) layer: Layer,
    /// The owners that the files have. `None` for one that is deleted.
    pub(crate) owners: BTreeMap<OwnerId, Option<Arc<OwnerObject>>>,
    /// The objects of the files that the caller may not read in the cluster.
    pub(crate) forbidden: Vec<String>,
}

/// `objects` are as the API server gave them.
pub(crate) fn owners(objects: &[Value]) -> Owners {
    objects.iter().filter_map(owner).map(|object| (object.owner.id.clone(), object)).collect()
}

pub(crate) fn owner(object: &Value) -> Option<Arc<OwnerObject>> {
    OwnerObject::parse(OwnerKind::of(object)?, object.to_string().as_bytes()).ok().map(Arc::new)
}

impl Overlay {
    /// `live` are the owners in the cluster.
    pub(crate) async fn read(snapshot: &Snapshot, edit: &Edit<'_>, live: &[Value]) -> Result<Self, PreviewError> {
        let input_kinds: Vec<_> =
            live.iter().chain(edit.manifests).flat_map(input_refs).map(|it| &it["kind"]).collect();
        let matters = |manifest: &&Value| {
            let id = id_of(manifest, "");
            let is_known = id.data_kind().is_some() || (id.group.is_empty() && id.kind == "Namespace");
            !id.name.is_empty()
                && (is_known || OwnerKind::of(manifest).is_some() || input_kinds.contains(&&manifest["kind"]))
        };
        let discoveries: BTreeMap<_, _> =
            edit.manifests.iter().map(|it| (text(&it["apiVersion"]), Discovery::default())).collect();
        let reads = edit
            .manifests
            .iter()
            .filter(matters)
            .map(|it| find(snapshot, &discoveries[text(&it["apiVersion"])], it, edit));
        let found: Vec<_> = futures::stream::iter(reads).buffered(AT_ONCE).try_collect().await?;

        let grants = |it: &Value| {
            it["kind"] == "ServiceAccount" || group(text(&it["apiVersion"])) == "rbac.authorization.k8s.io"
        };
        let mut overlay = Self::default();
        overlay.layer.changes_rights = !edit.deletes && edit.manifests.iter().any(grants);
        for (manifest, id, live) in found {
            let live = live.unwrap_or_else(|refusal| {
                overlay.forbidden.push(refusal);
                None
            });
            let after = (!edit.deletes).then(|| applied(manifest, &id, live));
            // An annotated source outlasts its object and its annotations, and its plan reads both from the layer.
            if let Some(kind) = OwnerKind::of(manifest).filter(|kind| kind.dialect().is_none() || !edit.deletes) {
                let owner = OwnerId::new(kind, &Location::from_stored(&id.namespace), &id.name);
                let parsed = after.as_ref().map(|it| OwnerObject::parse(kind, it.to_string().as_bytes()).map(Arc::new));
                let parsed =
                    parsed.transpose().map_err(|_| PreviewError(format!("the metadata of {owner} cannot be read")))?;
                overlay.owners.insert(owner, parsed);
            }
            overlay.layer.objects.insert(id, after);
        }
        let files = overlay.layer.files(Timestamp::now());
        for key in overlay.layer.objects.keys().filter_map(Id::key) {
            files.object(&key).map_err(|problem| PreviewError(problem.message))?;
        }
        Ok(overlay)
    }

    /// The owners that exist after the edit.
    pub(crate) fn over(&self, live: &Owners) -> Owners {
        let mut owners = live.clone();
        owners.retain(|id, _| !self.owners.contains_key(id) && !self.layer.deletes_namespace(id.location.stored()));
        owners.extend(self.owners.iter().filter_map(|(id, object)| Some((id.clone(), object.clone()?))));
        owners.extend(
            live.iter().filter(|(id, _)| id.dialect().is_some()).map(|(id, object)| (id.clone(), object.clone())),
        );
        owners
    }
}

/// The `ref` of each input, if it is a template of either kind.
pub(super) fn input_refs(owner: &Value) -> impl Iterator<Item = &Value> {
    owner["spec"]["inputResources"].as_array().into_iter().flatten().map(|input| &input["ref"])
}

/// The manifest's object as the cluster has it now. The inner error says what the caller may not read.
async fn find<'a>(
    snapshot: &Snapshot,
    discovery: &Discovery,
    manifest: &'a Value,
    edit: &Edit<'_>,
) -> Result<(&'a Value, Id, Result<Option<Value>, String>), PreviewError> {
    let (api, kind) = (&snapshot.access.api, text(&manifest["kind"]));
    let served = discovery.find(api, text(&manifest["apiVersion"]), kind).await?;
    let given = manifest["metadata"]["namespace"].as_str().filter(|name| !name.is_empty());
    // Where the cluster does not have the kind yet, only killick's table or the manifest can tell.
    let is_namespaced = served.as_ref().map(|(_, it)| *it).or(OwnerKind::of(manifest).map(|it| it.row().namespaced));
    let id =
        id_of(manifest, if is_namespaced.unwrap_or(given.is_some()) { given.unwrap_or(edit.namespace) } else { "" });
    let location = Location::from_stored(&id.namespace);
    let Some((resource, _)) = served else { return Ok((manifest, id, Ok(None))) };
    let live = match api.get(resource.object(&location, &id.name)).await {
        Err(error) if error.code == 403 => Err(format!("{kind} {}", location.qualify(&id.name))),
        live => Ok(live?),
    };
    Ok((manifest, id, live))
}

fn applied(manifest: &Value, id: &Id, live: Option<Value>) -> Value {
    let mut object = live.unwrap_or_else(|| {
        let metadata = json!({"name": id.name, "uid": "new", "generation": 1, "creationTimestamp": Timestamp::now()});
        json!({"metadata": metadata})
    });
    object = apply(object, manifest);
    if !id.namespace.is_empty() {
        object["metadata"]["namespace"] = id.namespace.as_str().into();
    }
    object
}

fn id_of(manifest: &Value, namespace: &str) -> Id {
    Id::new(text(&manifest["apiVersion"]), text(&manifest["kind"]), namespace, text(&manifest["metadata"]["name"]))
}
