//! ClusterBundle.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selector::{self, LabelSelector};
use crate::{
    DeletionPolicy, Duration, NamespaceSelection, OnConflict, RemovalLimit, Removals, TargetMetadata, Targets,
    patterns, rules, status,
};

/// Which certificates to gather, and where to deliver them.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "killick.dev", version = "v1alpha1", kind = "ClusterBundle", shortname = "kcb", category = "killick")]
#[kube(status = "ClusterBundleStatus", derive = "Default", derive = "PartialEq")]
#[kube(
    doc = "Gathers CA certificates and delivers them to namespaces as PEM, JKS or PKCS#12, and to a ClusterTrustBundle."
)]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Certificates", type_ = "integer", json_path = ".status.certificates"),
    printcolumn(name = "Synced", type_ = "integer", json_path = ".status.targets.synced"),
    printcolumn(name = "Desired", type_ = "integer", json_path = ".status.targets.desired"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct ClusterBundleSpec {
    /// Where the certificates come from. A bundle never reads its own targets.
    #[schemars(length(min = 1, max = 100), extend("x-kubernetes-validations" = [rules::SOURCE_SELECTORS_HAVE_TERMS]))]
    pub sources: Vec<BundleSource>,
    /// Certificates to leave out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop: Option<DropFilter>,
    /// How long a certificate that leaves the sources stays in the bundle, such as `24h`. One from `defaultCAs` never
    /// stays. Shortening or removing this purges at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep_removed_for: Option<Duration>,
    /// Where the bundle goes.
    pub target: BundleTarget,
    /// Stop every write to the copies, repairs included. Status still says what is due. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
}

/// One source of certificates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::ONE_KIND_OF_SOURCE]))]
pub struct BundleSource {
    /// Mozilla's roots, which are built in, or the operator's `--default-cas` file. Write `{}`.
    #[serde(rename = "defaultCAs")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_cas: Option<DefaultCas>,
    /// Keys of ConfigMaps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map: Option<ConfigMapSource>,
    /// One key of Secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<SecretSource>,
    /// ClusterTrustBundles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster_trust_bundle: Option<TrustBundleSource>,
    /// Certificates as PEM text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inline: Option<String>,
    /// The source may be absent, match nothing or be empty, and is picked up when it appears. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub optional: Option<bool>,
}

/// The default roots. It has no settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DefaultCas {}

/// ConfigMaps that hold certificates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::NAME_OR_SELECTOR]))]
pub struct ConfigMapSource {
    /// The namespace of the ConfigMaps.
    #[schemars(length(max = 63), pattern(patterns::DNS_LABEL))]
    pub namespace: String,
    /// The name of one ConfigMap.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The labels of any number of ConfigMaps. It needs at least one term.
    #[schemars(schema_with = "selector::schema")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// The key in `data` or `binaryData`, in which `*` is any run of characters. Default: every key.
    #[schemars(length(max = 253), pattern(patterns::DATA_KEY_GLOB))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// Secrets that hold certificates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::NAME_OR_SELECTOR]))]
pub struct SecretSource {
    /// The namespace of the Secrets.
    #[schemars(length(max = 63), pattern(patterns::DNS_LABEL))]
    pub namespace: String,
    /// The name of one Secret.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The labels of any number of Secrets. It needs at least one term.
    #[schemars(schema_with = "selector::schema")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// The one key to read. It takes no `*`, so that no private key is read by accident.
    #[schemars(length(max = 253), pattern(patterns::DATA_KEY))]
    pub key: String,
}

/// ClusterTrustBundles to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::NAME_OR_SIGNER]))]
pub struct TrustBundleSource {
    /// The name of one ClusterTrustBundle.
    #[schemars(length(max = 1024), pattern(patterns::TRUST_BUNDLE_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The signer whose ClusterTrustBundles to read.
    #[schemars(length(max = 571), pattern(patterns::SIGNER))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer_name: Option<String>,
    /// Narrows the signer's ClusterTrustBundles by label. Default: all of them.
    #[schemars(schema_with = "selector::schema")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

/// Certificates to leave out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DropFilter {
    /// Leave out each certificate from the moment it expires. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expired: Option<bool>,
    /// Leave out certificates that are no CA. Default: false.
    #[serde(rename = "nonCA")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub non_ca: Option<bool>,
    /// The SHA-256 fingerprints of certificates to leave out, in any letter case and with or without colons. They go at
    /// once, also from `defaultCAs`, despite `keepRemovedFor` and while a source is broken.
    #[schemars(length(max = 1000), inner(length(max = 95), pattern(patterns::FINGERPRINT)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<String>,
}

impl DropFilter {
    /// Whether `fingerprints` has this one, which is in lower-case hex.
    pub fn lists(&self, sha256: &str) -> bool {
        let digits = |listed: &String| {
            listed.bytes().filter(|it| *it != b':').map(|it| it.to_ascii_lowercase()).eq(sha256.bytes())
        };
        self.fingerprints.iter().any(digits)
    }
}

/// Where a bundle goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::SOME_BUNDLE_TARGET]))]
pub struct BundleTarget {
    /// The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels and annotations for every copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TargetMetadata>,
    /// The namespaces that get the ConfigMap and the Secret. Every part that is given must hold. Default: all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<NamespaceSelection>,
    /// Take over an object of the same name that no controller owns, keeping its UID. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_existing: Option<bool>,
    /// Take over what trust-manager's Bundle of the same name wrote, and nothing else. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_predecessor: Option<bool>,
    /// `Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// How many copies may be removed within ten minutes: a count such as 10, or a share such as "10%". Above it,
    /// removals wait for `killick approve`. Default: the operator's, which is 10 or 10%, whichever is more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "RemovalLimit")]
    pub removal_limit: Option<RemovalLimit>,
    /// With `Skip`, a namespace may keep its own object of the copies' name. With `Report` (the default) that is a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "OnConflict")]
    pub on_conflict: Option<OnConflict>,
    /// Create nothing, and fill each placeholder in `namespaces` whose annotation `killick.dev/fill-from` names this
    /// object. A placeholder gets only data. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_request: Option<bool>,
    /// The keys of a ConfigMap in each namespace.
    #[schemars(length(min = 1, max = 16), extend("x-kubernetes-validations" = [rules::UNIQUE_KEYS]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map: Option<Vec<BundleKey>>,
    /// The keys of a Secret in each namespace.
    #[schemars(length(min = 1, max = 16), extend("x-kubernetes-validations" = [rules::UNIQUE_KEYS]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<Vec<BundleKey>>,
    /// One ClusterTrustBundle, which holds PEM. Write `{}` for one with no signer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster_trust_bundle: Option<TrustBundleTarget>,
}

/// One key of a bundle's ConfigMap or Secret, or with `capath` one for each certificate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::KEY_UNLESS_CAPATH, rules::PASSWORD_NEEDS_STORE, rules::PROFILE_NEEDS_PKCS12]))]
pub struct BundleKey {
    /// The key's name. `capath` takes none.
    #[schemars(length(max = 253), pattern(patterns::DATA_KEY))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The encoding. Default: `jks` for a key that ends in `.jks`, `pkcs12` for `.p12` and `.pfx`, and otherwise `pem`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Format")]
    pub format: Option<Format>,
    /// The store's password. It guards nothing secret. Default: `changeit` for `jks`, and none for `pkcs12`.
    #[schemars(length(max = 128))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// The algorithms of a `pkcs12` store that has a password. Default: `Modern2023`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Pkcs12Profile")]
    pub profile: Option<Pkcs12Profile>,
}

/// The encoding of a bundle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// PEM text.
    #[default]
    Pem,
    /// A Java KeyStore.
    Jks,
    /// A PKCS#12 truststore.
    Pkcs12,
    /// A key for each certificate, named as `openssl rehash` names its files.
    Capath,
}

impl BundleKey {
    /// The format that it names, or that its name implies.
    pub fn format(&self) -> Format {
        self.format.unwrap_or_else(|| Format::implied_by(self.name()))
    }

    /// The key's name, or for `capath` how its keys are named.
    pub fn name(&self) -> &str {
        self.key.as_deref().unwrap_or("HASH.N")
    }
}

impl Format {
    /// Whether it is one of Java's.
    pub fn is_store(self) -> bool {
        matches!(self, Self::Jks | Self::Pkcs12)
    }

    /// The format of a key that names none.
    pub fn implied_by(key: &str) -> Self {
        match key.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).as_deref() {
            Some("jks") => Self::Jks,
            Some("p12" | "pfx") => Self::Pkcs12,
            _ => Self::Pem,
        }
    }
}

