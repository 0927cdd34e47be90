//! `killick status`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cluster::connection::Connection;
use crate::cluster::health::Health;
use crate::cluster::inventory::{Inventory, Owner};
use crate::cluster::reader::Cluster;
use crate::flags::ReportFlags;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat, Row, Tone};

pub(crate) fn run(args: ReportFlags, connection: &Connection) -> anyhow::Result<Outcome> {
    let inventory = Inventory::read(&Cluster::connect(connection)?, args.namespace(connection))?;
    let now = Timestamp::now();
    let owners = inventory.owners.iter().map(|owner| (owner, inventory.health(owner)));
    match args.output {
        ReportFormat::Json => {
            let items: Vec<_> = owners.map(|(owner, health)| item(owner, &health)).collect();
            output::print_json(&json!({"items": items, "notChecked": inventory.forbidden}))?;
        }
        ReportFormat::Text if inventory.is_blind => {}
        ReportFormat::Text if inventory.owners.is_empty() => output::eprint_line(if inventory.installed {
            "No killick objects found."
        } else {
            "No killick objects found: killick's CRDs are not installed in this cluster."
        }),
        ReportFormat::Text => {
            let rows: Vec<_> = owners.map(|(owner, health)| row(owner, health, now)).collect();
            output::print_table(&["KIND", "NAMESPACE", "NAME", "STATE", "TARGETS", "EXPIRES"], "STATE", &rows)?;
        }
    }
    for what in &inventory.forbidden {
        output::eprint_line(&format!("warning: you may not list {what}"));
    }
    Ok(if inventory.is_blind { Outcome::Incomplete } else { Outcome::Fine })
}

fn item(owner: &Owner, health: &Health) -> Value {
    json!({
        "apiVersion": owner.kind.row().api_version,
        "kind": owner.kind.row().name,
        "namespace": owner.namespace(),
        "name": owner.name(),
        "instance": owner.instance(),
        "ready": health.tone == Tone::Good,
        "reason": health.reason,
        "message": health.message,
        "remedy": health.remedy,
        "targets": owner.targets(),
        "expiry": owner.expiry(),
    })
}

fn row(owner: &Owner, health: Health, now: Timestamp) -> Row {
    let targets = owner.targets().map(|targets| {
        let others = [(targets.declined, "declined"), (targets.skipped, "skipped"), (targets.held, "held")];
        let others = others
            .into_iter()
            .filter_map(|(count, word)| count.filter(|it| *it > 0).map(|it| format!(" ({it} {word})")));
        format!("{}/{}{}", targets.synced, targets.desired, others.collect::<String>())
    });
    let cells = [
        Some(owner.kind.marked()),
        owner.namespace().map(String::from),
        Some(owner.name().into()),
        Some(health.reason),
        targets,
        owner.expiry().map(|expiry| relative(expiry, now)),
    ];
    let mut details = Vec::from_iter((health.tone != Tone::Good).then_some(health.message));
    details.extend(health.remedy.map(|remedy| format!("remedy: {remedy}")));
    Row { cells: cells.map(|cell| cell.unwrap_or("-".into())).into(), tone: health.tone, details }
}

/// `in 89d`, `5m ago`: the largest unit that fits twice.
fn relative(time: Timestamp, now: Timestamp) -> String {
    let seconds = time.as_second() - now.as_second();
    let units = [(365 * 86_400, 'y'), (86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds.abs() >= 2 * size).unwrap_or((1, 's'));
    if seconds < 0 { format!("{}{unit} ago", -seconds / size) } else { format!("in {}{unit}", seconds / size) }
}
