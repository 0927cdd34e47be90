//! For `killick why`, `doctor`, `lint` and `wait`: how the workloads stand that have opted in to restarts.

mod rollouts;
pub(super) mod survey;
mod verdict;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use killick_api::{Problem, reasons};
use serde_json::Value;

pub use self::rollouts::Rollouts;
use self::survey::{Survey, Workload};
pub use self::verdict::Verdict;
use self::verdict::{Version, judge};
use super::forecast::access::{Access, PreviewError, allowed};
use super::forecast::snapshot::Snapshot;
use crate::client::query::Query;
use crate::client::requests::{self, METADATA_LIST};
use crate::compat::reloader::Reloader;
use crate::kinds::restart::reader::Reader;
use crate::model::location::{Extent, Location};
use crate::model::object::Object;
use crate::model::readiness::State;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;

/// The leader renews its Lease every 2 s, so this is ample for it to say that it has seen a change.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the operator would refuse in a manifest's annotations, killick's or Reloader's. Any other kind passes.
pub fn check(manifest: &Value) -> Vec<Problem> {
    static READER: LazyLock<Reader> = LazyLock::new(|| {
        let mut options = ReloaderOptions::default();
        options.is_argo_rollouts = true;
        Reader { is_native: true, drop_in: Some(Arc::new(Reloader(options))), is_confined: false }
    });
    let wish = WorkloadKind::of(manifest).and_then(|kind| READER.wish(&WorkloadId::of(kind, manifest), manifest));
    wish.map(|wish| wish.faults).unwrap_or_default()
}

/// `None` if the workload has not opted in.
pub async fn explain(
    access: &Access,
    kind: WorkloadKind,
    namespace: &str,
    name: &str,
) -> Result<Option<Verdict>, PreviewError> {
    let (id, mut survey) =
        (WorkloadId { namespace: namespace.into(), kind, name: name.into() }, Survey::new(access, None));
    let manifest = access.api.get(id.path()).await?.ok_or_else(|| PreviewError(format!("there is no {id}")))?;
    let Some(workload) = survey.take(kind, &manifest).await? else { return Ok(None) };
    let (versions, began) = (versions(&survey, &workload).await?, Instant::now());
    loop {
        let mut verdict = judge(&survey, &workload, versions.as_deref().unwrap_or_default());
        if versions.is_none() && verdict.state == State::Ready {
            (verdict.state, verdict.reason) = (State::Waiting, reasons::UNCONFIRMED);
            verdict.message +=
                ", as far as the operator has seen. You may not read all of that, to tell whether it is behind";
        }
        if verdict.reason != reasons::PENDING || began.elapsed() > PATIENCE {
            return Ok(Some(verdict));
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
        survey.refresh().await?;
    }
}

/// The verdicts on all workloads that have opted in, and the lists that the caller may not make although an operator
/// without an instance restarts workloads.
pub async fn examine(
    access: &Access,
    namespace: Option<&str>,
) -> Result<(Vec<Verdict>, BTreeSet<String>), PreviewError> {
    let mut survey = Survey::new(access, None);
    let workloads = survey.list(&namespace.map_or(Extent::Everywhere, |it| Location::within(it).extent())).await?;
    let verdicts = workloads.iter().map(|workload| judge(&survey, workload, &[])).collect();
    Ok((verdicts, if survey.is_on(None).await? { survey.forbidden } else { BTreeSet::new() }))
}

/// Those of the workload and of all that it follows. `None` if the caller may not read them all.
async fn versions(survey: &Survey, workload: &Workload) -> Result<Option<Vec<Version>>, PreviewError> {
    let (Workload { id, wish, version, .. }, snapshot) = (workload, Snapshot::new(&survey.access));
    let mut versions = vec![(id.kind.resource(), id.location(), *version)];
    for key in wish.named.keys() {
        let Ok(resource) = snapshot.availability(key.kind).await? else { continue };
        let Some(object) = allowed(survey.metadata(&resource, &key.location, &key.name).await)? else {
            return Ok(None);
        };
        versions.extend(object.map(|it| (resource, it.location, it.version)));
    }
    for (kind, location) in wish.searches.iter().map(|it| (it.kind, &it.location)).collect::<BTreeSet<_>>() {
        let Ok(resource) = snapshot.availability(kind).await? else { continue };
        let mut each = |item: &[u8]| {
            let object =
                requests::parse::<Object>(item).ok().filter(|it| wish.search_for(&it.key(kind), None).is_some());
            versions.extend(object.map(|it| (resource.clone(), it.location, it.version)));
        };
        let (path, all) = (resource.collection(&location.extent()), Query::default());
        if allowed(survey.access.api.list(&path, &all, METADATA_LIST, 500, &mut each).await)?.is_none() {
            return Ok(None);
        }
    }
    Ok(Some(versions))
}
