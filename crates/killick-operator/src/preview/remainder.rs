//! For `killick wait`: which of an owner's targets do not yet hold what its sources give now.

use std::collections::BTreeSet;

use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::Value;

use super::forecast::access::{Access, PreviewError};
use super::forecast::layer::Layer;
use super::forecast::operators::{Assumed, Operators};
use super::forecast::overlay::{self, Owners};
use super::forecast::planner::{Planned, Planner, Plans};
use super::forecast::scene::Scene;
use super::forecast::snapshot::Snapshot;
use crate::deliver::rehearsal::{Rehearsed, Verb};
use crate::deliver::{Choice, Output, marks};
use crate::model::namespaces::Namespace;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::request::Request;
use crate::settings::Options;

/// The result of one look at the cluster.
#[derive(Default)]
pub struct Remainder {
    /// The copies that are missing, old or due to go.
    pub left: BTreeSet<String>,
    /// Why the sources themselves are not what they should be. While there is any, `left` means nothing.
    pub blockers: Vec<String>,
    /// The sources that the caller may not read.
    pub unread: Vec<String>,
    /// The owners that the sources' marks name and that are not among those given, each with its kind.
    pub unlisted: Vec<(OwnerKind, String)>,
    /// Set if the caller may not read every target, so that `left` lacks some.
    pub hides_targets: bool,
    /// For a copied Secret, the resourceVersion of its source.
    pub source_version: Option<u64>,
}

/// `owner` is one of `live`, which are the owners in the cluster. `options` has the default roots.
pub async fn remainder(
    access: &Access,
    live: &[Value],
    owner: &Value,
    options: Options,
) -> Result<Remainder, PreviewError> {
    let (snapshot, all, layer) = (Snapshot::new(access), overlay::owners(live), Layer::default());
    let object = overlay::owner(owner).ok_or_else(|| PreviewError("its metadata cannot be read".into()))?;
    let id = object.owner.id.clone();
    let mut chain = Owners::from([(id.clone(), object.clone())]);
    let instances = all.values().chain([&object]).map(|it| it.owner.instance.clone()).collect();
    let assumed = Assumed { drop_ins: Vec::new(), options };
    let planner = Planner::new(&snapshot, Operators::read(&snapshot, instances, &assumed).await?);

    let (plans, upstream) = loop {
        let plans = planner.plan(&chain, &layer).await?;
        let upstream = upstream(&planner, &plans, &all).await?;
        let before = chain.len();
        chain.extend(upstream.iter().filter(|(it, _)| *it != id).map(|(it, _)| (it.clone(), all[it].clone())));
        if chain.len() == before {
            break (plans, upstream);
        }
    };
    let mut remainder = Remainder::default();
    let Some(planned) = plans.get(&id) else {
        remainder.blockers.push("no operator serves it".into());
        return Ok(remainder);
    };
    let outputs = planned.plan.order.iter().flat_map(|order| &order.outputs);
    for output in outputs.filter(|output| output.fixed_location().is_none() && !output.on_request) {
        snapshot.list_named(output.kind, &output.name).await?;
    }
    let rehearsed = Scene { owners: &all, live: &all, layer: &layer }.rehearse(&planner, &plans).await?;

    remainder.take_plan(planned, "");
    for (owner, key) in upstream.iter().filter(|(owner, _)| *owner != id) {
        if let Some(planned) = plans.get(owner) {
            remainder.take_upstream(&snapshot, &rehearsed, planned, key).await;
        }
    }
    for key in sources(&plans) {
        let owner = snapshot.get(key).await.ok().flatten().and_then(|it| marks::owner_of(key, it.metadata()));
        let owner = owner.filter(|owner| !all.contains_key(owner));
        remainder.unlisted.extend(owner.and_then(|it| Some((OwnerKind::of_marked(&it.kind)?, it.to_string()))));
    }
    remainder.left.extend(rehearsed.steps.get(&id).into_iter().flatten().map(|(key, _)| key.to_string()));
    for (key, problem) in rehearsed.failures.get(&id).into_iter().flatten() {
        match problem.reason {
            reasons::NOT_CHECKED => remainder.hides_targets = true,
            _ => drop(remainder.left.insert(key.to_string())),
        }
    }
    let lists_namespaces =
        object.owner.kind.row().fans_out && planner.operators.get(planned.operator).declared_namespaces().is_none();
    remainder.hides_targets |= lists_namespaces && snapshot.namespaces().await?.is_none();
    remainder.hides_targets |=
        planned.plan.order.iter().any(|it| it.kinds_on_request().count() > 0) && !snapshot.forbidden().is_empty();
    if let Some(key) = planned.named.first().filter(|_| planned.named.len() == 1 && planned.unread.is_empty()) {
        remainder.source_version = snapshot.get(key).await.ok().flatten().map(|it| it.object(key).version);
    }
    Ok(remainder)
}

