//! `killick lint`.

pub(crate) mod ca_bundles;
pub(crate) mod marks;

use jiff::Timestamp;
use killick_api::{API_VERSION, Problem};
use serde_json::{Value, json};

use crate::cli::Outcome;
use crate::manifests::{self, Fault, Files, Manifest};
use crate::output::{self, Finding, ReportFormat, Severity, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let now = Timestamp::now();
    let (mut objects, mut findings) = (0, Vec::new());
    for found in manifests::scan(&args.files.paths)? {
        match found {
            Ok(manifest) => {
                objects += 1;
                findings.extend(place(&manifest, check(&manifest.object, now)));
            }
            Err(fault) => findings.push(fault.into()),
        }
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

/// What the API server would refuse in one of killick's objects.
pub(crate) fn refusals(object: &Value) -> Vec<Finding> {
    let invalid = |problem| Finding::at_field(Severity::Error, "InvalidObject", problem);
    killick_api::validate_object(object).into_iter().map(invalid).collect()
}

/// Gives each finding its object, file and line, and puts them in the file's order.
pub(crate) fn place(manifest: &Manifest, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        finding.object = Some(output::object_name(&manifest.object));
        finding.file = Some(manifest.file.to_string());
        finding.line = Some(manifest.line_of(&finding.path));
    }
    findings.sort_by_key(|finding| finding.line);
    findings
}

impl From<Fault> for Finding {
    fn from(Fault { file, line, message }: Fault) -> Self {
        Self { file: Some(file.to_string()), line, ..Self::new(Severity::Error, "InvalidFile", message) }
    }
}

fn check(object: &Value, now: Timestamp) -> Vec<Finding> {
    let mut findings = refusals(object);
    findings.extend(marks::check(object));
    findings.extend(ca_bundles::clients(object).iter().flat_map(|client| client.check(now)));
    if object["apiVersion"] == API_VERSION && object["kind"] == "ClusterBundle" {
        findings.extend(inline_sources(object, "inline"));
    }
    findings
}

fn inline_sources(bundle: &Value, field: &str) -> Vec<Finding> {
    let sources = bundle["spec"]["sources"].as_array().into_iter().flatten().enumerate();
    sources
        .filter_map(|(index, source)| {
            let error = killick_pki::read(source[field].as_str()?.as_bytes()).err()?;
            let path = vec!["spec".into(), "sources".into(), index.into(), field.into()];
            Some(Finding::at_field(Severity::Error, "InvalidSource", Problem::new(path, error.to_string())))
        })
        .collect()
}
