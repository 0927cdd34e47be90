//! `killick demo`: the operator at work on a throwaway control plane.
//!
//! `examples` and `install.yaml` are symlinks, which `cargo package` replaces with the files that they point to.

mod bundle;
mod change;
mod secrets;
mod stage;
mod webhook;

use std::path::PathBuf;

use killick_plane::Version;
use stage::Stage;

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave the cluster and the operator running until Ctrl-C, and print the kubeconfig's path
    #[arg(long)]
    keep: bool,
    /// The CA certificates to deliver [default: the system's]
    #[arg(long, value_name = "FILE", env = "SSL_CERT_FILE")]
    roots: Option<PathBuf>,
    /// The release of Kubernetes to start
    #[arg(long, value_name = "VERSION", default_value_t)]
    kubernetes_version: Version,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let roots = bundle::Roots::read(args.roots)?;
    let stage = Stage::start(args.kubernetes_version)?;
    bundle::play(&stage, &roots)?;
    secrets::play(&stage)?;
    change::play(&stage)?;
    webhook::play(&stage)?;
    stage.heading("killick status");
    stage.killick(&["status"])?;
    if args.keep {
        return stage.keep().map(|()| Outcome::Fine);
    }
    drop(stage);
    crate::output::print("\nThe cluster is gone. To look around in it, run `killick demo --keep`.\n")?;
    Ok(Outcome::Fine)
}
