//! A request that did not succeed.

use std::fmt;
use std::time::Duration;

use prost::Message;
use serde::Deserialize;

use crate::model::protobuf::{self, MAGIC, text};

/// `message` and `causes` come from the API server's `Status`. After a write they can quote the Secret that was sent.
#[derive(Clone, Debug, Default, Deserialize, thiserror::Error)]
#[serde(default)]
#[error("{message}")]
pub(crate) struct ApiError {
    /// The HTTP status, or 0 where there was no usable answer.
    pub(crate) code: u16,
    pub(crate) message: String,
    details: Details,
    metadata: Continuation,
    #[serde(skip)]
    pub(crate) retry_after: Option<Duration>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Details {
    causes: Vec<Cause>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Cause {
    pub(crate) reason: String,
    pub(crate) message: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Continuation {
    #[serde(rename = "continue")]
    token: Option<Box<str>>,
}

#[derive(Message)]
struct Status {
    #[prost(bytes, tag = 3)]
    message: Vec<u8>,
    #[prost(message, required, tag = 5)]
    details: StatusDetails,
    #[prost(int32, tag = 6)]
    code: i32,
}

#[derive(Message)]
struct StatusDetails {
    #[prost(message, repeated, tag = 4)]
    causes: Vec<StatusCause>,
}

#[derive(Message)]
struct StatusCause {
    #[prost(bytes, tag = 1)]
    reason: Vec<u8>,
    #[prost(bytes, tag = 2)]
    message: Vec<u8>,
}

impl ApiError {
    /// If a list's continue token has expired, the one that goes on from the same place in the latest state.
    pub(crate) fn continuation(&self) -> Option<&str> {
        self.metadata.token.as_deref().filter(|token| self.code == 410 && !token.is_empty())
    }

    pub(crate) fn unanswered(why: impl fmt::Display) -> Self {
        Self { message: why.to_string(), ..Self::default() }
    }

    pub(crate) fn from_status(code: u16, body: &[u8]) -> Self {
        // What stands before the API server answers in JSON, whatever was asked for.
        let mut error = match body.starts_with(MAGIC) {
            true => Self::from_protobuf(body).unwrap_or_else(|_| Self::default()),
            false => serde_json::from_slice(body).unwrap_or_default(),
        };
        if error.message.is_empty() {
            error.message = format!("the API server answered {code}");
        }
        Self { code, ..error }
    }

    pub(super) fn from_protobuf(bytes: &[u8]) -> Result<Self, Self> {
        let Status { message, details, code } = protobuf::open(bytes)?;
        let causes = details.causes.into_iter().map(|it| Cause { reason: text(it.reason), message: text(it.message) });
        let (code, details) = (code.try_into().unwrap_or_default(), Details { causes: causes.collect() });
        Ok(Self { code, message: text(message), details, ..Self::default() })
    }

    /// Whether another writer changed or created the object first.
    pub(crate) fn is_race(&self) -> bool {
        killick_retry::refusal::is_race(self.code, &self.message)
    }

    /// Whether RBAC refused it, and no webhook or policy.
    pub(crate) fn lacks_a_right(&self) -> bool {
        self.code == 403
            && killick_retry::refusal::Admission::of(&self.message).is_none()
            && !self.is_namespace_terminating()
    }

    pub(crate) fn is_too_large(&self) -> bool {
        killick_retry::refusal::is_too_large(self.code, &self.message)
    }

    pub(crate) fn is_namespace_terminating(&self) -> bool {
        self.has_cause(killick_retry::refusal::NAMESPACE_TERMINATING)
    }

    pub(crate) fn causes(&self) -> &[Cause] {
        &self.details.causes
    }

    pub(crate) fn has_cause(&self, reason: &str) -> bool {
        self.causes().iter().any(|cause| cause.reason == reason)
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::unanswered(format!("cannot reach the API server: {cause}"))
    }
}

impl From<tokio::time::error::Elapsed> for ApiError {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::unanswered("the API server did not answer in time")
    }
}

impl From<prost::DecodeError> for ApiError {
    fn from(error: prost::DecodeError) -> Self {
        Self::unanswered(format!("the reply cannot be read: {error}"))
    }
}
