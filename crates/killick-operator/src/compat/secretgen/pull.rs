//! Image-pull placeholders: a user's Secrets that are to hold every registry credential that is offered to their namespace.
//!
//! One has many sources and no owner, so it is not among delivery's placeholders. Each has a task, and its status is an annotation.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use killick_api::kinds::OwnerKind;
use killick_api::{labels, reasons};
use killick_retry::backoff;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::credentials::as_go_writes;
use super::offers::{Merged, Offers, PULL_KEY, PULL_TYPE};
use crate::client::error::ApiError;
use crate::deliver::{marks, write_secret};
use crate::engine::events::{self, Event, Severity, about_object};
use crate::engine::feeds::Finder;
use crate::inputs::live::handles::offer_key;
use crate::model::fingerprint::{Digest, digest};
use crate::model::location::Location;
use crate::model::locked::Locked;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::readiness::Readiness;
use crate::model::resource::Resource;

pub(crate) const REQUEST: &str = "secretgen.carvel.dev/image-pull-secret";
pub(crate) const STATUS: &str = "secretgen.carvel.dev/status";
/// Changes that come within this time are taken together.
const GATHERING: Duration = Duration::from_millis(100);
/// The first few are usually races with a change.
const FAILURES_TO_WARN: u32 = 4;

pub(crate) struct Placeholders {
    offers: Arc<Offers>,
    known: Locked<HashMap<Key, Known>>,
}

struct Known {
    /// The resourceVersion that the watch has last reported.
    versions: watch::Sender<u64>,
    _task: AbortOnDropHandle<Option<()>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
    conditions: [Condition<'a>; 1],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    secret_names: &'a [String],
}

#[derive(Serialize)]
struct Condition<'a> {
    r#type: &'a str,
    status: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

/// What a placeholder's status says. `None` if it is none, or has no status.
pub(crate) fn readiness(key: &Key, metadata: &Metadata) -> Option<Readiness> {
    let status: Value = serde_json::from_str(metadata.annotation(STATUS).filter(|_| asks(key, metadata))?).ok()?;
    Readiness::of(OwnerKind::SecretImport, &status)
}

/// A copy of killick's never is one, or delivery would undo each write.
fn asks(key: &Key, metadata: &Metadata) -> bool {
    key.kind == DataKind::Secret && metadata.annotation(REQUEST).is_some() && marks::owner_of(key, metadata).is_none()
}

impl Placeholders {
    /// `None` under `--namespaces`, where some exports may be out of sight and their credentials would be taken out.
    pub(crate) fn serve(offers: &Arc<Offers>) -> Option<Arc<Self>> {
        offers.term.replica.settings.namespaces.is_empty().then(|| {
            // This asks the watch to list every Secret's metadata, since a placeholder has no label to find it by.
            offers.term.surveys.of(DataKind::Secret).wanted.cancel();
            Arc::new(Self { offers: offers.clone(), known: Locked::default() })
        })
    }
}

impl Finder for Placeholders {
    fn see(&self, key: &Key, object: &Object, exists: bool) {
        self.offers.forget_source(Some(key));
        let (term, mut known) = (&self.offers.term, self.known.lock());
        if !exists || !is_served(&self.offers, key, object) {
            known.remove(key);
        } else if let Some(Known { versions, .. }) = known.get(key) {
            versions.send_replace(object.version);
        } else {
            let (versions, receiver) = watch::channel(object.version);
            let task = term.tasks.spawn(keep(self.offers.clone(), key.clone(), receiver));
            known.insert(key.clone(), Known { versions, _task: AbortOnDropHandle::new(task) });
        }
    }

