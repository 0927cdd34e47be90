//! `killick lint`.

pub(crate) mod ca_bundles;
pub(crate) mod marks;

use jiff::Timestamp;
use killick_api::{API_VERSION, Problem};
use killick_operator::{compat, secret_template};
use serde_json::{Value, json};

use super::render::as_stored;
use crate::cli::Outcome;
use crate::manifests::{self, Fault, Files, Manifest};
use crate::output::{self, Finding, ReportFormat, Severity, count};

/// Starlark recurses once for each term of a chain such as `1+1+1`, and a template has room for 130,000.
const STACK_BYTES: usize = 256 << 20;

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

/// What the API server would refuse.
pub(crate) fn refusals(problems: Vec<Problem>) -> Vec<Finding> {
    problems.into_iter().map(|problem| Finding::at_field(Severity::Error, "InvalidObject", problem)).collect()
}

/// Gives each finding its object, file and line, and puts them in the file's order.
pub(crate) fn place(manifest: &Manifest, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        finding.object = Some(output::object_name(&manifest.object));
        finding.file = Some(manifest.file.to_string());
        finding.line = Some(manifest.line_of(&finding.path, finding.line));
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
    let mut findings = refusals(killick_api::validate_object(object));
    findings.extend(marks::check(object));
    findings.extend(ca_bundles::clients(object).iter().flat_map(|client| client.check(now)));
    match object["kind"].as_str().filter(|_| object["apiVersion"] == API_VERSION) {
        Some("ClusterBundle") => findings.extend(inline_sources(object)),
        Some("SecretTemplate") => findings.extend(expressions(object).into_iter().chain(ytt_syntax(object))),
        _ => {}
    }
    if let Some(Err(message)) = compat::explain(object, &compat::Options::default()) {
        findings.extend(refusals(vec![Problem::new(Vec::new(), message)]));
    }
    findings
}

fn inline_sources(bundle: &Value) -> Vec<Finding> {
    let sources = bundle["spec"]["sources"].as_array().into_iter().flatten().enumerate();
    let check = |(index, source): (usize, &Value)| {
        let error = killick_pki::read(source["inline"].as_str()?.as_bytes()).err();
        let error = error.filter(|error| !(error.is_blank() && source["optional"] == true))?;
        let path = vec!["spec".into(), "sources".into(), index.into(), "inline".into()];
        let finding = Finding::at_field(Severity::Error, "InvalidSource", Problem::new(path, error.to_string()));
        Some(Finding { line: error.line(), ..finding })
    };
    sources.filter_map(check).collect()
}

fn expressions(template: &Value) -> Vec<Finding> {
    // A spec that cannot be read has been reported already.
    let Ok(spec) = serde_json::from_value(as_stored(template.clone())["spec"].take()) else { return Vec::new() };
    let invalid = |problem| Finding::at_field(Severity::Error, "InvalidTemplate", problem);
    secret_template::check(&spec).into_iter().map(invalid).collect()
}

fn ytt_syntax(template: &Value) -> Option<Finding> {
    let error = killick_ytt::check(template["spec"]["ytt"].as_str()?).err()?;
    let problem = Problem::new(vec!["spec".into(), "ytt".into()], error.to_string());
    Some(Finding { line: error.line(), ..Finding::at_field(Severity::Error, "InvalidTemplate", problem) })
}
