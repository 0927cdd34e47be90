//! PKCS#12 truststores (RFC 7292) whose bytes depend on nothing but certificates, password and profile.
//!
//! The encoder is written here because the `p12-keystore` crate cannot write a store without a password, and gives
//! different bytes on each run, which would rewrite every copy of a bundle.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeEncrypt, KeyIvInit};
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::{Digest, Sha256};
use yasna::Tag;
use yasna::models::ObjectIdentifier;

use crate::jks::utf16;
use crate::{Bundle, Certificate};

/// The algorithms of a PKCS#12 store that has a password.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// PBES2 with PBKDF2-HMAC-SHA-256 and AES-256-CBC, and a SHA-256 MAC.
    #[default]
    Modern2023,
    /// PKCS#12 encryption with 3DES, and a SHA-1 MAC.
    LegacyDes,
    /// PKCS#12 encryption with 40-bit RC2, and a SHA-1 MAC. OpenSSL 3 needs `-legacy` to read it.
    LegacyRc2,
}

impl Profile {
    /// How a store is encrypted, whoever has written it. `None` if it is not, or is no PKCS#12.
    pub fn of(store: &[u8]) -> Option<Self> {
        // The algorithm is named ahead of the first bytes that could look like anything.
        let head = &store[..store.len().min(128)];
        let is_named = |algorithm: Vec<u8>| head.windows(algorithm.len()).any(|window| window == algorithm);
        let all = [(PBES2, Self::Modern2023), (PBE_3DES, Self::LegacyDes), (PBE_RC2_40, Self::LegacyRc2)];
        all.into_iter().find_map(|(algorithm, profile)| is_named(oid(algorithm)).then_some(profile))
    }
}

const ITERATIONS: u32 = 2048;

const DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 1];
const ENCRYPTED_DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 6];
const CERTIFICATE_BAG: &[u64] = &[1, 2, 840, 113549, 1, 12, 10, 1, 3];
const X509_CERTIFICATE: &[u64] = &[1, 2, 840, 113549, 1, 9, 22, 1];
const FRIENDLY_NAME: &[u64] = &[1, 2, 840, 113549, 1, 9, 20];
const JAVA_TRUSTED_USAGE: &[u64] = &[2, 16, 840, 1, 113894, 746875, 1, 1];
const ANY_USAGE: &[u64] = &[2, 5, 29, 37, 0];
const PBES2: &[u64] = &[1, 2, 840, 113549, 1, 5, 13];
const PBKDF2: &[u64] = &[1, 2, 840, 113549, 1, 5, 12];
const HMAC_SHA256: &[u64] = &[1, 2, 840, 113549, 2, 9];
const AES256_CBC: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 1, 42];
const PBE_3DES: &[u64] = &[1, 2, 840, 113549, 1, 12, 1, 3];
const PBE_RC2_40: &[u64] = &[1, 2, 840, 113549, 1, 12, 1, 6];
const SHA1: &[u64] = &[1, 3, 14, 3, 2, 26];
const SHA256: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 2, 1];
const NULL: &[u8] = &[5, 0];

pub(crate) fn encode(bundle: &Bundle, password: Option<&str>, profile: Profile) -> Vec<u8> {
    let bags = sequence(&bundle.iter().map(bag).collect::<Vec<_>>());
    let Some(password) = password else {
        return sequence(&[integer(3), data(&sequence(&[data(&bags)]))]);
    };
    // Derive the salts from the content, so that the same input gives the same bytes. That would weaken a store of
    // private keys, but certificates are public.
    let content = Sha256::digest(&bags);
    let salt = |purpose: &str| Sha256::new().chain_update(purpose).chain_update(content).finalize()[..16].to_vec();
    let safes = sequence(&[encrypted_data(&bags, password, profile, &salt("key"), &salt("iv"))]);
    sequence(&[integer(3), data(&safes), mac_data(&safes, password, profile, &salt("mac"))])
}

fn bag(certificate: &Certificate) -> Vec<u8> {
    let attribute = |kind, value| sequence(&[oid(kind), set(&[value])]);
    let name = implicit_octets(yasna::tags::TAG_BMPSTRING, &utf16(&certificate.alias()));
    sequence(&[
        oid(CERTIFICATE_BAG),
        explicit(&sequence(&[oid(X509_CERTIFICATE), explicit(&octets(certificate.der()))])),
        // Without `JAVA_TRUSTED_USAGE`, Java skips the certificate and reports no error.
        set(&[attribute(FRIENDLY_NAME, name), attribute(JAVA_TRUSTED_USAGE, oid(ANY_USAGE))]),
    ])
}

fn data(content: &[u8]) -> Vec<u8> {
    sequence(&[oid(DATA), explicit(&octets(content))])
}

