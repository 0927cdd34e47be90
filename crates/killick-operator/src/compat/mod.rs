//! Other tools' kinds, served in place. Each is a second way to spell a native spec, and runs in the same loop, on the
//! same watches and through the same delivery.

pub(crate) mod cluster_secret;
mod fields;
mod migrate;
pub(crate) mod secretgen;
pub(crate) mod trust_manager;
mod view;

use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use serde_json::Value;

pub use self::migrate::{Migrated, migrate};
pub use self::view::View;
use crate::deliver::{ForeignCopies, Predecessor};
use crate::model::owner::{Identity, OwnerId};
use crate::settings::BundleOptions;

/// Reads a manifest as the operator would. `None` if it is of no drop-in kind; an error is what its status would say.
pub fn explain(object: &Value, options: &BundleOptions) -> Option<Result<View, String>> {
    Some(match OwnerKind::of(object)? {
        OwnerKind::TrustManagerBundle => trust_manager::explain(object, options),
        OwnerKind::SecretgenTemplate => secretgen::explain(object),
        OwnerKind::ClusterSecretIo => cluster_secret::explain(object),
        _ => return None,
    })
}

/// The other tool's object whose copies a native owner may adopt.
pub(crate) fn predecessor(owner: &Identity) -> Option<Predecessor> {
    let tool = owner.kind.predecessor()?;
    let id = OwnerId::new(tool, &owner.id.namespace, &owner.id.name);
    let foreign: Arc<dyn ForeignCopies> = match tool {
        OwnerKind::TrustManagerBundle => Arc::new(trust_manager::SharedCopies(id.clone())),
        OwnerKind::SecretgenTemplate => Arc::new(secretgen::ControlledSecret(id.clone())),
        OwnerKind::ClusterSecretIo => Arc::new(cluster_secret::AnnotatedCopies(id.clone())),
        _ => return None,
    };
    Some(Predecessor { id, foreign })
}
