//! Checks killick's annotations and labels on other kinds. No schema covers them, so a misplaced one would be silently
//! ignored.

use killick_api::annotations::{
    ACCEPT_FROM, ALLOW_INJECTION, APPROVE_REMOVAL, DRAIN, FILL_FROM, INJECT_CA_FROM, INJECT_CA_FROM_SECRET, RESTART_ON,
};
use killick_api::labels::{INJECT, INSTANCE};
use killick_api::syntax::qualified_name;
use killick_api::{Problem, reasons};
use killick_operator::WorkloadKind;
use killick_operator::preview::workloads;
use serde_json::Value;

use super::ca_bundles;
use crate::output::{Finding, Severity};

pub(crate) fn check(object: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |map: &str, key: &str, message: &str| {
        let problem = Problem::new(vec!["metadata".into(), map.into(), key.into()], message);
        findings.push(Finding::at_field(Severity::Error, reasons::INVALID_ANNOTATION, problem));
    };
    let (labels, annotations) = (&object["metadata"]["labels"], &object["metadata"]["annotations"]);
    for key in [
        ACCEPT_FROM,
        ALLOW_INJECTION,
        APPROVE_REMOVAL,
        DRAIN,
        FILL_FROM,
        INJECT_CA_FROM,
        INJECT_CA_FROM_SECRET,
        RESTART_ON,
    ]
    .into_iter()
    .filter(|key| !labels[key].is_null())
    {
        report("labels", key, "must be an annotation, not a label");
    }
    for (map, keys) in [("labels", labels), ("annotations", annotations)] {
        for key in keys.as_object().into_iter().flat_map(|keys| keys.keys()) {
            meant(key)
                .inspect(|meant| report(map, key, &format!("killick does not know this key; the nearest is {meant}")));
        }
    }
    for key in [INSTANCE, INJECT].into_iter().filter(|key| !annotations[key].is_null()) {
        report("annotations", key, "must be a label, not an annotation");
    }
    if !annotations[RESTART_ON].is_null() && WorkloadKind::of(object).is_none() {
        report("annotations", RESTART_ON, "works only on a Deployment, StatefulSet, DaemonSet or Argo Rollout");
    }
    if !annotations[FILL_FROM].is_null() && object["kind"] != "Secret" && object["kind"] != "ConfigMap" {
        report("annotations", FILL_FROM, "works only on a Secret or ConfigMap");
    }
    if !labels[INJECT].is_null() && object["spec"]["template"]["spec"]["containers"].is_array() {
        report("labels", INJECT, "works only on a Pod, so put it on the Pod template");
    }
    for (key, message) in injection(object) {
        report("annotations", key, &message);
    }
    if !annotations[ACCEPT_FROM].is_null() {
        let is_entry = |text: &str| text.trim().is_empty() || killick_api::Consent::is_entry(text);
        if object["kind"] != "Namespace" {
            report("annotations", ACCEPT_FROM, "works only on a Namespace");
        } else if !annotations[ACCEPT_FROM].as_str().is_some_and(|list| list.split(',').all(is_entry)) {
            report(
                "annotations",
                ACCEPT_FROM,
                "must be SENDER, SENDER/secret/NAME or SENDER/configmap/NAME, which may use *, with commas between",
            );
        }
    }
    if !annotations[APPROVE_REMOVAL].is_null()
        && !annotations[APPROVE_REMOVAL].as_str().is_some_and(killick_api::Hold::is_token)
    {
        report("annotations", APPROVE_REMOVAL, "must be the token of a hold, 16 hex digits in quotes");
    }
    let mut problems = workloads::check(object);
    let at_annotations = |message| Problem::new(vec!["metadata".into(), "annotations".into()], message);
    problems.extend(killick_operator::compat::check_annotations(object).into_iter().map(at_annotations));
    if !object["spec"]["template"]["metadata"]["annotations"][RESTART_ON].is_null() && annotations[RESTART_ON].is_null()
    {
        let path = ["spec", "template", "metadata", "annotations", RESTART_ON].map(Into::into).into();
        problems.push(Problem::new(path, "must be on the workload's own metadata, not on its Pod template"));
    }
    findings.extend(problems.into_iter().map(|it| Finding::at_field(Severity::Error, reasons::INVALID_ANNOTATION, it)));
    findings
}

/// The nearest of killick's keys, for one that is under its domain and that it does not know. Also for one of its names
/// under another top-level domain, such as `killick.io`.
fn meant(key: &str) -> Option<&'static str> {
    let known = || killick_api::annotations::ALL.into_iter().chain(killick_api::labels::ALL);
    let lower = key[..key.floor_char_boundary(100)].to_ascii_lowercase();
    let (ending, name) = lower.strip_prefix("killick.")?.split_once('/')?;
    let is_ours =
        ending == "dev" || (!ending.contains('.') && known().any(|it| it.strip_prefix("killick.dev/") == Some(name)));
    known().min_by_key(|it| strsim::levenshtein(it, &lower)).filter(|it| is_ours && *it != key)
}

/// What is wrong with the annotations that ask for a CA, or offer one.
fn injection(object: &Value) -> Vec<(&'static str, String)> {
    let annotations = &object["metadata"]["annotations"];
    let flaw = |key: &str| match (key, annotations[key].as_str().unwrap_or_default()) {
        (ALLOW_INJECTION | DRAIN, _) if object["kind"] != "Secret" => Some("works only on a Secret".into()),
        (ALLOW_INJECTION, value) => {
            value.to_lowercase().parse::<bool>().err().map(|_| "must be \"true\" or \"false\", in quotes".into())
        }
        (DRAIN, value) => value.parse::<killick_api::Duration>().err().map(|error| error.to_string()),
        _ if !ca_bundles::has_ca_bundles(object) => {
            Some("works only on a webhook configuration, CRD or APIService".into())
        }
        (INJECT_CA_FROM, value) => {
            qualified_name(value).is_none().then(|| "must be NAMESPACE/NAME of a WebhookCertificate".into())
        }
        _ if !annotations[INJECT_CA_FROM].is_null() => {
            Some(format!("is ignored beside {INJECT_CA_FROM}: remove one of them"))
        }
        (_, value) => qualified_name(value).is_none().then(|| "must be NAMESPACE/NAME of a Secret".into()),
    };
    let keys = [INJECT_CA_FROM, INJECT_CA_FROM_SECRET, ALLOW_INJECTION, DRAIN].into_iter();
    keys.filter(|key| !annotations[key].is_null()).filter_map(|key| Some((key, flaw(key)?))).collect()
}

/// The namespace and name of the WebhookCertificate whose CA the object asks for.
pub(crate) fn certificate_of(object: &Value) -> Option<(&str, &str)> {
    qualified_name(object["metadata"]["annotations"][INJECT_CA_FROM].as_str()?)
}

/// The same for a Secret.
pub(crate) fn secret_of(object: &Value) -> Option<(&str, &str)> {
    qualified_name(object["metadata"]["annotations"][INJECT_CA_FROM_SECRET].as_str()?)
}
