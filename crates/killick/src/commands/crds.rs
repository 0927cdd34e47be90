//! `killick crds`.

use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let crds: Vec<_> = killick_api::crds().iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
    output::print_objects(&crds, args.output)?;
    Ok(Outcome::Fine)
}
