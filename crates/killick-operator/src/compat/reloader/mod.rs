//! Reloader's annotations, served by killick's restart controller. `docs/reloader.md` says what differs.

pub(super) mod asks;
mod marks;
mod wish;

use jiff::Timestamp;
use killick_api::selector::{self, LabelSelector};
use serde_json::Value;

use crate::kinds::restart::compare::Change;
use crate::kinds::restart::reader::DropIn;
use crate::kinds::restart::seen::Traits;
use crate::kinds::restart::wish::Wish;
use crate::model::object::Metadata;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;

pub(crate) struct Reloader(pub(crate) ReloaderOptions);

impl DropIn for Reloader {
    fn serves(&self, kind: WorkloadKind) -> bool {
        kind != WorkloadKind::Rollout || self.0.is_argo_rollouts
    }

    fn wish(&self, id: &WorkloadId, manifest: &Value) -> Option<Wish> {
        self.0.lists(&id.namespace).then(|| wish::wish(&self.0, id, manifest))?
    }

    fn traits(&self, source: &Metadata) -> Traits {
        let is_set = |annotation: &str| source.annotation(annotation) == Some("true");
        let is_selected = self.0.source_labels().is_none_or(|wanted| selector::matches(&wanted, &source.labels));
        Traits {
            is_ignored: is_set(&self.0.ignore_annotation) || !is_selected,
            is_matched: is_set(&self.0.search_match_annotation),
        }
    }

    fn namespaces(&self) -> Option<LabelSelector> {
        self.0.namespace_labels()
    }

    fn restart(&self, id: &WorkloadId, manifest: &Value, changes: &[Change], hash: &str, now: Timestamp) -> Value {
        marks::restart(&self.0, id, manifest, changes, hash, now)
    }

    fn resume(&self) -> Value {
        marks::resume(&self.0)
    }
}
