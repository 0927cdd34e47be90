//! `killick suspend` and `killick resume`.

use anyhow::bail;
use killick_api::kinds::OwnerKind;
use serde_json::json;

use crate::cluster::connection::Connection;
use crate::cluster::named::{self, Named};
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The object, such as clustersecret/registry
    #[arg(value_name = "KIND/NAME")]
    owner: Named,
}

pub(crate) fn run(args: Args, connection: &Connection, suspends: bool) -> anyhow::Result<Outcome> {
    let cluster = Cluster::connect(connection)?;
    let owner = args.owner.read(&cluster)?;
    if owner.kind == OwnerKind::WebhookCertificate {
        bail!("a WebhookCertificate cannot be suspended, since its certificate would expire");
    } else if !owner.kind.is_native() {
        bail!("{} is another tool's kind, which has no spec.suspend. killick migrate converts it", owner.title());
    }
    named::patch(&cluster, &owner, &json!({"spec": {"suspend": suspends.then_some(true)}}))?;
    output::print(&format!("{} is {}.\n", owner.title(), if suspends { "suspended" } else { "resumed" }))?;
    Ok(Outcome::Fine)
}
