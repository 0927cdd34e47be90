//! Converts trust-manager's Bundle to a ClusterBundle.

use killick_api::selector::lacks_term;
use serde_json::{Value, json};

use super::manifest::{Migrated, native, unless_empty};
use crate::compat::trust_manager::spec::Spec;
use crate::settings::BundleOptions;

pub(super) fn migrate(object: &Value, options: &BundleOptions) -> Result<Migrated, String> {
    if let Some(name) = options.starred_namespace() {
        return Err(format!("--target-namespaces takes whole names, as trust-manager's does, and not {name:?}"));
    }
    let Spec { sources, target } = Spec::of(object)?;
    let mut sources: Vec<Value> = sources.iter().map(|source| source.native(options)).collect();
    if let Some(index) = sources.iter().position(|it| it["secret"].is_object() && it["secret"]["key"].is_null()) {
        return Err(format!(
            "spec.sources[{index}].secret.includeAllKeys: a ClusterBundle reads only named keys of a Secret. \
             Write one source for each key"
        ));
    }
    let selects_all = |it: &Value| [&it["configMap"], &it["secret"]].iter().any(|it| lacks_term(&it["selector"]));
    if let Some(index) = sources.iter().position(selects_all) {
        return Err(format!(
            "spec.sources[{index}]: its selector has no term, so it trusts everything in {}. Add one, or use name",
            options.trust_namespace
        ));
    }
    sources.retain(|source| !source.is_null());
    let mut notes = Vec::new();
    if sources.iter().any(|source| source["defaultCAs"].is_object()) {
        notes.push("defaultCAs is Mozilla's roots as built into killick, unless it runs with --default-cas".into());
    }

    let (_, first) = target.copies().next().ok_or("spec.target: a ClusterBundle needs a target")?;
    if target.copies().any(|(_, copies)| copies.metadata != first.metadata) {
        return Err("spec.target: configMap.metadata and secret.metadata differ, and a ClusterBundle has one \
                    metadata for both. Make them the same"
            .into());
    }
    let mut namespaces = json!({"names": options.target_namespaces(), "selector": target.namespace_selector});
    if lacks_term(&namespaces["selector"]) {
        namespaces = json!({"names": options.target_namespaces().unwrap_or(vec!["*".into()])});
    }
    let mut native_target = target.native_keys();
    native_target["metadata"] = json!(unless_empty(&first.metadata));
    native_target["namespaces"] = json!(unless_empty(namespaces));
    native_target["adoptPredecessor"] = true.into();
    let drop = json!({
        "expired": options.filter_expired_certificates.then_some(true),
        "nonCA": options.filter_non_ca_certs.then_some(true),
    });
    let spec = json!({"sources": sources, "drop": unless_empty(drop), "target": native_target});
    Ok(Migrated { objects: vec![native("ClusterBundle", object, spec)], notes })
}
