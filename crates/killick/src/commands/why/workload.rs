//! `killick why deployment/NAME`: what a workload follows, and whether its Pods have the current data.

use killick_api::annotations::RESTART_ON;
use killick_api::reasons;
use killick_operator::preview::workloads;
use killick_operator::{State, WorkloadKind};
use serde_json::json;

use crate::cluster::health::Health;
use crate::cluster::inventory::title;
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat, Row, Tone};

pub(super) fn explain(
    cluster: &Cluster,
    kind: WorkloadKind,
    name: &str,
    format: ReportFormat,
) -> anyhow::Result<Outcome> {
    let verdict = cluster.block_on(workloads::explain(&cluster.access()?, kind, cluster.namespace(), name))?;
    let object = title(kind.name(), cluster.namespace(), name);
    let (follows, faults) = verdict.as_ref().map(|it| (it.follows.clone(), it.faults.clone())).unwrap_or_default();
    let Health { tone, reason, message, remedy } = match verdict {
        Some(it) => {
            let tone = match it.state {
                State::Ready => Tone::Good,
                State::Waiting => Tone::Warning,
                State::Failing => Tone::Bad,
            };
            Health { remedy: it.remedy.map(str::to_owned), ..Health::new(tone, it.reason, it.message) }
        }
        None => Health::new(Tone::Good, reasons::NOT_MANAGED, "killick does not restart it")
            .with_remedy(format!("to opt in, give it the annotation {RESTART_ON}")),
    };
    faults.iter().filter(|it| !message.contains(*it)).for_each(|it| output::eprint_line(&format!("warning: {it}")));
    if format == ReportFormat::Json {
        let verdicts = [json!({"owner": null, "reason": reason, "message": message, "remedy": remedy})];
        output::print_json(
            &json!({"object": object, "exists": true, "follows": follows, "verdicts": verdicts, "notChecked": []}),
        )?;
    } else {
        let list: String = follows.iter().map(|it| format!("\n  {}", output::plain(it))).collect();
        output::print(&format!(
            "{} follows{}\n\n",
            output::plain(&object),
            if list.is_empty() { " nothing.".into() } else { format!(":{list}") }
        ))?;
        let details = [message].into_iter().chain(remedy.map(|it| format!("remedy: {it}"))).collect();
        output::print_table(&["VERDICT"], "VERDICT", &[Row { cells: vec![reason], tone, details }])?;
    }
    Ok(if tone == Tone::Good { Outcome::Fine } else { Outcome::Findings })
}
