//! Certificates in, bytes out: reading, truststores, issuing and rotation.
//!
//! [`read`] never drops a certificate silently. A [`Bundle`]'s encodings are deterministic: the same certificates and
//! settings always give the same bytes.
//!
//! ```
//! let pem = killick_pki::default_roots().pem();
//! let bundle: killick_pki::Bundle = killick_pki::read(pem.as_bytes())?.certificates.into_iter().collect();
//! assert_eq!(bundle.jks("changeit"), killick_pki::default_roots().jks("changeit"));
//! # Ok::<(), killick_pki::ReadError>(())
//! ```

mod anchor;
mod bundle;
pub mod ca_bundle;
mod capath;
mod certificate;
pub mod certify;
pub mod issue;
mod jks;
pub mod key;
pub mod openssh;
mod pkcs12;
mod read;
pub mod rotation;
mod salvage;

pub use bundle::{Bundle, DEFAULT_ROOTS_VERSION, default_roots};
pub use capath::is_capath_name;
pub use certificate::Certificate;
pub use pkcs12::Profile;
pub use read::{Cause, ReadError, Reading, SkipReason, Skipped, read};
pub use salvage::salvage;
use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
