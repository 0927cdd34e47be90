//! Serves trust-manager's Bundle with ClusterBundle's plan.

mod copies;
pub(super) mod spec;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_api::selector::LabelSelector;
use killick_api::{BundleSource, ClusterBundleSpec, NamespaceSelection, reasons, without_nulls};
use serde_json::{Value, json};

use self::spec::Spec;
use super::fields::{invalid, parse};
use crate::deliver::{Adoption, Order, Output, Report, Scope, SharedKeys};
use crate::engine::conditions::{Conditions, readiness};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::bundle::composer::{Composer, Recipe};
use crate::kinds::bundle::plan::Composed;
use crate::kinds::bundle::sources;
use crate::model::location::Location;
use crate::model::object::DataKind;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::{BundleOptions, Options};

pub(crate) fn entry(options: &Options, home: Option<Location>) -> Entry {
    let composer = Composer::new(options.roots(OwnerKind::TrustManagerBundle).cloned(), home);
    let options = Arc::new(options.bundles.clone());
    let controller = Box::new(move || {
        Box::new(Adapter { options: options.clone(), composer: composer.clone(), spec: None, last_good: None }) as _
    });
    Entry {
        kind: OwnerKind::TrustManagerBundle,
        watches: &[DataKind::ConfigMap, DataKind::Secret],
        controller,
        on_version: None,
    }
}

pub(super) fn check(object: &Value) -> Result<(), String> {
    for (index, source) in Spec::of(object)?.sources.iter().enumerate() {
        let inline =
            source.native(&BundleOptions::default())["inline"].as_str().map(|pem| killick_pki::read(pem.as_bytes()));
        inline.transpose().map_err(|error| format!("spec.sources[{index}].inLine: {error}"))?;
    }
    Ok(())
}

struct Adapter {
    options: Arc<BundleOptions>,
    composer: Composer,
    /// The last spec that could be parsed. While the current one cannot be, certificates are still removed as this one
    /// says.
    spec: Option<Arc<Spec>>,
    last_good: Option<Summary>,
}

/// What status says of a bundle's content.
struct Summary {
    default_ca_version: Option<String>,
    left_out: Vec<String>,
}

impl Adapter {
    async fn try_plan(&mut self, object: &OwnerObject, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        let name = &object.owner.id.name;
        let (spec, problem) = match read(object) {
            Ok(spec) => (self.spec.insert(Arc::new(spec)).clone(), None),
            Err(problem) => (self.spec.clone().ok_or_else(|| problem.clone())?, Some(problem)),
        };
        let order = self.order(
            object,
            spec.target.copies().map(|(kind, _)| kind),
            spec.target.namespace_selector.clone(),
            copies::earlier_hash_inputs(&spec.target),
        );
        let native = self.native_spec(&spec).map_err(invalid)?;
        let encode = |kind, composed: &mut Composed| copies::content(name, kind, &spec.target, composed);
        let outcome = self
            .composer
            .plan(Recipe { object, spec: &native, invalid: problem, order, encode: &encode }, inputs)
            .await;
        if outcome.plan.problem.is_none() {
            self.last_good =
                Some(Summary { default_ca_version: outcome.default_ca_version, left_out: outcome.plan.notes.clone() });
        }
        Ok(outcome.plan)
    }

    fn order(
        &self,
        object: &OwnerObject,
        kinds: impl Iterator<Item = DataKind>,
        selector: Option<LabelSelector>,
        earlier_hash_inputs: Vec<String>,
    ) -> Order {
        let selection = NamespaceSelection { names: self.options.target_namespaces(), exclude: Vec::new(), selector };
        let (owner, scope) = (&object.owner, Scope::selected(selection));
        let mut order = Order::new(owner.clone(), Adoption::Never, None);
        order.outputs.extend(kinds.map(|kind| Output::new(kind, &owner.id.name, scope.clone(), None)));
        order.outputs.extend(self.composer.record_output(owner));
        // trust-manager server-side applies only its own keys, so a copy may also hold keys of other field managers.
        order.shared_keys = order
            .foreign
            .as_ref()
            .map(|copies| SharedKeys::by_manager(copies, copies::HASH_ANNOTATION, earlier_hash_inputs));
        order
    }

    /// The Bundle's sources, filters and data keys as a ClusterBundle's spec. The rest of the target is not translated,
    /// because a Bundle has separate metadata for its ConfigMaps and its Secrets.
    fn native_spec(&self, spec: &Spec) -> Result<ClusterBundleSpec, String> {
        let source = |source: &spec::Source| {
            let mut source = source.native(&self.options);
            if source["secret"].is_object() && source["secret"]["key"].is_null() {
                source["secret"]["key"] = "*".into();
            }
            // A source that adds nothing stays as an empty entry, so that `sources[N]` in a message matches the user's
            // list.
            parse::<Option<BundleSource>>("spec.sources", &source).map(Option::unwrap_or_default)
        };
        let sources = spec.sources.iter().map(source).collect::<Result<Vec<_>, _>>()?;
        let drop =
            json!({"expired": self.options.filter_expired_certificates, "nonCA": self.options.filter_non_ca_certs});
        parse("spec", &json!({"sources": sources, "drop": drop, "target": spec.target.native_keys()}))
    }
}

fn read(object: &OwnerObject) -> Result<Spec, Problem> {
    Spec::read(&object.owner.id.name, &object.field("spec")?).map_err(invalid)
}

impl Controller for Adapter {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        let target = object.field::<Value>("spec")?["target"].take();
        let selector = parse("spec.target.namespaceSelector", &target["namespaceSelector"]).map_err(invalid)?;
        let kinds = [(DataKind::ConfigMap, "configMap"), (DataKind::Secret, "secret")].into_iter();
        let mut order = self.order(
            object,
            kinds.filter_map(|(kind, field)| target[field].is_object().then_some(kind)),
            selector,
            Vec::new(),
        );
        let native = read(object).ok().and_then(|spec| self.native_spec(&spec).ok());
        order.sources.extend(native.iter().flat_map(|spec| sources::named(&spec.sources)));
        Ok(order)
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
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
            (
                Err(cause),
                Some(reasons::SOURCE_NOT_FOUND | reasons::SOURCE_KEY_NOT_FOUND | reasons::EMPTY_BUNDLE),
                _,
            ) => Err((reasons::SOURCE_NOT_FOUND, cause)),
            (Err(cause), Some(_), _) => Err((reasons::SOURCE_BUILD_ERROR, cause)),
            (Err(cause), None, _) if cause.reason == reasons::REMOVAL_HELD => Err((cause.reason, cause)),
            (Err(cause), None, Some(DataKind::Secret)) => Err((reasons::SYNC_SECRET_TARGET_FAILED, cause)),
            (Err(cause), None, Some(_)) => Err((reasons::SYNC_CONFIG_MAP_TARGET_FAILED, cause)),
            // trust-manager's status has no state for writes in progress, so keep the stored status until they end.
            (Err(_), None, None) => return stored,
        };
        let state = state.map_err(|(reason, cause)| Problem::new(reason, cause.message));
        let version = self
            .last_good
            .as_ref()
            .map_or_else(|| stored["defaultCAVersion"].clone(), |it| json!(it.default_ca_version));
        let conditions =
            Conditions::of(object).with(object.owner.kind.row().ready_condition, reasons::SYNCED, state).into_list();
        without_nulls(json!({"conditions": conditions, "defaultCAVersion": version}))
    }
}
