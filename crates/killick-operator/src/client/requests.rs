//! Requests to the API server. Each has a timeout and is retried after a 429, and no write is sent without the Lease.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Method};
use http_body_util::BodyExt;
use killick_lease::Leadership;
use kube::client::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::connect::{ConnectError, connect_with};
use super::error::ApiError;
use super::items::Items;
use super::limiter::{Limiter, Pass};
use super::query::Query;
use crate::telemetry::metrics::Metrics;

/// The request timeout. It is above the 30 s that an admission webhook may take, so that the webhook's failure is
/// reported and not this timeout.
const PATIENCE: Duration = Duration::from_secs(35);
const TRIES_WHEN_BUSY: u32 = 3;
/// The API server walks the rest of a collection for each page, so pages of small objects grow, up to these sizes.
const PAGE_BYTES: usize = 4 << 20;
const LARGEST_PAGE: usize = 500;

pub(crate) const JSON: &str = "application/json";
pub(crate) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub(crate) const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
pub(crate) const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/// One request, which may be sent more than once.
pub(crate) struct Request {
    method: Method,
    path: String,
    accept: &'static str,
    body: Option<(&'static str, Bytes)>,
}

impl Request {
    pub(crate) fn new(method: Method, path: String) -> Self {
        Self { method, path, accept: JSON, body: None }
    }

    pub(crate) fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub(crate) fn body(self, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { body: Some((content_type, body.into())), ..self }
    }

    pub(crate) fn json(self, body: &serde_json::Value) -> Self {
        self.body(JSON, body.to_string())
    }
}

#[derive(Clone)]
pub(crate) struct ApiClient {
    client: kube::Client,
    /// A client with no credentials, for requests with a ServiceAccount's token. They must not be able to authenticate
    /// as the operator, as they would with its client certificate.
    anonymous: kube::Client,
    token: Option<Arc<str>>,
    /// The user to impersonate.
    user: Option<Arc<str>>,
    /// `None` for the command line, which may ask for a token and make no other write.
    leadership: Option<Leadership>,
    patience: Duration,
    /// Each request in flight takes a connection, so a thousand owners must not all read at once.
    limiter: Option<Limiter>,
    rewinds: Arc<Notify>,
}

/// Builds a kube client that counts its requests. kube's own retries are off, since [`ApiClient`] must check the Lease
/// before each attempt at a write.
pub(crate) fn client(mut config: kube::Config, metrics: &Metrics) -> Result<kube::Client, ConnectError> {
    config.default_retry = false;
    connect_with(config, |builder| builder.with_layer(&metrics.request_counter()).build())
}

/// The same server, with no credentials.
pub(crate) fn without_credentials(config: &kube::Config) -> kube::Config {
    let mut anonymous = config.clone();
    anonymous.auth_info = kube::config::AuthInfo::default();
    anonymous
}

impl ApiClient {
    pub(crate) fn new(
        client: kube::Client,
        anonymous: kube::Client,
        leadership: Leadership,
        concurrency: usize,
    ) -> Self {
        let limiter = Some(Limiter::new(concurrency));
        Self { leadership: Some(leadership), limiter, ..Self::reading(client, anonymous, PATIENCE) }
    }

    /// A client that stores nothing, and waits this long for each answer.
    pub(crate) fn reading(client: kube::Client, anonymous: kube::Client, patience: Duration) -> Self {
        Self {
            client,
            anonymous,
            token: None,
            user: None,
            leadership: None,
            patience,
            limiter: None,
            rewinds: Arc::default(),
        }
    }

    pub(crate) fn impersonating(&self, user: &str) -> Self {
        Self { user: Some(user.into()), ..self.clone() }
    }

    /// The same client without its [`Limiter`], for a caller that has one of its own.
    pub(crate) fn unmetered(&self) -> Self {
        Self { limiter: None, ..self.clone() }
    }

    /// The same client for one party, with a share of the [`Limiter`].
    pub(crate) fn with_share(&self) -> Self {
        Self { limiter: self.limiter.as_ref().map(Limiter::share), ..self.clone() }
    }

    /// A client for the same API server that authenticates with this ServiceAccount token alone.
    pub(crate) fn with_token(&self, token: &str) -> Self {
        Self { client: self.anonymous.clone(), token: Some(token.into()), ..self.clone() }
    }

    /// Reads one object. `None` means that the API server answered 404.
    pub(crate) async fn get<T: DeserializeOwned>(&self, path: String) -> Result<Option<T>, ApiError> {
        self.find(Request::new(Method::GET, path)).await
    }

    pub(crate) async fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, ApiError> {
        match self.send(&request).await {
            Err(error) if error.code == 404 => Ok(None),
            result => result.map(Some),
        }
    }

    pub(crate) async fn send<T: DeserializeOwned>(&self, request: &Request) -> Result<T, ApiError> {
        parse(&self.reply_to(request).await?)
    }

    pub(crate) async fn reply_to(&self, request: &Request) -> Result<Bytes, ApiError> {
        let (body, mut pass) = self.begin(request).await?;
        let reply = pass.during(self.read_whole(body)).await?;
        pass.received(reply.len());
        Ok(reply)
    }

