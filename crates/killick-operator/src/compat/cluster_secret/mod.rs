//! Serves clustersecret.io's ClusterSecret with the plan of killick's own ClusterSecret.

mod finalizer;
pub(super) mod spec;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::conditions::READY;
use killick_api::kinds::{CopyMark, Origin, OwnerKind};
use killick_api::{ClusterSecretTarget, reasons};
use serde_json::{Value, json};

use self::spec::{Data, SecretKeyRef};
use super::fields::invalid;
use crate::deliver::{Adoption, Order, Output, Report, Rule, Scope};
use crate::engine::conditions::{Conditions, readiness};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::copy::expiry::Expiry;
use crate::kinds::copy::plan::Copying;
use crate::kinds::copy::refuse_empty;
use crate::model::location::Location;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::model::secret_rules::refuse_invalid;
use crate::settings::{LabelOptions, Options};

const LABEL: (&str, &str) = ("clustersecret.io", "true");

pub(crate) fn entry(options: &Options) -> Entry {
    let adoption = if options.replace_existing { Adoption::Replacing } else { Adoption::Never };
    let labels = options.labels.clone();
    Entry {
        kind: OwnerKind::ClusterSecretIo,
        watches: &[DataKind::Secret],
        controller: Box::new(move || Box::new(Adapter { adoption, labels: labels.clone(), expiry: Expiry::default() })),
        on_version: Some(finalizer::remove),
    }
}

pub(super) fn check(object: &Value) -> Result<(), String> {
    spec::check_fields(object)?;
    spec::patterns(object)?;
    if let Data::Inline(data) = spec::data(object)? {
        let body = Body { type_or_signer: spec::secret_type(object).into(), binary: data, ..Body::default() };
        refuse_empty(&body)
            .and_then(|()| refuse_invalid(&body.type_or_signer, &body.binary))
            .map_err(|what| format!("data: {what}"))?;
    }
    crate::deliver::refuse_token_type(spec::secret_type(object))
        .map_err(|problem| format!("type: {}", problem.message))?;
    Ok(())
}

struct Adapter {
    adoption: Adoption,
    labels: LabelOptions,
    expiry: Expiry,
}

/// A clustersecret.io object, translated into the terms of killick's own ClusterSecret.
struct Translated {
    copying: Copying,
    data: Data,
    order: Order,
}

impl Adapter {
    fn translate(&self, owner: &OwnerObject) -> Result<Translated, Problem> {
        let Metadata { labels, annotations, .. } = &owner.header.metadata;
        let mut object = owner.fields()?;
        object["metadata"] = json!({"labels": labels, "annotations": annotations});
        spec::check_fields(&object).map_err(invalid)?;
        let (patterns, data) = (spec::patterns(&object).map_err(invalid)?, spec::data(&object).map_err(invalid)?);
        let source = match &data {
            Data::From(SecretKeyRef { namespace, name, .. }) => Key::within(DataKind::Secret, namespace, name),
            // Inline data has no source Secret. Use a key with no namespace, which no real Secret can have.
            Data::Inline(_) => Key::new(DataKind::Secret, &Location::Cluster, &owner.header.name),
        };
        let mut metadata = spec::inherited_metadata(&object, &self.labels);
        metadata.labels.insert(LABEL.0.into(), LABEL.1.into());
        if let Origin::Other { copy_mark: CopyMark::Annotation(key, value), .. } = owner.owner.kind.row().origin {
            metadata.annotations.insert(key.into(), value.into());
        }
        let type_ = Some(spec::secret_type(&object).into());
        let target = ClusterSecretTarget { type_, metadata: Some(metadata), ..ClusterSecretTarget::default() };
        let copying = Copying { source, parts: Default::default(), target, needs_consent: false };
        let order = copying.outline(&owner.owner, Rule::Patterns(patterns));
        Ok(Translated { copying, data, order: Order { adoption: self.adoption, lists_namespaces: true, ..order } })
    }

    async fn try_plan(&self, object: &OwnerObject, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        let Translated { copying, data, order } = self.translate(object)?;
        let (keys, mut source) = match data {
            Data::From(SecretKeyRef { keys, .. }) => (keys, inputs.get(&copying.source).await),
            Data::Inline(binary) => {
                (None, Ok(Some(Object { body: Body { binary, ..Body::default() }, ..Object::default() })))
            }
        };
        // This kind ignores a listed key that the source lacks. `Copying::parts` would fail on it, so filter here.
        if let (Ok(Some(source)), Some(keys)) = (&mut source, &keys) {
            source.body.binary.retain(|key, _| keys.contains(key));
        }
        Ok(Plan { basis: format!("{} {keys:?}", copying.source), ..copying.plan(order, source) })
    }
}

impl Controller for Adapter {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(self.translate(object).map(|translated| translated.order).unwrap_or_else(|_| {
            // Whatever is wrong with it, its copies have its name, and any namespace may be meant.
            let output = Output::new(DataKind::Secret, &object.header.name, Scope::selected(Default::default()), None);
            Order { outputs: vec![output], ..Order::new(object.owner.clone(), self.adoption, None) }
        }))
    }

    fn outlines_every_input(&self, _: &OwnerObject) -> bool {
        true
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        async move {
            let plan = self.try_plan(object, inputs).await.unwrap_or_else(Plan::from);
            self.expiry.learn(&plan);
            plan
        }
        .boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let stored: Value = object.status();
        // clustersecret.io's status has no field for a failure, so killick adds a Ready condition.
        let mut conditions =
            Conditions::of(object).with(READY, reasons::SYNCED, readiness(problem, report)).into_list();
        // This CRD has no status subresource, so each status write raises `metadata.generation`. An
        // `observedGeneration` would always be one behind.
        conditions.iter_mut().for_each(|condition| condition.observed_generation = None);
        let last_good =
            stored["create_fn"].get("syncedns").filter(|_| problem.is_some() || report.pending > 0).cloned();
        let mut status = stored.as_object().cloned().unwrap_or_default();
        status.insert(
            "create_fn".into(),
            json!({"syncedns": last_good.unwrap_or_else(|| json!(report.synced_namespaces))}),
        );
        let expiry = self.expiry.or(status.remove("earliestExpiry").and_then(|it| serde_json::from_value(it).ok()));
        status.extend(expiry.map(|time| ("earliestExpiry".into(), json!(time))));
        status.insert("conditions".into(), json!(conditions));
        status.into()
    }
}
