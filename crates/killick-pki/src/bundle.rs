//! A set of certificates, and the formats in which it is written.

use std::collections::{BTreeSet, btree_set};
use std::sync::LazyLock;

use crate::{Certificate, Profile, capath, jks, pkcs12};

/// Names the release of Mozilla's roots that [`default_roots`] returns.
pub const DEFAULT_ROOTS_VERSION: &str = "webpki-root-certs-1.0.12";

/// Mozilla's roots for TLS servers, as built into this release.
pub fn default_roots() -> Bundle {
    static ROOTS: LazyLock<Bundle> = LazyLock::new(|| {
        let parse = |der| Certificate::from_der(der).expect("a test parses every built-in root");
        webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|der| parse(der.as_ref())).collect()
    });
    ROOTS.clone()
}

/// Unique certificates, sorted by the SHA-256 of their DER, so that the order of sources changes no output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle(BTreeSet<Certificate>);

impl Bundle {
    /// The certificates, in order.
    pub fn iter(&self) -> btree_set::Iter<'_, Certificate> {
        self.0.iter()
    }

    /// How many certificates it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has this certificate.
    pub fn contains(&self, certificate: &Certificate) -> bool {
        self.0.contains(certificate)
    }

    /// PEM: 64 columns, LF, with a final newline.
    pub fn pem(&self) -> String {
        self.iter().map(Certificate::pem).collect()
    }

    /// The names and the PEM of the files of a folder that OpenSSL can search, one for each certificate.
    pub fn capath(&self) -> impl Iterator<Item = (String, String)> {
        capath::files(self).into_iter().map(|(name, certificate)| (name, certificate.pem()))
    }

    /// A Java truststore in the JKS format. The password only guards its integrity.
    pub fn jks(&self, password: &str) -> Vec<u8> {
        jks::encode(self, password)
    }

    /// A PKCS#12 truststore. With no password, or an empty one, it has no encryption and no MAC, whatever the profile.
    pub fn pkcs12(&self, password: Option<&str>, profile: Profile) -> Vec<u8> {
        pkcs12::encode(self, password.filter(|password| !password.is_empty()), profile)
    }
}

impl FromIterator<Certificate> for Bundle {
    fn from_iter<I: IntoIterator<Item = Certificate>>(certificates: I) -> Self {
        Self(certificates.into_iter().collect())
    }
}

impl Extend<Certificate> for Bundle {
    fn extend<I: IntoIterator<Item = Certificate>>(&mut self, certificates: I) {
        self.0.extend(certificates);
    }
}

impl IntoIterator for Bundle {
    type Item = Certificate;
    type IntoIter = btree_set::IntoIter<Certificate>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Bundle {
    type Item = &'a Certificate;
    type IntoIter = btree_set::Iter<'a, Certificate>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
