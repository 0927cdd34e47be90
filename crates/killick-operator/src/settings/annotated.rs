//! The flags for the annotations of reflector and replicator. Those that the tools have too keep their names.

use clap::{ArgAction, Args};
use killick_api::dialect::Dialect;
use killick_api::glob_matches;
use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_dns_label;
use serde::{Deserialize, Serialize};

use super::error::{SettingsError, refuse};
use crate::model::reach::{NameList, Pattern};

const HEADING: &str = "The annotations of reflector and replicator";
const NOT_COPIED: &str = "killick copies only Secrets and ConfigMaps";

/// What `killick run`, `render`, `diff` and `migrate` take for those annotations.
#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AnnotatedOptions {
    /// The namespaces whose sources may push, which may use *. Empty: none. The drop-ins do not start without it
    #[arg(long, env = "KILLICK_PUSH_FROM", value_name = "NAMES", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_parser = glob)]
    pub(crate) push_from: Option<Vec<String>>,
    /// For reflector: ignore the sources and pull targets in these namespaces, which may use * and ?
    #[arg(long, env = "ES_Reflector__Watcher__ExcludedNamespaces", value_name = "NAMES", help_heading = HEADING)]
    #[arg(value_delimiter = ',')]
    pub(crate) excluded_namespaces: Vec<String>,
    /// For replicator: push into no namespace in whose name one of these regular expressions is found
    #[arg(long, env = "KILLICK_EXCLUDE_NAMESPACES", value_name = "PATTERNS", help_heading = HEADING)]
    #[arg(value_delimiter = ',')]
    pub(crate) exclude_namespaces: Vec<String>,
    /// For replicator: a pull needs no consent. The chart's policy then asks that its author may get the source
    #[arg(long, env = "KILLICK_ALLOW_ALL", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) allow_all: bool,
    /// For replicator: serve Secrets
    #[arg(long, env = "KILLICK_REPLICATE_SECRETS", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t = true)]
    replicate_secrets: bool,
    /// For replicator: serve ConfigMaps
    #[arg(long, env = "KILLICK_REPLICATE_CONFIGMAPS", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t = true)]
    replicate_configmaps: bool,
    #[command(flatten)]
    #[serde(skip)]
    idle: Idle,
}

/// replicator's flags that change nothing, since killick repairs every copy at once, and those that it refuses.
#[derive(Args, Clone, Debug, Default)]
struct Idle {
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sync_by_content: Option<bool>,
    #[arg(long, hide = true)]
    resync_period: Option<killick_api::Duration>,
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "true", value_parser = refuse(NOT_COPIED))]
    replicate_roles: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "true", value_parser = refuse(NOT_COPIED))]
    replicate_role_bindings: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "true", value_parser = refuse(NOT_COPIED))]
    replicate_service_accounts: Option<String>,
}

impl Default for AnnotatedOptions {
    fn default() -> Self {
        let (push_from, excluded_namespaces, exclude_namespaces, allow_all, idle) = Default::default();
        Self {
            push_from,
            excluded_namespaces,
            exclude_namespaces,
            allow_all,
            replicate_secrets: true,
            replicate_configmaps: true,
            idle,
        }
    }
}

impl AnnotatedOptions {
    /// False for a kind that replicator's flags switch off.
    pub(crate) fn serves(&self, kind: OwnerKind) -> bool {
        match kind {
            OwnerKind::ReplicatedSecret => self.replicate_secrets,
            OwnerKind::ReplicatedConfigMap => self.replicate_configmaps,
            _ => true,
        }
    }

    /// Without the flag, which only the operator insists on, any namespace may.
    pub(crate) fn may_push(&self, namespace: &str) -> bool {
        self.push_from.as_ref().is_none_or(|globs| globs.iter().any(|glob| glob_matches(glob, namespace)))
    }

    /// The regular expressions for the namespaces that the tool's own flag leaves out.
    pub(crate) fn exclusions(&self, dialect: Dialect) -> Vec<String> {
        let regex =
            |glob: &str| format!("^{}$", regex::escape(&glob.to_lowercase()).replace(r"\*", ".*").replace(r"\?", "."));
        match dialect {
            Dialect::Reflector => {
                self.excluded_namespaces.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).map(regex).collect()
            }
            Dialect::Replicator => self.exclude_namespaces.iter().filter(|it| !it.is_empty()).cloned().collect(),
        }
    }

    pub(crate) fn excluded(&self, dialect: Dialect) -> Result<NameList, String> {
        let flag = if dialect == Dialect::Reflector { "--excluded-namespaces" } else { "--exclude-namespaces" };
        let patterns = self.exclusions(dialect);
        let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
        NameList::of_patterns(&patterns, Pattern::found).map_err(|why| format!("{flag}: {why}"))
    }
}

fn glob(text: &str) -> Result<String, SettingsError> {
    let (text, wrong) = (text.trim(), || SettingsError("expected the name of a namespace, which may use *".to_owned()));
    (text.is_empty() || is_dns_label(&text.replace('*', "x"))).then(|| text.to_owned()).ok_or_else(wrong)
}
