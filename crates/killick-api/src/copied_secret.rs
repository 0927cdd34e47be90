//! ClusterSecret and SyncedSecret. `variants` makes the kinds for ConfigMaps from them.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    DeletionPolicy, NamespaceSelection, OnConflict, RemovalLimit, Removals, TargetMetadata, Targets, patterns, rules,
    status,
};

/// Which Secret to copy, and where to.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "killick.dev", version = "v1alpha1", kind = "ClusterSecret", shortname = "kcs", category = "killick")]
#[kube(status = "CopiedSecretStatus", derive = "Default", derive = "PartialEq")]
#[kube(doc = "Copies one Secret to many namespaces, and keeps the copies current.")]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Synced", type_ = "integer", json_path = ".status.targets.synced"),
    printcolumn(name = "Desired", type_ = "integer", json_path = ".status.targets.desired"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSecretSpec {
    /// The Secret to copy. It is never written.
    pub source: ClusterSecretSource,
    /// Where the copies go.
    pub target: ClusterSecretTarget,
    /// Stop every write to the copies, repairs included. Status still says what is due. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
}

/// The Secret that a ClusterSecret copies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSecretSource {
    /// The Secret's namespace.
    #[schemars(length(max = 63), pattern(patterns::DNS_LABEL))]
    pub namespace: String,
    /// The Secret's name.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    pub name: String,
    /// What is copied of it.
    #[serde(flatten)]
    pub parts: SourceParts,
}

/// What is copied of a source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceParts {
    /// The keys to copy. Each must exist. Default: all.
    #[schemars(length(min = 1, max = 1000), inner(length(max = 253), pattern(patterns::DATA_KEY)))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<Vec<String>>,
    /// The labels to copy, in which `*` is any run of characters. No `*` matches a key by which a tool tracks or copies
    /// objects. Default: none.
    #[schemars(length(max = 64), inner(length(max = 317), pattern(patterns::METADATA_KEY_GLOB)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The annotations to copy, written like `labels`. Default: none.
    #[schemars(length(max = 64), inner(length(max = 317), pattern(patterns::METADATA_KEY_GLOB)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<String>,
}

/// Where a ClusterSecret's copies go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSecretTarget {
    /// The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels and annotations for every copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TargetMetadata>,
    /// The namespaces that get a copy. Every part that is given must hold.
    #[schemars(extend("x-kubernetes-validations" = [rules::NAMES_OR_SELECTOR, rules::TARGET_SELECTOR_HAS_TERM]))]
    pub namespaces: NamespaceSelection,
    /// Take over an object of the same name that no controller owns, keeping its UID. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_existing: Option<bool>,
    /// Take over the copies of the other tool that this object replaces, and nothing else. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_predecessor: Option<bool>,
    /// `Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// The type of every copy. Default: the source's, or `Opaque` if `source.keys` leaves out a key that it requires.
    #[serde(rename = "type")]
    #[schemars(length(min = 1, max = 253), extend("x-kubernetes-validations" = [rules::NO_TOKEN_TYPE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_: Option<String>,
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
    /// For a key of the source, its name in the copies. Each must be among the keys that are copied.
    #[schemars(extend("x-kubernetes-validations" = [rules::UNIQUE_NEW_NAMES], "maxProperties" = 64))]
    #[schemars(extend("additionalProperties" = {"type": "string", "maxLength": 253, "pattern": patterns::DATA_KEY}))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rename: BTreeMap<String, String>,
    /// The ServiceAccounts beside each copy that get it among their `imagePullSecrets`. The copies must be of a registry
    /// type, and the operator needs the controller `service-account`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service_accounts: Option<AccountSelection>,
}

/// A choice of the ServiceAccounts in a namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountSelection {
    /// Whole names, in which `*` is any run of characters. One must match.
    #[schemars(length(min = 1, max = 64), inner(length(max = 253), pattern(patterns::NAME_GLOB)))]
    pub names: Vec<String>,
    /// Names to leave out, written like `names`.
    #[schemars(length(max = 64), inner(length(max = 253), pattern(patterns::NAME_GLOB)))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
}

impl AccountSelection {
    /// Whether the ServiceAccount of this name is chosen.
    pub fn matches(&self, name: &str) -> bool {
        let lists_it = |globs: &[String]| globs.iter().any(|glob| crate::glob_matches(glob, name));
        lists_it(&self.names) && !lists_it(&self.exclude)
    }
}

/// Which Secret of this namespace to offer, and to whom.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "killick.dev", version = "v1alpha1", kind = "SyncedSecret", shortname = "kss", category = "killick")]
#[kube(namespaced, status = "CopiedSecretStatus", derive = "Default", derive = "PartialEq")]
#[kube(doc = "Copies a Secret of its own namespace to the namespaces that consent, and keeps the copies current.")]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Synced", type_ = "integer", json_path = ".status.targets.synced"),
    printcolumn(name = "Desired", type_ = "integer", json_path = ".status.targets.desired"),
    printcolumn(name = "Declined", type_ = "integer", json_path = ".status.targets.declined"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct SyncedSecretSpec {
    /// The Secret to copy, in this namespace. It is never written.
    pub source: SyncedSecretSource,
    /// Where the copies go.
    pub target: SyncedSecretTarget,
    /// Stop every write to the copies, repairs included. Status still says what is due. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
}

/// The Secret that a SyncedSecret copies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncedSecretSource {
    /// The Secret's name.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    pub name: String,
    /// What is copied of it.
    #[serde(flatten)]
    pub parts: SourceParts,
}

/// Where a SyncedSecret's copies go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncedSecretTarget {
    /// The name of every copy. Default: this object's name. After a change, each old copy goes once the new one exists.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Labels and annotations for the copies in namespaces whose consent names the copy, as `SENDER/secret/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TargetMetadata>,
    /// The namespaces that are offered a copy. Every part that is given must hold. A namespace gets the copy only if
    /// its annotation `killick.dev/accept-from` names this one.
    #[schemars(extend("x-kubernetes-validations" = [rules::NAMES_OR_SELECTOR, rules::TARGET_SELECTOR_HAS_TERM]))]
    pub namespaces: NamespaceSelection,
    /// `Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// The type of every copy. Default: the source's, or `Opaque` if `source.keys` leaves out a key that it requires.
    #[serde(rename = "type")]
    #[schemars(length(min = 1, max = 253), extend("x-kubernetes-validations" = [rules::NO_TOKEN_TYPE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_: Option<String>,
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
    /// For a key of the source, its name in the copies. Each must be among the keys that are copied.
    #[schemars(extend("x-kubernetes-validations" = [rules::UNIQUE_NEW_NAMES], "maxProperties" = 64))]
    #[schemars(extend("additionalProperties" = {"type": "string", "maxLength": 253, "pattern": patterns::DATA_KEY}))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rename: BTreeMap<String, String>,
}

/// Which version of the source has arrived where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CopiedSecretStatus {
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
    /// The `resourceVersion` of the source that the copies were made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_version: Option<String>,
    /// When the first certificate in the key `tls.crt` expires, if that is copied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earliest_expiry: Option<Time>,
    /// For a SyncedSecret, the `--instance` of the operator that wrote this status, or empty if that has none. One with
    /// `--namespaces` leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
}
