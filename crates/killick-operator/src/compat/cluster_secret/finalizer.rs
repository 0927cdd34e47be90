//! The finalizer of clustersecret.io's operator. With that operator gone, it would block a deletion for ever.
//!
//! Until killick has adopted the old copies, that finalizer is all that would have them deleted with their object. So it
//! stays until they are adopted, and on a deletion killick does what the old operator would have done.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use killick_retry::backoff;
use serde::de::IgnoredAny;
use serde_json::json;

use super::spec::{self, Data};
use crate::client::requests::Request;
use crate::deliver::{Adoption, Order};
use crate::engine::term::Term;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;

const FINALIZER: &str = "kopf.zalando.org/KopfFinalizerMarker";

/// Runs for each version of the object, so what it leaves for now is looked at again after the next write of status.
pub(super) fn remove(term: &Arc<Term>, object: &Arc<OwnerObject>, keeps_copies: bool) {
    if object.header.metadata.finalizers.iter().all(|it| it != FINALIZER) {
        return;
    }
    let (tasks, term, object) = (&term.tasks, term.clone(), object.clone());
    tasks.spawn(async move {
        for failures in 0.. {
            let Err(error) = try_to_remove(&term, &object, keeps_copies).await else { return };
            tracing::warn!(object = %object.owner.id, %error, "cannot remove the old controller's finalizer");
            tokio::time::sleep(backoff::delay(failures, Duration::from_secs(1), Duration::from_secs(300))).await;
        }
    });
}

async fn try_to_remove(term: &Term, object: &OwnerObject, keeps_copies: bool) -> Result<(), String> {
    let (api, order, namespaces) = (&term.replica.api, order_of(object), object.namespaces_with_strays());
    if !object.header.deleting && !term.deliverer.unmarked(&order, &namespaces).await.is_empty() {
        return Ok(());
    }
    if object.header.deleting && !keeps_copies {
        term.deliverer.remove_strays(api, order, &namespaces).await.map_err(|problem| problem.message)?;
    }
    let others: Vec<_> = object.header.metadata.finalizers.iter().filter(|it| *it != FINALIZER).collect();
    let patch = json!({"metadata": {"resourceVersion": object.header.version.to_string(), "finalizers": others}});
    let request =
        Request::new(Method::PATCH, object.owner.path()).body("application/merge-patch+json", patch.to_string());
    match api.send::<IgnoredAny>(&request).await {
        // After a 409 the watch delivers the newer version.
        Err(error) if error.code != 404 && !error.is_race() => Err(error.message),
        _ => Ok(()),
    }
}

/// An order for no copy, which knows the object's source.
fn order_of(object: &OwnerObject) -> Order {
    let mut order = Order::new(object.owner.clone(), Adoption::Never, None);
    if let Ok(Data::From(source)) = spec::data(&object.fields().unwrap_or_default()) {
        order.sources.insert(Key::within(DataKind::Secret, &source.namespace, &source.name));
    }
    order
}
