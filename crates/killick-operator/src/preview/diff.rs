//! For `killick diff`: what an edit would change. Nothing in the answer is a Secret's value, its length or its hash.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_pki::{Bundle, Certificate};
use serde_json::Value;

use super::forecast::access::{Access, PreviewError};
use super::forecast::layer::Layer;
use super::forecast::operators::{Assumed, Operators};
pub use super::forecast::overlay::Edit;
use super::forecast::overlay::{self, Overlay, Owners};
use super::forecast::planner::{Planned, Planner};
use super::forecast::scene::{Forecast, Scene};
use super::forecast::snapshot::Snapshot;
pub use super::links::Link;
pub use super::restarts::Restart;
use super::restarts::{Edits, restarts};
use super::workloads::survey::Survey;
use super::{links, undrawn};
use crate::deliver::compact::Compact;
use crate::deliver::journal::Action;
use crate::deliver::rehearsal::Step;
pub use crate::deliver::rehearsal::Verb;
use crate::engine::controller::Turnover;
use crate::model::encodings::encodings;
use crate::model::location::Extent;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::settings::{Options, ReloaderOptions};

/// The answer.
#[derive(Default)]
pub struct Diff {
    /// The owners that have something to show.
    pub owners: Vec<Outlook>,
    /// What the caller may not read, and the answer therefore lacks.
    pub not_checked: Vec<String>,
    /// The owners whose part cannot be told, since it depends on values that are yet to be generated.
    pub undrawn: Vec<String>,
    /// The owners in the files that no operator would serve.
    pub unserved: Vec<String>,
    /// The workloads that the changes would restart.
    pub restarts: Vec<Restart>,
}

