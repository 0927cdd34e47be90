//! Reloader's annotations on a workload, as `killick.dev/restart-on`.

use std::collections::BTreeSet;

use killick_api::annotations::RESTART_ON;
use killick_api::syntax::is_object_name;
use serde_json::Value;

use super::manifest::{Index, Migrated};
use crate::compat::reloader::Reloader;
use crate::compat::reloader::asks::{Asks, DOMAIN, ROLLOUT_STRATEGY, exclusion_key, keys, refusals};
use crate::kinds::restart::reader::DropIn;
use crate::kinds::restart::references::references;
use crate::kinds::restart::seen::Traits;
use crate::model::json::text;
use crate::model::object::{DataKind, Object};
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;

const KINDS: [DataKind; 2] = [DataKind::ConfigMap, DataKind::Secret];

/// `None` if the object has nothing to do with Reloader.
pub(super) fn migrate<'a>(
    old: &'a Value,
    index: &Index<'a>,
    options: &ReloaderOptions,
) -> Option<Result<Migrated, String>> {
    let template = match (WorkloadKind::of(old), text(&old["kind"])) {
        (Some(_), _) | (None, "Job") => &old["spec"]["template"],
        (None, "CronJob") => &old["spec"]["jobTemplate"]["spec"]["template"],
        _ => return None,
    };
    let is_annotated = [old, template].iter().any(|it| !reloaders_keys(it, options).is_empty());
    let id = WorkloadKind::of(old).map(|kind| WorkloadId::of(kind, old));
    let Some(id) = id.filter(|id| Reloader(options.clone()).serves(id.kind) && options.lists(&id.namespace)) else {
        let note =
            "it keeps Reloader's annotations, which killick does not serve on it with these flags. It starts no Job";
        return is_annotated.then(|| Ok(Migrated { objects: vec![old.clone()], notes: vec![note.into()] }));
    };
    let is_native = old["metadata"]["annotations"].get(RESTART_ON).is_some();
    (!is_native && (is_annotated || options.auto_reload_all)).then(|| convert(&id, old, index, options))
}

