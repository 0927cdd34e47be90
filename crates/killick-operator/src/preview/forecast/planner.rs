//! Runs owners' plans on the cluster, and runs one again only if something that it read has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use killick_api::{Removals, reasons};

use super::access::PreviewError;
use super::accounts::Accounts;
use super::layer::{Id, Layer, Read};
use super::operators::Operators;
use super::overlay::{Owners, input_refs};
use super::snapshot::Snapshot;
use super::view::{Discoveries, Trace, View};
use crate::deliver::{Brakes, Order};
use crate::engine::controller::Plan;
use crate::engine::removals::Stored;
use crate::inputs::files::Files;
use crate::model::json::text;
use crate::model::locked::Locked;
use crate::model::object::Key;
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const AT_ONCE: usize = 8;

/// The problems whose messages are made of names and of the spec alone.
const SAFE_REASONS: [&str; 24] = [
    reasons::SECRET_LOST,
    reasons::INVALID_ISSUER,
    reasons::TARGET_CONFLICT,
    reasons::NOT_FILLED,
    reasons::CERTIFICATE_EXPIRED,
    reasons::INVALID_ANNOTATION,
    reasons::PUSH_NOT_ALLOWED,
    reasons::INVALID_SPEC,
    reasons::SELECTOR_UNSUPPORTED,
    reasons::FORBIDDEN_SECRET_TYPE,
    reasons::SOURCE_NOT_FOUND,
    reasons::SOURCE_KEY_NOT_FOUND,
    reasons::SOURCE_EMPTY,
    reasons::SOURCE_IS_COPY,
    reasons::INVALID_SOURCE,
    reasons::EMPTY_BUNDLE,
    reasons::RETAINED_UNREADABLE,
    reasons::CLUSTER_TRUST_BUNDLE_UNAVAILABLE,
    reasons::INPUT_NOT_FOUND,
    reasons::INPUT_AMBIGUOUS,
    reasons::INPUT_KIND_UNKNOWN,
    reasons::INPUT_FORBIDDEN,
    reasons::SERVICE_ACCOUNT_NOT_FOUND,
    reasons::TARGET_IS_INPUT,
];

pub(crate) struct Planner<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) operators: Operators,
    accounts: Accounts,
    discoveries: Discoveries,
    done: Locked<HashMap<OwnerId, Vec<Arc<Planned>>>>,
}

pub(crate) struct Planned {
    pub(crate) object: Arc<OwnerObject>,
    /// The position of its operator.
    pub(crate) operator: usize,
    pub(crate) plan: Plan,
    /// The Secrets and ConfigMaps that its spec names.
    pub(crate) named: BTreeSet<Key>,
    pub(crate) outline: Option<Order>,
    pub(super) removals: Removals,
    pub(super) reads: Vec<Read>,
    /// What the caller could not read.
    pub(crate) unread: Vec<String>,
    /// The part of the layer that it has read.
    pub(super) seen: Layer,
}

pub(crate) type Plans = BTreeMap<OwnerId, Arc<Planned>>;