/// What would happen to one owner.
pub struct Outlook {
    /// `Kind NAME` or `Kind NAMESPACE/NAME`.
    pub owner: String,
    /// In the order of their namespaces.
    pub changes: Vec<Change>,
    /// The certificates that would enter its bundle.
    pub added: Vec<Certificate>,
    /// Those that would leave it.
    pub removed: Vec<Certificate>,
    /// The ServiceAccounts that would gain or lose a copy as a pull secret.
    pub links: Vec<Link>,
    /// Whether it is suspended, so that those wait.
    pub is_suspended: bool,
    /// The reason for which it would not be Ready, and a message.
    pub problem: Option<(&'static str, String)>,
    /// Whether the edit brings that problem or one of the conflicts. Otherwise they are there already.
    pub is_newly_blocked: bool,
}

/// What would happen to one copy.
pub struct Change {
    /// What is done.
    pub verb: Verb,
    /// The copy's kind.
    pub kind: DataKind,
    /// `None` for a ClusterTrustBundle.
    pub namespace: Option<String>,
    /// The copy's name.
    pub name: String,
    /// The names of the keys that change.
    pub keys: BTreeSet<String>,
    /// Whether the removal limit would hold it.
    pub is_held: bool,
    /// Whether it waits until an owner is resumed.
    pub is_suspended: bool,
}

/// `live` are the owners in the cluster. `drop_ins` are taken to be switched on, with the flags in `options`, and so is
/// Reloader's if it has flags. With no
/// manifest and no drop-in, the answer is what is pending now. Otherwise it covers only the owners that those affect.
pub async fn diff(
    access: &Access,
    live: &[Value],
    edit: &Edit<'_>,
    drop_ins: Vec<OwnerKind>,
    options: Options,
    reloader: Option<ReloaderOptions>,
) -> Result<Diff, PreviewError> {
    let (snapshot, shows_all) = (Snapshot::new(access), edit.manifests.is_empty() && drop_ins.is_empty());
    let overlay = Overlay::read(&snapshot, edit, live).await?;
    let live = overlay::owners(live);
    let owners = overlay.over(&live);
    let everyone = || live.values().chain(owners.values()).map(|object| &object.owner);
    let instances: BTreeSet<_> = everyone().map(|owner| owner.instance.clone()).collect();
    let planner =
        Planner::new(&snapshot, Operators::read(&snapshot, instances.clone(), &Assumed { drop_ins, options }).await?);
    let kinds = || everyone().map(|owner| owner.kind);
    for (kind, is_needed) in [
        (DataKind::Secret, kinds().next().is_some()),
        (DataKind::ConfigMap, kinds().any(|kind| kind.is_bundle() || kind.row().name.ends_with("ConfigMap"))),
        (DataKind::ClusterTrustBundle, kinds().any(|kind| kind == OwnerKind::ClusterBundle)),
    ] {
        if is_needed {
            snapshot.list_copies(kind, &Extent::Everywhere).await?;
        }
    }
    let mut served_now = Owners::new();
    for (id, object) in &live {
        let operator = planner.operators.of(&object.owner)?;
        served_now
            .extend(operator.is_none_or(|it| !it.is_added(object.owner.kind)).then(|| (id.clone(), object.clone())));
    }
    let now = Scene { owners: &served_now, live: &served_now, layer: &Layer::default() }.forecast(&planner).await?;
    let then = match shows_all {
        true => None,
        false => Some(Scene { owners: &owners, live: &live, layer: &overlay.layer }.forecast(&planner).await?),
    };
    let then = then.as_ref().unwrap_or(&now);

    let (mut diff, mut written) = (Diff::default(), Vec::new());
    let accounts = links::accounts(&planner).await?;
    let links = [&now, then].map(|forecast| links::links(&planner, forecast, &accounts));
    let dependents =
        undrawn::dependents(&then.plans.iter().map(|(id, it)| (id, &it.plan, it.outline.as_ref())).collect::<Vec<_>>());
    for id in then.plans.keys().chain(then.rehearsed.steps.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (Part::of(&planner, &now, &links[0], id), Part::of(&planner, then, &links[1], id));
        let is_touched = overlay.owners.contains_key(id) || after.planned.is_some_and(|it| it.reads_the_layer());
        if shows_all
            || is_touched
            || before.planned.is_none()
            || before.steps != after.steps
            || before.links != after.links
            || dependents.contains_key(id)
        {
            diff.not_checked.extend(after.unread().into_iter().map(|what| format!("{id}: {what}")));
            // It has been given a stand-in, such as text where a certificate belongs.
            if let Some(origin) = dependents.get(id).filter(|_| after.problem().is_some()) {
                diff.undrawn.push(format!("{id}: {}", undrawn::note(origin)));
                continue;
            }
            diff.owners.extend(after.outlook(id, &before));
            written.extend(after.steps.keys().filter_map(|key| Some((key, &then.rehearsed.written.get(key)?.1))));
        }
    }
    let unserved = overlay.owners.iter().filter(|(id, object)| object.is_some() && !then.plans.contains_key(id));
    diff.unserved = unserved.map(|(id, _)| id.to_string()).collect();
    let (mut survey, mut restarts_any) = (Survey::new(access, reloader), false);
    for instance in instances.into_iter().chain([None]) {
        restarts_any |= survey.is_on(instance).await?;
    }
    if restarts_any {
        let given = overlay.layer.data();
        diff.restarts = restarts(&mut survey, &edits(&snapshot, &given, written).await, shows_all).await?;
    }
    diff.not_checked.splice(..0, snapshot.forbidden().into_iter().chain(survey.forbidden).chain(overlay.forbidden));
    Ok(diff)
}

/// `given` are the objects of the files, and `written` what delivery makes of those and of others.
async fn edits<'a>(
    snapshot: &'a Snapshot,
    given: &'a [(Key, Option<Object>)],
    written: Vec<(&'a Key, &'a Option<Compact>)>,
) -> Edits<'a> {
    let (mut edits, now) = (Edits::new(), |key: &Key| snapshot.known(key).map(|it| it.object(key)));
    for (key, after) in given {
        // One that the caller may not read is reported already.
        if snapshot.get(key).await.is_ok() {
            edits.insert(key, Box::new(move || [now(key), after.clone()]));
        }
    }
    for (key, after) in written {
        edits.insert(key, Box::new(move || [now(key), after.as_ref().map(|it| it.object(key))]));
    }
    edits
}

