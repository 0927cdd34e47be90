//! `killick completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, Outcome};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "killick", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Fine)
}
