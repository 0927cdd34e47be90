//! The loop that each replica runs: update the Secrets and configurations, reload the certificate, say how things
//! stand, and wait for a change.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use killick_keeper::Keeper;
use killick_lease::Election;
use kube::api::{Api, ApiResource};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::configure::Configurer;
use crate::plan::{Leader, Plan};
use crate::reporter::Reporter;
use crate::watch::watch;
use crate::{Certificate, Level, Metrics, status};

/// Every replica runs the keeper, which is safe without a leader. Only the leader writes rules, because in a rolling
/// update the old and new replicas may want different ones and would overwrite each other.
pub(crate) async fn run(
    client: kube::Client,
    plan: &Plan,
    certificate: &Certificate,
    metrics: &Metrics,
    stop: &CancellationToken,
) {
    let election = plan.lease().map(|name| Election::new(client.clone(), &plan.job.namespace, name));
    let is_leader: Leader = match election.as_ref().map(Election::leadership) {
        Some(leadership) => Arc::new(move || leadership.is_leader()),
        None => plan.settings.leader.clone().unwrap_or_else(|| Arc::new(|| false)),
    };
    let changed = Notify::new();
    let secrets = Api::namespaced_with(client.clone(), &plan.job.namespace, &ApiResource::erase::<Secret>(&()));
    let secrets = [plan.job.secret.clone(), plan.job.authority_secret()].map(|name| (secrets.clone(), name));
    let targets = plan.job.targets.iter().map(|target| (target.kind.api(&client), target.name.clone()));
    let watches: Vec<_> = secrets.into_iter().chain(targets).map(|(api, name)| watch(api, name, &changed)).collect();

    let finished = CancellationToken::new();
    let work = async {
        let keeping = keep(&client, plan, certificate, metrics, &*is_leader, &changed);
        let all = async { tokio::join!(keeping, futures::future::join_all(watches), follow(&*is_leader, &changed)) };
        stop.run_until_cancelled(all).await;
        finished.cancel();
    };
    tokio::join!(work, futures::future::OptionFuture::from(election.map(|election| election.run(finished.clone()))));
}

async fn keep(
    client: &kube::Client,
    plan: &Plan,
    certificate: &Certificate,
    metrics: &Metrics,
    is_leader: &(dyn Fn() -> bool + Sync),
    changed: &Notify,
) {
    let (mut keeper, mut configurer) = (Keeper::new(client.clone()), Configurer::new(client.clone(), plan, is_leader));
    let mut reporter = Reporter::new(client.clone(), &plan.job, metrics);
    loop {
        let mut report = keeper.round(&plan.job, plan).await;
        if let Some((serving, _)) = &report.serving {
            certificate.load(serving);
        }
        status::review_targets(plan, &mut report);
        let has_rules = plan.settings.level >= Level::Rules && !plan.configurations.is_empty();
        let writes_rules = has_rules && is_leader();
        if writes_rules {
            configurer.round(&mut report).await;
        }
        reporter.tell(&keeper, &mut report, writes_rules || !has_rules).await;
        // A change and a timeout both start the next round.
        let _ = timeout(report.again, changed.notified()).await;
    }
}

/// Signals when this replica becomes the leader. An application's own election is only a callback, so it is polled.
async fn follow(is_leader: &(dyn Fn() -> bool + Sync), changed: &Notify) {
    let mut led = false;
    loop {
        let leads = is_leader();
        if leads && !led {
            changed.notify_one();
        }
        led = leads;
        sleep(Duration::from_millis(250)).await;
    }
}
