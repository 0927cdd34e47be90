//! The operator's settings: the flags of `killick run`. The binary has those for the connection, logs and files.

mod annotated;
mod default_cas;
mod error;
mod options;
pub(crate) mod published;
pub(crate) mod reloader;
pub(crate) mod selector;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::str::FromStr;

use killick_api::RemovalLimit;
use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_dns_label;

pub use self::annotated::AnnotatedOptions;
pub use self::default_cas::DefaultCas;
pub use self::error::SettingsError;
pub use self::options::{BundleOptions, DROP_IN_HEADING, LabelOptions, Options};
use self::published::Published;
pub use self::reloader::ReloaderOptions;
use crate::model::location::Extent;

/// The names in `--controllers` and `--compat` of the controllers that serve no kind of owner. They need rights on
/// built-in resources, so none runs unless it is named.
const RESTART: &str = "restart";
const SERVICE_ACCOUNT: &str = "service-account";
const RELOADER: &str = "reloader";

/// The operator's flags.
#[derive(clap::Args, Clone, Debug)]
pub struct Settings {
    #[arg(long, env = "KILLICK_CONTROLLERS", value_delimiter = ',', value_name = "NAMES")]
    #[arg(help = format!("Any of {} [default: all but the last two]", flag_values(true).join(", ")))]
    controllers: Option<Vec<String>>,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, env = "KILLICK_LISTEN", default_value = "0.0.0.0:8080", value_name = "ADDRESS")]
    pub(crate) listen: SocketAddr,
    /// Serve only objects labelled killick.dev/instance=NAME [default: only those without the label]
    #[arg(long, env = "KILLICK_INSTANCE", value_name = "NAME")]
    instance: Option<String>,
    /// Serve SecretTemplates, GeneratedSecrets, SyncedSecrets and SyncedConfigMaps in these namespaces only, with no cluster-wide right
    #[arg(long, env = "KILLICK_NAMESPACES", value_delimiter = ',', value_name = "NAMES", value_parser = trimmed)]
    pub(crate) namespaces: Vec<String>,
    /// With --namespaces: RECEIVER accepts SyncedSecrets from SENDER, or with SENDER/secret/NAME or SENDER/configmap/NAME only that copy. May be repeated
    #[arg(long, env = "KILLICK_ACCEPT_FROM", value_delimiter = ',', value_name = "RECEIVER=SENDER")]
    accept_from: Vec<Consent>,
    /// How many copies are written at once. A large one counts as up to three
    #[arg(long, env = "KILLICK_CONCURRENCY", default_value = "16", value_name = "N")]
    pub(crate) concurrency: NonZeroU16,
    /// How long copies with no ownerReference stay whose owner was deleted while killick was down
    #[arg(long, env = "KILLICK_ORPHAN_GRACE", default_value = "1h", value_name = "DURATION")]
    pub(crate) orphan_grace: killick_api::Duration,
    /// How many copies of an object may be removed within ten minutes, unless it says so itself: a count, or a share such
    /// as 10% [default: 10 or 10%, whichever is more]
    #[arg(long, env = "KILLICK_REMOVAL_LIMIT", value_name = "LIMIT")]
    pub(crate) removal_limit: Option<RemovalLimit>,
    /// How many rollouts one cause may have under way, failed ones included
    #[arg(long, env = "KILLICK_RESTART_CONCURRENCY", default_value = "5", value_name = "N")]
    pub(crate) restart_concurrency: NonZeroU16,
    #[arg(long, env = "KILLICK_COMPAT", value_delimiter = ',', value_name = "TOOLS", help_heading = DROP_IN_HEADING)]
    #[arg(help = format!("Serve the objects of any of {} in place", flag_values(false).join(", ")))]
    compat: Vec<String>,
    /// What plans depend on.
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    reloader: ReloaderOptions,
}

/// A namespace's consent to SyncedSecrets from others, written `RECEIVER=SENDER`. The sender is an entry of the annotation.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Consent {
    receiver: String,
    sender: String,
}

impl Settings {
    pub(crate) fn instance(&self) -> Option<&str> {
        self.instance.as_deref().filter(|name| !name.is_empty())
    }

