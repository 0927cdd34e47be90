//! One round of the keeper: read everything, and make each write that is due.

use std::time::Duration;

use futures::TryFutureExt;
use jiff::Timestamp;
use killick_api::{Phase, reasons};
use killick_pki::rotation::{self, Change, Policy, Write};
use kube::api::ObjectMeta;

use crate::damper::Damper;
use crate::injector::{Injector, Pass};
use crate::job::{Job, Owner};
use crate::report::{Creation, Notice, RESYNC, Report, phase};
use crate::request::{Failure, Problem};
use crate::secrets::Stored;

/// A pass reads everything and makes the next write. A full recovery takes fewer passes than this, so reaching the
/// limit means that another writer is interfering, and the round ends.
const MAX_PASSES: usize = 16;

/// Carries out [`rotation::step`]. Any number may run for one certificate, since every write is a compare-and-swap.
pub struct Keeper {
    client: kube::Client,
    /// The back-off for each Secret: index 0 for writes of its data, and 1 for writes of its metadata. A mutating
    /// admission policy can undo every write, which would otherwise cause an endless loop.
    authority_fights: [Damper; 2],
    serving_fights: [Damper; 2],
    injector: Injector,
    failed_rounds: u32,
}

impl Keeper {
    /// A keeper for one certificate.
    pub fn new(client: kube::Client) -> Self {
        Self {
            injector: Injector::new(client.clone()),
            client,
            authority_fights: Default::default(),
            serving_fights: Default::default(),
            failed_rounds: 0,
        }
    }

    /// Makes every write that is due.
    pub async fn round(&mut self, job: &Job, owner: &dyn Owner) -> Report {
        self.injector.begin_round(&job.targets);
        let mut report = Report::default();
        for _ in 0..MAX_PASSES {
            report.again = RESYNC;
            match self.pass(job, owner, &mut report).await {
                Ok(Pass::Stale) => report.again = Duration::from_secs(1),
                Ok(Pass::Final) => break,
                Err(problem) => {
                    report.problem = Some(problem);
                    break;
                }
            }
        }
        report.plan_retry(&mut self.failed_rounds);
        report
    }

    /// Gives the serving Secret this metadata, unless it has changed since that was read.
    pub async fn write_metadata(&self, job: &Job, metadata: &ObjectMeta) -> Result<(), Failure> {
        let serving = Stored::read(&self.client, &job.namespace, &job.secret).await.map_err(Failure::Refused)?;
        serving.write_metadata(metadata).await
    }

    async fn pass(&mut self, job: &Job, owner: &dyn Owner, report: &mut Report) -> Result<Pass, Problem> {
        // Keep this order of reads: targets, serving Secret, authority, clock. It is what makes concurrent keepers
        // agree: see `killick_pki::rotation`.
        let policy = Policy::new(&job.names, job.lifetimes).shared(job.shared);
        let reads = self.injector.read(&job.targets, &|host, _| policy.covers(host)).await;
        let serving = Stored::read(&self.client, &job.namespace, &job.secret).await?;
        report.metadata = serving.metadata();
        let stored = Stored::read(&self.client, &job.namespace, &job.authority_secret()).await?;
        let (authority, authority_metadata) = stored.claim_authority(owner).await?;
        let serving_metadata = serving.claim_serving(owner).await;
        let now = Timestamp::now();

        let mut seen = Vec::new();
        for read in reads.0.values() {
            match read {
                Ok(live) => seen.extend(live.observed()),
                Err(_) => seen.push(rotation::Target::unread()),
            }
        }
        report.targets = reads.problems();
        let policy = policy.rotating(owner.rotate(&serving.metadata()).as_deref());
        let data = serving.serving();
        let step = rotation::step(&policy, &seen, &data, authority.as_ref(), now)
            .map_err(|error| Problem::transient(reasons::ISSUE_FAILED, error.to_string()))?;
        report.serving = step.leaf_expiry.filter(|_| serving_metadata.is_ok()).map(|end| (data, end));
        report.authority.clone_from(&authority);
        report.due_at = step.write.is_none().then_some(step.wake);
        if let Err(problem) = &serving_metadata {
            report.problem = Some(problem.clone());
        }

        let writable = |report: &Report| report.problem.is_none() && owner.may_write();
        let landed = |report: &mut Report, change: Change| {
            tracing::info!(namespace = job.namespace, secret = job.secret, "{change}");
            report.notices.extend(step.exception.map(Notice::from));
            let before = report.phase().unwrap_or_default();
            report.notices.extend(step.write.as_ref().and_then(|write| progress(job, before, write)));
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
        if self.injector.inject(&reads, &authority.trust(job.lifetimes.drain()), owner, report).await == Pass::Stale {
            return Ok(Pass::Stale);
        }
        let Some(serving_metadata) = serving_metadata.ok().filter(|_| writable(report)) else { return Ok(Pass::Final) };

        if step.write.is_none() {
            report.wake_at(step.wake);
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
}

/// The notice of a write that renews the certificate, or takes the rotation from the phase `before` to another.
fn progress(job: &Job, before: Phase, write: &(Change, Write)) -> Option<Notice> {
    match write {
        (Change::Renew, _) => {
            Some(Notice::normal(reasons::RENEWED, "the certificate was renewed, with a new key".into()))
        }
        (_, Write::Authority(new)) => Some(phase(new))
            .filter(|phase| *phase != before)
            .map(|phase| Notice::normal(phase.name(), phase.meaning(job.lifetimes.settle(), job.lifetimes.drain()))),
        (_, Write::Serving(_)) => None,
    }
}
