//! `killick wait`: returns once an owner's targets hold what its sources give.
//!
//! Status alone cannot tell that, since it still says Ready just after a source is edited. So once it does, the copies
//! are compared with the owner's plan.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::bail;
use killick_api::kinds::OwnerKind;
use killick_operator::preview::remainder::{Remainder, remainder};
use killick_operator::preview::workloads::Rollouts;
use killick_operator::settings::Options;

use crate::cluster::connection::Connection;
use crate::cluster::inventory::{Inventory, Owner};
use crate::cluster::named::Named;
use crate::cluster::reader::Cluster;
use crate::outcome::Outcome;
use crate::output::{self, ProgressBar, Tone};

/// The shortest and the longest pause between two looks at the status.
const PAUSES: (Duration, Duration) = (Duration::from_millis(25), Duration::from_millis(500));

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The object, such as clustersecret/registry
    #[arg(value_name = "KIND/NAME")]
    owner: Named,
    /// Give up after this long, with exit status 1. With 0 it looks once
    #[arg(long, default_value = "5m", value_name = "DURATION")]
    timeout: killick_api::Duration,
    /// Also wait until the workloads that follow its copies have been restarted for them
    #[arg(long)]
    workloads: bool,
}

/// What the looks so far have shown.
#[derive(Default)]
struct Waiter {
    /// The copies that no look has found current yet. One that was current once has had what the sources held at the
    /// start, so sources that never stop changing do not keep the command waiting.
    left: Option<BTreeSet<String>>,
    /// Set once the copies are current, if the workloads are waited for. With how many of them are left.
    rollouts: Option<(Rollouts, usize)>,
}

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    let (cluster, began) = (Cluster::connect(connection)?, Instant::now());
    let (bar, mut waiter) = (ProgressBar::new(), Waiter::default());
    loop {
        let (owner, look_began) = (args.owner.read(&cluster)?, Instant::now());
        let mut why = if waiter.rollouts.is_none() { waiter.look(&cluster, &owner)? } else { None };
        if why.is_none() && args.workloads {
            why = waiter.look_at_workloads(&cluster, &owner)?;
        }
        let Some(why) = why else {
            drop(bar);
            waiter.report(&owner)?;
            return Ok(Outcome::Fine);
        };
        let Some(rest) = args.timeout.get().checked_sub(began.elapsed()) else {
            drop(bar);
            output::eprint_line(&format!("{} is not current after {}: {why}", owner.title(), args.timeout));
            return Ok(Outcome::Findings);
        };
        let targets = owner.targets().unwrap_or_default();
        let not_left = targets.desired.saturating_sub(waiter.left.as_ref().map_or(0, BTreeSet::len));
        match &waiter.rollouts {
            Some((rollouts, left)) => bar.show(rollouts.total - left, rollouts.total),
            None => bar.show(if is_ready(&owner) { not_left } else { targets.synced }, targets.desired),
        }
        // A comparison reads every copy, so at least as much time is left between two as each takes.
        std::thread::sleep((began.elapsed() / 4).clamp(PAUSES.0, PAUSES.1).max(look_began.elapsed()).min(rest));
    }
}

fn is_ready(owner: &Owner) -> bool {
    owner.is_observed() && owner.reported().tone == Tone::Good
}

impl Waiter {
    fn report(&self, owner: &Owner) -> std::io::Result<()> {
        let Some((rollouts, _)) = &self.rollouts else {
            return output::print(&format!("{} is current.\n", owner.title()));
        };
        for workload in &rollouts.passed_over {
            output::eprint_line(&format!(
                "warning: {workload} was failing already and has no available Pod, so it was not waited for"
            ));
        }
        let current = output::count(rollouts.total - rollouts.passed_over.len(), "workload");
        output::print(&format!("{} is current, with {current}.\n", owner.title()))
    }

    /// Says which are left, if any.
    fn look_at_workloads(&mut self, cluster: &Cluster, owner: &Owner) -> anyhow::Result<Option<String>> {
        let (rollouts, left) = match &mut self.rollouts {
            Some(known) => known,
            None => self.rollouts.insert((cluster.block_on(Rollouts::read(&cluster.access()?, &owner.object))?, 0)),
        };
        let verdicts = cluster.block_on(rollouts.look())?;
        *left = verdicts.len();
        let lines = verdicts.iter().take(5).map(|it| format!("\n  {}: {}: {}", it.workload, it.reason, it.message));
        Ok((*left > 0).then(|| format!("{} left{}", output::count(*left, "workload"), lines.collect::<String>())))
    }

    /// Says what is left, if anything.
    fn look(&mut self, cluster: &Cluster, owner: &Owner) -> anyhow::Result<Option<String>> {
        if !owner.is_observed() {
            return Ok(Some("no operator has answered its last change".into()));
        } else if !is_ready(owner) {
            let health = owner.reported();
            return Ok(Some(format!("{}: {}", health.reason, health.message)));
        } else if owner.kind == OwnerKind::WebhookCertificate {
            return Ok(None);
        }
        let inventory = Inventory::read(cluster, None)?;
        let Remainder { mut left, blockers, unread, unlisted, hides_targets, source_version } =
            cluster.block_on(remainder(&cluster.access()?, &inventory.objects(), &owner.object, Options::default()))?;
        if let Some(what) = unread.first() {
            bail!("cannot tell whether {} is current: {what}", owner.title());
        } else if let Some((_, upstream)) = unlisted.iter().find(|(kind, _)| inventory.hides(*kind)) {
            bail!(
                "cannot tell whether {} is current: it is made from a copy of {upstream}, which you may not list",
                owner.title()
            );
        } else if !blockers.is_empty() {
            return Ok(Some(blockers.join("\n")));
        }
        left.retain(|copy| self.left.as_ref().is_none_or(|before| before.contains(copy)));
        let left = self.left.insert(left);
        if !left.is_empty() {
            return Ok(Some(format!("{} left: {}", left.len(), output::first_few(&*left))));
        }
        if !hides_targets {
            return Ok(None);
        }
        // A tenant cannot read the copies in other namespaces. Status says which version of the source they hold.
        let delivered = owner.object["status"]["sourceVersion"].as_str().and_then(|it| it.parse::<u64>().ok());
        match delivered.zip(source_version) {
            Some((delivered, source)) => {
                Ok((delivered < source).then(|| "its source's last change has not arrived".into()))
            }
            None => bail!("cannot tell whether {} is current: you may not read its targets", owner.title()),
        }
    }
}
