//! A misspelt `kind` that killick would otherwise take for some other tool's, and pass over in silence.

use killick_api::kinds::OwnerKind;

/// What killick reads beside its own kinds and the drop-ins, by `apiVersion`.
const READ: [(&str, &[&str]); 5] = [
    ("v1", &["Namespace", "Secret", "ConfigMap"]),
    ("admissionregistration.k8s.io/v1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("cert-manager.io/v1", &["Certificate", "Issuer", "ClusterIssuer"]),
];

/// killick's own kinds are left to their validation, which knows all of them.
pub(super) fn fault(api_version: &str, kind: &str) -> Option<String> {
    let others = READ.iter().filter(|(it, _)| *it == api_version).flat_map(|(_, kinds)| kinds.iter().copied());
    let drop_ins = OwnerKind::all().filter(|it| !it.is_native() && it.row().api_version == api_version);
    let known: Vec<_> = others.chain(drop_ins.map(|it| it.row().name)).collect();
    match known.iter().find(|known| known.eq_ignore_ascii_case(kind)) {
        Some(meant) => (*meant != kind).then(|| format!("kind: write {meant}; letter case counts")),
        None if known.is_empty() || kind.chars().all(|c| c.is_ascii_alphanumeric()) => None,
        None => Some("kind: must have only ASCII letters and digits".into()),
    }
}
