//! Finds and checks each `caBundle` in webhook configurations, CRDs and APIServices.

use jiff::Timestamp;
use killick_api::syntax::decode_base64;
use killick_api::{Problem, Step};
use killick_pki::ca_bundle::{self, Flaw};
use serde_json::Value;

use crate::output::{Finding, Severity};

/// The API group and version, kind and plural of everything that has a `caBundle`.
pub(crate) const KINDS: [(&str, &str, &str); 4] = [
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"),
    ("apiregistration.k8s.io/v1", "APIService", "apiservices"),
];

/// How the API server reaches one server: a `clientConfig`, or an APIService's `spec`.
pub(crate) struct Client<'a> {
    pub(crate) config: &'a Value,
    path: Vec<Step>,
    converts: bool,
}

pub(crate) fn has_ca_bundles(object: &Value) -> bool {
    KINDS.iter().any(|(api_version, kind, _)| object["apiVersion"] == *api_version && object["kind"] == *kind)
}

pub(crate) fn clients(object: &Value) -> Vec<Client<'_>> {
    let paths: Vec<Vec<Step>> = match object["kind"].as_str().filter(|_| has_ca_bundles(object)) {
        None => Vec::new(),
        Some("APIService") => vec![vec!["spec".into()]],
        Some("CustomResourceDefinition") => {
            vec![["spec", "conversion", "webhook", "clientConfig"].map(Step::from).into()]
        }
        Some(_) => (0..object["webhooks"].as_array().map_or(0, Vec::len))
            .map(|index| vec!["webhooks".into(), index.into(), "clientConfig".into()])
            .collect(),
    };
    let client = |path: Vec<Step>| {
        let config = path.iter().fold(object, |value, step| match step {
            Step::Field(name) => &value[name],
            Step::Index(index) => &value[index],
        });
        config.is_object().then(|| Client { config, path, converts: object["kind"] == "CustomResourceDefinition" })
    };
    paths.into_iter().filter_map(client).collect()
}

impl Client<'_> {
    /// An absent or empty bundle passes: that is how a manifest leaves the field to an injector.
    pub(crate) fn check(&self, now: Timestamp) -> Vec<Finding> {
        let text = match &self.config["caBundle"] {
            Value::Null => return Vec::new(),
            Value::String(text) => text,
            _ => return vec![self.not_base64("")],
        };
        let Some(bundle) = decode_base64(text) else { return vec![self.not_base64(text)] };
        let finding = |flaw: Flaw| {
            let severity = if flaw.is_broken() { Severity::Error } else { Severity::Warning };
            let mut message = flaw.to_string();
            if self.converts && !ca_bundle::ratchet_allows(Some(b""), &bundle, true) {
                message += "; since Kubernetes 1.31 a new CRD with it is not served, and an update to it is refused";
            }
            self.finding(severity, flaw.reason(), message).with_remedy(flaw.remedy())
        };
        ca_bundle::judge(&bundle, now).into_iter().map(finding).collect()
    }

    /// For a manifest that asks for injection. Whoever applies a field owns it, even if it is empty.
    pub(crate) fn applied_empty(&self) -> Option<Finding> {
        self.config.get("caBundle").filter(|value| value.is_null() || *value == "")?;
        let message = "is empty, so each later apply conflicts with the injected bundle, or wipes it";
        Some(self.finding(Severity::Error, Flaw::Placeholder.reason(), message).with_remedy(Flaw::Placeholder.remedy()))
    }

    pub(crate) fn finding(&self, severity: Severity, reason: &str, message: impl Into<String>) -> Finding {
        let path = self.path.iter().cloned().chain(["caBundle".into()]).collect();
        Finding::at_field(severity, reason, Problem::new(path, message))
    }

    fn not_base64(&self, text: &str) -> Finding {
        let (flaw, message) = if text.contains("PRIVATE KEY-----") {
            (Flaw::PrivateKey, "holds a private key")
        } else if text.contains("-----BEGIN") {
            (Flaw::Unloadable, "is PEM that is not base64-encoded, so the API server refuses the object")
        } else if text.len() < 64 {
            (Flaw::Placeholder, "is a placeholder that is not base64, so the API server refuses the object")
        } else {
            (Flaw::Unloadable, "is not base64 (spaces count), so the API server refuses the object")
        };
        self.finding(Severity::Error, flaw.reason(), message).with_remedy(flaw.remedy())
    }
}
