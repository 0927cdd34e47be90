//! How an operator is set up.

mod default_cas;
mod drop_ins;
mod error;

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::str::FromStr;
use std::time::Duration;

pub use self::default_cas::DefaultCas;
pub use self::drop_ins::{Options, Tool};
pub use self::error::SettingsError;

/// Start from [`Settings::default`], which has the defaults of `killick run`.
#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` is every controller that can run.
    pub controllers: Option<Vec<ControllerName>>,
    /// Where `/healthz`, `/readyz` and `/metrics` are served.
    pub listen: SocketAddr,
    /// Serves only objects with this instance label, or with `None` only those without one.
    pub instance: Option<String>,
    /// Works in these namespaces alone, with no cluster-wide right. Empty is the whole cluster.
    pub namespaces: Vec<String>,
    /// Stands in for the namespaces' annotation where they cannot be read.
    pub accept_from: Vec<Consent>,
    /// How many copies are written at once.
    pub concurrency: NonZeroU16,
    /// How long a copy stays whose SyncedSecret was not seen to go.
    pub orphan_grace: Duration,
    /// What the source `defaultCAs` yields. `None` is Mozilla's roots as built in.
    pub default_cas: Option<DefaultCas>,
    /// Which other tools' objects are served, and how.
    pub compat: Options,
}

/// One of killick's own controllers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControllerName {
    /// Serves ClusterBundle.
    ClusterBundle,
    /// Serves ClusterSecret.
    ClusterSecret,
    /// Serves SyncedSecret.
    SyncedSecret,
    /// Serves SecretTemplate.
    SecretTemplate,
    /// Serves WebhookCertificate.
    WebhookCertificate,
}

/// A namespace's consent to SyncedSecrets from others, written `RECEIVER=SENDER`. Each side may use `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consent {
    receiver: String,
    sender: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            controllers: None,
            listen: (Ipv4Addr::UNSPECIFIED, 8080).into(),
            instance: None,
            namespaces: Vec::new(),
            accept_from: Vec::new(),
            concurrency: const { NonZeroU16::new(16).expect("not zero") },
            orphan_grace: Duration::from_secs(3600),
            default_cas: None,
            compat: Options::default(),
        }
    }
}

impl Settings {
    pub(crate) fn runs(&self, controller: ControllerName) -> bool {
        let can_run = self.namespaces.is_empty() || controller.needs_only_roles();
        self.controllers.as_ref().map_or(can_run, |chosen| chosen.contains(&controller))
    }

    /// The namespaces to watch. An empty name is the whole cluster.
    pub(crate) fn scopes(&self) -> Vec<String> {
        let mut scopes = if self.namespaces.is_empty() { vec![String::new()] } else { self.namespaces.clone() };
        scopes.sort();
        scopes.dedup();
        scopes
    }

    /// What the namespace's annotation would say.
    pub(crate) fn senders_to(&self, namespace: &str) -> String {
        let consents =
            self.accept_from.iter().filter(|consent| killick_api::glob_matches(&consent.receiver, namespace));
        consents.map(|consent| consent.sender.as_str()).collect::<Vec<_>>().join(",")
    }

    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        let refuse = |message: String| Err(SettingsError(message));
        // The instance is a label's value, and part of the Lease's name.
        for (flag, name) in self
            .instance
            .iter()
            .map(|name| ("--instance", name))
            .chain(self.namespaces.iter().map(|name| ("--namespaces", name)))
        {
            if !is_dns_label(name) {
                return refuse(format!(
                    "{flag} takes up to 63 lower-case letters, digits and inner dashes, not {name:?}"
                ));
            }
        }
        if self.namespaces.is_empty() {
            return match self.accept_from.first() {
                None => Ok(()),
                Some(_) => refuse(format!(
                    "--accept-from needs --namespaces. Otherwise a namespace consents with the annotation {}",
                    killick_api::annotations::ACCEPT_FROM
                )),
            };
        }
        if let Some(controller) = self.controllers.iter().flatten().find(|controller| !controller.needs_only_roles()) {
            return refuse(format!("the controller {} cannot run with --namespaces", controller.as_str()));
        }
        if let Some(tool) = self.compat.tools.iter().find(|tool| **tool != Tool::Secretgen) {
            return refuse(format!("--compat {tool} cannot run with --namespaces"));
        }
        let is_idle =
            |consent: &&Consent| !self.namespaces.iter().any(|name| killick_api::glob_matches(&consent.receiver, name));
        match self.accept_from.iter().find(is_idle) {
            Some(consent) => {
                refuse(format!("--accept-from names {:?}, which is not among --namespaces", consent.receiver))
            }
            None => Ok(()),
        }
    }
}

fn is_dns_label(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&name.len()) && name.bytes().all(allowed) && name.trim_matches('-') == name
}

impl ControllerName {
    pub(crate) const ALL: [Self; 5] =
        [Self::ClusterBundle, Self::ClusterSecret, Self::SyncedSecret, Self::SecretTemplate, Self::WebhookCertificate];

    fn as_str(self) -> &'static str {
        match self {
            Self::ClusterBundle => "cluster-bundle",
            Self::ClusterSecret => "cluster-secret",
            Self::SyncedSecret => "synced-secret",
            Self::SecretTemplate => "secret-template",
            Self::WebhookCertificate => "webhook-certificate",
        }
    }

    fn needs_only_roles(self) -> bool {
        matches!(self, Self::SyncedSecret | Self::SecretTemplate)
    }
}

/// Takes `cluster-bundle`, and also the kind's and the chart value's spellings.
impl FromStr for ControllerName {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let is_named = |name: &Self| name.as_str().replace('-', "").eq_ignore_ascii_case(&text.trim().replace('-', ""));
        Self::ALL
            .into_iter()
            .find(is_named)
            .ok_or_else(|| SettingsError(format!("{text:?} is not one of {}", Self::ALL.map(Self::as_str).join(", "))))
    }
}

impl FromStr for Consent {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let sides = text.split_once('=').map(|(receiver, sender)| [receiver.trim(), sender.trim()]);
        match sides.filter(|sides| sides.iter().all(|side| is_dns_label(&side.replace('*', "x")))) {
            Some([receiver, sender]) => Ok(Self { receiver: receiver.to_owned(), sender: sender.to_owned() }),
            None => Err(SettingsError("expected RECEIVER=SENDER, each a namespace's name that may use *".to_owned())),
        }
    }
}
