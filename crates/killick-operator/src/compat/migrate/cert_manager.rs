//! Converts cert-manager's self-signed webhook certificates, as kubebuilder scaffolds them, to WebhookCertificates.

use killick_api::annotations;
use serde_json::{Value, json};

use super::manifest::{Index, Migrated, namespace, native, text, unless_empty};

pub(super) const GROUP: &str = "cert-manager.io";
const INJECT_CA_FROM: &str = "cert-manager.io/inject-ca-from";
const OTHER_INJECTIONS: [&str; 2] = ["cert-manager.io/inject-ca-from-secret", "cert-manager.io/inject-apiserver-ca"];

pub(super) fn migrate(object: &Value, index: &Index<'_>) -> Result<Migrated, String> {
    match text(&object["kind"]) {
        "Certificate" => certificate(object, index),
        "Issuer" | "ClusterIssuer" if is_self_signed(object) => Ok(Migrated::default()),
        _ => Err("of cert-manager's objects, killick replaces only a selfSigned Issuer and its Certificates".into()),
    }
}

fn is_self_signed(issuer: &Value) -> bool {
    issuer["spec"]["selfSigned"].is_object()
}

fn certificate(object: &Value, index: &Index<'_>) -> Result<Migrated, String> {
    let spec = &object["spec"];
    let reference = &spec["issuerRef"];
    let (kind, name) = (reference["kind"].as_str().unwrap_or("Issuer"), text(&reference["name"]));
    let scope = if kind == "ClusterIssuer" { "" } else { namespace(object) };
    if !index.find([reference["group"].as_str().unwrap_or(GROUP), kind, scope, name]).is_some_and(is_self_signed) {
        return Err(format!("spec.issuerRef: the files hold no selfSigned {kind} named {name}"));
    }
    let fields = spec.as_object().into_iter().flatten();
    let lost: Vec<_> =
        fields.filter(|(field, _)| !is_carried(field, spec)).map(|(field, _)| format!("spec.{field}")).collect();
    if !lost.is_empty() {
        return Err(format!(
            "{}: a WebhookCertificate has no such setting. Remove what the webhook does not need",
            lost.join(", ")
        ));
    }

    let mut hosts: Vec<&str> = spec["dnsNames"].as_array().into_iter().flatten().map(text).collect();
    if let Some(host) = hosts.iter().find(|host| host.contains("SERVICE_NAME")) {
        return Err(format!("spec.dnsNames: {host} is a placeholder. Migrate the output of `kustomize build`"));
    }
    let suffix = format!(".{}.svc", namespace(object));
    let service = hosts.iter().filter_map(|host| host.strip_suffix(&suffix)).find(|service| {
        !service.contains(['.', '*']) && hosts.contains(&format!("{service}{suffix}.cluster.local").as_str())
    });
    if let Some(service) = service {
        hosts.retain(|host| host.strip_suffix(".cluster.local").unwrap_or(host) != format!("{service}{suffix}"));
    }
    let spec = json!({
        "service": service.map(|name| json!({"name": name})),
        "dnsNames": unless_empty(hosts),
        "ipAddresses": spec["ipAddresses"],
        "secretName": spec["secretName"],
        "lifetimes": unless_empty(json!({"certificate": spec["duration"]})),
        "adoptExisting": true,
    });
    Ok(Migrated { objects: vec![native("WebhookCertificate", object, spec)], notes: Vec::new() })
}

/// Whether a field of a Certificate has a counterpart, or asks for what killick does anyway.
fn is_carried(field: &str, spec: &Value) -> bool {
    let value = &spec[field];
    let lists = |list: &Value, item: &Value| list.as_array().is_some_and(|list| list.contains(item));
    match field {
        "issuerRef" | "dnsNames" | "ipAddresses" | "secretName" | "duration" | "revisionHistoryLimit" => true,
        "isCA" => value != true,
        "commonName" => lists(&spec["dnsNames"], value),
        "usages" => {
            let served = json!(["server auth", "digital signature", "key encipherment"]);
            value.as_array().into_iter().flatten().all(|usage| lists(&served, usage))
        }
        "privateKey" => {
            let ours = json!({"algorithm": "ECDSA", "size": 256, "encoding": "PKCS8", "rotationPolicy": "Always"});
            value.as_object().into_iter().flatten().all(|(setting, value)| ours[setting] == *value)
        }
        _ => value.is_null(),
    }
}

/// Returns the object unchanged, unless it has `cert-manager.io/inject-ca-from`. That annotation is replaced with
/// killick's, and each `caBundle` is removed.
pub(super) fn reannotate(object: &Value, index: &Index<'_>) -> Result<Migrated, String> {
    let old = &object["metadata"]["annotations"];
    if let Some(other) = OTHER_INJECTIONS.iter().find(|key| old.get(key).is_some()) {
        return Err(format!("{other}: killick injects only the CA of a WebhookCertificate"));
    }
    let mut object = object.clone();
    if let Some(reference) = old[INJECT_CA_FROM].as_str() {
        let (namespace, name) = reference.split_once('/').unwrap_or_default();
        // Also accept a Certificate with no namespace, since kustomize or `kubectl -n` may set it later.
        if [namespace, ""].iter().all(|namespace| index.find([GROUP, "Certificate", namespace, name]).is_none()) {
            return Err(format!("{INJECT_CA_FROM}: the files hold no Certificate {reference}"));
        }
        if let Some(new) = object["metadata"]["annotations"].as_object_mut() {
            new.remove(INJECT_CA_FROM);
            new.insert(annotations::INJECT_CA_FROM.into(), reference.into());
        }
        remove_ca_bundles(&mut object);
    }
    Ok(Migrated { objects: vec![object], notes: Vec::new() })
}

/// A `caBundle` in a manifest, most often a placeholder, would overwrite the injected one at each apply.
fn remove_ca_bundles(object: &mut Value) {
    let webhooks = object["webhooks"].as_array().map_or(0, Vec::len);
    let places = (0..webhooks).map(|index| format!("/webhooks/{index}/clientConfig"));
    for place in places.chain(["/spec".into(), "/spec/conversion/webhook/clientConfig".into()]) {
        if let Some(fields) = object.pointer_mut(&place).and_then(Value::as_object_mut) {
            fields.remove("caBundle");
        }
    }
}
