//! Other tools' kinds, served in place. Each is a second way to spell a native spec, and runs in the same loop, on the
//! same watches and through the same delivery.

mod cluster_secret;
mod migrate;
mod options;
mod secretgen;
mod trust_manager;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::migrate::{Migrated, migrate};
pub use self::options::{Options, Tool};
use crate::Settings;
use crate::controller::Entry;
use crate::deliver::{Dialect, Predecessor};
use crate::owner::{Identity, OwnerId, OwnerKind};
use crate::problem::Problem;

/// Where an object of another tool puts its copies, which always have its name.
#[non_exhaustive]
pub struct View {
    /// Whether it writes Secrets.
    pub secret: bool,
    /// Whether it writes ConfigMaps.
    pub config_map: bool,
    selects: Box<Selects>,
}

type Selects = dyn Fn(&str, &BTreeMap<String, String>) -> bool + Send + Sync;

impl View {
    /// Whether the namespace with this name and these labels gets a copy.
    pub fn selects(&self, namespace: &str, labels: &BTreeMap<String, String>) -> bool {
        (self.selects)(namespace, labels)
    }
}

/// Reads a manifest as the operator would. `None` if it is of no drop-in kind; an error is what its status would say.
pub fn explain(object: &Value, options: &Options) -> Option<Result<View, String>> {
    Some(match Tool::of(object)? {
        Tool::TrustManager => trust_manager::explain(object, options),
        Tool::Secretgen => secretgen::explain(object),
        Tool::ClusterSecret => cluster_secret::explain(object),
    })
}

pub(crate) fn entries(settings: &Settings) -> Vec<Entry> {
    let served = Tool::ALL.iter().filter(|tool| settings.compat.tools.contains(tool));
    let entry = |tool: &Tool| match tool {
        Tool::TrustManager => trust_manager::entry(settings),
        Tool::Secretgen => secretgen::entry(),
        Tool::ClusterSecret => cluster_secret::entry(settings),
    };
    served.map(entry).collect()
}

/// The other tool's object whose copies a native owner may adopt.
pub(crate) fn predecessor(owner: &Identity) -> Option<Predecessor> {
    let tool = Tool::ALL.iter().find(|tool| tool.native_kind() == owner.id.kind)?;
    let id = tool.kind().id(&owner.id.namespace, &owner.id.name);
    let dialect: Arc<dyn Dialect> = match tool {
        Tool::TrustManager => Arc::new(trust_manager::SharedCopies(id.clone())),
        Tool::Secretgen => Arc::new(secretgen::ControlledSecret(id.clone())),
        Tool::ClusterSecret => Arc::new(cluster_secret::AnnotatedCopies(id.clone())),
    };
    Some(Predecessor { id, dialect })
}

impl Tool {
    fn kind(self) -> &'static OwnerKind {
        match self {
            Self::TrustManager => &trust_manager::BUNDLE,
            Self::Secretgen => &secretgen::SECRET_TEMPLATE,
            Self::ClusterSecret => &cluster_secret::CLUSTER_SECRET,
        }
    }

    fn native_kind(self) -> &'static str {
        match self {
            Self::TrustManager => "ClusterBundle",
            Self::Secretgen => "SecretTemplate",
            Self::ClusterSecret => "ClusterSecret",
        }
    }

    /// The native object that may take over the copies of this tool's `owner`.
    fn successor(self, owner: &OwnerId) -> OwnerId {
        OwnerId { kind: self.native_kind().into(), ..owner.clone() }
    }
}

fn invalid(message: String) -> Problem {
    Problem::new("InvalidSpec", message)
}

/// Reads a field as the API server would have stored it, which is without nulls.
fn parse<T: DeserializeOwned>(field: &str, value: &Value) -> Result<T, String> {
    serde_json::from_value(without_nulls(value.clone())).map_err(|error| format!("{field}: {error}"))
}

/// For a manifest in a file, or one whose CRD keeps fields that it does not know. `at` is empty or ends in a dot.
fn refuse_unknown_fields(at: &str, value: &Value, known: &[&str]) -> Result<(), String> {
    let unknown = value.as_object().into_iter().flatten().find(|(field, _)| !known.contains(&field.as_str()));
    unknown.map_or(Ok(()), |(field, _)| {
        Err(format!("{at}{field}: unknown field; the fields here are {}", known.join(", ")))
    })
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, without_nulls(it))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        scalar => scalar,
    }
}
