//! For `killick wait --workloads`: the workloads that follow an owner's copies, until each has been restarted for them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use killick_api::{reasons, selector};
use serde_json::Value;

use super::survey::{Survey, Workload};
use super::verdict::{Verdict, Version, judge};
use crate::client::query::Query;
use crate::client::requests::{self, METADATA_LIST};
use crate::deliver::{Output, marks};
use crate::model::json::text;
use crate::model::location::{Extent, Location};
use crate::model::object::DataKind;
use crate::model::readiness::State;
use crate::model::resource::Resource;
use crate::preview::forecast::access::{Access, PreviewError, allowed};
use crate::preview::forecast::overlay;
use crate::preview::forecast::snapshot::Snapshot;
use crate::registry::Registry;
use crate::settings::Options;

const PODS: Resource = Resource::new("v1", "pods");
/// A Pod that is still there this long after its grace period is on a node that has gone, or has a finalizer.
const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

/// The workloads that have not been found current yet.
pub struct Rollouts {
    survey: Survey,
    left: Vec<(Workload, Vec<Version>)>,
    /// How many there were at first.
    pub total: usize,
    /// Those that are not waited for, since they were failing already and have no Pod that serves.
    pub passed_over: Vec<String>,
}

impl Rollouts {
    /// Call it once the owner's copies are current.
    pub async fn read(access: &Access, owner: &Value) -> Result<Self, PreviewError> {
        let object = overlay::owner(owner).ok_or_else(|| PreviewError("its metadata cannot be read".into()))?;
        let controller = (Registry::new(&Options::default(), None, true).entry(object.owner.kind).controller)();
        let outputs = controller.outline(&object).map_err(|problem| PreviewError(problem.message))?.outputs;
        let is_local = outputs.iter().all(|output| output.fixed_location() == Some(&object.owner.id.location));
        let (mut survey, snapshot) = (Survey::new(access, None), Snapshot::new(access));
        let workloads =
            survey.list(&if is_local { object.owner.id.location.extent() } else { Extent::Everywhere }).await?;
        if let Some(what) = survey.forbidden.first() {
            return Err(PreviewError(format!("cannot tell which workloads follow it: you may not list {what}")));
        }
        let (mut left, mut copies) = (Vec::new(), BTreeMap::new());
        for workload in workloads {
            let mut versions = Vec::new();
            let place = |it: &Output| {
                if it.kind == DataKind::ClusterTrustBundle { Location::Cluster } else { workload.id.location() }
            };
            for key in
                outputs.iter().map(|it| it.key(&place(it))).filter(|it| workload.wish.interest_in(it, None).is_some())
            {
                let Ok(resource) = snapshot.availability(key.kind).await? else { continue };
                if !copies.contains_key(&key) {
                    let copy = survey.metadata(&resource, &key.location, &key.name).await?;
                    copies.insert(
                        key.clone(),
                        copy.filter(|it| marks::owner_of(&key, &it.metadata).as_ref() == Some(&object.owner.id)),
                    );
                }
                let copy = copies[&key]
                    .as_ref()
                    .filter(|it| workload.wish.interest_in(&key, Some(&it.metadata.labels)).is_some());
                versions.extend(copy.map(|it| (resource, key.location.clone(), it.version)));
            }
            if !versions.is_empty() {
                versions.push((workload.id.kind.resource(), workload.id.location(), workload.version));
                left.push((workload, versions));
            }
        }
        Ok(Self { survey, total: left.len(), left, passed_over: Vec::new() })
    }

    /// The verdicts on those that are left, the failing ones first.
    pub async fn look(&mut self) -> Result<Vec<Verdict>, PreviewError> {
        self.survey.refresh().await?;
        let mut verdicts = Vec::new();
        for (workload, versions) in std::mem::take(&mut self.left) {
            let mut verdict = judge(&self.survey, &workload, &versions);
            match verdict.reason {
                reasons::NOT_CHECKED => {
                    return Err(PreviewError(format!(
                        "cannot tell whether {} is current: {}",
                        workload.id, verdict.message
                    )));
                }
                reasons::UNAVAILABLE => {
                    self.passed_over.push(verdict.workload);
                    continue;
                }
                reasons::CURRENT if !self.has_ending_pods(&workload).await? => continue,
                reasons::CURRENT => {
                    (verdict.state, verdict.reason) = (State::Waiting, reasons::RESTARTING);
                    "some of its Pods are still shutting down".clone_into(&mut verdict.message);
                }
                _ => {}
            }
            verdicts.push(verdict);
            self.left.push((workload, versions));
        }
        verdicts.sort_by_key(|verdict| (verdict.state != State::Failing, verdict.reason == reasons::RESTARTS_HALTED));
        Ok(verdicts)
    }

    /// A rollout counts as ended while old Pods still run out their grace period, with the old data. False if the caller
    /// may not list Pods.
    async fn has_ending_pods(&self, workload: &Workload) -> Result<bool, PreviewError> {
        let Some(Ok(labels)) = workload.pods.as_ref().map(selector::to_query) else { return Ok(false) };
        let (path, mut is_ending) = (PODS.collection(&workload.id.location().extent()), false);
        let mut each = |item: &[u8]| {
            let end = requests::parse::<Value>(item)
                .ok()
                .and_then(|it| text(&it["metadata"]["deletionTimestamp"]).parse().ok());
            is_ending |= end.is_some_and(|end| Timestamp::now().duration_since(end) < OVERDUE);
        };
        allowed(self.survey.access.api.list(&path, &Query::labels(&labels), METADATA_LIST, 500, &mut each).await)?;
        Ok(is_ending)
    }
}
