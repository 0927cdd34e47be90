//! Typed handlers behind a ConversionReview.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use kube::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::review::Handler;

type Convert = Box<dyn Fn(Value) -> Result<Value, String> + Send + Sync>;

/// Conversions between each version of a kind and its hub version.
#[derive(Default)]
pub(crate) struct Conversions {
    /// By kind and `apiVersion`.
    spokes: HashMap<(String, String), Spoke>,
}

struct Spoke {
    to_hub: Convert,
    from_hub: Convert,
}

impl Conversions {
    pub(crate) fn add<S, H>(
        &mut self,
        to_hub: impl Fn(S) -> Result<H, String> + Send + Sync + 'static,
        from_hub: impl Fn(H) -> Result<S, String> + Send + Sync + 'static,
    ) where
        S: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
        H: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
    {
        let key = (S::kind(&()).into(), S::api_version(&()).into());
        self.spokes.insert(key, Spoke { to_hub: untyped(to_hub), from_hub: untyped(from_hub) });
    }

    pub(crate) fn into_handler(self) -> Handler {
        Arc::new(move |mut request| {
            let objects = request["objects"].as_array_mut().map(std::mem::take).unwrap_or_default();
            let wanted = request["desiredAPIVersion"].as_str().unwrap_or_default();
            let converted: Result<Vec<_>, _> = objects.into_iter().map(|object| self.convert(object, wanted)).collect();
            std::future::ready(match converted {
                Ok(objects) => json!({"result": {"status": "Success"}, "convertedObjects": objects}),
                Err(message) => json!({"result": {"status": "Failure", "message": message}}),
            })
            .boxed()
        })
    }

    fn convert(&self, mut object: Value, wanted: &str) -> Result<Value, String> {
        let [kind, from] = ["kind", "apiVersion"].map(|field| object[field].as_str().unwrap_or_default().to_owned());
        if from == wanted {
            return Ok(object);
        }
        if let Some(spoke) = self.spokes.get(&(kind.clone(), from.clone())) {
            object = (spoke.to_hub)(object)?;
        }
        if let Some(spoke) = self.spokes.get(&(kind.clone(), wanted.into())) {
            object = (spoke.from_hub)(object)?;
        }
        (object["apiVersion"] == wanted).then_some(object).ok_or_else(|| no_way(&kind, &from, wanted))
    }
}

fn no_way(kind: &str, from: &str, to: &str) -> String {
    format!("no conversion of {kind} from {from} to {to} is registered")
}

fn untyped<A, B>(convert: impl Fn(A) -> Result<B, String> + Send + Sync + 'static) -> Convert
where
    A: Resource<DynamicType = ()> + DeserializeOwned,
    B: Resource<DynamicType = ()> + Serialize,
{
    Box::new(move |object| {
        if object["apiVersion"] != *A::api_version(&()) {
            return Err(no_way(&A::kind(&()), object["apiVersion"].as_str().unwrap_or_default(), &B::api_version(&())));
        }
        let typed: A =
            serde_json::from_value(object).map_err(|error| format!("the webhook cannot read the object: {error}"))?;
        let metadata = typed.meta().clone();
        let mut converted = convert(typed)?;
        // Restore the metadata if the handler left it out. The API server refuses a changed name or UID, and would
        // store the object without its labels and annotations.
        if converted.meta().uid.is_none() && converted.meta().name.is_none() {
            *converted.meta_mut() = metadata;
        }
        serde_json::to_value(converted).map_err(|error| format!("the webhook cannot write the object: {error}"))
    })
}
