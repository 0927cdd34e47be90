//! Judging the `caBundle` of a webhook configuration, CRD or APIService.
//!
//! Every function takes the field's bytes, after the one base64 decoding that Kubernetes itself does.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use x509_parser::prelude::{FromDer, X509Certificate};

use crate::{Cause, Certificate, ReadError, anchor, read};

/// How long before an expiry to warn, at most. For a short-lived certificate it is a quarter of the lifetime: renewal
/// is usually due with a third left, so an earlier warning would be a false alarm.
const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);
const BEGIN: &[u8] = b"-----BEGIN CERTIFICATE-----";
const END: &[u8] = b"-----END CERTIFICATE-----";

/// Whether the API server can load at least one certificate from the bundle.
pub fn is_valid(bundle: &[u8]) -> bool {
    !loadable(bundle).is_empty()
}

/// Whether the API server lets `new` replace `old` as the `caBundle` of a CRD's conversion webhook. From Kubernetes
/// 1.31, once a CRD is established, an empty or valid bundle cannot be replaced by an invalid one.
///
/// `old` is `None` on create. Webhook configurations and APIServices count as established once they exist.
pub fn ratchet_allows(old: Option<&[u8]>, new: &[u8], established: bool) -> bool {
    let Some(old) = old else { return true };
    new.is_empty() || is_valid(new) || !established || (!old.is_empty() && !is_valid(old))
}

/// What is wrong with a bundle. An empty one has no flaw: it means the system's roots, or waits for injection.
pub fn judge(bundle: &[u8], now: Timestamp) -> Vec<Flaw> {
    if bundle.is_empty() {
        return Vec::new();
    }
    let certificates = loadable(bundle);
    let unreadable = read(bundle).err();
    let has_key = contains(bundle, b"PRIVATE KEY-----");
    let mut flaws = Vec::from_iter(has_key.then_some(Flaw::PrivateKey));
    if certificates.is_empty() {
        flaws.extend((!has_key).then(|| why_invalid(bundle, unreadable)));
        return flaws;
    }
    flaws.extend(unreadable.filter(|error| error.cause() != Cause::PrivateKey).map(Flaw::PartlyDamaged));
    if !certificates.iter().any(|certificate| certificate.is_ca() || is_self_issued(certificate)) {
        flaws.push(Flaw::LeafOnly);
    }
    // Judge expiry by the certificate that lasts longest: during a rotation, the old CA is expected to expire.
    let started = certificates.iter().filter(|certificate| certificate.not_before() <= now);
    match started.max_by_key(|certificate| certificate.not_after()) {
        None => flaws.extend(certificates.iter().map(Certificate::not_before).min().map(Flaw::NotYetValid)),
        Some(last) if last.not_after() < now => flaws.push(Flaw::Expired(last.not_after())),
        Some(last) => {
            let notice = NOTICE.min(last.not_after().duration_since(last.not_before()) / 4);
            if last.not_after().duration_since(now) < notice {
                flaws.push(Flaw::ExpiresSoon(last.not_after()));
            }
        }
    }
    flaws
}

/// One thing that is wrong with a bundle. `Display` gives the cause, and never any of the bundle's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// White space or a short word, such as the `Cg==` that charts use to fill the field.
    Placeholder,
    /// Base64 of PEM: it was encoded twice.
    DoubleBase64,
    /// It holds a private key, with or without certificates.
    PrivateKey,
    /// It holds no certificate that can be read.
    Unreadable(ReadError),
    /// It holds certificates, but none in a form that the API server loads.
    Unloadable,
    /// The API server loads some of it, and skips the rest in silence.
    PartlyDamaged(ReadError),
    /// It holds only leaf certificates: none is a CA or self-issued.
    LeafOnly,
    /// No certificate is valid before this time.
    NotYetValid(Timestamp),
    /// The last certificate expired at this time.
    Expired(Timestamp),
    /// The last certificate expires at this time: within 30 days, and within the last quarter of its life.
    ExpiresSoon(Timestamp),
}

