//! The `killick` command: arguments, wiring and terminal output.

mod cli;
mod commands;
mod connection;
mod logging;
mod manifests;
mod output;
mod signals;

fn main() -> std::process::ExitCode {
    cli::main()
}