fn convert<'a>(
    id: &WorkloadId,
    old: &'a Value,
    index: &Index<'a>,
    options: &ReloaderOptions,
) -> Result<Migrated, String> {
    refuse_what_would_be_lost(id, old, options)?;
    let (pod, mut notes) = (&old["spec"]["template"]["spec"], Vec::new());
    let (references, mut listed, mut used) = (references(pod), BTreeSet::new(), BTreeSet::new());
    let (mut is_all_auto, drop_in) = (options.source_labels().is_none(), Reloader(options.clone()));
    for kind in KINDS {
        let (asks, is_followed) = (Asks::new(options, kind, old), options.kinds().any(|it| it == kind));
        let names = asks
            .patterns
            .iter()
            .filter(|_| is_followed)
            .map(|pattern| literal(pattern))
            .collect::<Result<Vec<_>, _>>()?;
        let referred: BTreeSet<_> =
            references.iter().filter(|it| it.kind == kind).map(|it| it.name.to_owned()).collect();
        is_all_auto &= asks.is_auto && is_followed && asks.excluded.is_empty();
        used.extend(referred.iter().map(|name| (kind, name.clone())));
        for name in names.iter().chain(referred.iter().filter(|_| is_followed && (asks.is_auto || asks.searches))) {
            let needs_match = !asks.is_auto && !names.contains(name);
            let source = index.find(["", kind.name(), text(&old["metadata"]["namespace"]), name]);
            let source = source.and_then(|it| Object::from_metadata(&it["metadata"].to_string()).ok());
            if source.is_none() && !asks.excluded.contains(name) && (needs_match || options.source_labels().is_some()) {
                return Err(format!(
                    "its metadata decides whether {} {name} reloads it, so add that to the files",
                    kind.name()
                ));
            }
            let Traits { is_ignored, is_matched } = source.map(|it| drop_in.traits(&it.metadata)).unwrap_or_default();
            if !is_ignored && !asks.excluded.contains(name) && (is_matched || !needs_match) {
                listed.insert((kind, name.clone()));
            }
        }
    }
    let has_star = is_all_auto && used.is_subset(&listed);
    let named = listed.iter().filter(|it| !has_star || !used.contains(it));
    let named = named.map(|(kind, name)| format!("{}/{name}", kind.name().to_ascii_lowercase()));
    let value = has_star.then(|| "*".to_owned()).into_iter().chain(named).collect::<Vec<_>>().join(", ");

    let is_partly_used = |(kind, name): &(DataKind, String)| {
        let mut mentions = references.iter().filter(|it| (it.kind, it.name) == (*kind, name)).peekable();
        mentions.peek().is_some() && mentions.all(|it| it.keys.is_some())
    };
    if listed.iter().any(is_partly_used) {
        notes.push("only the keys that its Pod template uses will restart it".to_owned());
    }
    if !has_star && KINDS.into_iter().map(|kind| Asks::new(options, kind, old)).any(|it| it.is_auto || it.searches) {
        notes.push(
            "it now lists the objects that reload it, so add to the list when it comes to use another".to_owned(),
        );
    }
    if !reloaders_keys(&old["spec"]["template"], options).is_empty() {
        notes.push("its Pod template keeps Reloader's annotations, since removing them would restart it".to_owned());
    }
    let mut object = old.clone();
    if value.is_empty() {
        // Its annotations may be what keeps it out of --auto-reload-all.
        return Ok(Migrated {
            objects: vec![object],
            notes: vec!["nothing reloads it, so it stays as it is".to_owned()],
        });
    }
    let mut annotations = old["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    reloaders_keys(old, options).into_iter().for_each(|key| drop(annotations.remove(key)));
    annotations.insert(RESTART_ON.to_owned(), value.into());
    object["metadata"]["annotations"] = annotations.into();
    Ok(Migrated { objects: vec![object], notes })
}

fn refuse_what_would_be_lost(id: &WorkloadId, old: &Value, options: &ReloaderOptions) -> Result<(), String> {
    let annotations = &old["metadata"]["annotations"];
    Err(match refusals(old).first() {
        Some(fault) => fault.to_string(),
        _ if id.kind == WorkloadKind::Deployment && annotations.get(&options.pause_deployment_annotation).is_some() => {
            format!(
                "{}: {RESTART_ON} has no pause. Remove it, or keep the drop-in",
                options.pause_deployment_annotation
            )
        }
        _ if id.kind == WorkloadKind::Rollout && annotations[ROLLOUT_STRATEGY] == "restart" => {
            format!("{ROLLOUT_STRATEGY}: {RESTART_ON} always starts a rollout. Remove it, or keep the drop-in")
        }
        _ if options.reload_on_delete => {
            format!("--reload-on-delete: no deletion restarts a workload with {RESTART_ON}")
        }
        _ if options.namespace_labels().is_some() => {
            "--namespace-selector: leave the flag out, and migrate only the workloads of those namespaces".to_owned()
        }
        _ => return Ok(()),
    })
}

/// The one name that a pattern is meant for. A bare dot matches any character, but is written for a dot.
fn literal(pattern: &str) -> Result<String, String> {
    let name = pattern.replace(r"\.", ".");
    is_object_name(&name)
        .then_some(name)
        .ok_or_else(|| format!("{RESTART_ON} takes names, and {pattern:?} is a pattern. List them"))
}

/// The annotations with which a workload or a Pod template asks Reloader for something.
fn reloaders_keys<'a>(holder: &'a Value, options: &ReloaderOptions) -> Vec<&'a String> {
    let is_known =
        |key: &str| KINDS.into_iter().any(|kind| keys(options, kind).contains(&key) || exclusion_key(kind) == key);
    let is_in_domain = |key: &str| {
        key.split_once('/').is_some_and(|(domain, name)| domain.ends_with(DOMAIN) && name != "last-reloaded-from")
    };
    let all = holder["metadata"]["annotations"].as_object().into_iter().flat_map(|it| it.keys());
    all.filter(|key| is_known(key) || is_in_domain(key)).collect()
}
