//! The four kinds that copy one Secret or ConfigMap to other namespaces.

pub(crate) mod accounts;
mod contents;
pub(crate) mod expiry;
pub(crate) mod plan;
mod shape;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::conditions::{READY, SOURCES_READY};
use killick_api::kinds::OwnerKind;
use killick_api::{ClusterSecretSpec, CopiedSecretStatus, reasons};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use self::accounts::Accounts;
pub(crate) use self::contents::refuse_empty;
use self::expiry::Expiry;
use self::plan::Copying;
use crate::deliver::{Order, Progress, Report, Rule, is_suspended};
use crate::engine::conditions::{Conditions, readiness, targets};
use crate::engine::controller::{Acting, Controller, Entry, Plan};
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

pub(crate) fn entry(kind: OwnerKind, knows_labels: bool) -> Entry {
    let controller = Box::new(move || {
        Box::new(Copier {
            knows_labels,
            source_version: None,
            expiry: Expiry::default(),
            accounts: Accounts::default(),
        }) as _
    });
    let watches = if copied(kind) == DataKind::Secret { &[DataKind::Secret] } else { &[DataKind::ConfigMap] };
    Entry { kind, watches, controller, on_version: None }
}

fn copied(kind: OwnerKind) -> DataKind {
    if matches!(kind, OwnerKind::ClusterSecret | OwnerKind::SyncedSecret) {
        DataKind::Secret
    } else {
        DataKind::ConfigMap
    }
}

struct Copier {
    /// Whether the operator may read Namespaces.
    knows_labels: bool,
    /// The source's `resourceVersion`. `None` if the last plan could not use the source.
    source_version: Option<u64>,
    expiry: Expiry,
    accounts: Accounts,
}

impl Copier {
    /// Validates the spec. As in [`OwnerObject::spec`], the second value reports a selector with no term.
    fn checked(&self, object: &OwnerObject) -> Result<(Copying, Option<Problem>), Problem> {
        let (IgnoredAny, invalid) = object.spec()?;
        let copying = copying(object)?;
        if copying.target.namespaces.selector.is_some() && !self.knows_labels {
            let message = "this operator runs with --namespaces, so it cannot read the labels that \
                           target.namespaces.selector needs. Use target.namespaces.names";
            return Err(Problem::new(reasons::SELECTOR_UNSUPPORTED, message));
        }
        Ok((copying, invalid))
    }
}

/// Each of the four specs is a part of ClusterSecret's, and validation refuses the rest.
fn copying(object: &OwnerObject) -> Result<Copying, Problem> {
    let home = object.owner.id.location.namespace();
    let ClusterSecretSpec { source, target, .. } = object.edited_spec(|spec| {
        if let Some((home, source)) = home.zip(spec.get_mut("source").filter(|it| it.is_object())) {
            source["namespace"] = json!(home);
        }
    })?;
    let key = Key::within(copied(object.owner.kind), &source.namespace, &source.name);
    Ok(Copying { source: key, parts: source.parts, target, needs_consent: home.is_some() })
}

fn outline(copying: &Copying, object: &OwnerObject) -> Order {
    copying.outline(&object.owner, Rule::Selection(copying.target.namespaces.clone()))
}

impl Controller for Copier {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(outline(&copying(object)?, object))
    }

    fn outlines_every_input(&self, _: &OwnerObject) -> bool {
        true
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        async move {
            (self.source_version, self.accounts) = Default::default();
            let (copying, invalid) = match self.checked(object) {
                Ok(spec) => spec,
                Err(problem) => return problem.into(),
            };
            let source = match invalid {
                Some(problem) => Err(problem),
                None => inputs.get(&copying.source).await,
            };
            let version = source.iter().flatten().next().map(|source| source.version);
            let plan = copying.plan(outline(&copying, object), source);
            self.source_version = version.filter(|_| plan.problem.is_none());
            self.accounts = Accounts::new(object, &plan);
            // The copies of a suspended owner keep the certificate that they have.
            if !is_suspended(object) && copying.source.kind == DataKind::Secret {
                self.expiry.learn(&plan);
            }
            plan
        }
        .boxed()
    }

    fn act<'a>(&'a mut self, object: &'a OwnerObject, term: &'a Arc<Term>, _: &'a Subscription) -> Acting<'a> {
        self.accounts.post(&object.owner, term.linker.as_ref());
        Box::pin(async { Ok(None) })
    }

    fn progress(&self, delivery: Progress) -> Progress {
        self.accounts.progress(delivery)
    }

    fn forgo(&mut self) {
        (self.source_version, self.expiry) = (None, Expiry::AsStored);
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let mut status: CopiedSecretStatus = object.status();
        status.observed_generation = Some(object.owner.generation);
        status.source_version = self.source_version.map(|version| version.to_string()).or(status.source_version);
        status.earliest_expiry = self.expiry.or(status.earliest_expiry);
        status.targets = Some(targets(report));
        status.instance =
            (object.owner.kind.sends() && self.knows_labels).then(|| object.owner.instance.clone().unwrap_or_default());
        let source = problem.cloned().map_or_else(|| Ok("the source can be copied".to_owned()), Err);
        let ready = readiness(problem, report).and_then(|message| self.accounts.problem().map_or(Ok(message), Err));
        status.conditions = Conditions::of(object)
            .with(READY, reasons::SYNCED, ready)
            .with(SOURCES_READY, reasons::SOURCES_READ, source)
            .into_list();
        json!(status)
    }
}
