//! `killick run`: the operator.

use std::path::PathBuf;

use killick_operator::settings::Settings;

use crate::cluster::connection::Connection;
use crate::flags::RootFlags;
use crate::logging::{self, LogFormat};
use crate::outcome::Outcome;
use crate::{memory, signals};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: Settings,
    /// The certificates of the source defaultCAs, in place of Mozilla's. Read once, at the start
    #[arg(long, env = "KILLICK_DEFAULT_CAS", value_name = "FILE")]
    default_cas: Option<PathBuf>,
    /// The format of the log. RUST_LOG sets its level
    #[arg(long, env = "KILLICK_LOG_FORMAT", value_enum, default_value_t, value_name = "FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    roots: RootFlags,
}

/// One thread keeps memory low, and is enough: the API server does far more for each request than its client.
#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let stop = signals::stop()?;
    logging::start(args.log_format);
    let mut settings = args.settings;
    // Check the flags before the kubeconfig is read, so that a wrong flag is reported even with no cluster.
    settings.kinds()?;
    args.roots.read(args.default_cas.as_deref(), &mut settings.options)?;
    tokio::spawn(memory::keep_trimmed());
    killick_operator::run(connection.config().await?, settings, stop).await?;
    Ok(Outcome::Fine)
}
