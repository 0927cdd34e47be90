//! A small blocking client, for driving a control plane.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::Error;

/// A blocking client of one API server, on plain JSON. Paths are sent as they are given.
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    server: String,
    authority: Arc<str>,
    token: String,
    /// The user and then the groups to impersonate, if any.
    identity: Vec<String>,
    accept: &'static str,
    resources: Arc<Mutex<HashMap<(String, String), Resource>>>,
}

/// Where the API server serves one kind.
#[derive(Clone, Debug)]
pub struct Resource {
    root: String,
    plural: String,
    namespaced: bool,
}

impl Resource {
    /// The path of an object, or with no `name` of its collection. With no `namespace`, that spans all namespaces.
    pub fn path(&self, namespace: &str, name: &str) -> String {
        let scope =
            if self.namespaced && !namespace.is_empty() { format!("/namespaces/{namespace}") } else { String::new() };
        let separator = if name.is_empty() { "" } else { "/" };
        format!("{}{scope}/{}{separator}{name}", self.root, self.plural)
    }

    /// Whether its objects live in namespaces.
    pub fn is_namespaced(&self) -> bool {
        self.namespaced
    }
}

impl Client {
    pub(crate) fn new(port: u16, authority: &str, token: &str) -> Self {
        let root = Certificate::from_pem(authority.as_bytes()).expect("the authority was just generated");
        let config = ureq::Agent::config_builder()
            .tls_config(tls(RootCerts::new_with_certs(&[root])))
            .proxy(None)
            .http_status_as_error(false)
            .max_idle_connections(32)
            .max_idle_connections_per_host(32)
            .timeout_recv_response(Some(Duration::from_secs(90)));
        Self {
            agent: config.build().into(),
            server: format!("https://127.0.0.1:{port}"),
            authority: authority.into(),
            token: token.to_owned(),
            identity: Vec::new(),
            accept: "*/*",
            resources: Arc::default(),
        }
    }

    /// The API server's URL.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// A client that acts as an existing ServiceAccount, for a day.
    pub fn service_account(&self, namespace: &str, name: &str) -> Result<Self, Error> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let reply = self.send("POST", &path, &json!({"spec": {"expirationSeconds": 86_400}}))?;
        Ok(Self { token: text(&reply["status"]["token"]).to_owned(), ..self.clone() })
    }

    /// A client that impersonates a user in some groups.
    pub fn impersonating(&self, user: &str, groups: &[String]) -> Self {
        Self { identity: [&[user.to_owned()], groups].concat(), ..self.clone() }
    }

    /// A client whose reads and watches give only each object's `metadata`.
    pub fn metadata_only(&self) -> Self {
        Self { accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1", ..self.clone() }
    }

    /// A kubeconfig with this client's credentials and the given default namespace.
    pub fn kubeconfig(&self, namespace: &str) -> String {
        let authority = BASE64_STANDARD.encode(&*self.authority);
        let user = match self.identity.split_first() {
            Some((user, groups)) => json!({"token": self.token, "as": user, "as-groups": groups}),
            None => json!({"token": self.token}),
        };
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "plane", "cluster": {"server": self.server, "certificate-authority-data": authority}}],
            "users": [{"name": "plane", "user": user}],
            "contexts": [{"name": "plane", "context": {"cluster": "plane", "user": "plane", "namespace": namespace}}],
            "current-context": "plane",
        });
        format!("{config:#}\n")
    }

    /// Reads a path. A reply that is not JSON comes back as a string.
    pub fn get(&self, path: &str) -> Result<Value, Error> {
        self.send("GET", path, &Value::Null)
    }

    /// Sends a request, with no body if that is null. A `PATCH` is a server-side apply if the path has `force=`, a JSON
    /// patch if the body is a list, and else a merge patch.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value, Error> {
        let (code, mut reader) = self.open(method, path, body)?;
        let request = format!("{method} {path}");
        let mut bytes = Vec::new();
        if let Err(error) = reader.read_to_end(&mut bytes) {
            return Err(Error::Unanswered { request, reason: error.to_string() });
        }
        let reply = serde_json::from_slice(&bytes).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&bytes)));
        if code < 300 {
            return Ok(reply);
        }
        Err(Error::Refused { request, code, message: text(reply.get("message").unwrap_or(&reply)).to_owned() })
    }

    /// The events of a watch, until it ends. The path has the query, `watch=true` included.
    pub fn watch(&self, path: &str) -> Result<impl Iterator<Item = Value> + Send + use<>, Error> {
        let (code, reader) = self.open("GET", path, &Value::Null)?;
        let mut events =
            BufReader::new(reader).lines().map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
        if code >= 300 {
            let message = text(&events.next().unwrap_or_default()["message"]).to_owned();
            return Err(Error::Refused { request: format!("GET {path}"), code, message });
        }
        Ok(events)
    }

    /// Creates or updates an object by a forced server-side apply, as `kubectl` does. Unknown fields are errors.
    pub fn apply(&self, object: &Value) -> Result<Value, Error> {
        let path = format!("{}?fieldManager=kubectl&force=true&fieldValidation=Strict", self.path_of(object)?);
        self.send("PATCH", &path, object)
    }

    /// The path of an object. One that names no namespace is in `default`.
    pub fn path_of(&self, object: &Value) -> Result<String, Error> {
        let resource = self.resource(text(&object["apiVersion"]), text(&object["kind"]))?;
        let metadata = &object["metadata"];
        Ok(resource.path(metadata["namespace"].as_str().unwrap_or("default"), text(&metadata["name"])))
    }

    /// Looks up a kind through API discovery, and caches the answer.
    pub fn resource(&self, api_version: &str, kind: &str) -> Result<Resource, Error> {
        let known = || self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(resource) = known().get(&key) {
            return Ok(resource.clone());
        }
        let root = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let listing = match self.get(&root) {
            Err(error) if error.code() == Some(404) => Value::Null,
            other => other?,
        };
        let mut entries = listing["resources"].as_array().into_iter().flatten();
        let entry = entries.find(|entry| entry["kind"] == kind && !text(&entry["name"]).contains('/'));
        let entry = entry.ok_or_else(|| Error::UnknownKind(format!("{kind} in {api_version}")))?;
        let resource =
            Resource { root, plural: text(&entry["name"]).to_owned(), namespaced: entry["namespaced"] == true };
        known().insert(key, resource.clone());
        Ok(resource)
    }

    fn open(&self, method: &str, path: &str, body: &Value) -> Result<(u16, ureq::BodyReader<'static>), Error> {
        let content_type = match method {
            "PATCH" if path.contains("force=") => "application/apply-patch+yaml",
            "PATCH" if body.is_array() => "application/json-patch+json",
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.server))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type)
            .header("Accept", self.accept);
        for (index, name) in self.identity.iter().enumerate() {
            request = request.header(if index == 0 { "Impersonate-User" } else { "Impersonate-Group" }, name);
        }
        let run = || -> Result<_, ureq::Error> {
            if body.is_null() {
                self.agent.run(request.body(())?)
            } else {
                self.agent.run(request.body(body.to_string())?)
            }
        };
        match run() {
            Ok(response) => Ok((response.status().as_u16(), response.into_body().into_reader())),
            Err(error) => Err(Error::Unanswered { request: format!("{method} {path}"), reason: error.to_string() }),
        }
    }
}

pub(crate) fn tls(roots: RootCerts) -> TlsConfig {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