    /// Hands each item's JSON to `each` as it arrives, so that memory holds one item however large a page is.
    ///
    /// Returns the resourceVersion of the first page. Later ones can be newer, if etcd was compacted meanwhile, and only a
    /// watch from the first misses nothing. If the API server no longer has that one either, the watch ends in another list.
    pub(crate) async fn list(
        &self,
        path: &str,
        query: &Query,
        accept: &'static str,
        first_page: usize,
        each: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result<String, ApiError> {
        let (mut next, mut first_version, mut page_size) = (String::new(), None, first_page);
        loop {
            let query = query.clone().with("limit", &page_size.to_string()).with("continue", &next);
            let (mut body, mut pass) = match self.begin(&Request::new(Method::GET, query.on(path)).accept(accept)).await
            {
                Err(ref error) if let Some(token) = error.continuation().filter(|token| *token != next) => {
                    token.clone_into(&mut next);
                    continue;
                }
                begun => begun?,
            };
            let (mut items, mut bytes) = (Items::default(), 0);
            while let Some(chunk) = pass.during(timeout(self.patience, next_chunk(&mut body))).await?? {
                pass.received(chunk.len());
                bytes += chunk.len();
                items.feed(&chunk, each);
            }
            if accept == JSON {
                page_size = (page_size * PAGE_BYTES / bytes.max(1)).min(LARGEST_PAGE).max(first_page);
            }
            let Page { metadata } = parse(&items.into_envelope())?;
            let version = first_version.get_or_insert(metadata.resource_version);
            if metadata.next.is_empty() {
                return Ok(std::mem::take(version));
            }
            next = metadata.next;
        }
    }

    /// Whether the collection's resourceVersion is now below one that it has had, as after a restore of etcd.
    pub(super) async fn is_rewound(&self, path: &str, seen: &str) -> Result<bool, ApiError> {
        let request = Request::new(Method::GET, Query::default().with("limit", "1").on(path));
        let Page { metadata } = self.send(&request.accept(METADATA_LIST)).await?;
        let versions = metadata.resource_version.parse::<u64>().ok().zip(seen.parse::<u64>().ok());
        let is_rewound = versions.is_some_and(|(now, seen)| now < seen);
        if is_rewound {
            self.rewinds.notify_waiters();
        }
        Ok(is_rewound)
    }

    /// Returns once a watch finds that the cluster has gone back to an earlier state.
    pub(crate) async fn rewound(&self) {
        self.rewinds.notified().await;
    }

    /// Starts a watch, which no longer counts as in flight once it is open.
    pub(crate) async fn open(&self, request: &Request) -> Result<Body, ApiError> {
        Ok(self.begin(request).await?.0)
    }

    /// Sends the request, and returns the body of a successful reply unread. Keep the pass until it has been read.
    async fn begin(&self, request: &Request) -> Result<(Body, Pass), ApiError> {
        let mut tries = 1;
        loop {
            // Boxed, or this large future would be part of every owner's task and take memory while the task is idle.
            let attempt = Box::pin(async {
                let mut pass = match &self.limiter {
                    Some(limiter) => limiter.enter().await,
                    None => Pass::default(),
                };
                Ok::<_, ApiError>((pass.during(Box::pin(self.open_once(request))).await?, pass))
            });
            match attempt.await {
                Err(error) if error.code == 429 && tries < TRIES_WHEN_BUSY => {
                    tokio::time::sleep(error.retry_after.unwrap_or(Duration::from_secs(1))).await;
                    tries += 1;
                }
                result => return result,
            }
        }
    }

    async fn read_whole(&self, body: Body) -> Result<Bytes, ApiError> {
        Ok(timeout(self.patience, body.collect_bytes()).await??)
    }

    async fn open_once(&self, request: &Request) -> Result<Body, ApiError> {
        let may_write = || self.leadership.as_ref().map_or(request.path.ends_with("/token"), Leadership::is_leader);
        if request.method != Method::GET && !may_write() {
            return Err(ApiError::unanswered("this replica does not hold the Lease"));
        }
        let mut builder =
            http::Request::builder().method(request.method.clone()).uri(&request.path).header(ACCEPT, request.accept);
        if let Some(token) = &self.token {
            let mut value = HeaderValue::try_from(format!("Bearer {token}")).map_err(ApiError::unanswered)?;
            value.set_sensitive(true);
            builder = builder.header(AUTHORIZATION, value);
        }
        if let Some(user) = &self.user {
            builder = builder.header("Impersonate-User", &**user);
        }
        let built = match &request.body {
            Some((content_type, body)) => builder.header(CONTENT_TYPE, *content_type).body(Body::from(body.clone())),
            None => builder.body(Body::empty()),
        };
        let response = timeout(self.patience, self.client.send(built.map_err(ApiError::unanswered)?)).await??;
        let (head, body) = response.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let retry_after = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let mut error = ApiError::from_status(head.status.as_u16(), &self.read_whole(body).await?);
        error.retry_after = retry_after.map(|seconds: u64| Duration::from_secs(seconds.min(300)));
        Err(error)
    }
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    #[serde(default)]
    resource_version: String,
    #[serde(default, rename = "continue")]
    next: String,
}

pub(crate) async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, ApiError> {
    Ok(body.frame().await.transpose()?.map(|frame| frame.into_data().unwrap_or_default()))
}

/// serde's own message can quote the input, which may be a Secret, so only the position is kept.
pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, ApiError> {
    serde_json::from_slice(json)
        .map_err(|error| ApiError::unanswered(format!("the reply cannot be read at column {}", error.column())))
}