    fn end_list(&self, kind: DataKind) {
        if kind == DataKind::Secret {
            self.offers.forget_source(None);
        }
    }
}

fn is_served(offers: &Offers, key: &Key, object: &Object) -> bool {
    asks(key, &object.metadata)
        && !object.deleting
        && object.metadata.label(labels::INSTANCE) == offers.term.replica.settings.instance()
}

/// What a task has last found right, so that a change which does not concern it costs no request.
#[derive(Default)]
struct Done {
    version: u64,
    wanted: Digest,
    /// The last failure that an Event has told of.
    told: Option<Problem>,
}

async fn keep(offers: Arc<Offers>, key: Key, mut versions: watch::Receiver<u64>) {
    let (mut changes, namespace) = (offers.changes.subscribe(), offers.term.inputs.offers.subscribe());
    namespace.object(offer_key(&Location::Cluster, key.location.stored()));
    offers.listed.cancelled().await;
    let _ = offers.term.deliverer.availability(key.kind, &key.location).await;
    let (mut done, mut failures) = (Done::default(), 0_u32);
    loop {
        changes.mark_unchanged();
        let version = *versions.borrow_and_update();
        let result = Box::pin(fill(&offers, &key, version, &mut done)).await;
        let pause = result.as_ref().err().map(|error| {
            if failures == FAILURES_TO_WARN {
                tracing::warn!(object = %key, %error, "cannot fill it");
            }
            backoff::delay(failures, Duration::from_millis(250), Duration::from_secs(60))
        });
        failures = if pause.is_some() { failures.saturating_add(1) } else { 0 };
        tokio::select! {
            _ = changes.changed() => {}
            _ = versions.changed() => {}
            () = namespace.wake.notified() => {}
            () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
        }
        tokio::time::sleep(GATHERING).await;
    }
}

async fn fill(offers: &Offers, key: &Key, version: u64, done: &mut Done) -> Result<(), ApiError> {
    let merged = offers.merged(key.location.stored()).await?;
    let wanted = digest(&[status(&merged).as_bytes(), merged.as_ref().map_or(&[], |it| it.json.as_bytes())]);
    if version <= done.version && wanted == done.wanted {
        return Ok(());
    }
    // It shares the budget of its namespace's imports.
    let party = OwnerId::new(OwnerKind::SecretImport, &key.location, &key.name);
    let api = offers.term.inputs.api_for(&party);
    let found: Option<Object> =
        api.get(Resource::new("v1", key.kind.plural()).object(&key.location, &key.name)).await?;
    (done.version, done.wanted) = (0, wanted);
    let Some(secret) = found.filter(|it| is_served(offers, key, it)) else {
        done.version = version;
        return Ok(());
    };
    let relies_on = merged.as_ref().ok().and_then(|it| it.relies_on.clone());
    let (metadata, body) = filled(&secret, merged);
    if (metadata == secret.metadata && body == secret.body) || !offers.are_possible().await? {
        done.version = secret.version;
        return Ok(());
    }
    if let Some(seen) = relies_on {
        // The watch may lag, and new credentials must not go to a namespace that has stopped matching.
        let live: Option<Value> =
            api.get(Resource::NAMESPACES.object(&Location::Cluster, key.location.stored())).await?;
        let live = live.unwrap_or_default();
        if ["labels", "annotations"].iter().any(|field| live["metadata"][field] != seen["metadata"][field]) {
            return Err(ApiError::unanswered("its Namespace has just changed"));
        }
    }
    match write_secret(&api, &party, key, Some(&secret), &metadata, &body).await {
        Ok(stored) => {
            events::log(key, Severity::Normal, reasons::DELIVERED, metadata.annotation(STATUS).unwrap_or_default());
            (done.version, done.told) = (stored.version, None);
            Ok(())
        }
        Err(problem) => {
            if problem.reason != reasons::DELIVERING && done.told.replace(problem.clone()).as_ref() != Some(&problem) {
                let (subject, Problem { reason, message }) = (about_object(key, &secret.uid), &problem);
                events::log(key, Severity::Warning, reason, message);
                let _ =
                    Event::new(&offers.term.replica, &subject, Severity::Warning, reason, message).create(&api).await;
            }
            Err(ApiError::unanswered(problem.message))
        }
    }
}

/// After a failure, it keeps its data.
fn filled(secret: &Object, merged: Result<Merged, String>) -> (Metadata, Body) {
    let (mut metadata, mut body) = (secret.metadata.clone(), secret.body.clone());
    let data = |merged: &Merged| [(PULL_KEY.to_owned(), merged.json.clone().into())].into();
    let merged = match merged {
        _ if body.type_or_signer != PULL_TYPE => {
            Err("Expected secret to have type=corev1.SecretTypeDockerConfigJson, but did not".into())
        }
        Ok(merged) if secret.immutable && data(&merged) != body.binary => Err("The Secret is immutable".into()),
        merged => merged,
    };
    if let Ok(merged) = &merged {
        body.binary = data(merged);
    }
    metadata.annotations.insert(STATUS.to_owned(), status(&merged));
    (metadata, body)
}

fn status(merged: &Result<Merged, String>) -> String {
    let (row, message) = (OwnerKind::SecretImport.row(), merged.as_ref().err().map(String::as_str));
    let r#type = row.failed_condition.filter(|_| merged.is_err()).unwrap_or(row.ready_condition);
    let secret_names = merged.as_ref().map_or(&[][..], |it| &it.sources);
    as_go_writes(&Status { conditions: [Condition { r#type, status: "True", message }], secret_names })
}
