//! `killick completions`.

use clap_complete::Shell;

use crate::outcome::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub(crate) fn run(args: Args, mut killick: clap::Command) -> anyhow::Result<Outcome> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut killick, "killick", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Fine)
}
