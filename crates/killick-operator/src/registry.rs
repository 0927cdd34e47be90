//! Which controller serves each kind.

use killick_api::kinds::OwnerKind;

use crate::compat::{cluster_secret, secretgen, trust_manager};
use crate::engine::controller::Entry;
use crate::kinds::{bundle, copy, template, webhook_certificate};
use crate::settings::Options;

/// `knows_labels` says whether the labels of Namespaces can be read.
pub(crate) fn entry(kind: OwnerKind, options: &Options, knows_labels: bool) -> Entry {
    match kind {
        OwnerKind::ClusterBundle => bundle::entry(options),
        OwnerKind::ClusterSecret | OwnerKind::SyncedSecret => copy::entry(kind, knows_labels),
        OwnerKind::SecretTemplate => template::entry(),
        OwnerKind::WebhookCertificate => webhook_certificate::entry(),
        OwnerKind::TrustManagerBundle => trust_manager::entry(options),
        OwnerKind::SecretgenTemplate => secretgen::entry(),
        OwnerKind::ClusterSecretIo => cluster_secret::entry(options),
    }
}
