//! Tells people what a round has found and done: in the log, the metrics, Events, and the status on the serving Secret.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::api::events::v1::Event;
use k8s_openapi::jiff::Timestamp;
use killick_api::annotations::{OWNER, STATUS_JSON};
use killick_api::event::{Regarding, Severity};
use killick_api::{WebhookStatus, labels, reasons};
use killick_keeper::{Creation, Failure, Job, Keeper, Notice, Problem, Report, call, post_params};
use kube::api::{Api, ObjectMeta};
use tokio::time::Instant;

use crate::Metrics;
use crate::status::{self, Turn};

/// How soon a status that was refused is tried again.
const RETRY: Duration = Duration::from_secs(30);

pub(crate) struct Reporter<'a> {
    events: Api<Event>,
    job: &'a Job,
    metrics: &'a Metrics,
    last: Option<WebhookStatus>,
    turn: Turn,
    /// The message of the last problem that this replica has had.
    had: Option<String>,
    /// The problems that are logged already.
    logged: BTreeSet<String>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(client: kube::Client, job: &'a Job, metrics: &'a Metrics) -> Self {
        let events = Api::namespaced(client, &job.namespace);
        Self { events, job, metrics, last: None, turn: Turn::default(), had: None, logged: BTreeSet::new() }
    }

    /// A replica that leaves the rules to a leader does not `see_all` problems.
    pub(crate) async fn tell(&mut self, keeper: &Keeper, report: &mut Report, sees_all: bool) {
        let stored = annotation(&report.metadata, STATUS_JSON).and_then(WebhookStatus::parse);
        let last = stored.as_ref().or(self.last.as_ref());
        let may_end = sees_all || last.map(|last| &last.message) == self.had.as_ref();
        let own = status::of(self.job, report, last, may_end);
        self.had = report.readiness().err().map(|problem| problem.message).or(self.had.take());
        self.metrics.show(self.job, &own, own.is_ready() && report.readiness().is_ok());
        let unstored = self.store(keeper, report, &own).await;
        self.last = Some(own);

        let problems = report.problem.iter().chain(report.targets.values().flatten()).chain(&unstored);
        let problems = problems.filter(|problem| problem.reason != reasons::DELIVERING);
        let messages: BTreeSet<String> = problems.map(|problem| problem.message.clone()).collect();
        messages.difference(&self.logged).for_each(|message| tracing::warn!("{message}"));
        self.logged = messages;

        let loss = (report.created == Some(Creation::AfterLoss)).then(|| self.job.loss());
        for notice in report.notices.iter().chain(&loss) {
            self.emit(&report.metadata, notice).await;
        }
    }

    /// Returns why it could not.
    async fn store(&mut self, keeper: &Keeper, report: &mut Report, own: &WebhookStatus) -> Option<Problem> {
        if annotation(&report.metadata, OWNER) != Some(&WebhookStatus::mark(&self.job.namespace, &self.job.secret)) {
            return None;
        }
        let mut metadata = report.metadata.clone();
        metadata.labels.get_or_insert_default().insert(labels::WEBHOOK.into(), "true".into());
        metadata.annotations.get_or_insert_default().insert(STATUS_JSON.into(), own.text());
        let mut wait = self.turn.wait(own, metadata == report.metadata, Instant::now())?;
        let mut problem = None;
        if wait.is_zero() {
            wait = RETRY;
            match keeper.write_metadata(self.job, &metadata).await {
                Ok(()) => drop(self.turn.wait(own, true, Instant::now())),
                // The watch starts another round.
                Err(Failure::Raced) => {}
                Err(Failure::Refused(refusal)) => problem = Some(refusal),
            }
        }
        report.again = report.again.min(wait);
        problem
    }

    async fn emit(&self, secret: &ObjectMeta, Notice { severity, reason, note, .. }: &Notice) {
        if *severity == Severity::Warning {
            tracing::warn!("{note}");
        }
        let (namespace, uid) = (Some(&*self.job.namespace), secret.uid.as_deref().unwrap_or_default());
        let about = Regarding { api_version: "v1", kind: "Secret", namespace, name: &self.job.secret, uid };
        let instance = std::env::var("HOSTNAME").ok().filter(|name| (1..=128).contains(&name.len()));
        let instance = instance.as_deref().unwrap_or("unknown");
        let event = about.event("killick.dev/webhook", instance, *severity, reason, note, Timestamp::now());
        let event = serde_json::from_value(event).expect("it has the fields of an Event");
        // The right to create Events is optional, and the log has said the same.
        if let Err(Failure::Refused(problem)) =
            call("create", "Event", self.events.create(&post_params(), &event)).await
        {
            tracing::debug!("{}", problem.message);
        }
    }
}

fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    metadata.annotations.as_ref()?.get(key).map(String::as_str)
}
