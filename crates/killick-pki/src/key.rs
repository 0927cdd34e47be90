//! Private keys: making them, and the forms in which programs expect them.

use aws_lc_rs::rand::{SecureRandom, SystemRandom};
use aws_lc_rs::signature::Ed25519KeyPair;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{KeyPair, RsaKeySize};

use crate::issue::{IssueError, failed, fields, key_pair};

/// The kind and size of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Algorithm {
    Ed25519,
    P256,
    P384,
    P521,
    Rsa2048,
    Rsa3072,
    Rsa4096,
}

/// It has no `Debug`, which could print the key.
pub struct PrivateKey(pub(crate) KeyPair);

impl Algorithm {
    /// Whether making a key can take seconds. The others take a millisecond.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Rsa2048 | Self::Rsa3072 | Self::Rsa4096)
    }
}

impl PrivateKey {
    /// A new key.
    pub fn generate(algorithm: Algorithm) -> Result<Self, IssueError> {
        let rsa = |size| KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, size);
        let key = match algorithm {
            // rcgen would write version 2 of PKCS#8, which OpenSSL 3.0 cannot read.
            Algorithm::Ed25519 => {
                KeyPair::try_from(Ed25519KeyPair::generate_pkcs8v1(&SystemRandom::new()).map_err(failed)?.as_ref())
            }
            Algorithm::P256 => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
            Algorithm::P384 => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384),
            Algorithm::P521 => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512),
            Algorithm::Rsa2048 => rsa(RsaKeySize::_2048),
            Algorithm::Rsa3072 => rsa(RsaKeySize::_3072),
            Algorithm::Rsa4096 => rsa(RsaKeySize::_4096),
        };
        key.map(Self).map_err(failed)
    }

    /// The key in a PEM file, in PKCS#8, PKCS#1 or SEC1.
    pub fn read(pem: &[u8]) -> Option<Self> {
        key_pair(str::from_utf8(pem).ok()?).map(Self)
    }

    /// PKCS#8, for a key that was generated.
    pub fn pem(&self) -> String {
        self.0.serialize_pem()
    }

    /// PKCS#1, for an RSA key that was generated.
    pub fn pkcs1_pem(&self) -> Option<String> {
        Some(armour("RSA PRIVATE KEY", &self.unwrapped().filter(|_| self.is_rsa())?, 64))
    }

    /// The public key, as `PUBLIC KEY`.
    pub fn public_pem(&self) -> String {
        self.0.public_key_pem()
    }

    pub(crate) fn is_rsa(&self) -> bool {
        self.0.algorithm() == &rcgen::PKCS_RSA_SHA256
    }

    /// The `privateKey` field of its PKCS#8 form.
    pub(crate) fn unwrapped(&self) -> Option<Vec<u8>> {
        octets(fields(self.0.serialized_der())?.get(2)?)
    }
}

/// Fills `bytes` from the system's source of randomness.
pub fn fill_randomly(bytes: &mut [u8]) {
    SystemRandom::new().fill(bytes).expect("AWS-LC ends the process where it has no randomness");
}

/// The content of a DER OCTET STRING.
pub(crate) fn octets(der: &[u8]) -> Option<Vec<u8>> {
    yasna::parse_der(der, |reader| reader.read_bytes()).ok()
}

/// The big-endian bytes of each INTEGER of a DER SEQUENCE, with no leading zero.
pub(crate) fn integers(der: &[u8]) -> Option<Vec<Vec<u8>>> {
    let integer = |reader: yasna::BERReader<'_, '_>| {
        Ok(reader.read_tagged_der()?.value().iter().copied().skip_while(|byte| *byte == 0).collect())
    };
    yasna::parse_der(der, |reader| reader.collect_sequence_of(integer)).ok()
}

/// One PEM block, with lines of `width` characters.
pub(crate) fn armour(label: &str, bytes: &[u8], width: usize) -> String {
    let mut pem = format!("-----BEGIN {label}-----\n");
    for line in STANDARD.encode(bytes).as_bytes().chunks(width) {
        pem.extend(line.iter().copied().map(char::from).chain(['\n']));
    }
    pem + "-----END " + label + "-----\n"
}
