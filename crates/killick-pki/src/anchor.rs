//! Finds certificates that x509-parser accepts but Go or Java refuses. One such certificate makes the API server reject
//! a whole ClusterTrustBundle, or Java a whole truststore.

use std::collections::HashSet;

use x509_parser::asn1_rs::Tag;
use x509_parser::prelude::{
    AttributeTypeAndValue, GeneralName, ParsedExtension, SubjectPublicKeyInfo, X509Certificate, X509Extension,
};

const ELLIPTIC_CURVE: &str = "1.2.840.10045.2.1";

pub(crate) fn parse_problem(certificate: &X509Certificate<'_>) -> Option<&'static str> {
    if certificate.signature_algorithm != certificate.tbs_certificate.signature {
        return Some("it names two different signature algorithms");
    }
    if matches!(certificate.raw_serial(), [] | [0, 0..0x80, ..]) {
        return Some("its serial number is not in DER");
    }
    if !certificate.subject().iter_attributes().chain(certificate.issuer().iter_attributes()).all(is_go_string) {
        return Some("its subject or issuer has a string that Go cannot read");
    }
    java_problem(certificate)
        .or_else(|| key_problem(certificate.public_key()))
        .or_else(|| certificate.extensions().iter().find_map(extension_problem))
}

/// Why Java would refuse the certificate. Go refuses the same ones, so [`parse_problem`] includes these checks.
pub(crate) fn java_problem(certificate: &X509Certificate<'_>) -> Option<&'static str> {
    let mut seen = HashSet::new();
    if !certificate.extensions().iter().all(|extension| seen.insert(extension.oid.as_bytes())) {
        return Some("it has the same extension twice");
    }
    let key = Some(certificate.public_key()).filter(|key| key.algorithm.algorithm.to_id_string() == ELLIPTIC_CURVE)?;
    if curve(key).is_none() {
        return Some("its key spells out a curve in place of naming one");
    }
    (key.subject_public_key.data.first() != Some(&4)).then_some("its key is a compressed point")
}

fn curve(key: &SubjectPublicKeyInfo<'_>) -> Option<String> {
    let parameters = key.algorithm.parameters.as_ref().filter(|any| any.tag() == Tag::Oid)?;
    Some(parameters.as_oid().ok()?.to_id_string())
}

fn is_go_string(attribute: &AttributeTypeAndValue<'_>) -> bool {
    let bytes = attribute.as_slice();
    match attribute.attr_value().tag() {
        Tag::T61String => true,
        Tag::Utf8String => str::from_utf8(bytes).is_ok(),
        Tag::Ia5String => bytes.is_ascii(),
        Tag::BmpString => bytes.len().is_multiple_of(2),
        Tag::NumericString => bytes.iter().all(|byte| byte.is_ascii_digit() || *byte == b' '),
        Tag::PrintableString => {
            bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b" '()+,-./:=?*&".contains(byte))
        }
        _ => false,
    }
}

/// Go accepts a key whose algorithm it does not know, such as Ed448, but refuses a known algorithm with unexpected
/// parameters.
fn key_problem(key: &SubjectPublicKeyInfo<'_>) -> Option<&'static str> {
    const RSA: &str = "1.2.840.113549.1.1.1";
    const ED25519: &str = "1.3.101.112";
    const P224_TO_P521: [&str; 4] = ["1.3.132.0.33", "1.2.840.10045.3.1.7", "1.3.132.0.34", "1.3.132.0.35"];

    let parameters = key.algorithm.parameters.as_ref();
    match key.algorithm.algorithm.to_id_string().as_str() {
        RSA if parameters.is_none_or(|any| any.tag() != Tag::Null) => Some("its RSA key lacks the NULL parameters"),
        ED25519 if parameters.is_some() => Some("its Ed25519 key has parameters"),
        ELLIPTIC_CURVE if curve(key).is_none_or(|curve| !P224_TO_P521.contains(&curve.as_str())) => {
            Some("its key is on a curve that Go does not support")
        }
        _ => None,
    }
}

fn extension_problem(extension: &X509Extension<'_>) -> Option<&'static str> {
    // Key ids, key usages, alternative names, basic and name constraints, CRL addresses and policies.
    const PARSED_BY_GO: [&str; 9] = [
        "2.5.29.14",
        "2.5.29.35",
        "2.5.29.15",
        "2.5.29.37",
        "2.5.29.17",
        "2.5.29.19",
        "2.5.29.30",
        "2.5.29.31",
        "2.5.29.32",
    ];

    match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(_) if extension.critical => Some("its subject key id is marked critical"),
        ParsedExtension::AuthorityKeyIdentifier(_) if extension.critical => {
            Some("its authority key id is marked critical")
        }
        ParsedExtension::AuthorityInfoAccess(_) if extension.critical => {
            Some("its authority information access is marked critical")
        }
        ParsedExtension::SubjectAlternativeName(names) if !names.general_names.iter().all(is_go_name) => {
            Some("it has an alternative name that Go cannot read")
        }
        ParsedExtension::NameConstraints(constraints) => {
            let mut subtrees =
                [&constraints.permitted_subtrees, &constraints.excluded_subtrees].into_iter().flatten().flatten();
            (!subtrees.all(|subtree| is_go_constraint(&subtree.base)))
                .then_some("it has a name constraint that Go cannot read")
        }
        ParsedExtension::ParseError { .. } if PARSED_BY_GO.contains(&extension.oid.to_id_string().as_str()) => {
            Some("it has a malformed extension")
        }
        _ => None,
    }
}

fn is_go_name(name: &GeneralName<'_>) -> bool {
    match name {
        GeneralName::DNSName(text) | GeneralName::RFC822Name(text) => text.is_ascii(),
        GeneralName::URI(uri) => {
            let host = uri.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
            uri.is_ascii() && host.is_none_or(is_go_domain)
        }
        GeneralName::IPAddress(bytes) => matches!(bytes.len(), 4 | 16),
        _ => true,
    }
}

fn is_go_constraint(name: &GeneralName<'_>) -> bool {
    match name {
        GeneralName::DNSName(text) | GeneralName::URI(text) => is_go_domain(text.strip_prefix('.').unwrap_or(text)),
        GeneralName::IPAddress(bytes) => {
            let mask = &bytes[bytes.len() / 2..];
            let after_ones =
                mask.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1)).skip_while(|bit| *bit == 1);
            matches!(bytes.len(), 8 | 32) && after_ones.max() != Some(1)
        }
        _ => true,
    }
}

fn is_go_domain(domain: &str) -> bool {
    domain.is_empty()
        || domain.split('.').all(|label| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_graphic()))
}
