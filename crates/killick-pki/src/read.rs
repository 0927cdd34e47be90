//! Reads certificates in the encodings in which people save them. A damaged certificate is an error, and is never
//! dropped silently.

mod der;
mod pem;

use std::collections::HashSet;
use std::fmt;

use crate::{Certificate, jks};

/// Reads PEM, DER or PKCS#7. On success there is at least one certificate, read or skipped.
pub fn read(bytes: &[u8]) -> Result<Reading, ReadError> {
    let entries = match bytes {
        // Binary: the SEQUENCE tag and a long or indefinite length. UTF-8 text cannot start with these two bytes.
        [0x30, 0x80..=0x84, ..] => der::entries(bytes).map_err(ReadError::whole)?,
        _ if bytes.starts_with(&jks::MAGIC) => return Err(ReadError::whole(Cause::Keystore)),
        _ => pem::entries(&encoding_rs::UTF_8.decode(bytes).0)?,
    };
    let is_rejected = |entry: &&Entry| entry.distrust == Some(SkipReason::Distrusted);
    let rejected: HashSet<_> = entries.iter().filter(is_rejected).map(|entry| entry.certificate.sha256()).collect();
    let mut reading = Reading::default();
    let mut seen = HashSet::new();
    for Entry { certificate, distrust } in entries {
        let reason = (rejected.contains(&certificate.sha256()).then_some(SkipReason::Distrusted))
            .or(distrust)
            .or(certificate.has_negative_serial().then_some(SkipReason::NegativeSerial));
        if !seen.insert((certificate.sha256(), reason)) {
            continue;
        }
        match reason {
            Some(reason) => reading.skipped.push(Skipped { certificate, reason }),
            None => reading.certificates.push(certificate),
        }
    }
    Ok(reading)
}

/// Everything that a file holds.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The certificates in the order of the file, each once.
    pub certificates: Vec<Certificate>,
    /// Those that must not go into a bundle, for the caller to report.
    pub skipped: Vec<Skipped>,
}

/// A certificate that was read and left out.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// The certificate.
    pub certificate: Certificate,
    /// Why it was left out.
    pub reason: SkipReason,
}

/// Why a certificate was left out. `Display` gives a phrase for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SkipReason {
    /// It is a `TRUSTED CERTIFICATE` that rejects server authentication. That wins over any other entry for it.
    Distrusted,
    /// It is a `TRUSTED CERTIFICATE` for other uses alone, such as e-mail.
    OtherUses,
    /// Its serial number is negative.
    NegativeSerial,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Distrusted => "its trust settings reject server authentication",
            Self::OtherUses => "its trust settings name uses, and server authentication is not among them",
            Self::NegativeSerial => "its serial number is negative, which Go programs reject",
        })
    }
}

/// Why a file could not be read. It never holds any part of the file, which may be a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ReadError {
    line: Option<usize>,
    cause: Cause,
}

impl ReadError {
    /// The line at fault, from 1. None for a binary file, and where the file as a whole is at fault.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// Whether this is some other kind of file, as opposed to damaged certificates or a private key.
    pub fn is_no_certificate(&self) -> bool {
        use Cause::{Base64OfPem, Keystore, NoMarkers, OnlyOtherBlocks, PlainText};
        self.is_blank() || matches!(self.cause, PlainText | Base64OfPem | NoMarkers | Keystore | OnlyOtherBlocks)
    }

    /// Whether the file is a placeholder, with nothing in it but perhaps comments.
    pub fn is_blank(&self) -> bool {
        matches!(self.cause, Cause::Empty | Cause::OnlyComments)
    }

    fn whole(cause: Cause) -> Self {
        Self { line: None, cause }
    }
}

/// What is wrong with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its description")]
pub enum Cause {
    #[error("no certificate: it is empty")]
    Empty,
    #[error("no certificate: it has only comments")]
    OnlyComments,
    #[error("no certificate: it has no BEGIN CERTIFICATE line, and is not DER")]
    PlainText,
    #[error("no certificate: it looks like base64 of PEM; decode it once")]
    Base64OfPem,
    #[error("no certificate: it looks like base64 without its BEGIN CERTIFICATE and END CERTIFICATE lines")]
    NoMarkers,
    #[error("no certificate: it looks like a JKS or PKCS#12 store; export its certificates as PEM")]
    Keystore,
    #[error("no certificate: it holds only other PEM blocks, such as a request, a CRL or a public key")]
    OnlyOtherBlocks,
    #[error("this is a private key; remove it, or name the key that holds only certificates")]
    PrivateKey,
    #[error("this PEM block is not a certificate; remove it")]
    OtherBlock,
    #[error("the block that begins here has no matching END line; it may have been cut off")]
    NoEnd,
    #[error("this END line has no BEGIN line")]
    NoBegin,
    #[error("this BEGIN line is damaged")]
    DamagedBegin,
    #[error("this block is commented out; remove it, or remove the #")]
    CommentedOut,
    #[error("base64 outside any block; a BEGIN line may be damaged or missing")]
    StrayBase64,
    #[error("a certificate in another encoding was joined to this file; convert all parts to PEM in UTF-8")]
    MixedEncodings,
    #[error("the block is not valid base64")]
    BadBase64,
    #[error("the block has \\n written out in place of line breaks")]
    EscapedNewlines,
    #[error("the bytes are not an X.509 certificate; some may be missing or changed")]
    NotACertificate,
}

/// A certificate as found, before any is skipped.
struct Entry {
    certificate: Certificate,
    /// Why the trust settings of a `TRUSTED CERTIFICATE` block exclude it, if they do.
    distrust: Option<SkipReason>,
}
