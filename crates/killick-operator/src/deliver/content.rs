//! What the copies of one output hold.

use std::sync::Arc;

use killick_api::{FORBIDDEN_SECRET_TYPES, TargetMetadata, reasons};

use super::spot_checks::SpotChecks;
use super::wire;
use crate::model::fingerprint::Fingerprint;
use crate::model::object::{Body, DataKind, Strings};
use crate::model::problem::Problem;

/// Kubernetes' limit on the values of one Secret or ConfigMap, and on a ClusterTrustBundle's text.
pub(crate) const LARGEST_BODY: usize = 1 << 20;
/// A message rounds sizes up to a multiple of this, and leaves smaller values out: a password's length is a secret too.
const ROUGHLY: usize = 16 << 10;

/// The same for every copy of an output, and encoded once.
pub(crate) struct Content {
    pub(crate) labels: Strings,
    pub(crate) annotations: Strings,
    /// `None` writes mutable copies, but does not replace a copy only because someone has made it immutable.
    pub(crate) immutable: Option<bool>,
    pub(crate) body: Body,
    pub(super) fingerprint: Arc<Fingerprint>,
    pub(super) encoded: Vec<u8>,
    pub(super) spot_checks: SpotChecks,
}

impl Content {
    /// Refuses data above Kubernetes' size limit, and the Secret types whose tokens authenticate to the API server.
    pub(crate) fn new(
        kind: DataKind,
        metadata: TargetMetadata,
        immutable: Option<bool>,
        body: Body,
    ) -> Result<Arc<Self>, Problem> {
        if kind == DataKind::Secret {
            refuse_token_type(&body.type_or_signer)?;
        }
        let mut sizes: Vec<_> = body.entries().map(|(key, value)| (value.len(), key)).collect();
        let total: usize = sizes.iter().map(|(size, _)| size).sum();
        if total > LARGEST_BODY {
            sizes.sort_by(|a, b| b.cmp(a));
            let rough = |size: usize| format!("about {} KiB", size.div_ceil(ROUGHLY) * ROUGHLY / 1024);
            let large = sizes.iter().take(10).filter(|(size, _)| *size >= ROUGHLY);
            let large: String = large.map(|(size, key)| format!(", {key} takes {}", rough(*size))).collect();
            let message = format!(
                "the {} would be above Kubernetes' limit of 1 MiB: it takes {}{large}. Remove a key or make its content smaller",
                kind.name(),
                rough(total),
            );
            return Err(Problem::new(reasons::OUTPUT_TOO_LARGE, message));
        }
        let (fingerprint, encoded) = (Fingerprint::of(&body), wire::body(kind, &body, immutable == Some(true)));
        let TargetMetadata { labels, annotations } = metadata;
        Ok(Arc::new(Self {
            labels,
            annotations,
            immutable,
            body,
            fingerprint,
            encoded,
            spot_checks: SpotChecks::default(),
        }))
    }

    pub(super) fn is_held_by(&self, fingerprint: &Fingerprint, immutable: bool) -> bool {
        *self.fingerprint == *fingerprint && self.immutable.is_none_or(|wanted| wanted == immutable)
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        (&self.fingerprint, self.immutable, &self.labels, &self.annotations)
            == (&other.fingerprint, other.immutable, &other.labels, &other.annotations)
    }
}

pub(crate) fn refuse_token_type(secret_type: &str) -> Result<(), Problem> {
    if FORBIDDEN_SECRET_TYPES.contains(&secret_type) {
        let message = format!("killick neither copies nor writes Secrets of type {secret_type}: they are identities");
        return Err(Problem::new(reasons::FORBIDDEN_SECRET_TYPE, message));
    }
    Ok(())
}
