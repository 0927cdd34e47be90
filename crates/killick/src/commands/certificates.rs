//! `killick certificates`.

use jiff::Timestamp;
use killick_api::syntax::decode_base64;
use killick_operator::preview::certificates::{Certificates, Delivery, certificates};
use killick_pki::Certificate;
use serde_json::json;

use crate::cluster::connection::Connection;
use crate::cluster::inventory::{Inventory, title};
use crate::cluster::kept::{Kept, secrets};
use crate::cluster::reader::{Answer, Cluster};
use crate::flags::ReportFlags;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat, Row, Tone};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List only those that expire within this time, such as 720h, and exit with 1 if there is any
    #[arg(long, value_name = "DURATION")]
    expiring: Option<killick_api::Duration>,
    #[command(flatten)]
    report: ReportFlags,
}

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let cluster = Cluster::connect(connection)?;
    let inventory = Inventory::read(&cluster, args.report.namespace(connection))?;
    let mut found = cluster.block_on(certificates(&cluster.access()?, &inventory.objects(), cluster.namespace()))?;
    add_kept(&cluster, args.report.namespace(connection), &mut found)?;
    let now = Timestamp::now();
    let limit = args.expiring.as_ref().and_then(|within| now.checked_add(within.get()).ok());
    let mut items: Vec<_> =
        found.all.iter().filter(|(it, _)| limit.is_none_or(|limit| it.not_after() <= limit)).collect();
    items.sort_by_key(|(it, _)| (it.not_after(), it.subject()));

    let not_checked: Vec<_> = inventory.forbidden.iter().chain(&found.not_checked).collect();
    match args.report.output {
        ReportFormat::Json => {
            let item = |(it, delivery): &(&Certificate, &Delivery)| {
                let (source, owners) = (join(&delivery.sources), &delivery.owners);
                json!({"subject": it.subject(), "fingerprint": it.fingerprint(), "expiry": it.not_after(), "source": source, "owners": owners})
            };
            output::print_json(
                &json!({"items": items.iter().map(item).collect::<Vec<_>>(), "notChecked": not_checked}),
            )?;
        }
        ReportFormat::Text if items.is_empty() => output::eprint_line("No certificates found."),
        ReportFormat::Text => {
            let rows: Vec<_> = items.iter().map(|(it, delivery)| row(it, delivery, now)).collect();
            output::print_table(&["EXPIRES", "SUBJECT"], "EXPIRES", &rows)?;
        }
    }
    not_checked.iter().for_each(|what| output::eprint_line(&format!("warning: not checked: {what}")));
    Ok(match args.expiring {
        Some(_) if !items.is_empty() => Outcome::Findings,
        // A check that could not look everywhere must not pass.
        Some(_) if !not_checked.is_empty() => Outcome::Incomplete,
        _ => Outcome::Fine,
    })
}

fn add_kept(cluster: &Cluster, namespace: Option<&str>, found: &mut Certificates) -> anyhow::Result<()> {
    let (all, unlisted) = Kept::list(cluster, namespace)?;
    found.not_checked.extend(unlisted);
    for kept in all {
        let name = title("Secret", &kept.namespace, &kept.name);
        match cluster.get(&secrets(Some(&kept.namespace)), &kept.name)? {
            Answer::Found(secret) => {
                found.add_secret(&name, &kept.title(), |key| decode_base64(secret["data"][key].as_str()?));
            }
            Answer::Forbidden => found.not_checked.push(name),
            Answer::Absent => {}
        }
    }
    Ok(())
}

fn row(certificate: &Certificate, delivery: &Delivery, now: Timestamp) -> Row {
    let expiry = certificate.not_after();
    let tone = match expiry.duration_since(now).as_hours() / 24 {
        _ if expiry < now => Tone::Bad,
        ..30 => Tone::Warning,
        _ => Tone::Good,
    };
    let details = vec![
        format!("SHA-256 {}", certificate.fingerprint()),
        format!("from {}, by {}", join(&delivery.sources), join(&delivery.owners)),
    ];
    Row { cells: vec![expiry.strftime("%F %R").to_string(), certificate.subject().to_owned()], tone, details }
}

fn join<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    texts.into_iter().map(String::as_str).collect::<Vec<_>>().join("; ")
}
