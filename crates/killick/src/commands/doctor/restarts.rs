//! Workloads whose restarts fail, and the changes that they hold up.

use std::collections::BTreeMap;

use killick_api::reasons;
use killick_operator::State;
use killick_operator::preview::workloads::{self, Verdict};

use super::report::Report;
use crate::cluster::reader::Cluster;
use crate::output::{Finding, Severity, count, first_few};

pub(super) fn examine(cluster: &Cluster, namespace: Option<&str>, report: &mut Report) -> anyhow::Result<()> {
    let (verdicts, forbidden) = cluster.block_on(workloads::examine(&cluster.access()?, namespace))?;
    forbidden.iter().for_each(|what| report.not_checked(what));
    let (mut failed, mut waiting) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for Verdict { workload, state, reason, message, remedy, halts, faults, .. } in verdicts {
        halts.into_iter().for_each(|cause| failed.entry(cause).or_default().push(workload.clone()));
        let skipped = faults.into_iter().filter(|it| !message.contains(it));
        report.add(&workload, skipped.map(|it| Finding::new(Severity::Warning, reasons::INVALID_ANNOTATION, it)));
        if reason == reasons::RESTARTS_HALTED {
            waiting.push(workload);
        } else if state == State::Failing && reason != reasons::UNAVAILABLE {
            let finding =
                Finding { remedy: remedy.map(str::to_owned), ..Finding::new(Severity::Error, reason, message) };
            report.add(&workload, [finding]);
        }
    }
    let halted = |message: String| {
        Finding::new(Severity::Error, reasons::RESTARTS_HALTED, message)
            .with_remedy("mend the change, which restarts the failed workloads first, or mend those")
    };
    for (cause, workloads) in &failed {
        let rollouts = count(workloads.len(), "failed rollout");
        report.add(
            cause,
            [halted(format!("its change restarts no more workloads, after {rollouts}: {}", first_few(workloads)))],
        );
    }
    // The rollouts that have failed are in other namespaces.
    if let Some(first) = waiting.first().filter(|_| failed.is_empty()) {
        let message = format!("a change that has made other workloads fail is held back from {}", first_few(&waiting));
        report.add(first, [halted(message)]);
    }
    Ok(())
}
