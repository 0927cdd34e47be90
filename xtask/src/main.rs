//! Development tasks: `cargo xtask --help`.

mod bench;

use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use clap::Parser;

/// Development tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure the release build against a bare client, on local control planes. Linux only
    Bench(bench::Args),
    /// Run the seeded fault test for longer than `cargo test` does
    Faults {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// A round has each fault once, and takes about a minute
        #[arg(long, default_value_t = 10)]
        rounds: u32,
    },
    /// Rewrite the chart's CRDs and deploy/install.yaml
    Generate,
    /// Install the chart and the image on a real kubelet, and check the Pods. Needs root
    Node,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Faults { seed, rounds } => run(cargo()
            .args(["test", "--workspace", "--test=cluster", "faults::", "--", "--nocapture"])
            .envs([("FAULT_SEED", seed.to_string()), ("FAULT_ROUNDS", rounds.to_string())])),
        Task::Generate => {
            run(cargo().args(["test", "--workspace", "--test=cluster", "install::generated"]).env("REWRITE", "1"))
        }
        Task::Node => run(cargo().args(["test", "--workspace", "--test=node"])),
    }
}

/// Cargo, in the root of the workspace.
fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    // `cargo run` sets these for xtask itself, and build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> anyhow::Result<()> {
    let status = command.status()?;
    ensure!(status.success(), "{} ended with {status}", command.get_program().display());
    Ok(())
}
