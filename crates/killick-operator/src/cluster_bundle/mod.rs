//! ClusterBundle: CA certificates from many sources, to ConfigMaps, Secrets and a ClusterTrustBundle.

mod order;
pub(crate) mod plan;
pub(crate) mod record;
pub(crate) mod sources;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::conditions::{READY, SOURCES_READY};
use killick_api::{ClusterBundleSpec, ClusterBundleStatus};
use killick_pki::{Bundle, Certificate};
use serde_json::{Value, json};

use self::plan::{Composed, REFUSED_BY_SERVER};
use self::record::Record;
use self::sources::Gathered;
use crate::controller::{Conditions, Controller, Entry, Plan, Served, readiness, targets};
use crate::deliver::{Order, Report, marks};
use crate::inputs::Inputs;
use crate::object::Kind;
use crate::owner::OwnerKind;
use crate::problem::Problem;
use crate::{DefaultCas, Settings, compat};

pub(crate) static CLUSTER_BUNDLE: OwnerKind = OwnerKind::native("ClusterBundle", "clusterbundles", false);

pub(crate) fn entry(settings: &Settings) -> Entry {
    let defaults = settings.default_cas.clone();
    Entry {
        kind: &CLUSTER_BUNDLE,
        watches: &[Kind::ConfigMap, Kind::Secret, Kind::ClusterTrustBundle],
        chooses_namespaces: true,
        controller: Box::new(move || Box::new(Bundler { defaults: defaults.clone(), ..Bundler::default() })),
        tidy: None,
    }
}

/// How long to sleep for something due `at`. Timers do not follow the wall clock, so a long sleep is taken in parts.
pub(crate) fn pause_until(at: Timestamp, now: Timestamp) -> Duration {
    let remaining = Duration::try_from(now.duration_until(at)).unwrap_or_default();
    remaining.min(Duration::from_secs(3600)) + Duration::from_millis(5)
}

#[derive(Default)]
struct Bundler {
    defaults: Option<DefaultCas>,
    /// What the sources held when all could last be read.
    gathered: Option<Arc<Gathered>>,
    record: Record,
    has_loaded_record: bool,
    /// What status says of the last good content.
    content: Option<ClusterBundleStatus>,
    sources_are_ready: bool,
    /// What the ClusterTrustBundle was last ordered with.
    anchors: Bundle,
    /// Fingerprints of what the server has refused of the last good content.
    refused: BTreeSet<String>,
}

impl Bundler {
    async fn fill(
        &mut self,
        plan: &mut Plan,
        order: &mut Order,
        spec: &ClusterBundleSpec,
        object: &Served,
        inputs: Inputs<'_>,
    ) -> Result<(), Problem> {
        // While a source is broken, what they last held still expires and is still purged.
        match sources::gather(&spec.sources, &object.owner, self.defaults.as_ref(), inputs).await {
            Ok(gathered) => self.gathered = Some(Arc::new(gathered)),
            Err(problem) => plan.problem = Some(problem),
        }
        let Some(gathered) = self.gathered.clone() else { return Ok(()) };
        order.sources.extend(gathered.objects.iter().cloned());
        self.load_record(order, inputs).await?;
        let now = Timestamp::now();
        let mut composed = plan::compose(spec, &gathered, &self.record, now)?;
        self.sources_are_ready = plan.problem.is_none();
        plan.again = composed.changes_at.map(|at| pause_until(at, now));

        let digest = killick_pki::sha256_hex(composed.bundle.pem().as_bytes());
        self.recall_refusals(&digest, object);
        let has_trust_bundle = spec.target.cluster_trust_bundle.is_some();
        let anchors = if has_trust_bundle { composed.trust_anchors(&self.refused) } else { Bundle::default() };
        order::fill(order, spec, &composed, &anchors)?;
        plan.notes = composed.skipped.iter().map(plan::describe).collect();
        self.content = Some(summary(&composed, digest, gathered.defaults.as_ref()));
        (self.record, self.anchors) = (composed.record, anchors);
        if has_trust_bundle && self.anchors.is_empty() {
            let message = "a ClusterTrustBundle can hold none of the certificates, and an empty one is never written. \
                           status.skipped says why";
            return Err(Problem::new("EmptyBundle", message));
        }
        Ok(())
    }