impl Flaw {
    /// The flaw as one CamelCase word.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Placeholder => "PlaceholderCABundle",
            Self::DoubleBase64 => "DoubleBase64CABundle",
            Self::PrivateKey => "PrivateKeyInCABundle",
            Self::Unreadable(_) | Self::Unloadable => "InvalidCABundle",
            Self::PartlyDamaged(_) => "DamagedCABundle",
            Self::LeafOnly => "LeafOnlyCABundle",
            Self::NotYetValid(_) => "CABundleNotYetValid",
            Self::Expired(_) => "CABundleExpired",
            Self::ExpiresSoon(_) => "CABundleExpiresSoon",
        }
    }

    /// Whether calls fail now or a key is exposed. The other flaws may still let calls through.
    pub fn is_broken(&self) -> bool {
        !matches!(self, Self::PartlyDamaged(_) | Self::LeafOnly | Self::ExpiresSoon(_))
    }

    /// What to do about it.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Placeholder => "omit the field, and let an injector fill it in",
            Self::DoubleBase64 => "encode the PEM once; a value from a Secret's data is base64 already",
            Self::PrivateKey => "remove the key, and replace it: whoever can read this object has it",
            Self::Unreadable(_) | Self::Unloadable => "set the field to base64 of the CA's certificate in PEM",
            Self::PartlyDamaged(_) => "repair or remove that block",
            Self::LeafOnly => "use the certificate of the CA (ca.crt), not that of the server (tls.crt)",
            Self::NotYetValid(_) => "check the clock of the machine that made the certificate",
            Self::Expired(_) | Self::ExpiresSoon(_) => "renew the CA, or let a WebhookCertificate keep it",
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Placeholder => f.write_str("is a placeholder, not a certificate"),
            Self::DoubleBase64 => f.write_str("is base64-encoded twice"),
            Self::PrivateKey => f.write_str("holds a private key"),
            Self::Unreadable(error) => write!(f, "cannot be read ({error})"),
            Self::Unloadable => f.write_str(
                "holds no certificate that the API server loads: it takes only PEM in UTF-8 with no BOM or indentation",
            ),
            Self::PartlyDamaged(error) => write!(f, "has a part that the API server skips ({error})"),
            Self::LeafOnly => f.write_str("holds no CA, so calls fail once the server's certificate is renewed"),
            Self::NotYetValid(start) => write!(f, "is not valid before {start}"),
            Self::Expired(end) => write!(f, "expired at {end}"),
            Self::ExpiresSoon(end) => write!(f, "expires at {end}"),
        }
    }
}

fn why_invalid(bundle: &[u8], unreadable: Option<ReadError>) -> Flaw {
    match unreadable {
        None => Flaw::Unloadable,
        Some(error) if error.cause() == Cause::Base64OfPem => Flaw::DoubleBase64,
        // Anything shorter than one line of PEM cannot be a damaged certificate.
        Some(_) if bundle.trim_ascii().len() < 64 => Flaw::Placeholder,
        Some(error) => Flaw::Unreadable(error),
    }
}

/// The certificates that Go's `AppendCertsFromPEM` takes. It is far stricter than [`read`] about the text around
/// them, and skips whatever it does not like.
fn loadable(bundle: &[u8]) -> Vec<Certificate> {
    let mut certificates = Vec::new();
    let mut body = None;
    for line in bundle.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end) {
        if line == BEGIN {
            body = Some(Vec::new());
        } else if line == END {
            let der = body.take().and_then(|body| STANDARD.decode(body).ok());
            certificates.extend(der.and_then(|der| Certificate::from_der(&der)).filter(go_parses));
        } else if let Some(body) = &mut body {
            body.extend(line.iter().filter(|byte| !b" \t\r".contains(byte)));
        }
    }
    certificates
}

fn go_parses(certificate: &Certificate) -> bool {
    !certificate.has_negative_serial()
        && X509Certificate::from_der(certificate.der())
            .is_ok_and(|(_, parsed)| anchor::parse_problem(&parsed).is_none())
}

/// A self-issued certificate can be a trust anchor without the CA flag: an X.509 version 1 root has no such flag, and a
/// self-signed server certificate verifies against itself.
fn is_self_issued(certificate: &Certificate) -> bool {
    X509Certificate::from_der(certificate.der())
        .is_ok_and(|(_, parsed)| parsed.subject().as_raw() == parsed.issuer().as_raw())
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn self_signed(start: i64, end: i64) -> Vec<u8> {
        let mut params = rcgen::CertificateParams::default();
        [params.not_before, params.not_after] =
            [start, end].map(|at| time::OffsetDateTime::from_unix_timestamp(at).unwrap());
        params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem().into_bytes()
    }

    #[test]
    fn notice_is_thirty_days_or_a_quarter_of_the_life() {
        for (life, notice) in [(1000 * DAY, 30 * DAY), (4 * DAY, DAY)] {
            let bundle = self_signed(0, life);
            assert_eq!(judge(&bundle, at(-1)), [Flaw::NotYetValid(at(0))]);
            assert_eq!(judge(&bundle, at(life - notice)), []);
            assert_eq!(judge(&bundle, at(life - notice + 1)), [Flaw::ExpiresSoon(at(life))]);
            assert_eq!(judge(&bundle, at(life + 1)), [Flaw::Expired(at(life))]);
        }
    }

    #[test]
    fn a_successor_covers_for_a_certificate_only_once_it_is_valid() {
        let bundle = [self_signed(0, 100 * DAY), self_signed(110 * DAY, 900 * DAY)].concat();
        assert_eq!(judge(&bundle, at(105 * DAY)), [Flaw::Expired(at(100 * DAY))]);
        assert_eq!(judge(&bundle, at(110 * DAY)), []);
    }
}
