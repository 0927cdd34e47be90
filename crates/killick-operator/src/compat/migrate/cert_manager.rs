//! Converts the certificates that cert-manager keeps for webhooks to WebhookCertificates: self-signed ones, as kubebuilder
//! scaffolds them, and those from a self-signed CA of their own, as many charts ship them. The rest stays cert-manager's.

use killick_api::annotations;
use serde_json::{Value, json};

use super::issuance::{INJECT_CA_FROM, INJECT_FROM_SECRET, Issuance};
use super::manifest::{Migrated, name, namespace, native, unless_empty};
use crate::model::json::text;

const ALLOW_DIRECT_INJECTION: &str = "cert-manager.io/allow-direct-injection";
const INJECT_API_SERVER_CA: &str = "cert-manager.io/inject-apiserver-ca";

/// The settings that have no counterpart and that no API server minds, with what takes their place.
const DISPENSABLE: [(&str, &str); 11] = [
    ("commonName", "killick chooses the subject"),
    ("subject", "killick chooses the subject"),
    ("literalSubject", "killick chooses the subject"),
    ("usages", "the certificate will be a server's only, and will no longer serve as a client's"),
    ("encodeUsagesInRequest", "killick makes no request"),
    ("isCA", "a separate CA will sign the certificate"),
    ("renewBefore", "the certificate will be renewed after two thirds of its life"),
    ("renewBeforePercentage", "the certificate will be renewed after two thirds of its life"),
    ("privateKey", "each renewal will make a new ECDSA P-256 key, in PKCS#8"),
    ("signatureAlgorithm", "killick signs with ECDSA"),
    ("secretTemplate", "a new Secret will not get these labels and annotations"),
];

/// What becomes of a Certificate.
enum Fate {
    Converted(Migrated),
    /// It is left out, for this reason.
    Dropped(&'static str),
    Stays,
}

pub(super) fn migrate<'a>(object: &'a Value, issuance: &Issuance<'a>) -> Result<Migrated, String> {
    let fate = match text(&object["kind"]) {
        "Certificate" => fate(object, issuance)?,
        "Issuer" if is_spare(object, issuance) => Fate::Converted(Migrated::default()),
        "ClusterIssuer" if is_spare(object, issuance) => {
            Fate::Dropped("keep it if it signs anything outside these files")
        }
        _ => Fate::Stays,
    };
    Ok(match fate {
        Fate::Converted(migrated) => migrated,
        Fate::Dropped(why) => Migrated { objects: Vec::new(), notes: vec![format!("it is left out: {why}")] },
        Fate::Stays => {
            let mut object = object.clone();
            allow_injection(object.pointer_mut("/spec/secretTemplate/annotations"));
            let note =
                "it stays, and still needs cert-manager: killick issues only self-signed certificates for webhooks";
            Migrated { objects: vec![object], notes: vec![note.into()] }
        }
    })
}

/// Whether all that an Issuer signs is converted.
fn is_spare<'a>(issuer: &'a Value, issuance: &Issuance<'a>) -> bool {
    let signed = issuance.signed_by(issuer);
    !signed.is_empty()
        && !issuance.is_annotated(issuer)
        && !signed.iter().any(|certificate| matches!(fate(certificate, issuance), Ok(Fate::Stays)))
}

fn fate<'a>(certificate: &'a Value, issuance: &Issuance<'a>) -> Result<Fate, String> {
    let is_injected = issuance.is_injected(certificate);
    if let Some(host) = hosts(certificate).find(|host| host.contains("SERVICE_NAME")) {
        return match is_injected || issuance.is_mounted(certificate) {
            true => Err(format!("spec.dnsNames: {host} is a placeholder. Migrate the output of `kustomize build`")),
            false => Ok(Fate::Dropped("its names are placeholders, and nothing mounts its Secret or asks for its CA")),
        };
    }
    if issuance.is_asked_within(certificate) {
        let error = "an object has cert-manager.io/inject-ca-from inside it, for one that its controller will make. Change that \
                     to killick's annotation first";
        let is_needed = issuance.is_behind_a_webhook(issuance.root(certificate).unwrap_or(certificate));
        return if is_needed { Err(error.into()) } else { Ok(Fate::Stays) };
    }
    if !issuance.signed_by(certificate).is_empty() {
        let is_replaced = serves_one_webhook(certificate, issuance)?;
        return Ok(if is_replaced { Fate::Dropped("the WebhookCertificate has a CA of its own") } else { Fate::Stays });
    }
    if !issuance.issuers_on(certificate).is_empty() {
        let error =
            "an Issuer signs with its Secret, which killick would overwrite. Give the webhook a certificate of its own";
        let is_named = is_injected && !issuance.is_injected_by_secret_alone(certificate);
        return if is_named { Err(error.into()) } else { Ok(Fate::Stays) };
    }
    match issuance.root(certificate) {
        // If the chain cannot be converted, its CA has the error.
        Some(root) if serves_one_webhook(root, issuance) == Ok(true) => convert(certificate).map(Fate::Converted),
        Some(_) => Ok(Fate::Stays),
        None if is_injected && issuance.is_self_signed(certificate) => convert(certificate).map(Fate::Converted),
        None if issuance.is_injected_by_secret_alone(certificate) => Ok(Fate::Stays),
        None if is_injected => Err(format!(
            "spec.issuerRef: {} is neither a selfSigned Issuer in the files, nor one on a self-signed CA there",
            text(&certificate["spec"]["issuerRef"]["name"])
        )),
        // It may be any server's, so it is converted only if nothing is lost.
        None if issuance.is_self_signed(certificate) => {
            let is_exact =
                |it: &Migrated| it.notes.is_empty() && killick_api::validate_object(&it.objects[0]).is_empty();
            Ok(convert(certificate).ok().filter(is_exact).map_or(Fate::Stays, Fate::Converted))
        }
        None => Ok(Fate::Stays),
    }
}

