//! `killick migrate`.

use killick_api::kinds::OwnerKind;
use killick_operator::compat;
use killick_operator::settings::{AnnotatedOptions, BundleOptions, LabelOptions, ReloaderOptions};
use serde_json::Value;

use crate::cluster::connection::Connection;
use crate::outcome::Outcome;
use crate::{manifests, output};

const GITOPS: &str = "note: under GitOps, add the new objects in one commit, and remove the old ones in a later one, \
                      once the new ones are Ready. Pruning an old object first deletes its copies";

#[derive(clap::Args)]
#[command(after_help = "A ClusterSecret's inline data becomes a Secret in the namespace of -n, which it then needs.")]
pub(crate) struct Args {
    #[command(flatten)]
    files: manifests::Files,
    /// The output format
    #[arg(short, long, value_enum, default_value = "yaml")]
    output: output::Format,
    #[command(flatten)]
    bundles: BundleOptions,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    reloader: ReloaderOptions,
    #[command(flatten)]
    annotated: AnnotatedOptions,
}

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let manifests = args.files.read()?;
    let objects: Vec<Value> = manifests.iter().map(|manifest| manifest.object.clone()).collect();
    let results = compat::migrate(
        &objects,
        &args.bundles,
        &args.labels,
        &args.reloader,
        &args.annotated,
        connection.namespace.as_deref(),
    );
    let (mut migrated, mut outcome) = (Vec::new(), Outcome::Fine);
    for (manifest, result) in manifests.iter().zip(results) {
        let [kind, name] = [&manifest.object["kind"], &manifest.object["metadata"]["name"]].map(Value::as_str);
        let subject = format!("{}: {} {}", manifest.place(), kind.unwrap_or_default(), name.unwrap_or_default());
        match result {
            Ok(result) => {
                result.notes.iter().for_each(|note| output::eprint_line(&format!("note: {subject}: {note}")));
                migrated.extend(result.objects);
            }
            Err(cause) => {
                output::eprint_line(&format!("error: {subject}: {cause}"));
                outcome = Outcome::Findings;
            }
        }
    }
    // Print nothing if any object failed, so that `killick migrate | kubectl apply` never applies half a migration.
    if outcome == Outcome::Fine {
        output::print_objects(&migrated, args.output)?;
        if migrated.iter().any(|object| OwnerKind::of(object).is_some() && !objects.contains(object)) {
            output::eprint_line(GITOPS);
        }
    }
    Ok(outcome)
}
