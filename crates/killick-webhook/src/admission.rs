//! Typed handlers behind an AdmissionReview.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::review::Handler;
use crate::{Request, Verdict};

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
                Err(unasked) => unasked.into_json(),
            }
        }
        .boxed()
    })
}

/// The handler gives the changed object with its verdict, or a verdict alone.
pub(crate) fn mutating<K, F>(handler: impl Fn(Request<K>) -> F + Send + Sync + 'static) -> Handler
where
    K: DeserializeOwned + Serialize + 'static,
    F: Future<Output = Result<(K, Verdict), Verdict>> + Send + 'static,
{
    Arc::new(move |request| {
        let started = Request::<K>::read(&request).map(|typed| (serde_json::to_value(&typed.object), handler(typed)));
        async move {
            let patch = async {
                let (before, answer) = started?;
                let (after, verdict) = answer.await?;
                let unwritable = |error| Verdict::deny(format!("the webhook cannot write this object: {error}"));
                let (before, after) = (before.map_err(unwritable)?, serde_json::to_value(after).map_err(unwritable)?);
                Ok((crate::patch::between(&request["object"], &before, &after), verdict))
            };
            patch.await.map_or_else(Verdict::into_json, |(patch, verdict)| {
                // A delete has no object to patch.
                let is_patched = verdict.denial().is_none() && !patch.is_empty() && !request["object"].is_null();
                let mut response = verdict.into_json();
                if is_patched {
                    response["patchType"] = "JSONPatch".into();
                    response["patch"] = STANDARD.encode(json!(patch).to_string()).into();
                }
                response
            })
        }
        .boxed()
    })
}
