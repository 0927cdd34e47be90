//! An owner of every kind, and what each should have written.

use killick_api::dialect::{reflector, replicator};
use killick_api::kinds::OwnerKind::{self, *};
use serde_json::{Value, json};

use crate::fixtures::{names, root};
use crate::harness::*;

/// Each kind that copies, and the kind of its copies. They and their owner have [`name`].
pub(super) const COPIES: [(OwnerKind, &str); 15] = [
    (ClusterSecret, "Secret"),
    (SyncedSecret, "Secret"),
    (ClusterConfigMap, "ConfigMap"),
    (SyncedConfigMap, "ConfigMap"),
    (ClusterBundle, "ConfigMap"),
    (SyncedBundle, "Secret"),
    (TrustManagerBundle, "ConfigMap"),
    (ClusterSecretIo, "Secret"),
    (ReflectedSecret, "Secret"),
    (ReflectedConfigMap, "ConfigMap"),
    (ReplicatedSecret, "Secret"),
    (ReplicatedConfigMap, "ConfigMap"),
    (SecretTemplate, "Secret"),
    (SecretgenTemplate, "Secret"),
    (SecretImport, "Secret"),
];

/// The name of the roots that make the ClusterBundle so large that leaders seal its copies.
const BULK: &str = "bulk";

/// Every drop-in is on. Namespaces are deselected all the time here, and nobody is there to approve.
pub(super) fn values() -> Value {
    let mut values = json!({"removalLimit": "100%", "compat": {"trustNamespace": "$ID", "pushFrom": ["$ID"]}});
    for (group, switch) in OwnerKind::all().filter_map(|kind| kind.row().switch.split_once('.')) {
        values[group][switch] = json!(true);
    }
    values
}

pub(super) fn name(kind: OwnerKind) -> String {
    if kind == SecretImport { "source".into() } else { format!("{kind:?}").to_lowercase() }
}

/// Whether the kind's owner wants a copy in `$ID-NUMBER`, given whether that has the label and the consent.
pub(super) fn wants(kind: OwnerKind, number: usize, is_selected: bool) -> bool {
    match kind {
        // Its patterns see only names.
        ClusterSecretIo => true,
        SecretImport => number == 0,
        _ => kind.row().fans_out && is_selected,
    }
}

/// Sets each source to a root that has this name.
pub(super) fn set_sources(s: &Scenario, version: &str) {
    let pem = root(version);
    let put = |data: &str, name: &str, metadata: Value| {
        let field = if data == "Secret" { "stringData" } else { "data" };
        s.put(&format!("{data} {name}"), json!({"metadata": metadata, field: {"ca.pem": pem}}));
    };
    put("Secret", "source", json!({}));
    put("ConfigMap", "source", json!({}));
    for (kind, data) in COPIES {
        let annotations = match kind {
            ReflectedSecret | ReflectedConfigMap => {
                json!({reflector::ALLOWED: "true", reflector::AUTO_ENABLED: "true", reflector::AUTO_SELECTOR: "wants=yes"})
            }
            ReplicatedSecret | ReplicatedConfigMap => json!({replicator::TO_MATCHING: "wants=yes"}),
            _ => continue,
        };
        put(data, &name(kind), json!({"labels": {"killick.dev/instance": "$ID"}, "annotations": annotations}));
    }
}

pub(super) fn is_right(kind: OwnerKind, copy: &Value, version: &str) -> bool {
    let is_tied = copy["metadata"]["ownerReferences"].is_array() || !kind.is_native() || kind.row().namespaced;
    let is_pem = text(copy, "ca.pem").starts_with("-----");
    is_tied
        && is_pem
        && names(&text(copy, "ca.pem")).into_iter().filter(|it| it != BULK).eq([version])
        && copy["data"].as_object().unwrap().len() == 1
}

/// Returns the references of the Secrets with generated values.
pub(super) fn apply(s: &Scenario) -> Vec<String> {
    let bulk: String = std::iter::repeat_with(|| root(BULK)).take(1100).collect();
    s.put(&format!("ConfigMap {BULK}"), json!({"data": {"ca.crt": bulk}}));
    let apply = |kind: OwnerKind, reference: &str, mut object: Value| {
        let (namespace, name) = reference.split_once('/').map_or((None, reference), |(at, name)| (Some(at), name));
        (object["apiVersion"], object["kind"]) = (json!(kind.row().api_version), json!(kind.row().name));
        object["metadata"] = json!({"namespace": namespace, "name": name});
        s.apply(killick_api::without_nulls(object));
    };
    for (kind, data) in COPIES {
        let (row, field) = (kind.row(), if data == "Secret" { "secret" } else { "configMap" });
        let mut source = json!({"namespace": (!row.namespaced).then_some("$ID"), "name": "source"});
        let selector = json!({"matchLabels": {"wants": "yes"}});
        let namespaces = if row.namespaced { json!({"names": ["$ID-*"]}) } else { json!({"selector": selector}) };
        let fields = match kind {
            _ if kind.dialect().is_some() => continue,
            TrustManagerBundle => json!({"spec": {
                "sources": [{field: {"name": "source", "key": "ca.pem"}}],
                "target": {field: {"key": "ca.pem"}, "namespaceSelector": selector},
            }}),
            ClusterSecretIo => json!({"matchNamespace": [r"$ID-\d"], "data": {"valueFrom": {"secretKeyRef": source}}}),
            SecretImport => {
                apply(SecretExport, "source", json!({"spec": {"toNamespace": "$ID-0"}}));
                apply(SecretImport, "$ID-0/source", json!({"spec": {"fromNamespace": "$ID"}}));
                continue;
            }
            _ if kind.is_bundle() => {
                source["key"] = json!("ca.pem");
                let bulk = (kind == ClusterBundle).then(|| json!({field: {"namespace": "$ID", "name": BULK}}));
                let sources: Vec<_> = [json!({field: source})].into_iter().chain(bulk).collect();
                json!({"spec": {"sources": sources, "target": {"namespaces": namespaces, field: [{"key": "ca.pem"}]}}})
            }
            _ if row.fans_out => json!({"spec": {"source": source, "target": {"namespaces": namespaces}}}),
            _ => json!({"spec": {
                "inputResources": [{"name": "it", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}],
                "template": {"data": {"ca.pem": r"$(.it.data.ca\.pem)"}},
            }}),
        };
        apply(kind, &name(kind), fields);
    }
    let generators = [&[GeneratedSecret], GeneratedSecret.predecessors()].concat();
    for kind in &generators {
        let spec = match kind.row().name {
            "GeneratedSecret" => json!({"values": [{"key": "password", "password": {}}]}),
            "Certificate" => json!({"isCA": true, "commonName": "root"}),
            _ => json!({}),
        };
        apply(*kind, &name(*kind), json!({"spec": spec}));
    }
    // The rig has the WebhookCertificate.
    let is_served = |kind: &OwnerKind| {
        [WebhookCertificate, SecretExport].contains(kind)
            || generators.contains(kind)
            || COPIES.iter().any(|it| it.0 == *kind)
    };
    assert_eq!(OwnerKind::all().find(|kind| !is_served(kind)), None);
    generators.into_iter().map(|kind| format!("Secret {}", name(kind))).collect()
}
