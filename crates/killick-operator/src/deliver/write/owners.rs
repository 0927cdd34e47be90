//! Reads from the API server, and not from a cache, the owner that a copy's mark names.

use http::Method;
use killick_api::kinds::OwnerKind;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, JSON, METADATA, Request};
use crate::deliver::ledger::job::Fate;
use crate::model::object::Object;
use crate::model::owner::{Identity, OwnerId};
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

pub(crate) struct Owners {
    /// The kinds that this operator serves, and so may read.
    pub(crate) kinds: Vec<OwnerKind>,
    pub(crate) sees_namespaces: bool,
}

impl Owners {
    pub(crate) async fn fate(&self, api: &ApiClient, id: &OwnerId) -> Result<Fate, ApiError> {
        // An annotated source is served for as long as it has copies, whether or not it exists.
        let fits = |kind: &OwnerKind| {
            kind.dialect().is_none()
                && kind.marked() == id.kind
                && kind.row().namespaced == id.location.namespace().is_some()
        };
        let Some(kind) = self.kinds.iter().copied().find(fits) else { return Ok(Fate::Unknown) };

        let exists = |owner: OwnerObject| {
            let is_served = !kind.sends()
                || owner.status::<Value>()["instance"] == owner.owner.instance.as_deref().unwrap_or_default();
            Fate::Exists { uid: owner.owner.uid, instance: owner.owner.instance, is_served }
        };
        match read(api, kind, id, kind.sends()).await {
            Ok(owner) => Ok(owner.map_or(Fate::Gone, exists)),
            Err(error) if matches!(error.code, 400 | 403) => Ok(Fate::Unknown),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn is_gone(&self, api: &ApiClient, id: &OwnerId) -> Result<bool, ApiError> {
        Ok(self.fate(api, id).await? == Fate::Gone)
    }
}

pub(crate) async fn read_metadata(api: &ApiClient, path: String) -> Result<Option<Object>, ApiError> {
    api.find(Request::new(Method::GET, path).accept(METADATA)).await
}

/// Reads enough of an owner to build its [`Identity`]: the metadata, or all of it if it has no status subresource.
pub(crate) async fn read_owner(api: &ApiClient, owner: &Identity) -> Result<Option<OwnerObject>, ApiError> {
    read(api, owner.kind, &owner.id, !owner.kind.row().status_subresource).await
}

async fn read(api: &ApiClient, kind: OwnerKind, id: &OwnerId, whole: bool) -> Result<Option<OwnerObject>, ApiError> {
    let request = Request::new(Method::GET, Resource::of(kind).object(&id.location, &id.name));
    let json: Option<Box<RawValue>> = api.find(request.accept(if whole { JSON } else { METADATA })).await?;
    json.map(|json| {
        OwnerObject::parse(kind, json.get().as_bytes()).map_err(|_| ApiError::unanswered("the reply has bad metadata"))
    })
    .transpose()
}
