//! The command line and its exit statuses.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cluster::connection::Connection;
use crate::commands::{
    completions, crds, demo, doctor, lint, migrate, render, rotate, run, sidecar, status, why, ytt, ytt_worker,
};
use crate::flags::ReportFlags;
use crate::outcome::Outcome;

/// Keeps a Kubernetes cluster's trust material and Secrets correct.
#[derive(Parser)]
#[command(name = "killick", version)]
pub(crate) struct Cli {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the operator
    Run(run::Args),
    /// Start a local control plane, run the operator on the examples, and show the result
    Demo(demo::Args),
    /// Print the CustomResourceDefinitions
    Crds(crds::Args),
    /// Print what the operator would write for the given files, with no cluster
    Render(render::Args),
    /// Find bad caBundles and bad killick objects in manifests, with no cluster
    Lint(lint::Args),
    /// Evaluate one ytt template as the operator would
    Ytt(ytt::Args),
    /// Keep one webhook's certificate and configuration, with no operator or CRD
    Sidecar(sidecar::Args),
    /// List every killick object with its targets and expiry
    Status(ReportFlags),
    /// Explain why a Secret or ConfigMap is there, stale or missing
    Why(why::Args),
    /// Find every caBundle and killick object in the cluster that is broken or about to be
    Doctor(ReportFlags),
    /// Start a CA rotation and follow it
    Rotate(rotate::Args),
    /// Print other tools' manifests as killick's
    Migrate(migrate::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    #[command(hide = true)]
    YttWorker(ytt_worker::Args),
}

pub(crate) fn main() -> ExitCode {
    let Cli { connection, command } = Cli::parse();
    let result = match command {
        Command::Run(args) => run::run(args, &connection),
        Command::Demo(args) => demo::run(args),
        Command::Crds(args) => crds::run(args),
        Command::Render(args) => render::run(args, &connection),
        Command::Lint(args) => lint::run(args),
        Command::Ytt(args) => ytt::run(args),
        Command::Sidecar(args) => sidecar::run(args, &connection),
        Command::Status(args) => status::run(args, &connection),
        Command::Why(args) => why::run(args, &connection),
        Command::Doctor(args) => doctor::run(args, &connection),
        Command::Rotate(args) => rotate::run(args, &connection),
        Command::Migrate(args) => migrate::run(args, &connection),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::YttWorker(args) => ytt_worker::run(args),
    };
    match result {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            crate::output::eprint_line(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
