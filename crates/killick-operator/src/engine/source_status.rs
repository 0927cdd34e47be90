//! Where the status of an annotated source is kept, which has no room for one: in an annotation of a ConfigMap in the
//! operator's namespace. One that is Ready and has nothing to remember has none.
//!
//! This is a stored format: see `docs/reflector-and-replicator.md`.

use http::Method;
use killick_api::annotations::{APPROVE_REMOVAL, STATUS_JSON, STATUS_OF};
use killick_api::kinds::OwnerKind;
use killick_api::labels;
use serde::de::IgnoredAny;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, METADATA, Request};
use crate::model::location::Location;
use crate::model::object::Object;
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::readiness::{Readiness, State};
use crate::model::resource::Resource;

const CONFIG_MAPS: Resource = Resource::new("v1", "configmaps");

/// What one such ConfigMap says.
#[derive(Clone)]
pub(crate) struct SourceStatus {
    pub(crate) kind: OwnerKind,
    pub(crate) owner: OwnerId,
    pub(crate) status: Value,
    /// It is set here if the source is gone.
    pub(crate) approval: Option<String>,
}

impl SourceStatus {
    /// `None` unless the ConfigMap is one of this instance's. The caller must check that it is in the operator's namespace.
    pub(crate) fn of(config_map: &Object, instance: Option<&str>) -> Option<Self> {
        let metadata = &config_map.metadata;
        let [kind, namespace, source] =
            metadata.annotation(STATUS_OF)?.split('/').collect::<Vec<_>>().try_into().ok()?;
        let kind = OwnerKind::of_marked(kind)?;
        let owner = OwnerId::new(kind, &Location::within(namespace), source);
        let status = serde_json::from_str(metadata.annotation(STATUS_JSON)?).ok()?;
        let approval = metadata.annotation(APPROVE_REMOVAL).map(str::to_owned);
        (config_map.name == name(&owner, instance)).then_some(Self { kind, owner, status, approval })
    }

    /// Of the source's own approval and this one, whichever fits what is stored.
    pub(crate) fn approval<'a>(&'a self, of_source: Option<&'a str>) -> Option<&'a str> {
        let token = self.status["removals"]["approvable"]["token"].as_str();
        of_source.filter(|it| Some(*it) == token).or(self.approval.as_deref()).or(of_source)
    }
}

pub(crate) fn name(owner: &OwnerId, instance: Option<&str>) -> String {
    let hashed = format!("{}/{}", instance.unwrap_or_default(), spelt(owner));
    format!("killick-status-{:.20}", killick_pki::sha256_hex(hashed.as_bytes()))
}

fn spelt(owner: &OwnerId) -> String {
    format!("{}/{}", owner.kind, owner.location.qualify(&owner.name))
}

/// Returns the object with this status, be it stored or not.
pub(super) async fn write(
    api: &ApiClient,
    home: &Location,
    object: &OwnerObject,
    status: &Value,
) -> Result<OwnerObject, ApiError> {
    let (owner, mut header) = (&object.owner, object.header.clone());
    let is_stored = |status: &Value| {
        !status["removals"].is_null() || Readiness::of(owner.kind, status).is_some_and(|it| it.state != State::Ready)
    };
    let name = name(&owner.id, owner.instance.as_deref());
    if is_stored(status) {
        let annotations = json!({STATUS_OF: spelt(&owner.id), STATUS_JSON: status.to_string()});
        let body = json!({"metadata": {"name": name, "labels": {labels::STATUS: "true"}, "annotations": annotations}});
        // A patch, so that an approval stays.
        let patch = Request::new(Method::PATCH, CONFIG_MAPS.object(home, &name)).accept(METADATA);
        let written: Object = match api.find(patch.body("application/merge-patch+json", body.to_string())).await? {
            Some(written) => written,
            None => api.send(&Request::new(Method::POST, CONFIG_MAPS.collection(&home.extent())).json(&body)).await?,
        };
        header.version = written.version;
    } else if is_stored(&object.status()) {
        delete(api, home, &name).await?;
    }
    Ok(OwnerObject::of_source(owner.kind, header, to_raw_value(status).ok()))
}

pub(super) async fn delete(api: &ApiClient, home: &Location, name: &str) -> Result<(), ApiError> {
    api.find::<IgnoredAny>(Request::new(Method::DELETE, CONFIG_MAPS.object(home, name))).await.map(drop)
}
