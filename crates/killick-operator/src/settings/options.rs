//! The settings that plans depend on. Flags taken from other tools keep their names, and affect only those tools'
//! kinds.

use clap::ArgAction;
use killick_api::kinds::OwnerKind;

use super::annotated::AnnotatedOptions;
use super::default_cas::DefaultCas;
use super::error::SettingsError;

/// The heading of these flags in `--help`.
pub const DROP_IN_HEADING: &str = "Other tools' objects";
const TRUST_NAMESPACE: &str = "cert-manager";

/// What `killick run` and `killick render` must agree on.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Options {
    /// What the source `defaultCAs` yields. `None` is Mozilla's roots as built in.
    #[arg(skip)]
    pub default_cas: Option<DefaultCas>,
    /// What a Bundle's `useDefaultCAs` yields. `None` is the same as `defaultCAs`.
    #[arg(skip)]
    pub default_package: Option<DefaultCas>,
    #[command(flatten)]
    pub(crate) bundles: BundleOptions,
    #[command(flatten)]
    pub(crate) labels: LabelOptions,
    /// Let a clustersecret.io ClusterSecret overwrite a same-named Secret that nothing else owns
    #[arg(long, env = "KILLICK_REPLACE_EXISTING", value_name = "BOOL", help_heading = DROP_IN_HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) replace_existing: bool,
    #[command(flatten)]
    pub(crate) annotated: AnnotatedOptions,
}

/// Those of trust-manager's flags that a ClusterBundle can say for itself, so `killick migrate` takes them too.
#[derive(clap::Args, Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BundleOptions {
    /// The namespace of a trust-manager Bundle's sources
    #[arg(long, env = "KILLICK_TRUST_NAMESPACE", value_name = "NAME", help_heading = DROP_IN_HEADING)]
    #[arg(default_value = TRUST_NAMESPACE, value_parser = namespace_name)]
    pub(crate) trust_namespace: String,
    /// Leave expired certificates out of Bundles
    #[arg(long, env = "KILLICK_FILTER_EXPIRED_CERTIFICATES", value_name = "BOOL", help_heading = DROP_IN_HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) filter_expired_certificates: bool,
    /// Leave certificates that are no CA out of Bundles
    #[arg(long, env = "KILLICK_FILTER_NON_CA_CERTS", value_name = "BOOL", help_heading = DROP_IN_HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) filter_non_ca_certs: bool,
    /// Deliver Bundles only to these namespaces [default: all]
    #[arg(long, env = "KILLICK_TARGET_NAMESPACES", value_name = "NAMES", help_heading = DROP_IN_HEADING)]
    #[arg(value_delimiter = ',')]
    target_namespaces: Vec<String>,
}

/// ClusterSecret's `BLOCKED_LABELS`, which `killick migrate` takes too.
#[derive(clap::Args, Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelOptions {
    /// The starts of the labels that a clustersecret.io ClusterSecret does not pass on [default: app.kubernetes.io]
    #[arg(long, env = "KILLICK_BLOCKED_LABELS", value_name = "PREFIXES", help_heading = DROP_IN_HEADING)]
    #[arg(value_delimiter = ',')]
    blocked_labels: Vec<String>,
}

impl LabelOptions {
    pub(crate) fn blocks(&self, key: &str) -> bool {
        let mut prefixes =
            self.blocked_labels.iter().map(|prefix| prefix.trim()).filter(|it| !it.is_empty()).peekable();
        if prefixes.peek().is_none() {
            key.starts_with("app.kubernetes.io")
        } else {
            prefixes.any(|it| key.starts_with(it))
        }
    }
}

impl Options {
    /// The default roots of a kind of bundle. `None` is Mozilla's as built in.
    pub(crate) fn roots(&self, kind: OwnerKind) -> Option<&DefaultCas> {
        self.default_package.as_ref().filter(|_| !kind.is_native()).or(self.default_cas.as_ref())
    }

    pub(super) fn roots_version(&self, kind: OwnerKind) -> String {
        self.roots(kind).map_or(killick_pki::DEFAULT_ROOTS_VERSION, |roots| &roots.version).to_owned()
    }
}

impl Default for BundleOptions {
    fn default() -> Self {
        Self {
            trust_namespace: TRUST_NAMESPACE.into(),
            filter_expired_certificates: false,
            filter_non_ca_certs: false,
            target_namespaces: Vec::new(),
        }
    }
}

impl BundleOptions {
    /// A value of `--target-namespaces` that is written like a glob, and is none.
    pub(crate) fn starred_namespace(&self) -> Option<&String> {
        self.target_namespaces.iter().find(|name| name.contains('*'))
    }

    /// The only namespaces that may get a Bundle. `None` is all of them.
    pub(crate) fn target_namespaces(&self) -> Option<Vec<String>> {
        let given: Vec<_> = self.target_namespaces.iter().filter(|name| !name.is_empty()).collect();
        // trust-manager compares whole names, so one with a `*` matches nothing. As a glob it would match many.
        (!given.is_empty()).then(|| given.into_iter().filter(|name| !name.contains('*')).cloned().collect())
    }
}

pub(super) fn namespace_name(text: &str) -> Result<String, SettingsError> {
    let wrong = || SettingsError("expected the name of a namespace".to_owned());
    killick_api::syntax::is_dns_label(text).then(|| text.to_owned()).ok_or_else(wrong)
}
