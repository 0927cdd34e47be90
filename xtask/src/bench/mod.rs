//! `cargo xtask bench`. `docs/performance.md` has the method and the figures.

mod clutter;
mod diff;
mod files;
mod generated;
mod noise;
mod noisy;
mod operator;
mod peers;
mod plot;
mod requests;
mod restarts;
mod rig;
mod roots;
mod scale;
mod secret;
mod templates;
mod watch;
mod webhook;

use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to measure, each on a control plane of its own [default: all]
    parts: Vec<Part>,
    /// How often to run `scale` and `peers`. A round of the first takes seven minutes, and of the second nine
    #[arg(long, value_name = "COUNT", default_value = "3")]
    rounds: std::num::NonZeroUsize,
    /// Write the plot of `scale` to this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Reloader's binary, for `restarts` to measure too. It listens on every interface, so run in a network namespace
    #[arg(long, value_name = "FILE")]
    reloader: Option<PathBuf>,
    #[command(flatten)]
    peers: peers::Paths,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// One Secret to 1,000 namespaces
    Secret,
    /// The system's CA roots to 1,000 namespaces
    Roots,
    /// Up to 100,000 copies
    Scale,
    /// The same jobs with the tools that killick replaces
    Peers,
    /// Memory beside many unrelated Secrets and CRDs
    Clutter,
    /// 1,000 SecretTemplates
    Templates,
    /// 1,000 GeneratedSecrets, and one beside 200 slow keys or hashes
    Generated,
    /// Placeholders, and reflector's and replicator's annotations, in 1,000 namespaces
    Requests,
    /// 2,000 Deployments, of which 500 opt in to restarts
    Restarts,
    /// killick diff over 10,000 namespaces
    Diff,
    /// A delivery beside a tenant who does their worst
    Noisy,
    /// killick render and lint on large files
    Files,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    // Run again as a release build. The baseline client is part of this program, and a slow debug build of it would
    // make killick look faster than it is.
    if cfg!(debug_assertions) {
        crate::run(crate::cargo().args(["build", "--release", "--workspace", "--bins"]))?;
        let optimised = std::env::current_exe()?.with_file_name("../release/xtask");
        return crate::run(Command::new(optimised).args(std::env::args_os().skip(1)));
    }
    let all = <Part as clap::ValueEnum>::value_variants();
    for part in if args.parts.is_empty() { all } else { &args.parts } {
        match part {
            Part::Secret => secret::measure()?,
            Part::Roots => roots::measure()?,
            Part::Scale => scale::measure(args.plot.as_deref(), args.rounds.get())?,
            Part::Peers => peers::measure(&args.peers, args.rounds.get())?,
            Part::Clutter => clutter::measure()?,
            Part::Templates => templates::measure()?,
            Part::Generated => generated::measure()?,
            Part::Requests => requests::measure()?,
            Part::Restarts => restarts::measure(args.reloader.as_deref())?,
            Part::Diff => diff::measure()?,
            Part::Noisy => noisy::measure()?,
            Part::Files => files::measure()?,
        }
    }
    Ok(())
}

fn heading(text: &str) {
    println!("\n{text}\n{:<58}{:>12}  goal", "", "measured");
}

fn row(what: &str, measured: &str, goal: &str) {
    println!("  {what:<56}{measured:>12}  {goal}");
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, 0.0), |(low, high), value| (low.min(value), high.max(value)))
}

/// Prints the median of the rounds, with the lowest and the highest.
fn spread_row(what: &str, values: &[f64], unit: &str) {
    let (low, high) = range(values.iter().copied());
    let digits = if high < 10.0 { 2 } else { 1 };
    row(
        &format!("{what} ({low:.digits$} to {high:.digits$})"),
        &format!("{:.digits$} {unit}", median(values.to_vec())),
        "",
    );
}

/// Prints the ratio of the sums over all rounds, with the lowest and highest ratio of a single round. Rounds vary
/// because of Go's garbage collector in the API server.
fn ratio_row(what: &str, above: &[f64], below: &[f64], goal: &str) {
    let (low, high) = range(above.iter().zip(below).map(|(above, below)| above / below));
    let ratio = above.iter().sum::<f64>() / below.iter().sum::<f64>();
    let digits = if high < 0.1 { 3 } else { 2 };
    row(&format!("{what} ({low:.digits$} to {high:.digits$})"), &format!("{ratio:.digits$}"), goal);
}
