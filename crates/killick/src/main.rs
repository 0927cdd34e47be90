//! The `killick` command: arguments, wiring and terminal output.

mod checks;
mod cli;
mod cluster;
mod commands;
mod flags;
mod logging;
mod manifests;
mod memory;
mod outcome;
mod output;
mod signals;

fn main() -> std::process::ExitCode {
    cluster::proxy::respell_exemptions();
    cli::main()
}
