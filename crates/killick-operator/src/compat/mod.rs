//! Other tools' kinds, served in place. Each is a second way to spell a native spec, and runs in the same loop, on the
//! same watches and through the same delivery.

pub(crate) mod annotated;
pub(crate) mod cluster_secret;
mod fields;
mod migrate;
pub(crate) mod reloader;
pub(crate) mod secretgen;
pub(crate) mod trust_manager;

use killick_api::kinds::{OwnerKind, group};
use serde_json::Value;

pub use self::annotated::check as check_annotations;
pub use self::migrate::{Migrated, migrate};

/// The groups of a tool's other kinds, in which a drop-in's kind is easily written by mistake.
const MISTAKEN_GROUPS: [(OwnerKind, &str); 9] = [
    (OwnerKind::Password, "secretgen.carvel.dev"),
    (OwnerKind::RsaKey, "secretgen.carvel.dev"),
    (OwnerKind::SshKey, "secretgen.carvel.dev"),
    (OwnerKind::SecretgenCertificate, "secretgen.carvel.dev"),
    (OwnerKind::SecretExport, "secretgen.k14s.io"),
    (OwnerKind::SecretImport, "secretgen.k14s.io"),
    (OwnerKind::SecretgenTemplate, "secretgen.k14s.io"),
    (OwnerKind::TrustManagerBundle, "cert-manager.io"),
    (OwnerKind::TrustManagerBundle, "trust-manager.io"),
];

/// Checks a manifest of a drop-in kind without reading its inputs. The error is what its status would say. Every other
/// kind passes.
pub fn check(object: &Value) -> Result<(), String> {
    let group = group(object["apiVersion"].as_str().unwrap_or_default());
    if let Some((kind, _)) = MISTAKEN_GROUPS.iter().find(|(kind, it)| *it == group && object["kind"] == kind.row().name)
    {
        return Err(format!("apiVersion: {group} has no {}; write {}", kind.row().name, kind.row().api_version));
    }
    match OwnerKind::of(object) {
        Some(OwnerKind::TrustManagerBundle) => trust_manager::check(object),
        Some(
            kind @ (OwnerKind::SecretgenTemplate
            | OwnerKind::SecretExport
            | OwnerKind::SecretImport
            | OwnerKind::Password
            | OwnerKind::RsaKey
            | OwnerKind::SshKey
            | OwnerKind::SecretgenCertificate),
        ) => secretgen::check(kind, object),
        Some(OwnerKind::ClusterSecretIo) => cluster_secret::check(object),
        // `check_annotations` has these, since a pull target is of no kind.
        Some(
            OwnerKind::ReflectedSecret
            | OwnerKind::ReflectedConfigMap
            | OwnerKind::ReplicatedSecret
            | OwnerKind::ReplicatedConfigMap,
        ) => Ok(()),
        // killick's own kinds are checked against their schemas.
        Some(
            OwnerKind::ClusterBundle
            | OwnerKind::ClusterSecret
            | OwnerKind::SyncedSecret
            | OwnerKind::SecretTemplate
            | OwnerKind::WebhookCertificate
            | OwnerKind::ClusterConfigMap
            | OwnerKind::SyncedConfigMap
            | OwnerKind::SyncedBundle
            | OwnerKind::GeneratedSecret,
        )
        | None => Ok(()),
    }
}
