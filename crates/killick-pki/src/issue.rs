//! Making CAs and leaves.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyIdMethod,
    KeyPair, KeyUsagePurpose, SerialNumber, SignatureAlgorithm, SigningKey,
};
use time::OffsetDateTime;
use x509_parser::prelude::{FromDer, ParsedExtension, X509Certificate, X509Version};

use crate::Certificate;
use crate::key::fill_randomly;

/// `notBefore` is set this far in the past, so that a verifier whose clock is behind accepts a new certificate.
pub const BACKDATE: SignedDuration = SignedDuration::from_hours(1);

/// A certificate or a key could not be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot issue a certificate: {0}")]
pub struct IssueError(String);

pub(crate) fn failed(cause: impl ToString) -> IssueError {
    IssueError(cause.to_string())
}

/// What a new certificate says, and the kind of its key.
pub(crate) struct Request<'a> {
    /// The start of its common name. A random part follows.
    pub(crate) role: &'a str,
    /// Its DNS names and IP addresses.
    pub(crate) names: &'a [String],
    pub(crate) algorithm: &'static SignatureAlgorithm,
    pub(crate) lifetime: Duration,
}

/// A certificate with its private key, as PEM. It has no `Debug`, which would print the key.
#[derive(Clone, PartialEq)]
pub(crate) struct Keyed {
    pub(crate) certificate: Certificate,
    pub(crate) key: String,
}

impl Keyed {
    /// `None` unless the key is the certificate's.
    pub(crate) fn pair(certificate: &Certificate, key: &[u8]) -> Option<Self> {
        let key = str::from_utf8(key).ok()?;
        let public = key_pair(key)?.public_key_raw().to_vec();
        (parsed(certificate).public_key().subject_public_key.data == public)
            .then(|| Self { certificate: certificate.clone(), key: key.into() })
    }

    pub(crate) fn new_ca(request: &Request, now: Timestamp) -> Result<Self, IssueError> {
        let mut params = params(request, now, now + request.lifetime)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate_for(request.algorithm).map_err(failed)?;
        Self::issued(params.self_signed(&key).map_err(failed)?.der(), &key)
    }

    /// A leaf from this CA, which it does not outlive.
    pub(crate) fn new_leaf(&self, request: &Request, now: Timestamp) -> Result<Self, IssueError> {
        let end = (now + request.lifetime).min(self.certificate.not_after());
        let mut params = params(request, now, end)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let (ca, mut issuer) = (parsed(&self.certificate), CertificateParams::default());
        for extension in ca.iter_extensions() {
            if let ParsedExtension::SubjectKeyIdentifier(id) = extension.parsed_extension() {
                issuer.key_identifier_method = KeyIdMethod::PreSpecified(id.0.into());
                params.use_authority_key_identifier_extension = true;
            }
        }
        let issuer = Issuer::new(issuer, key_pair(&self.key).ok_or_else(|| failed("the CA's key cannot be read"))?);
        let key = KeyPair::generate_for(request.algorithm).map_err(failed)?;
        let draft = params.signed_by(&key, &issuer).map_err(failed)?;
        Self::issued(&with_names(draft.der(), ca.subject().as_raw(), None, issuer.key())?, &key)
    }

    fn issued(der: &[u8], key: &KeyPair) -> Result<Self, IssueError> {
        let certificate = Certificate::from_der(der).ok_or_else(|| failed("it does not parse"))?;
        Ok(Self { certificate, key: key.serialize_pem() })
    }
}

/// Whether a verifier accepts it as the issuer of a leaf. A version 1 root has no extension that could say no.
pub(crate) fn may_sign(certificate: &Certificate) -> bool {
    let ca = parsed(certificate);
    (ca.version() != X509Version::V3 || ca.is_ca())
        && ca.key_usage().ok().flatten().is_none_or(|usage| usage.value.key_cert_sign())
}

