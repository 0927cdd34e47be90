//! Puts CAs into targets, whether they are an authority's or come from a Secret that something else writes.

use std::collections::BTreeMap;

use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use killick_api::reasons;
use killick_pki::rotation::Trust;
use tokio::time::Instant;

use crate::damper::Damper;
use crate::job::{Writer, Written};
use crate::report::{Notice, Report};
use crate::request::{Failure, Problem};
use crate::target::{Live, Matcher, Repair, Target};

pub(crate) struct Injector {
    client: kube::Client,
    fights: BTreeMap<Target, Damper>,
    /// A write that was refused is not tried again in the same round, so that it delays nothing else.
    refused: BTreeMap<Target, Problem>,
}

/// `Stale` if the pass wrote something or lost a race, so that what it read is out of date and another pass is needed.
#[derive(PartialEq)]
pub(crate) enum Pass {
    Stale,
    Final,
}

/// The targets that exist, each as it was read or with why it could not be.
pub(crate) struct Reads(pub(crate) BTreeMap<Target, Result<Live, Problem>>);

impl Reads {
    pub(crate) fn problems(&self) -> BTreeMap<Target, Option<Problem>> {
        let problem =
            |read: &Result<Live, Problem>| read.as_ref().map_or_else(|it| Some(it.clone()), |it| it.unusable.clone());
        self.0.iter().map(|(target, read)| (target.clone(), problem(read))).collect()
    }
}

impl Injector {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self { client, fights: BTreeMap::new(), refused: BTreeMap::new() }
    }

    pub(crate) fn begin_round(&mut self, targets: &[Target]) {
        self.fights.retain(|target, _| targets.contains(target));
        self.refused.clear();
    }

    pub(crate) async fn read(&self, targets: &[Target], matcher: Matcher<'_>) -> Reads {
        let reads: Vec<_> = targets.iter().map(|target| target.read(&self.client, matcher)).collect();
        let reads: Vec<_> = futures::stream::iter(reads).buffered(8).collect().await;
        Reads(
            targets.iter().zip(reads).filter_map(|(target, read)| Some((target.clone(), read.transpose()?))).collect(),
        )
    }

    pub(crate) async fn inject(
        &mut self,
        reads: &Reads,
        trust: &Trust,
        writer: &dyn Writer,
        report: &mut Report,
    ) -> Pass {
        let mut pass = Pass::Final;
        for live in reads.0.values().flatten() {
            match self.inject_one(live, trust, writer, report).await {
                Ok(Pass::Stale) => pass = Pass::Stale,
                Ok(Pass::Final) => {}
                Err(problem) => drop(report.targets.insert(live.target.clone(), Some(problem))),
            }
        }
        pass
    }

    async fn inject_one(
        &mut self,
        live: &Live,
        trust: &Trust,
        writer: &dyn Writer,
        report: &mut Report,
    ) -> Result<Pass, Problem> {
        let (target, injections) = (&live.target, live.injections(trust, Timestamp::now()));
        injections.iter().filter_map(|it| it.next_drop).for_each(|at| report.wake_at(at));
        let Some(repair) = live.repair(&injections).filter(|_| writer.may_write() || live.is_broken(trust)) else {
            return Ok(Pass::Final);
        };
        let (fight, goal) = (self.fights.entry(target.clone()).or_default(), trust.wanted().pem().into_bytes());
        let sets_bundles = matches!(repair, Repair::Bundles(_));
        if let Some(wait) = fight.wait(&goal, Instant::now()).filter(|_| sets_bundles) {
            report.again = report.again.min(wait);
            return Err(Problem::contested(&target.to_string(), "its caBundle"));
        } else if let Some(problem) = self.refused.get(target) {
            return Err(problem.clone());
        }
        match live.write(&self.client, repair).await {
            Ok(()) if sets_bundles => fight.wrote(goal, Instant::now()),
            Ok(()) | Err(Failure::Raced) => return Ok(Pass::Stale),
            Err(Failure::Refused(problem)) => {
                return Err(self.refused.entry(target.clone()).or_insert(problem).clone());
            }
        }

        tracing::info!(object = %target, "injected the CA");
        writer.wrote(Written { name: target.name.clone(), keys: ["caBundle".to_owned()].into(), is_adopted: false });
        if injections.iter().any(|it| it.replaces_all) {
            let note =
                "trusted only other CAs, which were replaced. Calls fail until every pod serves this certificate";
            report.notices.push(Notice::warning(reasons::REPLACED, format!("{target} {note}")).about(target));
        } else if injections.iter().any(|it| it.begins_overlap) {
            let drain = SignedDuration::try_from(trust.drain()).unwrap_or_default();
            let note = format!("{target} has a new CA, and trusts the one before it for another {drain:#}");
            report.notices.push(Notice::normal(reasons::OVERLAPPING, note).about(target));
        }
        Ok(Pass::Stale)
    }
}
