//! WebhookCertificate.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DeletionPolicy, Duration, Targets, patterns, reasons, rules, status};

/// The names that the certificate is for, and the Secret that holds it.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "killick.dev",
    version = "v1alpha1",
    kind = "WebhookCertificate",
    shortname = "kwc",
    category = "killick"
)]
#[kube(namespaced, status = "WebhookCertificateStatus", derive = "Default", derive = "PartialEq")]
#[kube(
    doc = "Keeps a webhook's serving certificate and its CA, and injects the CA where killick.dev/inject-ca-from asks for it."
)]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Injected", type_ = "integer", json_path = ".status.targets.synced"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".status.certificateExpiry"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::SOME_HOST]))]
pub struct WebhookCertificateSpec {
    /// A Service of this namespace. The certificate gets `NAME.NAMESPACE.svc` and `NAME.NAMESPACE.svc.cluster.local`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<ServiceName>,
    /// Further DNS names of the certificate.
    #[schemars(length(max = 100), inner(length(max = 253), pattern(patterns::HOST_NAME)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dns_names: Vec<String>,
    /// IP addresses of the certificate.
    #[schemars(length(max = 100), extend("items" = {"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ip_addresses: Vec<String>,
    /// The Secret that gets `tls.crt`, `tls.key` and `ca.crt`. The CA's key is kept in the Secret `SECRETNAME-ca`,
    /// which no Pod should mount. Default: this object's name.
    #[schemars(length(max = 250), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
    /// Take over an object of the same name that no controller owns, keeping its UID. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_existing: Option<bool>,
    /// `Retain` (the default) leaves both Secrets when this object is deleted. `Delete` removes them, and with them the
    /// CA's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// How long certificates last, and how long each step of a CA rotation waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifetimes: Option<Lifetimes>,
}

/// A Service of the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceName {
    /// The Service's name.
    #[schemars(length(max = 63), pattern(patterns::DNS_LABEL))]
    pub name: String,
}

/// The times of a certificate's life. The methods of the same names fill in the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::CERTIFICATE_OUTLASTS_DRAIN, rules::AUTHORITY_OUTLASTS_ROTATION]))]
pub struct Lifetimes {
    /// The life of the serving certificate. It is renewed after two thirds. Default: `2160h`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Duration>,
    /// The life of the CA. It is rotated after two thirds. Default: `26280h`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authority: Option<Duration>,
    /// How long API servers get to learn a new CA before it signs. Default: `15m`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<Duration>,
    /// How long Pods get to load the new certificate before the old CA is dropped. Default: `15m`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drain: Option<Duration>,
}

/// How a WebhookCertificate stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookCertificateStatus {
    /// The `metadata.generation` that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready`.
    #[schemars(schema_with = "status::conditions_schema")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// `Steady`, or the step of a CA rotation: `Staged`, `Settling`, then `Draining`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Phase")]
    pub phase: Option<Phase>,
    /// When the serving certificate expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate_expiry: Option<Time>,
    /// When the active CA expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authority_expiry: Option<Time>,
    /// The last value of the annotation `killick.dev/rotate` whose rotation has started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_rotate: Option<String>,
    /// How injection of the CA stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Targets>,
}

/// The step of a CA rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    /// No rotation is under way.
    #[default]
    Steady,
    /// The next CA exists, and is being added to every target.
    Staged,
    /// Every target has the next CA, and API servers get time to learn it.
    Settling,
    /// The new CA signs, and Pods get time to load the new certificate.
    Draining,
}

impl Phase {
    /// Its name, which is also the reason of the Event that says that it has begun.
    pub fn name(self) -> &'static str {
        match self {
            Self::Steady => reasons::STEADY,
            Self::Staged => reasons::STAGED,
            Self::Settling => reasons::SETTLING,
            Self::Draining => reasons::DRAINING,
        }
    }

    /// What happens in it, for people.
    pub fn meaning(self, settle: std::time::Duration, drain: std::time::Duration) -> String {
        let span = |wait| k8s_openapi::jiff::SignedDuration::try_from(wait).unwrap_or_default();
        match self {
            Self::Staged => "the new CA is being added to every target".into(),
            Self::Settling => format!("API servers get {:#} to learn the new CA", span(settle)),
            Self::Draining => format!("the new CA signs, and pods get {:#} to reload", span(drain)),
            Self::Steady => "the old CA is gone".into(),
        }
    }
}

impl Lifetimes {
    /// The life of the serving certificate.
    pub fn certificate(&self) -> std::time::Duration {
        or_minutes(self.certificate.as_ref(), 2160 * 60)
    }

    /// The life of the CA.
    pub fn authority(&self) -> std::time::Duration {
        or_minutes(self.authority.as_ref(), 26280 * 60)
    }

    /// The wait before a new CA signs.
    pub fn settle(&self) -> std::time::Duration {
        or_minutes(self.settle.as_ref(), 15)
    }

    /// The wait before the old CA is dropped.
    pub fn drain(&self) -> std::time::Duration {
        or_minutes(self.drain.as_ref(), 15)
    }
}

fn or_minutes(given: Option<&Duration>, minutes: u64) -> std::time::Duration {
    given.map_or(std::time::Duration::from_mins(minutes), Duration::get)
}
