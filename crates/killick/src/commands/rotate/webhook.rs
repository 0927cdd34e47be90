//! Asks for the rotation of a webhook's CA, and follows its phases.

use std::time::{Duration, Instant};

use anyhow::bail;
use killick_api::annotations::ROTATE;
use killick_api::kinds::OwnerKind;
use killick_api::{Phase, WebhookCertificate, WebhookStatus, conditions};
use kube::ResourceExt;
use serde_json::json;

use super::args::{Args, Kind, POLL, SILENCE};
use crate::cluster::connection::Connection;
use crate::cluster::inventory::title;
use crate::cluster::kept::{Kept, secrets};
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::outcome::Outcome;
use crate::output;

/// The object that takes the annotation: a WebhookCertificate, or the serving Secret of a sidecar or the library.
struct Subject<'a> {
    cluster: &'a Cluster,
    is_kept: bool,
    name: &'a str,
}

/// How a rotation stands.
struct Seen {
    asked: Option<String>,
    observed: Option<String>,
    phase: Option<Phase>,
    lifetimes: killick_api::Lifetimes,
    problem: Option<String>,
}

pub(super) fn run(args: &Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let cluster = Cluster::connect(connection)?;
    let subject = Subject::find(&cluster, args)?;
    // Refuse until the first CA exists. A `killick.dev/rotate` value that is already set when that CA is created starts
    // no rotation, but would look like a finished one.
    if subject.read()?.phase.is_none() {
        output::eprint_line(&format!("{} has no CA yet. `killick status` tells why", subject.title()));
        return Ok(Outcome::Findings);
    }
    let mut value = jiff::Timestamp::now().to_string();
    cluster.patch(&subject.collection(), subject.name, &json!({"metadata": {"annotations": {ROTATE: value}}}))?;
    output::print(&format!("Asked {} for a new CA.\n", subject.title()))?;
    if args.no_wait {
        return Ok(Outcome::Fine);
    }

    let (began, mut told) = (Instant::now(), Vec::new());
    loop {
        let seen = subject.read()?;
        let started = seen.observed.as_ref() == Some(&value);
        let lines = seen.lines(started, if subject.is_kept { "replica" } else { "operator" }, began.elapsed());
        for line in lines.iter().filter(|line| !told.contains(*line)) {
            output::print(&format!("{}\n", output::plain(line)))?;
        }
        told = lines;
        if started && seen.phase == Some(Phase::Steady) {
            return Ok(if seen.problem.is_none() { Outcome::Fine } else { Outcome::Findings });
        }
        // If someone overwrites the annotation before this rotation starts, follow their value: one rotation serves
        // both requests.
        if let Some(later) = seen.asked.filter(|_| !started) {
            value = later;
        }
        if args.gives_up(began) {
            return Ok(Outcome::Findings);
        }
        std::thread::sleep(POLL);
    }
}

impl<'a> Subject<'a> {
    /// A bare name is a WebhookCertificate's, unless only a serving Secret has it.
    fn find(cluster: &'a Cluster, args: &'a Args) -> anyhow::Result<Self> {
        let [certificate, kept] = [false, true].map(|is_kept| Self { cluster, is_kept, name: &args.object.name });
        Ok(match args.object.kind {
            Some(Kind::Kept) => kept,
            None if certificate.get()?.found().is_none() && kept.get()?.found().is_some() => kept,
            _ => certificate,
        })
    }

    fn title(&self) -> String {
        let kind = if self.is_kept { WebhookStatus::KIND } else { OwnerKind::WebhookCertificate.row().name };
        title(kind, self.cluster.namespace(), self.name)
    }

    fn collection(&self) -> Collection<'a> {
        let (row, namespace) = (OwnerKind::WebhookCertificate.row(), Some(self.cluster.namespace()));
        if self.is_kept { secrets(namespace) } else { Collection::new(row.api_version, row.plural, namespace) }
    }

    fn get(&self) -> anyhow::Result<Answer<Seen>> {
        if self.is_kept {
            return Kept::read(self.cluster, self.cluster.namespace(), self.name)?
                .try_map(|kept| Ok(Seen::of_kept(kept)));
        }
        let answer = self.cluster.get(&self.collection(), self.name)?;
        answer.try_map(|object| Ok(Seen::of_certificate(serde_json::from_value(object)?)))
    }

    fn read(&self) -> anyhow::Result<Seen> {
        match self.get()? {
            Answer::Found(seen) => Ok(seen),
            Answer::Absent => bail!("there is no {}", self.title()),
            Answer::Forbidden => bail!("you may not read {}", self.title()),
        }
    }
}

impl Seen {
    fn of_kept(kept: Kept) -> Self {
        let status = kept.status.unwrap_or_default();
        Self {
            problem: (!status.is_ready()).then_some(status.message),
            asked: kept.asked,
            observed: status.observed_rotate,
            phase: status.phase,
            lifetimes: status.lifetimes,
        }
    }

    fn of_certificate(certificate: WebhookCertificate) -> Self {
        let asked = certificate.annotations().get(ROTATE).cloned();
        let status = certificate.status.unwrap_or_default();
        let ready = status.conditions.into_iter().find(|condition| condition.type_ == conditions::READY);
        Self {
            asked,
            observed: status.observed_rotate,
            phase: status.phase,
            lifetimes: certificate.spec.lifetimes.unwrap_or_default(),
            problem: ready.filter(|ready| ready.status == "False").map(|ready| ready.message),
        }
    }

    fn lines(&self, started: bool, keeper: &str, waited: Duration) -> Vec<String> {
        let stage = match (started, self.phase.unwrap_or_default()) {
            (false, Phase::Steady) if waited < SILENCE => None,
            (false, Phase::Steady) => Some(format!("No {keeper} has started it yet. `killick doctor` may tell why.")),
            (false, _) => Some("An earlier rotation is under way, and this one follows it.".into()),
            (true, phase) => {
                Some(format!("{:<10}{}", phase.name(), phase.meaning(self.lifetimes.settle(), self.lifetimes.drain())))
            }
        };
        stage.into_iter().chain(self.problem.iter().map(|message| format!("          not ready: {message}"))).collect()
    }
}
