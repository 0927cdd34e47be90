//! Lists a collection, watches it, and resumes or lists again after a failure. It caches no objects.
//!
//! kube's watcher cannot list with a selector and then watch without one, nor parse a page one item at a time. killick
//! needs both, so that its memory does not grow with the cluster's unrelated Secrets and ConfigMaps.

use std::collections::BTreeSet;
use std::time::Duration;

use http::Method;
use killick_retry::backoff;
use tokio::time::{Instant, timeout};

use super::error::ApiError;
use super::frames::{Encoding, Frame, Frames};
use super::query::Query;
use super::requests::{self, ApiClient, JSON, METADATA, METADATA_LIST, Request};
use crate::model::location::Extent;
use crate::telemetry::health::WatchHealth;

/// The `timeoutSeconds` of a watch. The API server ends it then, so a longer silence means a dead connection.
const WATCH_SECONDS: u64 = 45;
/// The resourceVersion that starts a watch at the current state of the API server's watch cache. That is never ahead of
/// a later read, so no change after such a read is missed.
const ANY_VERSION: &str = "0";
/// The API server can answer a watch with 200 and then refuse it with an `ERROR` event. This is how long to wait for
/// one.
const TIME_TO_REFUSE: Duration = Duration::from_millis(100);
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS + 5);
const PROTOBUF_METADATA: &str = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Objects come as JSON, but see [`Detail::WholeOnce`]. The receiver parses each by itself, so one that is malformed affects
/// no other.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// A list begins. If it fails, another `Listing` follows with no `Complete` between them.
    Listing,
    Listed {
        json: &'a [u8],
        has_data: bool,
    },
    /// The list has ended. Any object that was not `Listed` since the last `Listing` is gone.
    Complete,
    Changed(&'a [u8]),
    /// Deleted, or no longer selected.
    Deleted(&'a [u8]),
}

pub(crate) type Sink<'a> = dyn FnMut(Event<'_>) + Send + 'a;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Whole,
    Metadata,
    /// Whole objects in the first list, and metadata from then on. Changes come in protobuf, which only
    /// Kubernetes' own kinds have.
    WholeOnce,
}

pub(crate) struct Watch {
    path: String,
    /// What they list adds up.
    listed: Vec<Query>,
    /// The first of those lists has no data for the objects of these names, even with [`Detail::WholeOnce`].
    spared: BTreeSet<String>,
    /// Listed too, with no data.
    surveyed: Option<Query>,
    watched: Query,
    detail: Detail,
    encoding: Encoding,
    absent_on: &'static [u16],
    /// What to log at the first 404.
    warning: Option<&'static str>,
    only_changes: bool,
    /// With `only_changes`: changes may have been missed, so send `Complete` once the next watch request is accepted.
    owes_complete: bool,
    /// Whether to send the parameter `sendInitialEvents`. True until the API server refuses it with 422.
    has_watch_list: bool,
    version: Option<String>,
    failures: u32,
    /// The last watch request timed out in silence.
    stalled: bool,
    /// The last watch request ended before its time, so etcd may have been restored since.
    was_cut: bool,
}

