//! trust-manager's Bundle, on the plan of ClusterBundle.

mod copies;
pub(super) mod spec;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_api::{BundleSource, ClusterBundleSpec};
use serde_json::{Value, json};

pub(super) use self::copies::SharedCopies;
use self::spec::Spec;
use super::fields::{invalid, parse, without_nulls};
use super::view::View;
use crate::deliver::{Choice, Order, Output, Report, Scope};
use crate::engine::conditions::{Conditions, readiness};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::bundle::composer::{Composer, Recipe};
use crate::kinds::bundle::plan::Composed;
use crate::model::namespaces::Namespace;
use crate::model::object::DataKind;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::{BundleOptions, Options};

const SYNCED: &str = "Synced";

pub(crate) fn entry(options: &Options) -> Entry {
    let defaults = options.default_package.clone().or_else(|| options.default_cas.clone());
    let options = Arc::new(options.bundles.clone());
    let controller = Box::new(move || {
        Box::new(Adapter {
            options: options.clone(),
            composer: Composer::new(defaults.clone()),
            spec: None,
            last_good: None,
        }) as _
    });
    Entry {
        kind: OwnerKind::TrustManagerBundle,
        watches: &[DataKind::ConfigMap, DataKind::Secret],
        chooses_namespaces: true,
        controller,
        on_version: None,
    }
}

pub(super) fn explain(object: &Value, options: &BundleOptions) -> Result<View, String> {
    let Spec { sources, target } = Spec::of(object)?;
    for (index, source) in sources.iter().enumerate() {
        let inline = source.native(options)["inline"].as_str().map(|pem| killick_pki::read(pem.as_bytes()));
        inline.transpose().map_err(|error| format!("spec.sources[{index}].inLine: {error}"))?;
    }
    let writes = |wanted| target.copies().any(|(kind, _)| kind == wanted);
    Ok(View {
        secret: writes(DataKind::Secret),
        config_map: writes(DataKind::ConfigMap),
        selects: Box::new(target.selects(options)),
    })
}

struct Adapter {
    options: Arc<BundleOptions>,
    composer: Composer,
    /// The last spec that could be read. It goes on saying which certificates are due to go.
    spec: Option<Arc<Spec>>,
    last_good: Option<Summary>,
}

/// What status says of a bundle's content.
struct Summary {
    default_ca_version: Option<String>,
    left_out: Vec<String>,
}

impl Adapter {
    async fn try_plan(&mut self, object: &OwnerObject, inputs: Inputs<'_>) -> Result<Plan, Problem> {
        let name = &object.owner.id.name;
        let (spec, problem) = match object.field("spec").and_then(|spec| Spec::read(name, &spec).map_err(invalid)) {
            Ok(spec) => (self.spec.insert(Arc::new(spec)).clone(), None),
            Err(problem) => (self.spec.clone().ok_or_else(|| problem.clone())?, Some(problem)),
        };
        let selects = spec.target.selects(&self.options);
        let choose = move |at: &Namespace| if selects(&at.name, &at.labels()) { Choice::Yes } else { Choice::No };
        let scope = Scope::Chosen(Arc::new(choose));
        let mut order = Order::new(object.owner.clone(), None, None);
        order.outputs.extend(spec.target.copies().map(|(kind, _)| Output::new(kind, name, scope.clone(), None)));
        order.foreign = Some(Arc::new(SharedCopies(object.owner.id.clone())));

        let native = self.native_spec(&spec).map_err(invalid)?;
        let encode = |kind, composed: &mut Composed| copies::content(name, kind, &spec.target, composed);
        let outcome =
            self.composer.plan(Recipe { spec: &native, invalid: problem, order, encode: &encode }, inputs).await;
        if outcome.plan.problem.is_none() {
            self.last_good =
                Some(Summary { default_ca_version: outcome.default_ca_version, left_out: outcome.plan.notes.clone() });
        }
        Ok(outcome.plan)
    }

    /// Its sources, filters and keys. The rest of the target is not a native one: each kind has its own metadata.
    fn native_spec(&self, spec: &Spec) -> Result<ClusterBundleSpec, String> {
        let source = |source: &spec::Source| {
            let mut source = source.native(&self.options);
            if source["secret"].is_object() && source["secret"]["key"].is_null() {
                source["secret"]["key"] = "*".into();
            }
            // One that adds nothing keeps its place, so that messages count sources as the user does.
            parse::<Option<BundleSource>>("spec.sources", &source).map(Option::unwrap_or_default)
        };
        let sources = spec.sources.iter().map(source).collect::<Result<Vec<_>, _>>()?;
        let drop =
            json!({"expired": self.options.filter_expired_certificates, "nonCA": self.options.filter_non_ca_certs});
        parse("spec", &json!({"sources": sources, "drop": drop, "target": spec.target.native_keys()}))
    }
}

impl Controller for Adapter {
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        async move { self.try_plan(object, inputs).await.unwrap_or_else(Plan::from) }.boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let stored: Value = object.status();
        let failed_kind = report.failures.first().map(|(key, _)| key.kind);
        let state = match (readiness(problem, report), problem.map(|problem| problem.reason), failed_kind) {
            (Ok(message), ..) => Ok(match self.last_good.as_ref().map(|summary| &summary.left_out[..]) {
                Some(left_out @ [first, ..]) => format!("{message}. Left out: {}; {first}", left_out.len()),
                _ => message,
            }),
            (Err(cause), Some("SourceNotFound" | "SourceKeyNotFound" | "EmptyBundle"), _) => {
                Err(("SourceNotFound", cause))
            }
            (Err(cause), Some(_), _) => Err(("SourceBuildError", cause)),
            (Err(cause), None, Some(DataKind::Secret)) => Err(("SyncSecretTargetFailed", cause)),
            (Err(cause), None, Some(_)) => Err(("SyncConfigMapTargetFailed", cause)),
            // The kind has no word for a delivery that is under way.
            (Err(_), None, None) => return stored,
        };
        let state = state.map_err(|(reason, cause)| Problem::new(reason, cause.message));
        let version = self
            .last_good
            .as_ref()
            .map_or_else(|| stored["defaultCAVersion"].clone(), |it| json!(it.default_ca_version));
        let conditions = Conditions::of(object).with(SYNCED, SYNCED, state).into_list();
        without_nulls(json!({"conditions": conditions, "defaultCAVersion": version}))
    }
}
