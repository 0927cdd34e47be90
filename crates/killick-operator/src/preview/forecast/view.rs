//! The inputs of one plan: the layer, and the cluster beneath it.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::Value;

use super::accounts::Accounts;
use super::layer::{Id, Layer, Read};
use super::snapshot::Snapshot;
use crate::client::error::ApiError;
use crate::deliver::marks;
use crate::inputs::failure::Failure;
use crate::inputs::files::Files;
use crate::inputs::live::discovery::Discovery;
use crate::inputs::live::place::{Place, no_token};
use crate::inputs::lookup::{Lookup, Matches, core_kind};
use crate::inputs::{Inputs, Search, live};
use crate::model::location::Location;
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// By `apiVersion`.
pub(super) type Discoveries = Locked<HashMap<String, Arc<Discovery>>>;

pub(super) struct View<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) accounts: &'a Accounts,
    pub(super) discoveries: &'a Discoveries,
    pub(super) layer: &'a Layer,
    /// The layer's objects.
    pub(super) files: &'a Files,
    pub(super) trace: Locked<Trace>,
}

/// What a plan has read.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) reads: Vec<Read>,
    /// What the caller could not read.
    pub(super) unread: Vec<String>,
}

impl View<'_> {
    fn unread(&self, what: &dyn std::fmt::Display, error: &ApiError) -> Problem {
        let why = if error.code == 403 { "you may not read it" } else { &error.message };
        self.trace.lock().unread.push(format!("{what}: {why}"));
        live::unreadable(what, error)
    }

    /// An object of any kind. `what` names it in a message.
    async fn manifest(&self, id: Id, path: String, what: String) -> Result<Option<Value>, Problem> {
        self.trace.lock().reads.push(id.clone().into());
        if self.layer.hides(&id) {
            return Ok(self.layer.objects.get(&id).cloned().flatten());
        }
        self.snapshot.access.api.get(path).await.map_err(|error| self.unread(&what, &error))
    }

    async fn find_live(&self, lookup: &Lookup) -> Result<Matches, Box<Failure>> {
        let (access, home) = (&self.snapshot.access, lookup.owner.location.stored());
        let discovery = self.discoveries.lock().entry(lookup.input.ref_.api_version.clone()).or_default().clone();
        let place = Place::of(lookup, &access.api, &discovery).await?;
        let namespace = place.as_ref().map_or(&*lookup.namespace, |place| place.location.stored());
        let id = Id::new(&lookup.input.ref_.api_version, &lookup.input.ref_.kind, namespace, "");
        let read = Read { name: lookup.name.clone(), ..id.into() };
        self.trace.lock().reads.push(read.clone());
        let Some(mut place) = place else { return Ok(Matches { unknown_kind: true, ..Matches::default() }) };
        if self.layer.deletes_namespace(place.location.stored()) {
            return Ok(Matches::default());
        }
        place.hidden.extend(self.layer.covered_by(&read).map(|(id, _)| id.name.clone()));
        // The server's message could quote a name that was computed from a Secret.
        let unread = |why: String| {
            self.trace.lock().unread.push(format!("{}: {why}", place.describe()));
            lookup.fails(reasons::NOT_CHECKED, why)
        };
        if let Some(name) = &lookup.account {
            let refusal = match self.accounts.session(access, home, name).await {
                Ok(api) => match place.read(&api, &[], DataKind::Secret).await {
                    Ok(matches) => return Ok(matches),
                    Err(error) if error.code == 403 => place.refused(&error, core_kind(&lookup.input.ref_).is_some()),
                    Err(error) => return Err(unread(format!("the API server answered {}", error.code))),
                },
                Err(error) if error.code == 404 => no_token(lookup, &error),
                Err(_) => {
                    return Err(unread(format!("you may neither impersonate ServiceAccount {name} nor get its token")));
                }
            };
            // The files may well grant what it lacks. The caller's own rights stand in for that.
            if !self.layer.changes_rights {
                return Err(refusal);
            }
        }
        let found = place.read(&access.api, &[], DataKind::Secret).await;
        found.map_err(|error| {
            unread(if error.code == 403 {
                "you may not read it".into()
            } else {
                format!("the API server answered {}", error.code)
            })
        })
    }
}