    /// Once, since from then on the stored record only follows the one in memory.
    async fn load_record(&mut self, order: &Order, inputs: Inputs<'_>) -> Result<(), Problem> {
        let output = order.outputs.iter().find(|output| output.bookkeeping && !self.has_loaded_record);
        let Some(key) = output.and_then(|output| Some(output.key(&output.fixed_namespace()?))) else { return Ok(()) };
        let stored = inputs.get(&key).await?;
        if let Some(stored) = stored.filter(|it| marks::owner_of(&it.name, &it.marks).as_ref() == Some(&order.owner.id))
        {
            self.record.load(&stored.body).map_err(|why| {
                let message = format!(
                    "{key} holds the retained certificates, and {why}. Restore it, or delete it to let them go"
                );
                Problem::new("RetainedUnreadable", message)
            })?;
        }
        self.has_loaded_record = true;
        Ok(())
    }

    /// A refusal stands until the content changes, also across a restart.
    fn recall_refusals(&mut self, digest: &str, object: &Served) {
        let known = self.content.clone().unwrap_or_else(|| object.status());
        if known.digest.as_deref() == Some(digest) {
            let refused = known.skipped.into_iter().filter(|entry| entry.reason == REFUSED_BY_SERVER);
            self.refused.extend(refused.filter_map(|entry| entry.sha256));
        } else {
            self.refused.clear();
        }
    }
}

fn summary(composed: &Composed, digest: String, defaults: Option<&DefaultCas>) -> ClusterBundleStatus {
    let mut status = ClusterBundleStatus::default();
    (status.certificates, status.digest) = (Some(composed.bundle.len()), Some(digest));
    status.retained.clone_from(&composed.retained);
    status.earliest_expiry = composed.bundle.iter().map(Certificate::not_after).min().map(Time);
    status.skipped.clone_from(&composed.skipped);
    // The server's refusals come first, since this list is where they are remembered.
    status.skipped.sort_by_key(|entry| entry.reason != REFUSED_BY_SERVER);
    status.skipped.truncate(ClusterBundleStatus::MAX_SKIPPED);
    status.skipped_count = Some(composed.skipped.len());
    status.default_ca_version = defaults.map(|defaults| defaults.version.clone());
    status
}

impl Controller for Bundler {
    fn plan<'a>(&'a mut self, object: &'a Served, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        async move {
            self.sources_are_ready = false;
            let checked = |spec: ClusterBundleSpec| Problem::check(&spec.validate()).map(|()| spec);
            let spec = match object.field("spec").and_then(checked) {
                Ok(spec) => spec,
                Err(problem) => return problem.into(),
            };
            let home = match inputs {
                Inputs::Live(context, _) => &context.replica.namespace,
                Inputs::Files(_) => "",
            };
            let (mut plan, mut order) = (Plan::default(), order::outline(&spec, &object.owner, home));
            order.predecessor = compat::predecessor(&object.owner);
            let filled = self.fill(&mut plan, &mut order, &spec, object, inputs).await;
            plan.problem = plan.problem.or(filled.err());
            Plan { order: Some(order), ..plan }
        }
        .boxed()
    }

    fn status(&self, object: &Served, problem: Option<&Problem>, report: &Report) -> Value {
        let mut status = self.content.clone().unwrap_or_else(|| object.status());
        status.observed_generation = Some(object.owner.generation);
        status.targets = Some(targets(report));
        let broken = problem.filter(|_| !self.sources_are_ready).cloned();
        status.conditions = Conditions::of(object)
            .with(READY, "Synced", readiness(problem, report))
            .with(SOURCES_READY, "SourcesRead", broken.map_or_else(|| Ok("every source can be read".to_owned()), Err))
            .into_list();
        json!(status)
    }

    fn learn(&mut self, report: &Report) -> bool {
        let before = self.refused.len();
        let refused = report.refused_entries.iter().filter_map(|position| self.anchors.iter().nth(*position));
        self.refused.extend(refused.map(Certificate::fingerprint));
        self.refused.len() > before
    }
}
