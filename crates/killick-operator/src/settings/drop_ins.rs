//! Which tools killick stands in for, and the flags of theirs that users rely on.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use super::default_cas::DefaultCas;
use super::error::SettingsError;

/// A tool whose objects killick can serve in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// trust-manager's Bundle.
    TrustManager,
    /// secretgen-controller's SecretTemplate.
    Secretgen,
    /// The ClusterSecret of clustersecret.io.
    ClusterSecret,
}

impl Tool {
    /// All of them.
    pub const ALL: &[Self] = &[Self::TrustManager, Self::Secretgen, Self::ClusterSecret];

    /// The tool whose kind `object` is.
    pub fn of(object: &Value) -> Option<Self> {
        let is = |tool: &Self| object["apiVersion"] == tool.kind().api_version && object["kind"] == tool.kind().kind;
        Self::ALL.iter().copied().find(is)
    }

    /// Its name in `--compat`.
    pub fn name(self) -> &'static str {
        match self {
            Self::TrustManager => "trust-manager",
            Self::Secretgen => "secretgen",
            Self::ClusterSecret => "cluster-secret",
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Tool {
    type Err = SettingsError;

    fn from_str(name: &str) -> Result<Self, SettingsError> {
        let known = || Self::ALL.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
        Self::ALL
            .iter()
            .copied()
            .find(|tool| tool.name() == name)
            .ok_or_else(|| SettingsError(format!("{name:?} is not one of {}", known())))
    }
}

/// Which other tools' objects are served, and those tools' flags, which apply to their objects alone.
#[derive(Clone, Debug)]
pub struct Options {
    /// The tools that killick stands in for.
    pub tools: Vec<Tool>,
    /// Where a Bundle's sources are.
    pub trust_namespace: String,
    /// Leave expired certificates out of Bundles.
    pub filter_expired_certificates: bool,
    /// Leave certificates that are no CA out of Bundles.
    pub filter_non_ca_certs: bool,
    /// Deliver Bundles only to these namespaces. Empty is all.
    pub target_namespaces: Vec<String>,
    /// What `useDefaultCAs` means in place of killick's own default roots.
    pub default_package: Option<DefaultCas>,
    /// Let a ClusterSecret overwrite a same-named Secret that nothing else owns.
    pub replace_existing: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tools: Vec::new(),
            trust_namespace: "cert-manager".into(),
            filter_expired_certificates: false,
            filter_non_ca_certs: false,
            target_namespaces: Vec::new(),
            default_package: None,
            replace_existing: false,
        }
    }
}

impl Options {
    /// Sets [`Self::default_package`] from the content of trust-manager's package file.
    pub fn read_default_package(&mut self, json: &str) -> Result<(), SettingsError> {
        #[derive(Deserialize)]
        struct Package {
            name: String,
            version: String,
            bundle: String,
        }
        let Package { name, version, bundle } = serde_json::from_str(json).map_err(|error| {
            SettingsError(format!("expected JSON with name, version and bundle (line {})", error.line()))
        })?;
        let mut roots =
            DefaultCas::read(bundle.as_bytes()).map_err(|error| SettingsError(format!("bundle: {error}")))?;
        // As trust-manager names it, so that a Bundle's status stays the same.
        roots.version = format!("{name}-{version}-{:.16}", killick_pki::sha256_hex(bundle.as_bytes()));
        self.default_package = Some(roots);
        Ok(())
    }
}
