//! Inputs from the cluster.

pub(crate) mod account;
pub(crate) mod discovery;
mod find;
pub(crate) mod handles;
pub(crate) mod place;
mod watch_budget;
mod watcher;

use std::any::Any;
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::Value;

use self::find::{Holdings, Reader};
use self::handles::{Handles, offer_key};
use super::failure::Failure;
use super::lookup::{Lookup, Matches};
use super::triggers::Subscription;
use super::{Inputs, Search};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, JSON};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// Reads the cluster for one owner's plans, and subscribes to what they read.
pub(crate) struct LiveInputs {
    handles: Arc<Handles>,
    api: Arc<ApiClient>,
    /// Wakes the owner when the operator's own watches see a change to something that it read.
    pub(crate) subscription: Subscription,
    /// The same for [`Handles::offers`].
    offers: Subscription,
    holdings: Holdings,
}

impl LiveInputs {
    pub(crate) fn new(handles: &Arc<Handles>, owner: &OwnerId) -> Self {
        let (subscription, mut offers) = (handles.triggers.subscribe(), handles.offers.subscribe());
        offers.wake = subscription.wake.clone();
        Self {
            handles: handles.clone(),
            api: handles.api_for(owner),
            subscription,
            offers,
            holdings: Holdings::default(),
        }
    }

    /// Unsubscribes from what the last plan read. Keep the result until the next plan has ended: it keeps the last
    /// plan's ServiceAccount tokens and watches alive, so the next plan reuses them and requests no new ones.
    pub(crate) fn forget(&self) -> impl Any + Send {
        self.subscription.clear();
        self.offers.clear();
        std::mem::take(&mut *self.holdings.lock())
    }
}

impl Inputs for LiveInputs {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn get<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, Result<Option<Object>, Problem>> {
        Box::pin(async move {
            if !self.handles.watched.iter().any(|extent| extent.covers(&key.location)) {
                return Err(Problem::new(
                    reasons::SOURCE_UNREADABLE,
                    format!("{key} is outside this operator's --namespaces"),
                ));
            }
            // Subscribe after the wait: the end of the first list wakes all subscribers, and this one has missed
            // nothing.
            let resource = self.handles.deliverer.availability(key.kind, &key.location).await;
            self.subscription.object(key.clone());
            let path = resource?.object(&key.location, &key.name);
            self.api.get(path).await.map_err(|error| unreadable(key, &error))
        })
    }

    fn list<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Result<Vec<Object>, Problem>> {
        Box::pin(async move {
            let (&Search { kind, location, selector, .. }, query) = (search, search.query()?);
            let resource = self.handles.deliverer.availability(kind, location).await;
            let listing = async {
                let path = resource?.collection(&location.extent());
                let items = list(&self.api, &path, &query).await.map_err(|error| unreadable(&path, &error))?;
                let names = items.iter().map(|item| item.name.clone()).collect();
                Ok((items, names))
            };
            self.subscription.selection(kind, location, selector, listing).await
        })
    }

    fn owner<'a>(&'a self, kind: OwnerKind, id: &'a OwnerId) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        self.offers.object(offer_key(&id.location, &id.name));
        let path = Resource::of(kind).object(&id.location, &id.name);
        Box::pin(async move { self.api.get(path).await.map_err(|error| unreadable(id, &error)) })
    }

    fn namespace<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        self.offers.object(offer_key(&Location::Cluster, name));
        let path = Resource::NAMESPACES.object(&Location::Cluster, name);
        Box::pin(
            async move { self.api.get(path).await.map_err(|error| unreadable(&format!("Namespace {name}"), &error)) },
        )
    }

    fn copies<'a>(&'a self, owner: &'a OwnerId, kind: DataKind) -> BoxFuture<'a, Vec<Key>> {
        Box::pin(async move {
            let _ = self.handles.deliverer.availability(kind, &Location::Cluster).await;
            self.handles.deliverer.copies_of(owner).into_iter().filter(|key| key.kind == kind).collect()
        })
    }

    fn is_cluster_scoped<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Result<bool, Problem>> {
        Box::pin(is_cluster_scoped(&self.api, api_version, kind))
    }

    fn find<'a>(&'a self, lookup: &'a Lookup) -> BoxFuture<'a, Result<Matches, Box<Failure>>> {
        let Self { handles, api, subscription, holdings, .. } = self;
        Box::pin(async move { Reader { handles, api, subscription, holdings }.find(lookup).await })
    }
}

pub(crate) async fn is_cluster_scoped(api: &ApiClient, api_version: &str, kind: &str) -> Result<bool, Problem> {
    let found = discovery::Discovery::default().find(api, api_version, kind).await;
    Ok(found
        .map_err(|error| unreadable(&"the kinds of its owners", &error))?
        .is_some_and(|(_, namespaced)| !namespaced))
}

/// In the order of the objects' names.
pub(crate) async fn list(api: &ApiClient, path: &str, query: &Query) -> Result<Vec<Object>, ApiError> {
    let mut items = Vec::new();
    api.list(path, query, JSON, 50, &mut |item| items.push(requests::parse::<Object>(item))).await?;
    let mut items = items.into_iter().collect::<Result<Vec<_>, _>>()?;
    items.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

pub(crate) fn unreadable(what: &dyn std::fmt::Display, error: &ApiError) -> Problem {
    Problem::new(reasons::SOURCE_UNREADABLE, format!("cannot read {what}: {error}. It is tried again"))
}
