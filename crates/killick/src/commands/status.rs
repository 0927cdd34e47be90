//! `killick status`.

use jiff::Timestamp;
use killick_api::{Targets, WebhookStatus};
use serde_json::{Value, json};

use crate::cluster::connection::Connection;
use crate::cluster::health::Health;
use crate::cluster::inventory::{Inventory, Owner};
use crate::cluster::kept::Kept;
use crate::cluster::reader::Cluster;
use crate::flags::ReportFlags;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat, Row, Tone};

/// What is shown of one object.
struct Line<'a> {
    /// `None` for what a sidecar keeps, which is no resource.
    api_version: Option<&'a str>,
    kind: &'a str,
    /// The kind, in a form that tells those of one name apart.
    marked: String,
    namespace: Option<&'a str>,
    name: &'a str,
    instance: Option<&'a str>,
    health: Health,
    targets: Option<Targets>,
    expiry: Option<Timestamp>,
}

pub(crate) fn run(args: ReportFlags, connection: &Connection) -> anyhow::Result<Outcome> {
    let (cluster, namespace) = (Cluster::connect(connection)?, args.namespace(connection));
    let (inventory, (kept, unlisted)) = (Inventory::read(&cluster, namespace)?, Kept::list(&cluster, namespace)?);
    let not_checked: Vec<_> = inventory.forbidden.iter().chain(&unlisted).collect();
    let now = Timestamp::now();
    let owners = inventory.owners.iter().map(|owner| Line::of_owner(owner, inventory.health(owner)));
    let lines: Vec<_> = owners.chain(kept.iter().map(|kept| Line::of_kept(kept, now))).collect();
    match args.output {
        ReportFormat::Json => {
            let items: Vec<_> = lines.iter().map(Line::item).collect();
            output::print_json(&json!({"items": items, "notChecked": not_checked}))?;
        }
        ReportFormat::Text if !lines.is_empty() => {
            let rows: Vec<_> = lines.into_iter().map(|line| line.row(now)).collect();
            output::print_table(&["KIND", "NAMESPACE", "NAME", "STATE", "TARGETS", "EXPIRES"], "STATE", &rows)?;
        }
        ReportFormat::Text if inventory.is_blind => {}
        ReportFormat::Text => output::eprint_line(if inventory.installed {
            "No killick objects found."
        } else {
            "No killick objects found: killick's CRDs are not installed in this cluster."
        }),
    }
    for what in not_checked {
        output::eprint_line(&format!("warning: you may not list {what}"));
    }
    Ok(if inventory.is_blind { Outcome::Incomplete } else { Outcome::Fine })
}

impl<'a> Line<'a> {
    fn of_owner(owner: &'a Owner, health: Health) -> Self {
        Self {
            api_version: Some(owner.kind.row().api_version),
            kind: owner.kind.row().name,
            marked: owner.kind.marked(),
            namespace: owner.namespace(),
            name: owner.name(),
            instance: owner.instance(),
            health,
            targets: owner.targets(),
            expiry: owner.expiry(),
        }
    }

    fn of_kept(kept: &'a Kept, now: Timestamp) -> Self {
        Self {
            api_version: None,
            kind: WebhookStatus::KIND,
            marked: WebhookStatus::KIND.into(),
            namespace: Some(&kept.namespace),
            name: &kept.name,
            instance: None,
            health: kept.health(now),
            targets: kept.status.as_ref().map(|status| status.targets.clone()),
            expiry: kept.status.as_ref().and_then(|status| status.certificate_expiry),
        }
    }

    fn item(&self) -> Value {
        json!({
            "apiVersion": self.api_version,
            "kind": self.kind,
            "namespace": self.namespace,
            "name": self.name,
            "instance": self.instance,
            "ready": self.health.tone == Tone::Good,
            "reason": self.health.reason,
            "message": self.health.message,
            "remedy": self.health.remedy,
            "targets": self.targets,
            "expiry": self.expiry,
        })
    }

    fn row(self, now: Timestamp) -> Row {
        let Self { marked, namespace, name, health, targets, expiry, .. } = self;
        let targets = targets.map(|targets| {
            let others = [(targets.declined, "declined"), (targets.skipped, "skipped"), (targets.held, "held")];
            let others = others
                .into_iter()
                .filter_map(|(count, word)| count.filter(|it| *it > 0).map(|it| format!(" ({it} {word})")));
            format!("{}/{}{}", targets.synced, targets.desired, others.collect::<String>())
        });
        let cells = [
            Some(marked),
            namespace.map(String::from),
            Some(name.into()),
            Some(health.reason),
            targets,
            expiry.map(|expiry| relative(expiry, now)),
        ];
        let mut details = Vec::from_iter((health.tone != Tone::Good).then_some(health.message));
        details.extend(health.remedy.map(|remedy| format!("remedy: {remedy}")));
        Row { cells: cells.map(|cell| cell.unwrap_or("-".into())).into(), tone: health.tone, details }
    }
}

/// `in 89d`, `5m ago`: the largest unit that fits twice.
fn relative(time: Timestamp, now: Timestamp) -> String {
    let seconds = time.as_second() - now.as_second();
    let units = [(365 * 86_400, 'y'), (86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds.abs() >= 2 * size).unwrap_or((1, 's'));
    if seconds < 0 { format!("{}{unit} ago", -seconds / size) } else { format!("in {}{unit}", seconds / size) }
}
