//! What the copies of one output hold.

use std::sync::{Arc, LazyLock};

use killick_api::{FORBIDDEN_SECRET_TYPES, TargetMetadata, reasons};

use crate::model::fingerprint::{Digest, Fingerprint};
use crate::model::object::{Body, DataKind, Strings};
use crate::model::problem::Problem;
use crate::model::secret_rules::refuse_invalid;
use crate::model::shared::Shared;

/// Kubernetes' limit on the values of one Secret or ConfigMap, and on a ClusterTrustBundle's text.
pub(crate) const LARGEST_BODY: usize = 1 << 20;
/// A message rounds sizes up to a multiple of this, and leaves smaller values out: a password's length is a secret too.
const ROUGHLY: usize = 16 << 10;

/// Kubernetes has no limit of its own on a Secret's type.
const LONGEST_TYPE: usize = 1024;
/// What a key of the data, a label or an annotation takes in memory beside its text.
const PER_KEY: usize = 256;

/// Equal data is held once, however many owners deliver it.
static BODIES: LazyLock<Shared<Digest, Body>> = LazyLock::new(Shared::default);
static FINGERPRINTS: LazyLock<Shared<Digest, Fingerprint>> = LazyLock::new(Shared::default);

/// The same for every copy of an output.
pub(crate) struct Content {
    pub(crate) labels: Strings,
    pub(crate) annotations: Strings,
    /// `None` writes mutable copies, but does not replace a copy only because someone has made it immutable.
    pub(crate) immutable: Option<bool>,
    pub(crate) body: Arc<Body>,
    pub(super) fingerprint: Arc<Fingerprint>,
}

impl Content {
    /// Refuses data that the API server would, and the Secret types whose tokens authenticate to the API server.
    pub(crate) fn new(
        kind: DataKind,
        metadata: TargetMetadata,
        immutable: Option<bool>,
        body: Body,
    ) -> Result<Arc<Self>, Problem> {
        if kind == DataKind::Secret {
            refuse_token_type(&body.type_or_signer)?;
        }
        if body.type_or_signer.len() > LONGEST_TYPE {
            return Err(Problem::new(
                reasons::OUTPUT_TOO_LARGE,
                format!("its type is above the limit of {LONGEST_TYPE} bytes"),
            ));
        }
        refuse_size(kind, body.entries().map(|(key, value)| (value.len(), key)).collect())?;
        if kind == DataKind::Secret {
            refuse_invalid(&body.type_or_signer, &body.binary).map_err(|why| {
                Problem::new(reasons::TARGET_INVALID, format!("the API server would refuse the Secret: {why}"))
            })?;
        }
        let (TargetMetadata { labels, annotations }, fingerprint) = (metadata, Fingerprint::of(&body));
        let digest = fingerprint.digest();
        let body = BODIES.get(digest, || body);
        let fingerprint = FINGERPRINTS.get(digest, || Arc::unwrap_or_clone(fingerprint));
        Ok(Arc::new(Self { labels, annotations, immutable, body, fingerprint }))
    }

    pub(crate) fn without_metadata(&self) -> Arc<Self> {
        let (labels, annotations) = Default::default();
        let (body, fingerprint) = (self.body.clone(), self.fingerprint.clone());
        Arc::new(Self { labels, annotations, immutable: self.immutable, body, fingerprint })
    }

    /// The memory that its data takes, and the digest that all contents with that data have.
    pub(crate) fn data_cost(&self) -> (Digest, usize) {
        let cost = self.body.entries().map(|(key, value)| PER_KEY + 2 * key.len() + value.len()).sum();
        (self.fingerprint.digest(), cost)
    }

    /// The memory that its labels and annotations take, here and in the cache of its copies.
    pub(crate) fn metadata_cost(&self) -> usize {
        self.labels.iter().chain(&self.annotations).map(|(key, value)| PER_KEY + 2 * (key.len() + value.len())).sum()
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

/// Refuses keys of these sizes if they are above the limit together.
pub(crate) fn refuse_size(kind: DataKind, mut sizes: Vec<(usize, &str)>) -> Result<(), Problem> {
    let total: usize = sizes.iter().map(|(size, _)| size).sum();
    if total <= LARGEST_BODY {
        return Ok(());
    }
    sizes.sort_by(|a, b| b.cmp(a));
    let rough = |size: usize| format!("about {} KiB", size.div_ceil(ROUGHLY) * ROUGHLY / 1024);
    let large = sizes.iter().take(10).filter(|(size, _)| *size >= ROUGHLY);
    let large: String = large.map(|(size, key)| format!(", {key} takes {}", rough(*size))).collect();
    let message = format!(
        "the {} would be above Kubernetes' limit of 1 MiB: it takes {}{large}. Remove a key or make its content smaller",
        kind.name(),
        rough(total),
    );
    Err(Problem::new(reasons::OUTPUT_TOO_LARGE, message))
}

pub(crate) fn refuse_token_type(secret_type: &str) -> Result<(), Problem> {
    if FORBIDDEN_SECRET_TYPES.contains(&secret_type) {
        let message = format!("killick neither copies nor writes Secrets of type {secret_type}: they are identities");
        return Err(Problem::new(reasons::FORBIDDEN_SECRET_TYPE, message));
    }
    Ok(())
}
