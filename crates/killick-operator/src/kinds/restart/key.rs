//! The Secret with the key of the records' digests.

use std::time::Duration;

use http::Method;
use killick_retry::backoff;

use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, Request};
use crate::engine::replica::{Replica, lease_name};
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::resource::Resource;

const SECRETS: Resource = Resource::new("v1", "secrets");
const FIELD: &str = "key";
const LENGTH: usize = 32;

pub(super) fn secret(replica: &Replica) -> Key {
    let name = format!("{}-restart-key", lease_name(replica.settings.instance()));
    Key::within(DataKind::Secret, &replica.namespace, &name)
}

/// Reads the key, or makes it if there is none. It tries until it succeeds.
pub(super) async fn obtain(api: &ApiClient, at: &Key) -> Vec<u8> {
    let mut failures = 0;
    loop {
        match read_or_make(api, at).await {
            Ok(key) => return key,
            Err(error) => tracing::warn!(object = %at, %error, "cannot get the key, so no workload is restarted"),
        }
        tokio::time::sleep(backoff::delay(failures, Duration::from_millis(200), Duration::from_secs(10))).await;
        failures += 1;
    }
}

async fn read_or_make(api: &ApiClient, at: &Key) -> Result<Vec<u8>, ApiError> {
    if let Some(mut secret) = api.get::<Object>(SECRETS.object(&at.location, &at.name)).await? {
        let key = secret.body.binary.remove(FIELD).filter(|key| key.len() >= LENGTH);
        return key.ok_or_else(|| ApiError::unanswered(format!("it has no {FIELD} of {LENGTH} bytes. Delete it")));
    }
    let mut key = vec![0; LENGTH];
    aws_lc_rs::rand::fill(&mut key).map_err(ApiError::unanswered)?;
    let body =
        Body { type_or_signer: "Opaque".into(), binary: [(FIELD.into(), key.clone())].into(), ..Body::default() };
    let secret = Object { location: at.location.clone(), name: at.name.to_string(), body, ..Object::default() };
    let request = Request::new(Method::POST, SECRETS.collection(&at.location.extent()));
    let created = api.send::<serde::de::IgnoredAny>(&request.json(&secret.manifest(at.kind, "v1"))).await;
    // The server's message could quote the key.
    created.map(|_| key).map_err(|error| ApiError::unanswered(format!("creating it was answered with {}", error.code)))
}
