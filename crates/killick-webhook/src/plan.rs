//! From a webhook's description to the objects that should exist.

use std::collections::BTreeSet;
use std::sync::Arc;

use killick_keeper::{Job, Kind, Target};
use serde_json::{Value, json};

use crate::configuration::Wanted;
use crate::{Level, Lifetimes};

pub(crate) type Leader = Arc<dyn Fn() -> bool + Send + Sync>;

/// A mistake in the description of a webhook.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// What was set through the methods of `Webhook`.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) namespace: String,
    pub(crate) service: String,
    pub(crate) port: u16,
    pub(crate) secret: String,
    pub(crate) level: Level,
    pub(crate) lifetimes: Lifetimes,
    pub(crate) adopt: bool,
    pub(crate) leader: Option<Leader>,
    pub(crate) configuration_name: String,
    /// The entries of registered handlers.
    pub(crate) handled: Vec<(Kind, Value)>,
    /// Whole configurations, from `mutating_configuration` and `validating_configuration`.
    pub(crate) given: Vec<(Kind, Value)>,
    /// CRDs and APIServices.
    pub(crate) others: BTreeSet<Target>,
}

impl Settings {
    pub(crate) fn new(namespace: &str, service: &str) -> Self {
        Self {
            namespace: namespace.into(),
            service: service.into(),
            port: 443,
            secret: format!("{service}-tls"),
            level: Level::default(),
            lifetimes: Lifetimes::default(),
            adopt: false,
            leader: None,
            configuration_name: format!("{service}.{namespace}"),
            handled: Vec::new(),
            given: Vec::new(),
            others: BTreeSet::new(),
        }
    }

    /// The configuration of one kind that holds the registered handlers.
    fn derived(&self, kind: Kind) -> Option<(Kind, Value)> {
        let mut entries: Vec<Value> =
            self.handled.iter().filter(|(of, _)| *of == kind).map(|(_, entry)| entry.clone()).collect();
        entries.iter_mut().for_each(|entry| entry["clientConfig"]["service"]["port"] = self.port.into());
        // From `Rules` up, manage a configuration even if this kind has no handler. An earlier version of the
        // application may have had one, and its rules must be removed.
        let counts = !entries.is_empty() || (self.level >= Level::Rules && !self.handled.is_empty());
        counts.then(|| (kind, json!({"metadata": {"name": self.configuration_name}, "webhooks": entries})))
    }
}

/// Settings that have been checked.
pub(crate) struct Plan {
    pub(crate) settings: Settings,
    pub(crate) job: Job,
    pub(crate) configurations: Vec<Wanted>,
}

impl Plan {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let Settings { namespace, service, secret, .. } = settings;
        check_name("namespace", namespace, LABEL)?;
        check_name("Service", service, LABEL)?;
        check_name("Secret", secret, LONGEST_NAME - "-ca".len())?;
        let derived = [Kind::Mutating, Kind::Validating].into_iter().filter_map(|kind| settings.derived(kind));
        let mut targets = settings.others.clone();
        let mut configurations = Vec::new();
        for (kind, manifest) in derived.chain(settings.given.iter().cloned()) {
            let wanted = Wanted::new(kind, &manifest, namespace, service);
            if !targets.insert(wanted.target.clone()) {
                return Err(Error(format!("{} is given twice", wanted.target)));
            }
            check_entries(&wanted.target, &manifest, settings.level)?;
            configurations.push(wanted);
        }
        targets.iter().try_for_each(|target| check_name(&target.kind.resource().kind, &target.name, LONGEST_NAME))?;
        let job = Job {
            namespace: namespace.clone(),
            secret: secret.clone(),
            names: Job::service_names(namespace, service).into(),
            shared: true,
            lifetimes: settings.lifetimes,
            targets: targets.into_iter().collect(),
        };
        Ok(Self { settings: settings.clone(), job, configurations })
    }

    /// The name of the Lease that elects the one replica that writes rules, if this webhook needs one. It is the
    /// serving Secret's name.
    pub(crate) fn lease(&self) -> Option<&str> {
        let needed =
            self.settings.level >= Level::Rules && self.settings.leader.is_none() && !self.configurations.is_empty();
        needed.then_some(&self.job.secret)
    }
}

const LABEL: usize = 63;
pub(crate) const LONGEST_NAME: usize = 253;

/// Names go into URL paths, field selectors and CEL, so nothing but a DNS name may pass.
pub(crate) fn check_name(what: &str, name: &str, longest: usize) -> Result<(), Error> {
    let label = |label: &str| {
        let allowed = label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        allowed && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    let (valid, signs) =
        if longest == LABEL { (label(name), "'-'") } else { (name.split('.').all(label), "'-' and '.'") };
    (valid && name.len() <= longest).then_some(()).ok_or_else(|| {
        Error(format!(
            "{name:?} is no {what} name: use 1 to {longest} lower-case letters and digits, with {signs} between them"
        ))
    })
}

fn check_entries(target: &Target, manifest: &Value, level: Level) -> Result<(), Error> {
    let (mut names, mut services) = (BTreeSet::new(), BTreeSet::new());
    for entry in manifest["webhooks"].as_array().into_iter().flatten() {
        let name = entry["name"].as_str().unwrap_or_default();
        check_name("webhook entry", name, LONGEST_NAME)?;
        services.extend(entry["clientConfig"]["service"]["name"].as_str());
        let flaw = if name.split('.').count() < 3 {
            "needs a name of three parts, such as widgets.example.com"
        } else if !names.insert(name) {
            "is there twice"
        } else if level >= Level::Rules && !entry["clientConfig"]["service"].is_object() {
            "needs a clientConfig.service, since the certificate is for a Service"
        } else if level == Level::Lifecycle && services.len() > 1 {
            "calls another Service than the entries before it: give that one a configuration of its own"
        } else {
            continue;
        };
        return Err(Error(format!("{target}: the entry {name} {flaw}")));
    }
    Ok(())
}
