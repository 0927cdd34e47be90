//! Finds the objects that need one of the upgrade steps in `CHANGELOG.md`. It works both before and after the upgrade.

use killick_api::kinds::OwnerKind;
use killick_api::{BUILT_IN_SECRET_TYPES, Format, reasons};
use serde_json::Value;

use crate::cluster::inventory::Owner;
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::output::{Finding, Severity};

/// Whether the installed ClusterBundle CRD is from a release that writes PEM to every key with no `format`, even one
/// named `*.jks`.
pub(super) fn is_before_upgrade(cluster: &Cluster) -> anyhow::Result<bool> {
    let crds = Collection::new("apiextensions.k8s.io/v1", "customresourcedefinitions", None);
    let Answer::Found(found) = cluster.list(&crds, Some("clusterbundles.killick.dev"), &|_| ())? else {
        return Ok(false);
    };
    // The CRD has `adoptPredecessor` in exactly the releases that infer a key's format from its name.
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/target/properties/adoptPredecessor";
    Ok(found.iter().any(|crd| crd.pointer(field).is_none()))
}

/// Findings for a stored object that this release's schema would refuse.
pub(super) fn refusals(owner: &Owner) -> Vec<Finding> {
    let finding = |problem: killick_api::Problem| {
        let reason = if problem.is_empty_selector() { reasons::EMPTY_SELECTOR } else { reasons::INVALID_SPEC };
        Finding::new(Severity::Error, reason, problem.to_string())
            .with_remedy("correct it. Until then its copies stay, and it gets no other")
    };
    killick_api::validate_object(&owner.object).into_iter().map(finding).collect()
}

/// Settings that can destroy something, and that an earlier release's default or `killick migrate` may have left.
pub(super) fn hazard(owner: &Owner) -> Option<Finding> {
    let spec = &owner.object["spec"];
    if owner.kind == OwnerKind::WebhookCertificate {
        let message =
            "with deletionPolicy: Delete, its CA's key is lost when it is deleted, or restored from a back-up";
        let finding = Finding::new(Severity::Warning, reasons::AUTHORITY_NOT_RETAINED, message);
        return (spec["deletionPolicy"] == "Delete").then(|| finding.with_remedy("remove spec.deletionPolicy"));
    }
    let message = "it has adoptExisting, so it overwrites whatever anyone creates under its copies' name";
    let remedy = "remove adoptExisting once it is Ready. To take only another tool's copies, set adoptPredecessor";
    // A GeneratedSecret keeps the values that it adopts.
    (owner.kind.is_native()
        && owner.kind != OwnerKind::GeneratedSecret
        && (spec["adoptExisting"] == true || spec["target"]["adoptExisting"] == true))
        .then(|| Finding::new(Severity::Warning, reasons::ADOPT_EXISTING, message).with_remedy(remedy))
}

/// A SyncedSecret that asks for more than broad consent will admit.
pub(super) fn needs_exact_consent(owner: &Owner) -> Option<Finding> {
    let target = &owner.object["spec"]["target"];
    let has_metadata = ["labels", "annotations"]
        .iter()
        .any(|map| target["metadata"][map].as_object().is_some_and(|it| !it.is_empty()));
    let has_other_type =
        target["type"].as_str().is_some_and(|it| !it.is_empty() && !BUILT_IN_SECRET_TYPES.contains(&it));
    let message =
        "after the upgrade its labels, annotations and type reach only namespaces whose consent names the copy";
    (owner.kind == OwnerKind::SyncedSecret && (has_metadata || has_other_type)).then(|| {
        Finding::new(Severity::Warning, reasons::CONSENT_TOO_BROAD, message).with_remedy(
            "add SENDER/secret/NAME to the receivers' annotation killick.dev/accept-from, unless they have it",
        )
    })
}

/// The keys of a bundle that hold PEM until the upgrade, and a truststore from then on.
pub(super) fn changing_formats(owner: &Owner) -> Vec<Finding> {
    let target = &owner.object["spec"]["target"];
    let keys = ["configMap", "secret"].into_iter().filter_map(|kind| target[kind].as_array()).flatten();
    let finding = |key: &Value| {
        let name =
            key["key"].as_str().filter(|name| key["format"].is_null() && Format::implied_by(name) != Format::Pem)?;
        let message = format!("the key {name} has no format, so the upgrade turns it from PEM into a truststore");
        Some(
            Finding::new(Severity::Warning, reasons::FORMAT_CHANGES, message)
                .with_remedy("to keep PEM, set format: pem"),
        )
    };
    keys.filter_map(finding).collect()
}
