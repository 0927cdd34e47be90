//! The annotated sources in a cluster, each as an object with a status, so that the commands can treat it as any owner.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use killick_api::dialect::Dialect;
use killick_api::kinds::OwnerKind;
use killick_api::{annotations, labels, reasons};
use serde_json::{Value, json};

use super::forecast::access::{Access, PreviewError, allowed};
use super::forecast::operators::{Assumed, Operator, Operators, instances};
use super::forecast::snapshot::Snapshot;
use crate::client::query::Query;
use crate::client::requests::{self, METADATA_LIST};
use crate::compat::annotated::asks::pushes;
use crate::deliver::marks;
use crate::engine::source_status::{self, SourceStatus};
use crate::model::location::{Extent, Location};
use crate::model::object::{DataKind, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

/// The answer.
#[derive(Default)]
pub struct Sources {
    /// Also those that are gone and still have copies.
    pub all: Vec<Source>,
    /// The kinds that some operator serves.
    pub served: Vec<OwnerKind>,
    /// Those of them that the caller may not list.
    pub hidden: Vec<OwnerKind>,
}

/// One annotated source.
pub struct Source {
    /// Its kind.
    pub kind: OwnerKind,
    /// Its metadata, and a status.
    pub object: Value,
    /// The namespace and name of the ConfigMap that holds its status, if that is stored.
    pub stored_in: Option<(String, String)>,
}

/// What the lists have shown of one source.
#[derive(Default)]
struct Found {
    source: Option<Object>,
    stored: Option<SourceStatus>,
    /// The version of the source that each copy was made from, if it says so.
    copies: Vec<Option<u64>>,
}

/// It lists no Secret or ConfigMap unless an operator serves such a kind, or `drop_ins` has one.
pub async fn sources(access: &Access, drop_ins: &[OwnerKind]) -> Result<Sources, PreviewError> {
    let (snapshot, mut sources) = (Snapshot::new(access), Sources::default());
    let mut instances = instances(access).await?;
    instances.extend(drop_ins.iter().any(|kind| kind.dialect().is_some()).then_some(None));
    let assumed = Assumed { drop_ins: drop_ins.to_vec(), ..Assumed::default() };
    for operator in &Operators::read(&snapshot, instances, &assumed).await?.0 {
        for kind in operator.annotated_kinds() {
            sources.served.push(kind);
            match of_kind(access, operator, kind).await? {
                Some(found) => sources.all.extend(found),
                None => sources.hidden.push(kind),
            }
        }
    }
    Ok(sources)
}

/// The namespaces in which some source pushes. It is empty if the caller may not look.
pub async fn pushing_namespaces(access: &Access) -> Result<BTreeSet<String>, PreviewError> {
    let mut namespaces = BTreeSet::new();
    for kind in [DataKind::Secret, DataKind::ConfigMap] {
        let mut each = |object: Object| {
            let is_pushing = Dialect::ALL.into_iter().any(|dialect| pushes(dialect, &object.metadata));
            namespaces.extend(is_pushing.then(|| object.location.stored().to_owned()));
        };
        list(access, kind.plural(), &Extent::Everywhere, "", &mut each).await?;
    }
    Ok(namespaces)
}

/// `None` if the caller may not list the sources, or their stored statuses.
async fn of_kind(access: &Access, operator: &Operator, kind: OwnerKind) -> Result<Option<Vec<Source>>, PreviewError> {
    let (Some(dialect), Some(data_kind)) = (kind.dialect(), DataKind::named(kind.row().name)) else { return Ok(None) };
    let (instance, mut found) = (operator.instance.as_deref(), BTreeMap::<OwnerId, Found>::new());
    let mut each = |object: Object| {
        if let Some(owner) =
            marks::owner_of(&object.key(data_kind), &object.metadata).filter(|it| it.kind == kind.marked())
        {
            found
                .entry(owner)
                .or_default()
                .copies
                .push(object.metadata.annotation(dialect.version()).and_then(|it| it.parse().ok()));
        }
        if dialect.of_sources().iter().any(|key| object.metadata.annotation(key).is_some()) {
            let OwnerObject { owner, header, .. } = OwnerObject::of_source(kind, object, None);
            found.entry(owner.id).or_default().source = Some(header);
        }
    };
    if !list(access, data_kind.plural(), &Extent::Everywhere, &marks::instance_selector(instance), &mut each).await? {
        return Ok(None);
    }
    let mut each = |object: Object| {
        if let Some(stored) = SourceStatus::of(&object, instance).filter(|it| it.kind == kind) {
            let entry = found.entry(stored.owner.clone()).or_default();
            entry.stored = Some(stored);
        }
    };
    if let Some(home) = &operator.home
        && !list(access, "configmaps", &home.extent(), labels::STATUS, &mut each).await?
    {
        return Ok(None);
    }
    let source = |(id, found): (OwnerId, Found)| {
        let home = operator.home.as_ref().filter(|_| found.stored.is_some()).map(Location::stored);
        let stored_in = home.map(|home| (home.to_owned(), source_status::name(&id, instance)));
        Source { kind, object: found.object(kind, dialect, &id, instance), stored_in }
    };
    Ok(Some(found.into_iter().map(source).collect()))
}

/// Returns false if the caller may not.
async fn list(
    access: &Access,
    plural: &'static str,
    extent: &Extent,
    labels: &str,
    each: &mut (dyn FnMut(Object) + Send),
) -> Result<bool, PreviewError> {
    let (path, mut each) = (Resource::new("v1", plural).collection(extent), |item: &[u8]| {
        requests::parse(item).into_iter().for_each(&mut *each);
    });
    Ok(allowed(access.api.list(&path, &Query::labels(labels), METADATA_LIST, 500, &mut each).await)?.is_some())
}

impl Found {
    fn object(&self, kind: OwnerKind, dialect: Dialect, id: &OwnerId, instance: Option<&str>) -> Value {
        let source = self.source.clone().unwrap_or_default();
        let mut annotations = source.metadata.annotations.clone();
        // One that is gone offers nothing, and must still be recognised as this tool's.
        annotations.entry(dialect.of_sources()[0].to_owned()).or_insert_with(|| "false".to_owned());
        let approval =
            self.stored.as_ref().and_then(|it| it.approval(source.metadata.annotation(annotations::APPROVE_REMOVAL)));
        annotations.extend(approval.map(|token| (annotations::APPROVE_REMOVAL.to_owned(), token.to_owned())));
        let labels: HashMap<_, _> = instance.map(|name| (labels::INSTANCE, name)).into_iter().collect();
        let metadata = json!({"namespace": id.location.stored(), "name": id.name, "uid": source.uid, "labels": labels, "annotations": annotations});
        let status = self.stored.as_ref().map_or_else(|| self.status(), |it| it.status.clone());
        json!({"apiVersion": "v1", "kind": kind.row().name, "metadata": metadata, "status": status})
    }

    /// For a source with no stored status. The operator has found no fault then, and the copies' marks tell the rest.
    fn status(&self) -> Value {
        let is_current = |version: &&Option<u64>| {
            self.source.as_ref().zip(**version).is_none_or(|(it, version)| version == it.version)
        };
        let (desired, synced) = (self.copies.len(), self.copies.iter().filter(is_current).count());
        let (status, reason) =
            if synced == desired { ("True", reasons::SYNCED) } else { ("False", reasons::DELIVERING) };
        let message = format!("{synced} of {desired} targets are up to date");
        let ready =
            json!({"type": killick_api::conditions::READY, "status": status, "reason": reason, "message": message});
        json!({"conditions": [ready], "targets": {"desired": desired, "synced": synced}})
    }
}
