//! Which controller serves each kind.

use std::sync::Arc;

use killick_api::dialect::Dialect;
use killick_api::kinds::OwnerKind;

use crate::compat::reloader::Reloader;
use crate::compat::{annotated, cluster_secret, secretgen, trust_manager};
use crate::engine::controller::Entry;
use crate::kinds::generated::keys::KeyMaker;
use crate::kinds::restart::reader::Reader;
use crate::kinds::template::Commons;
use crate::kinds::{bundle, copy, generated, template, webhook_certificate};
use crate::model::location::Location;
use crate::settings::Options;
use crate::settings::published::Published;

/// Builds each kind's [`Entry`], and holds the state that kinds share, such as the templates' concurrency limits. It
/// lives for one term, or for one CLI command.
pub(crate) struct Registry<'a> {
    options: &'a Options,
    /// Where bundles keep their records. `None` where there is no cluster, and so no record.
    home: Option<Location>,
    /// Whether the labels of Namespaces can be read.
    knows_labels: bool,
    templates: Arc<Commons>,
    keys: Arc<KeyMaker>,
}

impl<'a> Registry<'a> {
    pub(crate) fn new(options: &'a Options, home: Option<Location>, knows_labels: bool) -> Self {
        Self { options, home, knows_labels, templates: Arc::default(), keys: Arc::default() }
    }

    pub(crate) fn entry(&self, kind: OwnerKind) -> Entry {
        match kind {
            OwnerKind::ClusterBundle | OwnerKind::SyncedBundle => bundle::entry(kind, self.options, self.home.clone()),
            OwnerKind::ClusterSecret
            | OwnerKind::SyncedSecret
            | OwnerKind::ClusterConfigMap
            | OwnerKind::SyncedConfigMap => copy::entry(kind, self.knows_labels),
            OwnerKind::SecretTemplate => template::entry(self.templates.clone()),
            OwnerKind::WebhookCertificate => webhook_certificate::entry(),
            OwnerKind::GeneratedSecret => generated::entry(self.keys.clone()),
            OwnerKind::TrustManagerBundle => trust_manager::entry(self.options, self.home.clone()),
            OwnerKind::SecretgenTemplate
            | OwnerKind::SecretExport
            | OwnerKind::SecretImport
            | OwnerKind::Password
            | OwnerKind::RsaKey
            | OwnerKind::SshKey
            | OwnerKind::SecretgenCertificate => secretgen::entry(kind, &self.templates, &self.keys, self.knows_labels),
            OwnerKind::ClusterSecretIo => cluster_secret::entry(self.options),
            OwnerKind::ReflectedSecret | OwnerKind::ReflectedConfigMap => {
                annotated::entry(kind, Dialect::Reflector, self.options)
            }
            OwnerKind::ReplicatedSecret | OwnerKind::ReplicatedConfigMap => {
                annotated::entry(kind, Dialect::Replicator, self.options)
            }
        }
    }
}

/// What reads workloads' annotations for an operator with these settings. `None` if it restarts nothing.
pub(crate) fn restart_reader(settings: &Published) -> Option<Reader> {
    let drop_in = settings.reloader.clone().map(|options| Arc::new(Reloader(options)) as _);
    let reader = Reader { is_native: settings.restart, drop_in, is_confined: !settings.namespaces.is_empty() };
    (reader.is_native || reader.drop_in.is_some()).then_some(reader)
}
