//! Plans a bundle's content, for ClusterBundle and for trust-manager's Bundle, and keeps its record.

use std::sync::Arc;

use killick_api::{ClusterBundleSpec, ClusterBundleStatus, TargetMetadata, annotations, reasons};
use killick_pki::Bundle;
use killick_retry::backoff;

use super::plan::{self, Composed, Facts};
use super::record::{Record, stored};
use super::recovery::Recovery;
use super::sources;
use crate::deliver::journal::{Action, Line};
use crate::deliver::{Adoption, Content, Order, Output, Scope, is_suspended, marks};
use crate::engine::controller::{Plan, Turnover};
use crate::inputs::Inputs;
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Key};
use crate::model::owner::Identity;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::DefaultCas;

/// Encodes the certificates as the content of the copies of one kind. `None` leaves those copies as they are.
pub(crate) type Encode<'a> = dyn Fn(DataKind, &mut Composed) -> Result<Option<Arc<Content>>, Problem> + Sync + 'a;

/// The input to [`Composer::plan`], from a ClusterBundle or from trust-manager's Bundle.
pub(crate) struct Recipe<'a> {
    pub(crate) object: &'a OwnerObject,
    /// Only the ConfigMap and Secret keys of `spec.target` are read here. `order` and `encode` cover the rest.
    pub(crate) spec: &'a ClusterBundleSpec,
    /// Set if the spec is invalid. Existing copies then only lose the certificates that are due for removal, and no new
    /// copy is created.
    pub(crate) invalid: Option<Problem>,
    /// The order from `outline`. Its outputs, which include the record, have no content yet.
    pub(crate) order: Order,
    pub(crate) encode: &'a Encode<'a>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) plan: Plan,
    pub(crate) sources_are_ready: bool,
    /// The certificates in the order. If the plan has a problem, this is the last good content, or `None` if there is
    /// none.
    pub(crate) composed: Option<Composed>,
    /// The version of the default roots that were read just now. The last good content may hold another version.
    pub(crate) default_ca_version: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Composer {
    /// The operator's namespace. `None` for `render`, which reads only files and keeps no record.
    home: Option<Location>,
    /// The roots for a `defaultCAs` source. `None` means the built-in ones.
    defaults: Option<DefaultCas>,
    /// The current record. Its ConfigMap is read only once, because from then on it is written from this value and may
    /// lag behind it.
    record: Option<Record>,
    /// The certificates that [`Self::restore`] has put into the record and that no copy has yet.
    restored: Bundle,
}

impl Composer {
    pub(crate) fn new(defaults: Option<DefaultCas>, home: Option<Location>) -> Self {
        Self { home, defaults, record: None, restored: Bundle::default() }
    }

    /// Where the owner's record is. A tenant's is in their own namespace, so that it counts against their quota.
    fn home_of<'a>(&'a self, owner: &'a Identity) -> Option<&'a Location> {
        self.home.as_ref().map(|home| if owner.id.location == Location::Cluster { home } else { &owner.id.location })
    }

    /// The output that holds the owner's record.
    pub(crate) fn record_output(&self, owner: &Identity) -> Option<Output> {
        let output =
            Output::new(DataKind::ConfigMap, &stored::name(owner), Scope::At(self.home_of(owner)?.clone()), None);
        Some(Output { bookkeeping: true, ..output })
    }

