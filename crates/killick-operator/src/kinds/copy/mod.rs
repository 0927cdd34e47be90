//! ClusterSecret and SyncedSecret: one Secret, copied to other namespaces.

mod contents;
pub(crate) mod plan;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::conditions::{READY, SOURCES_READY};
use killick_api::kinds::OwnerKind;
use killick_api::{ClusterSecretSpec, CopiedSecretStatus, SyncedSecretSpec};
use serde_json::{Value, json};

pub(crate) use self::contents::refuse_empty;
use self::plan::Copying;
use crate::compat;
use crate::deliver::Report;
use crate::engine::conditions::{Conditions, readiness, targets};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

pub(crate) fn entry(kind: OwnerKind, knows_labels: bool) -> Entry {
    let controller = Box::new(move || Box::new(Copier { knows_labels, source_version: None }) as _);
    Entry { kind, watches: &[DataKind::Secret], chooses_namespaces: true, controller, on_version: None }
}

struct Copier {
    /// Whether the operator may read Namespaces.
    knows_labels: bool,
    /// `None` if the last plan could not use the source.
    source_version: Option<u64>,
}

impl Copier {
    /// The second value is that of [`OwnerObject::spec`].
    fn spec(&self, object: &OwnerObject) -> Result<(Copying, Option<Problem>), Problem> {
        let id = &object.owner.id;
        if !object.owner.kind.row().namespaced {
            let (spec, invalid) = object.spec::<ClusterSecretSpec>()?;
            let source = Key::new(DataKind::Secret, &spec.source.namespace, &spec.source.name);
            return Ok((
                Copying { source, keys: spec.source.keys, target: spec.target, needs_consent: false },
                invalid,
            ));
        }
        let (spec, invalid) = object.spec::<SyncedSecretSpec>()?;
        if spec.target.namespaces.selector.is_some() && !self.knows_labels {
            let message = "this operator runs with --namespaces, so it cannot read the labels that \
                           target.namespaces.selector needs. Use target.namespaces.names";
            return Err(Problem::new("SelectorUnsupported", message));
        }
        let source = Key::new(DataKind::Secret, &id.namespace, &spec.source.name);
        Ok((Copying { source, keys: spec.source.keys, target: spec.target.into(), needs_consent: true }, invalid))
    }
}

impl Controller for Copier {
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        async move {
            self.source_version = None;
            let (copying, invalid) = match self.spec(object) {
                Ok(spec) => spec,
                Err(problem) => return problem.into(),
            };
            let source = match invalid {
                Some(problem) => Err(problem),
                None => inputs.get(&copying.source).await,
            };
            let version = source.iter().flatten().next().map(|source| source.version);
            let mut plan = copying.plan(&object.owner, source);
            self.source_version = version.filter(|_| plan.problem.is_none());
            if let Some(order) = &mut plan.order {
                order.set_predecessor(compat::predecessor(&object.owner), copying.target.adopt_predecessor);
            }
            plan
        }
        .boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let mut status: CopiedSecretStatus = object.status();
        status.observed_generation = Some(object.owner.generation);
        status.source_version = self.source_version.map(|version| version.to_string()).or(status.source_version);
        status.targets.insert(targets(report)).declined = object.owner.kind.row().namespaced.then_some(report.declined);
        let source = problem.cloned().map_or_else(|| Ok("the source can be copied".to_owned()), Err);
        status.conditions = Conditions::of(object)
            .with(READY, "Synced", readiness(problem, report))
            .with(SOURCES_READY, "SourcesRead", source)
            .into_list();
        json!(status)
    }
}
