//! The envelope of an AdmissionReview or a ConversionReview, however deeply its objects are nested.

use std::borrow::Cow;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use futures::future::BoxFuture;
use killick_api::nesting;
use serde::Deserialize;
use serde_json::{Value, json};

/// Takes a review's `request` and returns its `response`. [`answer`] fills in the `uid`.
pub(crate) type Handler = Arc<dyn Fn(Value) -> BoxFuture<'static, Value> + Send + Sync>;

const DEEPEST: usize = 1000;

/// Reading a typed object recurses with large frames. This is only reserved, and takes memory as far as it is used.
const STACK_BYTES: usize = 128 << 20;

pub(crate) struct Reply {
    pub(crate) body: String,
    /// For the metrics.
    pub(crate) result: &'static str,
}

/// `None` if `body` is no review.
pub(crate) async fn answer(body: &[u8], handler: &Handler) -> Option<Reply> {
    let Cow::Owned(shallow) = nesting::cut(body, nesting::READABLE) else { return reply(body, handler).await };
    if matches!(nesting::cut(body, DEEPEST), Cow::Borrowed(_)) {
        let mut replying = pin!(reply(body, handler));
        return poll_fn(|context| stacker::grow(STACK_BYTES, || replying.as_mut().poll(context))).await;
    }
    // A denial and not an HTTP error, which `failurePolicy: Ignore` would let through unchecked.
    let review: Value = serde_json::from_slice(&shallow).ok()?;
    let message = format!("the webhook cannot read an object that is nested more than {DEEPEST} levels deep");
    let refusal = match review["kind"] == "ConversionReview" {
        true => json!({"result": {"status": "Failure", "message": message}}),
        false => json!({"allowed": false, "status": {"code": 403, "message": message}}),
    };
    Some(envelope(&review, review["request"]["uid"].as_str()?, refusal))
}

/// The caller must have checked the depth of `body`.
async fn reply(body: &[u8], handler: &Handler) -> Option<Reply> {
    let mut review = {
        let mut reader = serde_json::Deserializer::from_slice(body);
        reader.disable_recursion_limit();
        Value::deserialize(&mut reader).ok()?
    };
    let uid = review["request"]["uid"].as_str()?.to_owned();
    let response = handler(review["request"].take()).await;
    Some(envelope(&review, &uid, response))
}

fn envelope(review: &Value, uid: &str, mut response: Value) -> Reply {
    let result = match response["allowed"].as_bool() {
        Some(true) => "allowed",
        Some(false) => "denied",
        None if response["result"]["status"] == "Success" => "converted",
        None => "failed",
    };
    response["uid"] = uid.into();
    let body = json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}).to_string();
    Reply { body, result }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSONSchemaProps;

    use super::*;
    use crate::{Request, Verdict, admission};

    #[tokio::test]
    async fn a_deep_object_is_handled_and_one_past_the_limit_is_denied() {
        let handler = admission::mutating(async |request: Request<JSONSchemaProps>| {
            Ok((JSONSchemaProps { title: Some("seen".into()), ..request.object }, Verdict::allow()))
        });
        for (levels, is_allowed) in [(3, true), (62, true), (498, true), (499, false), (4000, false)] {
            let object = format!("{}{{}}{}", r#"{"properties": {"a": "#.repeat(levels), "}}".repeat(levels));
            let request = format!(r#""uid": "u", "operation": "CREATE", "userInfo": {{}}, "object": {object}"#);
            let body = format!(r#"{{"kind": "AdmissionReview", "request": {{{request}}}}}"#);
            let reply: Value =
                serde_json::from_str(&answer(body.as_bytes(), &handler).await.expect("a review").body).expect("JSON");
            let response = &reply["response"];
            assert_eq!((&response["uid"], &response["allowed"]), (&json!("u"), &json!(is_allowed)), "{levels}");
            assert_eq!(response["patch"].is_string(), is_allowed, "{levels}");
        }
    }
}
