//! Stores what the removal limit goes by, so that a restart forgets neither a hold nor the recent removals.
//!
//! killick's own kinds and annotated sources have it in `status.removals`. Other tools' have no room there, and get a ConfigMap in the
//! operator's namespace. This is a stored format: see `docs/changes.md`.

use http::Method;
use killick_api::{Removals, labels};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::replica::Replica;
use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, Request};
use crate::model::location::Location;
use crate::model::object::OwnerReference;
use crate::model::owner::Identity;
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

pub(super) const FIELD: &str = "removals";
const KEY: &str = "removals.json";
const CONFIG_MAPS: Resource = Resource::new("v1", "configmaps");

/// What is stored for one owner.
pub(crate) struct Stored {
    pub(crate) removals: Removals,
    has_config_map: bool,
}

impl Stored {
    /// `home` is the operator's namespace.
    pub(crate) async fn read(api: &ApiClient, home: Option<&Location>, object: &OwnerObject) -> Result<Self, ApiError> {
        let owner = &object.owner;
        let Some(home) = home.filter(|_| needs_config_map(owner)) else {
            let removals = Removals::deserialize(&object.status::<Value>()[FIELD]).unwrap_or_default();
            return Ok(Self { removals, has_config_map: false });
        };
        let found: Option<Value> = api.get(CONFIG_MAPS.object(home, &name(owner))).await?;
        let text = found.as_ref().and_then(|it| it["data"][KEY].as_str());
        // Taking it for empty could release a hold.
        let unreadable =
            |_| ApiError::unanswered(format!("ConfigMap {} cannot be read. Delete it", home.qualify(&name(owner))));
        let removals = text.map(serde_json::from_str).transpose().map_err(unreadable)?.unwrap_or_default();
        Ok(Self { removals, has_config_map: found.is_some() })
    }

    /// Writes the ConfigMap of another tool's object, if it is out of date.
    pub(super) async fn write(
        &mut self,
        replica: &Replica,
        owner: &Identity,
        removals: &Removals,
    ) -> Result<(), ApiError> {
        if !needs_config_map(owner) || self.removals == *removals {
            return Ok(());
        }
        let (home, name) = (Location::within(&replica.namespace), name(owner));
        let reference = OwnerReference { controller: None, block_owner_deletion: None, ..owner.reference() };
        let metadata = json!({"name": name, "labels": {labels::REMOVALS: "true"}, "ownerReferences": [reference]});
        let request = match self.has_config_map {
            true => Request::new(Method::PUT, CONFIG_MAPS.object(&home, &name)),
            false => Request::new(Method::POST, CONFIG_MAPS.collection(&home.extent())),
        };
        let body = json!({"metadata": metadata, "data": {KEY: json!(removals).to_string()}});
        let written = replica.api.send::<IgnoredAny>(&request.json(&body)).await;
        // Someone may have deleted it, or the reply to its create may have been lost.
        self.has_config_map = written.as_ref().map_or_else(|error| error.code != 404, |_| true);
        written.map(|_| self.removals = removals.clone())
    }
}

pub(super) fn needs_config_map(owner: &Identity) -> bool {
    owner.kind.row().fans_out && !owner.kind.is_native() && owner.kind.dialect().is_none()
}

/// With the UID, a later object of the same name starts afresh. Kubernetes deletes the old ConfigMap.
fn name(owner: &Identity) -> String {
    format!("killick-removals-{}", owner.uid)
}