/// Whether a CA exists only to sign one webhook's certificate. An error if it also serves something else, unless
/// the webhooks can take it from a Secret that cert-manager goes on writing.
fn serves_one_webhook<'a>(root: &'a Value, issuance: &Issuance<'a>) -> Result<bool, String> {
    let cause = match (issuance.issuers_on(root), issuance.signed_by(root)) {
        _ if !issuance.is_behind_a_webhook(root) => return Ok(false),
        ([_, _, ..], _) => "several Issuers sign with it",
        (_, [_, _, ..]) => "it signs several Certificates",
        ([issuer], _) if issuer["kind"] == "ClusterIssuer" => "every namespace can use its ClusterIssuer",
        ([issuer], _) if issuance.is_annotated(issuer) => "an annotation asks for its Issuer",
        (_, [only]) if !issuance.issuers_on(only).is_empty() => "it signs another CA",
        _ if issuance.is_mounted(root) => "another object reads its Secret",
        _ => return Ok(true),
    };
    if issuance.is_behind_secrets_alone(root) {
        return Ok(false);
    }
    Err(format!(
        "{cause}, and a WebhookCertificate shares its CA with nothing. Give the webhook a CA of its own, or keep cert-manager for it"
    ))
}

fn hosts(certificate: &Value) -> impl Iterator<Item = &str> {
    certificate["spec"]["dnsNames"].as_array().into_iter().flatten().map(text)
}

fn convert(object: &Value) -> Result<Migrated, String> {
    let spec = &object["spec"];
    let mut notes = Vec::new();
    for (field, _) in spec.as_object().into_iter().flatten().filter(|(field, _)| !is_carried(field, spec)) {
        let (_, instead) = DISPENSABLE.iter().find(|(known, _)| known == field).ok_or_else(|| {
            format!("spec.{field}: a WebhookCertificate has no such setting. Remove it if the webhook does not need it")
        })?;
        notes.push(format!("spec.{field} is not carried over: {instead}"));
    }
    let has_usage = |usage: &str| spec["usages"].as_array().is_some_and(|all| all.contains(&usage.into()));
    if has_usage("client auth") && !has_usage("server auth") {
        return Err("spec.usages: this is a client's certificate, and killick issues only servers'".into());
    }
    let mut hosts: Vec<&str> = hosts(object).collect();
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
    Ok(Migrated { objects: vec![native("WebhookCertificate", object, spec)], notes })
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

/// Returns the object unchanged, unless it asks cert-manager for a CA or offers one. That annotation is replaced with
/// killick's, and each `caBundle` is removed.
pub(super) fn reannotate<'a>(old: &'a Value, issuance: &Issuance<'a>) -> Result<Migrated, String> {
    let (mut object, mut notes) = (old.clone(), Vec::new());
    let given = |key| Some((key, old["metadata"]["annotations"][key].as_str()?));
    let stays = |it| issuance.is_injected_by_secret_alone(it) && matches!(fate(it, issuance), Ok(Fate::Stays));
    if old["kind"] == "Secret" {
        allow_injection(object.pointer_mut("/metadata/annotations"));
    } else if let Some((key, reference)) =
        [INJECT_CA_FROM, INJECT_FROM_SECRET, INJECT_API_SERVER_CA].into_iter().find_map(given)
    {
        let (new_key, value) = match (issuance.asked_by(old).filter(|it| !stays(*it)), key) {
            (Some(asked), _) => {
                let serving = issuance.signed_by(asked).first().copied().unwrap_or(asked);
                let home = Some(namespace(serving)).filter(|it| !it.is_empty()).or(reference.split('/').next());
                (annotations::INJECT_CA_FROM, format!("{}/{}", home.unwrap_or_default(), name(serving)))
            }
            (None, INJECT_FROM_SECRET) if killick_api::syntax::qualified_name(reference).is_some() => {
                notes.push(format!(
                    "the Secret {reference} needs the annotation {}: \"true\"",
                    annotations::ALLOW_INJECTION
                ));
                (annotations::INJECT_CA_FROM_SECRET, reference.to_owned())
            }
            (None, INJECT_FROM_SECRET) => return Err(format!("{key}: must be NAMESPACE/NAME")),
            (None, INJECT_CA_FROM) => return Err(format!("{key}: the files hold no Certificate {reference}")),
            (None, _) => return Err(format!("{key}: killick injects only the CA of a WebhookCertificate or a Secret")),
        };
        if let Some(new) = object["metadata"]["annotations"].as_object_mut() {
            new.remove(key);
            new.insert(new_key.into(), value.into());
        }
        remove_ca_bundles(&mut object);
    }
    Ok(Migrated { objects: vec![object], notes })
}

/// cert-manager's annotation stays, since objects outside the files may still ask cert-manager for this CA.
fn allow_injection(annotations: Option<&mut Value>) {
    if let Some(annotations) = annotations.filter(|it| it[ALLOW_DIRECT_INJECTION] == "true") {
        annotations[annotations::ALLOW_INJECTION] = "true".into();
    }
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
