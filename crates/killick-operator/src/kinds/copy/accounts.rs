//! A ClusterSecret's `target.serviceAccounts`.

use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use killick_api::{ClusterSecretSpec, reasons};

use crate::deliver::links::Linking;
use crate::deliver::{Progress, is_suspended};
use crate::engine::controller::Plan;
use crate::engine::linker::{Linker, Links};
use crate::model::owner::{Identity, OwnerId};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const REGISTRY_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];

/// The links of one owner, from its plan to its status.
#[derive(Default)]
pub(super) struct Accounts {
    /// What the last plan asks, until it is posted.
    planned: Option<Linking>,
    posted: Option<(Arc<Linker>, OwnerId, Arc<Linking>)>,
    problem: Option<Problem>,
}

/// What a ClusterSecret asks after this plan, and why it cannot have it. `None` if its links are to stay as they are.
pub(crate) fn linking(object: &OwnerObject, plan: &Plan) -> Option<(Linking, Option<Problem>)> {
    let is_planned = object.owner.kind == OwnerKind::ClusterSecret && plan.problem.is_none();
    let output = plan.order.as_ref().filter(|_| is_planned)?.outputs.first()?;
    let (ClusterSecretSpec { target, .. }, content) = (object.field("spec").ok()?, output.content.as_ref()?);
    let is_wrong = target.service_accounts.is_some() && !REGISTRY_TYPES.contains(&content.body.type_or_signer.as_str());
    let message = || format!("target.serviceAccounts needs copies of the type {}", REGISTRY_TYPES.join(" or "));
    // A source that comes back with the wrong type is a slip, and costs no link.
    let is_frozen = is_suspended(object) || is_wrong;
    let linking = Linking { name: output.name.to_string(), accounts: target.service_accounts, is_frozen };
    Some((linking, is_wrong.then(|| Problem::new(reasons::NOT_A_PULL_SECRET, message()))))
}

/// The problem of an owner that asks this of an operator without the controller.
pub(crate) fn unserved(linking: &Linking) -> Option<Problem> {
    let message =
        "target.serviceAccounts needs a controller that is off. Set the chart value controllers.serviceAccount";
    linking.accounts.is_some().then(|| Problem::new(reasons::CONTROLLER_OFF, message))
}

impl Accounts {
    pub(super) fn new(object: &OwnerObject, plan: &Plan) -> Self {
        let (planned, problem) = linking(object, plan).unzip();
        Self { planned, posted: None, problem: problem.flatten() }
    }

    pub(super) fn post(&mut self, owner: &Identity, linker: Option<&Arc<Linker>>) {
        match (self.planned.take(), linker) {
            (Some(linking), Some(it)) => self.posted = Some((it.clone(), owner.id.clone(), it.post(owner, linking))),
            (Some(linking), None) => self.problem = unserved(&linking),
            (None, _) => {}
        }
    }

    pub(super) fn progress(&self, delivery: Progress) -> Progress {
        let links = (!delivery.is_pending).then(|| self.links()).flatten().filter(|it| it.pending != Some(0));
        links.map_or(delivery, |it| Progress { is_pending: true, is_behind: it.pending.is_some(), ..delivery })
    }

    /// What keeps the owner from being Ready once its copies are up to date.
    pub(super) fn problem(&self) -> Option<Problem> {
        let Links { pending, failure } = self.links().unwrap_or(Links { pending: Some(0), failure: None });
        let behind = || Problem::new(reasons::DELIVERING, "its ServiceAccounts are being updated");
        self.problem.clone().or(failure).or((pending != Some(0)).then(behind))
    }

    fn links(&self) -> Option<Links> {
        self.posted.as_ref().map(|(linker, owner, linking)| linker.links(owner, linking))
    }
}
