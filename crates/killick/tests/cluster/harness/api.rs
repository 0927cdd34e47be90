//! The API server, as one user of one scenario.
//!
//! A reference is `Kind name`, `Kind namespace/name` or, for other APIs than those in [`api_version`],
//! `group/version/Kind name`. The namespace defaults to the scenario's. `?query` may follow, and
//! so may a subresource, after a namespace: `Kind namespace/name/status`.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use killick_plane::{Client, Error, Resource};
use serde_json::{Value, json};

use super::{Cluster, eventually};

/// The API groups whose objects an operator serves only if they carry its instance label.
const SERVED: [&str; 4] = ["killick.dev/", "trust.cert-manager.io/", "secretgen.", "clustersecret.io/"];

#[derive(Clone)]
pub(crate) struct Api {
    /// The scenario's name and namespace.
    pub(crate) id: String,
    /// The user's name, as RBAC and the audit log have it.
    pub(crate) user: String,
    /// This user's kubeconfig. Its namespace is the scenario's.
    pub(crate) kubeconfig: PathBuf,
    /// The scenario's own folder, for any files.
    pub(crate) folder: PathBuf,
    pub(crate) client: Client,
    pub(crate) cluster: Cluster,
    /// The paths of what was applied, to be deleted at the end.
    pub(super) applied: Arc<Mutex<Vec<String>>>,
    /// How long the audit log was when the scenario began.
    pub(super) audit_start: u64,
}

/// YAML text with any number of documents, or one JSON object, or a JSON list of objects.
pub(crate) trait Manifests {
    fn yaml(&self) -> String;

    #[track_caller]
    fn objects(&self) -> Vec<Value> {
        let yaml = self.yaml();
        let documents: Vec<Value> = match serde_json::from_str(&yaml) {
            Ok(json) => vec![json],
            Err(_) => serde_saphyr::from_multiple(&yaml).unwrap(),
        };
        let items = |document| if let Value::Array(items) = document { items } else { vec![document] };
        documents.into_iter().flat_map(items).filter(|object| !object.is_null()).collect()
    }
}

impl Manifests for str {
    fn yaml(&self) -> String {
        // Text in a test's source is indented with it, and a `---` counts only in the first column.
        let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let common = self.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
        self.lines().flat_map(|line| [&line[common.min(indent(line))..], "\n"]).collect()
    }
}

impl Manifests for String {
    fn yaml(&self) -> String {
        self.as_str().yaml()
    }
}

impl Manifests for Value {
    fn yaml(&self) -> String {
        self.to_string()
    }
}

impl<T: Manifests + ?Sized> Manifests for &T {
    fn yaml(&self) -> String {
        (**self).yaml()
    }
}

impl Api {
    /// Replaces `$ID`. Every method here does so with its arguments.
    pub(crate) fn expand(&self, text: &str) -> String {
        text.replace("$ID", &self.id)
    }

    /// Applies manifests and returns the last as stored. The namespace defaults to the scenario's. An object of killick
    /// or of a drop-in gets the scenario's instance label, unless it has one; a null one leaves it out.
    #[track_caller]
    pub(crate) fn apply(&self, manifests: impl Manifests) -> Value {
        self.try_apply(manifests).unwrap()
    }

    #[track_caller]
    pub(crate) fn try_apply(&self, manifests: impl Manifests) -> Result<Value, Error> {
        self.apply_all(self.expand(&manifests.yaml()).objects())
    }

    #[track_caller]
    fn apply_all(&self, objects: Vec<Value>) -> Result<Value, Error> {
        let mut stored = Value::Null;
        for mut object in objects {
            let api_version = object["apiVersion"].as_str().expect("a manifest has an apiVersion").to_owned();
            let kind = object["kind"].as_str().expect("a manifest has a kind").to_owned();
            if self.client.resource(&api_version, &kind)?.is_namespaced() && object["metadata"]["namespace"].is_null() {
                object["metadata"]["namespace"] = json!(self.id);
            }
            if SERVED.iter().any(|group| api_version.starts_with(group)) {
                let labels = &mut object["metadata"]["labels"];
                if labels.get("killick.dev/instance").is_none() {
                    labels["killick.dev/instance"] = json!(self.id);
                }
                labels.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            }
            stored = self.client.apply(&object)?;
            if kind == "CustomResourceDefinition" {
                self.wait_for_discovery(&stored);
            }
            // Deleting a namespace is dear, and other tests may use a CRD that is not named for this scenario.
            let path = self.client.path_of(&object)?;
            if kind != "Namespace" && (kind != "CustomResourceDefinition" || path.contains(&self.id)) {
                self.applied.lock().unwrap().push(path);
            }
        }
        Ok(stored)
    }

    fn wait_for_discovery(&self, crd: &Value) {
        let spec = &crd["spec"];
        // With a placeholder for its caBundle, a CRD is never served.
        if spec["conversion"]["webhook"]["clientConfig"]["caBundle"].is_null() {
            let version = spec["versions"].as_array().unwrap().iter().find(|version| version["served"] == true);
            let api = format!("{}/{}", spec["group"].as_str().unwrap(), version.unwrap()["name"].as_str().unwrap());
            eventually(&api, || self.client.resource(&api, spec["names"]["kind"].as_str().unwrap()));
        }
    }

    /// Makes a namespace.
    #[track_caller]
    pub(crate) fn namespace(&self, name: &str) {
        self.namespace_with(name, json!({}));
    }

    /// Makes a namespace, or changes it, to have exactly these `labels` and `annotations`.
    #[track_caller]
    pub(crate) fn namespace_with(&self, name: &str, mut metadata: Value) {
        metadata["name"] = json!(name);
        self.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    }

