//! Short ways to make what the tests of delivery need.

use base64::prelude::*;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::harness::{Api, Operator, Request, text};
use crate::webhook_certificates::backend::Backend;

/// A new self-signed CA, as PEM.
pub(crate) fn root(name: &str) -> String {
    root_with(name, |_| {})
}

pub(crate) fn root_with(name: &str, change: impl FnOnce(&mut CertificateParams)) -> String {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    change(&mut params);
    params.self_signed(&KeyPair::generate().unwrap()).unwrap().pem()
}

/// The common names in a PEM file, sorted.
pub(crate) fn names(pem: &str) -> Vec<String> {
    let certificates = killick_pki::read(pem.as_bytes()).map(|reading| reading.certificates).unwrap_or_default();
    let mut names: Vec<_> = certificates.iter().map(|it| it.subject().trim_start_matches("CN=").to_owned()).collect();
    names.sort();
    names
}

impl Api {
    /// Applies an object, given as `Kind name` or `Kind namespace/name` and its other fields.
    #[track_caller]
    pub(crate) fn put(&self, reference: &str, mut fields: Value) -> Value {
        let (kind, place) = reference.split_once(' ').unwrap();
        let core = matches!(kind, "Secret" | "ConfigMap" | "ResourceQuota");
        fields["apiVersion"] = json!(if core { "v1" } else { "killick.dev/v1alpha1" });
        fields["kind"] = json!(kind);
        let (namespace, name) =
            place.split_once('/').map_or((None, place), |(namespace, name)| (Some(namespace), name));
        fields["metadata"]["name"] = json!(name);
        if let Some(namespace) = namespace {
            fields["metadata"]["namespace"] = json!(namespace);
        }
        self.apply(fields)
    }

    /// Makes the namespaces `$ID-a`, `$ID-b` and so on, one for each letter.
    pub(crate) fn tenants(&self, letters: &str) {
        letters.chars().for_each(|letter| self.namespace(&format!("$ID-{letter}")));
    }

    /// Sets the key `token` of the Secret `$ID/source`.
    pub(crate) fn set_source(&self, token: &str) -> Value {
        self.put("Secret source", json!({"stringData": {"token": token}}))
    }

    /// A ClusterSecret that copies `$ID/source` to `copy` in `$ID-*`. `target` adds to that or overrides it.
    pub(crate) fn cluster_secret(&self, name: &str, target: Value) -> Value {
        let spec = json!({"source": {"namespace": "$ID", "name": "source"}, "target": with_defaults(target)});
        self.put(&format!("ClusterSecret {name}"), json!({"spec": spec}))
    }

    /// The same as a SyncedSecret.
    pub(crate) fn synced_secret(&self, name: &str, target: Value) -> Value {
        let spec = json!({"source": {"name": "source"}, "target": with_defaults(target)});
        self.put(&format!("SyncedSecret {name}"), json!({"spec": spec}))
    }

    /// Makes the admission webhook `$ID`, of the kind `Mutating` or `Validating`, for writes to Secrets in `$ID-a`. `path`
    /// picks what the [`Backend`] does. It returns once the webhook is called.
    pub(crate) fn secret_webhook(&self, kind: &str, path: &str) {
        let (backend, issued) =
            (Backend::start(), rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
        let pair = [issued.cert.pem(), issued.signing_key.serialize_pem()].map(String::into_bytes);
        let client = json!({"url": format!("https://127.0.0.1:{}{path}", backend.port), "caBundle": BASE64_STANDARD.encode(&pair[0])});
        backend.follow_pem(move || Some(pair.clone()));
        self.apply(json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": format!("{kind}WebhookConfiguration"), "metadata": {"name": "$ID"},
            "webhooks": [{
                "name": "guard.example.com", "clientConfig": client, "sideEffects": "None", "admissionReviewVersions": ["v1"],
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "$ID-a"}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["secrets"]}],
            }],
        }));
        crate::harness::eventually("the webhook to be called", || {
            let _ = self.send("POST", "Secret $ID-a/probe?dryRun=All", &json!({"metadata": {"name": "probe"}}));
            backend.was_called_at(path)
        });
    }

    /// The notes of the Events with this reason.
    pub(crate) fn notes(&self, owner: &str, reason: &str) -> Vec<String> {
        let events = self.events(owner).into_iter().filter(|event| event["reason"] == reason);
        events.map(|event| event["note"].as_str().unwrap().replace(&self.id, "$ID")).collect()
    }

    /// Waits for an Event with this reason whose note has `part`, and returns that note.
    #[track_caller]
    pub(crate) fn wait_note(&self, owner: &str, reason: &str, part: &str) -> String {
        crate::harness::eventually(&format!("the Event {reason}: {part}"), || {
            let notes = self.notes(owner, reason);
            notes.iter().find(|note| note.contains(part)).cloned().ok_or(format!("{notes:?}"))
        })
    }

    /// Waits until the Secret's key `token` has this value.
    #[track_caller]
    pub(crate) fn wait_token(&self, place: &str, token: &str) -> Value {
        self.wait_until(&format!("Secret {place}"), |secret| text(secret, "token") == token)
    }

    /// Waits until everything that this account has done so far is in the audit log, by having it do one thing more.
    pub(crate) fn settled_requests(&self) -> Vec<Request> {
        let path = format!("/api/v1/namespaces/{}/pods/{}", self.id, fastrand::u32(..));
        assert!(self.client.get(&path).is_err());
        let mut requests = crate::harness::eventually("the audit log", || {
            Some(self.requests()).filter(|requests| requests.iter().any(|request| request.uri == path))
        });
        requests.retain(|request| request.resource != "pods");
        requests
    }
}

fn with_defaults(mut target: Value) -> Value {
    let fields = target.as_object_mut().unwrap();
    fields.entry("name").or_insert(json!("copy"));
    fields.entry("namespaces").or_insert(json!({"names": ["$ID-*"]}));
    target
}

pub(crate) fn leads(operator: &Operator) -> bool {
    operator.http("/metrics").1.contains("\nkillick_leader 1\n")
}

pub(crate) fn uid(object: &Value) -> &Value {
    &object["metadata"]["uid"]
}

pub(crate) fn message<'a>(object: &'a Value, kind: &str) -> &'a str {
    crate::harness::condition(object, kind)["message"].as_str().unwrap_or_default()
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
