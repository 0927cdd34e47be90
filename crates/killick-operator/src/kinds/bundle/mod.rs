//! ClusterBundle and SyncedBundle: CA certificates from many sources, to ConfigMaps, Secrets and a ClusterTrustBundle.

pub(crate) mod composer;
mod order;
mod origins;
pub(crate) mod plan;
pub(crate) mod record;
mod recovery;
pub(crate) mod sources;
mod spec;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use futures::FutureExt;
use futures::future::BoxFuture;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::conditions::{READY, SOURCES_READY};
use killick_api::kinds::OwnerKind;
use killick_api::{ClusterBundleSpec, ClusterBundleStatus, reasons};
use killick_pki::{Bundle, Certificate};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use self::composer::{Composer, Recipe};
use self::plan::{Composed, REFUSED_BY_SERVER};
use crate::deliver::{Order, Report};
use crate::engine::conditions::{Conditions, readiness, targets};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::model::location::Location;
use crate::model::object::{Body, DataKind};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::Options;

pub(crate) fn entry(kind: OwnerKind, options: &Options, home: Option<Location>) -> Entry {
    let composer = Composer::new(options.default_cas.clone(), home);
    Entry {
        kind,
        watches: &[DataKind::ConfigMap, DataKind::Secret, DataKind::ClusterTrustBundle],
        controller: Box::new(move || Box::new(Bundler { composer: composer.clone(), ..Bundler::default() })),
        on_version: None,
    }
}

#[derive(Default)]
struct Bundler {
    composer: Composer,
    /// The last spec that could be parsed. While the current one cannot be, certificates are still removed as this one
    /// says.
    spec: Option<ClusterBundleSpec>,
    /// The status fields that describe the last good content.
    content: Option<ClusterBundleStatus>,
    sources_are_ready: bool,
    /// The certificates in the last order for the ClusterTrustBundle. The API server names a refused one by its
    /// position.
    anchors: Bundle,
    /// The fingerprints of the certificates in the last good content that the API server refused in the
    /// ClusterTrustBundle.
    refused: BTreeSet<String>,
}

impl Bundler {
    async fn try_plan(&mut self, object: &OwnerObject, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        self.sources_are_ready = false;
        let (spec, invalid) = match object.spec().and_then(|(IgnoredAny, invalid)| Ok((spec::read(object)?, invalid))) {
            Ok((spec, invalid)) => (&*self.spec.insert(spec), invalid),
            Err(problem) => (self.spec.as_ref().ok_or_else(|| problem.clone())?, Some(problem)),
        };
        // A certificate that the API server refused is not tried again until the bundle's digest changes. After a
        // restart, the refusals are read back from `status.skipped`.
        let known = self.content.clone().unwrap_or_else(|| object.status());
        let listed = known.skipped.iter().filter(|entry| entry.reason == REFUSED_BY_SERVER);
        self.refused.extend(listed.filter_map(|entry| entry.sha256.clone()));
        let (refused, none) = (&self.refused, &BTreeSet::new());
        let encode = |kind, composed: &mut Composed| {
            let stands = !refused.is_empty() && known.digest == Some(composed.digest());
            order::content(spec, kind, composed, if stands { refused } else { none })
        };
        let recipe = Recipe {
            object,
            spec,
            invalid,
            order: order::outline(spec, &object.owner, &self.composer),
            encode: &encode,
        };
        let outcome = self.composer.plan(recipe, inputs).await;

        let mut plan = outcome.plan;
        plan.order.iter_mut().for_each(Order::split_by_consent);
        self.sources_are_ready = outcome.sources_are_ready;
        let Some(composed) = outcome.composed else { return Ok(plan) };
        let mut content = summary(&composed, spec);
        if content.digest != known.digest {
            self.refused.clear();
        }
        content.default_ca_version =
            if plan.problem.is_none() { outcome.default_ca_version } else { known.default_ca_version };
        (self.content, self.anchors) = (Some(content), composed.anchors);
        if spec.target.cluster_trust_bundle.is_some() && self.anchors.is_empty() {
            let message = "a ClusterTrustBundle can hold none of the certificates, and an empty one is never written. \
                           status.skipped says why";
            plan.problem.get_or_insert(Problem::new(reasons::EMPTY_BUNDLE, message));
        }
        Ok(plan)
    }
}

fn summary(composed: &Composed, spec: &ClusterBundleSpec) -> ClusterBundleStatus {
    let mut skipped = composed.skipped.clone();
    // Put the API server's refusals first, so that truncation keeps them: a restarted operator reads them from this
    // list.
    skipped.sort_by_key(|entry| entry.reason != REFUSED_BY_SERVER);
    skipped.truncate(ClusterBundleStatus::MAX_SKIPPED);
    let own = composed.record.own_certificates();
    let own = own.iter().map(Certificate::not_after);
    // With `drop.expired` an expiry is planned for, as long as another certificate is left.
    let own_expiry =
        if spec.drop.as_ref().is_some_and(|drop| drop.expired == Some(true)) { own.max() } else { own.min() };
    ClusterBundleStatus {
        own_expiry: own_expiry.map(Time),
        certificates: Some(composed.bundle.len()),
        digest: Some(composed.digest()),
        retained: composed.retained.clone(),
        earliest_expiry: composed.bundle.iter().map(Certificate::not_after).min().map(Time),
        skipped,
        skipped_count: Some(composed.skipped.len()),
        ..ClusterBundleStatus::default()
    }
}

impl Controller for Bundler {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        let spec = spec::read(object)?;
        Ok(Order {
            sources: sources::named(&spec.sources).collect(),
            ..order::outline(&spec, &object.owner, &self.composer)
        })
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        async move { self.try_plan(object, inputs).await.unwrap_or_else(Plan::from) }.boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let mut status = self.content.clone().unwrap_or_else(|| object.status());
        status.observed_generation = Some(object.owner.generation);
        status.targets = Some(targets(report));
        status.instance = object.owner.kind.sends().then(|| object.owner.instance.clone().unwrap_or_default());
        let broken = problem.filter(|_| !self.sources_are_ready).cloned();
        status.conditions = Conditions::of(object)
            .with(READY, reasons::SYNCED, readiness(problem, report))
            .with(
                SOURCES_READY,
                reasons::SOURCES_READ,
                broken.map_or_else(|| Ok("every source can be read".to_owned()), Err),
            )
            .into_list();
        json!(status)
    }

    fn learn(&mut self, report: &Report) -> bool {
        let before = self.refused.len();
        let refused = report.refused_entries.iter().filter_map(|position| self.anchors.iter().nth(*position));
        self.refused.extend(refused.map(Certificate::fingerprint));
        self.refused.len() > before
    }

    fn restore(&mut self, record: &Body) -> bool {
        self.composer.restore(record)
    }
}
