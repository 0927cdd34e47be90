//! `/healthz`, `/readyz` and `/metrics` over plain HTTP, for the operator and for `killick sidecar`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use killick_listener::Listener;
use tokio::net::TcpListener;
use tokio::time::{Instant, timeout};

use crate::model::locked::Locked;

/// A process that Kubernetes probes. Each error is the text of a 503.
pub trait Probed: Send + Sync {
    /// The liveness probe, `/healthz`. An error makes the kubelet restart the container.
    fn health(&self) -> Result<(), String> {
        Ok(())
    }

    /// The readiness probe, `/readyz`: whether the process has started its work.
    fn readiness(&self) -> Result<(), String>;

    /// The body of `/metrics`, in Prometheus' text format. With `None` that path answers 404.
    fn metrics(&self) -> Option<String> {
        None
    }
}

/// Anyone in the cluster can reach the port, so what a client can take is bounded.
const MOST_CONNECTIONS: usize = 128;
const LARGEST_HEAD: usize = 16 << 10;
/// For a connection's one request, from start to end.
const PATIENCE: Duration = Duration::from_secs(10);
/// Enough for a request to follow its connection. A longer time would let a flood delay the kubelet.
const GRACE: Duration = Duration::from_millis(20);

/// The last text of `/metrics`, and until when it is served again. That of thousands of objects takes a while to make, on
/// the thread that delivers, and megabytes to hold.
type Scraped = Locked<Option<(Bytes, Instant)>>;

/// Serves the three paths on `listener` until the future is dropped.
pub async fn serve(listener: TcpListener, probed: Arc<dyn Probed>) {
    let (mut listener, scraped) = (Listener::new(listener, MOST_CONNECTIONS, GRACE), Arc::<Scraped>::default());
    loop {
        let (stream, place) = listener.accept().await;
        let (probed, scraped) = (probed.clone(), scraped.clone());
        tokio::spawn(async move {
            let service = service_fn(|request: http::Request<_>| {
                std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &*probed, &scraped)))
            });
            let mut server = http1::Builder::new();
            server.keep_alive(false).max_buf_size(LARGEST_HEAD);
            place.serve(timeout(PATIENCE, server.serve_connection(TokioIo::new(stream), service))).await;
        });
    }
}

/// A text serves for a hundred times as long as it took to make, and for a second at most.
fn metrics(probed: &dyn Probed, scraped: &Scraped) -> Option<Bytes> {
    let (mut scraped, asked) = (scraped.lock(), Instant::now());
    if scraped.as_ref().is_none_or(|(_, until)| *until <= asked) {
        let text = probed.metrics()?.into();
        *scraped = Some((text, Instant::now() + (asked.elapsed() * 100).min(Duration::from_secs(1))));
    }
    scraped.as_ref().map(|(text, _)| text.clone())
}

fn answer(path: &str, probed: &dyn Probed, scraped: &Scraped) -> Response<Full<Bytes>> {
    const TEXT: &str = "text/plain; charset=utf-8";
    let verdict = |result: Result<(), String>| match result {
        Ok(()) => (StatusCode::OK, TEXT, Bytes::from("ok\n")),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{why}\n").into()),
    };
    let (status, content_type, body) = match path {
        "/healthz" => verdict(probed.health()),
        "/readyz" => verdict(probed.readiness()),
        "/metrics" if let Some(text) = metrics(probed, scraped) => {
            (StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", text)
        }
        _ => (StatusCode::NOT_FOUND, TEXT, "not found\n".into()),
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