impl Watch {
    pub(crate) fn new(path: String, query: Query, detail: Detail) -> Self {
        let listed = vec![query.clone()];
        Self {
            path,
            listed,
            spared: BTreeSet::new(),
            surveyed: None,
            watched: query,
            detail,
            encoding: if detail == Detail::WholeOnce { Encoding::Protobuf } else { Encoding::Json },
            absent_on: &[],
            warning: None,
            only_changes: false,
            owes_complete: false,
            has_watch_list: true,
            version: None,
            failures: 0,
            stalled: false,
            was_cut: false,
        }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// Lists with this narrower query. For when the other objects matter only once they change.
    pub(crate) fn listing_only(self, listed: impl Into<Vec<Query>>) -> Self {
        Self { listed: listed.into(), ..self }
    }

    /// Each name must be valid, and costs one more list.
    pub(crate) fn sparing(self, spared: BTreeSet<String>) -> Self {
        Self { spared, ..self }
    }

    /// Lists again, and from now on also the metadata of the objects that `query` selects.
    pub(crate) fn survey(&mut self, query: Query) {
        (self.surveyed, self.version) = (Some(query), None);
    }

    /// Treats the collection as empty while it is not there, and polls until it appears. 404 means that its CRD is not
    /// installed. With `--namespaces`, 403 can mean that the namespace was deleted, and the operator's Role with it. Neither
    /// may fail `/healthz`, which would restart the controllers of all other kinds.
    pub(crate) fn absent_in(self, extent: &Extent) -> Self {
        Self { absent_on: if *extent == Extent::Everywhere { &[404] } else { &[403, 404] }, ..self }
    }

    /// Logs `warning` once, if the collection counts as empty because the cluster does not serve it.
    pub(crate) fn warn_if_unserved(self, warning: &'static str) -> Self {
        Self { warning: Some(warning), ..self }
    }

    /// Reports only changes and no existing objects, so it works without the verb `list`. `Complete` then means that
    /// the watch is open, and that earlier changes may have been missed.
    pub(crate) fn only_changes(self) -> Self {
        Self { only_changes: true, ..self }
    }

    pub(crate) async fn run(mut self, api: &ApiClient, health: &WatchHealth, sink: &mut Sink<'_>) {
        loop {
            let error = self.follow(api, health, sink).await;
            if self.absent_on.contains(&error.code) {
                if let Some(warning) = self.warning.take_if(|_| error.code == 404) {
                    tracing::warn!(watch = self.path, "{warning}");
                }
                sink(Event::Listing);
                sink(Event::Complete);
                self.await_return(health).await;
            } else {
                self.recover(&error, health).await;
            }
        }
    }

    /// Waits before listing an absent collection again, as when its CRD is not installed. The watch counts as healthy
    /// meanwhile, since a restart would not help.
    pub(crate) async fn await_return(&mut self, health: &WatchHealth) {
        self.version = None;
        health.current();
        tokio::time::sleep(LONGEST_PAUSE).await;
    }

    /// Follows the collection until that fails. Called again, it resumes where it can and lists anew where it cannot.
    pub(crate) async fn follow(&mut self, api: &ApiClient, health: &WatchHealth, sink: &mut Sink<'_>) -> ApiError {
        loop {
            let result = match self.version.clone() {
                None if self.only_changes => self.start(api, health, sink).await,
                None => self.list(api, sink).await,
                Some(version) if self.was_cut && !self.only_changes => self.check(&version, api).await,
                Some(version) => self.stream(&version, api, health, sink).await,
            };
            if let Err(error) = result {
                if error.code == 422 && self.only_changes && std::mem::take(&mut self.has_watch_list) {
                    continue;
                }
                if error.code == 403 {
                    health.set_refused(true);
                }
                if matches!(error.code, 404 | 410) || error.has_cause("ResourceVersionTooLarge") {
                    self.version = None;
                }
                return error;
            }
        }
    }

    /// Records the failure and waits before the next try.
    pub(crate) async fn recover(&mut self, error: &ApiError, health: &WatchHealth) {
        health.behind();
        if error.code == 410 {
            tracing::debug!(watch = self.path, "the watch is too old, so the collection is listed again");
        } else {
            tracing::warn!(watch = self.path, %error, "the watch failed and will be tried again");
        }
        let pause = backoff::delay(self.failures, Duration::from_millis(100), LONGEST_PAUSE);
        self.failures += 1;
        tokio::time::sleep(pause.max(error.retry_after.unwrap_or_default())).await;
    }

    /// The API server accepts a watch from a resourceVersion that lies ahead, and reports nothing until it is reached.
    async fn check(&mut self, version: &str, api: &ApiClient) -> Result<(), ApiError> {
        if api.is_rewound(&self.path, version).await? {
            self.version = None;
        }
        self.was_cut = false;
        Ok(())
    }

    /// [`Self::follow`] does this by itself where it must.
    pub(crate) async fn list(&mut self, api: &ApiClient, sink: &mut Sink<'_>) -> Result<(), ApiError> {
        let (accept, page_size) = match self.detail {
            Detail::Whole => (JSON, 500),
            Detail::Metadata => (METADATA_LIST, 500),
            // A copy can take 1 MiB, and the server builds a whole page in memory.
            Detail::WholeOnce => (JSON, 50),
        };
        sink(Event::Listing);
        let mut list = async |query: &Query, accept, page_size| {
            api.list(&self.path, query, accept, page_size, &mut |json| {
                sink(Event::Listed { json, has_data: accept == JSON });
            })
            .await
        };
        let mut first_version = None;
        let others: Vec<_> = self.spared.iter().map(|name| format!("metadata.name!={name}")).collect();
        let narrowed = self.listed[0].clone().with("fieldSelector", &others.join(","));
        for query in [&narrowed].into_iter().chain(&self.listed[1..]) {
            // The watch starts at the first list, so it also tells of whatever changed between two of them.
            first_version.get_or_insert(list(query, accept, page_size).await?);
        }
        for name in &self.spared {
            // The server still loads the data of each page.
            let query = self.listed[0].clone().with("fieldSelector", &Query::name_field(name));
            list(&query, METADATA_LIST, page_size).await?;
        }
        if let Some(query) = &self.surveyed {
            list(query, METADATA_LIST, 500).await?;
        }
        (self.version, self.was_cut) = (first_version, false);
        if self.detail == Detail::WholeOnce {
            self.spared.clear();
            self.detail = Detail::Metadata;
        }
        sink(Event::Complete);
        Ok(())
    }

    /// Opens an `only_changes` watch. It lists only to get a resourceVersion to resume from. If RBAC forbids that, the
    /// watch starts at [`ANY_VERSION`], and has to start over after each request until an event gives it a version.
    async fn start(&mut self, api: &ApiClient, health: &WatchHealth, sink: &mut Sink<'_>) -> Result<(), ApiError> {
        self.owes_complete = true;
        self.version = match api.list(&self.path, &self.listed[0], METADATA_LIST, 500, &mut |_| ()).await {
            Err(error) if error.code == 403 => None,
            listed => Some(listed?),
        };
        let from = self.version.clone();
        self.stream(from.as_deref().unwrap_or(ANY_VERSION), api, health, sink).await
    }

    async fn stream(
        &mut self,
        from: &str,
        api: &ApiClient,
        health: &WatchHealth,
        sink: &mut Sink<'_>,
    ) -> Result<(), ApiError> {
        let query = self.watched.clone().with("watch", "true").with("allowWatchBookmarks", "true");
        let mut query = query.with("resourceVersion", from).with("timeoutSeconds", &WATCH_SECONDS.to_string());
        if self.version.is_none() && self.has_watch_list {
            // From resourceVersion 0 the API server defaults to a streaming list, which fails with an older etcd.
            query = query.with("sendInitialEvents", "false").with("resourceVersionMatch", "NotOlderThan");
        }
        let accept = match (self.detail, self.encoding) {
            (Detail::Whole, _) => JSON,
            (_, Encoding::Json) => METADATA,
            (_, Encoding::Protobuf) => PROTOBUF_METADATA,
        };
        self.was_cut = true;
        health.reached(self.version.as_deref());
        let mut body = api.open(&Request::new(Method::GET, query.on(&self.path)).accept(accept)).await?;
        health.set_refused(false);
        let mut first = None;
        if self.owes_complete {
            first = timeout(TIME_TO_REFUSE, requests::next_chunk(&mut body)).await.ok().transpose()?;
            if first
                .as_ref()
                .is_none_or(|chunk| chunk.as_ref().is_some_and(|event| !event.starts_with(br#"{"type":"ERROR""#)))
            {
                self.owes_complete = false;
                sink(Event::Complete);
            }
        }
        // After a stall, headers alone do not show that the watch works: whatever dropped the last request's events,
        // such as a proxy, may do so again. Wait for an event before reporting health.
        if !self.stalled {
            health.current();
        }
        let opened = Instant::now();
        let mut frames = Frames::new(self.encoding);
        loop {
            let chunk = match first.take() {
                Some(chunk) => Ok(Ok(chunk)),
                None => timeout(SILENCE, requests::next_chunk(&mut body)).await,
            };
            self.stalled = chunk.is_err();
            let Some(chunk) = chunk?? else { break };
            frames.feed(&chunk);
            while let Some(Frame { change, object, version }) = frames.take()? {
                match &*change {
                    "ADDED" | "MODIFIED" => sink(Event::Changed(&object)),
                    "DELETED" => sink(Event::Deleted(&object)),
                    _ => {}
                }
                (self.version, self.failures) = (Some(version), 0);
                health.reached(self.version.as_deref());
                health.current();
            }
        }
        self.was_cut = opened.elapsed().as_secs() < WATCH_SECONDS - 5;
        if opened.elapsed() < Duration::from_secs(1) {
            return Err(ApiError::unanswered("the API server closed the watch at once"));
        }
        self.failures = 0;
        Ok(())
    }
}
