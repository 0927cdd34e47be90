//! WebhookCertificate. `killick_keeper` writes its Secrets and targets, since each write is a step that
//! depends on the one before it and not a copy of a plan.

mod claims;
mod index;
mod spec;
mod standby;
mod status;

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use killick_keeper as keeper;
use killick_keeper::Keeper;
use killick_pki::rotation::Exception;
use serde_json::Value;

use self::claims::Claims;
use self::index::Index;
use self::spec::{KIND, read};
pub(crate) use self::standby::stand_by;
use crate::deliver::Report;
use crate::engine::controller::{Controller, Entry, Plan};
use crate::engine::events::{Severity, emit};
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

pub(crate) fn entry() -> Entry {
    let index = Arc::new(OnceLock::new());
    Entry {
        kind: KIND,
        watches: &[DataKind::Secret],
        chooses_namespaces: false,
        controller: Box::new(move || Box::new(Certificate { index: index.clone(), keeper: None, report: None })),
        on_version: None,
    }
}

struct Certificate {
    /// Started by the first object, so a cluster with none has no watch on the four kinds of target.
    index: Arc<OnceLock<Arc<Index>>>,
    keeper: Option<Keeper>,
    report: Option<keeper::Report>,
}

impl Controller for Certificate {
    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        Box::pin(async move {
            self.report = None;
            match inputs {
                Inputs::Live(term, subscription) => self.keep(object, term, subscription).await,
                Inputs::Files(_) => read(object).map(|_| Plan {
                    notes: vec!["its keys are made in the cluster, so there is nothing to print".into()],
                    ..Plan::default()
                }),
            }
            .unwrap_or_else(Plan::from)
        })
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, _: &Report) -> Value {
        status::of(object, problem, self.report.as_ref())
    }
}

impl Certificate {
    async fn keep(
        &mut self,
        object: &OwnerObject,
        term: &Arc<Term>,
        subscription: &Subscription,
    ) -> Result<Plan, Problem> {
        let (spec, mut job) = read(object)?;
        let replica = &term.replica;
        let index = self.index.get_or_init(|| {
            let index = Arc::new(Index::default());
            term.spawn(index.clone().follow(replica.clone(), true));
            index
        });
        term.deliverer.availability(DataKind::Secret, &job.namespace).await?;
        let secrets =
            [&job.secret, &job.authority_secret()].map(|name| Key::new(DataKind::Secret, &job.namespace, name));
        secrets.iter().for_each(|key| subscription.object(key.clone()));
        index.subscribe(&object.owner.id, &subscription.wake);
        job.targets = index.targets(&object.owner.id).await;

        let keeper = self.keeper.get_or_insert_with(|| Keeper::new(replica.client.clone()));
        let claims = Claims::new(replica, object, &spec, true);
        let report = self.report.insert(keeper.round(&job, &claims).await);
        for exception in &report.exceptions {
            let reason = match exception {
                Exception::Forced => "Forced",
                Exception::Expired => "Expired",
                Exception::Unusable => "Unusable",
            };
            emit(replica, &object.owner, Severity::Warning, reason, &exception.to_string()).await;
        }
        for warning in &report.replaced {
            emit(replica, &object.owner, Severity::Warning, "Replaced", warning).await;
        }
        Ok(Plan {
            order: claims.into_order_for_earlier_names(secrets),
            requeue_after: Some(report.again),
            ..Plan::default()
        })
    }
}
