//! Keys as OpenSSH stores them. Its file PROTOCOL.key has the container, and RFC 4253, 5656 and 8709 have the keys.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::issue::fields;
use crate::key::{PrivateKey, armour, fill_randomly, integers, octets};

const LABEL: &str = "OPENSSH PRIVATE KEY";
const MAGIC: &[u8] = b"openssh-key-v1\0";

/// The file of a key that was generated, with no passphrase and no comment.
pub fn private_key(key: &PrivateKey) -> Option<String> {
    let (public, inner) = (public_key(key)?, key.unwrapped()?);
    // OpenSSH tells a right passphrase by two equal numbers at the start.
    let mut check = [0; 4];
    fill_randomly(&mut check);
    let mut private = [check, check].concat();
    if key.is_rsa() {
        let [_, n, e, d, p, q, _, _, q_inverse] = <[_; 9]>::try_from(integers(&inner)?).ok()?;
        private.extend(string(b"ssh-rsa"));
        private.extend([n, e, d, q_inverse, p, q].iter().flat_map(|it| number(it)));
    } else if curve(key).is_some() {
        private.extend(public.iter().copied().chain(number(&octets(fields(&inner)?.get(1)?)?)));
    } else {
        private.extend(public.iter().copied().chain(string(&[&octets(&inner)?, key.0.public_key_raw()].concat())));
    }
    private.extend(string(b""));
    private.extend((1..).take((8 - private.len() % 8) % 8).map(|count: u8| count));
    let [cipher, derivation, options] = [&b"none"[..], b"none", b""].map(string);
    let file = [MAGIC, &cipher, &derivation, &options, &1_u32.to_be_bytes(), &string(&public), &string(&private)];
    Some(armour(LABEL, &file.concat(), 70))
}

/// The line for `authorized_keys`, from a private key's file in OpenSSH's format or in PEM.
pub fn authorized_key(file: &[u8]) -> Option<String> {
    let public = PrivateKey::read(file).map_or_else(|| public_part(file), |key| public_key(&key))?;
    Some(format!("{} {}\n", str::from_utf8(take_string(&mut &public[..])?).ok()?, STANDARD.encode(&public)))
}

/// It is in the clear even where the key has a passphrase.
fn public_part(file: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(file).ok()?.split_once(&format!("-----BEGIN {LABEL}-----"))?.1.split_once("-----")?.0;
    let bytes = STANDARD.decode(text.split_whitespace().collect::<String>()).ok()?;
    let mut rest = bytes.strip_prefix(MAGIC)?;
    for _cipher_derivation_and_options in 0..3 {
        take_string(&mut rest)?;
    }
    take_string(&mut rest.strip_prefix(&1_u32.to_be_bytes())?).map(Vec::from)
}

fn public_key(key: &PrivateKey) -> Option<Vec<u8>> {
    let raw = key.0.public_key_raw();
    let parts = if key.is_rsa() {
        let [n, e] = <[_; 2]>::try_from(integers(raw)?).ok()?;
        vec![string(b"ssh-rsa"), number(&e), number(&n)]
    } else if let Some(curve) = curve(key) {
        vec![string(format!("ecdsa-sha2-{curve}").as_bytes()), string(curve.as_bytes()), string(raw)]
    } else if key.0.algorithm() == &rcgen::PKCS_ED25519 {
        vec![string(b"ssh-ed25519"), string(raw)]
    } else {
        return None;
    };
    Some(parts.concat())
}

fn curve(key: &PrivateKey) -> Option<&'static str> {
    let curves = [
        (&rcgen::PKCS_ECDSA_P256_SHA256, "nistp256"),
        (&rcgen::PKCS_ECDSA_P384_SHA384, "nistp384"),
        (&rcgen::PKCS_ECDSA_P521_SHA512, "nistp521"),
    ];
    curves.into_iter().find(|(algorithm, _)| *algorithm == key.0.algorithm()).map(|(_, name)| name)
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&u32::try_from(bytes.len()).unwrap_or(u32::MAX).to_be_bytes(), bytes].concat()
}

/// An `mpint`: it has a leading zero only where it would otherwise be negative.
fn number(bytes: &[u8]) -> Vec<u8> {
    let digits = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
    string(&[if digits.first() >= Some(&0x80) { &[0][..] } else { &[] }, digits].concat())
}

fn take_string<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    let (string, after) = after.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
    *rest = after;
    Some(string)
}
