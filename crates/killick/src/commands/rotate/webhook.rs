//! Asks for the rotation of a WebhookCertificate's CA, and follows its phases.

use std::time::{Duration, Instant};

use anyhow::Context;
use killick_api::{Phase, WebhookCertificate, WebhookCertificateStatus, annotations, conditions};
use kube::ResourceExt;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;

use super::args::{Args, POLL, SILENCE};
use crate::cluster::connection::Connection;
use crate::outcome::Outcome;
use crate::output;

#[tokio::main(flavor = "current_thread")]
pub(super) async fn run(args: &Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let client = connection.client().await?;
    let what = format!("WebhookCertificate {}/{}", client.default_namespace(), args.object.name);
    let api = Api::<WebhookCertificate>::default_namespaced(client);
    let read = async || {
        connection.in_time(api.get_opt(&args.object.name)).await??.with_context(|| format!("there is no {what}"))
    };

    // Refuse until the first CA exists. A `killick.dev/rotate` value that is already set when that CA is created starts
    // no rotation, but would look like a finished one.
    if read().await?.status.and_then(|status| status.phase).is_none() {
        output::eprint_line(&format!("{what} has no CA yet. `killick status` tells why"));
        return Ok(Outcome::Findings);
    }
    let mut value = jiff::Timestamp::now().to_string();
    let patch = Patch::Merge(json!({"metadata": {"annotations": {annotations::ROTATE: value}}}));
    let mut certificate = connection.in_time(api.patch(&args.object.name, &PatchParams::default(), &patch)).await??;
    output::print(&format!("Asked {what} for a new CA.\n"))?;
    if args.no_wait {
        return Ok(Outcome::Fine);
    }

    let (began, mut told) = (Instant::now(), Vec::new());
    loop {
        let status = certificate.status.clone().unwrap_or_default();
        let started = status.observed_rotate.as_ref() == Some(&value);
        let lines = progress(&certificate, &status, started, began.elapsed());
        for line in lines.iter().filter(|line| !told.contains(*line)) {
            output::print(&format!("{}\n", output::plain(line)))?;
        }
        told = lines;
        if started && status.phase == Some(Phase::Steady) {
            return Ok(if problem(&status).is_none() { Outcome::Fine } else { Outcome::Findings });
        }
        if args.gives_up(began) {
            return Ok(Outcome::Findings);
        }
        tokio::time::sleep(POLL).await;
        certificate = read().await?;
        // If someone overwrites the annotation before this rotation starts, follow their value: one rotation serves
        // both requests.
        if let Some(later) = certificate.annotations().get(annotations::ROTATE).filter(|_| !started) {
            value.clone_from(later);
        }
    }
}

fn progress(
    certificate: &WebhookCertificate,
    status: &WebhookCertificateStatus,
    started: bool,
    waited: Duration,
) -> Vec<String> {
    let lifetimes = certificate.spec.lifetimes.clone().unwrap_or_default();
    let span = |wait| jiff::SignedDuration::try_from(wait).unwrap_or_default();
    let stage = match (started, status.phase.unwrap_or_default()) {
        (false, Phase::Steady) if waited < SILENCE => None,
        (false, Phase::Steady) => Some("No operator has started it yet. `killick doctor` may tell why.".into()),
        (false, _) => Some("An earlier rotation is under way, and this one follows it.".into()),
        (true, Phase::Staged) => Some("Staged    the new CA is being added to every target".into()),
        (true, Phase::Settling) => {
            Some(format!("Settling  API servers get {:#} to learn the new CA", span(lifetimes.settle())))
        }
        (true, Phase::Draining) => {
            Some(format!("Draining  the new CA signs, and pods get {:#} to reload", span(lifetimes.drain())))
        }
        (true, Phase::Steady) => Some("Steady    the old CA is gone".into()),
    };
    stage.into_iter().chain(problem(status).map(|message| format!("          not ready: {message}"))).collect()
}

fn problem(status: &WebhookCertificateStatus) -> Option<&str> {
    let ready = status.conditions.iter().find(|condition| condition.type_ == conditions::READY)?;
    (ready.status == "False").then_some(&ready.message)
}
