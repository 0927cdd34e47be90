//! The requests that carry out the tracker's work.

use std::collections::BTreeMap;

use http::Method;
use killick_api::reasons;
use serde_json::{Value, json};

use super::reader::Reader;
use super::seen::own_cause;
use super::sources::Found;
use super::work::{Action, Halt, Outcome, Write, mark};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, METADATA_LIST, Request};
use crate::engine::events::{Event, Severity, about_owner, about_workload, log};
use crate::engine::term::Term;
use crate::model::json::version;
use crate::model::object::{DataKind, Key, Object, Strings};
use crate::model::party::Party;
use crate::model::workload::WorkloadId;

/// How many objects or workloads an Event names.
const NAMED: usize = 5;

pub(super) async fn read(term: &Term, reader: &Reader, key: &Key) -> Result<Found, ApiError> {
    // The cluster does not have the kind, or the namespace has gone with the operator's Role.
    let Ok(resource) = term.deliverer.availability(key.kind, &key.location).await else { return Ok(Found::Absent) };
    let api = term.inputs.api_of(Party::Namespace(key.location.stored().into()));
    if !key.name.is_empty() {
        let object: Option<Object> = api.get(resource.object(&key.location, &key.name)).await?;
        let Some(mut seen) = object.map(|object| reader.seen(key, &object)) else { return Ok(Found::Absent) };
        // With a forged mark, a tenant's workloads could take the places of an owner that sends them nothing.
        if term.deliverer.disowns(&seen.cause, key) {
            seen.cause = own_cause(key);
        }
        return Ok(Found::Object(seen));
    }
    let mut names = BTreeMap::new();
    let mut each = |item: &[u8]| {
        let labels =
            |it: Object| if key.kind == DataKind::ClusterTrustBundle { it.metadata.labels } else { Strings::new() };
        names.extend(requests::parse::<Object>(item).map(|object| (object.name.as_str().into(), labels(object))));
    };
    api.list(&resource.collection(&key.location.extent()), &Query::default(), METADATA_LIST, 500, &mut each).await?;
    Ok(Found::List(names))
}

pub(super) async fn write(term: &Term, reader: &Reader, write: &Write) -> Outcome {
    match send(term, reader, write).await {
        Ok(Some(manifest)) => Outcome::Stored(manifest),
        Ok(None) => Outcome::Outrun,
        Err(error) if error.is_race() || error.code == 404 => Outcome::Outrun,
        Err(error) if matches!(error.code, 0 | 429 | 502..) => Outcome::Unknown,
        Err(error) => Outcome::Refused(error.message),
    }
}

/// `None` if the workload is known to have changed.
async fn send(term: &Term, reader: &Reader, write: &Write) -> Result<Option<Value>, ApiError> {
    let (api, id) = (term.inputs.api_of(Party::Namespace(write.id.namespace.clone())), &write.id);
    let mark = match (&write.action, reader.drop_in.as_ref().filter(|_| write.is_drop_in)) {
        (Action::Restart(_, now), None) => mark(*now),
        (Action::Restart(changes, now), Some(drop_in)) => {
            // Its mark depends on the containers, which are too large to keep for every workload.
            let manifest = api.get(id.path()).await?.filter(|manifest| version(manifest) == write.version);
            let Some(manifest) = manifest else { return Ok(None) };
            drop_in.restart(id, &manifest, changes, &write.record.1, *now)
        }
        (Action::Resume, Some(drop_in)) => drop_in.resume(),
        (Action::Record, _) | (Action::Resume, None) => json!({}),
    };
    let request = Request::new(Method::PATCH, Query::default().with("fieldManager", "killick").on(&id.path()));
    api.send(&request.body("application/merge-patch+json", write.patch(mark).to_string())).await.map(Some)
}

/// Records a write that has been stored, if it was a restart.
pub(super) async fn announce(term: &Term, write: &Write) {
    let Action::Restart(changes, _) = &write.action else { return };
    let names = first_few(changes.iter().map(|it| format!("{} {}", it.key.kind.name(), it.key.name)));
    let reason = if write.is_drop_in { reasons::RELOADED } else { reasons::RESTARTED };
    term.replica.metrics.count_change(reason);
    tell(term, &write.id, &write.uid, Severity::Normal, reason, &format!("Restarted for a change to {names}")).await;
}

pub(super) async fn tell(term: &Term, id: &WorkloadId, uid: &str, severity: Severity, reason: &str, note: &str) {
    log(id, severity, reason, note);
    let event = Event::new(&term.replica, &about_workload(id, uid), severity, reason, note);
    let _ = event.create(&term.inputs.api_of(Party::Namespace(id.namespace.clone()))).await;
}

/// Tells the owner whose change it is. One that only a forged mark names hears nothing.
pub(super) async fn tell_owner(term: &Term, Halt { cause, key, waiting, failed }: &Halt) {
    let Some(uid) = term.deliverer.uid_if_it_delivers(cause, key) else { return };
    // A sender may not know what runs in the namespaces that it sends to.
    let failed = failed.iter().filter(|id| cause.can_own_at(&id.location())).map(ToString::to_string);
    let named = Some(first_few(failed)).filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
    let note = format!("{waiting} more to restart, but the rollouts that its change began have failed{named}");
    let event =
        Event::new(&term.replica, &about_owner(cause, &uid), Severity::Warning, reasons::RESTARTS_HALTED, &note);
    let _ = event.create(&term.inputs.api_for(cause)).await;
}

fn first_few(mut names: impl Iterator<Item = String>) -> String {
    names.by_ref().take(NAMED).collect::<Vec<_>>().join(", ") + if names.next().is_some() { " and more" } else { "" }
}
