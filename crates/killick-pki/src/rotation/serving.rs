//! The serving Secret, and whether its leaf works.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use jiff::Timestamp;
use x509_parser::error::X509Error;
use x509_parser::extensions::GeneralName;

use super::requests;
use crate::issue::{Keyed, key_pair, parsed};
use crate::{Bundle, Certificate};

/// The data of the serving Secret. A key that is missing is empty.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Serving {
    certificate: Vec<u8>,
    key: Vec<u8>,
    ca: Vec<u8>,
}

impl Serving {
    /// Takes `tls.crt`, `tls.key` and `ca.crt` from a Secret's data.
    pub fn from_data<'a>(get: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        let get = |key| get(key).unwrap_or_default().to_vec();
        Self { certificate: get("tls.crt"), key: get("tls.key"), ca: get("ca.crt") }
    }

    /// The three keys with their values.
    pub fn data(&self) -> [(&'static str, &[u8]); 3] {
        [("tls.crt", &self.certificate), ("tls.key", &self.key), ("ca.crt", &self.ca)]
    }

    /// `tls.crt`: the leaf and any intermediates, as PEM.
    pub fn certificate(&self) -> &[u8] {
        &self.certificate
    }

    /// `tls.key`: the private key, as PEM.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// `ca.crt`: the same bundle as in the targets.
    pub fn ca(&self) -> &[u8] {
        &self.ca
    }

    /// Whether `ca.crt` holds a CA that killick has made.
    pub fn has_killicks_ca(&self) -> bool {
        super::certificates::<Vec<_>>(&self.ca).iter().any(requests::is_own_ca)
    }

    /// The DNS names and IP addresses of the first certificate in `tls.crt`.
    pub fn names(&self) -> Vec<String> {
        super::certificates::<Vec<_>>(&self.certificate).first().into_iter().flat_map(names).collect()
    }

    pub(super) fn new(leaf: Keyed, ca: &Bundle) -> Self {
        Self { certificate: leaf.certificate.pem().into(), key: leaf.key.into(), ca: ca.pem().into() }
    }

    pub(super) fn with_ca(&self, ca: &Bundle) -> Self {
        Self { ca: ca.pem().into(), ..self.clone() }
    }

    /// The parsed leaf, or `None` if there is no certificate or the private key does not match it.
    pub(super) fn leaf(&self) -> Option<Leaf> {
        let mut chain: Vec<Certificate> = super::certificates(&self.certificate);
        let certificate = (!chain.is_empty()).then(|| chain.remove(0))?;
        let key = str::from_utf8(&self.key).ok()?;
        // Go can serve with some PKCS#1 and SEC1 keys that rcgen cannot read, such as P-224. Assume that such a key
        // matches the certificate.
        let on_trust = ["BEGIN RSA PRIVATE KEY", "BEGIN EC PRIVATE KEY"].iter().any(|label| key.contains(label))
            && key_pair(key).is_none();
        let paired = Keyed::pair(&certificate, &self.key).is_some();
        (paired || on_trust).then_some(Leaf { certificate, intermediates: chain, paired })
    }
}

impl fmt::Debug for Serving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serving").finish_non_exhaustive()
    }
}

pub(super) struct Leaf {
    pub(super) certificate: Certificate,
    intermediates: Vec<Certificate>,
    /// Whether the key is known to be the certificate's.
    pub(super) paired: bool,
}

impl Leaf {
    /// The earliest expiry in its chain to `roots`, or `None` if it does not chain to them.
    pub(super) fn trusted_until(&self, roots: &Bundle) -> Option<Timestamp> {
        let (mut current, mut until) = (&self.certificate, self.certificate.not_after());
        let mut intermediates = self.intermediates.iter();
        loop {
            // cert-manager's self-signed issuer puts the leaf itself into ca.crt.
            let anchors = roots.iter().filter(|root| *root == current || signed(current, root));
            if let Some(end) = anchors.map(Certificate::not_after).max() {
                return Some(until.min(end));
            }
            current = intermediates.find(|issuer| signed(current, issuer))?;
            until = until.min(current.not_after());
        }
    }

    pub(super) fn names(&self) -> BTreeSet<String> {
        names(&self.certificate)
    }
}

/// Its DNS names and IP addresses, each as [`canonical`] spells it.
fn names(certificate: &Certificate) -> BTreeSet<String> {
    let certificate = parsed(certificate);
    let Ok(Some(extension)) = certificate.subject_alternative_name() else { return BTreeSet::new() };
    let name = |name: &GeneralName<'_>| match name {
        GeneralName::DNSName(name) => Some(name.to_ascii_lowercase()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(*bytes).map(IpAddr::from);
            v4.or(<[u8; 16]>::try_from(*bytes).map(IpAddr::from)).ok().map(|address| address.to_string())
        }
        _ => None,
    };
    extension.value.general_names.iter().filter_map(name).collect()
}

/// One spelling for each DNS name and IP address.
pub(super) fn canonical(name: &str) -> String {
    name.parse::<IpAddr>().map_or_else(|_| name.to_ascii_lowercase(), |address| address.to_string())
}

/// Whether a certificate with these canonical names is good for `host`.
pub(super) fn covers(names: &BTreeSet<String>, host: &str) -> bool {
    let host = canonical(host);
    names.contains(&host) || host.split_once('.').is_some_and(|(_, parent)| names.contains(&format!("*.{parent}")))
}

fn signed(certificate: &Certificate, issuer: &Certificate) -> bool {
    let (certificate, issuer) = (parsed(certificate), parsed(issuer));
    // Go verifies algorithms that x509-parser does not, such as P-521. For those, accept a matching issuer name alone.
    certificate.issuer() == issuer.subject()
        && matches!(
            certificate.verify_signature(Some(issuer.public_key())),
            Ok(()) | Err(X509Error::SignatureUnsupportedAlgorithm)
        )
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// A self-signed certificate, and its key as PKCS#1 or SEC1.
    fn made_by_openssl(algorithm: &str) -> (Vec<u8>, Vec<u8>) {
        let folder = tempfile::tempdir().unwrap();
        let request = format!("req -x509 -nodes -subj /CN=a -keyout key -out crt -newkey {algorithm}");
        for args in [&request, "pkey -in key -traditional -out old"] {
            let mut openssl = Command::new(killick_plane::Tool::Openssl.path().unwrap());
            assert!(openssl.args(args.split(' ')).current_dir(&folder).output().unwrap().status.success());
        }
        let read = |name| std::fs::read(folder.path().join(name)).unwrap();
        (read("crt"), read("old"))
    }

    #[test]
    fn keys_of_other_tools_are_compared_with_their_certificates() {
        for algorithm in ["rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-256", "ec -pkeyopt ec_paramgen_curve:P-521"] {
            let ((certificate, own), (_, other)) = (made_by_openssl(algorithm), made_by_openssl(algorithm));
            let leaf = |key| Serving { certificate: certificate.clone(), key, ca: Vec::new() }.leaf();
            assert!(leaf(own).unwrap().paired, "{algorithm}");
            assert!(leaf(other).is_none(), "{algorithm}");
        }
    }
}
