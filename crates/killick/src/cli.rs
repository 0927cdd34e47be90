//! The command line and its exit statuses.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cluster::connection::Connection;
use crate::commands::{
    approve, certificates, completions, crds, demo, diff, doctor, lint, migrate, render, rotate, run, sidecar, status,
    suspend, wait, why, ytt, ytt_worker,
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
    /// List the certificates that killick delivers, the soonest to expire first
    Certificates(certificates::Args),
    /// Show what applying or deleting the given files would change in the cluster
    Diff(diff::Args),
    /// Wait until an object's targets hold what its sources give now
    Wait(wait::Args),
    /// Stop every write to an object's copies
    Suspend(suspend::Args),
    /// Let a suspended object deliver again
    Resume(suspend::Args),
    /// Let the removals go ahead that an object's removal limit holds
    Approve(approve::Args),
    /// Replace a WebhookCertificate's CA or a GeneratedSecret's values, and follow the rotation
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
        Command::Certificates(args) => certificates::run(args, &connection),
        Command::Diff(args) => diff::run(args, &connection),
        Command::Wait(args) => wait::run(args, &connection),
        Command::Suspend(args) => suspend::run(args, &connection, true),
        Command::Resume(args) => suspend::run(args, &connection, false),
        Command::Approve(args) => approve::run(args, &connection),
        Command::Rotate(args) => rotate::run(args, &connection),
        Command::Migrate(args) => migrate::run(args, &connection),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::YttWorker(args) => ytt_worker::run(args),
    };
    match result {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Ok(Outcome::Incomplete) => ExitCode::from(2),
        Err(error) => {
            crate::output::eprint_line(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