/// One owner's part of a forecast.
struct Part<'a> {
    forecast: &'a Forecast,
    id: &'a OwnerId,
    planned: Option<&'a Planned>,
    steps: &'a BTreeMap<Key, Step>,
    links: &'a [Link],
    link_problem: Option<Problem>,
}

impl<'a> Part<'a> {
    fn of(
        planner: &Planner<'_>,
        forecast: &'a Forecast,
        links: &'a BTreeMap<OwnerId, Vec<Link>>,
        id: &'a OwnerId,
    ) -> Self {
        let steps = forecast.rehearsed.steps.get(id).unwrap_or(const { &BTreeMap::new() });
        let (links, link_problem) =
            (links.get(id).map_or(&[][..], Vec::as_slice), links::problem(planner, forecast, id));
        Self { forecast, id, planned: forecast.plans.get(id).map(|it| &**it), steps, links, link_problem }
    }

    fn failures(&self) -> impl Iterator<Item = &'a Problem> {
        self.forecast.rehearsed.failures.get(self.id).into_iter().flatten().map(|(_, problem)| problem)
    }

    /// Of its targets it names only the first, since they are all unread for the same cause.
    fn unread(&self) -> Vec<String> {
        let target = self.failures().find(|problem| problem.reason == reasons::NOT_CHECKED);
        self.planned.iter().flat_map(|it| &it.unread).chain(target.map(|it| &it.message)).cloned().collect()
    }

    fn problem(&self) -> Option<(&'static str, String)> {
        let failure =
            self.failures().find(|problem| problem.reason != reasons::NOT_CHECKED).or(self.link_problem.as_ref());
        self.planned
            .filter(|it| it.unread.is_empty())?
            .safe_problem()
            .or(failure.map(|it| (it.reason, it.message.clone())))
    }

    fn outlook(&self, id: &OwnerId, before: &Self) -> Option<Outlook> {
        let change = |(key, step): (&Key, &Step)| Change {
            verb: step.verb,
            kind: key.kind,
            namespace: key.location.namespace().map(ToString::to_string),
            name: key.name.to_string(),
            keys: step.keys.clone(),
            is_held: step.is_held,
            is_suspended: step.is_suspended,
        };
        let (turnover, problem) = (self.turnover(), self.problem());
        let [added, removed]: [Vec<_>; 2] = [Action::CertificatesAdded, Action::CertificatesRemoved].map(|wanted| {
            turnover
                .iter()
                .flat_map(Turnover::changes)
                .filter(|(action, _)| *action == wanted)
                .map(|(_, it)| it.clone())
                .collect()
        });
        let is_new_conflict =
            |(key, step): (&Key, &Step)| step.verb == Verb::Conflict && before.steps.get(key) != Some(step);
        let is_newly_blocked =
            (problem.is_some() && problem != before.problem()) || self.steps.iter().any(is_new_conflict);
        let is_empty = self.steps.is_empty()
            && self.links.is_empty()
            && added.is_empty()
            && removed.is_empty()
            && problem.is_none();
        let is_suspended = self.planned.and_then(|it| it.plan.order.as_ref()).is_some_and(|it| it.brakes.suspended);
        let changes = self.steps.iter().map(change).collect();
        (!is_empty).then(|| Outlook {
            owner: id.to_string(),
            changes,
            added,
            removed,
            links: self.links.to_vec(),
            is_suspended,
            problem,
            is_newly_blocked,
        })
    }

    /// Where no record says what a bundle holds now, a copy that is about to be updated does.
    fn turnover(&self) -> Option<Turnover> {
        let Turnover { before, after } = self.planned?.plan.turnover.clone()?;
        let in_copy = || {
            let entries = encodings(self.forecast.rehearsed.replaced.get(self.id)?);
            entries.map(|(_, bytes)| killick_pki::salvage(&bytes)).filter(|it| !it.is_empty()).max_by_key(Bundle::len)
        };
        Some(Turnover { before: before.or_else(in_copy), after })
    }
}
