//! The labels and annotations that say which tool manages an object.

use killick_api::glob_matches;

/// A deployment tool would take a copy with such a key for its own object, and could prune it. A copying tool would copy
/// it again.
const KEYS: [&str; 15] = [
    "app.kubernetes.io/managed-by",
    "app.kubernetes.io/instance",
    "applyset.kubernetes.io/*",
    "helm.sh/*",
    "meta.helm.sh/*",
    "argocd.argoproj.io/*",
    "*.toolkit.fluxcd.io/*",
    "kapp.k14s.io/*",
    "reflector.v1.k8s.emberstack.com/*",
    "replicator.v1.mittwald.de/*",
    "kubed.appscode.com/*",
    "clustersecret.io",
    "clustersecret.io/*",
    "secretgen.carvel.dev/*",
    "trust.cert-manager.io/*",
];

pub(crate) fn is_tracking_key(key: &str) -> bool {
    KEYS.iter().any(|pattern| glob_matches(pattern, key))
}
