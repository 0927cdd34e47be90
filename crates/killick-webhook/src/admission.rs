//! Typed handlers behind an AdmissionReview.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::FutureExt;
use k8s_openapi::api::authentication::v1::UserInfo;
use kube::core::admission::Operation;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::review::Handler;

/// What the API server asks about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<K> {
    /// The object as it would be stored, or for a delete as it is stored.
    pub object: K,
    /// For an update, the object as it is stored.
    pub old: Option<K>,
    /// What is being done.
    pub operation: Operation,
    /// Who does it.
    pub user: UserInfo,
    /// Whether nothing will be stored.
    pub dry_run: bool,
}

/// A validating handler's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    denial: Option<String>,
    warnings: Vec<String>,
}

impl Verdict {
    /// Lets the request pass.
    pub fn allow() -> Self {
        Self { denial: None, warnings: Vec::new() }
    }

    /// Refuses the request, and tells its author why.
    pub fn deny(message: impl Into<String>) -> Self {
        Self { denial: Some(message.into()), warnings: Vec::new() }
    }

    /// Adds a warning, which kubectl prints.
    pub fn warn(mut self, message: impl Into<String>) -> Self {
        self.warnings.push(message.into());
        self
    }

    fn into_json(self) -> Value {
        let status = self.denial.map(|message| json!({"code": 403, "message": message}));
        json!({"allowed": status.is_none(), "status": status, "warnings": self.warnings})
    }
}

impl<K: DeserializeOwned> Request<K> {
    /// An object that does not deserialize as `K` is denied, because the handler cannot check it.
    fn read(request: &Value) -> Result<Self, Verdict> {
        let read = || -> serde_json::Result<Self> {
            let operation = Operation::deserialize(&request["operation"])?;
            let (object, old) = match operation {
                Operation::Delete => (&request["oldObject"], &Value::Null),
                _ => (&request["object"], &request["oldObject"]),
            };
            Ok(Self {
                object: K::deserialize(object)?,
                old: Option::deserialize(old)?,
                operation,
                user: UserInfo::deserialize(&request["userInfo"])?,
                dry_run: request["dryRun"] == true,
            })
        };
        read().map_err(|error| Verdict::deny(format!("the webhook cannot read this object: {error}")))
    }
}

pub(crate) fn validating<K, F>(handler: impl Fn(Request<K>) -> F + Send + Sync + 'static) -> Handler
where
    K: DeserializeOwned + 'static,
    F: Future<Output = Verdict> + Send + 'static,
{
    Arc::new(move |request| {
        let verdict = Request::read(&request).map(&handler);
        async move {
            match verdict {
                Ok(verdict) => verdict.await.into_json(),
                Err(denial) => denial.into_json(),
            }
        }
        .boxed()
    })
}

pub(crate) fn defaulting<K, F>(handler: impl Fn(Request<K>) -> F + Send + Sync + 'static) -> Handler
where
    K: DeserializeOwned + Serialize + 'static,
    F: Future<Output = Result<K, String>> + Send + 'static,
{
    Arc::new(move |request| {
        let started = Request::<K>::read(&request).map(|typed| (serde_json::to_value(&typed.object), handler(typed)));
        async move {
            let patch = async {
                let (before, after) = started?;
                let after = serde_json::to_value(after.await.map_err(Verdict::deny)?);
                let unwritable = |error| Verdict::deny(format!("the webhook cannot write this object: {error}"));
                Ok(crate::patch::between(&request["object"], &before.map_err(unwritable)?, &after.map_err(unwritable)?))
            };
            patch.await.map_or_else(Verdict::into_json, |patch| {
                let mut response = Verdict::allow().into_json();
                // A delete has no object to patch.
                if !patch.is_empty() && !request["object"].is_null() {
                    response["patchType"] = "JSONPatch".into();
                    response["patch"] = STANDARD.encode(json!(patch).to_string()).into();
                }
                response
            })
        }
        .boxed()
    })
}
