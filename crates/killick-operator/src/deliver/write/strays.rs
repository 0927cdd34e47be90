//! Strays: the copies that another tool wrote for a drop-in, and that have no mark of killick's. The ledger knows none of
//! them, and finds one only where the order wants a copy.

use std::sync::Arc;

use killick_api::kinds::CopyMark;
use killick_api::{annotations, labels, reasons, syntax};

use super::job;
use super::owners::{Owners, read_metadata};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, METADATA_LIST};
use crate::deliver::claim::{self, Claim};
use crate::deliver::journal::Line;
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Job, Task};
use crate::deliver::order::Order;
use crate::model::location::Extent;
use crate::model::object::{DataKind, Key, Object};
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// The places in these namespaces at which the owner's Secrets would be.
pub(in crate::deliver) fn places(order: &Order, namespaces: &[String]) -> impl Iterator<Item = Key> {
    let namespaces = namespaces.iter().filter(|name| syntax::is_dns_label(name));
    namespaces.map(|namespace| Key::within(DataKind::Secret, namespace, &order.owner.id.name))
}

/// The strays that the other tool itself would remove. trust-manager goes by its label and its ownerReference.
/// clustersecret.io's operator goes by its status, whose `places` the caller gives. Anything else may be someone's clone.
pub(in crate::deliver) async fn find(
    api: &ApiClient,
    order: &Order,
    places: &[Key],
) -> Result<Vec<(Key, Object)>, Problem> {
    let unreadable = |error: ApiError| {
        Problem::new(reasons::TARGET_UNREACHABLE, format!("cannot look for the other tool's copies: {error}"))
    };
    let mut found = Vec::new();
    for key in places {
        let object =
            read_metadata(api, resource(key.kind).object(&key.location, &key.name)).await.map_err(unreadable)?;
        found.extend(object.map(|object| (key.clone(), object)));
    }
    if let Some(CopyMark::NameLabel(label)) = order.foreign.as_ref().map(|foreign| foreign.mark) {
        let query = Query::labels(&format!("{label},!{}", labels::MANAGED));
        let query = query.with("fieldSelector", &Query::name_field(&order.owner.id.name));
        for kind in [DataKind::ConfigMap, DataKind::Secret] {
            let is_controlled = |it: &Object| it.metadata.controller().is_some_and(|it| it.uid == order.owner.uid);
            let mut each = |item: &[u8]| {
                found.extend(requests::parse(item).ok().filter(is_controlled).map(|it: Object| (it.key(kind), it)));
            };
            let path = resource(kind).collection(&Extent::Everywhere);
            api.list(&path, &query, METADATA_LIST, 500, &mut each).await.map_err(unreadable)?;
        }
    }
    found.retain(|(key, object)| is_stray(key, object, order));
    Ok(found)
}

/// Whether the object at a place that [`find`] looks at is one.
pub(in crate::deliver) fn is_stray(key: &Key, Object { metadata, deleting, .. }: &Object, order: &Order) -> bool {
    // trust-manager does not look outside its --target-namespaces.
    !order.choosers().any(|chooser| chooser.omits(key.location.stored()))
        && !deleting
        && metadata.annotation(annotations::OWNER).is_none()
        && claim::claim(key, metadata, order) == Claim::Own
}

/// Does `task` to one stray, and returns what it changed.
pub(in crate::deliver) async fn treat(
    api: &ApiClient,
    order: &Order,
    (key, object): (Key, Object),
    task: Task,
) -> Result<Option<Line>, Problem> {
    let cached = CachedCopy::new(&object, None);
    let job = Job::apart(Arc::new(order.owner.id.clone()), resource(key.kind), key, task, cached);
    let outcome = job::perform(&job, api, &Owners { kinds: Vec::new(), sees_namespaces: true }).await;
    let raced = || Problem::new(reasons::DELIVERING, format!("{} has just changed", job.key));
    outcome.result.map(|()| outcome.change).map_err(|trouble| trouble.problem.unwrap_or_else(raced))
}

fn resource(kind: DataKind) -> Resource {
    Resource::new("v1", kind.plural())
}
