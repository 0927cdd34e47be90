//! Which kinds are served.

use crate::compat;
use crate::engine::controller::Entry;
use crate::kinds::{bundle, copy, template, webhook_certificate};
use crate::settings::{ControllerName, Settings};

pub(crate) fn served(settings: &Settings) -> Vec<Entry> {
    let native = ControllerName::ALL.into_iter().filter(|name| settings.runs(*name)).map(|name| match name {
        ControllerName::ClusterBundle => bundle::entry(settings),
        ControllerName::ClusterSecret => copy::cluster_secret(),
        ControllerName::SyncedSecret => copy::synced_secret(settings),
        ControllerName::SecretTemplate => template::entry(),
        ControllerName::WebhookCertificate => webhook_certificate::entry(),
    });
    native.chain(compat::entries(settings)).collect()
}
