//! Reading and writing the two Secrets.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use killick_pki::rotation::{Authority, Serving};
use kube::api::{Api, ObjectMeta};

use super::{Failure, Owner, Problem, call, post_params};

const OPAQUE: &str = "Opaque";
const TLS: &str = "kubernetes.io/tls";

/// A Secret as it was read. A write succeeds only if it is still so.
pub(super) struct Stored {
    api: Api<Secret>,
    namespace: String,
    name: String,
    secret: Option<Secret>,
}

impl Stored {
    pub(super) async fn read(client: &kube::Client, namespace: &str, name: &str) -> Result<Self, Problem> {
        let api = Api::namespaced(client.clone(), namespace);
        let mut stored = Self { api, namespace: namespace.into(), name: name.into(), secret: None };
        stored.secret = call("get", &stored.to_string(), stored.api.get_opt(name)).await?;
        Ok(stored)
    }

    pub(super) fn metadata(&self) -> ObjectMeta {
        self.secret.as_ref().map(|secret| secret.metadata.clone()).unwrap_or_default()
    }

    pub(super) fn contested(&self, what: &str) -> Problem {
        Problem::contested(&self.to_string(), what)
    }

    pub(super) fn serving(&self) -> Serving {
        Serving::from_data(|key| self.get(key))
    }

    /// The authority in it, and the metadata to write it with.
    pub(super) async fn claim_authority(&self, owner: &dyn Owner) -> Result<(Option<Authority>, ObjectMeta), Problem> {
        let authority = Authority::from_data(|key| self.get(key))
            .map_err(|error| Problem::lasting("NewerFormat", format!("{self}: {error}")))?;
        // NAME-ca is a common name for another tool's CA, whose key an adoption would erase.
        let may_adopt = authority.is_some() || self.data().values().all(|value| value.0.is_empty());
        Ok((authority, self.claim(owner, may_adopt, &[OPAQUE]).await?))
    }

    pub(super) async fn claim_serving(&self, owner: &dyn Owner) -> Result<ObjectMeta, Problem> {
        self.claim(owner, true, &[TLS, OPAQUE]).await
    }

    pub(super) async fn write_authority(&self, metadata: &ObjectMeta, authority: &Authority) -> Result<(), Failure> {
        let data = authority.data().into_iter().map(|(key, value)| (key.into(), ByteString(value))).collect();
        self.write(metadata, OPAQUE, data).await
    }

    /// Other keys stay: the pod of an adopted Secret may read them.
    pub(super) async fn write_serving(&self, metadata: &ObjectMeta, serving: &Serving) -> Result<(), Failure> {
        let mut data = self.data();
        data.extend(serving.data().map(|(key, value)| (key.into(), ByteString(value.into()))));
        self.write(metadata, TLS, data).await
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
            "TargetConflict",
            format!("{self} cannot be used, since {flaw}: delete it, or choose another name"),
        ))
    }

    async fn write(
        &self,
        metadata: &ObjectMeta,
        new_type: &str,
        data: BTreeMap<String, ByteString>,
    ) -> Result<(), Failure> {
        let mut secret =
            self.secret.clone().unwrap_or_else(|| Secret { type_: Some(new_type.into()), ..Secret::default() });
        let resource_version = secret.metadata.resource_version;
        secret.metadata = ObjectMeta { name: Some(self.name.clone()), resource_version, ..metadata.clone() };
        secret.data = Some(data);
        match self.secret {
            Some(_) => call("update", &self.to_string(), self.api.replace(&self.name, &post_params(), &secret)).await,
            None => call("create", &self.to_string(), self.api.create(&post_params(), &secret)).await,
        }
        .map(drop)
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
