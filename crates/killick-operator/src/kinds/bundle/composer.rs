//! Plans a bundle's content, for ClusterBundle and for trust-manager's Bundle, and keeps its record.

use std::sync::Arc;

use killick_api::{ClusterBundleSpec, TargetMetadata, annotations, reasons};
use killick_retry::backoff;

use super::plan::{self, Composed, Facts};
use super::record::{Record, stored};
use super::sources;
use crate::deliver::{Adoption, Content, Order, Output, Scope, marks};
use crate::engine::controller::Plan;
use crate::inputs::Inputs;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::settings::DefaultCas;

/// Encodes the certificates as the content of the copies of one kind. `None` leaves those copies as they are.
pub(crate) type Encode<'a> = dyn Fn(DataKind, &mut Composed) -> Result<Option<Arc<Content>>, Problem> + Sync + 'a;

/// The input to [`Composer::plan`], from a ClusterBundle or from trust-manager's Bundle.
pub(crate) struct Recipe<'a> {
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
    /// The namespace that holds the record. `None` for `render`, which reads only files and keeps no record.
    home: Option<Location>,
    /// The roots for a `defaultCAs` source. `None` means the built-in ones.
    defaults: Option<DefaultCas>,
    /// The current record. Its ConfigMap is read only once, because from then on it is written from this value and may
    /// lag behind it.
    record: Option<Record>,
}

impl Composer {
    pub(crate) fn new(defaults: Option<DefaultCas>, home: Option<Location>) -> Self {
        Self { home, defaults, record: None }
    }

    /// The output that holds the owner's record.
    pub(crate) fn record_output(&self, owner: &Identity) -> Option<Output> {
        let output = Output::new(DataKind::ConfigMap, &stored::name(owner), Scope::At(self.home.clone()?), None);
        Some(Output { bookkeeping: true, ..output })
    }

    pub(crate) async fn plan(&mut self, recipe: Recipe<'_>, inputs: &dyn Inputs) -> Outcome {
        let Recipe { spec, invalid, mut order, encode } = recipe;
        order.outputs.iter_mut().for_each(|output| output.creates = output.bookkeeping || invalid.is_none());
        let record = match self.recall(&order, inputs).await {
            Ok(record) => record,
            Err(problem) => {
                order.sources.extend(sources::named(&spec.sources));
                return Outcome { plan: Plan { order: Some(order), ..problem.into() }, ..Outcome::default() };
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
        self.record = Some(composed.as_ref().map_or(record, |it| it.record.clone()));
        let requeue_after = changes_at.map(|at| backoff::until(at, now));
        let plan = Plan { order: Some(order), problem, requeue_after, notes, ..Plan::default() };
        Outcome { plan, sources_are_ready, composed, default_ca_version: gathered.default_ca_version }
    }

    async fn recall(&self, order: &Order, inputs: &dyn Inputs) -> Result<Record, Problem> {
        let Some(home) = &self.home else { return Ok(Record::default()) };
        if let Some(record) = &self.record {
            return Ok(record.clone());
        }
        let key = Key::new(DataKind::ConfigMap, home, &stored::name(&order.owner));
        let found = inputs.get(&key).await?;
        let found = found.filter(|it| marks::owner_of(&it.name, &it.metadata).as_ref() == Some(&order.owner.id));
        found.map_or_else(|| Ok(Record::default()), |found| stored::decode(&found.body)).map_err(|why| {
            let remedy = "Restore it, or delete it to let any retained certificates go";
            Problem::new(reasons::RETAINED_UNREADABLE, format!("{key} is this bundle's record, and {why}. {remedy}"))
        })
    }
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
