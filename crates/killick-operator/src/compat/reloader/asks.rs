//! What Reloader's annotations on a workload say.

use std::collections::BTreeSet;
use std::time::Duration;

use killick_api::{Problem, Step};
use serde_json::Value;

use crate::kinds::restart::references::{Reference, Site};
use crate::model::json::{items, text};
use crate::model::object::DataKind;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;

pub(crate) const DOMAIN: &str = "reloader.stakater.com";
pub(crate) const ROLLOUT_STRATEGY: &str = "reloader.stakater.com/rollout-strategy";
const CSI: [&str; 2] =
    ["secretproviderclass.reloader.stakater.com/auto", "secretproviderclass.reloader.stakater.com/reload"];

/// What a workload asks for one kind of source.
pub(crate) struct Asks<'a> {
    /// Every source that it refers to.
    pub(crate) is_auto: bool,
    /// Those of them that have the annotation to match.
    pub(crate) searches: bool,
    /// These sources, whether it refers to them or not.
    pub(crate) patterns: Vec<&'a str>,
    pub(crate) excluded: BTreeSet<String>,
    /// Where the patterns are.
    path: Vec<Step>,
}

impl<'a> Asks<'a> {
    pub(crate) fn new(options: &ReloaderOptions, kind: DataKind, manifest: &'a Value) -> Self {
        let (own, template) =
            (&manifest["metadata"]["annotations"], &manifest["spec"]["template"]["metadata"]["annotations"]);
        let keys @ [auto, typed_auto, search, reload] = keys(options, kind);
        let is_own = keys.iter().any(|key| own.get(key).is_some());
        let (annotations, start) = if is_own { (own, &[][..]) } else { (template, &["spec", "template"][..]) };
        let autos = [auto, typed_auto].map(|key| text(&annotations[key]));
        let list = |value: &'a Value| text(value).split(',').map(str::trim).filter(|it| !it.is_empty());
        Self {
            is_auto: autos.iter().any(|it| is_true(it)) || (options.auto_reload_all && autos == ["", ""]),
            searches: annotations[search] == "true",
            patterns: list(&annotations[reload]).collect(),
            excluded: list(&own[exclusion_key(kind)]).map(str::to_owned).collect(),
            path: start.iter().chain(&["metadata", "annotations", reload]).map(|step| Step::from(*step)).collect(),
        }
    }

    pub(crate) fn fault(&self, message: String) -> Problem {
        Problem::new(self.path.clone(), message)
    }
}

/// The annotations that may be on the workload or else on its Pod template: the two of `auto`, `search` and `reload`.
pub(crate) fn keys(options: &ReloaderOptions, kind: DataKind) -> [&str; 4] {
    let [typed_auto, reload] = match kind {
        DataKind::Secret => [&options.secret_auto_annotation, &options.secret_annotation],
        _ => [&options.configmap_auto_annotation, &options.configmap_annotation],
    };
    [&options.auto_annotation, typed_auto, &options.auto_search_annotation, reload]
}

pub(crate) fn exclusion_key(kind: DataKind) -> String {
    format!("{}.exclude.{DOMAIN}/reload", kind.plural())
}

/// `None` if the workload is not to be paused.
pub(super) fn pause_period(
    options: &ReloaderOptions,
    id: &WorkloadId,
    manifest: &Value,
) -> Result<Option<Duration>, String> {
    let period = manifest["metadata"]["annotations"].get(&options.pause_deployment_annotation);
    let parse =
        |period| text(period).parse::<killick_api::Duration>().map(|it| it.get()).map_err(|error| error.to_string());
    period.filter(|_| id.kind == WorkloadKind::Deployment).map(parse).transpose()
}

/// A fault for each annotation that asks to follow a SecretProviderClass.
pub(crate) fn refusals(manifest: &Value) -> Vec<Problem> {
    let holders = [(&[][..], manifest), (&["spec", "template"][..], &manifest["spec"]["template"])];
    let asked = holders
        .into_iter()
        .flat_map(|(start, holder)| CSI.map(|key| (start, key, text(&holder["metadata"]["annotations"][key]))));
    let fault = |(start, key, _): (&[&str], &str, &str)| {
        let path = start.iter().chain(&["metadata", "annotations", key]).map(|step| Step::from(*step)).collect();
        Problem::new(
            path,
            "killick does not follow SecretProviderClasses. Have the driver sync a Secret, and follow that",
        )
    };
    asked.filter(|(.., value)| !matches!(*value, "" | "false")).map(fault).collect()
}

/// The position of the container that Reloader marks for a source. `None` if the Pod makes no use of it.
pub(crate) fn container_for(pod: &Value, references: &[Reference<'_>], kind: DataKind, name: &str) -> Option<usize> {
    let (containers, mut mentions) =
        (items(&pod["containers"]), references.iter().filter(|it| (it.kind, it.name) == (kind, name)));
    let mounts =
        |volume: &str, container: &Value| items(&container["volumeMounts"]).iter().any(|it| it["name"] == volume);
    // Reloader looks at the first volume alone, and so misses a source that is mounted through a second one.
    mentions.find_map(|reference| match reference.site {
        Site::Volume(volume) => (containers.iter().position(|it| mounts(volume, it)))
            .or_else(|| items(&pod["initContainers"]).iter().any(|it| mounts(volume, it)).then_some(0)),
        Site::Container(container) => containers.iter().position(|it| it["name"] == container),
        Site::InitContainer => Some(0),
    })
}

/// As Go reads a boolean.
fn is_true(text: &str) -> bool {
    ["1", "t", "T", "true", "True", "TRUE"].contains(&text)
}
