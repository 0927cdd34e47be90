//! `killick render`.

use std::path::PathBuf;

use anyhow::bail;
use killick_api::{API_VERSION, Problem, without_nulls};
use killick_operator::preview::render::{Remark, render};
use killick_operator::settings::Options;
use serde_json::Value;

use crate::checks::objects::{place, refusals};
use crate::cluster::connection::Connection;
use crate::flags::RootFlags;
use crate::manifests::{self, Files};
use crate::outcome::Outcome;
use crate::output::{self, Finding, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// The certificates of the source defaultCAs, in place of Mozilla's
    #[arg(long, value_name = "FILE")]
    default_cas: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    roots: RootFlags,
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    // No kubeconfig is read, so that the same files give the same result everywhere.
    let namespace = connection.namespace.as_deref().unwrap_or("default");
    if !killick_api::syntax::is_object_name(namespace) {
        bail!("{namespace:?} is no namespace name");
    }
    let mut options = args.options;
    args.roots.read(args.default_cas.as_deref(), &mut options)?;

    let scanned = manifests::scan(&args.files.paths)?;
    // Render nothing if a file cannot be parsed. It may hold an optional source, which the output would silently lack.
    let faults: Vec<_> = scanned.iter().filter_map(|found| found.as_ref().err().cloned()).map(Finding::from).collect();
    if !faults.is_empty() {
        output::eprint_findings(&faults);
        return Ok(Outcome::Findings);
    }
    let (mut objects, mut sources, mut refused) = (Vec::new(), Vec::new(), false);
    for mut manifest in scanned.into_iter().flatten() {
        let refusals = place(&manifest, refusals(problems(&manifest.object)));
        output::eprint_findings(&refusals);
        refused |= !refusals.is_empty();
        if refusals.is_empty() {
            let object = manifest.object.take();
            // The API server drops the null fields of killick's kinds, so the operator never meets one.
            objects.push(if object["apiVersion"] == API_VERSION { without_nulls(object) } else { object });
            sources.push(manifest);
        }
    }

    let rendered = render(&objects, namespace, &options).await;
    output::print_objects(&rendered.objects, args.output)?;
    for (level, remarks) in [("note", &rendered.notes), ("error", &rendered.failures)] {
        for Remark { manifest, path, line, message, .. } in remarks {
            let source = &sources[*manifest];
            output::eprint_line(&format!("{}:{}: {level}: {message}", source.file, source.line_of(path, *line)));
        }
    }
    let failed = refused || !rendered.failures.is_empty();
    if !failed && rendered.objects.is_empty() && rendered.notes.is_empty() {
        output::eprint_line("note: the files hold nothing that killick renders");
    }
    Ok(if failed { Outcome::Findings } else { Outcome::Fine })
}

/// Validates a manifest, including the metadata of Namespaces, Secrets and ConfigMaps. One with a bad name or label
/// would be skipped, and its copies would be silently missing.
fn problems(object: &Value) -> Vec<Problem> {
    match (object["apiVersion"].as_str(), object["kind"].as_str()) {
        (Some("v1"), Some("Namespace" | "Secret" | "ConfigMap")) => killick_api::validate_metadata(object),
        _ => killick_api::validate_object(object),
    }
}
