//! GeneratedSecret.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::{self, generated};
use crate::{Binding, DeletionPolicy, Duration, TargetMetadata, patterns, status};

/// What to generate, and when to generate it anew.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "killick.dev", version = "v1alpha1", kind = "GeneratedSecret", shortname = "kgs", category = "killick")]
#[kube(namespaced, status = "GeneratedSecretStatus", derive = "Default", derive = "PartialEq")]
#[kube(doc = "Makes passwords, keys and a certificate once, in one Secret, and replaces them only when asked to.")]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Secret", type_ = "string", json_path = ".status.binding.name"),
    printcolumn(name = "Generated", type_ = "date", json_path = ".status.generatedAt"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [generated::VALUES_OR_CERTIFICATE]))]
pub struct GeneratedSecretSpec {
    /// The Secret's keys. One that leaves this list stays in the Secret.
    #[schemars(length(max = 64), extend("x-kubernetes-validations" = [generated::ONE_ENTRY_A_KEY]))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<GeneratedValue>,
    /// Makes `tls.crt`, `tls.key` and `ca.crt`, and renews them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<GeneratedCertificate>,
    /// Replace every generated value this long after it was made. Default: never.
    #[schemars(schema_with = "period")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotate_every: Option<Duration>,
    /// How long a replaced value stays as `KEY.previous`, and a replaced CA in `ca.crt`. Default: until the next
    /// rotation, or with a CA `24h`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep_previous_for: Option<Duration>,
    /// The Secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<GeneratedTarget>,
    /// Stop every write to the Secret, renewals included. Status still says what is due. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
}

/// One key of the Secret, and exactly one way to get its value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [generated::ONE_GENERATOR]))]
pub struct GeneratedValue {
    /// The key.
    #[schemars(schema_with = "key")]
    pub key: String,
    /// This text. It follows the spec, and anyone who may read this object can read it.
    #[schemars(length(max = 65_536))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub literal: Option<String>,
    /// A password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<Password>,
    /// Random bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub random: Option<Random>,
    /// A private key in OpenSSH's format. The default algorithm is `Ed25519`.
    #[schemars(extend("x-kubernetes-validations" = [generated::BITS_FIT_SSH_KEY]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ssh_key: Option<KeyRecipe>,
    /// A private key in PKCS#8 PEM. The default algorithm is `ECDSA`.
    #[schemars(extend("x-kubernetes-validations" = [generated::BITS_FIT]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_key: Option<KeyRecipe>,
}

/// A password of letters and digits, and of symbols if `symbols` asks for any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [generated::MINIMUMS_FIT]))]
pub struct Password {
    /// How many characters it has. Default: 32.
    #[schemars(extend("x-kubernetes-validations" = [generated::SIZE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    /// The least number of digits. Default: 0.
    #[schemars(extend("x-kubernetes-validations" = [generated::MINIMUM]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digits: Option<usize>,
    /// The least number of upper-case letters. Default: 0.
    #[schemars(extend("x-kubernetes-validations" = [generated::MINIMUM]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upper: Option<usize>,
    /// The least number of lower-case letters. Default: 0.
    #[schemars(extend("x-kubernetes-validations" = [generated::MINIMUM]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lower: Option<usize>,
    /// The least number of symbols. Default: 0, with which it has none.
    #[schemars(extend("x-kubernetes-validations" = [generated::MINIMUM]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbols: Option<usize>,
    /// The symbols. Default: `-._~`, which need no escaping in a URL.
    #[schemars(length(min = 1, max = 64), pattern(patterns::SYMBOLS))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol_set: Option<String>,
}

/// Random bytes, and how they are written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [generated::UUID_HAS_NO_SIZE]))]
pub struct Random {
    /// How many. Default: 32.
    #[schemars(extend("x-kubernetes-validations" = [generated::SIZE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// `hex`, `base64` (the default), `base64url` (with no padding), `raw`, or `uuid` (version 4).
    #[schemars(with = "Encoding")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
}

/// How random bytes are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the field that takes it explains them")]
pub enum Encoding {
    Hex,
    #[default]
    Base64,
    Base64Url,
    Raw,
    Uuid,
}

/// A private key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyRecipe {
    /// `Ed25519`, `ECDSA` or `RSA`.
    #[schemars(with = "KeyAlgorithm")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<KeyAlgorithm>,
    /// For ECDSA 256 (the default), 384 or 521. For RSA 2048, 3072 (the default) or 4096.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<usize>,
    /// The key of the Secret that gets the public key. Default: none does.
    #[schemars(schema_with = "key")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_key: Option<String>,
}

/// A family of keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "the names say it")]
pub enum KeyAlgorithm {
    Ed25519,
    #[serde(rename = "ECDSA")]
    Ecdsa,
    #[serde(rename = "RSA")]
    Rsa,
}

