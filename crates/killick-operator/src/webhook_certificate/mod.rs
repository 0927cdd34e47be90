//! WebhookCertificate. `killick_webhook::keeper` writes its Secrets and targets, since each write is a step that
//! depends on the one before it and not a copy of a plan.

mod claims;
mod index;
mod standby;
mod status;

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use killick_api::WebhookCertificateSpec;
use killick_pki::rotation::{Exception, Lifetimes};
use killick_webhook::keeper::{self, Job, Keeper};
use serde_json::Value;

use self::claims::Claims;
use self::index::Index;
pub(crate) use self::standby::stand_by;
use crate::context::Context;
use crate::controller::{Controller, Entry, Plan, Served, Severity, emit};
use crate::deliver::Report;
use crate::inputs::Inputs;
use crate::object::{Key, Kind};
use crate::owner::OwnerKind;
use crate::problem::Problem;
use crate::triggers::Subscription;

static KIND: OwnerKind = OwnerKind::native("WebhookCertificate", "webhookcertificates", true);

pub(crate) fn entry() -> Entry {
    let index = Arc::new(OnceLock::new());
    Entry {
        kind: &KIND,
        watches: &[Kind::Secret],
        chooses_namespaces: false,
        controller: Box::new(move || Box::new(Certificate { index: index.clone(), keeper: None, report: None })),
        tidy: None,
    }
}

struct Certificate {
    /// Started by the first object, so a cluster with none has no watch on the four kinds of target.
    index: Arc<OnceLock<Arc<Index>>>,
    keeper: Option<Keeper>,
    report: Option<keeper::Report>,
}

impl Controller for Certificate {
    fn plan<'a>(&'a mut self, object: &'a Served, inputs: Inputs<'a>) -> BoxFuture<'a, Plan> {
        Box::pin(async move {
            self.report = None;
            match inputs {
                Inputs::Live(context, subscription) => self.keep(object, context, subscription).await,
                Inputs::Files(_) => read(object).map(|_| Plan {
                    notes: vec!["its keys are made in the cluster, so there is nothing to print".into()],
                    ..Plan::default()
                }),
            }
            .unwrap_or_else(Plan::from)
        })
    }

    fn status(&self, object: &Served, problem: Option<&Problem>, _: &Report) -> Value {
        status::of(object, problem, self.report.as_ref())
    }
}

impl Certificate {
    async fn keep(
        &mut self,
        object: &Served,
        context: &Arc<Context>,
        subscription: &Subscription,
    ) -> Result<Plan, Problem> {
        let (spec, mut job) = read(object)?;
        let replica = &context.replica;
        let index = self.index.get_or_init(|| {
            let index = Arc::new(Index::default());
            context.spawn(index.clone().follow(replica.clone(), true));
            index
        });
        context.deliverer.availability(Kind::Secret, &job.namespace).await?;
        let secrets = [&job.secret, &job.authority_secret()].map(|name| Key::new(Kind::Secret, &job.namespace, name));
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
                _ => "Unusable",
            };
            emit(replica, &object.owner, Severity::Warning, reason, &exception.to_string()).await;
        }
        for warning in &report.replaced {
            emit(replica, &object.owner, Severity::Warning, "Replaced", warning).await;
        }
        Ok(Plan { order: claims.into_order_for_earlier_names(secrets), again: Some(report.again), ..Plan::default() })
    }
}

/// The spec, and the job that it describes but for its targets.
fn read(object: &Served) -> Result<(WebhookCertificateSpec, Job), Problem> {
    let (spec, _) = object.spec::<WebhookCertificateSpec>()?;
    let invalid = |message: String| Problem::new("InvalidSpec", message);
    let times = spec.lifetimes.clone().unwrap_or_default();
    let lifetimes = Lifetimes::new(times.certificate(), times.authority(), times.settle(), times.drain())
        .map_err(|error| invalid(format!("spec.lifetimes: {error}")))?;
    let id = &object.owner.id;
    let of_service = spec.service.iter().flat_map(|service| Job::service_names(&id.namespace, &service.name));
    let job = Job {
        namespace: id.namespace.clone(),
        secret: spec.secret_name.clone().unwrap_or_else(|| id.name.clone()),
        names: of_service.chain(spec.dns_names.iter().chain(&spec.ip_addresses).cloned()).collect(),
        shared: false,
        lifetimes,
        targets: Vec::new(),
    };
    if !killick_api::syntax::is_object_name(&job.authority_secret()) {
        return Err(invalid(
            "the name leaves no room for the authority Secret's -ca: set a shorter spec.secretName".into(),
        ));
    }
    Ok((spec, job))
}
