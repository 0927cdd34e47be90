//! Java's own keystore format, for trusted certificates only.
//!
//! The encoder is written here because the `jks` crate breaks passwords that are not ASCII.

use sha1::{Digest, Sha1};

use crate::Bundle;

pub(crate) const MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
const VERSION: u32 = 2;
const TRUSTED_CERTIFICATE: u32 = 2;

pub(crate) fn encode(bundle: &Bundle, password: &str) -> Vec<u8> {
    let mut store = MAGIC.to_vec();
    store.extend(VERSION.to_be_bytes());
    store.extend((bundle.len() as u32).to_be_bytes());
    for certificate in bundle {
        store.extend(TRUSTED_CERTIFICATE.to_be_bytes());
        // Java lower-cases an alias when it looks one up, but not when it loads the store, so it would never find an
        // alias that was stored with capitals.
        write_text(&mut store, &certificate.alias().to_lowercase());
        store.extend(certificate.not_before().as_millisecond().to_be_bytes());
        write_text(&mut store, "X.509");
        store.extend((certificate.der().len() as u32).to_be_bytes());
        store.extend(certificate.der());
    }
    let digest = Sha1::new().chain_update(utf16(password)).chain_update("Mighty Aphrodite").chain_update(&store);
    store.extend(digest.finalize());
    store
}

/// Big-endian UTF-16, in which both store formats take passwords.
pub(crate) fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

/// As `DataOutput.writeUTF`, which encodes each half of a surrogate pair on its own.
fn write_text(store: &mut Vec<u8>, text: &str) {
    let mut bytes = Vec::with_capacity(text.len());
    for unit in text.encode_utf16() {
        let tail = |shift: u32| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    store.extend((bytes.len() as u16).to_be_bytes());
    store.extend(bytes);
}
