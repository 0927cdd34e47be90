//! The flags that several commands take.

use std::path::{Path, PathBuf};

use anyhow::Context;
use killick_operator::settings::{DROP_IN_HEADING, DefaultCas, Options};

use crate::cluster::connection::Connection;
use crate::manifests;
use crate::output::ReportFormat;

// The flags of `run` and `render` that name files. They are here because the operator's crate reads no files.
#[derive(clap::Args)]
pub(crate) struct RootFlags {
    /// trust-manager's package of default CAs, as JSON [default: killick's default CAs]
    #[arg(long, env = "KILLICK_DEFAULT_PACKAGE_LOCATION", value_name = "FILE", help_heading = DROP_IN_HEADING)]
    default_package_location: Option<PathBuf>,
}

impl RootFlags {
    /// Puts the default roots into `options`. `default_cas` is the flag of that name, which each command declares.
    pub(crate) fn read(&self, default_cas: Option<&Path>, options: &mut Options) -> anyhow::Result<()> {
        if let Some(path) = default_cas {
            let roots = DefaultCas::read(&manifests::read_bytes(path)?);
            options.default_cas = Some(roots.with_context(|| format!("--default-cas {}", path.display()))?);
        }
        if let Some(path) = &self.default_package_location {
            let roots = DefaultCas::read_package(&manifests::read_text(path)?);
            options.default_package =
                Some(roots.with_context(|| format!("--default-package-location {}", path.display()))?);
        }
        Ok(())
    }
}

// The flags of `status` and `doctor`.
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
