//! Asks for new values in a GeneratedSecret, and waits until they are written.

use std::time::Instant;

use killick_api::kinds::OwnerKind;
use killick_api::{annotations, reasons};
use serde_json::json;

use super::args::{Args, POLL, SILENCE};
use crate::cluster::connection::Connection;
use crate::cluster::inventory::Owner;
use crate::cluster::named::{self, Named};
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output::{self, Tone};

fn request(owner: &Owner) -> &serde_json::Value {
    &owner.object["metadata"]["annotations"][annotations::ROTATE]
}

pub(super) fn run(args: &Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let (cluster, named) = (Cluster::connect(connection)?, Named::new(OwnerKind::GeneratedSecret, &args.object.name));
    let owner = named.read(&cluster)?;
    // What an object brings along before it has its values starts no rotation, but would look like a finished one.
    let has_values = owner.object["metadata"]["annotations"][annotations::GENERATED].is_string()
        || owner.object["status"]["generatedAt"].is_string();
    if !has_values {
        output::eprint_line(&format!("{} has no values yet. `killick status` tells why", owner.title()));
        return Ok(Outcome::Findings);
    }
    let value = jiff::Timestamp::now().to_string();
    named::patch(&cluster, &owner, &json!({"metadata": {"annotations": {annotations::ROTATE: value}}}))?;
    output::print(&format!("Asked {} for new values.\n", owner.title()))?;
    if args.no_wait {
        return Ok(Outcome::Fine);
    }

    let (began, mut told) = (Instant::now(), None);
    loop {
        let owner = named.read(&cluster)?;
        let observed = &owner.object["status"]["observedRotate"];
        if *observed == value {
            let secret = owner.object["status"]["binding"]["name"].as_str().unwrap_or_default();
            output::print(&format!("The Secret {} has them.\n", output::plain(secret)))?;
            return Ok(Outcome::Fine);
        } else if *request(&owner) != value && observed == request(&owner) {
            let message = format!(
                "someone else has changed {}. status.generatedAt tells whether it has rotated",
                annotations::ROTATE
            );
            output::eprint_line(&message);
            return Ok(Outcome::Findings);
        }
        let health = owner.reported();
        let news = match health.tone {
            Tone::Good => (began.elapsed() >= SILENCE)
                .then(|| "No operator has answered yet. `killick doctor` may tell why.".into()),
            // The rotation is what ends a loss.
            _ if [reasons::SECRET_LOST, reasons::DELIVERING].contains(&health.reason.as_str()) => None,
            _ => Some(format!("It waits: {}", output::plain(&health.message))),
        };
        if let Some(line) = news.as_ref().filter(|_| news != told) {
            output::print(&format!("{line}\n"))?;
        }
        told = news;
        if args.gives_up(began) {
            return Ok(Outcome::Findings);
        }
        std::thread::sleep(POLL);
    }
}
