//! Reads what a GeneratedSecret depends on, and works out the write that is due.

use std::collections::BTreeSet;

use killick_api::kinds::OwnerKind;
use killick_api::{DeletionPolicy, GeneratedSecretSpec, GeneratedSecretStatus, TargetMetadata, annotations, reasons};

use super::decide::{Held, Situation, decide};
use super::draft::Draft;
use super::issuer::Issuer;
use super::job::Job;
use super::making;
use super::recipe::{Recipe, Source, given_type, secret_name};
use super::record::{Record, request_id};
use crate::deliver::{Adoption, Claim, Content, Order, Others, Output, Right, Scope, claim, marks, right};
use crate::engine::controller::Making;
use crate::inputs::Inputs;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// All that a plan has read except the Secret, which is judged again after a write.
pub(super) struct Reading {
    pub(super) situation: Situation,
    order: Order,
    metadata: TargetMetadata,
    given_type: Option<String>,
    /// Whether an owner whose mark the Secret bears no longer exists.
    rival_is_gone: bool,
}

/// The Secret as it is, and as it should be.
pub(super) struct Verdict {
    pub(super) before: Option<Object>,
    pub(super) draft: Draft,
    pub(super) metadata: Metadata,
    pub(super) is_adopted: bool,
}

/// The rules of ownership, the Secret with no content, and the issuer as its source.
pub(super) fn outline(object: &OwnerObject, spec: &GeneratedSecretSpec) -> Order {
    let (target, id) = (spec.target.clone().unwrap_or_default(), &object.owner.id);
    // Nothing can make the values again, and with an ownerReference a restore from a back-up would delete them.
    let policy = target.deletion_policy.unwrap_or(DeletionPolicy::Retain);
    let issuer = spec.certificate.iter().flat_map(|it| &it.issuer);
    Order {
        outputs: vec![Output::new(DataKind::Secret, secret_name(spec, &id.name), Scope::At(id.location.clone()), None)],
        sources: issuer.map(|it| Key::new(DataKind::Secret, &id.location, &it.secret)).collect(),
        ..Order::new(object.owner.clone(), Adoption::of(target.adopt_existing, target.adopt_predecessor), Some(policy))
    }
}

/// `order` is the [`outline`].
pub(super) async fn read(
    object: &OwnerObject,
    spec: &GeneratedSecretSpec,
    order: Order,
    inputs: &dyn Inputs,
) -> Result<(Reading, Option<Object>), Problem> {
    let id = &object.owner.id;
    let (recipe, key) =
        (Recipe::new(spec, &id.name), Key::new(DataKind::Secret, &id.location, secret_name(spec, &id.name)));
    let secret = inputs.get(&key).await?;
    let mut issuer = None;
    if let Some(key) = order.sources.first() {
        let (found, for_ca) = (inputs.get(key).await?, recipe.certificate.iter().any(|it| it.holder.is_ca));
        issuer = Some(Issuer::read(key, found.as_ref().map(|it| &it.body), for_ca, inputs.now())?);
    }
    let mut rival_is_gone = false;
    if let Some(Claim::AdoptIfGone(rival)) = secret.as_ref().map(|it| claim(&key, &it.metadata, &order))
        && let Some(kind) = OwnerKind::of_marked(&rival.kind).filter(|kind| kind.dialect().is_none())
    {
        rival_is_gone = matches!(inputs.owner(kind, &rival).await, Ok(None));
    }
    let situation = Situation {
        noted: noted(object, &key, &recipe, secret.is_some())?,
        request: object.header.metadata.annotation(annotations::ROTATE).map(str::to_owned),
        now: inputs.now().round(jiff::Unit::Millisecond).unwrap_or_else(|_| inputs.now()),
        recipe,
        key,
        issuer,
    };
    let metadata = spec.target.iter().find_map(|it| it.metadata.clone()).unwrap_or_default();
    Ok((Reading { situation, order, metadata, given_type: given_type(spec).map(str::to_owned), rival_is_gone }, secret))
}

fn noted(object: &OwnerObject, key: &Key, recipe: &Recipe, exists: bool) -> Result<Option<Record>, Problem> {
    if let Some(record) = Record::read(&object.header.metadata, &object.owner.id)? {
        // After a change of `target.name`, its requests still count, or going back to a name would rotate that Secret.
        let keys = if *record.secret == *key.name { record.keys } else { BTreeSet::new() };
        return Ok(Some(Record { keys, ..record }));
    }
    // `kubectl replace` takes the annotation off. If the Secret has gone too, only status still tells that it was there.
    let status: GeneratedSecretStatus = object.status();
    let drawn = recipe.entries.iter().filter(|it| matches!(it.source, Source::Drawn(_))).map(|it| &it.key);
    let of_ca = recipe.certificate.iter().filter(|it| it.holder.is_ca).flat_map(|it| &it.keys);
    Ok(status.binding.filter(|it| *it.name == *key.name && !exists).map(|_| Record {
        keys: drawn.chain(of_ca).cloned().collect(),
        requests: status.observed_rotate.iter().map(|it| request_id(it)).collect(),
        ..Record::default()
    }))
}

