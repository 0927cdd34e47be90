//! The kinds that run Pods from a template, and that killick can restart.

use std::fmt;
use std::sync::Arc;

use killick_api::kinds::group;
use serde_json::Value;

use super::location::Location;
use super::resource::Resource;

/// A kind of workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WorkloadKind {
    /// A Deployment.
    Deployment,
    /// A StatefulSet.
    StatefulSet,
    /// A DaemonSet.
    DaemonSet,
    /// An Argo Rollout.
    Rollout,
}

/// Names a workload. IDs sort by namespace first, so one namespace's form a range in a map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WorkloadId {
    pub(crate) namespace: Arc<str>,
    pub(crate) kind: WorkloadKind,
    pub(crate) name: Arc<str>,
}

impl WorkloadKind {
    pub(crate) const ALL: [Self; 4] = [Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::Rollout];

    /// Its `apiVersion`, its `kind`, its plural and kubectl's abbreviation.
    fn row(self) -> [&'static str; 4] {
        match self {
            Self::Deployment => ["apps/v1", "Deployment", "deployments", "deploy"],
            Self::StatefulSet => ["apps/v1", "StatefulSet", "statefulsets", "sts"],
            Self::DaemonSet => ["apps/v1", "DaemonSet", "daemonsets", "ds"],
            Self::Rollout => ["argoproj.io/v1alpha1", "Rollout", "rollouts", "ro"],
        }
    }

    /// The kind of a manifest.
    pub fn of(object: &Value) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| object["apiVersion"] == kind.api_version() && object["kind"] == kind.name())
    }

    /// The kind that kubectl would take `text` for.
    pub fn named(text: &str) -> Option<Self> {
        let (name, qualifier) = text.split_once('.').map_or((text, None), |(name, rest)| (name, Some(rest)));
        Self::ALL.into_iter().find(|kind| {
            kind.row()[1..].iter().any(|it| it.eq_ignore_ascii_case(name))
                && qualifier.is_none_or(|it| it == group(kind.api_version()))
        })
    }

    /// Its `kind`.
    pub fn name(self) -> &'static str {
        self.row()[1]
    }

    pub(crate) fn api_version(self) -> &'static str {
        self.row()[0]
    }

    pub(crate) fn resource(self) -> Resource {
        Resource::new(self.api_version(), self.row()[2])
    }
}

impl WorkloadId {
    pub(crate) fn of(kind: WorkloadKind, manifest: &Value) -> Self {
        let [namespace, name] =
            ["namespace", "name"].map(|field| manifest["metadata"][field].as_str().unwrap_or_default().into());
        Self { namespace, kind, name }
    }

    pub(crate) fn location(&self) -> Location {
        Location::Namespace(self.namespace.clone())
    }

    pub(crate) fn path(&self) -> String {
        self.kind.resource().object(&self.location(), &self.name)
    }
}

impl fmt::Display for WorkloadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind.name(), self.namespace, self.name)
    }
}
