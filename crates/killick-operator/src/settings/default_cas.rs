//! The roots that the source `defaultCAs` yields.

use killick_pki::{Bundle, Reading};
use serde::Deserialize;

use super::error::SettingsError;

/// A set of roots, and the name that status gives it.
#[derive(Clone, Debug)]
pub struct DefaultCas {
    pub(crate) reading: Reading,
    pub(crate) version: String,
    /// The operator has these roots, and this process does not.
    pub(crate) is_elsewhere: bool,
}

impl DefaultCas {
    /// Reads a file in any format that a bundle's source may have. The version is a prefix of the SHA-256 of its
    /// certificates.
    pub fn read(bytes: &[u8]) -> Result<Self, killick_pki::ReadError> {
        let reading = killick_pki::read(bytes)?;
        for skipped in &reading.skipped {
            tracing::warn!(subject = skipped.certificate.subject(), reason = %skipped.reason, "left a default CA out");
        }
        let certificates: Bundle = reading.certificates.iter().cloned().collect();
        let version = format!("sha256:{:.16}", killick_pki::sha256_hex(certificates.pem().as_bytes()));
        Ok(Self { reading, version, is_elsewhere: false })
    }

    /// Reads trust-manager's package file.
    pub fn read_package(json: &str) -> Result<Self, SettingsError> {
        #[derive(Deserialize)]
        struct Package {
            name: String,
            version: String,
            bundle: String,
        }
        let Package { name, version, bundle } = serde_json::from_str(json).map_err(|error| {
            SettingsError(format!("expected JSON with name, version and bundle (line {})", error.line()))
        })?;
        let roots = Self::read(bundle.as_bytes()).map_err(|error| SettingsError(format!("bundle: {error}")))?;
        // Build the version as trust-manager does, so that a Bundle's status does not change when killick takes over.
        let version = format!("{name}-{version}-{:.16}", killick_pki::sha256_hex(bundle.as_bytes()));
        Ok(Self { version, ..roots })
    }

    pub(crate) fn built_in() -> Self {
        let mut reading = Reading::default();
        reading.certificates.extend(killick_pki::default_roots().iter().cloned());
        Self { reading, version: killick_pki::DEFAULT_ROOTS_VERSION.to_owned(), is_elsewhere: false }
    }

    pub(super) fn elsewhere(version: &str) -> Self {
        Self { reading: Reading::default(), version: version.to_owned(), is_elsewhere: true }
    }
}
