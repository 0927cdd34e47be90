//! The loop that each replica runs: update the Secrets and configurations, reload the certificate, and wait for a
//! change.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Secret;
use killick_api::annotations::{OWNER, ROTATE};
use killick_api::reasons;
use killick_keeper::{Claimed, Creation, Keeper, Owner, Problem};
use killick_lease::Election;
use killick_retry::backoff;
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, WatchEvent, WatchParams};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::configure::Configurer;
use crate::plan::{Leader, Plan};
use crate::{Certificate, Level};

const WATCH_SECONDS: u32 = 290;

/// Every replica runs the keeper, which is safe without a leader. Only the leader writes rules, because in a rolling
/// update the old and new replicas may want different ones and would overwrite each other.
pub(crate) async fn run(client: kube::Client, plan: &Plan, certificate: &Certificate, stop: &CancellationToken) {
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
        let keeping = keep(&client, plan, certificate, &*is_leader, &changed);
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
    is_leader: &(dyn Fn() -> bool + Sync),
    changed: &Notify,
) {
    let (mut keeper, mut configurer) = (Keeper::new(client.clone()), Configurer::new(client.clone(), plan, is_leader));
    let mut told = BTreeSet::new();
    loop {
        let mut report = keeper.round(&plan.job, plan).await;
        if let Some((serving, _)) = &report.serving {
            certificate.load(serving);
        }
        let mut problems = Vec::from_iter(report.problem.clone());
        if plan.settings.level >= Level::Rules && is_leader() {
            problems.extend(configurer.round(&mut report).await);
        }
        for target in &plan.job.targets {
            let wanted = plan.configurations.iter().find(|wanted| wanted.target == *target);
            // Two cases are not problems. From `Rules` up, a configuration with no wanted entries needs no CA. At
            // `Lifecycle`, killick creates a missing configuration itself.
            let idle = plan.settings.level >= Level::Rules && wanted.is_some_and(|wanted| wanted.entries.is_empty());
            let ours_to_create = plan.settings.level == Level::Lifecycle && wanted.is_some();
            match report.targets.get(target) {
                Some(problem) if !idle => problems.extend(problem.clone()),
                None if !idle && !ours_to_create && report.problem.is_none() => {
                    problems.push(Problem::lasting(
                        reasons::NOT_FOUND,
                        format!("{target} does not exist: it gets the CA once it does"),
                    ));
                }
                _ => {}
            }
        }
        let messages: BTreeSet<String> = problems.into_iter().map(|problem| problem.message).collect();
        messages.difference(&told).for_each(|message| tracing::warn!("{message}"));
        report.exceptions.iter().for_each(|exception| tracing::warn!("{exception}"));
        report.replaced.iter().for_each(|warning| tracing::warn!("{warning}"));
        if report.created == Some(Creation::AfterLoss) {
            tracing::warn!("{}", plan.job.loss());
        }
        told = messages;
        // A change and a timeout both start the next round.
        let _ = timeout(report.again, changed.notified()).await;
    }
}

/// Signals each change of one object. It never lists, so `watch` on that name is the only right that it needs.
async fn watch(api: Api<DynamicObject>, name: String, changed: &Notify) {
    let params =
        WatchParams::default().fields(&format!("metadata.name={name}")).timeout(WATCH_SECONDS).disable_bookmarks();
    let mut failures = 0;
    loop {
        let session = async {
            let mut events = api.watch_metadata(&params, "0").await?.boxed();
            while let Some(event) = events.next().await {
                if let WatchEvent::Error(status) = event? {
                    return Err(kube::Error::Api(status));
                }
                changed.notify_one();
            }
            Ok::<_, kube::Error>(())
        };
        let pause = match timeout(Duration::from_secs(u64::from(WATCH_SECONDS) + 10), session).await {
            Ok(Err(error)) => {
                if failures == 0 {
                    tracing::warn!(name, %error, "cannot watch, and polls until it can");
                }
                failures += 1;
                backoff::doubled(failures - 1, Duration::from_secs(1), Duration::from_secs(30))
            }
            _ => {
                failures = 0;
                Duration::ZERO
            }
        };
        sleep(pause + Duration::from_millis(fastrand::u64(200..400))).await;
        // An object that was deleted between two watches causes no event, so run a round anyway.
        changed.notify_one();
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

/// Adds the annotation `killick.dev/owner` for a webhook in `namespace`. Fails if the object is someone else's, or if
/// it is unmarked and `may_take` is false.
///
/// The mark does not name the Service, so that a webhook keeps its CA and its configurations when its Service is
/// renamed.
pub(crate) fn mark(metadata: &mut ObjectMeta, object: &str, namespace: &str, may_take: bool) -> Result<(), Problem> {
    let name = metadata.name.as_deref().unwrap_or_default();
    let ours = killick_api::Owner::new("Webhook", namespace, name, name).to_string();
    let controller = metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let obstacle = match (metadata.annotations.as_ref().and_then(|marks| marks.get(OWNER)), controller) {
        (_, Some(owner)) => format!("{} {} controls it: remove that ownerReference", owner.kind, owner.name),
        (Some(mark), _) if *mark == ours => return Ok(()),
        (Some(mark), _) => format!("it belongs to {mark:?}: remove its annotation {OWNER}"),
        (None, None) if !may_take => "killick did not make it: delete it, or adopt it if it is this webhook's".into(),
        (None, None) => {
            metadata.annotations.get_or_insert_default().insert(OWNER.into(), ours);
            return Ok(());
        }
    };
    Err(Problem::lasting(reasons::TARGET_CONFLICT, format!("{object} is left alone, since {obstacle}")))
}

impl Owner for Plan {
    fn claim<'a>(&'a self, name: &'a str, existing: Option<&'a Secret>, may_adopt: bool) -> Claimed<'a> {
        let mut metadata = existing.map(|secret| secret.metadata.clone()).unwrap_or_default();
        metadata.name = Some(name.into());
        // Helm charts often create an empty Secret for the Pod to fill. Taking it over destroys nothing, so it needs no
        // `adopt_existing`.
        let empty = existing
            .and_then(|secret| secret.data.as_ref())
            .is_none_or(|data| data.values().all(|value| value.0.is_empty()));
        let namespace = &self.job.namespace;
        let may_take = empty || (may_adopt && self.settings.adopt);
        let marked = mark(&mut metadata, &format!("Secret {namespace}/{name}"), namespace, may_take);
        Box::pin(std::future::ready(marked.map(|()| metadata)))
    }

    fn rotate(&self, serving: &ObjectMeta) -> Option<String> {
        serving.annotations.as_ref()?.get(ROTATE).cloned()
    }

    fn may_write(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_mark_keeps_its_meaning_and_does_not_pass_to_a_clone() {
        let marked = |name: &str| ObjectMeta {
            name: Some(name.into()),
            annotations: Some([("killick.dev/owner".into(), "Webhook/team/hook-tls/hook-tls".into())].into()),
            ..ObjectMeta::default()
        };
        assert_eq!(mark(&mut marked("hook-tls"), "Secret", "team", false), Ok(()));
        assert!(mark(&mut marked("clone"), "Secret", "team", true).is_err());
    }
}