impl Inputs for View<'_> {
    fn now(&self) -> Timestamp {
        self.files.now()
    }

    fn get<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, Result<Option<Object>, Problem>> {
        Box::pin(async move {
            let id = Id::of(key);
            self.trace.lock().reads.push(id.clone().into());
            if self.layer.hides(&id) {
                return self.files.object(key);
            }
            self.snapshot.availability(key.kind).await.map_err(|error| self.unread(key, &error))??;
            let found = self.snapshot.get(key).await.map_err(|error| self.unread(key, &error))?;
            Ok(found.map(|it| it.object(key)))
        })
    }

    fn list<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Result<Vec<Object>, Problem>> {
        Box::pin(async move {
            let (kind, location, query) = (search.kind, search.location, search.query()?);
            self.trace.lock().reads.push(Read { name: None, ..Id::of(&Key::new(kind, location, "")).into() });
            let what = format!("{} {}", kind.name(), location.qualify("*"));
            let resource = self.snapshot.availability(kind).await.map_err(|error| self.unread(&what, &error))??;
            let listed = live::list(&self.snapshot.access.api, &resource.collection(&location.extent()), &query).await;
            let mut objects = listed.map_err(|error| self.unread(&what, &error))?;
            for object in &objects {
                self.snapshot.keep_object(kind, object.clone());
            }
            objects.retain(|object| !self.layer.hides(&Id::of(&object.key(kind))));
            objects.extend(self.files.list(search).await?);
            objects.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(objects)
        })
    }

    fn owner<'a>(&'a self, kind: OwnerKind, owner: &'a OwnerId) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        let id = Id::new(kind.row().api_version, kind.row().name, owner.location.stored(), &owner.name);
        Box::pin(self.manifest(id, Resource::of(kind).object(&owner.location, &owner.name), owner.to_string()))
    }

    fn namespace<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        let path = Resource::NAMESPACES.object(&Location::Cluster, name);
        Box::pin(self.manifest(Id::new("v1", "Namespace", "", name), path, format!("Namespace {name}")))
    }

    fn copies<'a>(&'a self, owner: &'a OwnerId, kind: DataKind) -> BoxFuture<'a, Vec<Key>> {
        let mut keys = Vec::new();
        self.snapshot.for_each(|key, object| {
            let is_its = key.kind == kind && marks::owner_of(key, object.metadata()).as_ref() == Some(owner);
            keys.extend(is_its.then(|| key.clone()));
        });
        Box::pin(async { keys })
    }

    fn is_cluster_scoped<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Result<bool, Problem>> {
        Box::pin(live::is_cluster_scoped(&self.snapshot.access.api, api_version, kind))
    }

    fn find<'a>(&'a self, lookup: &'a Lookup) -> BoxFuture<'a, Result<Matches, Box<Failure>>> {
        Box::pin(async move {
            let live = self.find_live(lookup).await?;
            // Delivery must be judged on this version too. Otherwise `wait` could find an input old, then find it
            // current, and so take what was made from it for current.
            match (core_kind(&lookup.input.ref_), &live.kept[..], &lookup.name) {
                (Some(kind), all @ [_, ..], _) => {
                    all.iter().for_each(|it| self.snapshot.keep(kind, it.get().as_bytes()));
                }
                (Some(kind), [], Some(name)) if !lookup.is_search() => {
                    let key = Key::within(kind, &lookup.namespace, name);
                    if !self.layer.hides(&Id::of(&key)) {
                        self.snapshot.keep_absence(&key);
                    }
                }
                _ => {}
            }
            let over = self.files.find(lookup).await?;
            let (count, kept) = (live.count + over.count, live.kept.into_iter().chain(over.kept).collect());
            Ok(Matches {
                count,
                kept,
                size: live.size + over.size,
                unknown_kind: live.unknown_kind && count == 0,
                ..live
            })
        })
    }
}
