//! One write of a Secret that the ledger cannot keep, because what it should hold depends on what it holds.

use http::Method;
use killick_api::reasons;

use super::refusal::{Sent, explain};
use crate::client::query::Query;
use crate::client::requests::{ApiClient, PROTOBUF, Request};
use crate::deliver::wire;
use crate::model::editor::KILLICK;
use crate::model::object::{Body, Key, Metadata, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// Updates `before`, or with none creates, and returns what was stored. If anyone else has written since `before` was read,
/// nothing is stored and the reason is `Delivering`.
pub(crate) async fn write_secret(
    api: &ApiClient,
    owner: &OwnerId,
    key: &Key,
    before: Option<&Object>,
    metadata: &Metadata,
    body: &Body,
) -> Result<Object, Problem> {
    let secrets = Resource::new("v1", key.kind.plural());
    let (method, path, sent) = match before {
        Some(_) => (Method::PUT, secrets.object(&key.location, &key.name), Sent::Change(body)),
        None => (Method::POST, secrets.collection(&key.location.extent()), Sent::New(body)),
    };
    let (at, immutable) = (before.map(|it| (it.uid.as_str(), it.version)), before.is_some_and(|it| it.immutable));
    let whole = wire::request("v1", key, at, metadata, body, immutable);
    let request = Request::new(method, Query::default().with("fieldManager", KILLICK).on(&path));
    api.send(&request.body(PROTOBUF, whole)).await.map_err(|error| {
        let is_overtaken = error.is_race() || (error.code == 404 && before.is_some());
        let refusal = explain(key, owner, &error, sent, Some(&[])).problem.filter(|_| !is_overtaken);
        refusal.unwrap_or_else(|| Problem::new(reasons::DELIVERING, format!("{key} has just changed")))
    })
}
