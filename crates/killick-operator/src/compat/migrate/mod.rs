//! Converts other tools' manifests to killick's. What cannot be carried over exactly is an error, never a guess.

mod annotated;
mod bundle;
mod cert_manager;
mod cluster_secret;
mod generators;
mod globs;
mod issuance;
mod manifest;
mod reloader;
mod secret_template;
mod sharing;

use killick_api::kinds::OwnerKind;
use serde_json::Value;

use self::issuance::Issuance;
pub use self::manifest::Migrated;
use self::manifest::{Index, group};
use self::sharing::Sharing;
use crate::settings::{AnnotatedOptions, BundleOptions, LabelOptions, ReloaderOptions};

/// The API groups of the tools that killick replaces. An object of one that cannot be converted is an error, because no
/// controller would serve it after the migration.
const REPLACED_GROUPS: [&str; 5] =
    ["trust.cert-manager.io", "trust-manager.io", "secretgen.carvel.dev", "secretgen.k14s.io", "clustersecret.io"];

/// Migrates each of `objects`, which may refer to each other. A ClusterSecret's inline data becomes a Secret in
/// `source_namespace`, and is an error without one.
pub fn migrate(
    objects: &[Value],
    options: &BundleOptions,
    labels: &LabelOptions,
    reloader: &ReloaderOptions,
    annotated: &AnnotatedOptions,
    source_namespace: Option<&str>,
) -> Vec<Result<Migrated, String>> {
    let index = Index::new(objects);
    let issuance = Issuance::new(objects, &index);
    let sharing = Sharing::new(objects, &index);
    let migrate_one = |object| {
        let migrated = match OwnerKind::of(object) {
            Some(OwnerKind::TrustManagerBundle) => bundle::migrate(object, options),
            Some(OwnerKind::SecretgenTemplate) => secret_template::migrate(object),
            Some(OwnerKind::ClusterSecretIo) => cluster_secret::migrate(object, &index, labels, source_namespace),
            Some(OwnerKind::SecretExport) => sharing.export(object),
            Some(OwnerKind::SecretImport) => sharing.import(object),
            Some(kind) if kind.successor() == Some(OwnerKind::GeneratedSecret) => generators::migrate(kind, object),
            _ if let Some(migrated) = sharing.pull_placeholder(object) => migrated,
            _ if let Some(migrated) = annotated::migrate(object, &index, annotated, source_namespace) => migrated,
            _ if group(object) == issuance::GROUP => cert_manager::migrate(object, &issuance),
            _ if REPLACED_GROUPS.contains(&group(object)) => Err("killick has no such kind or version".into()),
            _ => {
                return reloader::migrate(object, &index, reloader)
                    .unwrap_or_else(|| cert_manager::reannotate(object, &issuance));
            }
        }?;
        let problems: Vec<_> = migrated.objects.iter().flat_map(killick_api::validate_object).collect();
        match problems.first() {
            Some(problem) => Err(format!("killick's kind would be refused: {problem}")),
            _ => Ok(migrated),
        }
    };
    objects.iter().map(migrate_one).collect()
}
