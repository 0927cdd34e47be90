//! Lets a command read as a template's ServiceAccount, as the operator would.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use super::access::Access;
use crate::client::error::ApiError;
use crate::client::requests::ApiClient;
use crate::inputs::live::account::{ACCOUNTS, request_token};
use crate::model::location::Location;
use crate::model::locked::Locked;

/// The shortest life that Kubernetes gives a token.
const TOKEN_SECONDS: u64 = 600;

type Session = Result<ApiClient, ApiError>;

#[derive(Default)]
pub(super) struct Accounts(Locked<HashMap<[String; 2], Arc<OnceCell<Session>>>>);

impl Accounts {
    /// Fails with 404 if the account does not exist, and with 403 if the caller may not act as it.
    pub(super) async fn session(&self, access: &Access, namespace: &str, name: &str) -> Session {
        let session = self.0.lock().entry([namespace.into(), name.into()]).or_default().clone();
        session.get_or_init(|| open(access, namespace, name)).await.clone()
    }
}

async fn open(Access { api, may_impersonate, .. }: &Access, namespace: &str, name: &str) -> Session {
    let impersonating = api.impersonating(&format!("system:serviceaccount:{namespace}:{name}"));
    // Every account may read `/api`, so a refusal there is of the impersonation itself.
    if *may_impersonate && impersonating.get::<IgnoredAny>("/api".into()).await.is_ok() {
        // An account that does not exist can be impersonated all the same.
        return match api.get::<IgnoredAny>(ACCOUNTS.object(&Location::within(namespace), name)).await {
            Ok(None) => Err(ApiError::from_status(404, &[])),
            _ => Ok(impersonating),
        };
    }
    Ok(api.with_token(&request_token(api, namespace, name, TOKEN_SECONDS).await?.token))
}
