//! The HTTPS server for AdmissionReviews and ConversionReviews. Probes use the same TLS port, so a probe that succeeds
//! also proves that a certificate is loaded.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use killick_listener::{Listener, Place};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::Metrics;
use crate::review::{self, Handler};

type Response = http::Response<Full<Bytes>>;

/// A conversion carries a whole list, so this is far above the 3 MiB of one object.
const MAX_BODY: usize = 64 << 20;
/// The bodies that are still arriving may take this much together, not counting the start of each.
const ALL_BODIES: usize = 2 * MAX_BODY;
const FREE_BODY: usize = 128 << 10;
/// No API server waits longer for a webhook.
const PATIENCE: Duration = Duration::from_secs(30);
/// Longer than Go's HTTP client keeps an idle connection. The API server then closes it first, and never sends a
/// request on a connection that this server is closing.
const IDLE: Duration = Duration::from_secs(120);

/// Anyone in the cluster can reach the port. This leaves half of the usual 1,024 descriptors to the rest of the program.
const MOST_CONNECTIONS: usize = 512;
const LARGEST_HEAD: usize = 32 << 10;
/// With no room left, a connection of this age may be closed for a new one, unless it is being answered.
const GRACE: Duration = Duration::from_secs(1);

/// What all connections share.
struct Site {
    routes: HashMap<String, Handler>,
    metrics: Metrics,
    /// A permit for each byte of [`ALL_BODIES`].
    room: Semaphore,
}

/// Serves until `stop`, and for `delay` more while the Pod is removed from the Service's endpoints. Then it finishes
/// the requests in flight.
pub(crate) async fn serve(
    listener: TcpListener,
    tls: rustls::ServerConfig,
    routes: HashMap<String, Handler>,
    metrics: Metrics,
    stop: &CancellationToken,
    delay: Duration,
) {
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    let site = Arc::new(Site { routes, metrics, room: Semaphore::new(ALL_BODIES) });
    let (mut listener, connections) = (Listener::new(listener, MOST_CONNECTIONS, GRACE), GracefulShutdown::new());
    let accepting = async {
        loop {
            let (stream, place) = listener.accept().await;
            drop(stream.set_nodelay(true));
            let (acceptor, site, stop, watcher) = (acceptor.clone(), site.clone(), stop.clone(), connections.watcher());
            tokio::spawn(async move {
                let serving = async {
                    let Ok(Ok(stream)) = timeout(PATIENCE, acceptor.accept(stream)).await else { return };
                    let service = service_fn(|request| async {
                        let mut response = answer(request, &site, &place, !stop.is_cancelled()).await;
                        if stop.is_cancelled() {
                            response
                                .headers_mut()
                                .insert(http::header::CONNECTION, http::HeaderValue::from_static("close"));
                        }
                        Ok::<_, Infallible>(response)
                    });
                    drop(watcher.watch(connection().serve_connection(TokioIo::new(stream), service)).await);
                };
                place.serve(serving).await;
            });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = async { stop.cancelled().await; sleep(delay).await } => {}
    }
    drop(listener);
    if timeout(PATIENCE, connections.shutdown()).await.is_err() {
        tracing::warn!("stopped with requests unanswered");
    }
}

fn connection() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(LARGEST_HEAD);
    builder
}

async fn answer(request: http::Request<Incoming>, site: &Site, place: &Place, ready: bool) -> Response {
    let path = request.uri().path();
    let Some(handler) = site.routes.get(path) else { return probe(path, &site.metrics, ready) };
    if request.method() != Method::POST {
        return text(StatusCode::METHOD_NOT_ALLOWED, "a review is sent with POST");
    }
    let mut pending = site.metrics.begin(path);
    let replying = async {
        let body = timeout(PATIENCE, receive(request.into_body(), &site.room)).await.unwrap_or(Err(NO_BODY))?;
        place.working(review::answer(&body, handler)).await.ok_or(NO_REVIEW)
    };
    let (result, response) = match replying.await {
        Ok(review) => (review.result, reply(StatusCode::OK, "application/json", review.body)),
        Err((status, why)) => ("invalid", text(status, why)),
    };
    pending.result = result;
    response
}

const NO_REVIEW: (StatusCode, &str) = (StatusCode::BAD_REQUEST, "the body is no AdmissionReview or ConversionReview");
const NO_BODY: (StatusCode, &str) = (StatusCode::BAD_REQUEST, "the body did not arrive");

async fn receive(mut body: Incoming, room: &Semaphore) -> Result<Vec<u8>, (StatusCode, &'static str)> {
    let (mut bytes, mut taken) = (Vec::new(), Vec::new());
    while let Some(frame) = body.frame().await {
        let part = frame.map_err(|_| NO_BODY)?.into_data().unwrap_or_default();
        bytes.extend_from_slice(&part);
        if bytes.len() > MAX_BODY {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "a review may have 64 MiB"));
        }
        if bytes.len() > FREE_BODY {
            let permits = room.try_acquire_many(part.len().try_into().unwrap_or(u32::MAX));
            taken.push(permits.map_err(|_| (StatusCode::SERVICE_UNAVAILABLE, "too many large reviews are arriving"))?);
        }
    }
    Ok(bytes)
}

fn probe(path: &str, metrics: &Metrics, ready: bool) -> Response {
    match path {
        "/readyz" if !ready => text(StatusCode::SERVICE_UNAVAILABLE, "not ready"),
        "/readyz" | "/healthz" => text(StatusCode::OK, "ok"),
        "/metrics" => reply(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", metrics.text()),
        _ => text(StatusCode::NOT_FOUND, "no handler has this path"),
    }
}

fn text(status: StatusCode, line: &str) -> Response {
    reply(status, "text/plain", format!("{line}\n"))
}

fn reply(status: StatusCode, content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static(content_type));
    response
}