    /// The object, or `None` on a 404.
    #[track_caller]
    pub(crate) fn get(&self, reference: &str) -> Option<Value> {
        match self.send("GET", reference, &Value::Null) {
            Err(error) if error.code() == Some(404) => None,
            result => Some(result.unwrap()),
        }
    }

    /// The object, which must exist.
    #[track_caller]
    pub(crate) fn object(&self, reference: &str) -> Value {
        self.send("GET", reference, &Value::Null).unwrap()
    }

    /// `Kind` in all namespaces or `Kind namespace`, with any `?query`.
    #[track_caller]
    pub(crate) fn list(&self, collection: &str) -> Vec<Value> {
        let mut list = self.client.get(&self.collection(collection)).unwrap();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    /// A merge patch or, if it is a list, a JSON patch.
    #[track_caller]
    pub(crate) fn patch(&self, reference: &str, patch: Value) -> Value {
        self.send("PATCH", reference, &patch).unwrap()
    }

    /// For `--cascade`, add `?propagationPolicy=Orphan` or `Foreground`.
    #[track_caller]
    pub(crate) fn delete(&self, reference: &str) {
        self.send("DELETE", reference, &Value::Null).unwrap();
    }

    /// Any request. A `POST` goes to the collection of `reference`, unless that names a subresource.
    pub(crate) fn send(&self, method: &str, reference: &str, body: &Value) -> Result<Value, Error> {
        let reference = self.expand(reference);
        let (reference, query) = reference.split_at(reference.find('?').unwrap_or(reference.len()));
        let (kind, place) = reference.split_once(' ').expect("a reference is `Kind name`");
        let resource = self.resource(kind)?;
        let (namespace, name) = place.split_once('/').filter(|_| resource.is_namespaced()).unwrap_or((&self.id, place));
        let name = if method == "POST" && !name.contains('/') { "" } else { name };
        let body = serde_json::from_str(&self.expand(&body.to_string())).unwrap();
        self.client.send(method, &(resource.path(namespace, name) + query), &body)
    }

    /// The events (`type`, `object`) from now on of a collection, written as for [`Self::list`].
    #[track_caller]
    pub(crate) fn watch(&self, collection: &str) -> Receiver<Value> {
        let path = self.collection(collection);
        let path = format!("{path}{}", if path.contains('?') { '&' } else { '?' });
        let version = self.client.get(&format!("{path}limit=1")).unwrap()["metadata"]["resourceVersion"].take();
        let mut events =
            self.client.watch(&format!("{path}watch=true&resourceVersion={}", version.as_str().unwrap())).unwrap();
        let (sender, receiver) = channel();
        std::thread::spawn(move || events.try_for_each(|event| sender.send(event)));
        receiver
    }

    /// The Events about the objects of one name, oldest first, in the form of `events.k8s.io` (`reason`, `note`, `type`).
    #[track_caller]
    pub(crate) fn events(&self, name: &str) -> Vec<Value> {
        let mut events = self.list(&format!("events.k8s.io/v1/Event?fieldSelector=regarding.name={name}"));
        events.retain(|event| event["regarding"]["namespace"].as_str().is_none_or(|found| found.starts_with(&self.id)));
        events.sort_by_key(|event| event["eventTime"].to_string());
        events
    }

    #[track_caller]
    fn collection(&self, collection: &str) -> String {
        let collection = self.expand(collection);
        let (collection, query) = collection.split_at(collection.find('?').unwrap_or(collection.len()));
        let (kind, namespace) = collection.split_once(' ').unwrap_or((collection, ""));
        self.resource(kind).unwrap().path(namespace, "") + query
    }

    fn resource(&self, kind: &str) -> Result<Resource, Error> {
        match kind.rsplit_once('/') {
            Some((api_version, kind)) => self.client.resource(api_version, kind),
            None if kind == "ClusterTrustBundle" => (self.client.resource("certificates.k8s.io/v1beta1", kind))
                .or_else(|_| self.client.resource("certificates.k8s.io/v1alpha1", kind)),
            None => self.client.resource(api_version(kind), kind),
        }
    }
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        _ if killick_api::kinds::OwnerKind::native().any(|it| it.row().name == kind) => "killick.dev/v1alpha1",
        "Password" | "RSAKey" | "SSHKey" | "Certificate" => "secretgen.k14s.io/v1alpha1",
        "SecretExport" | "SecretImport" => "secretgen.carvel.dev/v1alpha1",
        "APIService" => "apiregistration.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "ControllerRevision" | "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet" => "apps/v1",
        "Rollout" => "argoproj.io/v1alpha1",
        "EndpointSlice" => "discovery.k8s.io/v1",
        "Lease" => "coordination.k8s.io/v1",
        _ if kind.contains("Role") => "rbac.authorization.k8s.io/v1",
        _ if kind.starts_with("Validating") || kind.starts_with("Mutating") => "admissionregistration.k8s.io/v1",
        _ => "v1",
    }
}

/// The decoded value under a key of a Secret or ConfigMap. Empty if there is none.
pub(crate) fn bytes(object: &Value, key: &str) -> Vec<u8> {
    // The items of a list have no kind, but only a Secret has a type.
    let encoded = if object["type"].is_string() { &object["data"][key] } else { &object["binaryData"][key] };
    match encoded.as_str() {
        Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
        None => object["data"][key].as_str().unwrap_or_default().into(),
    }
}

/// [`bytes`] as text.
pub(crate) fn text(object: &Value, key: &str) -> String {
    String::from_utf8(bytes(object, key)).unwrap()
}
