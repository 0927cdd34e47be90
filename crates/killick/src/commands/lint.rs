//! `killick lint`.

use jiff::Timestamp;
use serde_json::json;

use crate::checks::objects::{check, place};
use crate::manifests::Files;
use crate::outcome::Outcome;
use crate::output::{Finding, ReportFormat, count};
use crate::{manifests, output};

/// The stack of the thread that lints. Starlark recurses once for each term of a chain such as `1+1+1`, and a ytt
/// template of the largest allowed size can hold 130,000 terms.
const STACK_BYTES: usize = 256 << 20;
const MOST_FINDINGS: usize = 10_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || lint(&args))?;
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn lint(args: &Args) -> anyhow::Result<Outcome> {
    let now = Timestamp::now();
    let (mut objects, mut findings) = (0, Vec::new());
    manifests::visit(&args.files.paths, &mut |found| match found {
        _ if findings.len() > MOST_FINDINGS => {}
        Ok(manifest) => {
            objects += 1;
            findings.extend(place(&manifest, check(&manifest.object, now)));
        }
        Err(fault) => findings.push(fault.into()),
    })?;
    if findings.len() > MOST_FINDINGS {
        findings.truncate(MOST_FINDINGS);
        output::eprint_line("note: lint stopped at its limit of 10,000 findings, and there are more");
    }
    match args.output {
        ReportFormat::Json => output::print_json(&json!({"objects": objects, "findings": findings}))?,
        ReportFormat::Text => {
            let lines: String = findings.iter().map(Finding::to_lines).collect();
            let summary = format!("{} in {}", count(findings.len(), "finding"), count(objects, "object"));
            output::print_styled(&format!("{lines}{summary}\n"))?;
        }
    }
    Ok(if findings.is_empty() { Outcome::Fine } else { Outcome::Findings })
}
