//! WebhookCertificate. Its Secrets and each `caBundle` are written by `killick_keeper` and not by delivery, because
//! each write of a rotation depends on the one before it.

mod claims;
mod spec;
mod standby;
mod status;
mod supplied;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::BoxFuture;
use killick_api::WebhookCertificateStatus;
use killick_keeper::{Creation, Keeper, Notice};
use serde_json::Value;

use self::claims::Claims;
use self::spec::{KIND, order, read, secrets};
pub(crate) use self::standby::stand_by;
pub(crate) use self::supplied::inject_secrets;
use crate::client::limiter::Limiter;
use crate::deliver::{Order, Output, Report, Scope};
use crate::engine::controller::{Acting, Controller, Entry, Plan};
use crate::engine::events::emit;
use crate::engine::injections::Source;
use crate::engine::term::Term;
use crate::inputs::Inputs;
use crate::inputs::triggers::Subscription;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::model::shared::Shared;

pub(crate) fn entry() -> Entry {
    let rounds = Arc::<Rounds>::default();
    Entry {
        kind: KIND,
        watches: &[DataKind::Secret],
        controller: Box::new(move || {
            Box::new(Certificate { rounds: rounds.clone(), share: None, keeper: None, report: None })
        }),
        on_version: None,
    }
}

/// Limits the keeper's rounds, in all and for each namespace, since their requests do not pass through `ApiClient`.
#[derive(Default)]
struct Rounds {
    everyone: OnceLock<Limiter>,
    shares: Shared<Location, Limiter>,
}

struct Certificate {
    rounds: Arc<Rounds>,
    share: Option<Arc<Limiter>>,
    keeper: Option<Keeper>,
    report: Option<killick_keeper::Report>,
}

impl Controller for Certificate {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        let spec = object.field("spec")?;
        let output = |key: Key| Output::new(key.kind, &key.name, Scope::At(key.location.clone()), None);
        Ok(Order { outputs: secrets(object, &spec).map(output).into(), ..order(object, &spec) })
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, _: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        self.report = None;
        let plan = read(object).map_or_else(Plan::from, |(spec, _)| {
            // With `Retain`, this order makes delivery take the ownerReference off the Secrets of an earlier
            // `secretName`. The current Secrets are listed as sources, so that delivery leaves them to the keeper.
            let order = Order { complete: false, sources: secrets(object, &spec).into(), ..order(object, &spec) };
            let notes = vec!["its keys are made in the cluster, so there is nothing to print".into()];
            Plan { order: order.retain.then_some(order), notes, ..Plan::default() }
        });
        Box::pin(std::future::ready(plan))
    }

    fn act<'a>(&'a mut self, object: &'a OwnerObject, term: &'a Arc<Term>, wakes: &'a Subscription) -> Acting<'a> {
        Box::pin(self.keep(object, term, wakes))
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
    ) -> Result<Option<Duration>, Problem> {
        let (spec, mut job) = read(object)?;
        let replica = &term.replica;
        term.deliverer.availability(DataKind::Secret, &object.owner.id.location).await?;
        secrets(object, &spec).into_iter().for_each(|key| subscription.object(key));
        term.injections.subscribe(&object.owner.id, &subscription.wake);
        job.targets = term.injections.targets(&Source::Certificate(object.owner.id.clone())).await;

        let keeper = self.keeper.get_or_insert_with(|| Keeper::new(replica.client.clone()));
        let claims = Claims::new(replica, object, &spec, Some(&term.deliverer));
        let everyone = self.rounds.everyone.get_or_init(|| Limiter::new(replica.settings.concurrency.get().into()));
        let share = self
            .share
            .get_or_insert_with(|| self.rounds.shares.get(object.owner.id.location.clone(), || everyone.share()));
        let report = self.report.insert(share.enter().await.during(Box::pin(keeper.round(&job, &claims))).await);
        // With both Secrets gone, only the status still tells of the old CA. A new `secretName` leaves that CA in place.
        let status: WebhookCertificateStatus = object.status();
        let had_ca = status.authority_expiry.is_some();
        let is_edited = status.observed_generation != Some(object.owner.generation);
        let current = secrets(object, &spec);
        let is_renamed =
            || is_edited && term.deliverer.copies_of(&object.owner.id).iter().any(|key| !current.contains(key));
        if report.created.is_some_and(|it| it == Creation::AfterLoss || (had_ca && !is_renamed())) {
            report.notices.push(job.loss());
        }
        for Notice { severity, reason, note, .. } in &report.notices {
            emit(term, &object.owner, *severity, reason, note).await;
        }
        Ok(Some(report.again))
    }
}
