//! clustersecret.io's ClusterSecret, on the plan of killick's own.

pub(super) mod spec;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use http::Method;
use killick_api::ClusterSecretTarget;
use killick_api::conditions::READY;
use killick_api::kinds::OwnerKind;
use killick_retry::backoff;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use self::spec::{Data, Patterns, SecretKeyRef};
use super::fields::invalid;
use super::view::View;
use crate::client::requests::Request;
use crate::deliver::{Adoption, Choice, ForeignCopies, Report, Scope};
use crate::engine::conditions::{Conditions, readiness};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::kinds::copy::plan::Copying;
use crate::kinds::copy::refuse_empty;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::Options;

const LABEL: (&str, &str) = ("clustersecret.io", "true");
const ANNOTATION: (&str, &str) = ("clustersecret.io/created-by", "ClusterSecrets");
const FINALIZER: &str = "kopf.zalando.org/KopfFinalizerMarker";

pub(crate) fn entry(options: &Options) -> Entry {
    let adoption = if options.replace_existing { Adoption::Replacing } else { Adoption::Never };
    Entry {
        kind: OwnerKind::ClusterSecretIo,
        watches: &[DataKind::Secret],
        chooses_namespaces: true,
        controller: Box::new(move || Box::new(Adapter { adoption })),
        on_version: Some(remove_finalizer),
    }
}

pub(super) fn explain(object: &Value) -> Result<View, String> {
    spec::check_fields(object)?;
    let patterns = Patterns::of(object)?;
    if let Data::Inline(data) = spec::data(object)? {
        refuse_empty(&data, &[spec::secret_type(object)]).map_err(|what| format!("data: {what}"))?;
    }
    crate::deliver::refuse_token_type(spec::secret_type(object))
        .map_err(|problem| format!("type: {}", problem.message))?;
    Ok(View { secret: true, config_map: false, selects: Box::new(move |name, _| patterns.select(name) == Some(true)) })
}

struct Adapter {
    adoption: Adoption,
}

impl Adapter {
    async fn try_plan(&self, served: &OwnerObject, inputs: Inputs<'_>) -> Result<Plan, Problem> {
        let Metadata { labels, annotations, .. } = &served.header.metadata;
        let mut object = served.fields()?;
        object["metadata"] = json!({"labels": labels, "annotations": annotations});
        spec::check_fields(&object).map_err(invalid)?;
        let (owner, patterns) = (&served.owner, Patterns::of(&object).map_err(invalid)?);
        let (key, keys, mut source) = match spec::data(&object).map_err(invalid)? {
            Data::From(SecretKeyRef { namespace, name, keys }) => {
                let key = Key::new(DataKind::Secret, &namespace, &name);
                let source = inputs.get(&key).await;
                (key, keys, source)
            }
            // The object is its own source, in no namespace.
            Data::Inline(binary) => {
                let source = Object { body: Body { binary, ..Body::default() }, ..Object::default() };
                (Key::new(DataKind::Secret, "", &owner.id.name), None, Ok(Some(source)))
            }
        };
        if let (Ok(Some(source)), Some(keys)) = (&mut source, &keys) {
            source.body.binary.retain(|key, _| keys.contains(key));
        }

        let mut metadata = spec::inherited_metadata(&object);
        metadata.labels.insert(LABEL.0.into(), LABEL.1.into());
        metadata.annotations.insert(ANNOTATION.0.into(), ANNOTATION.1.into());
        let type_ = Some(spec::secret_type(&object).into());
        let target = ClusterSecretTarget { type_, metadata: Some(metadata), ..ClusterSecretTarget::default() };
        let mut plan = Copying { source: key.clone(), keys: None, target, needs_consent: false }.plan(owner, source);
        plan.basis = format!("{key} {keys:?}");
        if let Some(order) = &mut plan.order {
            let scope = scope(patterns, (*key.name == *owner.id.name).then_some(key.namespace));
            order.outputs.iter_mut().for_each(|output| output.scope = scope.clone());
            order.adoption = self.adoption;
            order.foreign = Some(Arc::new(AnnotatedCopies(owner.id.clone())));
        }
        Ok(plan)
    }
}

/// `home` is the namespace in which the source stands where a copy would.
fn scope(patterns: Patterns, home: Option<Arc<str>>) -> Scope {
    Scope::Chosen(Arc::new(move |namespace: &Namespace| match patterns.select(&namespace.name) {
        Some(true) if home.as_ref() != Some(&namespace.name) => Choice::Yes,
        Some(_) => Choice::No,
        None => Choice::Unknown,
    }))
}

impl Controller for Adapter {
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        async move { self.try_plan(object, inputs).await.unwrap_or_else(Plan::from) }.boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let stored: Value = object.status();
        if problem.is_none() && report.pending > 0 {
            return stored;
        }
        // The old status has no place for a failure, so a condition is added to it.
        let mut conditions = Conditions::of(object).with(READY, "Synced", readiness(problem, report)).into_list();
        // Writing status raises this kind's generation, so a status that named it would never be current.
        conditions.iter_mut().for_each(|condition| condition.observed_generation = None);
        let last_good = stored["create_fn"].get("syncedns").filter(|_| problem.is_some()).cloned();
        let mut status = stored.as_object().cloned().unwrap_or_default();
        status.insert(
            "create_fn".into(),
            json!({"syncedns": last_good.unwrap_or_else(|| json!(report.synced_namespaces))}),
        );
        status.insert("conditions".into(), json!(conditions));
        status.into()
    }
}

/// The old controller knows its copies by an annotation, and gives them no ownerReference.
pub(super) struct AnnotatedCopies(pub(super) OwnerId);

impl ForeignCopies for AnnotatedCopies {
    fn recognises(&self, metadata: &Metadata) -> bool {
        metadata.annotation(ANNOTATION.0) == Some(ANNOTATION.1)
    }

    fn successor(&self) -> OwnerId {
        OwnerId::new(OwnerKind::ClusterSecret, &self.0.namespace, &self.0.name)
    }
}

/// With the old controller gone, its finalizer would hold up the object's deletion for ever.
fn remove_finalizer(term: &Arc<Term>, object: &OwnerObject) {
    let finalizers = &object.header.metadata.finalizers;
    let others: Vec<_> = finalizers.iter().filter(|finalizer| *finalizer != FINALIZER).collect();
    if others.len() == finalizers.len() {
        return;
    }
    let patch = json!({"metadata": {"resourceVersion": object.header.version.to_string(), "finalizers": others}});
    let request =
        Request::new(Method::PATCH, object.owner.path()).body("application/merge-patch+json", patch.to_string());
    let (api, id) = (term.replica.api.clone(), object.owner.id.clone());
    term.spawn(async move {
        for failures in 0.. {
            match api.send::<IgnoredAny>(&request).await {
                // After a 409 this runs again, on the newer version.
                Err(error) if error.code != 404 && !error.is_race() => {
                    tracing::warn!(object = %id, %error, "cannot remove the old controller's finalizer");
                    tokio::time::sleep(backoff::delay(failures, Duration::from_secs(1), Duration::from_secs(300)))
                        .await;
                }
                _ => return,
            }
        }
    });
}
