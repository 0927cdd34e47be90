//! A command's way to the cluster, and its failure.

use std::time::Duration;

use crate::client::connect::{ConnectError, connect};
use crate::client::error::ApiError;
use crate::client::requests::{self, ApiClient};

/// How a command reaches the cluster.
#[derive(Clone)]
pub struct Access {
    pub(crate) api: ApiClient,
    /// False if the kubeconfig impersonates someone already.
    pub(super) may_impersonate: bool,
    /// The operator's namespace, if the user has named it.
    pub(super) home: Option<String>,
}

/// Why a command cannot answer at all. It never quotes a Secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PreviewError(pub(crate) String);

impl Access {
    /// `client` was made from `config`. Each request may take `patience`.
    pub fn new(client: kube::Client, config: &kube::Config, patience: Duration) -> Result<Self, ConnectError> {
        let anonymous = connect(requests::without_credentials(config))?;
        let api = ApiClient::reading(client, anonymous, patience);
        Ok(Self { api, may_impersonate: config.auth_info.impersonate.is_none(), home: None })
    }

    /// Goes only by the Lease in this namespace.
    pub fn with_operator_in(self, home: Option<String>) -> Self {
        Self { home, ..self }
    }
}

impl PreviewError {
    /// Anyone can make a Lease of the operator's name in a namespace of their own.
    pub(crate) fn of_rivals([a, b]: [&str; 2], served: &dyn std::fmt::Display) -> Self {
        Self(format!(
            "the Leases in {a} and in {b} both say that they serve {served}. Name the real one with --operator-namespace"
        ))
    }
}

impl From<ApiError> for PreviewError {
    fn from(error: ApiError) -> Self {
        Self(error.message)
    }
}

/// `None` if RBAC has refused it.
pub(crate) fn allowed<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.code == 403 => Ok(None),
        result => result.map(Some),
    }
}
