//! Which kinds are served.

use crate::controller::Entry;
use crate::{ControllerName, Settings, cluster_bundle, compat, secret_copy, secret_template, webhook_certificate};

pub(crate) fn served(settings: &Settings) -> Vec<Entry> {
    let native = ControllerName::ALL.into_iter().filter(|name| settings.runs(*name)).map(|name| match name {
        ControllerName::ClusterBundle => cluster_bundle::entry(settings),
        ControllerName::ClusterSecret => secret_copy::cluster_secret(),
        ControllerName::SyncedSecret => secret_copy::synced_secret(settings),
        ControllerName::SecretTemplate => secret_template::entry(),
        ControllerName::WebhookCertificate => webhook_certificate::entry(),
    });
    native.chain(compat::entries(settings)).collect()
}
