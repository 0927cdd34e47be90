//! The settings that the leader publishes, so that the command line judges as it does.

use std::collections::BTreeMap;

use killick_api::RemovalLimit;
use killick_api::kinds::OwnerKind;
use serde::{Deserialize, Serialize};

use super::annotated::AnnotatedOptions;
use super::default_cas::DefaultCas;
use super::options::{BundleOptions, LabelOptions, Options};
use super::reloader::ReloaderOptions;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Published {
    /// Each of `--namespaces`, with the senders that `--accept-from` allows it. Empty for the whole cluster.
    pub(crate) namespaces: BTreeMap<String, String>,
    pub(super) concurrency: u16,
    pub(super) orphan_grace: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) removal_limit: Option<RemovalLimit>,
    /// The versions of the default roots of ClusterBundles, and of trust-manager's Bundles.
    #[serde(rename = "defaultCAs")]
    pub(super) default_cas: String,
    pub(super) default_package: String,
    pub(super) replace_existing: bool,
    #[serde(rename = "trustManager")]
    pub(super) bundles: BundleOptions,
    #[serde(rename = "clusterSecret")]
    pub(super) labels: LabelOptions,
    /// Set with `--compat reflector` or `replicator`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) annotated: Option<AnnotatedOptions>,
    /// Whether the controllers of these names are on.
    pub(crate) restart: bool,
    pub(crate) service_account: bool,
    pub(super) restart_concurrency: u16,
    /// Set with `--compat reloader`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reloader: Option<ReloaderOptions>,
}

impl Published {
    /// The operator's options. Its default roots are in its own files, so they are taken from `local` if that has the
    /// same ones.
    pub(crate) fn options(&self, local: &Options) -> Options {
        let roots = |kind, version: &str| match local.roots(kind) {
            Some(roots) if version.is_empty() || roots.version == version => roots.clone(),
            _ if version.is_empty() || version == killick_pki::DEFAULT_ROOTS_VERSION => DefaultCas::built_in(),
            _ => DefaultCas::elsewhere(version),
        };
        Options {
            default_cas: Some(roots(OwnerKind::ClusterBundle, &self.default_cas)),
            default_package: Some(roots(OwnerKind::TrustManagerBundle, &self.default_package)),
            bundles: self.bundles.clone(),
            labels: self.labels.clone(),
            replace_existing: self.replace_existing,
            annotated: self.annotated.clone().unwrap_or_default(),
        }
    }
}
