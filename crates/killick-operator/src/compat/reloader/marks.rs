//! The marks with which Reloader starts a rollout. GitOps tools are often told to ignore exactly these.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::asks::{ROLLOUT_STRATEGY, container_for, pause_period};
use crate::kinds::restart::compare::Change;
use crate::kinds::restart::references::references;
use crate::kinds::restart::wish::Deletions;
use crate::model::json::{items, text};
use crate::model::object::Key;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;
use crate::settings::reloader::Strategy;

const LAST_RELOADED_FROM: &str = "reloader.stakater.com/last-reloaded-from";

/// The merge patch for a reload.
pub(super) fn restart(
    options: &ReloaderOptions,
    id: &WorkloadId,
    manifest: &Value,
    changes: &[Change],
    hash: &str,
    now: Timestamp,
) -> Value {
    let (pod, time) = (&manifest["spec"]["template"]["spec"], format!("{now:.0}"));
    if restarts_in_place(id, manifest) {
        return json!({"spec": {"restartAt": time}});
    }
    let references = references(pod);
    let position = |key: &Key| container_for(pod, &references, key.kind, &key.name).unwrap_or_default();
    let template = match (options.reload_strategy, changes.last()) {
        (Strategy::Annotations, Some(Change { key, .. })) => {
            let source = json!({
                "type": key.kind.name().to_ascii_uppercase(), "name": key.name, "namespace": id.namespace, "hash": hash,
                "containerRefs": [pod["containers"][position(key)]["name"]], "observedAt": now.as_second(),
            });
            json!({"metadata": {"annotations": {LAST_RELOADED_FROM: source.to_string()}}})
        }
        _ => {
            let mut containers = items(&pod["containers"]).to_vec();
            for Change { key, .. } in changes.iter().filter(|it| it.is_deletion()) {
                containers.iter_mut().for_each(|it| set(it, &variable(key), None));
            }
            for Change { key, .. } in changes.iter().filter(|it| !it.is_deletion()) {
                containers.get_mut(position(key)).into_iter().for_each(|it| set(it, &variable(key), Some(hash)));
            }
            // A merge patch replaces a list whole.
            json!({"spec": {"containers": containers}})
        }
    };
    let mut patch = json!({"spec": {"template": template}});
    // A pause that is there already is the user's, or one that a later change must not extend.
    if matches!(pause_period(options, id, manifest), Ok(Some(_))) && manifest["spec"]["paused"] != true {
        patch["spec"]["paused"] = true.into();
        patch["metadata"]["annotations"][&options.pause_deployment_time_annotation] = time.into();
    }
    patch
}

/// The mark of a deletion is to remove the source's variable, so where there is none it reloads nothing.
pub(super) fn deletions(options: &ReloaderOptions, id: &WorkloadId, manifest: &Value) -> Deletions {
    if options.reload_strategy == Strategy::Annotations || restarts_in_place(id, manifest) {
        return Box::new(|_| true);
    }
    let env = items(&manifest["spec"]["template"]["spec"]["containers"]).iter().flat_map(|it| items(&it["env"]));
    let marks: BTreeSet<_> =
        env.map(|it| text(&it["name"])).filter(|it| it.starts_with("STAKATER_")).map(str::to_owned).collect();
    Box::new(move |key| marks.contains(&variable(key)))
}

fn restarts_in_place(id: &WorkloadId, manifest: &Value) -> bool {
    id.kind == WorkloadKind::Rollout && manifest["metadata"]["annotations"][ROLLOUT_STRATEGY] == "restart"
}

pub(super) fn resume(options: &ReloaderOptions) -> Value {
    json!({"metadata": {"annotations": {&options.pause_deployment_time_annotation: null}}, "spec": {"paused": null}})
}

/// `None` removes the variable.
fn set(container: &mut Value, name: &str, value: Option<&str>) {
    let mut env = items(&container["env"]).to_vec();
    let place = env.iter().position(|it| it["name"] == name).unwrap_or(env.len());
    env.retain(|it| it["name"] != name);
    env.splice(place..place, value.map(|value| json!({"name": name, "value": value})));
    container["env"] = env.into();
}

fn variable(key: &Key) -> String {
    let words: Vec<_> =
        key.name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("STAKATER_{}_{}", words.join("_"), key.kind.name()).to_ascii_uppercase()
}
