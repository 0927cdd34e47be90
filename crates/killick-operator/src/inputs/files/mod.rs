//! Inputs from manifests, for `render`.

mod find;
mod store;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use serde_json::Value;

pub(crate) use self::store::{Files, api_version};
use super::failure::Failure;
use super::lookup::{Lookup, Matches};
use super::{Inputs, Search};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

impl Inputs for Files {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn get<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, Result<Option<Object>, Problem>> {
        Box::pin(async { self.object(key) })
    }

    fn list<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Result<Vec<Object>, Problem>> {
        Box::pin(async {
            // Only to validate the selector, so that `render` refuses what the operator would.
            search.query()?;
            let mut found = self.objects(search.kind, search.location, search.selector)?;
            found.retain(|object| search.signer.is_none_or(|signer| object.body.type_or_signer == signer));
            found.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(found)
        })
    }

    fn owner<'a>(&'a self, kind: OwnerKind, id: &'a OwnerId) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        let found = self.named(kind.row().api_version, kind.row().name, &id.location, Some(&id.name));
        // One with no namespace is in the default one.
        let is_there = |it: &&Value| it["metadata"]["namespace"].as_str().is_some() || self.is_default(&id.location);
        let found = found.into_iter().find(is_there).cloned();
        Box::pin(async { Ok(found) })
    }

    fn namespace<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, Problem>> {
        Box::pin(async { Ok(self.named("v1", "Namespace", &Location::Cluster, Some(name)).pop().cloned()) })
    }

    /// Files stand for a cluster in which nothing has been delivered yet.
    fn copies<'a>(&'a self, _: &'a OwnerId, _: DataKind) -> BoxFuture<'a, Vec<Key>> {
        Box::pin(async { Vec::new() })
    }

    /// Files do not say.
    fn is_cluster_scoped<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, Result<bool, Problem>> {
        Box::pin(async { Ok(false) })
    }

    fn find<'a>(&'a self, lookup: &'a Lookup) -> BoxFuture<'a, Result<Matches, Box<Failure>>> {
        Box::pin(async { find::find(self, lookup) })
    }
}
