//! `killick run`: the operator.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;

use anyhow::Context;
use killick_operator::settings::{Consent, Settings};

use crate::cluster::connection::Connection;
use crate::flags::{RunFlags, default_cas};
use crate::logging::{self, LogFormat};
use crate::outcome::Outcome;
use crate::signals;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Any of cluster-bundle, cluster-secret, synced-secret, secret-template, webhook-certificate [default: all]
    #[arg(long, env = "KILLICK_CONTROLLERS", value_delimiter = ',', value_name = "NAMES")]
    controllers: Option<Vec<String>>,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, env = "KILLICK_LISTEN", default_value_t = Settings::default().listen, value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Serve only objects labelled killick.dev/instance=NAME [default: only those without the label]
    #[arg(long, env = "KILLICK_INSTANCE", value_name = "NAME")]
    instance: Option<String>,
    /// Serve SecretTemplates and SyncedSecrets in these namespaces only, with no cluster-wide right
    #[arg(long, env = "KILLICK_NAMESPACES", value_delimiter = ',', value_name = "NAMES")]
    namespaces: Vec<String>,
    /// With --namespaces: RECEIVER accepts SyncedSecrets from SENDER. May be repeated
    #[arg(long, env = "KILLICK_ACCEPT_FROM", value_delimiter = ',', value_name = "RECEIVER=SENDER")]
    accept_from: Vec<Consent>,
    /// How many copies are written at once
    #[arg(long, env = "KILLICK_CONCURRENCY", default_value_t = Settings::default().concurrency, value_name = "N")]
    concurrency: NonZeroU16,
    /// How long copies stay whose SyncedSecret was deleted while killick was down
    #[arg(long, env = "KILLICK_ORPHAN_GRACE", default_value = "1h", value_name = "DURATION")]
    orphan_grace: killick_api::Duration,
    /// The certificates of the source defaultCAs, in place of Mozilla's. Read once, at the start
    #[arg(long, env = "KILLICK_DEFAULT_CAS", value_name = "FILE")]
    default_cas: Option<PathBuf>,
    /// The format of the log. RUST_LOG sets its level
    #[arg(long, env = "KILLICK_LOG_FORMAT", value_enum, default_value_t, value_name = "FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    compat: RunFlags,
}

/// One thread keeps memory low, and is enough: the API server does far more for each request than its client.
#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let stop = signals::stop()?;
    logging::start(args.log_format);
    let settings = settings(args)?;
    killick_operator::run(connection.config().await?, settings, stop).await?;
    Ok(Outcome::Fine)
}

fn settings(args: Args) -> anyhow::Result<Settings> {
    let mut settings = Settings::default();
    if let Some(names) = args.controllers {
        let names = names.iter().filter(|name| !name.is_empty()).map(|name| name.parse());
        settings.controllers = Some(names.collect::<Result<_, _>>().context("--controllers")?);
    }
    settings.listen = args.listen;
    settings.instance = args.instance.filter(|name| !name.is_empty());
    // A blank name stays, to be refused: dropping it could widen the operator to the whole cluster.
    settings.namespaces = args.namespaces.iter().map(|name| name.trim().to_owned()).collect();
    settings.accept_from = args.accept_from;
    settings.concurrency = args.concurrency;
    settings.orphan_grace = args.orphan_grace.get();
    settings.default_cas = args.default_cas.as_deref().map(default_cas).transpose()?;
    settings.compat = args.compat.options()?;
    Ok(settings)
}
