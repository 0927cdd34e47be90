//! Watches a kind, and keeps one task for each of its objects.

use std::collections::HashMap;
use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::controller::Entry;
use super::task;
use super::term::Term;
use crate::client::query::Query;
use crate::client::watch::{Detail, Event, Watch};
use crate::deliver::{AwaitedList, Departure, List, marks};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

/// Serves the kind for the rest of the term. If `after` is given, the watch starts only once that token is cancelled.
pub(crate) fn serve(term: &Arc<Term>, entry: Entry, after: Option<CancellationToken>) {
    let (entry, settings) = (Arc::new(entry), &term.replica.settings);
    for extent in settings.extents() {
        let path = Resource::of(entry.kind).collection(&extent);
        let health = term.replica.health.of_watch(&path);
        let ours = Query::labels(&marks::instance_selector(settings.instance()));
        let mut watch = Watch::new(path, ours, Detail::Whole).absent_in(&extent);
        if entry.kind.is_native() {
            watch =
                watch.warn_if_unserved("its CRD is not installed, so the kind is not served. `killick crds` prints it");
        }
        let awaited = Some(term.deliverer.await_list(List::Owners));
        let mut roster = Roster { awaited, ..Roster::new(term, entry.clone()) };
        let (api, after) = (term.replica.api.clone(), after.clone());
        term.tasks.spawn(async move {
            if let Some(after) = after {
                after.cancelled().await;
            }
            watch.run(&api, &health, &mut |event| roster.take(event)).await;
        });
    }
}

pub(super) struct Roster {
    term: Arc<Term>,
    entry: Arc<Entry>,
    members: HashMap<OwnerId, Member>,
    awaited: Option<AwaitedList>,
}

struct Member {
    versions: watch::Sender<Arc<OwnerObject>>,
    /// `None` once the object is being deleted.
    task: Option<AbortOnDropHandle<Option<()>>>,
    keeps_copies: bool,
    is_listed: bool,
}

impl Roster {
    pub(super) fn new(term: &Arc<Term>, entry: Arc<Entry>) -> Self {
        Self { term: term.clone(), entry, members: HashMap::new(), awaited: None }
    }

    pub(super) fn kind(&self) -> OwnerKind {
        self.entry.kind
    }

    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Listing => self.members.values_mut().for_each(|member| member.is_listed = false),
            Event::Complete => {
                for (id, member) in self.members.extract_if(|_, member| !member.is_listed) {
                    let departure = if member.keeps_copies { Departure::Orphaning } else { Departure::Missed };
                    self.term.deliverer.depart(&id, departure);
                }
                self.awaited = None;
            }
            Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                match OwnerObject::parse(self.entry.kind, json) {
                    Ok(object) if matches!(event, Event::Deleted(_)) => self.remove(&object),
                    Ok(object) => self.update(Arc::new(object)),
                    Err(_) => {
                        tracing::warn!(kind = self.entry.kind.row().name, "passed over an object with bad metadata");
                    }
                }
            }
        }
    }

    pub(super) fn update(&mut self, object: Arc<OwnerObject>) {
        let Self { term, entry, members, .. } = self;
        let id = &object.owner.id;
        if members.get(id).is_some_and(|member| member.versions.borrow().owner.uid != object.owner.uid) {
            members.remove(id);
        }
        let member = members.entry(id.clone()).or_insert_with(|| Member {
            versions: watch::Sender::new(object.clone()),
            task: None,
            keeps_copies: false,
            is_listed: true,
        });
        member.is_listed = true;
        member.versions.send_replace(object.clone());
        if object.header.deleting {
            member.task = None;
            member.keeps_copies |= keeps_copies(&object);
            term.deliverer.depart(id, if member.keeps_copies { Departure::Orphaning } else { Departure::Deleting });
            term.deliverer.vouch(&object.owner);
        } else if member.task.is_none() {
            let ticket = term.deliverer.arrive(id);
            let task = task::run(term.clone(), entry.clone(), ticket, member.versions.subscribe());
            member.task =
                Some(AbortOnDropHandle::new(term.tasks.spawn(task.instrument(tracing::debug_span!("owner", %id)))));
        }
        if let Some(on_version) = entry.on_version {
            on_version(term, &object, member.keeps_copies);
        }
    }

    pub(super) fn remove(&mut self, object: &OwnerObject) {
        let id = &object.owner.id;
        let keeps = self.members.remove(id).is_some_and(|member| member.keeps_copies) || keeps_copies(object);
        self.term.deliverer.depart(id, if keeps { Departure::Orphaning } else { Departure::Seen });
    }
}

/// Whether the copies outlive this owner: it is being deleted with `--cascade=orphan`, or has `deletionPolicy: Retain`.
/// The copies' marks cannot be relied on for the policy, which may have been set just before the deletion.
fn keeps_copies(object: &OwnerObject) -> bool {
    (object.header.deleting && object.header.metadata.finalizers.iter().any(|finalizer| finalizer == "orphan"))
        || object.field::<Value>("spec").is_ok_and(|spec| spec["target"]["deletionPolicy"] == "Retain")
}
