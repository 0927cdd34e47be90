//! Serves secretgen-controller's kinds, and its image-pull placeholders.

mod credentials;
pub(super) mod expansion;
pub(super) mod export;
mod generator;
pub(super) mod import;
pub(super) mod inheritance;
pub(crate) mod offers;
pub(crate) mod pull;
pub(super) mod recipe;
pub(super) mod spec;
mod status;
mod template;

use std::sync::Arc;

use killick_api::kinds::OwnerKind;
use serde_json::Value;

use crate::engine::controller::Entry;
use crate::kinds::generated::keys::KeyMaker;
use crate::kinds::template::Commons;

/// `kind` is one of secretgen-controller's. `reads_namespaces` is false under `--namespaces`.
pub(crate) fn entry(kind: OwnerKind, templates: &Arc<Commons>, keys: &Arc<KeyMaker>, reads_namespaces: bool) -> Entry {
    match kind {
        OwnerKind::SecretgenTemplate => template::entry(templates.clone()),
        OwnerKind::SecretExport => export::entry(),
        OwnerKind::SecretImport => import::entry(reads_namespaces),
        generator => generator::entry(generator, keys.clone()),
    }
}

pub(super) fn check(kind: OwnerKind, object: &Value) -> Result<(), String> {
    match kind {
        OwnerKind::SecretgenTemplate => template::check(object),
        OwnerKind::SecretExport => export::Export::read(object).map(drop),
        OwnerKind::SecretImport => import::from_namespace(&object["spec"]).map(drop),
        generator => recipe::Recipe::read(generator, &object["spec"]).map(drop),
    }
}
