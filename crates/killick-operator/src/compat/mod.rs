//! Other tools' kinds, served in place. Each is a second way to spell a native spec, and runs in the same loop, on the
//! same watches and through the same delivery.

mod cluster_secret;
mod fields;
mod migrate;
mod secretgen;
mod trust_manager;
mod view;

use std::sync::Arc;

use serde_json::Value;

pub use self::migrate::{Migrated, migrate};
pub use self::view::View;
use crate::deliver::{ForeignCopies, Predecessor};
use crate::engine::controller::Entry;
use crate::model::owner::{Identity, OwnerId, OwnerKind};
use crate::settings::{Options, Settings, Tool};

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
    let foreign: Arc<dyn ForeignCopies> = match tool {
        Tool::TrustManager => Arc::new(trust_manager::SharedCopies(id.clone())),
        Tool::Secretgen => Arc::new(secretgen::ControlledSecret(id.clone())),
        Tool::ClusterSecret => Arc::new(cluster_secret::AnnotatedCopies(id.clone())),
    };
    Some(Predecessor { id, foreign })
}

impl Tool {
    pub(crate) fn kind(self) -> &'static OwnerKind {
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
