//! Injects the `ca.crt` of a Secret that something else writes.

use std::time::Duration;

use jiff::Timestamp;
use killick_api::annotations::{ALLOW_INJECTION, DRAIN};
use killick_api::reasons;
use killick_pki::rotation::{Lifetimes, Policy, Serving, Trust};
use killick_pki::{Bundle, ca_bundle};
use kube::api::ObjectMeta;

use crate::injector::{Injector, Pass};
use crate::job::Writer;
use crate::report::{RESYNC, Report};
use crate::request::Problem;
use crate::secrets::Stored;
use crate::target::Target;

/// Each entry of a configuration gets its own copy, and all must fit in one object.
const LARGEST_CA_FILE: usize = 64 << 10;

/// Keeps the targets of one Secret. It never writes the Secret.
pub struct Supplied {
    client: kube::Client,
    injector: Injector,
    failed_rounds: u32,
    expiry: Option<Timestamp>,
}

impl Supplied {
    /// For one Secret.
    pub fn new(client: kube::Client) -> Self {
        Self { injector: Injector::new(client.clone()), client, failed_rounds: 0, expiry: None }
    }

    /// When the last of the CAs expires that it has most recently taken from the Secret.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expiry
    }

    /// Fails with what a round would report of the Secret as it is now.
    pub async fn check(client: &kube::Client, namespace: &str, name: &str) -> Result<(), Problem> {
        let stored = Stored::read(client, namespace, name).await?;
        let (title, metadata) = (stored.to_string(), stored.metadata());
        wanted(&title, &metadata, &stored.serving(), Timestamp::now()).and(drain(&title, &metadata)).map(drop)
    }

    /// Makes the writes that are due. While the Secret cannot be used, every `caBundle` stays as it is.
    pub async fn round(&mut self, namespace: &str, name: &str, targets: &[Target], writer: &dyn Writer) -> Report {
        let mut report = Report { again: RESYNC, ..Report::default() };
        self.injector.begin_round(targets);
        if let Err(problem) = self.pass(namespace, name, targets, writer, &mut report).await {
            report.targets = targets.iter().map(|target| (target.clone(), Some(problem.clone()))).collect();
        }
        report.plan_retry(&mut self.failed_rounds);
        report
    }

    async fn pass(
        &mut self,
        namespace: &str,
        name: &str,
        targets: &[Target],
        writer: &dyn Writer,
        report: &mut Report,
    ) -> Result<(), Problem> {
        let stored = Stored::read(&self.client, namespace, name).await?;
        let (data, title, metadata) = (stored.serving(), stored.to_string(), stored.metadata());
        let wanted = wanted(&title, &metadata, &data, Timestamp::now())?;
        // A slip in the annotation must not keep a new CA from the targets.
        let drain = drain(&title, &metadata);
        let trust = Trust::supplied(wanted, drain.clone().unwrap_or(Lifetimes::default().drain()));
        self.expiry = trust.wanted().iter().map(|ca| ca.not_after()).max();
        let names = data.names();
        let reads = self.injector.read(targets, &|host, is_only| matches(namespace, &names, host, is_only)).await;
        report.targets = reads.problems();
        if self.injector.inject(&reads, &trust, writer, report).await == Pass::Stale {
            report.again = report.again.min(Duration::from_secs(1));
        }
        report.targets.values_mut().for_each(|problem| *problem = problem.take().or(drain.clone().err()));
        Ok(())
    }
}

fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a String> {
    metadata.annotations.as_ref()?.get(key)
}

fn drain(secret: &str, metadata: &ObjectMeta) -> Result<Duration, Problem> {
    match annotation(metadata, DRAIN).map(|text| text.parse::<killick_api::Duration>()) {
        None => Ok(Lifetimes::default().drain()),
        Some(Ok(drain)) => Ok(drain.get()),
        Some(Err(error)) => {
            let message = format!("{secret}: {DRAIN} {error}. The default holds until it is corrected");
            Err(Problem::lasting(reasons::INVALID_ANNOTATION, message))
        }
    }
}

fn wanted(secret: &str, metadata: &ObjectMeta, data: &Serving, now: Timestamp) -> Result<Bundle, Problem> {
    // One message for both, so that an annotation on a target tells nobody which Secrets exist.
    if !annotation(metadata, ALLOW_INJECTION).is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        let message = format!("{secret} does not exist, or lacks the annotation {ALLOW_INJECTION}: \"true\"");
        return Err(Problem::lasting(reasons::SOURCE_NOT_FOUND, message));
    }
    let invalid = |why: String| Problem::lasting(reasons::INVALID_SOURCE, format!("{secret}: ca.crt {why}"));
    if data.ca().is_empty() {
        return Err(invalid("is missing or empty".into()));
    } else if data.ca().len() > LARGEST_CA_FILE {
        return Err(invalid(format!("has over {} KiB: keep only the webhook's CAs in it", LARGEST_CA_FILE >> 10)));
    }
    let reading = killick_pki::read(data.ca()).map_err(|error| invalid(format!("cannot be read ({error})")))?;
    if let Some(skipped) = reading.skipped.first() {
        return Err(invalid(format!("has a certificate that cannot be trusted: {}", skipped.reason)));
    }
    let wanted = Bundle::from_iter(reading.certificates);
    match ca_bundle::judge(wanted.pem().as_bytes(), now).into_iter().find(ca_bundle::Flaw::is_broken) {
        Some(flaw) => {
            Err(Problem { retry: matches!(flaw, ca_bundle::Flaw::NotYetValid(_)), ..invalid(flaw.to_string()) })
        }
        None => Ok(wanted),
    }
}

/// Whether an entry that calls `host` gets the CA of a Secret in `namespace` whose `tls.crt` has `names`.
///
/// Whoever writes the Secret chooses those names, so they must not reach the entry of another namespace's Service. But
/// where a target calls only one host, its annotation can mean no other.
fn matches(namespace: &str, names: &[String], host: &str, is_only: bool) -> bool {
    let is_named = Policy::new(names, Lifetimes::default()).covers(host);
    let is_local = match host.to_ascii_lowercase().split('.').collect::<Vec<_>>()[..] {
        [_, home, "svc", ..] => home == namespace,
        _ => is_named,
    };
    (is_named || names.is_empty()) && (is_local || is_only)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_reaches_only_entries_that_can_be_meant() {
        let names = ["a.team.svc", "a.other.svc", "a.example.com"].map(String::from);
        // Among others and alone: with those names, and with none.
        for (host, expected) in [
            ("a.team.svc", [true, true, true, true]),
            ("b.team.svc", [false, false, true, true]),
            ("a.other.svc", [false, true, false, true]),
            ("a.example.com", [true, true, false, true]),
            ("b.example.com", [false, false, false, true]),
        ] {
            let cases = [(&names[..], false), (&names, true), (&[], false), (&[], true)];
            assert_eq!(cases.map(|(names, is_only)| matches("team", names, host, is_only)), expected, "{host}");
        }
    }
}
