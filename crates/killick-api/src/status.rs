//! The parts of status that several kinds share.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// The `status.observedGeneration` of an object that no operator has answered yet.
pub const NEVER_SERVED: i64 = -1;

/// How delivery stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Targets {
    /// How many targets there should be.
    #[serde(default)]
    pub desired: usize,
    /// How many of them hold the current content.
    #[serde(default)]
    pub synced: usize,
    /// For a kind that needs consent: how many of the namespaces that its names allow do not consent, whatever its selector says.
    /// They are not part of `desired`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declined: Option<usize>,
    /// With `onConflict: Skip`: how many namespaces keep an object of their own. They are not part of `desired`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    /// How many copies are no longer wanted, and stay because of `removalLimit`. They are not part of `desired`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<usize>,
    /// At most 10 of the targets that could not be written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<TargetFailure>,
}

/// A target that could not be written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetFailure {
    /// The target's kind.
    pub kind: String,
    /// The target's namespace, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The target's name.
    pub name: String,
    /// The cause, as one CamelCase word.
    pub reason: String,
    /// The cause and the remedy.
    pub message: String,
}

/// Names the Secret that a workload binds to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    /// The Secret's name.
    pub name: String,
}

impl Targets {
    /// The most failures that are listed, so that status does not grow with the cluster.
    pub const MAX_FAILURES: usize = 10;
}

pub(crate) fn conditions_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
        "items": {
            "type": "object",
            "required": ["lastTransitionTime", "message", "reason", "status", "type"],
            "properties": {
                "type": {"description": "What the condition is about.", "type": "string"},
                "status": {"description": "Whether it holds.", "type": "string", "enum": ["True", "False", "Unknown"]},
                "reason": {"description": "The cause, as one CamelCase word.", "type": "string"},
                "message": {"description": "The cause and the remedy.", "type": "string"},
                "lastTransitionTime": {"description": "When `status` last changed.", "type": "string", "format": "date-time"},
                "observedGeneration": {
                    "description": "The `metadata.generation` that the condition describes.",
                    "type": "integer",
                    "format": "int64",
                },
            },
        },
    })
}
