//! The HTTPS server for AdmissionReviews and ConversionReviews. Probes use the same TLS port, so a probe that succeeds
//! also proves that a certificate is loaded.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

/// Takes a review's `request` and returns its `response`. The server fills in the `uid`.
pub(crate) type Handler = Arc<dyn Fn(Value) -> BoxFuture<'static, Value> + Send + Sync>;
type Response = http::Response<Full<Bytes>>;

/// A conversion carries a whole list, so this is far above the 3 MiB of one object.
const MAX_BODY: usize = 64 << 20;
/// No API server waits longer for a webhook.
const PATIENCE: Duration = Duration::from_secs(30);
/// Longer than Go's HTTP client keeps an idle connection. The API server then closes it first, and never sends a
/// request on a connection that this server is closing.
const IDLE: Duration = Duration::from_secs(120);

/// Serves until `stop`, and for `delay` more while the Pod is removed from the Service's endpoints. Then it finishes
/// the requests in flight.
pub(crate) async fn serve(
    listener: TcpListener,
    tls: rustls::ServerConfig,
    routes: HashMap<String, Handler>,
    stop: &CancellationToken,
    delay: Duration,
) {
    let (acceptor, routes) = (TlsAcceptor::from(Arc::new(tls)), Arc::new(routes));
    let connections = GracefulShutdown::new();
    let accepting = async {
        loop {
            let stream = accept(&listener).await;
            let (acceptor, routes, stop, watcher) =
                (acceptor.clone(), routes.clone(), stop.clone(), connections.watcher());
            tokio::spawn(async move {
                let Ok(Ok(stream)) = timeout(PATIENCE, acceptor.accept(stream)).await else { return };
                let service = service_fn(|request| async {
                    let mut response = answer(request, &routes, !stop.is_cancelled()).await;
                    if stop.is_cancelled() {
                        response
                            .headers_mut()
                            .insert(http::header::CONNECTION, http::HeaderValue::from_static("close"));
                    }
                    Ok::<_, Infallible>(response)
                });
                drop(watcher.watch(connection().serve_connection(TokioIo::new(stream), service)).await);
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
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE);
    builder
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                drop(stream.set_nodelay(true));
                return stream;
            }
            // Most likely out of file descriptors, which a tight loop would not cure.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn answer(request: http::Request<Incoming>, routes: &HashMap<String, Handler>, ready: bool) -> Response {
    let Some(handler) = routes.get(request.uri().path()) else { return probe(request.uri().path(), ready) };
    if request.method() != Method::POST {
        return text(StatusCode::METHOD_NOT_ALLOWED, "a review is sent with POST");
    }
    let body = match timeout(PATIENCE, Limited::new(request.into_body(), MAX_BODY).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            return text(StatusCode::PAYLOAD_TOO_LARGE, "a review may have 64 MiB");
        }
        _ => return text(StatusCode::BAD_REQUEST, "the body did not arrive"),
    };
    let mut review: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(uid) = review["request"]["uid"].as_str().map(str::to_owned) else {
        return text(StatusCode::BAD_REQUEST, "the body is no AdmissionReview or ConversionReview");
    };
    let mut response = handler(review["request"].take()).await;
    response["uid"] = uid.into();
    let review = json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response});
    reply(StatusCode::OK, "application/json", review.to_string())
}

fn probe(path: &str, ready: bool) -> Response {
    match path {
        "/readyz" if !ready => text(StatusCode::SERVICE_UNAVAILABLE, "not ready"),
        "/readyz" | "/healthz" => text(StatusCode::OK, "ok"),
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
