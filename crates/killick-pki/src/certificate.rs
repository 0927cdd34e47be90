//! One X.509 certificate, parsed once.

use std::cmp::Ordering;
use std::sync::Arc;
use std::{fmt, hash};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use x509_parser::asn1_rs::Tag;
use x509_parser::objects::{oid_registry, oid2abbrev};
use x509_parser::prelude::{ASN1Time, AttributeTypeAndValue, FromDer, X509Certificate, X509Name, X509Version};

use crate::anchor;

/// Subjects are cut to this length, because they go into status and into truststore aliases, and a JKS alias cannot
/// exceed 65,535 bytes.
const MAX_SUBJECT_CHARS: usize = 256;

/// A certificate. Cheap to clone; compared and ordered by the SHA-256 of its DER.
#[derive(Clone)]
pub struct Certificate(Arc<Facts>);

struct Facts {
    der: Box<[u8]>,
    sha256: [u8; 32],
    subject: String,
    not_before: Timestamp,
    not_after: Timestamp,
    is_ca: bool,
    negative_serial: bool,
    trust_anchor_problem: Option<&'static str>,
    truststore_problem: Option<&'static str>,
}

impl Certificate {
    /// Parses exactly one DER certificate. For what users supply, use [`read`](crate::read).
    pub fn from_der(der: &[u8]) -> Option<Self> {
        let ([], parsed) = X509Certificate::from_der(der).ok()? else { return None };
        let is_ca = parsed.version() == X509Version::V3 && parsed.is_ca();
        let negative_serial = parsed.raw_serial().first().is_some_and(|byte| byte & 0x80 != 0);
        let trust_anchor_problem = anchor::parse_problem(&parsed)
            .or(negative_serial.then_some("its serial number is negative"))
            .or((!is_ca).then_some("it is not a CA certificate"));
        Some(Self(Arc::new(Facts {
            der: der.into(),
            sha256: Sha256::digest(der).into(),
            subject: printable_name(parsed.subject()),
            not_before: timestamp(parsed.validity().not_before),
            not_after: timestamp(parsed.validity().not_after),
            is_ca,
            negative_serial,
            trust_anchor_problem,
            truststore_problem: anchor::java_problem(&parsed),
        })))
    }

    /// The certificate as it was signed.
    pub fn der(&self) -> &[u8] {
        &self.0.der
    }

    /// The SHA-256 of [`der`](Self::der).
    pub fn sha256(&self) -> [u8; 32] {
        self.0.sha256
    }

    /// [`sha256`](Self::sha256) in lower-case hex.
    pub fn fingerprint(&self) -> String {
        hex::encode(self.0.sha256)
    }

    /// The subject for people, as in `O=Example, CN=Root A`: one line, no control characters, at most 256 characters.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// The start of its validity.
    pub fn not_before(&self) -> Timestamp {
        self.0.not_before
    }

    /// The end of its validity.
    pub fn not_after(&self) -> Timestamp {
        self.0.not_after
    }

    /// Whether its basic constraints say that it is a CA. A version 1 root has none.
    pub fn is_ca(&self) -> bool {
        self.0.is_ca
    }

    /// Why the API server would refuse a ClusterTrustBundle that holds this certificate.
    pub fn trust_anchor_problem(&self) -> Option<&'static str> {
        self.0.trust_anchor_problem
    }

    /// Why Java would refuse a whole truststore that holds it, if it would.
    pub fn truststore_problem(&self) -> Option<&'static str> {
        self.0.truststore_problem
    }

    /// One PEM block: 64 columns, LF, with a final newline.
    pub fn pem(&self) -> String {
        crate::key::armour("CERTIFICATE", self.der(), 64)
    }

    pub(crate) fn has_negative_serial(&self) -> bool {
        self.0.negative_serial
    }

    /// Its name in a truststore.
    pub(crate) fn alias(&self) -> String {
        format!("{}|{}", hex::encode(&self.0.sha256[..4]), self.subject())
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Certificate").field(&self.alias()).finish()
    }
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.0.sha256 == other.0.sha256
    }
}

impl Eq for Certificate {}

impl PartialOrd for Certificate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Certificate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.sha256.cmp(&other.0.sha256)
    }
}

impl hash::Hash for Certificate {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.sha256.hash(state);
    }
}

fn timestamp(time: ASN1Time) -> Timestamp {
    // "Never expires" is written 9999-12-31, a day past jiff's range.
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

/// x509-parser's own `Display` gives up on a whole name for one Latin-1 attribute, and passes control characters on.
fn printable_name(name: &X509Name<'_>) -> String {
    let attributes: Vec<String> = name
        .iter_attributes()
        .map(|attribute| {
            let kind = attribute.attr_type();
            let kind = oid2abbrev(kind, oid_registry()).map_or_else(|_| kind.to_id_string(), str::to_owned);
            format!("{kind}={}", attribute_text(attribute))
        })
        .collect();
    let printable = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
    attributes.join(", ").chars().map(printable).take(MAX_SUBJECT_CHARS).collect()
}

fn attribute_text(attribute: &AttributeTypeAndValue<'_>) -> String {
    let encoding = match attribute.attr_value().tag() {
        Tag::BmpString => encoding_rs::UTF_16BE,
        Tag::T61String => encoding_rs::WINDOWS_1252,
        _ => encoding_rs::UTF_8,
    };
    encoding.decode_without_bom_handling(attribute.as_slice()).0.into_owned()
}
