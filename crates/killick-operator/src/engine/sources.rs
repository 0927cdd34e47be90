//! Finds the annotated sources in the watches on Secrets and ConfigMaps, and keeps one task for each.
//!
//! A source that is deleted, or loses its annotations, keeps its task while any copy names it. That is how the removal limit
//! and its approval apply to those copies.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use killick_api::annotations::APPROVE_REMOVAL;
use killick_api::kinds::OwnerKind;
use killick_api::labels;
use serde_json::value::to_raw_value;
use tokio_util::sync::CancellationToken;

use super::controller::Entry;
use super::feeds::Finder;
use super::roster::Roster;
use super::source_status::{self, SourceStatus};
use super::term::Term;
use crate::deliver::{List, marks};
use crate::model::location::Location;
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::request::{Request, pushed_from};

pub(crate) struct Sources {
    term: Arc<Term>,
    rosters: Vec<Roster>,
    known: HashMap<OwnerId, Known>,
    /// Those of `known` that have no source.
    absent: HashSet<OwnerId>,
    /// False until the first lists have ended. No task may start before its stored status is known.
    has_started: bool,
}

struct Known {
    kind: OwnerKind,
    /// Set while the object exists and has the annotations, for this instance.
    source: Option<Object>,
    stored: Option<SourceStatus>,
    /// The resourceVersion at which the stored status last changed or went.
    version: u64,
    /// Whether the list that is under way has had the source.
    has_listed_source: bool,
    has_listed_status: bool,
}

/// `None` if there is no entry.
pub(crate) fn serve(
    term: &Arc<Term>,
    entries: Vec<Entry>,
    namespaces_listed: CancellationToken,
) -> Option<Arc<Locked<Sources>>> {
    let watched = entries.first()?.watches;
    let rosters = entries.into_iter().map(|entry| Roster::new(term, Arc::new(entry))).collect();
    let (known, absent) = Default::default();
    let sources = Arc::new(Locked::new(Sources { term: term.clone(), rosters, known, absent, has_started: false }));
    watched.iter().for_each(|kind| term.surveys.of(*kind).wanted.cancel());
    let (awaited, shared, tasks, term) =
        (term.deliverer.await_list(List::Owners), sources.clone(), &term.tasks, term.clone());
    tasks.spawn(async move {
        namespaces_listed.cancelled().await;
        for kind in watched {
            let _ = term.deliverer.availability(*kind, &Location::Cluster).await;
        }
        shared.lock().start();
        drop(awaited);
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let (home, names) = (Location::within(&term.replica.namespace), shared.lock().retire());
            for name in names {
                // After a failure it is still known, and so is tried again.
                let _ = source_status::delete(&term.replica.api, &home, &name).await;
            }
        }
    });
    Some(sources)
}

impl Finder for Locked<Sources> {
    fn begin_list(&self, kind: DataKind) {
        self.lock().begin_list(kind);
    }

    fn see(&self, key: &Key, object: &Object, exists: bool) {
        self.lock().see(key, object, exists);
    }

    fn end_list(&self, kind: DataKind) {
        self.lock().end_list(kind);
    }
}

impl Sources {
    fn see(&mut self, key: &Key, object: &Object, exists: bool) {
        let term = self.term.clone();
        let (settings, metadata) = (&term.replica.settings, &object.metadata);
        for kind in
            self.rosters.iter().map(Roster::kind).filter(|kind| kind.row().name == key.kind.name()).collect::<Vec<_>>()
        {
            let is_annotated =
                kind.dialect().iter().flat_map(|it| it.of_sources()).any(|it| metadata.annotation(it).is_some());
            let is_source = exists && is_annotated && metadata.label(labels::INSTANCE) == settings.instance();
            let id = OwnerId::new(kind, &key.location, &key.name);
            if is_source || self.known.contains_key(&id) {
                let source = is_source.then(|| OwnerObject::of_source(kind, object.clone(), None).header);
                self.edit(kind, &id, |known| (known.source, known.has_listed_source) = (source, true));
            }
            let named = [
                marks::owner_of(key, metadata),
                pushed_from(key, metadata),
                Request::of(key, metadata).and_then(|it| it.owner),
            ];
            for other in named.into_iter().flatten().filter(|other| other.kind == id.kind) {
                if !self.known.contains_key(&other) && self.is_named(kind, &other) {
                    self.edit(kind, &other, |_| {});
                }
            }
        }
        let is_at_home = key.kind == DataKind::ConfigMap && key.location.stored() == term.replica.namespace;
        if let Some(stored) = is_at_home.then(|| SourceStatus::of(object, settings.instance())).flatten() {
            self.edit(stored.kind, &stored.owner.clone(), |known| {
                (known.stored, known.version, known.has_listed_status) =
                    (exists.then_some(stored), object.version, true);
            });
        }
    }

