//! The binary forms: certificates, PKCS#7, and OpenSSL's certificate with trust settings.

use x509_parser::asn1_rs::{Any, Class, FromBer, Oid, Tag, oid};

use super::{Cause, Entry, SkipReason};
use crate::Certificate;

const SIGNED_DATA: Oid<'static> = oid!(1.2.840.113549.1.7.2);
const SERVER_AUTHENTICATION: Oid<'static> = oid!(1.3.6.1.5.5.7.3.1);
const ANY_USAGE: Oid<'static> = oid!(2.5.29.37.0);

/// Reads one or more certificates or PKCS#7 structures in a row. They are told apart by content and not by PEM label,
/// because Windows labels both `CERTIFICATE`.
pub(super) fn entries(mut bytes: &[u8]) -> Result<Vec<Entry>, Cause> {
    let mut certificates = Vec::new();
    loop {
        let (element, rest) = split(bytes)?;
        let (first, _) = split(element.value.data)?;
        match (first.value.tag(), first.value.data) {
            (Tag::Oid, _) => certificates.extend(pkcs7(&element)?),
            // A private key begins with the version number 0 or 1, and a PKCS#12 store with 3.
            (Tag::Integer, [0 | 1]) => return Err(Cause::PrivateKey),
            (Tag::Integer, [3]) if certificates.is_empty() => return Err(Cause::Keystore),
            _ => certificates.push(element.certificate()?),
        }
        bytes = rest.trim_ascii_start();
        if bytes.is_empty() {
            return Ok(certificates.into_iter().map(|certificate| Entry { certificate, distrust: None }).collect());
        }
    }
}

/// Reads OpenSSL's `TRUSTED CERTIFICATE`: a certificate, then an optional SEQUENCE of trust settings, in which a
/// SEQUENCE lists the trusted uses and `[0]` the rejected ones.
pub(super) fn trusted_entry(bytes: &[u8]) -> Result<Entry, Cause> {
    let (certificate, settings) = match &elements(bytes)?[..] {
        [certificate] => (certificate.certificate()?, Vec::new()),
        [certificate, settings] if settings.is_settings() => (certificate.certificate()?, settings.children()?),
        _ => return Err(Cause::NotACertificate),
    };
    let mut distrust = None;
    for setting in &settings {
        let covers_servers =
            || Ok(setting.children()?.iter().any(|usage| usage.is(&SERVER_AUTHENTICATION) || usage.is(&ANY_USAGE)));
        if setting.is_context(0) && covers_servers()? {
            distrust = Some(SkipReason::Distrusted);
        } else if setting.is_sequence() && !covers_servers()? {
            distrust = distrust.or(Some(SkipReason::OtherUses));
        }
    }
    Ok(Entry { certificate, distrust })
}

fn pkcs7(content_info: &Element<'_>) -> Result<Vec<Certificate>, Cause> {
    let fields = match &content_info.children()?[..] {
        [kind, content] if kind.is(&SIGNED_DATA) => match &content.children()?[..] {
            [signed_data] => signed_data.children()?,
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    // The whole shape is checked, because a damaged length would push certificates out into the later fields.
    let certificates = match &fields[..] {
        [_version, _digests, _content, certificates, _signers] => certificates,
        [_version, _digests, _content, certificates, crls, _signers] if crls.is_context(1) => certificates,
        _ => return Err(Cause::NotACertificate),
    };
    if !certificates.is_context(0) || certificates.value.data.is_empty() {
        return Err(Cause::NotACertificate);
    }
    certificates.children()?.iter().map(Element::certificate).collect()
}

struct Element<'a> {
    encoded: &'a [u8],
    value: Any<'a>,
}

impl<'a> Element<'a> {
    fn certificate(&self) -> Result<Certificate, Cause> {
        Certificate::from_der(self.encoded).ok_or(Cause::NotACertificate)
    }

    fn children(&self) -> Result<Vec<Element<'a>>, Cause> {
        elements(self.value.data)
    }

    fn is(&self, oid: &Oid<'_>) -> bool {
        self.value.tag() == Tag::Oid && self.value.data == oid.as_bytes()
    }

    fn is_context(&self, number: u32) -> bool {
        self.value.class() == Class::ContextSpecific && self.value.tag() == Tag(number)
    }

    fn is_sequence(&self) -> bool {
        self.value.class() == Class::Universal && self.value.tag() == Tag::Sequence
    }

    /// A second certificate is a SEQUENCE too, and must not pass for settings.
    fn is_settings(&self) -> bool {
        self.is_sequence() && self.certificate().is_err()
    }
}

fn elements(mut bytes: &[u8]) -> Result<Vec<Element<'_>>, Cause> {
    let mut elements = Vec::new();
    while !bytes.is_empty() {
        let (element, rest) = split(bytes)?;
        elements.push(element);
        bytes = rest;
    }
    Ok(elements)
}

/// Splits off the first element. Parses BER and not only DER, because some tools write PKCS#7 with indefinite lengths.
fn split(bytes: &[u8]) -> Result<(Element<'_>, &[u8]), Cause> {
    let (rest, value) = Any::from_ber(bytes).map_err(|_| Cause::NotACertificate)?;
    Ok((Element { encoded: &bytes[..bytes.len() - rest.len()], value }, rest))
}