    /// What the watches cover: each namespace of `--namespaces`, or else the whole cluster.
    pub(crate) fn extents(&self) -> Vec<Extent> {
        let namespaces: BTreeSet<_> =
            self.namespaces.iter().map(|name| Extent::Namespace(name.as_str().into())).collect();
        if namespaces.is_empty() { vec![Extent::Everywhere] } else { namespaces.into_iter().collect() }
    }

    /// The senders that `--accept-from` allows for this namespace, in the syntax of the annotation that it replaces.
    pub(crate) fn senders_to(&self, namespace: &str) -> String {
        let consents =
            self.accept_from.iter().filter(|consent| killick_api::glob_matches(&consent.receiver, namespace));
        consents.map(|consent| consent.sender.as_str()).collect::<Vec<_>>().join(",")
    }

    /// Whether it serves the annotation `killick.dev/restart-on`.
    pub(crate) fn restarts(&self) -> bool {
        has(self.controllers.as_deref().unwrap_or_default(), RESTART)
    }

    /// Whether it puts pull secrets on ServiceAccounts.
    pub(crate) fn serves_accounts(&self) -> bool {
        has(self.controllers.as_deref().unwrap_or_default(), SERVICE_ACCOUNT)
    }

    /// `None` unless it serves Reloader's annotations.
    pub(crate) fn reloader(&self) -> Option<&ReloaderOptions> {
        has_reloader(&self.compat).then_some(&self.reloader)
    }

    /// The kinds of annotated source that it serves.
    pub(crate) fn annotated_kinds(&self) -> Vec<OwnerKind> {
        let is_on = |kind: &OwnerKind| has(&self.compat, kind.flag_value()) && self.options.annotated.serves(*kind);
        OwnerKind::all().filter(|kind| kind.dialect().is_some()).filter(is_on).collect()
    }

    pub(crate) fn published(&self) -> Published {
        Published {
            restart: self.restarts(),
            restart_concurrency: self.restart_concurrency.get(),
            service_account: self.serves_accounts(),
            reloader: self.reloader().cloned(),
            namespaces: self.namespaces.iter().map(|name| (name.clone(), self.senders_to(name))).collect(),
            concurrency: self.concurrency.get(),
            orphan_grace: self.orphan_grace.to_string(),
            removal_limit: self.removal_limit,
            default_cas: self.options.roots_version(OwnerKind::ClusterBundle),
            default_package: self.options.roots_version(OwnerKind::TrustManagerBundle),
            replace_existing: self.options.replace_existing,
            bundles: self.options.bundles.clone(),
            labels: self.options.labels.clone(),
            annotated: (!self.annotated_kinds().is_empty()).then(|| self.options.annotated.clone()),
        }
    }

    /// The kinds to serve, in the table's order. An error if any of the flags cannot be used.
    pub fn kinds(&self) -> Result<Vec<OwnerKind>, SettingsError> {
        let can_run = |kind: &OwnerKind| self.namespaces.is_empty() || kind.row().needs_only_roles;
        let mut kinds = match &self.controllers {
            Some(names) => named("--controllers", names, true)?,
            None => OwnerKind::native().filter(can_run).collect(),
        };
        kinds.extend(drop_ins(&self.compat)?.into_iter().filter(|kind| self.options.annotated.serves(*kind)));
        if let Some(kind) = kinds.iter().find(|kind| !can_run(kind)) {
            let what = if kind.is_native() { "the controller" } else { "--compat" };
            return Err(SettingsError(format!("{what} {} cannot run with --namespaces", kind.flag_value())));
        }
        self.check_names()
            .and(self.check_workloads(&kinds))
            .and(self.check_annotated())
            .map(|()| kinds)
            .map_err(SettingsError)
    }

    fn check_annotated(&self) -> Result<(), String> {
        for dialect in self.annotated_kinds().into_iter().filter_map(OwnerKind::dialect) {
            self.options.annotated.excluded(dialect)?;
            if self.options.annotated.push_from.is_none() {
                return Err(format!(
                    "--compat {} needs --push-from: the namespaces whose sources may write to every other. killick doctor \
                     prints those that push today",
                    dialect.tool()
                ));
            }
        }
        Ok(())
    }

