//! `killick ytt_worker`.

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<crate::cli::Outcome> {
    anyhow::bail!("not built yet")
}
