//! The webhook configurations, CRDs and APIServices of a cluster.

use std::collections::BTreeMap;

use jiff::Timestamp;
use killick_api::annotations::INJECT_CA_FROM;
use killick_api::kinds::OwnerKind;
use killick_api::labels::{MANAGED, MANAGED_BY, MANAGED_BY_VALUE, MANAGED_OBJECT};
use killick_api::reasons;
use killick_api::selector::{self, LabelSelector};
use killick_api::syntax::is_object_name;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::Report;
use crate::checks::ca_bundles::{self, Client};
use crate::checks::marks;
use crate::cluster::inventory::{Inventory, Owner};
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::output::{self, Finding, Severity};

/// With a `namespace`, only objects that call a Service or name a source of CAs there are examined.
pub(super) fn examine(
    cluster: &Cluster,
    inventory: &Inventory,
    namespace: Option<&str>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let now = Timestamp::now();
    for (api_version, _, plural) in ca_bundles::KINDS {
        let collection = Collection::new(api_version, plural, None);
        let Answer::Found(objects) = cluster.list(&collection, None, &drop_schemas)? else {
            report.not_checked(&collection.describe());
            continue;
        };
        for object in objects.iter().filter(|object| namespace.is_none_or(|namespace| concerns(object, namespace))) {
            let mut findings = marks::check(object);
            for client in ca_bundles::clients(object).iter().filter(|client| is_called(client)) {
                report.ca_bundles += 1;
                findings.extend(
                    client
                        .check(now)
                        .into_iter()
                        .chain(missing_bundle(client))
                        .chain(missing_service(cluster, client)?),
                );
            }
            let mut certificate = None;
            if let Some((home, name)) = marks::certificate_of(object) {
                let is_named = |owner: &&Owner| owner.namespace() == Some(home) && owner.name() == name;
                certificate =
                    inventory.owners.iter().filter(|owner| owner.kind == OwnerKind::WebhookCertificate).find(is_named);
                if certificate.is_none() {
                    findings.extend(dangling(cluster, home, name)?);
                }
            }
            findings.extend(marks::secret_of(object).and_then(|(home, name)| unusable_secret(cluster, home, name)));
            for webhook in object["webhooks"].as_array().into_iter().flatten().filter(|entry| guards_secrets(entry)) {
                findings.extend(blocks_own_secret(cluster, webhook, certificate)?);
            }
            report.add(&output::object_name(object), findings);
        }
    }
    Ok(())
}

fn drop_schemas(object: &mut Value) {
    object.pointer_mut("/spec/versions").map(Value::take);
    object.pointer_mut("/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration").map(Value::take);
}

fn concerns(object: &Value, namespace: &str) -> bool {
    marks::certificate_of(object).or(marks::secret_of(object)).is_some_and(|(home, _)| home == namespace)
        || ca_bundles::clients(object).iter().any(|client| client.config["service"]["namespace"] == namespace)
}

/// Whether the config names a Service or a URL. The APIServices of the API server's built-in groups name neither.
fn is_called(client: &Client<'_>) -> bool {
    !client.config["service"].is_null() || !client.config["url"].is_null()
}

/// Warns of an empty `caBundle` for a Service, whose name no public CA signs. A URL may have a public certificate, and
/// then needs none.
fn missing_bundle(client: &Client<'_>) -> Option<Finding> {
    let config = client.config;
    let missing = config["caBundle"].as_str().is_none_or(str::is_empty);
    (missing && !config["service"].is_null() && config["insecureSkipTLSVerify"] != true).then(|| {
        let message = "is empty, so calls fail unless the API server's own roots include the Service's CA";
        let remedy = format!("check its injector, or set the annotation {INJECT_CA_FROM} to a WebhookCertificate");
        client.finding(Severity::Warning, reasons::MISSING_CA_BUNDLE, message).with_remedy(remedy)
    })
}

fn missing_service(cluster: &Cluster, client: &Client<'_>) -> anyhow::Result<Option<Finding>> {
    let part = |field: &str| client.config["service"][field].as_str().filter(|text| is_object_name(text));
    let Some((namespace, name)) = part("namespace").zip(part("name")) else { return Ok(None) };
    let service = cluster.metadata(&Collection::new("v1", "services", Some(namespace)), name)?;
    Ok(matches!(service, Answer::Absent).then(|| {
        let message = format!("it calls the Service {namespace}/{name}, which does not exist, so every call fails");
        Finding::new(Severity::Error, reasons::SERVICE_NOT_FOUND, message)
            .with_remedy("create the Service, or remove what calls it")
    }))
}