impl<'a> Planner<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, operators: Operators) -> Self {
        let (accounts, discoveries, done) = Default::default();
        Self { snapshot, operators, accounts, discoveries, done }
    }

    /// The plans of those owners that are served.
    pub(crate) async fn plan(&self, owners: &Owners, layer: &Layer) -> Result<Plans, PreviewError> {
        let files = layer.files(Timestamp::now());
        let served = owners.values().filter(|it| !it.header.deleting).map(async |object| {
            let Some(operator) = self.operators.serving(&object.owner)? else { return Ok(None) };
            Ok::<_, PreviewError>(Some((object.owner.id.clone(), self.plan_one(object, operator, layer, &files).await)))
        });
        let plans: Vec<_> = futures::stream::iter(served).buffer_unordered(AT_ONCE).try_collect().await?;
        Ok(plans.into_iter().flatten().collect())
    }

    async fn plan_one(&self, object: &Arc<OwnerObject>, index: usize, layer: &Layer, files: &Files) -> Arc<Planned> {
        let still_holds = |it: &&Arc<Planned>| {
            let may_be_mended = layer.changes_rights && it.plan.problem.is_some();
            Arc::ptr_eq(&it.object, object) && !may_be_mended && it.seen == layer.seen_by(&it.reads)
        };
        if let Some(planned) = self.done.lock().get(&object.owner.id).and_then(|all| all.iter().find(still_holds)) {
            return planned.clone();
        }
        let (Self { snapshot, accounts, discoveries, .. }, operator) = (self, self.operators.get(index));
        let view = View { snapshot, accounts, discoveries, layer, files, trace: Locked::default() };
        let mut controller = operator.controller(object.owner.kind);
        let outline = controller.outline(object).ok();
        let named = outline.as_ref().map(|order| order.sources.clone()).unwrap_or_default();
        let mut plan = controller.plan(object, &view).await;
        if let Some(order) = &mut plan.order {
            order.brakes = Brakes::of(object, operator.removal_limit());
            let first = self.done.lock().get(&object.owner.id).and_then(|all| all.first().cloned());
            first.iter().flat_map(|it| &it.plan.order).for_each(|first| order.recall_spelt_keys(first));
        }

        let Trace { mut reads, mut unread } = std::mem::take(&mut *view.trace.lock());
        let stored = Stored::read(&snapshot.access.api, operator.home.as_ref(), object).await;
        let removals = stored.map(|it| it.removals).unwrap_or_else(|error| {
            unread.push(format!("its recent removals: {error}"));
            Removals::default()
        });
        if let Some(problem) = plan.problem.as_ref().filter(|it| it.reason == reasons::NOT_CHECKED && unread.is_empty())
        {
            unread.push(problem.message.clone());
        }
        if !unread.is_empty() {
            reads.extend(possible_reads(object));
        }
        let (object, seen) = (object.clone(), layer.seen_by(&reads));
        let planned =
            Arc::new(Planned { object, operator: index, plan, named, outline, removals, reads, unread, seen });
        self.done.lock().entry(planned.object.owner.id.clone()).or_default().push(planned.clone());
        planned
    }
}

impl Planned {
    pub(crate) fn reads_the_layer(&self) -> bool {
        !self.seen.objects.is_empty()
    }

    /// The plan's problem. A message that could tell anything of a Secret's value, even its length, is left out.
    pub(crate) fn safe_problem(&self) -> Option<(&'static str, String)> {
        let Problem { reason, message } = self.plan.problem.as_ref()?;
        if SAFE_REASONS.contains(reason) || (self.object.owner.kind.is_bundle() && *reason == reasons::OUTPUT_TOO_LARGE)
        {
            return Some((reason, message.clone()));
        }
        let (path, line) = &self.plan.place;
        let field = (!path.is_empty()).then(|| format!("in {}", killick_api::Problem::new(path.clone(), "").field()));
        let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
        let place = field.map(|field| format!("{field}{line}. ")).unwrap_or_default();
        Some((reason, format!("{place}The message could tell of a Secret's value. killick render prints it")))
    }
}

/// All that a template might read, for one whose plan could not go on.
fn possible_reads(object: &OwnerObject) -> Vec<Read> {
    let literal = |text: &str| (!text.contains("$(")).then(|| text.to_owned());
    let fields = object.fields().unwrap_or_default();
    let reads = input_refs(&fields).map(|it| Read {
        // Any other kind may be cluster-scoped.
        namespace: literal(it["namespace"].as_str().unwrap_or(object.owner.id.location.stored()))
            .filter(|_| it["kind"] == "Secret" || it["kind"] == "ConfigMap"),
        name: it["name"].as_str().and_then(literal),
        ..Id::new(text(&it["apiVersion"]), text(&it["kind"]), "", "").into()
    });
    reads.collect()
}
