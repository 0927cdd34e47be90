//! SecretTemplate.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selector::{self, LabelSelector};
use crate::{Binding, DeletionPolicy, patterns, rules, status};

/// Which resources to read, and the Secret to make of them.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "killick.dev", version = "v1alpha1", kind = "SecretTemplate", shortname = "kst", category = "killick")]
#[kube(namespaced, status = "SecretTemplateStatus", derive = "Default", derive = "PartialEq")]
#[kube(doc = "Builds one Secret from any resources, with JSONPath or ytt, and keeps it current.")]
#[kube(
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Secret", type_ = "string", json_path = ".status.createdSecret.name"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::TEMPLATE_OR_YTT, rules::INPUTS_NEED_ACCOUNT]))]
pub struct SecretTemplateSpec {
    /// The ServiceAccount of this namespace whose rights read the inputs. Without one, every input must be a Secret
    /// of this namespace.
    #[schemars(length(max = 253), pattern(patterns::OBJECT_NAME))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// The resources to read, in order.
    #[schemars(length(max = 64), extend("x-kubernetes-validations" = [rules::UNIQUE_NAMES]))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input_resources: Vec<InputResource>,
    /// Take over an object of the same name that no controller owns, keeping its UID. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_existing: Option<bool>,
    /// Take over what secretgen-controller's SecretTemplate of the same name wrote, and nothing else. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt_predecessor: Option<bool>,
    /// `Delete` (the default) removes what was written when this object is deleted. `Retain` leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// The Secret, with JSONPath expressions such as `$(.input.spec.field)` in its values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<Template>,
    /// A ytt template that yields one document of the shape of `template`. The inputs are `data.values`.
    #[schemars(length(min = 1, max = 262_144))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ytt: Option<String>,
    /// Stop every write to the Secret, repairs included. Status still says what is due. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspend: Option<bool>,
}

/// One input of a template.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::MANY_NEEDS_SELECTOR]))]
pub struct InputResource {
    /// The name by which the template and later inputs refer to it.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// An absent resource is null instead of an error. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub optional: Option<bool>,
    /// The input is the list of all that match, by name, up to 1,000. With `optional` it may be empty. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub many: Option<bool>,
    /// The resource. Without `many`, exactly one must match.
    #[serde(rename = "ref")]
    pub ref_: InputRef,
}

/// Which resource an input is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [rules::INPUT_IS_NAMED]))]
pub struct InputRef {
    /// The resource's `apiVersion`.
    #[schemars(length(min = 1, max = 317))]
    pub api_version: String,
    /// The resource's `kind`.
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    /// Its namespace, which may use expressions over earlier inputs. Default: this namespace.
    #[schemars(length(min = 1, max = 1024))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Its name, which may use expressions over earlier inputs.
    #[schemars(length(min = 1, max = 1024))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its labels. This needs the right to list.
    #[schemars(schema_with = "selector::schema")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// Its fields, as kubectl's `--field-selector` takes them. This needs the right to list.
    #[schemars(length(min = 1, max = 1024))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field_selector: Option<String>,
}

/// The Secret that a SecretTemplate makes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    /// The Secret's name, labels and annotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TemplateMetadata>,
    /// The Secret's type. Default: `Opaque`.
    #[serde(rename = "type")]
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = [rules::NO_TOKEN_TYPE]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_: Option<String>,
    /// Make the Secret immutable. killick then replaces it when its content changes. Default: false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub immutable: Option<bool>,
    /// Keys whose values expand to plain text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub string_data: BTreeMap<String, String>,
    /// Keys whose values expand to base64. A key may not also be in `stringData`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
}

/// The metadata of a templated Secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateMetadata {
    /// The Secret's name. Default: this object's name.
    #[schemars(length(min = 1, max = 1024))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The Secret's labels. Keys under `killick.dev/` are refused.
    #[schemars(extend("maxProperties" = 64), extend("x-kubernetes-validations" = [rules::NO_RESERVED_KEYS]))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The Secret's annotations. Keys under `killick.dev/` are refused.
    #[schemars(extend("maxProperties" = 64), extend("x-kubernetes-validations" = [rules::NO_RESERVED_KEYS]))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// How far a SecretTemplate got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretTemplateStatus {
    /// The `metadata.generation` that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `InputResourcesFound`, `TemplateSucceeded`, `SecretCreated` and `Ready`.
    #[schemars(schema_with = "status::conditions_schema")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The `deletionPolicy` that has taken effect. It is `Retain` only once no copy would be deleted with this object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "DeletionPolicy")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// The Secret that was last written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_secret: Option<CreatedSecret>,
    /// The same, as servicebinding.io expects it of a provisioned service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding: Option<Binding>,
}

/// The Secret of a SecretTemplate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreatedSecret {
    /// The Secret's name.
    pub name: String,
}