/// The fields of a DER SEQUENCE, each in DER.
pub(crate) fn fields(der: &[u8]) -> Option<Vec<Vec<u8>>> {
    yasna::parse_der(der, |reader| reader.collect_sequence_of(|field| field.read_der())).ok()
}

/// The key in a PEM file, in PKCS#8, PKCS#1 or SEC1. `openssl ecparam` puts a block of parameters before it.
pub(crate) fn key_pair(pem: &str) -> Option<KeyPair> {
    pem.match_indices("-----BEGIN ").take(8).find_map(|(at, _)| KeyPair::from_pem(&pem[at..]).ok())
}

/// Signs `certificate` again with these names. Verifiers compare names byte for byte, and rcgen cannot write every
/// name: of two attributes of one type, as in `DC=com, DC=example`, it keeps one.
pub(crate) fn with_names(
    certificate: &[u8],
    issuer: &[u8],
    subject: Option<&[u8]>,
    signer: &KeyPair,
) -> Result<Vec<u8>, IssueError> {
    // The places of these fields are those of RFC 5280, section 4.1.
    const SIGNED: usize = 0;
    const SIGNATURE: usize = 2;
    const ISSUER: usize = 3;
    const SUBJECT: usize = 5;
    let split = |der: &[u8]| fields(der).ok_or_else(|| failed("it does not parse"));
    let join = |fields: &[Vec<u8>]| {
        yasna::construct_der(|writer| {
            writer.write_sequence(|writer| fields.iter().for_each(|field| writer.next().write_der(field)));
        })
    };
    let mut parts = split(certificate)?;
    let mut fields = split(&parts[SIGNED])?;
    fields[ISSUER] = issuer.to_vec();
    subject.into_iter().for_each(|subject| fields[SUBJECT] = subject.to_vec());
    parts[SIGNED] = join(&fields);
    let signature = signer.sign(&parts[SIGNED]).map_err(failed)?;
    parts[SIGNATURE] = yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, signature.len() * 8));
    Ok(join(&parts))
}

/// When to renew: after two thirds of the certificate's validity, or of `lifetime` if that has been set shorter since
/// it was issued.
pub fn due(certificate: &Certificate, lifetime: Duration) -> Timestamp {
    let issued = issued(certificate);
    let actual = Duration::try_from(certificate.not_after().duration_since(issued)).unwrap_or_default();
    issued + actual.min(lifetime) * 2 / 3
}

pub(crate) fn issued(certificate: &Certificate) -> Timestamp {
    certificate.not_before().checked_add(BACKDATE).unwrap_or(Timestamp::MAX)
}

pub(crate) fn parsed(certificate: &Certificate) -> X509Certificate<'_> {
    X509Certificate::from_der(certificate.der()).expect("a Certificate has been parsed before").1
}

/// A certificate that says nothing else yet.
pub(crate) fn serial_and_validity(from: Timestamp, until: Timestamp) -> Result<CertificateParams, IssueError> {
    let mut serial = [0; 16];
    fill_randomly(&mut serial);
    // Clear the top bit and set the next, so that the serial number is positive and always 16 bytes long in DER.
    serial[0] = serial[0] & 0x3f | 0x40;
    let time = |time: Timestamp| OffsetDateTime::from_unix_timestamp(time.as_second()).map_err(failed);
    let mut params = CertificateParams::default();
    params.serial_number = Some(SerialNumber::from_slice(&serial));
    (params.not_before, params.not_after) = (time(from)?, time(until)?);
    Ok(params)
}

fn params(request: &Request, now: Timestamp, end: Timestamp) -> Result<CertificateParams, IssueError> {
    let (mut params, mut unique) = (serial_and_validity(now - BACKDATE, end)?, [0; 8]);
    fill_randomly(&mut unique);
    params.subject_alt_names = CertificateParams::new(request.names).map_err(failed)?.subject_alt_names;
    // Some verifiers try only the first CA with a matching subject, so no two may share one.
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, format!("{} {}", request.role, hex::encode(unique)));
    Ok(params)
}
