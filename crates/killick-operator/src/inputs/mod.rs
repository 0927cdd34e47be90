//! What plans read: the cluster, or files.

pub(crate) mod failure;
pub(crate) mod files;
pub(crate) mod live;
pub(crate) mod lookup;
pub(crate) mod triggers;

use futures::future::BoxFuture;
use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_api::selector::{self, LabelSelector};
use serde_json::Value;

use self::failure::Failure;
use self::lookup::{Lookup, Matches};
use crate::client::query::Query;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

/// Where a plan reads. On a cluster, a change to anything that was read makes the owner plan again.
pub(crate) trait Inputs: Sync {
    /// The time to plan for. Ask after the reads, which can take long.
    fn now(&self) -> Timestamp;

    /// Reads with the operator's own rights.
    fn get<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, Result<Option<Object>, Problem>>;

    /// Reads with the operator's own rights, in the order of the objects' names.
    fn list<'a>(&'a self, search: &'a Search<'a>) -> BoxFuture<'a, Result<Vec<Object>, Problem>>;

    /// Reads another owner with the operator's own rights. Only a change to a SecretExport makes the reader plan again.
    fn owner<'a>(&'a self, kind: OwnerKind, id: &'a OwnerId) -> BoxFuture<'a, Result<Option<Value>, Problem>>;

    /// Reads a Namespace with the operator's own rights. Its changes are noticed only with `--compat secretgen`.
    fn namespace<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, Problem>>;

    /// Where the owner's copies of this kind are, in any namespace.
    fn copies<'a>(&'a self, owner: &'a OwnerId, kind: DataKind) -> BoxFuture<'a, Vec<Key>>;

    /// Whether the cluster has this kind, outside namespaces.
    fn is_cluster_scoped<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Result<bool, Problem>>;

    /// Looks for one input of a template, with the rights of its ServiceAccount if it has one.
    fn find<'a>(&'a self, lookup: &'a Lookup) -> BoxFuture<'a, Result<Matches, Box<Failure>>>;
}

/// The objects to list.
pub(crate) struct Search<'a> {
    pub(crate) kind: DataKind,
    pub(crate) location: &'a Location,
    pub(crate) selector: &'a LabelSelector,
    /// For ClusterTrustBundles: only those with this `signerName`.
    pub(crate) signer: Option<&'a str>,
}

impl Search<'_> {
    pub(crate) fn query(&self) -> Result<Query, Problem> {
        let labels = selector::to_query(self.selector)
            .map_err(|error| Problem::new(reasons::INVALID_SPEC, error.to_string()))?;
        let fields = self.signer.map(|signer| format!("spec.signerName={signer}")).unwrap_or_default();
        Ok(Query::labels(&labels).with("fieldSelector", &fields))
    }
}
