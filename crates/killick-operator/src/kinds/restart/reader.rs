//! Decides whose annotations a workload is served by: killick's own, or a drop-in's.

use std::sync::Arc;

use jiff::Timestamp;
use killick_api::selector::LabelSelector;
use killick_api::{Problem, Step};
use serde_json::Value;

use super::annotation;
use super::compare::Change;
use super::seen::{Seen, Traits};
use super::wish::{MOST_OBJECTS, Wish};
use crate::model::object::{DataKind, Key, Metadata, Object};
use crate::model::workload::{WorkloadId, WorkloadKind};

/// Another tool's way to ask for restarts, and to make them.
pub(crate) trait DropIn: Send + Sync {
    fn serves(&self, kind: WorkloadKind) -> bool;

    /// `None` if the workload asks for nothing.
    fn wish(&self, id: &WorkloadId, manifest: &Value) -> Option<Wish>;

    fn traits(&self, source: &Metadata) -> Traits;

    /// The labels that the namespace of a workload must have.
    fn namespaces(&self) -> Option<LabelSelector>;

    /// The merge patch that restarts the workload. `hash` is a keyed digest that no other restart has.
    fn restart(&self, id: &WorkloadId, manifest: &Value, changes: &[Change], hash: &str, now: Timestamp) -> Value;

    /// The merge patch that ends the pause of [`Wish::resumes_at`].
    fn resume(&self) -> Value;
}

#[derive(Clone, Default)]
pub(crate) struct Reader {
    /// Whether killick's own annotation is served. On a workload that has both, it wins.
    pub(crate) is_native: bool,
    pub(crate) drop_in: Option<Arc<dyn DropIn>>,
    /// An operator with `--namespaces` may not read ClusterTrustBundles.
    pub(crate) is_confined: bool,
}

impl Reader {
    pub(crate) fn kinds(&self) -> impl Iterator<Item = WorkloadKind> {
        WorkloadKind::ALL.into_iter().filter(|kind| self.is_native || self.drop_in.iter().any(|it| it.serves(*kind)))
    }

    /// `None` if the workload has not opted in.
    pub(crate) fn wish(&self, id: &WorkloadId, manifest: &Value) -> Option<Wish> {
        let native = self.is_native.then(|| annotation::wish(manifest, &id.location())).flatten();
        let mut wish = native.or_else(|| self.drop_in.as_ref().filter(|it| it.serves(id.kind))?.wish(id, manifest))?;
        let fault = |field: &str, message: &str| Problem::new(["spec", field].map(Step::from).into(), message);
        if manifest["spec"]["workloadRef"].is_object() {
            let message = "such a Rollout has no Pod template to mark. Annotate the Deployment that it names";
            return Some(Wish::refused(fault("workloadRef", message)));
        } else if wish.named.len() + wish.searches.len() > MOST_OBJECTS {
            return Some(Wish::refused(too_many()));
        }
        if self.is_confined {
            let count = wish.named.len() + wish.searches.len();
            wish.named.retain(|key, _| key.kind != DataKind::ClusterTrustBundle);
            wish.searches.retain(|search| search.kind != DataKind::ClusterTrustBundle);
            if wish.named.len() + wish.searches.len() < count {
                wish.faults.push(fault("template", "an operator with --namespaces follows no ClusterTrustBundle"));
            }
        }
        Some(wish)
    }

    pub(crate) fn seen(&self, key: &Key, object: &Object) -> Seen {
        Seen::new(key, object, self.drop_in.as_ref().map(|it| it.traits(&object.metadata)).unwrap_or_default())
    }
}

pub(super) fn too_many() -> Problem {
    let message = format!("a workload may follow up to {MOST_OBJECTS} objects, and this one has more. Name fewer");
    Problem::new(["metadata", "annotations"].map(Step::from).into(), message)
}
