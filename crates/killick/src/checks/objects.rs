//! What is wrong with a manifest, as far as it can be told with no cluster.

use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_signer_name;
use killick_api::{Problem, reasons, without_nulls};
use killick_operator::compat;
use killick_operator::kinds::{generated, template};
use serde_json::Value;

use super::{ca_bundles, marks};
use crate::manifests::{Fault, Manifest};
use crate::output;
use crate::output::{Finding, Severity};

/// Turns validation problems, for which the API server would refuse the object, into error findings.
pub(crate) fn refusals(problems: Vec<Problem>) -> Vec<Finding> {
    problems.into_iter().map(|problem| Finding::at_field(Severity::Error, reasons::INVALID_OBJECT, problem)).collect()
}

/// Gives each finding its object, file and line, and puts them in the file's order.
pub(crate) fn place(manifest: &Manifest, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        finding.object = Some(output::object_name(&manifest.object));
        finding.file = Some(manifest.file.to_string());
        finding.line = Some(manifest.line_of(&finding.path, finding.line));
    }
    findings.sort_by_key(|finding| finding.line);
    findings
}

impl From<Fault> for Finding {
    fn from(Fault { file, line, message }: Fault) -> Self {
        Self { file: Some(file.to_string()), line, ..Self::new(Severity::Error, reasons::INVALID_FILE, message) }
    }
}

pub(crate) fn check(object: &Value, now: Timestamp) -> Vec<Finding> {
    let mut findings = refusals(killick_api::validate_object(object));
    findings.extend(marks::check(object));
    findings.extend(ca_bundles::clients(object).iter().flat_map(|client| client.check(now)));
    if marks::certificate_of(object).or(marks::secret_of(object)).is_some() {
        findings.extend(ca_bundles::clients(object).iter().filter_map(ca_bundles::Client::applied_empty));
    }
    if OwnerKind::of(object).is_some() {
        findings.extend(refused_copies(object));
    }
    match OwnerKind::of(object) {
        Some(OwnerKind::ClusterBundle | OwnerKind::SyncedBundle) => findings.extend(inline_sources(object)),
        Some(OwnerKind::SecretTemplate) => findings.extend(expressions(object).into_iter().chain(ytt_faults(object))),
        Some(OwnerKind::GeneratedSecret) if findings.is_empty() => findings.extend(recipe(object)),
        _ => {}
    }
    if let Err(message) = compat::check(object) {
        findings.extend(refusals(vec![Problem::new(Vec::new(), message)]));
    }
    findings
}

/// What an owner's own schema lets pass, and the API server refuses in its copies.
fn refused_copies(owner: &Value) -> Vec<Finding> {
    let annotations = |part| killick_api::validate_annotations(owner, &["spec", part, "metadata", "annotations"]);
    let mut problems = [annotations("target"), annotations("template")].concat();
    if owner["spec"]["target"]["clusterTrustBundle"]["signerName"].as_str().is_some_and(|it| !is_signer_name(it)) {
        let path = ["spec", "target", "clusterTrustBundle", "signerName"].map(Into::into).into();
        problems.push(Problem::new(
            path,
            "must be a DNS name, a / and a name, such as example.com/pki; no part may start or end with '-'",
        ));
    }
    // A field that the schema refuses has its finding already.
    let refused = if problems.is_empty() { Vec::new() } else { killick_api::validate_object(owner) };
    problems.retain(|problem| !refused.iter().any(|it| problem.path.starts_with(&it.path)));
    problems.into_iter().map(|problem| Finding::at_field(Severity::Error, reasons::TARGET_INVALID, problem)).collect()
}

fn inline_sources(bundle: &Value) -> Vec<Finding> {
    let sources = bundle["spec"]["sources"].as_array().into_iter().flatten().enumerate();
    let check = |(index, source): (usize, &Value)| {
        let error = killick_pki::read(source["inline"].as_str()?.as_bytes()).err();
        let error = error.filter(|error| !(error.is_blank() && source["optional"] == true))?;
        let path = vec!["spec".into(), "sources".into(), index.into(), "inline".into()];
        let finding =
            Finding::at_field(Severity::Error, reasons::INVALID_SOURCE, Problem::new(path, error.to_string()));
        Some(Finding { line: error.line(), ..finding })
    };
    sources.filter_map(check).collect()
}

fn recipe(object: &Value) -> Vec<Finding> {
    let Ok(spec) = serde_json::from_value(without_nulls(object["spec"].clone())) else { return Vec::new() };
    let problems = generated::check(&spec, object["metadata"]["name"].as_str().unwrap_or_default());
    problems.into_iter().map(|it| Finding::at_field(Severity::Error, reasons::INVALID_SPEC, it)).collect()
}

fn expressions(template: &Value) -> Vec<Finding> {
    // A spec that cannot be read has been reported already.
    let Ok(spec) = serde_json::from_value(without_nulls(template["spec"].clone())) else { return Vec::new() };
    let [name, namespace] = ["name", "namespace"].map(|field| template["metadata"][field].as_str());
    let own = template::reads_itself(&spec, name.unwrap_or_default(), namespace);
    let kinds = [
        (Severity::Error, reasons::INVALID_TEMPLATE, template::check(&spec)),
        (Severity::Error, reasons::TARGET_IS_INPUT, Vec::from_iter(own)),
        (Severity::Warning, reasons::INVALID_TEMPLATE, template::slips(&spec)),
    ];
    let findings = |(severity, reason, problems): (_, _, Vec<_>)| {
        problems.into_iter().map(move |it| Finding::at_field(severity, reason, it))
    };
    kinds.into_iter().flat_map(findings).collect()
}

fn ytt_faults(template: &Value) -> Option<Finding> {
    let error = killick_ytt::check_secret(template["spec"]["ytt"].as_str()?).err()?;
    let problem = Problem::new(vec!["spec".into(), "ytt".into()], error.to_string());
    Some(Finding { line: error.line(), ..Finding::at_field(Severity::Error, reasons::INVALID_TEMPLATE, problem) })
}

/// The object as the API server would store it, or why it would refuse it. That includes the metadata of Namespaces,
/// Secrets and ConfigMaps: one with a bad name or label would be skipped, and its copies would be silently missing.
pub(crate) fn as_stored(manifest: &Manifest) -> Result<Value, Vec<Finding>> {
    let object = &manifest.object;
    let problems = match (object["apiVersion"].as_str(), object["kind"].as_str()) {
        (Some("v1"), Some("Namespace" | "Secret" | "ConfigMap")) => killick_api::validate_metadata(object),
        _ => killick_api::validate_object(object),
    };
    match place(manifest, refusals(problems)) {
        refusals if !refusals.is_empty() => Err(refusals),
        // The API server drops the null fields of killick's kinds, so the operator never meets one.
        _ if object["apiVersion"] == killick_api::API_VERSION => Ok(without_nulls(object.clone())),
        _ => Ok(object.clone()),
    }
}
