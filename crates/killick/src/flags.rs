//! The flags that several commands take. Other tools' flags keep their own names.

use std::path::{Path, PathBuf};

use anyhow::Context;
use killick_operator::settings::{DefaultCas, Options, Tool};

use crate::cluster::connection::Connection;
use crate::manifests;
use crate::output::ReportFormat;

// Those that a ClusterBundle can say for itself, so `migrate` takes them too.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Other tools' objects")]
pub(crate) struct BundleFlags {
    /// The namespace of a trust-manager Bundle's sources
    #[arg(long, env = "KILLICK_TRUST_NAMESPACE", value_name = "NAME", default_value = "cert-manager")]
    trust_namespace: String,
    /// Leave expired certificates out of Bundles
    #[arg(long, env = "KILLICK_FILTER_EXPIRED_CERTIFICATES", value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    filter_expired_certificates: Option<bool>,
    /// Leave certificates that are no CA out of Bundles
    #[arg(long, env = "KILLICK_FILTER_NON_CA_CERTS", value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    filter_non_ca_certs: Option<bool>,
    /// Deliver Bundles only to these namespaces [default: all]
    #[arg(long, env = "KILLICK_TARGET_NAMESPACES", value_name = "NAMES", value_delimiter = ',')]
    target_namespaces: Vec<String>,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Other tools' objects")]
pub(crate) struct CompatFlags {
    #[command(flatten)]
    bundles: BundleFlags,
    /// trust-manager's package of default CAs, as JSON [default: killick's default CAs]
    #[arg(long, env = "KILLICK_DEFAULT_PACKAGE_LOCATION", value_name = "FILE")]
    default_package_location: Option<PathBuf>,
    /// Let a clustersecret.io ClusterSecret overwrite a same-named Secret that nothing else owns
    #[arg(long, env = "KILLICK_REPLACE_EXISTING", value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    replace_existing: Option<bool>,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Other tools' objects")]
pub(crate) struct RunFlags {
    /// Serve the objects of any of trust-manager, secretgen, cluster-secret in place
    #[arg(long, env = "KILLICK_COMPAT", value_name = "TOOLS", value_delimiter = ',')]
    compat: Vec<String>,
    #[command(flatten)]
    flags: CompatFlags,
}

impl BundleFlags {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.trust_namespace.clone_from(&self.trust_namespace);
        options.filter_expired_certificates = self.filter_expired_certificates == Some(true);
        options.filter_non_ca_certs = self.filter_non_ca_certs == Some(true);
        options.target_namespaces = self.target_namespaces.iter().filter(|name| !name.is_empty()).cloned().collect();
        options
    }
}

impl CompatFlags {
    /// For every tool: a command that writes nothing needs no permission to read their objects.
    pub(crate) fn options(&self) -> anyhow::Result<Options> {
        let mut options = self.bundles.options();
        options.tools = Tool::ALL.to_vec();
        options.replace_existing = self.replace_existing == Some(true);
        if let Some(path) = &self.default_package_location {
            let read = options.read_default_package(&manifests::read_text(path)?);
            read.with_context(|| format!("--default-package-location {}", path.display()))?;
        }
        Ok(options)
    }
}

impl RunFlags {
    pub(crate) fn options(&self) -> anyhow::Result<Options> {
        let mut options = self.flags.options()?;
        let names = self.compat.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        options.tools = names.map(str::parse).collect::<Result<_, _>>().context("--compat")?;
        Ok(options)
    }
}

pub(crate) fn default_cas(path: &Path) -> anyhow::Result<DefaultCas> {
    DefaultCas::read(&manifests::read_bytes(path)?).with_context(|| format!("--default-cas {}", path.display()))
}

// Of the commands that report on a cluster.
#[derive(clap::Args)]
pub(crate) struct ReportFlags {
    /// Look in all namespaces, which is the default unless -n is given
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub(crate) output: ReportFormat,
}

impl ReportFlags {
    /// The one namespace to look in, if any.
    pub(crate) fn namespace<'a>(&self, connection: &'a Connection) -> Option<&'a str> {
        connection.namespace.as_deref().filter(|_| !self.all_namespaces)
    }
}
