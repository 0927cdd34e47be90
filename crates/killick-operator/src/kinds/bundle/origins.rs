//! Which key of which object gave which certificates.

use std::collections::BTreeMap;
use std::fmt;

use killick_pki::{Bundle, Certificate};

pub(crate) type Origins = BTreeMap<Origin, Given>;

/// One place that holds certificates. Its fields are stored in the bundle's record, as is [`Given::source`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    /// Such as `ConfigMap pki/roots`, `sources[1].inline` or `defaultCAs`.
    pub(super) object: String,
    /// The data key of a ConfigMap or Secret. Empty for every other origin.
    pub(super) key: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Given {
    /// The entry of `spec.sources` that selected this origin. It is described by its fields and not by its index, so
    /// that reordering the list does not change it.
    pub(super) source: String,
    pub(super) certificates: Bundle,
}

impl Origin {
    pub(super) fn new(object: impl ToString, key: &str) -> Self {
        Self { object: object.to_string(), key: key.to_owned() }
    }

    pub(super) fn defaults() -> Self {
        Self::new("defaultCAs", "")
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.key.is_empty() { f.write_str(&self.object) } else { write!(f, "{}, key {}", self.object, self.key) }
    }
}

/// Each certificate, once for each origin that gives it.
pub(super) fn each(origins: &Origins) -> impl Iterator<Item = (&Origin, &Certificate)> {
    origins.iter().flat_map(|(origin, given)| given.certificates.iter().map(move |certificate| (origin, certificate)))
}

/// Keeps the certificates for which `stays` is true. An origin that loses all of them is kept too, so that the record
/// still shows that its key held certificates.
pub(super) fn filtered(origins: &Origins, stays: impl Fn(&Origin, &Certificate) -> bool) -> Origins {
    let filter = |(origin, given): (&Origin, &Given)| {
        let certificates = given.certificates.iter().filter(|it| stays(origin, it)).cloned().collect();
        (origin.clone(), Given { source: given.source.clone(), certificates })
    };
    origins.iter().map(filter).collect()
}
