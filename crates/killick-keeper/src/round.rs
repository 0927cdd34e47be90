//! One round of the keeper: read everything, and make each write that is due.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, TryFutureExt};
use jiff::Timestamp;
use killick_api::reasons;
use killick_pki::rotation::{self, Authority, Change, Exception, Policy, Serving, Write};
use killick_retry::backoff;
use tokio::time::Instant;

use crate::damper::Damper;
use crate::job::{Job, Owner, Written};
use crate::request::{Failure, Problem};
use crate::secrets::Stored;
use crate::target::{Live, Repair, Target};

/// A pass reads everything and makes the next write. A full recovery takes fewer passes than this, so reaching the
/// limit means that another writer is interfering, and the round ends.
const MAX_PASSES: usize = 16;
/// The longest time between rounds. Timers do not run while a machine is suspended, and a watch can die silently.
const RESYNC: Duration = Duration::from_secs(600);
/// The first and the longest pause after a round that failed.
const RETRIES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(64));

/// How things stand after a round.
#[derive(Debug, Default)]
pub struct Report {
    /// The stored authority.
    pub authority: Option<Authority>,
    /// The serving Secret's data and its leaf's expiry. `None` if the leaf cannot be used.
    pub serving: Option<(Serving, Timestamp)>,
    /// What is wrong with the Secrets.
    pub problem: Option<Problem>,
    /// Each target that exists, and what is wrong with it.
    pub targets: BTreeMap<Target, Option<Problem>>,
    /// The writes of this round that may have made calls to the webhook fail.
    pub exceptions: Vec<Exception>,
    /// A warning for each target that trusted only other CAs, which this round took out of it.
    pub replaced: Vec<String>,
    /// Set if this round has made an authority, there being none.
    pub created: Option<Creation>,
    /// When the next round is due, if nothing changes before.
    pub again: Duration,
}

/// What an authority was made in place of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    /// The serving Secret shows no trace of an earlier one.
    First,
    /// One that killick had made, and that is lost.
    AfterLoss,
}

/// Carries out [`rotation::step`]. Any number may run for one certificate, since every write is a compare-and-swap.
pub struct Keeper {
    client: kube::Client,
    /// The back-off for each Secret: index 0 for writes of its data, and 1 for writes of its metadata. A mutating
    /// admission policy can undo every write, which would otherwise cause an endless loop.
    authority_fights: [Damper; 2],
    serving_fights: [Damper; 2],
    target_fights: BTreeMap<Target, Damper>,
    failed_rounds: u32,
}

/// `Stale` if the pass wrote something or lost a race, so that what it read is out of date and another pass is needed.
#[derive(PartialEq)]
enum Pass {
    Stale,
    Final,
}

