//! Reading and writing the two Secrets.

use std::collections::BTreeMap;
use std::fmt;

use http_body_util::BodyExt;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use killick_api::{annotations, reasons};
use killick_pki::rotation::{Authority, Serving, Unreadable};
use kube::Resource;
use kube::api::{GetParams, ObjectMeta};
use kube::core::{Request, Status};

use crate::job::{Owner, Written};
use crate::request::{Failure, Problem, call, post_params};

const OPAQUE: &str = "Opaque";
const TLS: &str = "kubernetes.io/tls";

/// A Secret as it was read, or its absence. A write carries that `resourceVersion`, so it fails if the Secret has
/// changed since.
pub(crate) struct Stored {
    client: kube::Client,
    namespace: String,
    name: String,
    secret: Option<Secret>,
}

impl Stored {
    pub(crate) async fn read(client: &kube::Client, namespace: &str, name: &str) -> Result<Self, Problem> {
        let mut stored = Self { client: client.clone(), namespace: namespace.into(), name: name.into(), secret: None };
        let get = async {
            match stored.send(stored.requests().get(name, &GetParams::default())).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
                reply => reply.map(Some),
            }
        };
        stored.secret = call("get", &stored.to_string(), get).await?;
        Ok(stored)
    }

    pub(crate) fn metadata(&self) -> ObjectMeta {
        self.secret.as_ref().map(|secret| secret.metadata.clone()).unwrap_or_default()
    }

    pub(crate) fn contested(&self, what: &str) -> Problem {
        Problem::contested(&self.to_string(), what)
    }

    pub(crate) fn serving(&self) -> Serving {
        Serving::from_data(|key| self.get(key))
    }

    /// The authority that this Secret holds, if any, and the metadata to write the Secret with.
    pub(crate) async fn claim_authority(&self, owner: &dyn Owner) -> Result<(Option<Authority>, ObjectMeta), Problem> {
        let authority = Authority::from_data(|key| self.get(key)).map_err(|error| {
            let reason = if matches!(error, Unreadable::NewerFormat(_)) {
                reasons::NEWER_FORMAT
            } else {
                reasons::INVALID_AUTHORITY
            };
            Problem::lasting(reason, format!("{self}: {error}"))
        })?;
        // NAME-ca is a common name for another tool's CA, whose key an adoption would erase.
        let may_adopt = authority.is_some() || self.data().values().all(|value| value.0.is_empty());
        Ok((authority, self.claim(owner, may_adopt, &[OPAQUE]).await?))
    }

    pub(crate) async fn claim_serving(&self, owner: &dyn Owner) -> Result<ObjectMeta, Problem> {
        self.claim(owner, true, &[TLS, OPAQUE]).await
    }

    pub(crate) async fn write_authority(
        &self,
        metadata: &ObjectMeta,
        authority: &Authority,
    ) -> Result<Written, Failure> {
        let mut data = self.data();
        data.retain(|key, _| !Authority::KEYS.contains(&key.as_str()));
        data.extend(authority.data().into_iter().map(|(key, value)| (key.into(), ByteString(value))));
        self.write(metadata, OPAQUE, data).await
    }

    /// Other keys stay: the pod of an adopted Secret may read them.
    pub(crate) async fn write_serving(&self, metadata: &ObjectMeta, serving: &Serving) -> Result<Written, Failure> {
        let mut data = self.data();
        data.extend(serving.data().map(|(key, value)| (key.into(), ByteString(value.into()))));
        self.write(metadata, TLS, data).await
    }

    pub(crate) async fn write_metadata(&self, metadata: &ObjectMeta) -> Result<(), Failure> {
        if self.secret.is_none() || self.metadata().resource_version != metadata.resource_version {
            return Err(Failure::Raced);
        }
        self.write(metadata, TLS, self.data()).await.map(drop)
    }

    async fn claim(&self, owner: &dyn Owner, may_adopt: bool, types: &[&str]) -> Result<ObjectMeta, Problem> {
        let metadata = owner.claim(&self.name, self.secret.as_ref(), may_adopt).await?;
        let flaw = match &self.secret {
            Some(Secret { immutable: Some(true), .. }) => "it is immutable".into(),
            Some(Secret { type_: Some(found), .. }) if !types.contains(&found.as_str()) => {
                format!("its type is {found}")
            }
            _ => return Ok(metadata),
        };
        Err(Problem::transient(
            reasons::TARGET_CONFLICT,
            format!("{self} cannot be used, since {flaw}: delete it, or choose another name"),
        ))
    }

    async fn write(
        &self,
        metadata: &ObjectMeta,
        new_type: &str,
        data: BTreeMap<String, ByteString>,
    ) -> Result<Written, Failure> {
        let old = self.data();
        let keys = old.keys().chain(data.keys()).filter(|key| old.get(*key) != data.get(*key)).cloned().collect();
        let mark = |metadata: &ObjectMeta| metadata.annotations.as_ref()?.get(annotations::OWNER).cloned();
        let is_adopted = self.secret.as_ref().is_some_and(|secret| mark(&secret.metadata) != mark(metadata));
        let mut secret =
            self.secret.clone().unwrap_or_else(|| Secret { type_: Some(new_type.into()), ..Secret::default() });
        let resource_version = secret.metadata.resource_version;
        secret.metadata = ObjectMeta { name: Some(self.name.clone()), resource_version, ..metadata.clone() };
        secret.data = Some(data);
        let body = serde_json::json!(secret).to_string().into_bytes();
        let (verb, request) = match self.secret {
            Some(_) => ("update", self.requests().replace(&self.name, &post_params(), body)),
            None => ("create", self.requests().create(&post_params(), body)),
        };
        call(verb, &self.to_string(), self.send(request)).await?;
        Ok(Written { name: self.name.clone(), keys, is_adopted })
    }

    fn requests(&self) -> Request {
        Request::new(Secret::url_path(&(), Some(&self.namespace)))
    }

    /// Sends a request without kube's `Api`, which logs every error response and every body that it cannot parse.
    /// Either can hold a private key.
    async fn send(&self, request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> kube::Result<Secret> {
        let reply = self.client.send(request.map_err(kube::Error::BuildRequest)?.map(Into::into)).await?;
        let (head, body) = reply.into_parts();
        let body = body.collect().await?.to_bytes();
        if head.status.is_success() {
            return serde_json::from_slice(&body).map_err(kube::Error::SerdeError);
        }
        let status: Status = serde_json::from_slice(&body).unwrap_or_default();
        Err(kube::Error::Api(status.with_code(head.status.as_u16()).boxed()))
    }

    fn data(&self) -> BTreeMap<String, ByteString> {
        self.secret.as_ref().and_then(|secret| secret.data.clone()).unwrap_or_default()
    }

    fn get(&self, key: &str) -> Option<&[u8]> {
        Some(&self.secret.as_ref()?.data.as_ref()?.get(key)?.0)
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret {}/{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::io::{Read, Seek};
    use std::sync::Arc;

    use super::*;

    #[tokio::test]
    async fn no_reply_about_a_secret_reaches_a_log_that_has_no_filter() {
        let log = Arc::new(tempfile::tempfile().unwrap());
        let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(log.clone());
        let _logging = tracing::subscriber::set_default(subscriber.finish());
        for (code, body) in [
            (200, r#"{"data": {"tls.key": "hunter2"}, "immutable": 1}"#),
            (403, r#"{"kind": "Status", "code": 403, "message": "a policy refuses hunter2"}"#),
            (502, "a proxy quotes hunter2"),
        ] {
            let reply = move |_| async move {
                let reply = http::Response::builder().status(code);
                Ok::<_, Infallible>(reply.body(kube::client::Body::from(body.as_bytes().to_vec())).unwrap())
            };
            let client = kube::Client::new(tower::service_fn(reply), "team");
            let read = Stored::read(&client, "team", "tls").await.err();
            let absent = Stored { client, namespace: "team".into(), name: "tls".into(), secret: None };
            let written = absent.write_serving(&ObjectMeta::default(), &Serving::default()).await.err();
            tracing::warn!("{:?}, {:?}", read.unwrap(), Problem::from(written.unwrap()));
        }
        let mut text = String::new();
        (&*log).rewind().and_then(|()| (&*log).read_to_string(&mut text)).unwrap();
        assert!(text.contains("cannot get Secret team/tls") && !text.contains("hunter2"), "{text}");
    }
}