impl Reading {
    pub(super) fn judge(&self, secret: Option<Object>) -> Result<Verdict, Problem> {
        let Self { situation: Situation { key, recipe, .. }, order, .. } = self;
        let (mut held, mut is_adopted) = (Held::default(), false);
        held.body.type_or_signer.clone_from(&recipe.secret_type);
        if let Some(secret) = &secret {
            // Others may read the Secret: an adoption keeps its values, unless the spec has a literal or a certificate for one.
            let others = Others { rival_is_gone: self.rival_is_gone, ..Others::default() };
            is_adopted = right(key, &secret.metadata, order, &others).map_err(without_advice_to_delete)? != Right::Own;
            self.refuse_unfit(secret)?;
            let is_its_work = secret.metadata.annotation(annotations::OWNER_UID) == Some(&order.owner.uid);
            held = Held { body: secret.body.clone(), record: Record::read(&secret.metadata, key)?, is_its_work };
        }
        let draft = decide(&self.situation, held)?;
        let body = with_stand_ins(&draft);
        if secret.as_ref().is_some_and(|it| it.immutable && it.body != body) {
            let message =
                format!("{key} is immutable, and is due to change. Restore it from a manifest without that field");
            return Err(Problem::new(reasons::TARGET_INVALID, message));
        }
        let content = Content::new(DataKind::Secret, self.metadata.clone(), None, body)?;
        let output = Output::new(key.kind, &key.name, Scope::At(key.location.clone()), Some(content));
        let existing = secret.as_ref().map(|it| it.metadata.clone()).unwrap_or_default();
        let mut metadata = marks::wanted(&existing, key, order, Some(&output));
        metadata.annotations.insert(annotations::GENERATED.to_owned(), draft.record.text());
        Ok(Verdict { before: secret, draft, metadata, is_adopted })
    }

    fn refuse_unfit(&self, secret: &Object) -> Result<(), Problem> {
        let (key, held) = (&self.situation.key, &secret.body.type_or_signer);
        if secret.deleting {
            let message = format!("{key} is being deleted, and only a finalizer keeps it. Save its values now");
            return Err(Problem::new(reasons::TARGET_TERMINATING, message));
        }
        let message = format!("{key} has the type {held}, which no update can change. Set spec.target.type to that");
        self.given_type
            .iter()
            .find(|it| *it != held)
            .map_or(Ok(()), |_| Err(Problem::new(reasons::TARGET_CONFLICT, message)))
    }
}

/// The usual remedy for a conflict is to delete the object, which here may be the only place where a password is kept.
fn without_advice_to_delete(mut problem: Problem) -> Problem {
    if let Some((what, _)) =
        problem.message.split_once(". Delete it,").filter(|(_, rest)| rest.contains("adoptExisting"))
    {
        problem.message =
            format!("{what}. To keep its values, set spec.target.adoptExisting. Otherwise set another name");
    }
    problem
}

fn with_stand_ins(draft: &Draft) -> Body {
    let mut body = draft.body.clone();
    for job in &draft.jobs {
        body.binary
            .extend(job.drawn().into_iter().map(|key| (key.to_owned(), making::STAND_IN.into())).chain(job.known()));
    }
    body
}

impl Verdict {
    pub(super) fn is_due(&self) -> bool {
        let is_held = |it: &Object| it.body == self.draft.body && it.metadata == self.metadata;
        !self.draft.jobs.is_empty() || !self.before.as_ref().is_some_and(is_held)
    }

    pub(super) fn making(&self, key: &Key, is_suspended: bool) -> Box<Making> {
        let drawn: BTreeSet<_> = self.draft.jobs.iter().flat_map(Job::drawn).map(str::to_owned).collect();
        let mut making =
            making::of(key, self.before.as_ref(), self.metadata.clone(), with_stand_ins(&self.draft), drawn);
        making.step.is_suspended = is_suspended;
        if self.is_adopted {
            making.step.verb = crate::deliver::rehearsal::Verb::Adopt;
        }
        making
    }
}
