//! The names under which OpenSSL looks for a certificate in a folder: `HASH.N`, as `openssl rehash` makes them.

use std::collections::BTreeMap;

use sha1::{Digest, Sha1};
use x509_parser::asn1_rs::{Any, Tag};
use x509_parser::prelude::{AttributeTypeAndValue, FromDer, X509Certificate, X509Name};
use yasna::DERWriter;

use crate::{Bundle, Certificate};

/// Each certificate with its file's name. Those whose subjects have one hash are numbered from 0, since OpenSSL stops
/// looking at the first gap.
pub(crate) fn files(bundle: &Bundle) -> Vec<(String, &Certificate)> {
    let mut counts = BTreeMap::<u32, usize>::new();
    let mut name = |certificate: &Certificate| {
        let (_, parsed) = X509Certificate::from_der(certificate.der()).expect("it was parsed when it was made");
        let hash = subject_hash(parsed.subject());
        let count = counts.entry(hash).or_default();
        *count += 1;
        format!("{hash:08x}.{}", *count - 1)
    };
    bundle.iter().map(|certificate| (name(certificate), certificate)).collect()
}

/// Whether a key has the form of a file in a folder of certificates, such as `5ad8a5d6.0`.
pub fn is_capath_name(key: &str) -> bool {
    key.split_once('.').is_some_and(|(hash, number)| {
        let is_hash = hash.len() == 8 && hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        is_hash && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// The first four bytes of the SHA-1 of the name's parts, little-endian. The parts are not wrapped in a SEQUENCE.
fn subject_hash(name: &X509Name<'_>) -> u32 {
    let mut hash = Sha1::new();
    for part in name.iter().filter(|part| part.iter().next().is_some()) {
        hash.update(yasna::construct_der(|writer| {
            writer.write_set_of(|set| part.iter().for_each(|attribute| write_attribute(set.next(), attribute)));
        }));
    }
    let digest = hash.finalize();
    u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
}

fn write_attribute(writer: DERWriter<'_>, attribute: &AttributeTypeAndValue<'_>) {
    let write_raw = |writer: DERWriter<'_>, tag: Tag, bytes: &[u8]| {
        let tag = yasna::Tag { tag_class: yasna::TagClass::Universal, tag_number: tag.0.into() };
        let form = if tag == yasna::tags::TAG_SEQUENCE { yasna::PCBit::Constructed } else { yasna::PCBit::Primitive };
        writer.write_tagged_der(&yasna::models::TaggedDerValue::from_tag_pc_and_bytes(tag, form, bytes.to_vec()));
    };
    let value = attribute.attr_value();
    writer.write_sequence(|fields| {
        write_raw(fields.next(), Tag::Oid, attribute.attr_type().as_bytes());
        match text(value) {
            Some(text) => fields.next().write_utf8_string(&folded(&text)),
            None => write_raw(fields.next(), value.tag(), value.data),
        }
    });
}

/// `None` for the types that OpenSSL compares byte by byte. It reads a T61String as Latin-1.
fn text(value: &Any<'_>) -> Option<String> {
    let width = match value.tag() {
        Tag::Utf8String => return Some(String::from_utf8_lossy(value.data).into_owned()),
        Tag::PrintableString | Tag::T61String | Tag::Ia5String | Tag::VisibleString => 1,
        Tag::BmpString => 2,
        Tag::UniversalString => 4,
        _ => return None,
    };
    let character = |bytes: &[u8]| char::from_u32(bytes.iter().fold(0, |code, byte| code << 8 | u32::from(*byte)));
    value.data.chunks(width).map(character).collect()
}

/// OpenSSL folds the case and the white space of ASCII alone, so `É` and `é` stay different.
fn folded(text: &str) -> String {
    let words = text.split([' ', '\t', '\n', '\x0b', '\x0c', '\r']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_ascii_lowercase()
}