    pub(crate) async fn plan(&mut self, recipe: Recipe<'_>, inputs: &dyn Inputs) -> Outcome {
        let Recipe { object, spec, invalid, mut order, encode } = recipe;
        order.outputs.iter_mut().for_each(|output| output.creates = output.bookkeeping || invalid.is_none());
        // Anyone can make up a copy's marks, and must not get a tenant's bundle that way.
        order.follows_when_held = order.owner.id.location == Location::Cluster;
        let (record, mut changes) = match self.recall(object, spec, &order, inputs).await {
            Ok(recalled) => recalled,
            Err(plan) => {
                order.sources.extend(sources::named(&spec.sources));
                return Outcome { plan: Plan { order: Some(order), ..*plan }, ..Outcome::default() };
            }
        };
        let gathered =
            sources::gather(&spec.sources, &order.owner, self.defaults.as_ref(), &record.present, inputs).await;
        order.sources.extend(gathered.objects.iter().cloned());
        if gathered.problem.is_some() {
            // `order.sources` may lack objects that could not be listed. Adopt nothing, or a source could be
            // overwritten as a copy.
            order.adoption = Adoption::Never;
        }

        let now = inputs.now();
        let (uid, is_valid) = (order.owner.uid.clone(), invalid.is_none());
        let facts = Facts { uid: &uid, spec, gathered: &gathered, record: &record, now };
        let current = invalid.or_else(|| gathered.problem.clone()).map_or_else(|| facts.current(), Err);
        let (sources_are_ready, changes_at) = (current.is_ok(), current.as_ref().ok().and_then(|it| it.changes_at));
        let (composed, problem) = match current.and_then(|current| fill(&mut order, current, encode)) {
            Ok(current) => (Some(current), None),
            Err(problem) => {
                let replacement = (is_valid && gathered.problem.is_some()).then(|| facts.replacement()).flatten();
                let mut fallbacks = replacement.into_iter().chain(facts.last_good());
                (fallbacks.find_map(|fallback| fill(&mut order, fallback, encode).ok()), Some(problem))
            }
        };
        let changes_at = changes_at.into_iter().chain(composed.as_ref().and_then(|it| it.changes_at)).min();
        let notes = composed.iter().flat_map(|it| &it.skipped).map(plan::describe).collect();
        // Without a record of this version, what the bundle held before is not known in full.
        let is_known = record.keys.is_some() || !object.was_served();
        let before: Bundle = record.certificates().into_iter().filter(|it| !self.restored.contains(it)).collect();
        let turnover =
            composed.as_ref().map(|it| Turnover { before: is_known.then_some(before), after: it.bundle.clone() });
        // Nothing leaves a suspended bundle, so `keepRemovedFor` must not start to run until it is resumed.
        match composed.as_ref().filter(|_| !is_suspended(object)) {
            Some(composed) => {
                changes.extend(
                    turnover
                        .iter()
                        .flat_map(Turnover::changes)
                        .map(|(action, it)| Line::new(action, label(it.subject(), &it.fingerprint()))),
                );
                (self.record, self.restored) = (Some(composed.record.clone()), Bundle::default());
            }
            None => self.record = Some(record),
        }
        let requeue_after = changes_at.map(|at| backoff::until(at, now));
        // The names of a tenant's objects are not for everyone to see.
        let public_digest =
            composed.as_ref().filter(|_| order.owner.id.location == Location::Cluster).map(Composed::digest);
        let plan = Plan {
            order: Some(order),
            problem,
            requeue_after,
            notes,
            changes,
            turnover,
            public_digest,
            ..Plan::default()
        };
        Outcome { plan, sources_are_ready, composed, default_ca_version: gathered.default_ca_version }
    }

    /// Takes back the retained certificates of a record that someone has restored. Returns whether it had any more.
    pub(crate) fn restore(&mut self, restored: &Body) -> bool {
        let (Some(record), Ok(mut restored)) = (&mut self.record, stored::decode(restored)) else { return false };
        let known = record.certificates();
        restored.removed.retain(|certificate, _| !known.contains(certificate));
        let has_more = !restored.removed.is_empty();
        self.restored.extend(restored.removed.keys().cloned());
        record.removed.extend(restored.removed);
        has_more
    }

