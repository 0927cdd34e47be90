//! Requests with a ServiceAccount's own rights.

use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::client::error::ApiError;
use crate::client::requests::{ApiClient, Request};
use crate::model::location::Location;
use crate::model::resource::Resource;

pub(crate) const ACCOUNTS: Resource = Resource::new("v1", "serviceaccounts");
const TOKEN_SECONDS: u64 = 3600;

pub(super) struct Account {
    pub(super) namespace: String,
    pub(super) name: String,
    operator: ApiClient,
    /// Locked while a TokenRequest is in flight, so that all templates that use the ServiceAccount share one request.
    session: Mutex<Option<Session>>,
}

/// A client with one ServiceAccount token. It has no `Debug`, so that the token cannot reach a log.
#[derive(Clone)]
pub(super) struct Session {
    pub(super) api: ApiClient,
    renew_at: Instant,
}

#[derive(Deserialize)]
struct TokenRequest {
    status: Granted,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Granted {
    pub(crate) token: String,
    expiration_timestamp: Timestamp,
}

impl Account {
    pub(super) fn new(operator: &ApiClient, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into(), operator: operator.clone(), session: Mutex::default() }
    }

    pub(super) async fn session(&self) -> Result<Session, ApiError> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| Instant::now() < session.renew_at) {
            return Ok(session.clone());
        }
        let status = request_token(&self.operator, &self.namespace, &self.name, TOKEN_SECONDS).await?;
        // The API server may grant a shorter lifetime than was asked for. Clamp it, since its clock may differ from
        // ours.
        let granted = status.expiration_timestamp.as_second() - Timestamp::now().as_second();
        let lifetime = Duration::from_secs(granted.clamp(60, TOKEN_SECONDS as i64) as u64);
        let session =
            Session { api: self.operator.with_token(&status.token), renew_at: Instant::now() + lifetime * 4 / 5 };
        Ok(current.insert(session).clone())
    }

    /// Drops a token that got a 401, as after the ServiceAccount was recreated. If another template has already
    /// replaced it, the new token stays.
    pub(super) async fn forget(&self, refused: &Session) {
        self.session.lock().await.take_if(|current| current.renew_at == refused.renew_at);
    }
}

pub(crate) async fn request_token(
    api: &ApiClient,
    namespace: &str,
    name: &str,
    seconds: u64,
) -> Result<Granted, ApiError> {
    let path = format!("{}/token", ACCOUNTS.object(&Location::within(namespace), name));
    let body = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"expirationSeconds": seconds}});
    Ok(api.send::<TokenRequest>(&Request::new(Method::POST, path).json(&body)).await?.status)
}