    fn begin_list(&mut self, kind: DataKind) {
        for known in self.known.values_mut() {
            known.has_listed_source &= known.kind.row().name != kind.name();
            known.has_listed_status &= kind != DataKind::ConfigMap;
        }
    }

    /// Forgets the sources and stored statuses that the list has not had.
    fn end_list(&mut self, kind: DataKind) {
        let lost = |it: &Known| {
            [
                it.kind.row().name == kind.name() && !it.has_listed_source,
                kind == DataKind::ConfigMap && !it.has_listed_status,
            ]
        };
        for (id, kind, [source, stored]) in
            self.known.iter().map(|(id, it)| (id.clone(), it.kind, lost(it))).collect::<Vec<_>>()
        {
            self.edit(kind, &id, |known| {
                known.source.take_if(|_| source);
                known.stored.take_if(|_| stored);
            });
        }
    }

    /// With `--allow-all`, replicator's source needs no annotation, so a request is enough to make it one.
    fn is_named(&self, kind: OwnerKind, id: &OwnerId) -> bool {
        let needs_no_annotation = self.term.replica.settings.options.annotated.allow_all
            && kind.dialect() == Some(killick_api::dialect::Dialect::Replicator);
        self.term.deliverer.is_named(id, needs_no_annotation)
    }

    fn edit(&mut self, kind: OwnerKind, id: &OwnerId, change: impl FnOnce(&mut Known)) {
        let new = || Known {
            kind,
            source: None,
            stored: None,
            version: 0,
            has_listed_source: false,
            has_listed_status: false,
        };
        let known = self.known.entry(id.clone()).or_insert_with(new);
        change(known);
        if known.source.is_some() {
            self.absent.remove(id)
        } else {
            self.absent.insert(id.clone())
        };
        let object = known.object(id, self.term.replica.settings.instance());
        if let Some(roster) = self.rosters.iter_mut().find(|it| it.kind() == kind).filter(|_| self.has_started) {
            roster.update(Arc::new(object));
        }
    }

    fn start(&mut self) {
        self.has_started = true;
        for (id, kind) in self.known.iter().map(|(id, it)| (id.clone(), it.kind)).collect::<Vec<_>>() {
            self.edit(kind, &id, |_| {});
        }
    }

    /// Ends the tasks of the sources that are gone and that nothing names. Returns the names of their stored statuses.
    fn retire(&mut self) -> Vec<String> {
        let (term, mut names) = (self.term.clone(), Vec::new());
        let instance = term.replica.settings.instance();
        for id in self.absent.clone() {
            let Some(known) = self.known.get(&id).filter(|it| !self.is_named(it.kind, &id)) else { continue };
            // The status of a kind that is switched off stays, as its copies do.
            let roster = self.rosters.iter_mut().find(|it| it.kind() == known.kind);
            let deletes = roster.is_some() && known.stored.is_some();
            roster.into_iter().for_each(|roster| roster.remove(&known.object(&id, instance)));
            if deletes {
                names.push(source_status::name(&id, instance));
            } else {
                self.known.remove(&id);
                self.absent.remove(&id);
            }
        }
        names
    }
}

impl Known {
    fn object(&self, id: &OwnerId, instance: Option<&str>) -> OwnerObject {
        let blank = || Object { location: id.location.clone(), name: id.name.clone(), ..Object::default() };
        let mut header = Object { version: self.version, ..self.source.clone().unwrap_or_else(blank) };
        header.metadata.labels.extend(instance.map(|name| (labels::INSTANCE.to_owned(), name.to_owned())));
        let approval = self.stored.as_ref().and_then(|it| it.approval(header.metadata.annotation(APPROVE_REMOVAL)));
        let approval = approval.map(|token| (APPROVE_REMOVAL.to_owned(), token.to_owned()));
        header.metadata.annotations.extend(approval);
        OwnerObject::of_source(self.kind, header, self.stored.as_ref().and_then(|it| to_raw_value(&it.status).ok()))
    }
}