/// A certificate with its key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [generated::BITS_FIT, generated::CA_HAS_NO_USAGES]))]
pub struct GeneratedCertificate {
    /// The subject's CN. Default: this object's name.
    #[schemars(length(min = 1, max = 64))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common_name: Option<String>,
    /// The subject's O.
    #[schemars(length(max = 16), inner(length(min = 1, max = 64)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub organizations: Vec<String>,
    /// The DNS names that it is valid for.
    #[schemars(length(max = 100), inner(length(max = 253), pattern(patterns::HOST_NAME)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dns_names: Vec<String>,
    /// The IP addresses that it is valid for.
    #[schemars(length(max = 100), extend("items" = {"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ip_addresses: Vec<String>,
    /// The URIs that it is valid for, such as a SPIFFE ID.
    #[schemars(length(max = 100), inner(length(max = 2048), pattern(patterns::URI)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uris: Vec<String>,
    /// Any of `server` and `client`. Default: `server`. A CA takes none.
    #[schemars(length(min = 1, max = 2))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usages: Option<Vec<Usage>>,
    /// It may sign other certificates. Default: false.
    #[serde(rename = "isCA", default, skip_serializing_if = "Option::is_none")]
    pub is_ca: Option<bool>,
    /// It is renewed after two thirds of this, and never outlasts its issuer. Default: `2160h`, or for a CA `87600h`.
    #[schemars(schema_with = "period")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifetime: Option<Duration>,
    /// `ECDSA` (the default), `Ed25519` or `RSA`.
    #[schemars(with = "KeyAlgorithm")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<KeyAlgorithm>,
    /// For ECDSA 256 (the default), 384 or 521. For RSA 2048, 3072 (the default) or 4096.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<usize>,
    /// Who signs it. Default: it signs itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issuer: Option<CertificateIssuer>,
    /// Other names for `tls.crt` and `tls.key`. The Secret's type then defaults to `Opaque`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<CertificateKeys>,
}

/// A side of a TLS connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Usage {
    Server,
    Client,
}

/// A CA of the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CertificateIssuer {
    /// The Secret that has the CA's `tls.crt` and `tls.key`, or else `crt.pem` and `key.pem`.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    pub secret: String,
    /// How long a new CA is only trusted, in `ca.crt`, before it signs this certificate. Default: `15m`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<Duration>,
}

/// The keys of the Secret that hold the certificate and its private key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CertificateKeys {
    /// In place of `tls.crt`.
    #[schemars(schema_with = "key")]
    pub certificate: String,
    /// In place of `tls.key`.
    #[schemars(schema_with = "key")]
    pub private_key: String,
}

/// The Secret of a GeneratedSecret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedTarget {
    /// Its name. A new name starts a new Secret with new values, and the old one stays. Default: this object's name.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type, which can never change. Default: `Opaque`, or with a certificate `kubernetes.io/tls`.
    #[serde(rename = "type")]
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = [rules::NO_TOKEN_TYPE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_: Option<String>,
    /// Its labels and annotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TargetMetadata>,
    /// Take over a Secret of that name that no controller owns. Its values stay, and only missing keys are generated.
    /// Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_existing: Option<bool>,
    /// The same, only for the Secret of secretgen-controller's Password, RSAKey, SSHKey or Certificate of this object's
    /// name. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_predecessor: Option<bool>,
    /// `Retain` (the default) leaves the Secret when this object is deleted. `Delete` removes it, and the values are lost.
    #[schemars(with = "DeletionPolicy")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_policy: Option<DeletionPolicy>,
}

/// How a GeneratedSecret stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedSecretStatus {
    /// The `metadata.generation` that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready`.
    #[schemars(schema_with = "status::conditions_schema")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The `deletionPolicy` that has taken effect. It is `Retain` only once no Secret would be deleted with this object.
    #[schemars(with = "DeletionPolicy")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// When the values were first made or adopted, or last rotated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generated_at: Option<Time>,
    /// When `rotateEvery` next replaces them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_rotation: Option<Time>,
    /// The last value of the annotation `killick.dev/rotate` that has been dealt with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_rotate: Option<String>,
    /// When the certificate expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate_expiry: Option<Time>,
    /// The Secret, as servicebinding.io expects it of a provisioned service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding: Option<Binding>,
}

impl Password {
    /// The default `length`.
    pub const LENGTH: usize = 32;
}

/// A key of the Secret, which leaves room for `.previous`.
fn key(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({
        "type": "string",
        "maxLength": 244,
        "pattern": patterns::DATA_KEY,
        "x-kubernetes-validations": [generated::NOT_PREVIOUS],
    })
}

/// A duration after which something is written anew.
fn period(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let mut schema = Duration::json_schema(generator);
    schema.insert("x-kubernetes-validations".into(), serde_json::json!([rules::DURATION_IN_RANGE, generated::PERIOD]));
    schema
}
