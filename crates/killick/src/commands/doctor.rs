//! `killick doctor`.

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, _: &crate::connection::Connection) -> anyhow::Result<crate::cli::Outcome> {
    anyhow::bail!("not built yet")
}