    fn check_workloads(&self, kinds: &[OwnerKind]) -> Result<(), String> {
        Err(match self.reloader() {
            _ if self.serves_accounts() && !kinds.contains(&OwnerKind::ClusterSecret) => {
                format!("the controller {SERVICE_ACCOUNT} needs the controller cluster-secret")
            }
            Some(reloader) if reloader.kinds().next().is_none() => {
                "--resources-to-ignore takes configmaps or secrets, not both".to_owned()
            }
            Some(reloader) if reloader.namespace_labels().is_some() && !self.namespaces.is_empty() => {
                "--namespace-selector cannot go with --namespaces, under which no Namespace can be read".to_owned()
            }
            _ => return Ok(()),
        })
    }

    fn check_names(&self) -> Result<(), String> {
        // The instance must be a DNS label, since it is a label value and part of the Lease's name. A blank namespace
        // is refused and not dropped: dropping it could empty the list, which means the whole cluster.
        let namespaces = self.namespaces.iter().map(|name| ("--namespaces", name.as_str()));
        let mut names = self.instance().map(|name| ("--instance", name)).into_iter().chain(namespaces);
        if let Some((flag, name)) = names.find(|(_, name)| !is_dns_label(name)) {
            return Err(format!("{flag} takes up to 63 lower-case letters, digits and inner dashes, not {name:?}"));
        }
        let is_idle =
            |consent: &&Consent| !self.namespaces.iter().any(|name| killick_api::glob_matches(&consent.receiver, name));
        match self.accept_from.iter().find(is_idle) {
            None => Ok(()),
            Some(_) if self.namespaces.is_empty() => Err(format!(
                "--accept-from needs --namespaces. Otherwise a namespace consents with the annotation {}",
                killick_api::annotations::ACCEPT_FROM
            )),
            Some(consent) => {
                Err(format!("--accept-from names {:?}, which is not among --namespaces", consent.receiver))
            }
        }
    }
}

/// The kinds that the values of `--compat` name.
pub fn drop_ins(tools: &[String]) -> Result<Vec<OwnerKind>, SettingsError> {
    named("--compat", tools, false)
}

/// Whether the values of `--compat` name Reloader, which has no kind.
pub fn has_reloader(tools: &[String]) -> bool {
    has(tools, RELOADER)
}

/// The kinds that a flag's values name: killick's own if `native`, and otherwise other tools'.
fn named(flag: &str, names: &[String], native: bool) -> Result<Vec<OwnerKind>, SettingsError> {
    let known = flag_values(native);
    match names.iter().find(|name| !name.trim().is_empty() && !known.iter().any(|it| means(name, it))) {
        Some(name) => Err(SettingsError(format!("{flag}: {:?} is not one of {}", name.trim(), known.join(", ")))),
        None => {
            Ok(OwnerKind::all().filter(|kind| kind.is_native() == native && has(names, kind.flag_value())).collect())
        }
    }
}

fn has(names: &[String], value: &str) -> bool {
    names.iter().any(|name| means(name, value))
}

/// Case and dashes are ignored, so the kind `ClusterBundle` and the chart's `clusterBundle` both mean `cluster-bundle`.
fn means(name: &str, value: &str) -> bool {
    name.trim().replace('-', "").eq_ignore_ascii_case(&value.replace('-', ""))
}

fn flag_values(native: bool) -> Vec<&'static str> {
    let mut names: Vec<_> =
        OwnerKind::all().filter(|kind| kind.is_native() == native).map(OwnerKind::flag_value).collect();
    names.dedup();
    names.extend(if native { &[RESTART, SERVICE_ACCOUNT][..] } else { &[RELOADER] });
    names
}

fn trimmed(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().to_owned())
}

impl FromStr for Consent {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let sides = text.split_once('=').map(|(receiver, sender)| [receiver.trim(), sender.trim()]);
        match sides.filter(|[receiver, sender]| {
            is_dns_label(&receiver.replace('*', "x")) && killick_api::Consent::is_entry(sender)
        }) {
            Some([receiver, sender]) => Ok(Self { receiver: receiver.to_owned(), sender: sender.to_owned() }),
            None => Err(SettingsError(
                "expected RECEIVER=SENDER, RECEIVER=SENDER/secret/NAME or RECEIVER=SENDER/configmap/NAME, in which each part may use *".to_owned(),
            )),
        }
    }
}
