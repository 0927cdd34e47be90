//! `killick why`.

mod examiner;
mod question;
mod status;
mod workload;

use anyhow::bail;
use killick_operator::{DataKind, WorkloadKind};
use serde_json::json;

use self::examiner::{Examiner, Verdict};
use self::question::Question;
use crate::cluster::connection::Connection;
use crate::cluster::inventory::Inventory;
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat, Row, Tone};

const FORMS: &str = "secret/NAME or configmap/NAME, or a workload such as deployment/NAME";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// secret/NAME, configmap/NAME, or a workload such as deployment/NAME
    #[arg(value_name = "KIND/NAME")]
    object: String,
    /// The name, if the first argument is only the kind
    #[arg(hide = true)]
    name: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
}

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let (kind, name) = match (args.object.split_once('/'), &args.name) {
        (Some(both), None) => both,
        (None, Some(name)) => (args.object.as_str(), name.as_str()),
        _ => bail!("expected {FORMS}"),
    };
    if let Some(kind) = WorkloadKind::named(kind) {
        return workload::explain(&Cluster::connect(connection)?, kind, name, args.output);
    }
    let Some(kind) = DataKind::named(kind).filter(|kind| *kind != DataKind::ClusterTrustBundle) else {
        bail!("expected {FORMS}, not the kind {kind:?}")
    };
    let cluster = Cluster::connect(connection)?;
    let namespace = cluster.namespace();
    let Some(question) = Question::read(&cluster, kind, namespace, name)? else {
        bail!("you may not get {} in {namespace}", kind.plural())
    };
    let inventory = Inventory::read(&cluster, None)?;
    let verdicts = Examiner::new(&cluster, &inventory).verdicts(&question)?;
    print(&question, &verdicts, &inventory, args.output)?;
    Ok(if verdicts.first().is_some_and(|first| first.health.tone == Tone::Good) {
        Outcome::Fine
    } else {
        Outcome::Findings
    })
}

fn print(
    question: &Question<'_>,
    verdicts: &[Verdict],
    inventory: &Inventory,
    format: ReportFormat,
) -> std::io::Result<()> {
    let (object, exists) = (question.title(), question.exists());
    if format == ReportFormat::Json {
        let verdict = |Verdict { owner, health, .. }: &Verdict| json!({"owner": owner, "reason": health.reason, "message": health.message, "remedy": health.remedy});
        let verdicts: Vec<_> = verdicts.iter().map(verdict).collect();
        return output::print_json(
            &json!({"object": object, "exists": exists, "verdicts": verdicts, "notChecked": inventory.forbidden}),
        );
    }
    let row = |Verdict { owner, health, .. }: &Verdict| {
        let mut details = vec![health.message.clone()];
        details.extend(health.remedy.iter().map(|remedy| format!("remedy: {remedy}")));
        Row { cells: vec![health.reason.clone(), owner.clone().unwrap_or("-".into())], tone: health.tone, details }
    };
    output::print(&format!("{object} {}.\n\n", if exists { "exists" } else { "does not exist" }))?;
    output::print_table(&["VERDICT", "OWNER"], "VERDICT", &verdicts.iter().map(row).collect::<Vec<_>>())?;
    for what in &inventory.forbidden {
        output::eprint_line(&format!("warning: you may not list {what}"));
    }
    Ok(())
}
