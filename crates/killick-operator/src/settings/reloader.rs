//! Reloader's flags, under their own names. They affect only the workloads that `--compat reloader` serves.

use clap::{ArgAction, Args, FromArgMatches};
use killick_api::selector::LabelSelector;
use serde::{Deserialize, Serialize};

use super::error::{SettingsError, refuse};
use super::options::namespace_name;
use super::selector::Selector;
use crate::model::object::DataKind;

const HEADING: &str = "Reloader's annotations";

/// What `killick run`, `diff` and `migrate` take of Reloader's flags.
#[derive(Args, Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReloaderOptions {
    /// Take a workload with no auto annotation to have it
    #[arg(long, env = "KILLICK_AUTO_RELOAD_ALL", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) auto_reload_all: bool,
    /// Reload when a source appears
    #[arg(long, env = "KILLICK_RELOAD_ON_CREATE", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) reload_on_create: bool,
    /// Reload when a source is deleted
    #[arg(long, env = "KILLICK_RELOAD_ON_DELETE", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) reload_on_delete: bool,
    /// Serve Argo Rollouts too
    #[arg(long = "is-Argo-Rollouts", env = "KILLICK_IS_ARGO_ROLLOUTS", value_name = "BOOL", help_heading = HEADING)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value_t, hide_default_value = true)]
    pub(crate) is_argo_rollouts: bool,
    /// How a reload marks the Pod template
    #[arg(long, env = "KILLICK_RELOAD_STRATEGY", value_name = "HOW", help_heading = HEADING)]
    #[arg(value_enum, default_value_t)]
    pub(crate) reload_strategy: Strategy,
    /// Reloader's --namespaces: only these. It voids the next two flags
    #[arg(long, env = "KILLICK_RELOADER_NAMESPACES", value_name = "NAMES", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_parser = namespace_name)]
    pub(crate) reloader_namespaces: Vec<String>,
    /// Leave these namespaces out
    #[arg(long, env = "KILLICK_NAMESPACES_TO_IGNORE", value_name = "NAMES", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_parser = namespace_name)]
    pub(crate) namespaces_to_ignore: Vec<String>,
    /// Only namespaces with these labels
    #[arg(long, env = "KILLICK_NAMESPACE_SELECTOR", value_name = "SELECTOR", help_heading = HEADING)]
    pub(crate) namespace_selector: Vec<Selector>,
    /// Only sources with these labels
    #[arg(long, env = "KILLICK_RESOURCE_LABEL_SELECTOR", value_name = "SELECTOR", help_heading = HEADING)]
    pub(crate) resource_label_selector: Vec<Selector>,
    /// Follow no source of this kind
    #[arg(long, env = "KILLICK_RESOURCES_TO_IGNORE", value_name = "KIND", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_enum, ignore_case = true)]
    pub(crate) resources_to_ignore: Vec<SourceKind>,
    /// It changes nothing, since killick starts no Job
    #[arg(long, env = "KILLICK_IGNORED_WORKLOAD_TYPES", value_name = "KINDS", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_parser = ["jobs", "cronjobs"])]
    pub(crate) ignored_workload_types: Vec<String>,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_AUTO_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "reloader.stakater.com/auto", value_parser = annotation_key)]
    pub(crate) auto_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_CONFIGMAP_AUTO_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "configmap.reloader.stakater.com/auto", value_parser = annotation_key)]
    pub(crate) configmap_auto_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_SECRET_AUTO_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "secret.reloader.stakater.com/auto", value_parser = annotation_key)]
    pub(crate) secret_auto_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_CONFIGMAP_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "configmap.reloader.stakater.com/reload", value_parser = annotation_key)]
    pub(crate) configmap_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_SECRET_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "secret.reloader.stakater.com/reload", value_parser = annotation_key)]
    pub(crate) secret_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_AUTO_SEARCH_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "reloader.stakater.com/search", value_parser = annotation_key)]
    pub(crate) auto_search_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_SEARCH_MATCH_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "reloader.stakater.com/match", value_parser = annotation_key)]
    pub(crate) search_match_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_IGNORE_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "reloader.stakater.com/ignore", value_parser = annotation_key)]
    pub(crate) ignore_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_PAUSE_DEPLOYMENT_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "deployment.reloader.stakater.com/pause-period", value_parser = annotation_key)]
    pub(crate) pause_deployment_annotation: String,
    /// Another name for this annotation
    #[arg(long, env = "KILLICK_PAUSE_DEPLOYMENT_TIME_ANNOTATION", value_name = "KEY", help_heading = HEADING)]
    #[arg(default_value = "deployment.reloader.stakater.com/paused-at", value_parser = annotation_key)]
    pub(crate) pause_deployment_time_annotation: String,
    #[command(flatten)]
    #[serde(skip)]
    refused: Refused,
}

/// The flags that the parser knows only so that it can say what to do without them.
#[derive(Args, Clone, Debug, Default)]
struct Refused {
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = refuse("killick finds the changes that it missed by itself, and restarts for no others"))]
    sync_after_restart: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = refuse("killick does not follow SecretProviderClasses. Have the driver sync a Secret"))]
    enable_csi_integration: Option<String>,
    #[arg(long, hide = true, value_parser = refuse("killick calls no webhook. Forward its Events or its log"))]
    webhook_url: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Strategy {
    #[default]
    EnvVars,
    Annotations,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SourceKind {
    Configmaps,
    Secrets,
}

impl Default for ReloaderOptions {
    /// The defaults of the flags, whatever the environment says.
    fn default() -> Self {
        let command = Self::augment_args(clap::Command::new("")).mut_args(|flag| flag.env(None));
        Self::from_arg_matches(&command.get_matches_from([""])).expect("every flag has a default")
    }
}

impl ReloaderOptions {
    /// Whether the lists of namespaces let this one in. [`Self::namespace_labels`] may still keep it out.
    pub(crate) fn lists(&self, namespace: &str) -> bool {
        let has = |names: &[String]| names.iter().any(|name| name == namespace);
        if self.reloader_namespaces.is_empty() {
            !has(&self.namespaces_to_ignore)
        } else {
            has(&self.reloader_namespaces)
        }
    }

    pub(crate) fn namespace_labels(&self) -> Option<LabelSelector> {
        Selector::all(&self.namespace_selector).filter(|_| self.reloader_namespaces.is_empty())
    }

    pub(crate) fn source_labels(&self) -> Option<LabelSelector> {
        Selector::all(&self.resource_label_selector)
    }

    /// The kinds of source that are followed.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = DataKind> {
        let all = [(SourceKind::Configmaps, DataKind::ConfigMap), (SourceKind::Secrets, DataKind::Secret)];
        all.into_iter().filter(|(name, _)| !self.resources_to_ignore.contains(name)).map(|(_, kind)| kind)
    }
}

fn annotation_key(text: &str) -> Result<String, SettingsError> {
    let wrong = || SettingsError("expected the key of an annotation".to_owned());
    killick_api::syntax::is_annotation_key(text).then(|| text.to_owned()).ok_or_else(wrong)
}
