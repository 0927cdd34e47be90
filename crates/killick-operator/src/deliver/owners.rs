//! Live reads of the owner that a copy's mark names.

use http::Method;
use killick_api::labels;

use crate::object::Object;
use crate::owner::{Identity, OwnerId, OwnerKind};
use crate::served::Served;
use crate::server::{ApiError, JSON, METADATA, Request, Server};

pub(crate) struct Owners {
    /// The kinds that this operator serves, and so may read.
    pub(crate) kinds: Vec<&'static OwnerKind>,
    pub(crate) may_read_namespaces: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Gone,
    /// With this instance label.
    Exists(Option<String>),
    /// The operator has no right to know.
    Unknown,
}

impl Owners {
    pub(super) async fn fate(&self, server: &Server, id: &OwnerId) -> Result<Fate, ApiError> {
        let fits = |kind: &&&OwnerKind| kind.marked() == id.kind && kind.namespaced != id.namespace.is_empty();
        let Some(kind) = self.kinds.iter().find(fits) else { return Ok(Fate::Unknown) };
        match read_metadata(server, kind.resource().object(&id.namespace, &id.name)).await {
            Ok(None) => Ok(Fate::Gone),
            Ok(Some(owner)) => Ok(Fate::Exists(owner.marks.label(labels::INSTANCE).map(str::to_owned))),
            Err(error) if matches!(error.code, 400 | 403) => Ok(Fate::Unknown),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn is_gone(&self, server: &Server, id: &OwnerId) -> Result<bool, ApiError> {
        Ok(self.fate(server, id).await? == Fate::Gone)
    }
}

pub(super) async fn read_metadata(server: &Server, path: String) -> Result<Option<Object>, ApiError> {
    server.find(Request::new(Method::GET, path).accept(METADATA)).await
}

/// Reads as much of an owner as its [`Identity`] is made of.
pub(super) async fn read_owner(server: &Server, owner: &Identity) -> Result<Option<Served>, ApiError> {
    let accept = if owner.kind.status_subresource { METADATA } else { JSON };
    let json: Option<Box<serde_json::value::RawValue>> =
        server.find(Request::new(Method::GET, owner.path()).accept(accept)).await?;
    Ok(json.and_then(|json| Served::parse(owner.kind, json.get().as_bytes()).ok()))
}
