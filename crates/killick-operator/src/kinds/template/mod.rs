//! SecretTemplate: one Secret, built from any resources with JSONPath or ytt.

mod check;
mod cost;
mod gather;
mod hashes;
mod plan;
mod rights;
mod shape;
mod templater;
pub mod worker;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::conditions::{INPUT_RESOURCES_FOUND, READY, SECRET_CREATED, TEMPLATE_SUCCEEDED};
use killick_api::kinds::OwnerKind;
use killick_api::{Binding, SecretTemplateSpec, SecretTemplateStatus, reasons};
use killick_template::Dialect;
use serde_json::{Value, json};

pub use self::check::{check, reads_itself, slips};
pub(crate) use self::plan::{names_every_input, outline};
use self::templater::POLL;
pub(crate) use self::templater::{Commons, Templater};
use crate::deliver::{Order, Report};
use crate::engine::conditions::{Conditions, readiness};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::inputs::failure::Stage;
use crate::model::object::DataKind;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// What an [`Entry`] that uses a [`Templater`] must watch.
pub(crate) const WATCHES: &[DataKind] = &[DataKind::Secret, DataKind::ConfigMap];

pub(crate) fn entry(commons: Arc<Commons>) -> Entry {
    let controller = Box::new(move || Box::new(Native(Templater::new(commons.clone()))) as _);
    Entry { kind: OwnerKind::SecretTemplate, watches: WATCHES, controller, on_version: None }
}

struct Native(Templater);

impl Controller for Native {
    /// A name that the template computes cannot be known without its inputs, so this also uses `status.createdSecret`.
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        let (spec, status): (SecretTemplateSpec, SecretTemplateStatus) = (object.field("spec")?, object.status());
        let written = status.created_secret.as_ref().map(|secret| secret.name.as_str());
        let given = spec.template.as_ref().and_then(|template| template.metadata.as_ref()?.name.as_deref());
        let given = (spec.ytt.is_none() || written.is_none()).then(|| given.unwrap_or(&object.owner.id.name));
        Ok(outline(&object.owner, &spec, given.into_iter().chain(written).collect::<BTreeSet<_>>()))
    }

    fn outlines_every_input(&self, object: &OwnerObject) -> bool {
        object.field("spec").is_ok_and(|spec| names_every_input(&object.owner, &spec))
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        self.0.plan(&object.owner, object.spec().map(|(spec, _)| spec), Dialect::Native, inputs).boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let mut status: SecretTemplateStatus = object.status();
        status.observed_generation = Some(object.owner.generation);
        if let Some(name) = self.0.created(report) {
            status.created_secret.get_or_insert_default().name = name.to_owned();
        }
        status.binding = status.created_secret.as_ref().map(|it| Binding { name: it.name.clone() });
        let ready = readiness(problem, report).map(|_| "the Secret is up to date".to_owned());
        let found = match self.0.polled() {
            [] => "every input was read, and each whose kind exists is watched".to_owned(),
            polled => format!(
                "every input was read. These are polled every {} s, since the ServiceAccount may not watch them, or the \
                 budget of watches is used up: {}",
                POLL.as_secs(),
                polled.join(", ")
            ),
        };
        let found = [&[found], self.0.skipped()].concat().join(". ");
        let steps = [
            (INPUT_RESOURCES_FOUND, reasons::INPUTS_READ, Some(Stage::Inputs), found),
            (TEMPLATE_SUCCEEDED, reasons::EVALUATED, Some(Stage::Template), "the template yields a Secret".to_owned()),
            (SECRET_CREATED, reasons::SYNCED, None, "the Secret is up to date".to_owned()),
        ];
        let (mut conditions, mut reached) = (Conditions::of(object), true);
        for (type_, reason, stage, message) in steps {
            let is_last = stage == self.0.failed_stage();
            conditions = match reached {
                true => conditions.with(type_, reason, if is_last { ready.clone() } else { Ok(message) }),
                false => conditions.with_status(
                    type_,
                    "Unknown",
                    reasons::NOT_REACHED,
                    "an earlier step fails. Any Secret stays as it is",
                ),
            };
            reached &= !is_last;
        }
        status.conditions = conditions.with(READY, reasons::SYNCED, ready).into_list();
        json!(status)
    }
}