    /// The record, and a line for each retained certificate that is lost. The error is a plan that changes no copy.
    async fn recall(
        &self,
        object: &OwnerObject,
        spec: &ClusterBundleSpec,
        order: &Order,
        inputs: &dyn Inputs,
    ) -> Result<(Record, Vec<Line>), Box<Plan>> {
        let (Some(home), None) = (self.home_of(&order.owner), &self.record) else {
            return Ok((self.record.clone().unwrap_or_default(), Vec::new()));
        };
        let stop = |problem: Problem| Box::new(Plan::from(problem));
        let key = Key::new(DataKind::ConfigMap, home, &stored::name(&order.owner));
        let unreadable = |why: String| {
            stop(Problem::new(reasons::RETAINED_UNREADABLE, format!("{key} is this bundle's record, and {why}")))
        };
        let found = inputs.get(&key).await.map_err(stop)?;
        let found = found.filter(|it| marks::named_owner(&it.name, &it.metadata).as_ref() == Some(&order.owner.id));
        let record = found.map_or_else(|| Ok(Record::default()), |found| stored::decode(&found.body));
        let record =
            record.map_err(|why| unreadable(format!("{why}. Restore it, or delete it to have it made anew")))?;
        let Some(keep) = spec.keep_removed_for.as_ref().map(killick_api::Duration::get).filter(|keep| !keep.is_zero())
        else {
            return Ok((record, Vec::new()));
        };

        let status: ClusterBundleStatus = object.status();
        let defaults =
            status.default_ca_version.is_some().then(|| self.defaults.clone().unwrap_or_else(DefaultCas::built_in));
        // With other default roots than then, one that its root program has distrusted would pass for the user's own.
        let knows_defaults = defaults.as_ref().map(|it| &it.version) == status.default_ca_version.as_ref();
        let mut recovery = Recovery::new(&status, &record, keep, knows_defaults, inputs.now());
        search_copies(&mut recovery, order, inputs).await.map_err(stop)?;
        if let Some(until) =
            recovery.missing().map(|(_, until)| until).max().filter(|_| recovery.has_seen_encrypted_store)
        {
            let mut plan = unreadable("it lacks a retained certificate that only encrypted copies still hold. Restore it, or remove keepRemovedFor to let that go".to_owned());
            plan.requeue_after = Some(backoff::until(until, inputs.now()));
            return Err(plan);
        }
        let lost = recovery
            .missing()
            .map(|(entry, _)| Line::new(Action::RetainedLost, label(&entry.subject, &entry.sha256)))
            .collect();
        Ok((
            recovery.into_record(record, &status, &defaults.map(|it| it.reading.certificates).unwrap_or_default()),
            lost,
        ))
    }
}

async fn search_copies(recovery: &mut Recovery<'_>, order: &Order, inputs: &dyn Inputs) -> Result<(), Problem> {
    for output in order.outputs.iter().filter(|output| !output.bookkeeping) {
        if recovery.is_done() {
            break;
        }
        let mut copies = inputs.copies(&order.owner.id, output.kind).await.into_iter();
        while let Some(key) = copies.next().filter(|_| !recovery.is_done()) {
            inputs.get(&key).await?.iter().for_each(|copy| recovery.search(&copy.body));
        }
    }
    Ok(())
}

/// A certificate in an Event. A renewed root often has the subject of the one before it.
fn label(subject: &str, sha256: &str) -> String {
    format!("{subject:.120} ({sha256:.8})")
}

/// Sets the content of every output. If one cannot be encoded, no output is changed.
fn fill(order: &mut Order, mut composed: Composed, encode: &Encode<'_>) -> Result<Composed, Problem> {
    let content = |output: &Output| match output.bookkeeping {
        true => record_content(&composed).map(Some),
        false => encode(output.kind, &mut composed),
    };
    let contents = order.outputs.iter().map(content).collect::<Result<Vec<_>, _>>().map_err(|problem| {
        Problem::new(problem.reason, format!("{}. {}", problem.message, composed.largest_source()))
    })?;
    order.outputs.iter_mut().zip(contents).for_each(|(output, content)| output.content = content);
    Ok(composed)
}

fn record_content(composed: &Composed) -> Result<Arc<Content>, Problem> {
    let until = composed.retained.iter().filter_map(|entry| Some(entry.until.as_ref()?.0)).max();
    let mut metadata = TargetMetadata::default();
    metadata.annotations.extend(until.map(|until| (annotations::RETAINED_UNTIL.to_owned(), until.to_string())));
    Content::new(DataKind::ConfigMap, metadata, None, stored::encode(&composed.record))
}