fn encrypted_data(plain: &[u8], password: &str, profile: Profile, salt: &[u8], aes_iv: &[u8]) -> Vec<u8> {
    let legacy = |kind| sequence(&[oid(kind), sequence(&[octets(salt), integer(ITERATIONS)])]);
    let legacy_key = |length| derive::<Sha1>(Purpose::Key, password, salt, length);
    let legacy_iv = || derive::<Sha1>(Purpose::Iv, password, salt, 8);
    let (algorithm, encrypted) = match profile {
        Profile::Modern2023 => {
            let key = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password.as_bytes(), salt, ITERATIONS);
            let prf = sequence(&[oid(HMAC_SHA256), NULL.to_vec()]);
            let kdf = sequence(&[oid(PBKDF2), sequence(&[octets(salt), integer(ITERATIONS), prf])]);
            let cipher = sequence(&[oid(AES256_CBC), octets(aes_iv)]);
            let algorithm = sequence(&[oid(PBES2), sequence(&[kdf, cipher])]);
            (algorithm, encrypt::<cbc::Encryptor<aes::Aes256>>(&key, aes_iv, plain))
        }
        Profile::LegacyDes => {
            (legacy(PBE_3DES), encrypt::<cbc::Encryptor<des::TdesEde3>>(&legacy_key(24), &legacy_iv(), plain))
        }
        Profile::LegacyRc2 => {
            (legacy(PBE_RC2_40), encrypt::<cbc::Encryptor<rc2::Rc2>>(&legacy_key(5), &legacy_iv(), plain))
        }
    };
    let content = sequence(&[oid(DATA), algorithm, implicit_octets(Tag::context(0), &encrypted)]);
    sequence(&[oid(ENCRYPTED_DATA), explicit(&sequence(&[integer(0), content]))])
}

fn encrypt<C: KeyIvInit + BlockModeEncrypt>(key: &[u8], iv: &[u8], plain: &[u8]) -> Vec<u8> {
    C::new_from_slices(key, iv)
        .expect("key and IV are derived at the cipher's sizes")
        .encrypt_padded_vec::<Pkcs7>(plain)
}

fn mac_data(content: &[u8], password: &str, profile: Profile, salt: &[u8]) -> Vec<u8> {
    fn mac<M: Mac + KeyInit>(key: &[u8], content: &[u8]) -> Vec<u8> {
        M::new_from_slice(key).expect("HMAC takes any key").chain_update(content).finalize().into_bytes().to_vec()
    }
    let (digest, mac) = match profile {
        Profile::Modern2023 => {
            (SHA256, mac::<Hmac<Sha256>>(&derive::<Sha256>(Purpose::Mac, password, salt, 32), content))
        }
        _ => (SHA1, mac::<Hmac<Sha1>>(&derive::<Sha1>(Purpose::Mac, password, salt, 20), content)),
    };
    let digest_info = sequence(&[sequence(&[oid(digest), NULL.to_vec()]), octets(&mac)]);
    sequence(&[digest_info, octets(salt), integer(ITERATIONS)])
}

#[derive(Clone, Copy)]
enum Purpose {
    Key = 1,
    Iv = 2,
    Mac = 3,
}

/// The key derivation of RFC 7292, appendix B.2, for digests with 64-byte blocks.
fn derive<D: Digest>(purpose: Purpose, password: &str, salt: &[u8], length: usize) -> Vec<u8> {
    const BLOCK: usize = 64;
    let fill =
        |bytes: &[u8]| bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(BLOCK)).collect::<Vec<_>>();
    let mut input = [fill(salt), fill(&utf16(&format!("{password}\0")))].concat();
    let mut output = Vec::new();
    while output.len() < length {
        let first = D::new().chain_update([purpose as u8; BLOCK]).chain_update(&input).finalize();
        let digest = (1..ITERATIONS).fold(first, |digest, _| D::digest(digest));
        output.extend_from_slice(&digest);
        let addend = fill(&digest);
        for block in input.chunks_mut(BLOCK) {
            let mut carry = 1;
            for (byte, added) in block.iter_mut().zip(&addend).rev() {
                let sum = u16::from(*byte) + u16::from(*added) + carry;
                (*byte, carry) = (sum as u8, sum >> 8);
            }
        }
    }
    output.truncate(length);
    output
}

fn sequence(items: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|list| items.iter().for_each(|item| list.next().write_der(item)));
    })
}

fn set(items: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_set_of(|set| items.iter().for_each(|item| set.next().write_der(item))))
}

fn explicit(inner: &[u8]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_tagged(Tag::context(0), |writer| writer.write_der(inner)))
}

fn implicit_octets(tag: Tag, bytes: &[u8]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_tagged_implicit(tag, |writer| writer.write_bytes(bytes)))
}

fn octets(bytes: &[u8]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_bytes(bytes))
}

fn oid(arcs: &[u64]) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_oid(&ObjectIdentifier::from_slice(arcs)))
}

fn integer(value: u32) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_u32(value))
}