/// Reports an annotation that names a missing WebhookCertificate. It asks the API server, because `-n` or RBAC may have
/// kept the certificate out of the inventory.
fn dangling(cluster: &Cluster, namespace: &str, name: &str) -> anyhow::Result<Option<Finding>> {
    let kind = OwnerKind::WebhookCertificate.row();
    let certificates = Collection::new(kind.api_version, kind.plural, Some(namespace));
    Ok(matches!(cluster.metadata(&certificates, name)?, Answer::Absent).then(|| {
        let message = format!("{INJECT_CA_FROM} names WebhookCertificate {namespace}/{name}, which does not exist");
        Finding::new(Severity::Error, reasons::DANGLING_ANNOTATION, message)
            .with_remedy("create it, or correct the annotation")
    }))
}

/// Reports a Secret that the operator would take no CA from, if the user may read it.
fn unusable_secret(cluster: &Cluster, namespace: &str, name: &str) -> Option<Finding> {
    let problem = cluster.block_on(killick_keeper::Supplied::check(cluster.client(), namespace, name)).err()?;
    (problem.reason != reasons::FORBIDDEN).then(|| Finding::new(Severity::Error, problem.reason, problem.message))
}

/// Reports an entry that must admit writes to the Secret that holds its own certificate. Once that certificate is bad,
/// nothing can replace it. If no WebhookCertificate names the Secret, it is assumed to be in the Service's namespace.
fn blocks_own_secret(
    cluster: &Cluster,
    webhook: &Value,
    certificate: Option<&Owner>,
) -> anyhow::Result<Option<Finding>> {
    let beside = webhook["clientConfig"]["service"]["namespace"].as_str().filter(|name| is_object_name(name));
    let Some(home) = certificate.and_then(Owner::namespace).or(beside) else { return Ok(None) };
    let labels = |plural: &str, namespace: Option<&str>, name: &str, expected: Value| {
        anyhow::Ok(match cluster.metadata(&Collection::new("v1", plural, namespace), name)? {
            Answer::Found(mut metadata) => metadata["labels"].take(),
            Answer::Absent | Answer::Forbidden => expected,
        })
    };
    let of_namespace = labels("namespaces", None, home, json!({"kubernetes.io/metadata.name": home}))?;
    let (secret, of_secret) = match certificate {
        Some(certificate) => {
            let name = certificate.object["spec"]["secretName"].as_str().unwrap_or(certificate.name());
            let of_secret =
                labels("secrets", Some(home), name, json!({MANAGED: MANAGED_OBJECT, MANAGED_BY: MANAGED_BY_VALUE}))?;
            (format!("its own Secret {home}/{name}"), of_secret)
        }
        None => (format!("Secrets in its own namespace {home}"), Value::Null),
    };
    let blocks =
        selects(&webhook["namespaceSelector"], &of_namespace) && selects(&webhook["objectSelector"], &of_secret);
    Ok(blocks.then(|| {
        let name = webhook["name"].as_str().unwrap_or_default();
        let message = format!("{name} fails closed on writes to {secret}, so a bad certificate cannot be replaced");
        let remedy = format!("add to its namespaceSelector: kubernetes.io/metadata.name NotIn [{home}]");
        Finding::new(Severity::Warning, reasons::WEBHOOK_BLOCKS_OWN_SECRET, message).with_remedy(remedy)
    }))
}

/// Whether the entry fails closed on writes to Secrets. One with `matchConditions` is assumed not to, because only the
/// API server can evaluate their CEL.
fn guards_secrets(webhook: &Value) -> bool {
    let lists = |list: &Value, any: &[&str]| {
        list.as_array().into_iter().flatten().any(|item| any.iter().any(|one| item == one))
    };
    let covers_secrets = |rule: &Value| {
        lists(&rule["apiGroups"], &["", "*"])
            && lists(&rule["apiVersions"], &["v1", "*"])
            && lists(&rule["resources"], &["secrets", "secrets/*", "*", "*/*"])
            && lists(&rule["operations"], &["CREATE", "UPDATE", "*"])
            && rule["scope"] != "Cluster"
    };
    webhook["failurePolicy"] != "Ignore"
        && webhook["matchConditions"].as_array().is_none_or(Vec::is_empty)
        && webhook["rules"].as_array().into_iter().flatten().any(covers_secrets)
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let labels = BTreeMap::deserialize(labels).unwrap_or_default();
    selector::matches(&LabelSelector::deserialize(selector).unwrap_or_default(), &labels)
}