impl Keeper {
    /// A keeper for one certificate.
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            authority_fights: Default::default(),
            serving_fights: Default::default(),
            target_fights: BTreeMap::new(),
            failed_rounds: 0,
        }
    }

    /// Makes every write that is due.
    pub async fn round(&mut self, job: &Job, owner: &dyn Owner) -> Report {
        self.target_fights.retain(|target, _| job.targets.contains(target));
        let mut report = Report::default();
        // A write that was refused is not tried again in this round, so that it delays nothing else.
        let mut refused = BTreeMap::new();
        for _ in 0..MAX_PASSES {
            report.again = RESYNC;
            match self.pass(job, owner, &mut report, &mut refused).await {
                Ok(Pass::Stale) => report.again = Duration::from_secs(1),
                Ok(Pass::Final) => break,
                Err(problem) => {
                    report.problem = Some(problem);
                    break;
                }
            }
        }
        if report.problem.iter().chain(report.targets.values().flatten()).any(|problem| problem.retry) {
            report.again = report.again.min(backoff::delay(self.failed_rounds, RETRIES.0, RETRIES.1));
            self.failed_rounds = self.failed_rounds.saturating_add(1);
        } else {
            self.failed_rounds = 0;
        }
        report
    }

    async fn pass(
        &mut self,
        job: &Job,
        owner: &dyn Owner,
        report: &mut Report,
        refused: &mut BTreeMap<Target, Problem>,
    ) -> Result<Pass, Problem> {
        // Keep this order of reads: targets, serving Secret, authority, clock. It is what makes concurrent keepers
        // agree: see `killick_pki::rotation`.
        let policy = Policy::new(&job.names, job.lifetimes).shared(job.shared);
        let reads: Vec<_> = job.targets.iter().map(|target| target.read(&self.client, &policy)).collect();
        let reads: Vec<_> = futures::stream::iter(reads).buffered(8).collect().await;
        let serving = Stored::read(&self.client, &job.namespace, &job.secret).await?;
        let stored = Stored::read(&self.client, &job.namespace, &job.authority_secret()).await?;
        let (authority, authority_metadata) = stored.claim_authority(owner).await?;
        let serving_metadata = serving.claim_serving(owner).await;
        let now = Timestamp::now();

        let (mut seen, mut lives) = (Vec::new(), Vec::new());
        report.targets.clear();
        for (target, read) in job.targets.iter().zip(reads) {
            match read {
                Ok(None) => {}
                Ok(Some(live)) => {
                    seen.extend(live.observed());
                    report.targets.insert(target.clone(), live.unusable.clone());
                    lives.push(live);
                }
                Err(problem) => {
                    seen.push(rotation::Target::unread());
                    report.targets.insert(target.clone(), Some(problem));
                }
            }
        }
        let policy = policy.rotating(owner.rotate(&serving.metadata()).as_deref());
        let data = serving.serving();
        let step = rotation::step(&policy, &seen, &data, authority.as_ref(), now)
            .map_err(|error| Problem::transient(reasons::ISSUE_FAILED, error.to_string()))?;
        report.serving = step.leaf_expiry.filter(|_| serving_metadata.is_ok()).map(|end| (data, end));
        report.authority.clone_from(&authority);
        if let Err(problem) = &serving_metadata {
            report.problem = Some(problem.clone());
        }

        let writable = |report: &Report| report.problem.is_none() && owner.may_write();
        let landed = |report: &mut Report, change: Change| {
            tracing::info!(namespace = job.namespace, secret = job.secret, "{change}");
            report.exceptions.extend(step.exception);
            if change == Change::Create {
                report.created =
                    Some(if serving.serving().has_killicks_ca() { Creation::AfterLoss } else { Creation::First });
            }
        };
        if let Some((change, Write::Authority(new))) = &step.write
            && writable(report)
        {
            // The step's name is enough as the goal: a rotation never takes the same step twice in a row, so a repeat
            // means that the write was undone.
            let (goal, write) = (
                change.to_string().into(),
                stored.write_authority(&authority_metadata, new).map_ok(|it| owner.wrote(it)),
            );
            match self.authority_fights[0].attempt(goal, stored.contested("its data"), &mut report.again, write).await {
                Ok(()) => landed(report, *change),
                Err(Failure::Raced) => {}
                // Do not return yet. A webhook with a broken `caBundle` can block writes to its own Secret, and
                // `inject` below may repair it.
                Err(Failure::Refused(problem)) => report.problem = Some(problem),
            }
            if report.problem.is_none() {
                return Ok(Pass::Stale);
            }
        }
        let Some(authority) = authority else { return Ok(Pass::Final) };
        if self.inject(&lives, &authority, owner, report, refused).await == Pass::Stale {
            return Ok(Pass::Stale);
        }
        let Some(serving_metadata) = serving_metadata.ok().filter(|_| writable(report)) else { return Ok(Pass::Final) };

        if step.write.is_none() {
            report.again = report.again.min(step.wake.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        }
        let data = serving.serving();
        let written = match &step.write {
            Some((change, Write::Serving(new))) => {
                // Renewals in a row are normal, so the goal includes the leaf that is replaced. Only renewing the same
                // leaf again counts as a repeat.
                let renewed = if *change == Change::Renew { data.certificate() } else { &[] };
                let goal = [new.ca(), renewed, change.to_string().as_bytes(), job.names.concat().as_bytes()].concat();
                let (contested, write) = (
                    serving.contested("its certificate"),
                    serving.write_serving(&serving_metadata, new).map_ok(|it| owner.wrote(it)),
                );
                self.serving_fights[0]
                    .attempt(goal, contested, &mut report.again, write)
                    .await
                    .map(|()| landed(report, *change))
            }
            // `may_write` was false at the authority's write above, and is true now. The next pass makes that write.
            Some((_, Write::Authority(_))) => Ok(()),
            None if stored.metadata() != authority_metadata => {
                let write = stored.write_authority(&authority_metadata, &authority).map_ok(|it| owner.wrote(it));
                self.authority_fights[1]
                    .attempt(Vec::new(), stored.contested("its metadata"), &mut report.again, write)
                    .await
            }
            None if serving.metadata() != serving_metadata => {
                let write = serving.write_serving(&serving_metadata, &data).map_ok(|it| owner.wrote(it));
                self.serving_fights[1]
                    .attempt(Vec::new(), serving.contested("its metadata"), &mut report.again, write)
                    .await
            }
            None => return Ok(Pass::Final),
        };
        match written {
            Ok(()) | Err(Failure::Raced) => Ok(Pass::Stale),
            Err(Failure::Refused(problem)) => Err(problem),
        }
    }

    async fn inject(
        &mut self,
        lives: &[Live],
        authority: &Authority,
        owner: &dyn Owner,
        report: &mut Report,
        refused: &mut BTreeMap<Target, Problem>,
    ) -> Pass {
        let goal = authority.bundle().pem().into_bytes();
        let mut pass = Pass::Final;
        for live in lives {
            let Some(repair) = live.repair(authority) else { continue };
            if !owner.may_write() && !live.is_broken(authority) {
                continue;
            }
            let fight = self.target_fights.entry(live.target.clone()).or_default();
            let counts = matches!(repair, Repair::Bundles(_));
            if let Some(wait) = fight.wait(&goal, Instant::now()).filter(|_| counts) {
                report.again = report.again.min(wait);
                report
                    .targets
                    .insert(live.target.clone(), Some(Problem::contested(&live.target.to_string(), "its caBundle")));
                continue;
            }
            if !refused.contains_key(&live.target) {
                match live.write(&self.client, repair).await {
                    Ok(()) if counts => {
                        tracing::info!(object = %live.target, "injected the CA");
                        owner.wrote(Written {
                            name: live.target.name.clone(),
                            keys: ["caBundle".to_owned()].into(),
                            is_adopted: false,
                        });
                        fight.wrote(goal.clone(), Instant::now());
                        report.replaced.extend(live.replacement_warning(authority));
                    }
                    Ok(()) | Err(Failure::Raced) => {}
                    Err(Failure::Refused(problem)) => drop(refused.insert(live.target.clone(), problem)),
                }
            }
            match refused.get(&live.target) {
                Some(problem) => drop(report.targets.insert(live.target.clone(), Some(problem.clone()))),
                None => pass = Pass::Stale,
            }
        }
        pass
    }
}
