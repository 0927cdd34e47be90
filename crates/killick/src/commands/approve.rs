//! `killick approve`: lets the removals go ahead that the limit holds.

use std::io;

use anyhow::bail;
use killick_api::annotations::APPROVE_REMOVAL;
use killick_operator::preview::hold::hold;
use serde_json::json;

use crate::cluster::connection::Connection;
use crate::cluster::health::Health;
use crate::cluster::named::{self, Named};
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The object, such as clustersecret/registry
    #[arg(value_name = "KIND/NAME")]
    owner: Named,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let cluster = Cluster::connect(connection)?;
    let owner = args.owner.read(&cluster)?;
    let title = owner.title();
    if !owner.kind.row().fans_out {
        bail!("{title} selects no namespaces, so it has no removal limit");
    }
    if !owner.is_observed() {
        output::eprint_line(&format!("No operator has answered the last change to {title} yet. Try again in a moment"));
        return Ok(Outcome::Findings);
    }
    let Some(hold) = cluster.block_on(hold(&cluster.access()?, &owner.object))? else {
        let Health { reason, message, .. } = owner.reported();
        output::eprint_line(&format!("{title} has no hold stored. It is {reason}: {message}"));
        return Ok(Outcome::Findings);
    };

    let copies = if hold.count == 1 { "1 copy".to_owned() } else { format!("{} copies", hold.count) };
    let mut text = format!("{title} would remove {copies}:\n");
    text.extend(hold.first.iter().map(|copy| format!("  {}\n", output::plain(copy))));
    if let more @ 1.. = hold.count.saturating_sub(hold.first.len()) {
        text += &format!("  and {more} more, which `killick diff --all` lists\n");
    }
    output::print(&text)?;
    if !args.yes && !agrees()? {
        output::eprint_line("Nothing is approved. --yes approves without asking");
        return Ok(Outcome::Findings);
    }
    named::patch(&cluster, &owner, &json!({"metadata": {"annotations": {APPROVE_REMOVAL: hold.token}}}))?;
    output::print(&format!("Approved the removal of {copies}.\n"))?;
    Ok(Outcome::Fine)
}

fn agrees() -> io::Result<bool> {
    output::print("Remove them? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
