//! The namespaces that the provider of a managed cluster closes to everyone.

use killick_api::kinds::OwnerKind;

/// What a provider's refusal says, and the namespaces that it is known to close. `docs/install.md` has the same lists.
const PROVIDERS: [(&str, &[&str]); 2] = [
    // GKE Autopilot
    ("is managed and the request's verb", &["kube-system", "gke-gmp-system", "gke-managed-*"]),
    // AKS Automatic
    (
        "aks-managed-protect-system-namespaces",
        &["kube-system", "aks-*", "app-routing-system", "azuresecuritylinuxagent", "gatekeeper-system"],
    ),
];

/// If `said` is a provider's refusal of a write in `namespace`, what to add to an owner of this kind.
pub(super) fn remedy(said: &str, namespace: &str, kind: OwnerKind) -> Option<String> {
    let (_, known) = PROVIDERS.iter().find(|(words, _)| said.contains(words)).filter(|_| kind.row().fans_out)?;
    let mut names = known.to_vec();
    if !known.iter().any(|glob| killick_api::glob_matches(glob, namespace)) {
        names.push(namespace);
    }
    let edit = match kind {
        OwnerKind::TrustManagerBundle => {
            format!("to namespaceSelector the term kubernetes.io/metadata.name NotIn [{namespace}]")
        }
        OwnerKind::ClusterSecretIo => {
            let patterns: Vec<_> = names.iter().map(|glob| format!("{}$", glob.replace('*', ".*"))).collect();
            format!("avoidNamespaces: {patterns:?}")
        }
        _ if kind.dialect().is_some() => "namespaces to its annotations, so that they leave this one out".to_owned(),
        _ => format!("to target.namespaces exclude: {names:?}"),
    };
    Some(format!("The cluster's provider closes this namespace to everyone. Add {edit}"))
}
