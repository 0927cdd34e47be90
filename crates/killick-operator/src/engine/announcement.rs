//! What the leader says of itself on its Lease. An object's status cannot say that nobody serves it any more.

use std::collections::BTreeMap;

use killick_api::annotations;
use killick_api::kinds::OwnerKind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::standings::Standings;
use crate::deliver::Seal;
use crate::settings::published::Published;

/// The value of the annotation `killick.dev/serves`. Every authenticated user may be able to read it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Announcement {
    /// The replica that wrote it. An earlier release would leave the annotation as it found it.
    pub(super) holder: String,
    pub(super) version: String,
    /// As marks spell them.
    pub(super) kinds: Vec<String>,
    pub(super) refused: Vec<Refusal>,
    pub(crate) settings: Published,
    /// By `Kind NAME`.
    pub(super) bundles: BTreeMap<String, BundleState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) restarts: Option<Standings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) seals: Vec<Seal>,
}

/// A request that the leader needs for a kind, and has no right to make.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(super) kind: String,
    /// Set if it is known only of this namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) namespace: Option<String>,
    pub(super) request: String,
}

/// What a tenant needs in order to check a copy of a bundle that they may not read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BundleState {
    /// The start of the SHA-256 of its PEM, in hex.
    pub digest: String,
    /// Whether that is its last good content, and no longer what its sources say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
}

/// Why a running leader does not serve an object.
pub enum Gap<'a> {
    /// Its kind's controller is off.
    Off,
    /// `--namespaces` leaves its namespace out.
    OtherNamespaces,
    /// RBAC refuses the leader this request.
    Refused(&'a str),
}

impl Announcement {
    /// `None` unless the Lease's present holder has written one.
    pub fn of_lease(lease: &Value) -> Option<Self> {
        Self::last_on(lease).filter(|announcement| lease["spec"]["holderIdentity"] == announcement.holder)
    }

    /// The last one that was written, whoever holds the Lease now.
    pub(crate) fn last_on(lease: &Value) -> Option<Self> {
        serde_json::from_str(lease["metadata"]["annotations"][annotations::SERVES].as_str()?).ok()
    }

    /// `None` if it serves this kind's objects in `namespace`, which is `None` for a cluster-scoped kind.
    pub fn gap(&self, kind: OwnerKind, namespace: Option<&str>) -> Option<Gap<'_>> {
        let (kind, only) = (kind.marked(), &self.settings.namespaces);
        if !self.kinds.contains(&kind) {
            return Some(Gap::Off);
        }
        if !only.is_empty() && namespace.is_none_or(|namespace| !only.contains_key(namespace)) {
            return Some(Gap::OtherNamespaces);
        }
        let applies =
            |it: &&Refusal| it.kind == kind && (it.namespace.is_none() || it.namespace.as_deref() == namespace);
        self.refused.iter().find(applies).map(|refusal| Gap::Refused(&refusal.request))
    }

    /// `owner` is `Kind NAME`.
    pub fn bundle(&self, owner: &str) -> Option<&BundleState> {
        self.bundles.get(owner)
    }
}
