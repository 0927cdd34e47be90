//! `killick render`.

use std::path::PathBuf;

use anyhow::bail;
use killick_operator::preview::render::{Remark, render};
use killick_operator::settings::Options;

use crate::checks::objects::as_stored;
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
    for manifest in scanned.into_iter().flatten() {
        match as_stored(&manifest) {
            Ok(object) => {
                objects.push(object);
                sources.push(manifest);
            }
            Err(refusals) => {
                output::eprint_findings(&refusals);
                refused = true;
            }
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