impl Remainder {
    fn take_plan(&mut self, planned: &Planned, whose: &str) {
        self.unread.extend(planned.unread.iter().map(|what| format!("{whose}{what}")));
        self.blockers.extend(planned.safe_problem().map(|(reason, message)| format!("{whose}{reason}: {message}")));
    }

    /// `planned` is of an owner that wants to write the source at `key`.
    async fn take_upstream(&mut self, snapshot: &Snapshot, rehearsed: &Rehearsed, planned: &Planned, key: &Key) {
        let owner = &planned.object.owner.id;
        let step =
            rehearsed.steps.get(owner).and_then(|steps| steps.get(key)).filter(|step| step.verb != Verb::Conflict);
        let source = snapshot.get(key).await.ok().flatten();
        // Otherwise the source is someone else's, and what becomes of this owner does not matter.
        if step.is_some() || source.is_none_or(|it| marks::owner_of(key, it.metadata()).as_ref() == Some(owner)) {
            self.take_plan(planned, &format!("{owner}, upstream: "));
        }
        self.blockers.extend(step.map(|step| {
            format!(
                "{owner}, upstream, has yet to write {key}{}",
                if step.is_suspended { ", and is suspended" } else { "" }
            )
        }));
    }
}

fn sources(plans: &Plans) -> BTreeSet<&Key> {
    plans.values().flat_map(|it| it.plan.order.iter().flat_map(|order| &order.sources).chain(&it.named)).collect()
}

/// Each owner that wants to write a source of one of the plans, with that source.
async fn upstream(planner: &Planner<'_>, plans: &Plans, all: &Owners) -> Result<Vec<(OwnerId, Key)>, PreviewError> {
    let sources = sources(plans);
    let mut found = Vec::new();
    for (id, object) in all {
        let Some(operator) = planner.operators.of(&object.owner)? else {
            continue;
        };
        let outputs = operator.controller(object.owner.kind).outline(object).map(|it| it.outputs).unwrap_or_default();
        for (output, key) in outputs.iter().flat_map(|output| sources.iter().map(move |key| (output, *key))) {
            let is_named = match output.on_request {
                true => planner
                    .snapshot
                    .known(key)
                    .and_then(|it| Request::of(key, it.metadata()))
                    .is_some_and(|it| it.names(id)),
                false => output.name == key.name,
            };
            if is_named && output.kind == key.kind && may_want(planner.snapshot, output, key).await? {
                found.push((id.clone(), key.clone()));
            }
        }
    }
    Ok(found)
}

async fn may_want(snapshot: &Snapshot, output: &Output, key: &Key) -> Result<bool, PreviewError> {
    if let Some(location) = output.fixed_location() {
        return Ok(*location == key.location);
    }
    let is_there = |all: &[Namespace]| {
        output.choice(&key.location, all.iter().find(|it| *it.name == *key.location.stored())) != Choice::No
    };
    Ok(snapshot.namespaces().await?.is_none_or(is_there))
}
