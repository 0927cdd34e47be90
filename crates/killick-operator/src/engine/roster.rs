//! Watches a kind, and keeps one task for each of its objects.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::context::Context;
use super::controller::Entry;
use super::task;
use crate::client::query::Query;
use crate::client::watch::{Detail, Event, Watch};
use crate::deliver::{Departure, marks};
use crate::model::owner::OwnerId;
use crate::model::served::Served;

/// Serves the kind for the rest of the term, starting once `after` is cancelled.
pub(crate) fn serve(context: &Arc<Context>, entry: Entry, after: Option<CancellationToken>) {
    let (entry, settings) = (Arc::new(entry), &context.replica.settings);
    for scope in settings.scopes() {
        let path = entry.kind.resource().collection(&scope);
        let pulse = context.replica.health.pulse(&path);
        let ours = Query::labels(&marks::instance_selector(settings.instance.as_deref()));
        // Another tool's CRD need not be there, and a namespace takes its Role with it when it is deleted.
        let absent_on: &[u16] = match (entry.kind.is_native(), scope.is_empty()) {
            (true, true) => &[],
            (true, false) => &[403],
            (false, true) => &[404],
            (false, false) => &[403, 404],
        };
        let watch = Watch::new(path, ours, Detail::Whole).absent_on(absent_on);
        let mut roster = Roster { context: context.clone(), entry: entry.clone(), members: HashMap::new() };
        let (server, after) = (context.replica.server.clone(), after.clone());
        context.spawn(async move {
            if let Some(after) = after {
                after.cancelled().await;
            }
            watch.run(&server, &pulse, &mut |event| roster.take(event)).await;
        });
    }
}

struct Roster {
    context: Arc<Context>,
    entry: Arc<Entry>,
    members: HashMap<OwnerId, Member>,
}

struct Member {
    versions: watch::Sender<Arc<Served>>,
    /// `None` once the object is being deleted.
    task: Option<AbortOnDropHandle<Option<()>>>,
    keeps_copies: bool,
    is_listed: bool,
}

impl Roster {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Listing => self.members.values_mut().for_each(|member| member.is_listed = false),
            Event::Complete => {
                for (id, member) in self.members.extract_if(|_, member| !member.is_listed) {
                    let departure = if member.keeps_copies { Departure::Orphaning } else { Departure::Missed };
                    self.context.deliverer.depart(&id, departure);
                }
            }
            Event::Listed(json) | Event::Changed(json) | Event::Deleted(json) => {
                match Served::parse(self.entry.kind, json) {
                    Ok(object) if matches!(event, Event::Deleted(_)) => self.remove(&object),
                    Ok(object) => self.update(Arc::new(object)),
                    Err(_) => tracing::warn!(kind = self.entry.kind.kind, "passed over an object with bad metadata"),
                }
            }
        }
    }

    fn update(&mut self, object: Arc<Served>) {
        let Self { context, entry, members } = self;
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
        if object.metadata.deleting {
            member.task = None;
            member.keeps_copies |= keeps_copies(&object);
            context.deliverer.depart(id, if member.keeps_copies { Departure::Orphaning } else { Departure::Deleting });
        } else if member.task.is_none() {
            let ticket = context.deliverer.arrive(id);
            let task = task::run(context.clone(), (entry.controller)(), ticket, member.versions.subscribe());
            member.task = Some(AbortOnDropHandle::new(context.spawn(task)));
        }
        if let Some(tidy) = entry.tidy {
            tidy(context, &object);
        }
    }

    fn remove(&mut self, object: &Served) {
        let id = &object.owner.id;
        let keeps = self.members.remove(id).is_some_and(|member| member.keeps_copies) || keeps_copies(object);
        self.context.deliverer.depart(id, if keeps { Departure::Orphaning } else { Departure::Seen });
    }
}

/// The policy is asked too, since it may have been set only a moment ago, and not have reached the copies.
fn keeps_copies(object: &Served) -> bool {
    (object.metadata.deleting && object.metadata.marks.finalizers.iter().any(|finalizer| finalizer == "orphan"))
        || object.field::<Value>("spec").is_ok_and(|spec| spec["target"]["deletionPolicy"] == "Retain")
}