/// The algorithms of a PKCS#12 store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Pkcs12Profile {
    /// AES-256-CBC with PBKDF2, and a SHA-256 MAC.
    #[default]
    Modern2023,
    /// 3DES, and a SHA-1 MAC.
    #[serde(rename = "LegacyDES")]
    LegacyDes,
    /// 40-bit RC2, and a SHA-1 MAC.
    #[serde(rename = "LegacyRC2")]
    LegacyRc2,
}

/// The ClusterTrustBundle to write.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustBundleTarget {
    /// The signer to link it to. For `example.com/pki` the object is named `example.com:pki:NAME`.
    #[schemars(length(max = 571), pattern(patterns::SIGNER))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer_name: Option<String>,
}

/// What a bundle holds, and where it has arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterBundleStatus {
    /// The `metadata.generation` that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready` and `SourcesReady`.
    #[schemars(schema_with = "status::conditions_schema")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// How delivery stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Targets>,
    /// What `target.removalLimit` goes by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removals: Option<Removals>,
    /// How many certificates the bundle holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificates: Option<usize>,
    /// The SHA-256 of the PEM, in hex. Wait for it, and for Ready, before a server moves to a new root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Certificates that have left the sources and that `keepRemovedFor` still holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retained: Vec<RetainedCertificate>,
    /// When the first certificate of the bundle expires.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earliest_expiry: Option<Time>,
    /// When the first of your own certificates expires, leaving out default and retained ones. With `drop.expired`, when
    /// the last of them does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_expiry: Option<Time>,
    /// At most 20 of the certificates and keys that were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<SkippedCertificate>,
    /// How many were left out in all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped_count: Option<usize>,
    /// The version of the default roots, if the bundle uses them.
    #[serde(rename = "defaultCAVersion")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_ca_version: Option<String>,
    /// For a SyncedBundle, the `--instance` of the operator that wrote this status, or empty if that has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
}

/// A certificate that has left the sources and is still delivered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetainedCertificate {
    /// The certificate's subject.
    pub subject: String,
    /// The SHA-256 of its DER, in hex.
    pub sha256: String,
    /// When it leaves the bundle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

/// A certificate or key that was left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SkippedCertificate {
    /// The certificate's subject. Absent for a key that holds no certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The SHA-256 of its DER, in hex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The source that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The one target that it was left out of. Absent if it was left out of all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Why it was left out.
    pub reason: String,
}

impl ClusterBundleStatus {
    /// The most entries of `skipped`.
    pub const MAX_SKIPPED: usize = 20;
}
