//! Checks killick's annotations and labels on other kinds. No schema covers them, so a misplaced one would be silently
//! ignored.

use killick_api::annotations::{ACCEPT_FROM, APPROVE_REMOVAL, FILL_FROM, INJECT_CA_FROM, RESTART_ON};
use killick_api::labels::{INJECT, INSTANCE};
use killick_api::syntax::is_object_name;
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
    for key in [ACCEPT_FROM, APPROVE_REMOVAL, FILL_FROM, INJECT_CA_FROM, RESTART_ON]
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
    if !annotations[INJECT_CA_FROM].is_null() {
        if !ca_bundles::has_ca_bundles(object) {
            report("annotations", INJECT_CA_FROM, "works only on a webhook configuration, CRD or APIService");
        } else if certificate_of(object).is_none() {
            report("annotations", INJECT_CA_FROM, "must be NAMESPACE/NAME of a WebhookCertificate");
        }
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

/// The namespace and name of the WebhookCertificate whose CA the object asks for.
pub(crate) fn certificate_of(object: &Value) -> Option<(&str, &str)> {
    let (namespace, name) = object["metadata"]["annotations"][INJECT_CA_FROM].as_str()?.split_once('/')?;
    (is_object_name(namespace) && is_object_name(name)).then_some((namespace, name))
}
