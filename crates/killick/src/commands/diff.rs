//! `killick diff`: what an edit would change in the cluster.

mod print;

use std::path::PathBuf;

use killick_operator::preview::diff::{Diff, Edit, Outlook, Verb, diff};
use killick_operator::settings::{self, DROP_IN_HEADING, Options, ReloaderOptions};
use serde_json::Value;

use crate::checks::objects::as_stored;
use crate::cluster::connection::Connection;
use crate::cluster::inventory::Inventory;
use crate::cluster::reader::Cluster;
use crate::flags::RootFlags;
use crate::manifests;
use crate::outcome::Outcome;
use crate::output::{self, ReportFormat};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A YAML or JSON file, a folder of them, or - for standard input; may be repeated [default: show what is pending]
    #[arg(short = 'f', long = "filename", num_args = 1.., value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show what deleting the files' objects would change
    #[arg(long, requires = "paths")]
    delete: bool,
    /// Name every namespace, and not only the first few
    #[arg(long)]
    all: bool,
    /// What makes it exit with 1
    #[arg(long, value_enum, default_value_t, value_name = "WHAT")]
    fail_on: FailOn,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ReportFormat,
    /// The operator's file of that flag. It is needed only for a bundle that does not have those roots yet
    #[arg(long, value_name = "FILE")]
    default_cas: Option<PathBuf>,
    /// Show what switching these drop-ins on would change, with the flags below
    #[arg(long, value_delimiter = ',', value_name = "TOOLS", help_heading = DROP_IN_HEADING)]
    compat: Vec<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    roots: RootFlags,
    #[command(flatten)]
    reloader: ReloaderOptions,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum FailOn {
    /// Any change, and any new conflict or failure
    #[default]
    Change,
    /// Only a copy, a certificate or a ServiceAccount's pull secret that would go
    Removal,
}

pub(crate) fn run(mut args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let drop_ins = settings::drop_ins(&args.compat)?;
    args.roots.read(args.default_cas.as_deref(), &mut args.options)?;
    let Some(manifests) = read(&args)? else { return Ok(Outcome::Incomplete) };
    let cluster = Cluster::connect(connection)?;
    let inventory = Inventory::read_with(&cluster, None, &drop_ins)?;
    let edit = Edit { manifests: &manifests, namespace: cluster.namespace(), deletes: args.delete };
    let reloader = settings::has_reloader(&args.compat).then_some(args.reloader);
    let mut diff =
        cluster.block_on(diff(&cluster.access()?, &inventory.objects(), &edit, drop_ins, args.options, reloader))?;
    diff.not_checked.splice(..0, inventory.forbidden);

    match args.output {
        ReportFormat::Json => output::print_json(&print::json(&diff))?,
        ReportFormat::Text => output::print_styled(&print::text(&diff, args.all))?,
    }
    let is_held = diff.owners.iter().flat_map(|it| &it.changes).any(|change| change.is_held);
    if is_held && !args.delete && manifests.iter().filter(|it| it["kind"] == "Namespace").count() > 1 {
        output::eprint_line(
            "note: Namespaces are applied one by one, so copies up to the limit may go before the rest is held",
        );
    }
    for owner in &diff.unserved {
        output::eprint_line(&format!("note: no operator would serve {owner}. For another tool's kind, see --compat"));
    }
    diff.undrawn.iter().for_each(|what| output::eprint_line(&format!("note: not shown: {what}")));
    diff.not_checked.iter().for_each(|what| output::eprint_line(&format!("error: not checked: {what}")));
    Ok(outcome(&diff, args.fail_on))
}

/// `None`, once it has said why, if the API server would refuse one of the objects.
fn read(args: &Args) -> anyhow::Result<Option<Vec<Value>>> {
    let manifests = if args.paths.is_empty() { Vec::new() } else { manifests::read(&args.paths)? };
    if args.delete {
        return Ok(Some(manifests.into_iter().map(|manifest| manifest.object).collect()));
    }
    let stored =
        manifests.iter().map(|manifest| as_stored(manifest).inspect_err(|it| output::eprint_findings(it)).ok());
    Ok(stored.collect::<Vec<_>>().into_iter().collect())
}

fn outcome(diff: &Diff, fail_on: FailOn) -> Outcome {
    let fails = |it: &Outlook| {
        let removes = !it.removed.is_empty()
            || it.links.iter().any(|link| !link.is_added)
            || it.changes.iter().any(|change| change.verb == Verb::Remove);
        let writes = !it.added.is_empty() || it.changes.iter().any(|change| change.verb != Verb::Conflict);
        match fail_on {
            FailOn::Change => removes || writes || !it.links.is_empty() || it.is_newly_blocked,
            FailOn::Removal => removes,
        }
    };
    let restarts = matches!(fail_on, FailOn::Change) && !diff.restarts.is_empty();
    match restarts || diff.owners.iter().any(fails) {
        _ if !diff.not_checked.is_empty() => Outcome::Incomplete,
        true => Outcome::Findings,
        false => Outcome::Fine,
    }
}
