//! The Kubernetes releases that the control plane can run, and the flags that differ between them.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A release of Kubernetes, such as `1.34.3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub(crate) minor: u32,
    patch: u32,
}

impl Version {
    /// The oldest release that killick supports.
    pub const OLDEST: Self = Self { minor: 30, patch: 3 };
    /// The newest release that killick is tested on, and the default.
    pub const NEWEST: Self = Self { minor: 34, patch: 3 };

    /// The API server's flags that switch ClusterTrustBundle on or off.
    pub(crate) fn trust_bundle_flags(self, on: bool) -> [String; 2] {
        let api = match self.minor {
            ..=32 => "v1alpha1",
            33..=36 => "v1beta1",
            _ => "v1/clustertrustbundles",
        };
        [
            format!("--feature-gates=ClusterTrustBundle={on},ClusterTrustBundleProjection={on}"),
            format!("--runtime-config=certificates.k8s.io/{api}={on}"),
        ]
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}", self.minor, self.patch)
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (minor, patch) = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?.split_once('.')?;
            Some(Self { minor: minor.parse().ok()?, patch: patch.parse().ok()? })
        };
        parse().filter(|version| version.minor >= Self::OLDEST.minor).ok_or_else(|| Error::Version(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_full_supported_versions_parse() {
        assert_eq!("v1.34.3".parse::<Version>().unwrap(), Version::NEWEST);
        assert_eq!("1.32.10".parse::<Version>().unwrap().to_string(), "1.32.10");
        for text in ["", "1.34", "1.29.0", "2.34.3", "1.34.3/../x"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
